//! The little that a list shows of a Run, cheap enough to ask for every second.

use serde::Serialize;
use stillgreen_protocol::{Digest, LiveReport, Reason, Status, Time, printable};
use utoipa::ToSchema;

use crate::{Result, Run, Runs};

#[derive(Debug, Serialize, ToSchema)]
pub struct Overview {
    pub run: Run,
    /// The last part of the worktree's path.
    pub name: String,
    /// The live report's; `not_run` with no receipt.
    pub status: Status,
    /// A check has failed on this code, although the status may be only `partial`.
    pub has_failure: bool,
    pub reason_code: Option<Reason>,
    pub revision_sha256: Option<Digest>,
    pub changed_count: Option<i64>,
    /// The `sequence` of the Run's latest event.
    pub last_sequence: i64,
    pub last_event_at: Time,
}

impl Runs<'_> {
    pub fn overview(&self, run: Run, report: Option<&LiveReport>) -> Result<Overview> {
        let (last_sequence, last_event_at) =
            self.db.first(query!("last_event"), values![&run.id])?.unwrap_or((0, run.created_at));
        Ok(Overview {
            name: printable(run.root.rsplit('/').next().unwrap_or_default()),
            status: report.map_or(Status::NotRun, |it| it.status),
            has_failure: report.is_some_and(LiveReport::has_failure),
            reason_code: report.map(LiveReport::reason),
            revision_sha256: report.and_then(|it| it.observation.revision_sha256),
            changed_count: report.map(|it| it.receipt.diff.changed_count),
            last_sequence,
            last_event_at,
            run,
        })
    }
}
