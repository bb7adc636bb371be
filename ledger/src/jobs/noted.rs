//! Jobs that a SQL client runs by itself, and of which it only notes the start and the end.

use stillgreen_protocol::{Check, Command, Digest, JobId, JobState};
use stillgreen_worktree::{Depth, UnmonitoredJob};

use crate::{
    Collector, Job, JobEnd, JobStart, Jobs, OpenRun, Result, job_secrets, named_check, new_id,
};

pub enum NotedCommand<'a> {
    /// The name of one of the policy's checks.
    Check(&'a str),
    Script(&'a str),
}

impl OpenRun<'_> {
    pub fn note_start(&mut self, command: NotedCommand) -> Result<Job> {
        let policy = self.adopt_policy()?;
        let (check_name, check) = match command {
            NotedCommand::Check(name) => (Some(name), named_check(&policy, name)?.clone()),
            NotedCommand::Script(script) => {
                (None, Check::ad_hoc(Command::Script(script.into()), ".")?)
            }
        };
        // The client runs the command, so neither its program nor its environment is known here.
        let unknown = Digest::of("");
        let (job, monitor) = self.start_job(&JobStart {
            id: new_id(),
            check_name,
            check: &check,
            executable_sha256: unknown,
            environment_sha256: unknown,
        })?;
        UnmonitoredJob { start: job.started_at }.wait_for_the_clock(monitor);
        Ok(job)
    }

    /// The check that a job is a run of, if the policy still has it.
    fn check_of(&self, job: &Job) -> Result<Option<Check>> {
        let mut policy =
            self.ledger.policies().state(&self.repository, &self.policy_source)?.policy;
        Ok(job.check_name.as_ref().and_then(|name| policy.checks.swap_remove(name)))
    }
}

impl Jobs<'_> {
    pub fn note_end(
        &self,
        id: &JobId,
        exit_code: i64,
        stdout: &[u8],
        stderr: &[u8],
    ) -> Result<Job> {
        let job = self.get(id)?;
        let mut open_run = self.ledger.runs().open(&job.run_id)?;
        let check = open_run.check_of(&job)?;
        let check = check.as_ref();
        let secrets = job_secrets(&open_run.repository, check);
        let collect = |output: &[u8]| {
            let limit = check.map(|check| check.max_output).unwrap_or_default();
            let mut collector = Collector::new(limit, &secrets);
            output.chunks(64 << 10).for_each(|chunk| drop(collector.push(chunk)));
            collector.finish().0
        };
        let rewritable = check.map(Check::rewritable).transpose()?.unwrap_or_default();
        let before = self.ledger.checkpoints().of_run(&job.run_id, &job.checkpoint_before_id)?;
        let disturbed = UnmonitoredJob { start: job.started_at }.disturbed(
            &open_run.repository,
            open_run.observer.observe(Depth::Cached)?,
            (&open_run.run.base_commit, before.head_commit),
            &rewritable,
        )?;
        let state = if exit_code == 0 { JobState::Completed } else { JobState::Failed };
        let end = JobEnd {
            exit_code: Some(exit_code),
            tree_reaped: true,
            stdout: collect(stdout),
            stderr: collect(stderr),
            disturbed,
            ..JobEnd::unobserved(state)
        };
        open_run.end_job(&job, end)
    }
}
