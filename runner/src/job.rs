//! Runs a command as a job: between two checkpoints, under a supervisor, with its output stored.

use std::sync::atomic::{AtomicBool, Ordering};

use stillgreen_ledger::{
    Home, Job, JobStart, NextStep, OpenRun, Result, hint, job_secrets, new_id,
};
use stillgreen_protocol::Stream;
use stillgreen_worktree::RepoPath;

use crate::{plan::Task, process, program::Program};

/// Hears what happens while checks run.
pub trait Listener: Sync {
    fn started(&self, _job: &Job) {}
    /// The bytes have been redacted.
    fn output(&self, _stream: Stream, _bytes: &[u8]) {}
    /// The job's processes are gone, and its checkpoint is about to be taken.
    fn exited(&self) {}
    /// The first file to change under the job.
    fn disturbed(&self, _path: &RepoPath) {}
    fn notice(&self, _text: &str) {}
}

pub struct Runner<'a> {
    pub home: &'a Home,
    pub listener: &'a dyn Listener,
    /// Setting this cancels the job.
    pub stop: &'a AtomicBool,
}

impl Runner<'_> {
    /// Returns once the job has ended and none of its processes is left.
    pub(crate) fn run(&self, open_run: &mut OpenRun, Task { name, check }: &Task) -> Result<Job> {
        let program = Program::of(check, open_run.run.root(), self.home)?;
        let start = JobStart {
            id: new_id(),
            check_name: name.as_deref(),
            check,
            executable_sha256: program.executable_sha256,
            environment_sha256: program.environment_sha256,
        };
        let secrets = job_secrets(&open_run.repository, Some(check));
        let lock = open_run.ledger.jobs().lock_runner(&start.id)?;
        let (job, mut monitor) = open_run.start_job(&start)?;
        let before =
            open_run.ledger.checkpoints().of_run(&job.run_id, &job.checkpoint_before_id)?;
        if !before.incomplete_reason_sha256.is_empty() {
            for gap in open_run.ledger.checkpoints().contents(&before)?.gaps.iter().take(5) {
                self.listener.notice(&format!("this cannot pass: {gap}"));
            }
        }
        tracing::info!("{} has started {}", job.id, job.command);
        self.listener.started(&job);

        let mut was_told = false;
        let mut end = process::run(check, &program, &secrets, self.listener, || {
            if let Some(path) = monitor.poll().first().filter(|_| !was_told) {
                self.listener.disturbed(path);
                was_told = true;
            }
            self.stop.load(Ordering::Relaxed) || lock.is_cancelled()
        })?;
        self.listener.exited();
        end.disturbed = monitor.finish();
        // The check may have written the very dotenv file that it loaded.
        let later_secrets = job_secrets(&open_run.repository, Some(check));
        if later_secrets.has_more_than(&secrets) {
            end.stdout.redact_again(check.max_output, &later_secrets);
            end.stderr.redact_again(check.max_output, &later_secrets);
        }
        let job = open_run.end_job(&job, end).map_err(|error| {
            let first = error.hint.clone().map(|hint| hint.then(". ")).unwrap_or_default();
            error.hint(hint![first, "This job has no result, so ", NextStep::Verify, " again"])
        })?;
        lock.remove();
        Ok(job)
    }
}
