//! Brings a worktree and its index back to a checkpoint. Planning proves that it can be done and
//! undone, and writes nothing. Branches, HEAD and ignored files are never touched.

mod access;
mod cautions;
mod disk;
mod ignoring;
mod index;
mod inspect;
mod notes;
mod safekeeping;
mod selection;
mod sources;
mod uncovered;

use std::{collections::BTreeSet, path::Path};

use self::{
    disk::Disk,
    index::IndexChanges,
    selection::{Selection, Selector},
    sources::Sources,
    uncovered::Coverage,
};
pub(crate) use self::{notes::UndoNotes, sources::nested_repository};
use crate::{
    RepoPath, Result, Scan,
    checkpoint::{
        Capture, Contents, Difference, ObjectStore, permissions::Access, revealed::Revealed,
    },
    git::Tree,
};

/// What to do about a file whose content has been pruned, or whose place an ignored file has.
#[derive(Clone, Copy, PartialEq)]
pub enum IfBlocked {
    Refuse,
    /// Restore the rest, and name the file among the omissions.
    Skip,
}

pub struct Restore<'a> {
    sources: Sources<'a>,
    now: Coverage,
    target: &'a Contents,
    then: Tree,
    /// The target's repositories whose base commit is lost.
    baseless: BTreeSet<RepoPath>,
    selection: Selection,
    made_out_of_sight: BTreeSet<RepoPath>,
    index: IndexChanges,
}

impl<'a> Restore<'a> {
    /// `present` is a stored checkpoint of the worktree as `scan` found it.
    pub fn plan(
        root: &Path,
        scan: &Scan,
        present: &Contents,
        target: &'a Contents,
        objects: &'a dyn ObjectStore,
        if_blocked: IfBlocked,
    ) -> Result<Self> {
        let sources = Sources::open(root, [present, target], objects)?;
        let now = Coverage::new(root, scan, present, sources.present_files(present)?);
        let (then, baseless) = sources.target_files(target, &now.files)?;
        let has_base = !baseless.contains(&RepoPath::default());
        let index = IndexChanges::plan(&sources, present, target, has_base, if_blocked)?;
        let selector = Selector {
            sources: &sources,
            present,
            now: &now,
            target,
            then: &then,
            baseless: &baseless,
            if_blocked,
        };
        let selection = selector.select(&index.tracked_then())?;
        let made_out_of_sight = selector.made_out_of_sight(&selection, &index.tracked_now())?;
        Ok(Self { sources, now, target, then, baseless, selection, made_out_of_sight, index })
    }

    /// What will happen to each file.
    pub fn changes(&self) -> impl Iterator<Item = (RepoPath, Difference)> {
        self.selection.changes.iter().map(|(path, difference)| (path.clone(), *difference))
    }

    /// What differs but is left alone: what either state ignores, and newer nested repositories.
    pub fn left(&self) -> impl Iterator<Item = &RepoPath> {
        self.selection.left.iter()
    }

    /// How many paths of the index will change.
    pub fn index_changes(&self) -> usize {
        self.index.len()
    }

    /// Adds what an undo must know to the checkpoint of the present. Returns whether there was
    /// anything to add, in which case it has to be stored again.
    pub fn prepare_undo(&self, present: &mut Capture) -> bool {
        let narrowed = self.selection.changes.keys().filter_map(|path| {
            let (old, new) = (self.old_access(path)?, self.new_access(path)?);
            (old.within(new) != old).then(|| (path.clone(), new))
        });
        present.contents.undo_notes = UndoNotes {
            absent: self.made_out_of_sight.clone(),
            ignored: self.selection.occupied.clone(),
            narrowed: narrowed.collect(),
            pinned: BTreeSet::new(),
        };
        let mut has_pins = false;
        for (path, difference) in &self.selection.changes {
            let copy = self.selection.copies.get(path).copied();
            if copy.is_some() || *difference == Difference::Added {
                has_pins |= present.pin(path, copy);
            }
        }
        has_pins || !present.contents.undo_notes.is_empty()
    }

    /// Each file is replaced whole or not at all, so a restore that is cut short can be planned
    /// again.
    pub fn apply(&self) -> Result<()> {
        let index = self.index.prepare(&self.sources.top)?;
        self.list_what_may_be_revealed()?;
        self.change_files(&self.now.files, &self.then, self.target, |path| self.new_access(path))?;
        index.map_or(Ok(()), |it| it.install(&self.sources.top))
    }

    /// Reverses [`Restore::apply`] without a scan, for a worktree of which none can be taken now.
    pub fn take_back(&self, present: &Contents) -> Result<()> {
        let top = &self.sources.top;
        let index =
            IndexChanges::plan(&self.sources, self.target, present, true, IfBlocked::Refuse)?;
        let index = index.prepare(top)?;
        let access = |path: &RepoPath| present.permissions.of_file(path, self.now.files[path].mode);
        self.change_files(&self.then, &self.now.files, present, access)?;
        index.map_or(Ok(()), |it| it.install(top))?;
        present.trim_revealed(top)
    }

    /// Takes the selected paths from `old` to `new`, which are the files of `checkpoint`.
    fn change_files(
        &self,
        old: &Tree,
        new: &Tree,
        checkpoint: &Contents,
        access: impl Fn(&RepoPath) -> Option<Access>,
    ) -> Result<()> {
        let disk = Disk::of(&self.sources.top.root, &checkpoint.permissions)?;
        let mut reader = self.sources.reader(checkpoint);
        let (written, deleted): (Vec<_>, Vec<_>) =
            self.selection.changes.keys().partition(|path| new.contains_key(path));
        // Deletions go first: a file may take the name of a folder.
        for path in &deleted {
            disk.delete(path, old[path])?;
        }
        for path in written {
            let content = reader.read(path, new[path])?;
            disk.write(path, old.get(path).copied(), new[path].mode, access(path), &content)?;
        }
        // Folders go last, so that one which is filled again keeps its permissions.
        deleted
            .into_iter()
            .for_each(|path| disk.remove_empty_parents(path, &checkpoint.empty_folders));
        Ok(())
    }

    fn list_what_may_be_revealed(&self) -> Result<()> {
        let top = &self.sources.top;
        let decides_listing =
            self.index.len() > 0 || self.selection.changes.keys().any(ignoring::holds_rules);
        if !decides_listing && Revealed::load(top)?.is_empty() {
            return Ok(());
        }
        let uncovered = self.now.uncovered(&self.then);
        // A folder with a `.git` may turn into a nested repository, whose own index then counts.
        let folders: BTreeSet<RepoPath> = uncovered.iter().flat_map(RepoPath::parents).collect();
        let mut inner = Vec::new();
        for folder in folders.iter().filter(|it| !it.is_top()) {
            let Some(nested) = nested_repository(&top.root, folder) else { continue };
            let index = nested.index().unwrap_or_default().into_iter();
            inner.extend(index.map(|it| (folder.join(it.path.as_bytes()), it.entry.oid)));
        }
        let inner = inner.iter().map(|(path, oid)| (path, *oid));
        Revealed::new(uncovered, self.index.blobs().chain(inner)).save(top)
    }
}
