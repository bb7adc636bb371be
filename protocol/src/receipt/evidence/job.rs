//! From a job's rows to its entry in a receipt.

use serde::Deserialize;

use crate::{
    Artifact, Backend, Binding, Checkpoint, CheckpointId, Digest, Invalid, JobId, JobState, Link,
    Reason, Status, Stream, Time, Verification,
};

#[derive(Debug, Deserialize)]
pub(super) struct JobFacts {
    pub id: JobId,
    pub check_name: Option<String>,
    pub spec_sha256: Digest,
    executable_sha256: Digest,
    environment_sha256: Digest,
    retry_count: i64,
    permission_revision: i64,
    backend: Backend,
    backend_generation_sha256: Digest,
    mutation_epoch: i64,
    checkpoint_id: CheckpointId,
    revision_sha256: Digest,
    started_at: Time,
    result: Option<JobResult>,
}

#[derive(Debug, Deserialize)]
struct JobResult {
    state: JobState,
    exit_code: Option<i64>,
    tree_reaped: bool,
    checkpoint_id: CheckpointId,
    revision_sha256: Digest,
    disturbed: bool,
    superseded: bool,
    output_truncated: bool,
    stdout: Output,
    stderr: Output,
    completed_at: Time,
}

#[derive(Debug, Deserialize)]
struct Output {
    /// `None` when nothing was stored.
    sha256: Option<Digest>,
    observed_bytes: i64,
    size_bytes: i64,
    redacted: bool,
}

impl JobFacts {
    pub(super) fn is_superseded(&self) -> bool {
        self.result.as_ref().is_some_and(|it| it.superseded)
    }

    pub(super) fn verification(
        &self,
        binding: &Binding,
        last: &Checkpoint,
    ) -> Result<Verification, Invalid> {
        let result = self.result.as_ref();
        let revision_sha256 = match result {
            Some(it) if it.disturbed || it.revision_sha256 != self.revision_sha256 => {
                Digest::of_joined(&["stillgreen-disturbed-job.v1", &self.id])
            }
            _ => self.revision_sha256,
        };
        let mut artifacts = Vec::new();
        if let Some(result) = result {
            // Artifacts are listed in the order of their ids, so stderr comes first.
            artifacts.extend(result.stderr.artifact(&self.id, Stream::Stderr)?);
            artifacts.extend(result.stdout.artifact(&self.id, Stream::Stdout)?);
        }
        let nothing = || Digest::of("");
        let mut job = Verification {
            job_id: self.id.clone(),
            conclusion: Status::NotRun,
            reason_code: Reason::VerificationMissing,
            state: result.map_or(JobState::Running, |it| it.state),
            exit_code: result.and_then(|it| it.exit_code),
            spec_sha256: self.spec_sha256,
            executable_sha256: self.executable_sha256,
            environment_sha256: self.environment_sha256,
            permission_revision: self.permission_revision,
            backend: self.backend.clone(),
            backend_generation_sha256: self.backend_generation_sha256,
            checkpoint_id: result.map_or(&self.checkpoint_id, |it| &it.checkpoint_id).clone(),
            revision_sha256,
            current_revision: revision_sha256 == last.revision_sha256,
            retry_count: self.retry_count,
            stdout_sha256: result.and_then(|it| it.stdout.sha256).unwrap_or_else(nothing),
            stderr_sha256: result.and_then(|it| it.stderr.sha256).unwrap_or_else(nothing),
            stdout_observed_bytes: result.map_or(0, |it| it.stdout.observed_bytes),
            stderr_observed_bytes: result.map_or(0, |it| it.stderr.observed_bytes),
            output_truncated: result.is_some_and(|it| it.output_truncated),
            tree_reaped: result.is_some_and(|it| it.tree_reaped),
            artifacts,
            started_at: Some(self.started_at),
            // The clock may have been set back while the job ran.
            completed_at: result.map(|it| it.completed_at.max(self.started_at)),
        };
        job.reason_code =
            if !job.current_revision || self.mutation_epoch != binding.supervisor_mutation_epoch {
                Reason::WorkspaceModified
            } else if self.permission_revision != binding.permission_revision {
                Reason::PermissionDrift
            } else if (&self.backend, self.backend_generation_sha256)
                != (&binding.backend, binding.backend_generation_sha256)
            {
                Reason::BackendDrift
            } else {
                job.outcome()
            };
        job.conclusion = job.reason_code.job_conclusion().expect("these are a job's reasons");
        Ok(job)
    }
}

impl Output {
    fn artifact(&self, job: &JobId, stream: Stream) -> Result<Option<Artifact>, Invalid> {
        let Some(sha256) = self.sha256.filter(|_| self.size_bytes > 0) else { return Ok(None) };
        let id = format!("{job}-{stream}").parse()?;
        Ok(Some(Artifact {
            url: Link::to_artifact(&id)?,
            id,
            stream,
            sha256,
            size_bytes: self.size_bytes,
            redacted: self.redacted,
        }))
    }
}
