//! The rows of a job, and its stored output.

mod build_caches;
mod noted;
mod output;
mod recording;
mod reruns;
mod reuse;
mod runners;
mod secrets;

use serde::{Deserialize, Serialize};
use stillgreen_protocol::{
    CheckpointId, Digest, JobEnding, JobId, JobState, RunId, Stream, Time, WorkspaceId,
};
use stillgreen_sql::template;
use utoipa::ToSchema;

pub use self::{
    noted::NotedCommand,
    output::{Collector, Output},
    recording::{JobEnd, JobStart},
    runners::RunnerLock,
    secrets::{environment_secrets, job_secrets},
};
pub(crate) use self::{reruns::Rerun, runners::Liveness};
use crate::{Jobs, Kind, NextStep, Result};

/// One run of one command.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Job {
    pub id: JobId,
    pub run_id: RunId,
    /// Absent for a command outside the policy.
    pub check_name: Option<String>,
    /// With secrets removed.
    pub command: String,
    pub directory: String,
    pub spec_sha256: Digest,
    pub state: JobState,
    /// Negative for a signal.
    pub exit_code: Option<i64>,
    pub checkpoint_before_id: CheckpointId,
    pub checkpoint_after_id: Option<CheckpointId>,
    /// The first of the files that changed while it ran. Any at all make it stale.
    #[serde(alias = "disturbed_json")]
    pub disturbed: Vec<String>,
    #[serde(skip_serializing)]
    #[schema(ignore)]
    pub(crate) tree_reaped: bool,
    pub output_truncated: bool,
    pub stdout_sha256: Option<Digest>,
    pub stderr_sha256: Option<Digest>,
    pub started_at: Time,
    pub completed_at: Option<Time>,
    pub seconds: Option<f64>,
    /// Counts the ledger's jobs from 1.
    pub job_number: i64,
}

impl Job {
    /// What people call it.
    pub fn name(&self) -> &str {
        self.check_name.as_deref().unwrap_or(&self.command)
    }

    /// Whether it can be cited as a pass, while its revision lasts.
    pub fn is_clean_pass(&self) -> bool {
        let Self { state, exit_code, tree_reaped, output_truncated, .. } = *self;
        let ending = JobEnding { state, exit_code, tree_reaped, output_truncated };
        ending.is_pass() && self.disturbed.is_empty()
    }
}

impl Jobs<'_> {
    pub fn get(&self, id: &JobId) -> Result<Job> {
        self.end_abandoned()?;
        self.stored(id)
    }

    /// The latest job of the check with this name in `run`, or else the job with this id.
    pub fn find(&self, name: &str, run: Option<&RunId>) -> Result<Job> {
        let of_check = self.db.first::<Job>(query!("latest_of_check"), values![run, name])?;
        self.get(&of_check.map_or_else(|| name.parse(), |job| Ok(job.id))?)
    }

    /// Like [`Self::get`], but a job of another Run is not found.
    pub fn in_run(&self, run: &RunId, id: &JobId) -> Result<Job> {
        let job = Some(self.get(id)?).filter(|job| job.run_id == *run);
        job.ok_or_else(|| Kind::NotFound.because(format!("{run} has no job {id}")))
    }

    /// The job as its rows have it, which is `running` even if its runner has died. It never writes.
    pub(crate) fn stored(&self, id: &JobId) -> Result<Job> {
        self.db.first(query!("by_id"), values![id])?.ok_or_else(|| {
            Kind::NotFound
                .because(format!("there is no job {id}"))
                .hint(hint![NextStep::ListJobs, " shows the jobs"])
        })
    }

    /// Oldest first, from the one after number `after`.
    pub fn of_run(&self, run: &RunId, after: i64, limit: i64) -> Result<Vec<Job>> {
        self.end_abandoned()?;
        self.db.all(query!("of_run"), values![run, after, limit])
    }

    /// Each check's latest job on a revision, under the Run's present rules.
    pub fn latest_on(&self, run: &RunId, revision: Digest) -> Result<Vec<Job>> {
        let ids: Option<Vec<JobId>> =
            self.db.first(&template::latest_jobs("?1", "?2"), values![run, revision])?;
        ids.iter().flatten().map(|id| self.stored(id)).collect()
    }

    /// The Workspace's last job before the one numbered `before`: of one check if `spec` is given,
    /// and in one worktree if `root` is.
    pub(crate) fn last(
        &self,
        workspace: &WorkspaceId,
        spec: Option<Digest>,
        root: Option<&str>,
        before: i64,
    ) -> Result<Option<Job>> {
        let of_the_check = if spec.is_some() { "jobs.spec_sha256 = ?2" } else { "?2 IS NULL" };
        let query = template::fill(query!("last_job"), &[("of_the_check", of_the_check)]);
        self.db.first(&query, values![workspace, spec, root, before])
    }

    pub fn output(&self, job: &Job, stream: Stream) -> Result<Vec<u8>> {
        let digest = match stream {
            Stream::Stdout => job.stdout_sha256,
            Stream::Stderr => job.stderr_sha256,
        };
        let pruned = || Kind::NotFound.because(format!("the output of {} was pruned", job.id));
        digest
            .map_or(Ok(Vec::new()), |digest| self.ledger.objects().get(digest)?.ok_or_else(pruned))
    }
}
