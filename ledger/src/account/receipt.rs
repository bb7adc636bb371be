//! Why a receipt was sealed with its status.

use stillgreen_protocol::{Declaration, JobState, Status, printable};

use super::{Account, CitedJob, VERIFY};
use crate::{Ledger, Result, Run};

impl Ledger {
    pub(super) fn explain_receipt(&self, run: &Run, account: &mut Account) -> Result<()> {
        let receipt = &account.report.receipt;
        let troubled = account.jobs.iter().filter(|it| it.conclusion != Status::Passed);
        let mut causes: Vec<String> =
            troubled.clone().map(|it| format!("{} {}", it.job.title(), it.outcome)).collect();
        let listed_jobs = causes.len();
        if !receipt.final_checkpoint.incomplete_reason_sha256.is_empty() {
            match self.contents(&self.checkpoint(&run.id, &receipt.final_checkpoint.id)?) {
                Ok(contents) => causes.extend(contents.gaps.iter().map(ToString::to_string)),
                Err(_) => causes.push("the final checkpoint is incomplete".into()),
            }
        }
        let gaps = causes.len() - listed_jobs;
        causes.extend(
            receipt
                .uncovered_items
                .iter()
                .map(|item| format!("not covered: {}", printable(&item.summary))),
        );

        let (headline, next) = match (receipt.declaration, troubled.clone().next()) {
            (Some(Declaration::MissingDependency), _) if !receipt.uncovered_items.is_empty() => {
                causes.remove(gaps);
                let missing = printable(&receipt.uncovered_items[0].summary);
                (format!("no check was run: {missing}"), Some(format!("mend that, then {VERIFY}")))
            }
            (Some(declaration), _) => (declared(declaration).into(), Some(VERIFY.into())),
            _ if account.jobs.is_empty() => {
                ("no check has run on this code".into(), Some(VERIFY.into()))
            }
            (_, Some(first)) => (causes.remove(0), Some(remedy(first))),
            _ if gaps > 0 => (causes.remove(0), Some(format!("mend that, then {VERIFY}"))),
            _ if !causes.is_empty() => (causes.remove(0), Some(VERIFY.into())),
            _ => {
                let headline = match &account.jobs[..] {
                    [only] => format!("{} passed on this code", only.job.title()),
                    all => format!("all {} checks passed on this code", all.len()),
                };
                (headline, None)
            }
        };
        // Each job has a line of its own.
        account.notes = causes.split_off(listed_jobs.saturating_sub(1));
        (account.headline, account.next) = (headline, next);
        Ok(())
    }
}

fn remedy(CitedJob { job, conclusion, .. }: &CitedJob) -> String {
    let output = format!("`stillgreen job output {}`", job.id);
    match (conclusion, job.state) {
        (_, JobState::Failed) => format!("fix what {output} shows, then {VERIFY}"),
        (_, JobState::TimedOut) => {
            format!("see where it hung with {output}, or raise its `timeout`")
        }
        (Status::Stale, _) if !job.disturbed.is_empty() => format!(
            "if the check generates it, add it to .gitignore; if it rewrites it with the same content, \
             give the check `rewrites = {:?}`; then {VERIFY}",
            &job.disturbed[..job.disturbed.len().min(3)]
        ),
        _ if job.output_truncated => {
            format!("make it print less, or raise its `max_output`; then {VERIFY}")
        }
        _ => VERIFY.into(),
    }
}

fn declared(declaration: Declaration) -> &'static str {
    match declaration {
        Declaration::NoApplicableTests => "no check was run: none applies",
        Declaration::UserSkipped => "no check was run: the user skipped them",
        Declaration::BudgetExhausted => "no check was run: the budget ran out",
        Declaration::MissingDependency => "no check was run: something that they need is missing",
        Declaration::ApprovalDenied => "no check was run: approval was denied",
    }
}
