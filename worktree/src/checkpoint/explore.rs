//! One changed file as a checkpoint has it. The worktree itself is never read.

use std::time::Duration;

use serde::Serialize;
use stillgreen_protocol::{Digest, redact::is_credential};

use super::{
    Contents, ObjectStore,
    conversion::{self, Conversion},
    encryption::encrypted,
    retrieval::Retriever,
};
use crate::{
    Error, RepoPath, Repository, Result,
    git::{Entry, Mode},
};

const LARGEST_SHOWN: u64 = 4 << 20;
/// After this long, the diff is still right but no longer the shortest.
const DIFF_TIME: Duration = Duration::from_millis(500);

#[derive(Debug, Default, Serialize, utoipa::ToSchema)]
pub struct FileView {
    pub path: String,
    /// Git's mode. Absent if the checkpoint has no such file.
    pub mode: Option<&'static str>,
    pub base_mode: Option<&'static str>,
    pub sha256: Option<Digest>,
    /// For a symlink, its target.
    pub content: Option<String>,
    /// The hunks that lead from the base commit's file to this one.
    pub diff: Option<String>,
    /// Why neither content nor diff is shown.
    pub withheld: Option<&'static str>,
}

impl Contents {
    /// `None` unless the path is one of the changes.
    pub fn explore(
        &self,
        repository: &Repository,
        objects: &dyn ObjectStore,
        path: &RepoPath,
    ) -> Result<Option<FileView>> {
        if self.changes.binary_search_by(|it| it.path.cmp(path)).is_err() {
            return Ok(None);
        }
        let (layer, mut retriever) = (&self.layers[0], Retriever::new(Some(repository), objects));
        let (old, kept) = (repository.entry(self.base(), path)?, layer.file(path));
        let new = kept.map_or(old, |kept| kept.map(|it| it.entry));
        let mode = |entry: Option<Entry>| entry.map(|it| it.mode.octal());
        let view = FileView {
            path: path.to_string(),
            mode: mode(new),
            base_mode: mode(old),
            ..FileView::default()
        };
        let withheld =
            |why| Ok(Some(FileView { withheld: Some(why), path: view.path.clone(), ..view }));

        if old.or(new).is_some_and(|it| it.mode == Mode::Submodule)
            || self.layers.iter().any(|it| it.prefix == *path)
        {
            return withheld("it is a repository of its own");
        }
        // Git refuses to judge a path beyond a symlink.
        let can_be_ignored = !path.parents().any(|it| it.under(&repository.root).is_symlink());
        if new.is_none() && can_be_ignored && !repository.ignored([path].into_iter())?.is_empty() {
            return withheld("it is ignored");
        }
        if new.is_none() && self.revealed().any(|it| it == path) {
            return withheld("it was ignored until a restore");
        }
        if !encrypted(repository, [path])?.is_empty() {
            return withheld("git's filter encrypts it");
        }
        let old_size = old.map(|it| retriever.blob_size(it.oid)).transpose()?.flatten();
        if old_size.max(kept.and_then(|it| Some(it.as_ref()?.size))) > Some(LARGEST_SHOWN) {
            return withheld("it is larger than 4 MiB");
        }
        let content = match new.map(|entry| retriever.file(layer, path, entry)).transpose() {
            Err(Error::NeverStored(_)) => {
                return withheld("it is a credential, or is made by one of git's filters");
            }
            content => content?,
        };
        let before = old
            .map(|it| retriever.blob(it.oid)?.ok_or_else(|| Error::ContentGone(path.clone())))
            .transpose()?;
        let sides = [&before, &content].map(|it| it.as_deref().unwrap_or_default());
        if sides.iter().any(|it| is_credential(path.as_bytes(), it)) {
            return withheld("it is a credential");
        }
        if sides.iter().any(|it| it.contains(&0)) {
            return withheld("it is binary");
        }
        let committed = self.tree.iter().find(|it| it.0 == *path).and_then(|it| it.1?.conversion);
        let after = if committed == Some(Conversion::CrlfToLf) {
            &conversion::crlf_to_lf(sides[1])
        } else {
            sides[1]
        };
        let [before, after] = [sides[0], after].map(String::from_utf8_lossy);
        let diff = similar::TextDiff::configure().timeout(DIFF_TIME).diff_lines(&*before, &*after);
        Ok(Some(FileView {
            diff: Some(diff.unified_diff().to_string()),
            sha256: content.as_ref().map(Digest::of),
            content: content.as_deref().map(|it| String::from_utf8_lossy(it).into_owned()),
            ..view
        }))
    }
}
