//! The rows of a job. Running it is the caller's business.

use serde::{Deserialize, Serialize};
use stillgreen_protocol::{Check, Command, Digest, Id, JobState, Stream, Time};
use stillgreen_sql::template;
use stillgreen_worktree::{Depth, Guard, RepoPath, join};
use utoipa::ToSchema;

use crate::{CheckpointRow, Kind, Ledger, Output, Result, Workbench, job_secrets, now};

/// How many of the files that changed during a job are stored by name.
const NAMED_FILES: usize = 20;

/// One run of one command.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Job {
    pub id: Id,
    pub run_id: Id,
    /// Absent for a command outside the policy.
    pub check_name: Option<String>,
    /// With secrets removed.
    pub command: String,
    pub directory: String,
    pub spec_sha256: Digest,
    pub state: JobState,
    /// Negative for a signal.
    pub exit_code: Option<i64>,
    pub checkpoint_before_id: Id,
    pub checkpoint_after_id: Option<Id>,
    /// The first of the files that changed while it ran. Any at all make it stale.
    #[serde(alias = "disturbed_json")]
    pub disturbed: Vec<String>,
    pub output_truncated: bool,
    pub stdout_sha256: Option<Digest>,
    pub stderr_sha256: Option<Digest>,
    pub started_at: Time,
    pub completed_at: Option<Time>,
    pub seconds: Option<f64>,
    /// Counts the ledger's jobs from 1.
    pub job_number: i64,
}

pub struct JobStart<'a> {
    pub id: Id,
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

impl Job {
    /// What people call it.
    pub fn name(&self) -> &str {
        self.check_name.as_deref().unwrap_or(&self.command)
    }

    /// Whether it can be cited as a pass, while its revision lasts.
    pub fn is_clean_pass(&self) -> bool {
        self.state == JobState::Completed && self.disturbed.is_empty() && !self.output_truncated
    }
}

impl Ledger {
    pub fn job(&self, id: &Id) -> Result<Job> {
        self.first("SELECT * FROM job_states WHERE id = ?", values![id])?.ok_or_else(|| {
            Kind::NotFound
                .because(format!("there is no job {id}"))
                .hint("`stillgreen job list` shows the jobs")
        })
    }

    /// Oldest first, from the one after number `after`.
    pub fn jobs(&self, run: &Id, after: i64, limit: i64) -> Result<Vec<Job>> {
        let query = "SELECT * FROM job_states WHERE run_id = ? AND job_number > ? ORDER BY job_number LIMIT ?";
        self.all(query, values![run, after, limit])
    }

    /// Each check's latest job on a revision, under the Run's present rules.
    pub fn latest_jobs(&self, run: &Id, revision: Digest) -> Result<Vec<Job>> {
        let ids: Option<Vec<Id>> =
            self.first(&template::latest_jobs("?1", "?2"), values![run, revision])?;
        ids.iter().flatten().map(|id| self.job(id)).collect()
    }

    /// The Workspace's last job before the one numbered `before`: of one check if `spec` is given,
    /// and in one worktree if `root` is.
    pub(crate) fn last_job(
        &self,
        workspace: &Id,
        spec: Option<Digest>,
        root: Option<&str>,
        before: i64,
    ) -> Result<Option<Job>> {
        let of_the_check = if spec.is_some() { "jobs.spec_sha256 = ?2" } else { "?2 IS NULL" };
        let query = include_str!("../queries/last_job.sql");
        let query = template::fill(query, &[("of_the_check", of_the_check)]);
        self.first(&query, values![workspace, spec, root, before])
    }

    pub fn latest_job_of_check(&self, run: &Id, name: &str) -> Result<Option<Job>> {
        let query = "SELECT * FROM job_states WHERE run_id = ? AND check_name = ? ORDER BY job_number DESC LIMIT 1";
        self.first(query, values![run, name])
    }

    pub fn job_output(&self, job: &Job, stream: Stream) -> Result<Vec<u8>> {
        let digest = match stream {
            Stream::Stdout => job.stdout_sha256,
            Stream::Stderr => job.stderr_sha256,
        };
        let pruned = || Kind::NotFound.because(format!("the output of {} was pruned", job.id));
        digest.map_or(Ok(Vec::new()), |digest| self.object(digest)?.ok_or_else(pruned))
    }

