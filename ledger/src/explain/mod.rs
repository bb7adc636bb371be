//! A report in words: what went wrong, which files, and what to do. Every surface shows this one.

mod drift;
mod handoff;
mod job;
mod receipt;

use std::fmt;

use serde::Serialize;
use stillgreen_protocol::{JobState, LiveReport, Status, Time};
use stillgreen_worktree::{Difference, FileChange, RepoPath};
use utoipa::ToSchema;

pub use self::handoff::HandoffFormat;
use crate::{Explainer, Job, Liveness, Result, Run};

const VERIFY: &str = "run `stillgreen verify`";

#[derive(Debug, Serialize, ToSchema)]
pub struct Explanation {
    #[schema(value_type = stillgreen_protocol::Report)]
    pub report: LiveReport,
    /// A check has failed on this code, although the status may be only `partial`.
    pub has_failure: bool,
    /// Why the report has its status, in one line.
    pub headline: String,
    /// Failures come first, and passes last.
    pub jobs: Vec<CitedJob>,
    /// Further causes, most with their fix.
    pub notes: Vec<String>,
    /// The files that differ from the receipt's final checkpoint.
    pub changed_since: Vec<ChangedSince>,
    /// What the receipt's final checkpoint does to the base commit. Only a handoff has it, and only
    /// while the checkpoint and the commit can be had.
    pub changed_from_base: Vec<ChangedSince>,
    pub next: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct CitedJob {
    pub job: Job,
    pub conclusion: Status,
    /// How it ended, in words that follow its name.
    pub outcome: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ChangedSince {
    pub path: String,
    pub difference: Difference,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renamed_from: Option<String>,
}

impl From<&(RepoPath, Difference)> for ChangedSince {
    fn from((path, difference): &(RepoPath, Difference)) -> Self {
        Self { path: path.to_string(), difference: *difference, renamed_from: None }
    }
}

impl From<FileChange> for ChangedSince {
    fn from(FileChange { path, difference, renamed_from }: FileChange) -> Self {
        let renamed_from = renamed_from.as_ref().map(ToString::to_string);
        Self { path: path.to_string(), difference, renamed_from }
    }
}

impl fmt::Display for ChangedSince {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:8} {}", self.difference, self.path)?;
        self.renamed_from.iter().try_for_each(|old| write!(f, ", from {old}"))
    }
}

impl Explainer<'_> {
    pub fn explain(&self, run: &Run, report: LiveReport) -> Result<Explanation> {
        let mut jobs = Vec::new();
        for cited in &report.receipt.verifications {
            let job = self.ledger.jobs().stored(&cited.job_id)?;
            jobs.push(CitedJob {
                outcome: self.cited_outcome(run, &report, &job, cited)?,
                conclusion: cited.conclusion,
                job,
            });
        }
        jobs.sort_by_key(|it| {
            (it.conclusion == Status::Passed, it.job.state != JobState::Failed, it.job.job_number)
        });
        let mut explanation = Explanation {
            has_failure: report.has_failure(),
            report,
            headline: String::new(),
            jobs,
            notes: Vec::new(),
            changed_since: Vec::new(),
            changed_from_base: Vec::new(),
            next: None,
        };
        match explanation.report.observation.reason_code {
            Some(drift) => self.explain_drift(run, drift, &mut explanation)?,
            None => self.explain_receipt(run, &mut explanation)?,
        }
        let sealed = explanation.report.receipt.created_at;
        explanation.notes.extend(self.cut_short(run, sealed)?);
        Ok(explanation)
    }

    /// Says so if the Run's last job began after `since` and lost its runner.
    pub fn cut_short(&self, run: &Run, since: Time) -> Result<Option<String>> {
        let last =
            self.db.first::<Job>(query!("last_job_of_run"), values![&run.id])?.filter(|job| {
                job.started_at > since
                    && match job.state {
                        JobState::Running => {
                            self.ledger.jobs().liveness_of(&job.id) == Liveness::Dead
                        }
                        state => state == JobState::Interrupted,
                    }
            });
        Ok(last.map(|job| {
            format!(
                "the last verification was cut short during {}: \
                 stillgreen was killed, or could not store the result",
                job.title()
            )
        }))
    }
}

/// The status, with the failure that the protocol's `partial` leaves unsaid.
pub fn verdict_in_words(status: Status, has_failure: bool) -> String {
    match status {
        Status::Partial if has_failure => "partial, and a check FAILED".into(),
        _ => status.to_string(),
    }
}

/// The first three, and whether there are more.
pub(crate) fn some_of(items: &[impl ToString]) -> String {
    let names: Vec<String> = items.iter().take(3).map(ToString::to_string).collect();
    match items.len() - names.len() {
        0 => names.join(", "),
        _ => format!("{} and more", names.join(", ")),
    }
}
