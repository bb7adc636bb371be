//! Decides which of the files that differ a restore changes.
//!
//! It changes a file only if the checkpoints before and after will both hold it, or show it to be
//! absent. That is why every restore can be undone.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    IfBlocked,
    ignoring::{self, NewRules, Tracked, holds_rules},
    inspect::{self, is_repository},
    safekeeping::copy_to_store,
    sources::Sources,
    uncovered::Coverage,
};
use crate::{
    Error, RepoPath, Result,
    checkpoint::{
        Contents, Difference, Kept,
        compare::differences,
        encryption::encrypted,
        nesting::{covering, has_no_room_for},
    },
    git::{Mode, Tree},
};

pub(super) struct Selector<'a> {
    pub sources: &'a Sources<'a>,
    pub present: &'a Contents,
    pub now: &'a Coverage,
    pub target: &'a Contents,
    pub then: &'a Tree,
    /// The target's repositories whose base commit is lost.
    pub baseless: &'a BTreeSet<RepoPath>,
    pub if_blocked: IfBlocked,
}

#[derive(Default)]
pub(super) struct Selection {
    pub changes: BTreeMap<RepoPath, Difference>,
    /// What differs, but is not a restore's to change.
    pub left: BTreeSet<RepoPath>,
    /// What the present ignores, and stands where the target has a file.
    pub occupied: BTreeSet<RepoPath>,
    /// What should change but cannot, and why.
    pub blocked: BTreeMap<RepoPath, Error>,
    /// The missing files that stay so, since git would ignore them.
    pub ignored_now: BTreeSet<RepoPath>,
    /// The `.gitattributes` files that stay, since they may be what has a blocked file encrypted.
    pub kept_attributes: BTreeSet<RepoPath>,
    /// The files to be replaced that the ledger does not have yet.
    pub copies: BTreeMap<RepoPath, Kept>,
}

