//! One file of a checkpoint, byte for byte. What the ledger stores needs no repository.

use std::path::Path;

use stillgreen_protocol::redact::is_credential;

use super::{
    Contents, Gap, GapKind, Kept, ObjectStore, Source, encryption::encrypted, retrieval::Retriever,
};
use crate::{Error, RepoPath, Repository, Result, restore::nested_repository};

pub struct StoredFile {
    /// The mode is written as git writes it.
    pub mode: &'static str,
    /// A symlink's content is its target.
    pub content: Vec<u8>,
}

impl Contents {
    /// `root` is a worktree of the checkpoint's repository, if one is left.
    pub fn file(
        &self,
        root: Option<&Path>,
        objects: &dyn ObjectStore,
        path: &RepoPath,
    ) -> Result<StoredFile> {
        let (layer, inner_path) = self.locate(path);
        let repository = match root {
            Some(root) if layer.prefix.is_top() => Some(Repository::open(root)?),
            root => root.and_then(|root| nested_repository(root, &layer.prefix)),
        };
        let absent = || {
            let hides = |gap: &&Gap| gap.kind.is_revealed() && path.below(&gap.path).is_some();
            match self.gaps.iter().find(hides) {
                Some(gap) => Error::Withheld(Gap { kind: gap.kind, path: path.clone() }),
                None => Error::NotInCheckpoint(path.clone()),
            }
        };
        let entry = match (layer.file(&inner_path), &repository) {
            (Some(Some(Kept { source: Source::Withheld(kind), .. })), _) => {
                return Err(Error::Withheld(Gap { kind: *kind, path: path.clone() }));
            }
            (Some(kept), _) => kept.ok_or_else(absent)?.entry,
            (None, Some(repository)) if layer.has_base_in(repository)? => {
                *layer.manifest(repository)?.get(&inner_path).ok_or_else(absent)?
            }
            (None, _) if layer.base.is_unborn() => return Err(absent()),
            (None, _) => return Err(Error::BaseGone(path.clone(), layer.base.clone())),
        };
        let withheld = |kind| Err(Error::Withheld(Gap { kind, path: path.clone() }));
        if let Some(repository) = &repository
            && !encrypted(repository, [&inner_path])?.is_empty()
        {
            return withheld(GapKind::Encrypted);
        }
        let content =
            Retriever::new(repository.as_ref(), objects).file(layer, &inner_path, entry)?;
        // Git has a committed credential, although the ledger does not.
        if entry.mode.is_regular() && is_credential(path.as_bytes(), &content) {
            return withheld(GapKind::Credential);
        }
        Ok(StoredFile { mode: entry.mode.octal(), content })
    }
}
