//! Brings a worktree and its index back to a checkpoint. Planning proves that it can be done and
//! undone, and writes nothing. Branches, HEAD and ignored files are never touched.

mod disk;
mod index;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use self::{disk::Disk, index::IndexChanges};
use super::{
    Contents, Difference, GapKind, Layer, ObjectStore, compare::differences, retrieval::Retriever,
};
use crate::{
    Error, RepoPath, Repository, Result,
    git::{Entry, Tree, private_folder},
};

pub struct Restore<'a> {
    objects: &'a dyn ObjectStore,
    /// The worktree's own repository, then the nested ones.
    layers: Vec<LayerChanges<'a>>,
    index: IndexChanges,
    /// What will happen to each file.
    pub changes: Vec<(RepoPath, Difference)>,
    /// What differs but is left alone: files that either state ignores, and newer nested repositories.
    pub left: Vec<RepoPath>,
}

struct LayerChanges<'a> {
    repository: Repository,
    target: &'a Layer,
    /// What each path holds, and what it will hold.
    files: BTreeMap<RepoPath, (Option<Entry>, Option<Entry>)>,
}

impl<'a> Restore<'a> {
    /// `present` is a stored checkpoint of the worktree as it is.
    pub fn plan(
        root: &Path,
        present: &Contents,
        target: &'a Contents,
        objects: &'a dyn ObjectStore,
    ) -> Result<Self> {
        let repository = Repository::open(root)?;
        if !target.base().is_unborn() && repository.resolve(target.base(), "commit")?.is_none() {
            return Err(Error::ContentGone(RepoPath::default()));
        }
        let index = IndexChanges::plan(&repository, target, objects)?;
        if let Some(gap) =
            present.gaps.iter().find(|it| it.kind != GapKind::Conflict && index.drops(&it.path))
        {
            return Err(Error::Irreplaceable(gap.path.clone()));
        }
        let newer = present
            .layers
            .iter()
            .filter(|now| target.layers.iter().all(|then| then.prefix != now.prefix));
        let left = newer.map(|it| it.prefix.clone()).collect();
        let mut restore = Self { objects, layers: Vec::new(), index, changes: Vec::new(), left };
        let newer = restore.left.clone();
        let mut top = Some(repository);
        for then in &target.layers {
            let now = present.layers.iter().find(|it| it.prefix == then.prefix);
            let now = now.ok_or_else(|| Error::ContentGone(then.prefix.clone()))?;
            let repository =
                top.take().map_or_else(|| Repository::open(&then.prefix.under(root)), Ok)?;
            restore.plan_layer(repository, now, then, &newer)?;
        }
        Ok(restore)
    }

    /// What a restore cannot put right, and the user should know before confirming it.
    pub fn cautions(&self) -> Vec<String> {
        let marks = [
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
            ("rebase-merge", "rebase"),
            ("rebase-apply", "rebase"),
        ];
        let under_way =
            marks.into_iter().filter(|it| self.layers[0].repository.git_dir.join(it.0).exists());
        let rules = self.changes.iter().filter(|(path, difference)| {
            path.split().1 == b".gitignore" && *difference != Difference::Added
        });
        let under_way = under_way.map(|(_, name)| format!("git's {name} stays under way, and the next commit would conclude it; `git {name} --abort` ends it"));
        under_way.chain(rules.map(|(path, _)| format!("{path} changes: what it no longer ignores is left now, but counts for a later restore"))).collect()
    }

    /// How many paths of the index will change.
    pub fn index_changes(&self) -> usize {
        self.index.len()
    }