impl Selector<'_> {
    /// `tracked` is the index as it will be.
    pub(super) fn select(&self, tracked: &Tracked) -> Result<Selection> {
        let mut selection = self.sort_out()?;
        let count_rules = |selection: &Selection| {
            selection.changes.keys().filter(|path| holds_rules(path)).count()
        };
        // Leaving a `.gitignore` as it is changes what will be ignored.
        loop {
            let rules = count_rules(&selection);
            self.leave_what_will_be_ignored(&mut selection, tracked)?;
            self.drop_what_is_blocked(&mut selection)?;
            if count_rules(&selection) == rules {
                self.keep_encrypting(&mut selection)?;
                return Ok(selection);
            }
        }
    }

    /// The new files that an undo would take for ignored ones, or for a newer repository's.
    /// `tracked` is the index as it is.
    pub(super) fn made_out_of_sight(
        &self,
        selection: &Selection,
        tracked: &Tracked,
    ) -> Result<BTreeSet<RepoPath>> {
        let top = &self.sources.top;
        let added = selection.changes.iter().filter(|(_, it)| **it == Difference::Added);
        let (nested, plain): (Vec<_>, Vec<_>) = added.map(|it| it.0.clone()).partition(|path| {
            path.parents()
                .any(|it| self.present.layer(&it).is_none() && is_repository(&top.root, &it))
        });
        let ignored = ignoring::ignored(top, tracked, &NewRules::new(), plain)?;
        Ok(ignored.into_iter().chain(nested).collect())
    }

    fn sort_out(&self) -> Result<Selection> {
        let mut selection = Selection::default();
        let unseen_then: BTreeSet<RepoPath> =
            self.target.revealed().chain(&self.target.undo_notes.ignored).cloned().collect();
        for (path, difference) in differences(&self.now.files, self.then) {
            let obstacle = match difference {
                Difference::Added => {
                    inspect::require_inside(&path)?;
                    self.occupant(&path).inspect(|it| _ = selection.occupied.insert(it.clone()))
                }
                Difference::Deleted if self.target.undo_notes.absent.contains(&path) => None,
                Difference::Deleted => {
                    covering(&unseen_then, &path).cloned().or_else(|| self.newer_repository(&path))
                }
                _ => None,
            };
            match obstacle {
                Some(obstacle) => _ = selection.left.insert(obstacle),
                None => _ = selection.changes.insert(path, difference),
            }
        }
        Ok(selection)
    }

    /// The ignored file, folder or repository that has a missing file's place.
    fn occupant(&self, path: &RepoPath) -> Option<RepoPath> {
        path.parents().filter(|it| self.now.is_hidden_repository(it)).last().or_else(|| {
            let is_covered = |it: &RepoPath| self.now.files.contains_key(it);
            match inspect::obstacle(&self.sources.top.root, path, is_covered)? {
                obstacle if path.below(&obstacle).is_some() => Some(obstacle),
                _ => (!self.now.has_folder(path)).then(|| path.clone()),
            }
        })
    }

    /// The repository around a file, if the target has none there.
    fn newer_repository(&self, path: &RepoPath) -> Option<RepoPath> {
        let prefix = &self.present.locate(path).0.prefix;
        self.target.layer(prefix).is_none().then(|| prefix.clone())
    }

    /// The target cannot show that a file which it ignores was absent, and the next checkpoint
    /// could not show what was written there.
    fn leave_what_will_be_ignored(
        &self,
        selection: &mut Selection,
        tracked: &Tracked,
    ) -> Result<()> {
        let mut reader = self.sources.reader(self.target);
        let mut rules = NewRules::new();
        for path in selection.changes.keys().filter(|it| holds_rules(it)) {
            let entry = self.then.get(path).filter(|it| it.mode != Mode::Symlink);
            // One that cannot be read is blocked, and then this is asked again.
            let content = entry.and_then(|entry| reader.read(path, *entry).ok());
            rules.insert(path.clone(), content.unwrap_or_default());
        }
        let was_surely_absent = |path: &RepoPath| {
            !self.then.contains_key(path)
                && (self.target.undo_notes.absent.contains(path)
                    || has_no_room_for(self.then, path))
        };
        let paths = selection.changes.keys().filter(|it| !was_surely_absent(it)).cloned().collect();
        for path in ignoring::ignored(&self.sources.top, tracked, &rules, paths)? {
            match selection.changes.remove(&path) {
                Some(Difference::Added) => selection.ignored_now.insert(path),
                _ => selection.left.insert(path),
            };
        }
        Ok(())
    }

    fn drop_what_is_blocked(&self, selection: &mut Selection) -> Result<()> {
        let Selection { changes, blocked, copies, .. } = selection;
        let [mut present, mut target] =
            [self.present, self.target].map(|it| self.sources.reader(it));
        for path in changes.keys() {
            let mut check = || {
                self.then.get(path).map(|entry| target.read(path, *entry)).transpose()?;
                let Some(entry) = self.now.files.get(path) else { return Ok(None) };
                copy_to_store(&self.sources.top.root, self.present, &mut present, path, *entry)
            };
            match check() {
                Ok(copy) => copies.extend(copy.map(|it| (path.clone(), it))),
                Err(error) => _ = blocked.insert(path.clone(), self.tolerate(path, error)?),
            }
        }
        changes.retain(|path, _| !blocked.contains_key(path));

        let is_doomed = |path: &RepoPath| changes.get(path) == Some(&Difference::Deleted);
        for (path, _) in changes.iter().filter(|(_, it)| **it == Difference::Added) {
            if let Some(obstacle) = inspect::obstacle(&self.sources.top.root, path, is_doomed) {
                blocked.insert(path.clone(), self.tolerate(path, Error::InTheWay(obstacle))?);
            }
        }
        changes.retain(|path, _| !blocked.contains_key(path));
        Ok(())
    }

    /// Without its attributes, a secret that stays would be stored and committed in the clear.
    fn keep_encrypting(&self, selection: &mut Selection) -> Result<()> {
        let staying = selection.blocked.keys().filter(|it| self.now.files.contains_key(it));
        for folder in encrypted(&self.sources.top, staying)?.iter().flat_map(RepoPath::parents) {
            let attributes = folder.join(b".gitattributes");
            if selection.changes.remove(&attributes).is_some() {
                selection.kept_attributes.insert(attributes);
            }
        }
        Ok(())
    }

    /// Hands back an error that is no reason to refuse the whole restore.
    fn tolerate(&self, path: &RepoPath, error: Error) -> Result<Error> {
        use Error::{ContentGone, InTheWay, Irreplaceable, NeverStored};
        // With its base lost a repository cannot come back whole, so it gets all that can be had.
        let may_skip = self.if_blocked == IfBlocked::Skip
            || self.baseless.contains(&self.target.locate(path).0.prefix);
        match error {
            // No checkpoint can hold such a file, so it would bar every rewind.
            Irreplaceable(_) | NeverStored(_) => Ok(error),
            ContentGone(_) | InTheWay(_) if may_skip => Ok(error),
            _ => Err(error),
        }
    }
}