    /// Ends a job whose worktree was not seen afterwards. It keeps the checkpoint from before.
    pub fn end_job_unseen(&self, job: &Job, end: &JobEnd) -> Result<Job> {
        let names: Vec<String> = end.disturbed.iter().map(RepoPath::to_string).collect();
        self.store_result(job, end, &job.checkpoint_before_id, &names)
    }

    fn store_result(
        &self,
        job: &Job,
        end: &JobEnd,
        checkpoint: &Id,
        disturbed: &[String],
    ) -> Result<Job> {
        let store = |output: &Output| {
            (!output.stored.is_empty()).then(|| self.put_object(&output.stored)).transpose()
        };
        self.write(|| {
            if self.job(&job.id)?.state.has_ended() {
                return Err(Kind::Conflict.because(format!("{} has ended already", job.id)));
            }
            let trial: Option<String> =
                self.first("SELECT trial FROM job_trials WHERE job_id = ?", values![&job.id])?;
            insert!(
                self,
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
            self.job(&job.id)
        })
    }
}

impl Workbench<'_> {
    /// Checkpoints the worktree, starts to guard it, and stores the job as running.
    pub fn start_job(&mut self, start: &JobStart) -> Result<(Job, Guard)> {
        let JobStart { id, check_name, check, .. } = start;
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
        self.ledger.end_abandoned_jobs()?;
        self.settle(|bench| {
            bench.outdate_build_caches(spec)?;
            let (repository, base) = (&bench.repository, &bench.run.base_commit);
            let survey = bench.last_survey();
            let (before, guard) = join(
                || bench.checkpoint_last_survey(),
                || Guard::new(repository, survey, base, &rewritable),
            );
            let (before, guard) = (before?, guard?);
            let (ledger, run) = (bench.ledger, &bench.run);
            ledger.write(|| {
                bench.require_same_binding()?;
                let query = "SELECT coalesce(max(retry_count) + 1, 0) FROM jobs WHERE run_id = ? AND spec_sha256 = ?";
                insert!(ledger, "jobs",
                    id = id,
                    run_id = &run.id,
                    binding_number = run.binding_number,
                    checkpoint_id = &before.id,
                    check_name = *check_name,
                    command = &command,
                    directory = &check.dir,
                    spec_sha256 = spec,
                    executable_sha256 = start.executable_sha256,
                    environment_sha256 = start.environment_sha256,
                    retry_count = ledger.first::<i64>(query, values![&run.id, spec])?,
                    created_at = now(),
                )
            })?;
            Ok((ledger.job(id)?, guard))
        })
    }

    /// The check that a job is a run of, if the policy still has it.
    pub fn check_of(&self, job: &Job) -> Result<Option<Check>> {
        let mut policy = self.ledger.policy_state(&self.repository, &self.policy_source)?.policy;
        Ok(job.check_name.as_ref().and_then(|name| policy.checks.swap_remove(name)))
    }

    /// Checkpoints the worktree again and stores how the job ended, whatever the worktree is like.
    pub fn end_job(&mut self, job: &Job, mut end: JobEnd) -> Result<Job> {
        let Ok(after) = self.checkpoint(Depth::Cached) else {
            if end.disturbed.is_empty() {
                end.disturbed.push(RepoPath::default());
            }
            return self.ledger.end_job_unseen(job, &end);
        };
        let before = self.ledger.checkpoint(&job.run_id, &job.checkpoint_before_id)?;
        end.disturbed.extend(self.ledger.files_between(self.run.root(), &before, &after));
        end.disturbed.sort();
        end.disturbed.dedup();
        let mut names: Vec<String> =
            end.disturbed.iter().take(NAMED_FILES).map(RepoPath::to_string).collect();
        if names.is_empty() && before.revision_sha256 != after.revision_sha256 {
            names.push(git_state_between(&before, &after).into());
        }
        self.ledger.store_result(job, &end, &after.id, &names)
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
