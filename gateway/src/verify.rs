//! The main job: run the checks, and seal what they showed.

use std::{
    sync::atomic::Ordering,
    time::{Duration, Instant},
};

use stillgreen_ledger::{
    Job, Kind, Ledger, PolicySource, Result, Run, Workbench, named_check, new_id, now,
};
use stillgreen_protocol::{
    Check, Declaration, JobState, LiveReport, POLICY_FILE, Policy, RecordRequest,
};
use stillgreen_worktree::Repository;

use crate::{
    jobs::{Runner, Task, missing_dependency},
    round::Round,
};

/// Checks that change the worktree get a second round only if the first was this quick.
const QUICK_ROUND: Duration = Duration::from_secs(120);

#[derive(Debug, Default)]
pub(crate) struct Plan {
    /// The checks to run; all of them if empty.
    pub only: Vec<String>,
    /// Skip the checks that have passed on this revision.
    pub reuse: bool,
    pub policy: PolicySource,
    /// A command to run in place of the policy's checks.
    pub command: Option<Check>,
}

impl Plan {
    pub(crate) fn tasks(&self, policy: &Policy) -> Result<Vec<Task>> {
        let mut checks = Task::all(policy);
        if let Some(command) = &self.command {
            // Typing out a check's command is running that check.
            let same = checks.find(|task| task.check.spec_digest() == command.spec_digest());
            return Ok(vec![same.unwrap_or(Task { name: None, check: command.clone() })]);
        }
        self.only.iter().try_for_each(|name| named_check(policy, name).map(drop))?;
        if policy.checks.is_empty() {
            return Err(Kind::Precondition
                .because(format!("there is nothing to run: no {POLICY_FILE} lists any check"))
                .hint("run `stillgreen init`, or name a command, as in `stillgreen verify -- make test`"));
        }
        Ok(checks
            .filter(|task| {
                self.only.is_empty() || task.name.as_ref().is_some_and(|it| self.only.contains(it))
            })
            .collect())
    }

    /// Runs a plan of one task, and seals nothing.
    pub(crate) fn run_one(&self, runner: &Runner, bench: &mut Workbench) -> Result<Job> {
        let tasks = self.tasks(&bench.adopt_policy()?)?;
        match missing_dependency(&bench.repository, &tasks)? {
            Some(missing) => {
                Err(Kind::Precondition.because(missing).hint("install it, or correct the command"))
            }
            None => runner.run(bench, &tasks[0]),
        }
    }

    /// This worktree's Run, ready for jobs. A plan that cannot be carried out stores nothing.
    pub(crate) fn workbench<'a>(
        &self,
        ledger: &'a Ledger,
        repository: &Repository,
    ) -> Result<Workbench<'a>> {
        let state = ledger.policy_state(repository, &self.policy)?;
        if state.needs_a_person() {
            return Err(state.refusal());
        }
        self.tasks(&state.policy)?;
        let mut bench =
            ledger.workbench(&ledger.find_or_start_run(repository, &self.policy)?.id)?;
        bench.policy_source = self.policy.clone();
        Ok(bench)
    }
}

pub(crate) fn verify(
    runner: &Runner,
    mut bench: Workbench,
    plan: &Plan,
) -> Result<(Run, LiveReport)> {
    let mut request =
        RecordRequest { operation_key: new_id("verify").to_string(), ..RecordRequest::default() };
    bench.follow_base()?;
    let tasks = plan.tasks(&bench.adopt_policy()?)?;
    if let Some(missing) = missing_dependency(&bench.repository, &tasks)? {
        request.declaration = Some(Declaration::MissingDependency);
        request.uncovered_items.push(missing);
    } else {
        let (started, began) = (Instant::now(), now());
        let mut jobs = Round::run(runner, &mut bench, plan)?;
        let ran_to_the_end =
            jobs.iter().all(|job| matches!(job.state, JobState::Completed | JobState::Failed));
        let changed_something =
            jobs.iter().any(|job| job.started_at >= began && !job.disturbed.is_empty());
        if changed_something
            && ran_to_the_end
            && started.elapsed() <= QUICK_ROUND
            && !runner.stop.load(Ordering::Relaxed)
        {
            runner
                .listener
                .notice("the worktree changed while the checks ran, so they run once more");
            jobs = Round::run(runner, &mut bench, plan)?;
        }
        if jobs.is_empty() {
            return Err(Kind::Precondition.because("cancelled before any check ran"));
        }
        request.verification_job_ids = jobs.iter().map(|job| job.id.to_string()).collect();
    }
    let report = bench.record(&request)?.report;
    Ok((bench.run, report))
}