    fn plan_layer(
        &mut self,
        repository: Repository,
        present: &Layer,
        target: &'a Layer,
        newer: &[RepoPath],
    ) -> Result<()> {
        let (now, then) = (present.manifest(&repository)?, target.manifest(&repository)?);
        let mut retriever = Retriever::new(&repository, self.objects);
        let mut changes = differences(&now, &then);
        let paths = |kind| changes.iter().filter(move |it| it.1 == kind).map(|it| &it.0);

        let doomed: BTreeSet<RepoPath> = paths(Difference::Deleted).cloned().collect();
        let mut spared = ignored_by(&repository, &then, doomed.iter(), |path| {
            retriever.file(target, path, then[path])
        })?;
        let ignored_now = ignored_by(&repository, &now, paths(Difference::Added), |path| {
            retriever.file(present, path, now[path])
        })?;
        // A tracked file is ignored by no rule, so one that is missing comes back.
        let is_restorable = |path: &RepoPath| {
            !(target.prefix.is_top() && self.index.was_untracked(path))
                && path.under(&repository.root).symlink_metadata().is_err()
        };
        spared.extend(ignored_now.into_iter().filter(|path| !is_restorable(path)));
        changes.retain(|(path, _)| !spared.contains(path));

        let full = |path: &RepoPath| target.prefix.join(path.as_bytes());
        let doomed = &doomed - &spared;
        for (path, difference) in &changes {
            if let Some(&entry) = then.get(path) {
                retriever.file(target, path, entry)?;
            }
            match now.get(path) {
                Some(&entry) => {
                    _ = retriever
                        .file(present, path, entry)
                        .map_err(|_| Error::Irreplaceable(full(path)))?
                }
                None => disk::require_room(&repository.root, path, &doomed)
                    .map_err(|it| Error::InTheWay(full(&it)))?,
            }
            if let Some(nested) = newer
                .iter()
                .find(|it| full(path).below(it).is_some() && *difference == Difference::Added)
            {
                return Err(Error::InTheWay(nested.clone()));
            }
        }
        drop(retriever);
        self.left.extend(spared.iter().map(full));
        self.changes.extend(changes.iter().map(|(path, difference)| (full(path), *difference)));
        let files = changes
            .into_iter()
            .map(|(path, _)| (path.clone(), (now.get(&path).copied(), then.get(&path).copied())));
        self.layers.push(LayerChanges { repository, target, files: files.collect() });
        Ok(())
    }

    /// Each file is replaced whole or not at all, so a restore that is cut short can be planned again.
    pub fn apply(self) -> Result<()> {
        let top = &self.layers[0].repository;
        let index = self.index.prepare(top)?;
        for LayerChanges { repository, target, files } in &self.layers {
            let (disk, mut retriever) =
                (Disk::of(repository)?, Retriever::new(repository, self.objects));
            // Deletions go first: a file may take the name of a directory.
            for (path, (now, _)) in files.iter().filter(|(_, (_, then))| then.is_none()) {
                disk.delete(path, *now)?;
            }
            for (path, (now, then)) in files {
                if let Some(entry) = *then {
                    let is_private =
                        target.file(path).is_some_and(|it| it.is_some_and(|it| it.private));
                    disk.write(
                        path,
                        *now,
                        entry.mode,
                        is_private,
                        &retriever.file(target, path, entry)?,
                    )?;
                }
            }
        }
        index.map_or(Ok(()), |it| it.install(top))
    }
}

/// Those of `paths` that the `.gitignore` files of a manifest match.
fn ignored_by<'p>(
    repository: &Repository,
    manifest: &Tree,
    paths: impl Iterator<Item = &'p RepoPath>,
    mut read: impl FnMut(&RepoPath) -> Result<Vec<u8>>,
) -> Result<BTreeSet<RepoPath>> {
    let paths: Vec<&RepoPath> = paths.collect();
    let holders: BTreeSet<RepoPath> = paths.iter().flat_map(|it| it.parents()).collect();
    let rules = private_folder()?;
    for holder in holders {
        let file = holder.join(b".gitignore");
        let content = match manifest.get(&file) {
            Some(entry) if entry.mode.is_regular() => read(&file)?,
            _ => continue,
        };
        disk::require_inside(&file)?;
        fs::create_dir_all(holder.under(rules.path()))?;
        fs::write(file.under(rules.path()), content)?;
    }
    Ok(repository.ignored_under(rules.path(), paths.into_iter())?.into_iter().collect())
}
