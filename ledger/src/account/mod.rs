//! A report in words: what went wrong, which files, and what to do. Every surface shows this one.

mod drift;
mod job;
mod receipt;

use serde::Serialize;
use stillgreen_protocol::{LiveReport, Status};
use stillgreen_worktree::{Difference, RepoPath};
use utoipa::ToSchema;

use crate::{Job, Ledger, Result, Run};

const VERIFY: &str = "run `stillgreen verify`";

#[derive(Debug, Serialize, ToSchema)]
pub struct Account {
    #[schema(value_type = stillgreen_protocol::Report)]
    pub report: LiveReport,
    /// Why the report has its status, in one line.
    pub headline: String,
    /// Those that did not pass come first.
    pub jobs: Vec<CitedJob>,
    /// Further causes, most with their fix.
    pub notes: Vec<String>,
    /// The files that differ from the receipt's final checkpoint.
    pub changed_since: Vec<ChangedSince>,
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
}

impl From<&(RepoPath, Difference)> for ChangedSince {
    fn from((path, difference): &(RepoPath, Difference)) -> Self {
        Self { path: path.to_string(), difference: *difference }
    }
}

impl Ledger {
    pub fn account(&self, run: &Run, report: LiveReport) -> Result<Account> {
        let mut jobs = Vec::new();
        for cited in &report.receipt.verifications {
            let job = self.job(&cited.job_id)?;
            jobs.push(CitedJob {
                outcome: self.cited_outcome(run, &report, &job, cited)?,
                conclusion: cited.conclusion,
                job,
            });
        }
        jobs.sort_by_key(|it| (it.conclusion == Status::Passed, it.job.job_number));
        let mut account = Account {
            report,
            headline: String::new(),
            jobs,
            notes: Vec::new(),
            changed_since: Vec::new(),
            next: None,
        };
        match account.report.observation.reason_code {
            Some(drift) => self.explain_drift(run, drift, &mut account)?,
            None => self.explain_receipt(run, &mut account)?,
        }
        Ok(account)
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
