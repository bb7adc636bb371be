//! Names the files that differ between a checkpoint and the worktree.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use stillgreen_protocol::CommitId;

use super::{Contents, differing, nesting::covering};
use crate::{RepoPath, Repository, Result, Scan, git::Tree};

stillgreen_protocol::words! {
    Difference {
        Added = "added",
        Modified = "modified",
        Deleted = "deleted",
        /// The file has moved here, with the same content.
        Renamed = "renamed",
        /// The file is still there, but no longer counts.
        Ignored = "ignored",
    }
}

/// What has happened to one file, for a person to read.
pub struct FileChange {
    pub path: RepoPath,
    pub difference: Difference,
    pub renamed_from: Option<RepoPath>,
}

impl Contents {
    /// What has happened to each file since this checkpoint.
    pub fn changes_since(&self, root: &Path, now: &Scan) -> Result<Vec<FileChange>> {
        let (old, now) = (self.manifest(root)?, tree_of(now));
        let mut differences = differences(&old, &now);
        // The checkpoint lacks these although they were there.
        let revealed = self.revealed().cloned().collect();
        differences.retain(|(path, _)| covering(&revealed, path).is_none());
        let deleted = differences.iter().filter(|it| it.1 == Difference::Deleted).map(|it| &it.0);
        // Git refuses to judge a path beyond a symlink, and then "deleted" is right.
        let ignored =
            Repository::open(root)?.ignored(deleted.filter(|it| it.under(root).is_file()));
        let ignored = ignored.unwrap_or_default();
        differences
            .iter_mut()
            .filter(|it| ignored.contains(&it.0))
            .for_each(|it| it.1 = Difference::Ignored);
        Ok(with_renames(differences, &old, &now))
    }

    /// What the checkpoint does to each file of the base commit.
    pub fn changes_from_base(&self, repository: &Repository) -> Result<Vec<FileChange>> {
        let (base, mut tested) = (repository.tree(self.base())?, self.tested_tree(repository)?);
        // The tested tree leaves out what was withheld, and that has changed too.
        for path in self.gaps.iter().map(|gap| &gap.path) {
            if let Some(Some(kept)) = self.layers[0].file(path) {
                tested.insert(path.clone(), kept.entry);
            }
        }
        Ok(with_renames(differences(&base, &tested), &base, &tested))
    }

    /// The paths at which the worktree is no longer as this checkpoint has it.
    pub fn differences(&self, root: &Path, now: &Scan) -> Result<Vec<(RepoPath, Difference)>> {
        Ok(differences(&self.manifest(root)?, &tree_of(now)))
    }

    /// The size of a file of the worktree's own repository, if it is not the base commit's.
    pub(crate) fn size_of(&self, path: &RepoPath) -> Option<u64> {
        Some(self.layers[0].file(path)?.as_ref()?.size)
    }

    /// What happened to each file between this checkpoint and a later one.
    pub fn differences_to(&self, root: &Path, later: &Self) -> Result<Vec<(RepoPath, Difference)>> {
        Ok(differences(&self.manifest(root)?, &later.manifest(root)?))
    }

    /// How a commit differs from what a commit of this whole checkpoint would hold.
    pub fn differences_to_commit(
        &self,
        repository: &Repository,
        commit: &CommitId,
    ) -> Result<Vec<(RepoPath, Difference)>> {
        Ok(differences(&self.tested_tree(repository)?, &*repository.tree(commit)?))
    }

    fn tested_tree(&self, repository: &Repository) -> Result<Tree> {
        let mut tested = Tree::clone(&*repository.tree(self.base())?);
        for (path, change) in &self.tree {
            match change {
                Some(it) => tested.insert(path.clone(), it.entry),
                None => tested.remove(path),
            };
        }
        Ok(tested)
    }

    /// Every file of the checkpoint, by the id of its raw bytes.
    pub(crate) fn manifest(&self, root: &Path) -> Result<Tree> {
        let mut manifest = Vec::new();
        for layer in &self.layers {
            let files = layer.manifest(&Repository::open(&layer.prefix.under(root))?)?.into_iter();
            manifest.extend(files.map(|(path, entry)| (layer.prefix.join(path.as_bytes()), entry)));
        }
        Ok(Tree::from_iter(manifest))
    }
}

pub(crate) fn differences(old: &Tree, new: &Tree) -> Vec<(RepoPath, Difference)> {
    let kind = |path| match (old.contains_key(path), new.contains_key(path)) {
        (false, _) => Difference::Added,
        (_, false) => Difference::Deleted,
        _ => Difference::Modified,
    };
    differing(old, new, PartialEq::eq).into_iter().map(|path| (path.clone(), kind(path))).collect()
}

fn tree_of(scan: &Scan) -> Tree {
    scan.files().map(|(path, found)| (path, found.entry)).collect()
}

/// Joins a deletion and an addition into a rename, if they alone have that content.
fn with_renames(
    differences: Vec<(RepoPath, Difference)>,
    old: &Tree,
    new: &Tree,
) -> Vec<FileChange> {
    let mut by_content: HashMap<_, (Vec<&RepoPath>, Vec<&RepoPath>)> = HashMap::new();
    for (path, difference) in &differences {
        match difference {
            Difference::Deleted => by_content.entry(old[path].oid).or_default().0.push(path),
            Difference::Added => by_content.entry(new[path].oid).or_default().1.push(path),
            _ => {}
        }
    }
    let (mut sources, mut moved_away) = (HashMap::new(), HashSet::new());
    for (deleted, added) in by_content.values() {
        if let ([from], [to]) = (&deleted[..], &added[..]) {
            sources.insert(*to, *from);
            moved_away.insert(*from);
        }
    }
    let kept = differences.iter().filter(|(path, _)| !moved_away.contains(path));
    let changes = kept.map(|(path, difference)| {
        let renamed_from = sources.get(path).copied().cloned();
        let difference = if renamed_from.is_some() { Difference::Renamed } else { *difference };
        FileChange { path: path.clone(), difference, renamed_from }
    });
    changes.collect()
}
