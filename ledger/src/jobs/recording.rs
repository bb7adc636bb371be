//! Stores the start and the end of a job, each with a checkpoint.

use stillgreen_protocol::{Check, CheckpointId, Command, Digest, JobId, JobState, Time};
use stillgreen_worktree::{ChangeMonitor, Depth, RepoPath, join};

use crate::{CheckpointRow, Job, Jobs, Kind, OpenRun, Output, Result, job_secrets, now};

/// How many of the files that changed during a job are stored by name.
const NAMED_FILES: usize = 20;

pub struct JobStart<'a> {
    pub id: JobId,
    pub check_name: Option<&'a str>,
    pub check: &'a Check,
    pub executable_sha256: Digest,
    pub environment_sha256: Digest,
}

pub struct JobEnd {
    pub state: JobState,
    pub exit_code: Option<i64>,
    pub tree_reaped: bool,
    pub disturbed: Vec<RepoPath>,
    pub stdout: Output,
    pub stderr: Output,
    pub ended_at: Time,
}

impl JobEnd {
    /// An end of which nothing is known but its state.
    pub fn unobserved(state: JobState) -> Self {
        Self {
            state,
            exit_code: None,
            tree_reaped: false,
            disturbed: Vec::new(),
            stdout: Output::default(),
            stderr: Output::default(),
            ended_at: now(),
        }
    }
}

impl Jobs<'_> {
    /// Ends a job whose worktree was not seen afterwards. It keeps the checkpoint from before.
    pub(crate) fn end_unseen(&self, job: &Job, end: &JobEnd) -> Result<Job> {
        let names: Vec<String> = end.disturbed.iter().map(RepoPath::to_string).collect();
        self.store_result(job, end, &job.checkpoint_before_id, &names)
    }

    fn store_result(
        &self,
        job: &Job,
        end: &JobEnd,
        checkpoint: &CheckpointId,
        disturbed: &[String],
    ) -> Result<Job> {
        let store = |output: &Output| {
            (!output.stored.is_empty())
                .then(|| self.ledger.objects().put(&output.stored))
                .transpose()
        };
        self.db.write(|| {
            if self.stored(&job.id)?.state.has_ended() {
                return Err(Kind::Conflict.because(format!("{} has ended already", job.id)));
            }
            let trial: Option<String> = self.db.first(query!("trial"), values![&job.id])?;
            insert!(
                self.db,
                "job_results",
                job_id = &job.id,
                run_id = &job.run_id,
                state = end.state.as_str(),
                exit_code = end.exit_code,
                tree_reaped = end.tree_reaped,
                checkpoint_id = checkpoint,
                disturbed_json =
                    serde_json::json!(disturbed[..disturbed.len().min(NAMED_FILES)]).to_string(),
                trial = trial,
                output_truncated = end.stdout.truncated || end.stderr.truncated,
                stdout_sha256 = store(&end.stdout)?,
                stdout_stored_bytes = end.stdout.stored.len() as i64,
                stdout_observed_bytes = end.stdout.observed_bytes as i64,
                stdout_redacted = end.stdout.redacted,
                stderr_sha256 = store(&end.stderr)?,
                stderr_stored_bytes = end.stderr.stored.len() as i64,
                stderr_observed_bytes = end.stderr.observed_bytes as i64,
                stderr_redacted = end.stderr.redacted,
                created_at = end.ended_at,
            )?;
            self.stored(&job.id)
        })
    }
}

impl OpenRun<'_> {
    /// Checkpoints the worktree, starts to monitor it, and stores the job as running.
    pub fn start_job(&mut self, start: &JobStart) -> Result<(Job, ChangeMonitor)> {
        let JobStart { check_name, check, .. } = start;
        let secrets = job_secrets(&self.repository, Some(check));
        let command = secrets.redact(&check.run.to_string());
        // The digest of a typed command must not let its secrets be guessed.
        let spec = match check_name.is_none() && command != check.run.to_string() {
            true => {
                Check { run: Command::Script(command.clone()), ..(*check).clone() }.spec_digest()
            }
            false => check.spec_digest(),
        };
        let rewritable = check.rewritable()?;
        self.retry_until_stable(|open_run| {
            open_run.outdate_build_caches(spec)?;
            let (repository, base) = (&open_run.repository, &open_run.run.base_commit);
            let scan = open_run.last_scan();
            let (before, monitor) = join(
                || open_run.checkpoint_last_scan(),
                || ChangeMonitor::new(repository, scan, base, &rewritable),
            );
            let (before, monitor) = (before?, monitor?);
            open_run.ledger.db.write(|| open_run.insert_job(start, &before.id, &command, spec))?;
            Ok((open_run.ledger.jobs().stored(&start.id)?, monitor))
        })
    }

    /// `command` and `spec` are the check's, with secrets removed. Call it in a transaction.
    fn insert_job(
        &self,
        start: &JobStart,
        before: &CheckpointId,
        command: &str,
        spec: Digest,
    ) -> Result<()> {
        self.require_same_binding()?;
        let (db, run) = (&self.ledger.db, &self.run);
        let retry_count = db.first::<i64>(query!("next_retry_count"), values![&run.id, spec])?;
        insert!(
            db,
            "jobs",
            id = &start.id,
            run_id = &run.id,
            binding_number = run.binding_number,
            checkpoint_id = before,
            check_name = start.check_name,
            command = command,
            directory = &start.check.dir,
            spec_sha256 = spec,
            executable_sha256 = start.executable_sha256,
            environment_sha256 = start.environment_sha256,
            retry_count = retry_count,
            created_at = now(),
        )
    }

    /// Checkpoints the worktree again and stores how the job ended, whatever the worktree is like.
    pub fn end_job(&mut self, job: &Job, mut end: JobEnd) -> Result<Job> {
        let Ok(after) = self.checkpoint(Depth::Cached) else {
            if end.disturbed.is_empty() {
                end.disturbed.push(RepoPath::default());
            }
            return self.ledger.jobs().end_unseen(job, &end);
        };
        let before = self.ledger.checkpoints().of_run(&job.run_id, &job.checkpoint_before_id)?;
        end.disturbed.extend(self.ledger.checkpoints().files_between(
            self.run.root(),
            &before,
            &after,
        ));
        end.disturbed.sort();
        end.disturbed.dedup();
        let mut names: Vec<String> =
            end.disturbed.iter().take(NAMED_FILES).map(RepoPath::to_string).collect();
        if names.is_empty() && before.revision_sha256 != after.revision_sha256 {
            names.push(git_state_between(&before, &after).into());
        }
        self.ledger.jobs().store_result(job, &end, &after.id, &names)
    }
}

fn git_state_between(old: &CheckpointRow, new: &CheckpointRow) -> &'static str {
    if old.manifest_sha256 != new.manifest_sha256 {
        "the worktree"
    } else if (&old.head_commit, old.branch_sha256) != (&new.head_commit, new.branch_sha256) {
        "git's HEAD"
    } else {
        "git's index"
    }
}
