//! Names the files that differ between a checkpoint and the worktree.

use std::path::Path;

use stillgreen_protocol::CommitId;

use super::{Contents, differing};
use crate::{RepoPath, Repository, Result, Survey, git::Tree};

stillgreen_protocol::words! {
    Difference {
        Added = "added",
        Modified = "modified",
        Deleted = "deleted",
        /// It is still there, but no longer counts.
        Ignored = "ignored",
    }
}

impl Contents {
    /// What has happened to each file since this checkpoint.
    pub fn differences(&self, root: &Path, now: &Survey) -> Result<Vec<(RepoPath, Difference)>> {
        let now: Tree = now.files().map(|(path, found)| (path, found.entry)).collect();
        let mut differences = differences(&self.manifest(root)?, &now);
        let deleted = differences.iter().filter(|it| it.1 == Difference::Deleted).map(|it| &it.0);
        // Git refuses to judge a path beyond a symlink, and then "deleted" is right.
        let ignored =
            Repository::open(root)?.ignored(deleted.filter(|it| it.under(root).is_file()));
        let ignored = ignored.unwrap_or_default();
        differences
            .iter_mut()
            .filter(|it| ignored.contains(&it.0))
            .for_each(|it| it.1 = Difference::Ignored);
        Ok(differences)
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
        let mut tested = Tree::clone(&*repository.tree(self.base())?);
        for (path, change) in &self.tree {
            match change {
                Some(it) => tested.insert(path.clone(), it.entry),
                None => tested.remove(path),
            };
        }
        Ok(differences(&tested, &*repository.tree(commit)?))
    }

    /// Every file of the checkpoint, by the id of its raw bytes.
    pub(super) fn manifest(&self, root: &Path) -> Result<Tree> {
        let mut manifest = Vec::new();
        for layer in &self.layers {
            let files = layer.manifest(&Repository::open(&layer.prefix.under(root))?)?.into_iter();
            manifest.extend(files.map(|(path, entry)| (layer.prefix.join(path.as_bytes()), entry)));
        }
        Ok(Tree::from_iter(manifest))
    }
}

pub(super) fn differences(old: &Tree, new: &Tree) -> Vec<(RepoPath, Difference)> {
    let kind = |path| match (old.contains_key(path), new.contains_key(path)) {
        (false, _) => Difference::Added,
        (_, false) => Difference::Deleted,
        _ => Difference::Modified,
    };
    differing(old, new, PartialEq::eq).into_iter().map(|path| (path.clone(), kind(path))).collect()
}
