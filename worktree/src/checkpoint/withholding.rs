//! Which files of a patch may not be shown. A checkpoint stores no secret, but git has the old side
//! of each change, and the new side of a committed one.

use std::collections::BTreeMap;

use stillgreen_protocol::redact::is_credential;

use super::{Contents, MAX_FILE_BYTES, ObjectStore, encryption::encrypted};
use crate::{
    RepoPath, Repository, Result,
    git::{Blobs, Entry, Mode},
};

impl Contents {
    /// Each such path, with the reason.
    pub(crate) fn withheld_from_patch(
        &self,
        repository: &Repository,
        objects: &dyn ObjectStore,
    ) -> Result<BTreeMap<RepoPath, &'static str>> {
        let deleted = self.tree.iter().filter(|it| it.1.is_none()).map(|it| &it.0);
        // Git refuses to judge a path beyond a symlink.
        let can_be_ignored =
            |path: &&RepoPath| !path.parents().any(|it| it.under(&repository.root).is_symlink());
        let ignored = repository.ignored(deleted.filter(can_be_ignored))?;
        // Earlier releases stored these in the clear.
        let stored =
            self.tree.iter().filter(|(_, file)| file.is_some_and(|file| file.conversion.is_some()));
        let encrypted = encrypted(repository, stored.map(|it| &it.0))?;
        let (base, mut blobs) = (repository.tree(self.base())?, Blobs::new(repository));
        let mut withheld = BTreeMap::new();
        for (path, change) in &self.tree {
            let mut blob = |entry: Option<Entry>| match entry {
                Some(it)
                    if it.mode != Mode::Submodule
                        && blobs.size(it.oid)? <= Some(MAX_FILE_BYTES) =>
                {
                    blobs.read(it.oid)
                }
                _ => Ok(None),
            };
            let old = blob(base.get(path).copied())?;
            let new = match (change, self.layers[0].file(path)) {
                (Some(it), Some(Some(kept))) if it.conversion.is_some() => {
                    objects.get(kept.sha256)?
                }
                _ => blob(change.map(|it| it.entry))?,
            };
            let mut sides = [old, new].into_iter().flatten();
            let why = if sides.any(|it| is_credential(path.as_bytes(), &it)) {
                "it is a credential"
            } else if encrypted.contains(path) {
                "git's filter encrypts it"
            } else if ignored.contains(path) {
                "it is ignored"
            } else if change.is_none() && self.revealed().any(|it| it == path) {
                "it was ignored until a restore"
            } else {
                continue;
            };
            withheld.insert(path.clone(), why);
        }
        Ok(withheld)
    }
}
