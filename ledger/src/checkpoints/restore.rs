//! Undo, redo and rewind. The present is checkpointed first, so that each can be undone.

use std::fs::File;

use serde::Serialize;
use stillgreen_protocol::{CheckpointId, RestoreId};
use stillgreen_worktree::{Contents, Depth, IfBlocked, Repository, Restore};
use utoipa::ToSchema;

use crate::{
    ChangedSince, Checkpoints, Error, Kind, NextStep, OpenRun, PolicySource, RestoreKind, Result,
    new_id,
};

#[derive(Clone, Debug)]
pub enum Destination {
    Undo,
    Redo,
    Checkpoint(CheckpointId),
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Restoration {
    /// False for a preview.
    pub applied: bool,
    /// The worktree before the restore. Send it as `expected_checkpoint_id` to confirm a preview.
    pub current_checkpoint_id: CheckpointId,
    pub target_checkpoint_id: CheckpointId,
    /// What happens to each file.
    pub files: Vec<ChangedSince>,
    /// How many paths of the index change.
    pub index_changes: usize,
    /// What differs but is left alone: files that either state ignores, and newer nested repositories.
    pub left_alone: Vec<String>,
    /// What of the checkpoint cannot be brought back, and why. Empty when all of it can.
    pub not_restored: Vec<String>,
    /// What the user should know before confirming.
    pub cautions: Vec<String>,
}

impl Checkpoints<'_> {
    /// A rewind in a worktree with no open Run. A new Run hides the last one's report, so none is
    /// started until `confirm` has agreed to the preview.
    pub fn rewind_in_new_run(
        &self,
        repository: &Repository,
        target: &CheckpointId,
        confirm: impl FnOnce(&Restoration) -> Result<()>,
    ) -> Result<Restoration> {
        let destination = &Destination::Checkpoint(target.clone());
        let open_run = || {
            self.ledger
                .runs()
                .open(&self.ledger.runs().find_or_start(repository, &PolicySource::Worktree)?.id)
        };
        let (preview, previewed) = self.db.rehearse(|| {
            let mut open_run = open_run()?;
            let preview = open_run.restore(destination, None)?;
            let present = self.of_run(&open_run.run.id, &preview.current_checkpoint_id)?;
            Ok((preview, present))
        })?;
        confirm(&preview)?;
        let present =
            self.db.write(|| match open_run()?.checkpoint_for_restore(Depth::Fresh)?.0 {
                present if present.has_the_state_of(&previewed) => Ok(present),
                _ => Err(moved_on("the state that was previewed")),
            })?;
        self.ledger.runs().open(&present.run_id)?.restore(destination, Some(&present.id))
    }
}

