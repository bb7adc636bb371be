//! Why a receipt was sealed with its status.

use std::collections::HashSet;

use stillgreen_protocol::{Declaration, JobState, Status, printable};
use stillgreen_worktree::RepoPath;

use super::{CitedJob, Explanation, VERIFY, some_of};
use crate::{Explainer, Job, Result, Run};

impl Explainer<'_> {
    pub(super) fn explain_receipt(&self, run: &Run, explanation: &mut Explanation) -> Result<()> {
        let receipt = &explanation.report.receipt;
        let troubled = explanation.jobs.iter().filter(|it| it.conclusion != Status::Passed);
        let mut causes: Vec<String> =
            troubled.clone().map(|it| format!("{} {}", it.job.title(), it.outcome)).collect();
        let listed_jobs = causes.len();
        if !receipt.final_checkpoint.incomplete_reason_sha256.is_empty() {
            match self
                .ledger
                .checkpoints()
                .contents(&self.ledger.checkpoints().of_run(&run.id, &receipt.final_checkpoint.id)?)
            {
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
            _ if explanation.jobs.is_empty() => {
                ("no check has run on this code".into(), Some(VERIFY.into()))
            }
            (_, Some(first)) => (causes.remove(0), Some(self.remedy(run, first)?)),
            _ if gaps > 0 => (causes.remove(0), Some(format!("mend that, then {VERIFY}"))),
            _ if !causes.is_empty() => (causes.remove(0), Some(VERIFY.into())),
            _ => {
                let headline = match &explanation.jobs[..] {
                    [only] => format!("{} passed on this code", only.job.title()),
                    all => format!("all {} checks passed on this code", all.len()),
                };
                (headline, None)
            }
        };
        // Each job has a line of its own.
        explanation.notes = causes.split_off(listed_jobs.saturating_sub(1));
        (explanation.headline, explanation.next) = (headline, next);
        Ok(())
    }

    fn remedy(&self, run: &Run, CitedJob { job, conclusion, .. }: &CitedJob) -> Result<String> {
        let output = format!("`stillgreen job output {}`", job.id);
        Ok(match (conclusion, job.state) {
            (_, JobState::Failed) => format!("fix what {output} shows, then {VERIFY}"),
            (_, JobState::TimedOut) => {
                format!("see where it hung with {output}, or raise its `timeout`")
            }
            (Status::Stale, _) if !job.disturbed.is_empty() => {
                format!("{}; then {VERIFY}", self.remedy_for_disturbance(run, job)?)
            }
            _ if job.output_truncated => {
                format!("make it print less, or raise its `max_output`; then {VERIFY}")
            }
            _ => VERIFY.into(),
        })
    }

    /// `rewrites` helps only if the bytes come back, and an ignore rule only for an untracked file.
    fn remedy_for_disturbance(&self, run: &Run, job: &Job) -> Result<String> {
        let before = self.ledger.checkpoints().of_run(&run.id, &job.checkpoint_before_id)?;
        let after = job.checkpoint_after_id.as_ref().unwrap_or(&before.id);
        let after = self.ledger.checkpoints().of_run(&run.id, after)?;
        let changed = self.ledger.checkpoints().files_between(run.root(), &before, &after);
        if changed.is_empty() {
            let files: Vec<_> = job.disturbed.iter().filter(|it| is_a_file(it)).take(3).collect();
            let keep_still = "keep the worktree and git's state still while the checks run";
            return Ok(match files.is_empty() || job.check_name.is_none() {
                true => keep_still.into(),
                false => format!(
                    "if the check itself writes the same content again, \
                     give it `rewrites = {files:?}`, \
                     which a person must accept; if not, {keep_still}"
                ),
            });
        }
        // A file that is neither in the base nor in the index is listed as untracked on one side.
        let sides: Vec<_> = [&before, &after]
            .iter()
            .flat_map(|it| self.ledger.checkpoints().contents(it))
            .collect();
        let untracked: HashSet<&RepoPath> = sides
            .iter()
            .flat_map(|it| &it.changes)
            .filter(|it| it.untracked)
            .map(|it| &it.path)
            .collect();
        let tracked: Vec<_> = changed.iter().filter(|path| !untracked.contains(path)).collect();
        Ok(match &tracked[..] {
            [] => format!("if the check generates {}, add that to .gitignore", some_of(&changed)),
            _ => format!(
                "{} is tracked: if the check generates it, \
                 untrack it with `git rm --cached` and add it to \
                 .gitignore, or have the check write elsewhere",
                some_of(&tracked)
            ),
        })
    }
}

/// A job also names git's own state, or the whole worktree, among what changed under it.
fn is_a_file(disturbed: &str) -> bool {
    !matches!(disturbed, "." | "the worktree")
        && !disturbed.starts_with("git's ")
        && !disturbed.starts_with(".git/")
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
