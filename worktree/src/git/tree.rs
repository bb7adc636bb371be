//! The files of a commit.

use std::sync::Arc;

use stillgreen_protocol::CommitId;

use super::{Entry, Mode, ObjectId, Repository, Tree, fields, unknown_form};
use crate::{RepoPath, Result};

impl Repository {
    /// A regular file of a commit, if it has one by that name. A partial clone fetches it if it
    /// must.
    pub fn read_file(&self, commit: &CommitId, name: &str) -> Result<Option<Vec<u8>>> {
        Self::read_file_with(commit, name, |arguments| self.output_fetching(arguments))
    }

    /// `git` runs a command and gives its output.
    pub(super) fn read_file_with(
        commit: &CommitId,
        name: &str,
        git: impl Fn(&[&str]) -> Result<Vec<u8>>,
    ) -> Result<Option<Vec<u8>>> {
        match list_tree(commit, Some(name), &git)?.remove(&RepoPath::new(name)) {
            Some(entry) if entry.mode.is_regular() => {
                git(&["cat-file", "blob", &entry.oid.to_string()]).map(Some)
            }
            _ => Ok(None),
        }
    }

    pub(crate) fn entry(&self, commit: &CommitId, path: &RepoPath) -> Result<Option<Entry>> {
        Ok(self.list_tree(commit, Some(&path.as_path().to_string_lossy()))?.remove(path))
    }

    /// The flattened tree of a commit, or of a tree.
    pub(crate) fn tree(&self, commit: &CommitId) -> Result<Arc<Tree>> {
        let mut last = self.last_tree.lock();
        let listed = match last.take() {
            Some((id, tree)) if id == *commit => (id, tree),
            _ => (commit.clone(), Arc::new(self.list_tree(commit, None)?)),
        };
        Ok(Arc::clone(&last.insert(listed).1))
    }

    fn list_tree(&self, commit: &CommitId, only: Option<&str>) -> Result<Tree> {
        list_tree(commit, only, |arguments| self.output_fetching(arguments))
    }
}

fn list_tree(
    commit: &CommitId,
    only: Option<&str>,
    git: impl Fn(&[&str]) -> Result<Vec<u8>>,
) -> Result<Tree> {
    if commit.is_unborn() {
        return Ok(Tree::new());
    }
    let arguments: Vec<&str> =
        ["ls-tree", "-r", "-z", commit, "--"].into_iter().chain(only).collect();
    let output = git(&arguments)?;
    let entries = fields(&output).map(|record| {
        let tab = memchr::memchr(b'\t', record)?;
        let mut words = record[..tab].split(|byte| *byte == b' ');
        let mode = Mode::from_octal(words.next()?)?;
        let oid = ObjectId::from_hex(words.nth(1)?)?;
        Some((RepoPath::new(&record[tab + 1..]), Entry { mode, oid }))
    });
    entries.collect::<Option<Tree>>().ok_or_else(|| unknown_form("ls-tree"))
}