impl OpenRun<'_> {
    /// Restores if the worktree is still at the checkpoint `expected`. Without one, it only
    /// previews.
    pub fn restore(
        &mut self,
        destination: &Destination,
        expected: Option<&CheckpointId>,
    ) -> Result<Restoration> {
        expected.map(|id| self.ledger.checkpoints().of_run(&self.run.id, id)).transpose()?;
        self.restore_from(expected, destination, |_| expected.is_some())
    }

    /// Restores for a caller who has agreed beforehand. `preview` sees what is about to be done.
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
        expected: Option<&CheckpointId>,
        destination: &Destination,
        is_confirmed: impl FnOnce(&Restoration) -> bool,
    ) -> Result<Restoration> {
        let lock = File::open(self.run.root())?;
        lock.try_lock().map_err(|_| stillgreen_worktree::Error::Busy)?;

        let (ledger, (present, mut snapshot)) =
            (self.ledger, self.checkpoint_for_restore(Depth::Fresh)?);
        if let Some(expected) = expected.filter(|it| **it != present.id) {
            return Err(moved_on(expected));
        }
        let (kind, target) = self.resolve(destination)?;
        let target = ledger.checkpoints().target_for(&self.run, &target)?;
        let contents = ledger.checkpoints().contents(&target)?;
        // Undo and redo are the only way to what lies beyond, so one file must not bar it.
        let if_blocked =
            if kind == RestoreKind::Rewind { IfBlocked::Refuse } else { IfBlocked::Skip };
        let (root, scan) = (self.run.root(), self.last_scan());
        let objects = ledger.objects();
        let plan =
            Restore::plan(root, scan, &snapshot.capture.contents, &contents, &objects, if_blocked)?;
        let mut restoration = Restoration {
            applied: false,
            files: plan.changes().map(|it| ChangedSince::from(&it)).collect(),
            index_changes: plan.index_changes(),
            cautions: plan.cautions(),
            left_alone: plan.left().map(ToString::to_string).collect(),
            not_restored: plan.omissions(),
            current_checkpoint_id: present.id,
            target_checkpoint_id: target.id,
        };
        if !is_confirmed(&restoration) {
            return Ok(restoration);
        }

        let id = new_id::<RestoreId>();
        let has_notes = plan.prepare_undo(&mut snapshot.capture);
        self.run = ledger.db.write(|| {
            if has_notes {
                restoration.current_checkpoint_id = self.store(&snapshot)?.id;
            }
            insert!(
                ledger.db,
                "restores",
                id = &id,
                run_id = &self.run.id,
                kind = kind.as_str(),
                from_checkpoint_id = &restoration.current_checkpoint_id,
                to_checkpoint_id = &restoration.target_checkpoint_id
            )?;
            ledger.runs().mutate(&self.run.id)
        })?;
        self.carry_out(&id, &plan, &snapshot.capture.contents)?;
        Ok(Restoration { applied: true, ..restoration })
    }

    fn carry_out(&mut self, id: &RestoreId, plan: &Restore, before: &Contents) -> Result<()> {
        plan.apply().map_err(|cause| stopped_midway(cause.into()))?;
        // An undo starts with a checkpoint, so a state that allows none must not be left standing.
        let (after, snapshot) = self.checkpoint_for_restore(Depth::Cached).map_err(|cause| {
            match plan.take_back(before) {
                Ok(()) => taken_back(cause),
                Err(_) => stopped_midway(cause),
            }
        })?;
        snapshot.capture.contents.trim_revealed(&self.repository)?;
        insert!(
            self.ledger.db,
            "restore_endings",
            restore_id = id,
            run_id = &self.run.id,
            checkpoint_id = &after.id
        )
    }

    fn resolve(&self, destination: &Destination) -> Result<(RestoreKind, CheckpointId)> {
        let timeline = self.ledger.checkpoints().timeline(&self.run.id)?;
        let (undo, redo) = timeline.undo_and_redo(self.ledger);
        let (kind, target) = match destination {
            Destination::Undo => (RestoreKind::Undo, undo),
            Destination::Redo => (RestoreKind::Redo, redo),
            Destination::Checkpoint(id) => (RestoreKind::Rewind, Some(id)),
        };
        let nothing = || {
            Kind::Precondition
                .because(format!("there is nothing to {kind}"))
                .hint(hint![NextStep::ListCheckpoints, " shows what you can rewind to"])
        };
        Ok((kind, target.ok_or_else(nothing)?.clone()))
    }
}

fn stopped_midway(cause: Error) -> Error {
    let first = cause.hint.clone().map(|hint| hint.then("; then ")).unwrap_or_default();
    let ways = hint![NextStep::Redo, " finishes it, and ", NextStep::Undo, " goes back"];
    Kind::Precondition
        .because(format!("the restore stopped midway: {}", cause.message))
        .hint(hint!["nothing is lost: ", first, ways])
        .caused_by(cause)
}

fn taken_back(cause: Error) -> Error {
    let what = "the restore was taken back, since its outcome could not be checkpointed";
    let first = "mend that; if it is about something ignored, add that to .git/info/exclude, \
        which no restore changes";
    Kind::Precondition
        .because(format!("{what}: {}", cause.message))
        .hint(hint![first, "; then run ", NextStep::Redo])
        .caused_by(cause)
}

fn moved_on(expected: &str) -> Error {
    Kind::Conflict
        .because(format!("the worktree is no longer at {expected}, so nothing was restored"))
        .hint("preview the restore again")
}
