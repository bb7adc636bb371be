//! Runs a command as a job: between two checkpoints, under a supervisor, with its output stored.

mod process;
mod program;
mod shell;
pub(crate) mod supervisor;

use std::sync::atomic::{AtomicBool, Ordering};

pub(crate) use program::{Program, missing_dependency};
use stillgreen_ledger::{Job, JobStart, Result, Workbench, job_secrets, new_id};
use stillgreen_protocol::{Check, Policy, Stream};
use stillgreen_worktree::RepoPath;

use crate::Home;

/// A check of the policy, or a command outside it.
#[derive(Clone)]
pub(crate) struct Task {
    pub name: Option<String>,
    pub check: Check,
}

impl Task {
    /// The policy's checks, in their order.
    pub(crate) fn all(policy: &Policy) -> impl Iterator<Item = Self> {
        policy
            .checks
            .iter()
            .map(|(name, check)| Self { name: Some(name.clone()), check: check.clone() })
    }

    pub(crate) fn title(&self) -> String {
        self.name.clone().unwrap_or_else(|| "the command".into())
    }
}

/// Hears what happens while checks run.
pub(crate) trait Listener: Sync {
    fn started(&self, _job: &Job) {}
    /// Already redacted.
    fn output(&self, _stream: Stream, _bytes: &[u8]) {}
    /// Its processes are gone, and its checkpoint is about to be taken.
    fn exited(&self) {}
    /// The first file to change under the job.
    fn disturbed(&self, _path: &RepoPath) {}
    fn notice(&self, _text: &str) {}
}

pub(crate) struct Runner<'a> {
    pub home: &'a Home,
    pub listener: &'a dyn Listener,
    /// Set it to cancel the job.
    pub stop: &'a AtomicBool,
}

impl Runner<'_> {
    /// Returns once the job has ended and none of its processes is left.
    pub(crate) fn run(&self, bench: &mut Workbench, Task { name, check }: &Task) -> Result<Job> {
        let program = Program::of(check, bench.run.root(), self.home)?;
        let start = JobStart {
            id: new_id("job"),
            check_name: name.as_deref(),
            check,
            executable_sha256: program.executable_sha256,
            environment_sha256: program.environment_sha256,
        };
        let secrets = job_secrets(&bench.repository, Some(check));
        let lock = bench.ledger.lock_runner(&start.id)?;
        let (job, mut guard) = bench.start_job(&start)?;
        let before = bench.ledger.checkpoint(&job.run_id, &job.checkpoint_before_id)?;
        if !before.incomplete_reason_sha256.is_empty() {
            for gap in bench.ledger.contents(&before)?.gaps.iter().take(5) {
                self.listener.notice(&format!("this cannot pass: {gap}"));
            }
        }
        self.listener.started(&job);

        let mut was_told = false;
        let mut end = process::run(check, &program, &secrets, self.listener, || {
            if let Some(path) = guard.poll().first().filter(|_| !was_told) {
                self.listener.disturbed(path);
                was_told = true;
            }
            self.stop.load(Ordering::Relaxed) || lock.is_cancelled()
        })?;
        self.listener.exited();
        end.disturbed = guard.finish();
        // The check may have written the very dotenv file that it loaded.
        let later_secrets = job_secrets(&bench.repository, Some(check));
        if later_secrets.has_more_than(&secrets) {
            end.stdout.redact_again(check.max_output, &later_secrets);
            end.stderr.redact_again(check.max_output, &later_secrets);
        }
        let job = bench.end_job(&job, end).map_err(|error| {
            let hint = error.hint.iter().map(|hint| format!("{hint}. ")).collect::<String>();
            error.hint(format!("{hint}This job has no result, so run `stillgreen verify` again"))
        })?;
        lock.remove();
        Ok(job)
    }
}
