//! What is on the disk but not in the checkpoint of the present, which a restore might reveal.

use std::{
    collections::{BTreeSet, HashSet},
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::inspect::{holds, is_repository};
use crate::{
    Depth, RepoPath, Scan,
    checkpoint::{
        Contents, MAX_FILE_BYTES,
        nesting::{covering, paths_below},
    },
    git::Tree,
    scan::Found,
};

/// How much of the worktree the checkpoint of the present takes in.
pub(super) struct Coverage {
    root: PathBuf,
    pub files: Tree,
    /// The folders in which a new file would count.
    folders: HashSet<RepoPath>,
}

impl Coverage {
    pub(super) fn new(root: &Path, scan: &Scan, present: &Contents, files: Tree) -> Self {
        let revealed = present.revealed().cloned().collect();
        let folders = scan.directories.iter().map(|it| &it.path).filter(|folder| {
            covering(&revealed, folder).is_none() || paths_below(&files, folder).next().is_some()
        });
        Self { root: root.to_owned(), folders: folders.cloned().collect(), files }
    }

    pub(super) fn has_folder(&self, path: &RepoPath) -> bool {
        self.folders.contains(path)
    }

    /// Whether this is a repository that is ignored, or was until a restore.
    pub(super) fn is_hidden_repository(&self, path: &RepoPath) -> bool {
        !self.has_folder(path) && is_repository(&self.root, path)
    }

    /// The ignored and the revealed files, by whole folders where `target` has nothing inside.
    /// What is just as `target` has it belongs to that checkpoint, and is not named.
    pub(super) fn uncovered(&self, target: &Tree) -> BTreeSet<RepoPath> {
        let mut uncovered = BTreeSet::new();
        let mut pending = vec![RepoPath::default()];
        while let Some(folder) = pending.pop() {
            let Ok(entries) = fs::read_dir(folder.under(&self.root)) else {
                uncovered.insert(folder);
                continue;
            };
            for entry in entries.flatten().filter(|it| it.file_name() != ".git") {
                let path = folder.join(entry.file_name().as_bytes());
                let is_covered = if !entry.file_type().is_ok_and(|it| it.is_dir()) {
                    self.files.contains_key(&path) || self.is_file_of(target, &path)
                } else if self.is_hidden_repository(&path) {
                    self.is_repository_of(target, &path)
                } else if self.has_folder(&path) || paths_below(target, &path).next().is_some() {
                    pending.push(path);
                    continue;
                } else {
                    false
                };
                if !is_covered {
                    uncovered.insert(path);
                }
            }
        }
        uncovered
    }

    fn is_file_of(&self, target: &Tree, path: &RepoPath) -> bool {
        let place = path.under(&self.root);
        target.get(path).is_some_and(|entry| {
            place.symlink_metadata().is_ok_and(|it| it.len() <= MAX_FILE_BYTES)
                && holds(&place, *entry)
        })
    }

    fn is_repository_of(&self, target: &Tree, prefix: &RepoPath) -> bool {
        let is_known = |(path, found): (RepoPath, Found)| {
            target.get(&prefix.join(path.as_bytes())) == Some(&found.entry)
        };
        paths_below(target, prefix).next().is_some()
            && Scan::take(&prefix.under(&self.root), None, Depth::Fresh)
                .is_ok_and(|(scan, _)| scan.files().all(is_known))
    }
}
