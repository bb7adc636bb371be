//! One pass over a policy's checks: which of them run, and which earlier jobs are cited.

use std::sync::atomic::Ordering;

use stillgreen_ledger::{Job, OpenRun, Result};
use stillgreen_protocol::JobState;
use stillgreen_worktree::Depth;

use crate::{Plan, Runner, plan::Task, program::Program};

pub(crate) struct Round<'a, 'b> {
    runner: &'a Runner<'a>,
    open_run: &'a mut OpenRun<'b>,
    /// The policy's checks in their order, and then an ad hoc command.
    steps: Vec<Step>,
}

struct Step {
    task: Task,
    /// The check's latest job on this revision.
    job: Option<Job>,
    must_run: bool,
    /// The job passed, but perhaps on what an earlier check had made of other code.
    is_doubtful: bool,
}

impl<'a, 'b> Round<'a, 'b> {
    /// Runs what the plan needs, also after a failure, and returns the jobs to cite.
    pub(crate) fn run(
        runner: &'a Runner<'a>,
        open_run: &'a mut OpenRun<'b>,
        plan: &Plan,
    ) -> Result<Vec<Job>> {
        let policy = open_run.adopt_policy()?;
        let wanted = plan.tasks(&policy)?;
        let step = |task: Task| {
            let must_run = wanted.iter().any(|it| it.name == task.name);
            Step { task, job: None, must_run, is_doubtful: false }
        };
        let ad_hoc = wanted.iter().filter(|task| task.name.is_none()).cloned();
        let steps = Task::all(&policy).chain(ad_hoc).map(step).collect();
        let mut round = Self { runner, open_run, steps };

        if plan.reuse || round.steps.iter().any(|step| !step.must_run) {
            round.find_earlier_jobs()?;
            if plan.reuse {
                round.skip_what_has_passed()?;
            }
        }
        round.mark_lost_products()?;
        for skipped in round.steps.iter().filter(|step| !step.must_run && !step.is_doubtful) {
            if let Some(job) = skipped.job.as_ref().filter(|job| job.is_clean_pass()) {
                runner
                    .listener
                    .notice(&format!("{} has passed on this revision already", job.name()));
            }
        }
        round.run_marked_steps()?;
        // A doubtful pass does no harm in a receipt that is no pass anyway.
        if round.steps.iter().all(|step| step.job.as_ref().is_some_and(Job::is_clean_pass)) {
            for step in round.steps.iter_mut().filter(|step| step.is_doubtful) {
                step.must_run = true;
                let why = "it may have read what an earlier check made of other code";
                runner.listener.notice(&format!("{} runs again, since {why}", step.task.title()));
            }
            round.mark_lost_products()?;
            round.run_marked_steps()?;
        }
        Ok(round.steps.into_iter().filter_map(|step| step.job).collect())
    }

    fn find_earlier_jobs(&mut self) -> Result<()> {
        let revision = self.open_run.checkpoint(Depth::Cached)?.revision_sha256;
        let jobs = self.open_run.ledger.jobs().latest_on(&self.open_run.run.id, revision)?;
        for at in 0..self.steps.len() {
            let (earlier, [step, ..]) = self.steps.split_at_mut(at) else { continue };
            let is_ours = |job: &&Job| {
                job.check_name == step.task.name && job.spec_sha256 == step.task.check.spec_digest()
            };
            step.job = jobs.iter().find(is_ours).cloned();
            let Some(job) = step.job.as_ref().filter(|job| job.is_clean_pass()) else { continue };
            for maker in earlier {
                step.is_doubtful |= maker.is_doubtful
                    || self.open_run.may_have_read_old_products(job, &maker.task.check)?;
            }
        }
        Ok(())
    }

    /// Once one check has to run, what it makes may differ, so those after it run too.
    fn skip_what_has_passed(&mut self) -> Result<()> {
        let (ledger, root) = (self.open_run.ledger, self.open_run.run.root());
        for step in self.steps.iter_mut().filter(|step| step.must_run) {
            let Some(job) = step.job.as_ref().filter(|_| !step.is_doubtful) else { break };
            let program = Program::of(&step.task.check, root, self.runner.home)?;
            if !ledger.jobs().is_current_pass(job)?
                || !ledger.jobs().ran_with(
                    job,
                    program.executable_sha256,
                    program.environment_sha256,
                )?
            {
                break;
            }
            step.must_run = false;
        }
        Ok(())
    }

    /// A check that is about to run may read what those before it made.
    fn mark_lost_products(&mut self) -> Result<()> {
        let is_a_marked_check = |step: &Step| step.must_run && step.task.name.is_some();
        let Some(last) = self.steps.iter().rposition(is_a_marked_check) else { return Ok(()) };
        let reader = self.steps[last].task.title();
        for step in self.steps[..last].iter_mut().filter(|step| !step.must_run) {
            let Some(job) = step.job.as_ref().filter(|job| job.is_clean_pass()) else { continue };
            step.must_run = self.open_run.may_have_lost_its_products(job)?;
            if step.must_run {
                let why =
                    format!("{} runs again, since {reader} may read what it makes", job.name());
                self.runner.listener.notice(&why);
            }
        }
        Ok(())
    }

    fn run_marked_steps(&mut self) -> Result<()> {
        let stop = self.runner.stop;
        for step in self.steps.iter_mut().filter(|step| step.must_run) {
            // A check that Ctrl-C forestalls stays uncovered.
            (step.job, step.must_run, step.is_doubtful) = (None, false, false);
            if !stop.load(Ordering::Relaxed) {
                let job = self.runner.run(self.open_run, &step.task)?;
                // `job cancel` stops the whole verification, as Ctrl-C does.
                stop.fetch_or(job.state == JobState::Cancelled, Ordering::Relaxed);
                step.job = Some(job);
            }
        }
        Ok(())
    }
}
