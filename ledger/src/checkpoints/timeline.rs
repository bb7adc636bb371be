//! A Run's checkpoints in order, and where undo and redo lead.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use stillgreen_protocol::{CheckpointId, ReceiptId, RestoreId, RunId, Status, Time, words};
use utoipa::ToSchema;

use crate::{CheckpointRow, Checkpoints, Ledger, Result};

words! {
    RestoreKind {
        Undo = "undo",
        Redo = "redo",
        Rewind = "rewind",
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Timeline {
    /// Oldest first.
    pub checkpoints: Vec<CheckpointRow>,
    pub restores: Vec<RestoreRow>,
    pub receipts: Vec<ReceiptMark>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct RestoreRow {
    pub id: RestoreId,
    pub kind: RestoreKind,
    pub from_checkpoint_id: CheckpointId,
    pub to_checkpoint_id: CheckpointId,
    /// Absent while it runs, and if it was cut short.
    pub checkpoint_after_id: Option<CheckpointId>,
    pub created_at: Time,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ReceiptMark {
    pub id: ReceiptId,
    pub receipt_status: Status,
    pub final_checkpoint_id: CheckpointId,
    pub created_at: Time,
}

impl Checkpoints<'_> {
    pub fn timeline(&self, run: &RunId) -> Result<Timeline> {
        self.db.read(|| {
            self.ledger.runs().get(run)?;
            Ok(Timeline {
                checkpoints: self.db.all(query!("timeline_checkpoints"), values![run])?,
                restores: self.db.all(query!("timeline_restores"), values![run])?,
                receipts: self.db.all(query!("timeline_receipts"), values![run])?,
            })
        })
    }

    /// One checkpoint, with the receipts and the restores that rest on it.
    pub fn timeline_at(&self, run: &RunId, id: &CheckpointId) -> Result<Timeline> {
        let mut timeline = self.timeline(run)?;
        timeline.checkpoints = vec![self.of_run(run, id)?];
        timeline.receipts.retain(|receipt| receipt.final_checkpoint_id == *id);
        timeline.restores.retain(|restore| restore.from_checkpoint_id == *id);
        Ok(timeline)
    }

    /// A file that a restore has revealed may go on changing, as a log does. No undo can reverse
    /// that, so it must not count as a step.
    fn differ_only_in_gaps(&self, old: &CheckpointRow, new: &CheckpointRow) -> bool {
        let has_gaps = [old, new].iter().any(|it| !it.incomplete_reason_sha256.is_empty());
        has_gaps
            && matches!((self.contents(old), self.contents(new)),
                (Ok(old), Ok(new)) if old.holds_the_same_as(&new))
    }
}

impl Timeline {
    /// What to do, if the last restore was cut short.
    pub fn caution(&self) -> Option<&'static str> {
        let unfinished = self.restores.last().filter(|it| it.checkpoint_after_id.is_none());
        let caution = "a restore was cut short: `stillgreen checkpoint redo` finishes it, \
            and `undo` goes back";
        unfinished.and(Some(caution))
    }

    /// Where undo and redo lead from the latest checkpoint. As in an editor, every change is a step
    /// back, and a change after an undo ends the way forward.
    pub(crate) fn undo_and_redo(
        &self,
        ledger: &Ledger,
    ) -> (Option<&CheckpointId>, Option<&CheckpointId>) {
        let mut restores: HashMap<&CheckpointId, Vec<&RestoreRow>> = HashMap::new();
        self.restores
            .iter()
            .for_each(|it| restores.entry(&it.from_checkpoint_id).or_default().push(it));
        let (mut past, mut future) = (Vec::new(), Vec::new());
        // `None` right after a restore, whose outcome is no step of its own.
        let mut current: Option<&CheckpointRow> = None;
        let mut follows_a_restore = false;
        for checkpoint in &self.checkpoints {
            let is_a_step = |previous: &&CheckpointRow| {
                !(previous.has_the_state_of(checkpoint)
                    || follows_a_restore
                        && ledger.checkpoints().differ_only_in_gaps(previous, checkpoint))
            };
            if let Some(previous) = current.replace(checkpoint).filter(is_a_step) {
                past.push(&previous.id);
                future.clear();
            }
            for restore in restores.get(&checkpoint.id).into_iter().flatten() {
                let here = &checkpoint.id;
                follows_a_restore = true;
                match (restore.kind, &restore.checkpoint_after_id) {
                    (kind, None) => {
                        if kind == RestoreKind::Undo {
                            past.pop();
                        }
                        past.push(here);
                        future = vec![&restore.to_checkpoint_id];
                    }
                    (RestoreKind::Undo, _) => future.extend(past.pop().and(Some(here))),
                    (RestoreKind::Redo, _) => past.extend(future.pop().and(Some(here))),
                    (RestoreKind::Rewind, _) => {
                        past.push(here);
                        future.clear();
                    }
                }
                current = Some(checkpoint)
                    .filter(|it| restore.checkpoint_after_id.as_ref() == Some(&it.id));
            }
        }
        (past.pop(), future.pop())
    }
}
