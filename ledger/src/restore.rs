//! Undo, redo and rewind. The present is checkpointed first, so that each can be undone.

use std::fs::File;

use serde::Serialize;
use stillgreen_protocol::Id;
use stillgreen_worktree::{Depth, Repository, Restore};
use utoipa::ToSchema;

use crate::{
    ChangedSince, Error, Kind, Ledger, PolicySource, RestoreKind, Result, Workbench, new_id,
};

#[derive(Clone, Debug)]
pub enum Destination {
    Undo,
    Redo,
    Checkpoint(Id),
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Restoration {
    /// False for a preview.
    pub applied: bool,
    /// The worktree before the restore. Send it as `expected_checkpoint_id` to confirm a preview.
    pub current_checkpoint_id: Id,
    pub target_checkpoint_id: Id,
    /// What happens to each file.
    pub files: Vec<ChangedSince>,
    /// How many paths of the index change.
    pub index_changes: usize,
    /// What differs but is left alone: files that either state ignores, and newer nested repositories.
    pub left_alone: Vec<String>,
    /// What the user should know before confirming.
    pub cautions: Vec<String>,
}

impl Ledger {
    /// A rewind in a worktree with no open Run. A new Run hides the last one's report, so none is
    /// started until `confirm` has agreed to the preview.
    pub fn rewind_in_new_run(
        &self,
        repository: &Repository,
        target: &Id,
        confirm: impl FnOnce(&Restoration) -> Result<()>,
    ) -> Result<Restoration> {
        let destination = &Destination::Checkpoint(target.clone());
        let bench =
            || self.workbench(&self.find_or_start_run(repository, &PolicySource::Worktree)?.id);
        let (preview, previewed) = self.rehearse(|| {
            let mut bench = bench()?;
            let preview = bench.restore(destination, None)?;
            let present = self.checkpoint(&bench.run.id, &preview.current_checkpoint_id)?;
            Ok((preview, present))
        })?;
        confirm(&preview)?;
        let present = self.write(|| match bench()?.checkpoint(Depth::Fresh)? {
            present if present.has_the_state_of(&previewed) => Ok(present),
            _ => Err(moved_on("the state that was previewed")),
        })?;
        self.workbench(&present.run_id)?.restore(destination, Some(&present.id))
    }
}

impl Workbench<'_> {
    /// Without `expected` this only previews. With it, the worktree must still be at that checkpoint.
    pub fn restore(
        &mut self,
        destination: &Destination,
        expected: Option<&Id>,
    ) -> Result<Restoration> {
        expected.map(|id| self.ledger.checkpoint(&self.run.id, id)).transpose()?;
        self.restore_from(expected, destination, |_| expected.is_some())
    }

    /// For a caller who has agreed beforehand. `preview` sees what is about to be done.
    pub fn restore_at_once(
        &mut self,
        destination: &Destination,
        preview: impl FnOnce(&Restoration),
    ) -> Result<Restoration> {
        self.restore_from(None, destination, |it| {
            preview(it);
            true
        })
    }

    fn restore_from(
        &mut self,
        expected: Option<&Id>,
        destination: &Destination,
        is_confirmed: impl FnOnce(&Restoration) -> bool,
    ) -> Result<Restoration> {
        let lock = File::open(self.run.root())?;
        lock.try_lock().map_err(|_| stillgreen_worktree::Error::Busy)?;

        let (ledger, present) = (self.ledger, self.checkpoint(Depth::Fresh)?);
        if let Some(expected) = expected.filter(|it| **it != present.id) {
            return Err(moved_on(expected));
        }
        let (kind, target) = self.resolve(destination)?;
        let target = ledger.checkpoint_in(&self.run.workspace_id, &target)?;
        let contents = ledger.contents(&target)?;
        let plan = Restore::plan(self.run.root(), &ledger.contents(&present)?, &contents, ledger)?;
        let restoration = Restoration {
            applied: false,
            files: plan.changes.iter().map(ChangedSince::from).collect(),
            index_changes: plan.index_changes(),
            cautions: plan.cautions(),
            left_alone: plan.left.iter().map(ToString::to_string).collect(),
            current_checkpoint_id: present.id,
            target_checkpoint_id: target.id,
        };
        if !is_confirmed(&restoration) {
            return Ok(restoration);
        }

        let id = new_id("restore");
        self.run = ledger.write(|| {
            insert!(
                ledger,
                "restores",
                id = &id,
                run_id = &self.run.id,
                kind = kind.as_str(),
                from_checkpoint_id = &restoration.current_checkpoint_id,
                to_checkpoint_id = &restoration.target_checkpoint_id
            )?;
            ledger.mutate(&self.run.id)
        })?;
        plan.apply().map_err(|error| {
            Kind::Precondition
                .because(format!("the restore stopped midway: {error}"))
                .hint("nothing is lost: `stillgreen checkpoint redo` finishes it, and `stillgreen checkpoint undo` goes back")
        })?;
        let after = self.checkpoint(Depth::Cached)?;
        insert!(
            ledger,
            "restore_endings",
            restore_id = &id,
            run_id = &self.run.id,
            checkpoint_id = &after.id
        )?;
        Ok(Restoration { applied: true, ..restoration })
    }

    fn resolve(&self, destination: &Destination) -> Result<(RestoreKind, Id)> {
        let timeline = self.ledger.timeline(&self.run.id)?;
        let (undo, redo) = timeline.undo_and_redo();
        let (kind, target) = match destination {
            Destination::Undo => (RestoreKind::Undo, undo),
            Destination::Redo => (RestoreKind::Redo, redo),
            Destination::Checkpoint(id) => (RestoreKind::Rewind, Some(id)),
        };
        let nothing = || {
            Kind::Precondition
                .because(format!("there is nothing to {kind}"))
                .hint("`stillgreen checkpoint list` shows what you can rewind to")
        };
        Ok((kind, target.ok_or_else(nothing)?.clone()))
    }
}

fn moved_on(expected: &str) -> Error {
    Kind::Conflict
        .because(format!("the worktree is no longer at {expected}, so nothing was restored"))
        .hint("preview the restore again")
}
