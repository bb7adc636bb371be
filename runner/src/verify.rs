//! The main job: run the checks, and seal what they showed.

use std::{
    sync::atomic::Ordering,
    time::{Duration, Instant},
};

use stillgreen_ledger::{Job, Kind, OpenRun, Result, now, unique_name};
use stillgreen_protocol::{Declaration, JobState, LiveReport, RecordRequest};

use crate::{Plan, Runner, program::missing_dependency, round::Round};

/// Checks that change the worktree get a second round only if the first was this quick.
const QUICK_ROUND: Duration = Duration::from_secs(120);

impl Runner<'_> {
    /// Runs the plan and seals a receipt. The caller holds the worktree's
    /// [`VerifyLock`](crate::VerifyLock).
    pub fn verify(&self, open_run: &mut OpenRun, plan: &Plan) -> Result<LiveReport> {
        let mut request =
            RecordRequest { operation_key: unique_name("verify"), ..RecordRequest::default() };
        open_run.follow_base()?;
        let tasks = plan.tasks(&open_run.adopt_policy()?)?;
        if let Some(missing) = missing_dependency(&open_run.repository, &tasks)? {
            request.declaration = Some(Declaration::MissingDependency);
            request.uncovered_items.push(missing);
        } else {
            let jobs = self.run_rounds(open_run, plan)?;
            if jobs.is_empty() {
                return Err(Kind::Precondition.because("cancelled before any check ran"));
            }
            request.verification_job_ids = jobs.iter().map(|job| job.id.to_string()).collect();
        }
        Ok(open_run.record(&request)?.report)
    }

    /// Runs a plan of one task, and seals nothing.
    pub fn run_one(&self, open_run: &mut OpenRun, plan: &Plan) -> Result<Job> {
        let tasks = plan.tasks(&open_run.adopt_policy()?)?;
        match missing_dependency(&open_run.repository, &tasks)? {
            Some(missing) => {
                Err(Kind::Precondition.because(missing).hint("install it, or correct the command"))
            }
            None => self.run(open_run, &tasks[0]),
        }
    }

    /// A formatter or a generator changes the worktree in one round, and leaves it alone in the
    /// next.
    fn run_rounds(&self, open_run: &mut OpenRun, plan: &Plan) -> Result<Vec<Job>> {
        let (stopwatch, began) = (Instant::now(), now());
        let jobs = Round::run(self, open_run, plan)?;
        let ran_to_the_end =
            jobs.iter().all(|job| matches!(job.state, JobState::Completed | JobState::Failed));
        let changed_something =
            jobs.iter().any(|job| job.started_at >= began && !job.disturbed.is_empty());
        let has_time = stopwatch.elapsed() <= QUICK_ROUND && !self.stop.load(Ordering::Relaxed);
        if !(changed_something && ran_to_the_end && has_time) {
            return Ok(jobs);
        }
        self.listener.notice("the worktree changed while the checks ran, so they run once more");
        Round::run(self, open_run, plan)
    }
}
