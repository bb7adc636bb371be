//! Which earlier passes a verification can cite in place of running their checks.
//!
//! A check may leave products in ignored folders for a later one, as a build does for its tests.
//! No revision covers those, so these rules go by what has run and what has been written since.

use stillgreen_protocol::{Check, Digest};

use crate::{Job, Ledger, Result, Run, Workbench, bindings::backend_generation, now};

impl Ledger {
    /// Whether a job can be cited as a pass, while its revision lasts.
    pub fn is_standing_pass(&self, job: &Job) -> Result<bool> {
        Ok(job.is_clean_pass() && self.superseding_job(&job.id)?.is_none())
    }

    /// Whether every check of the Run's policy has a standing pass on a revision.
    pub(crate) fn has_passed(&self, run: &Run, revision: Digest) -> Result<bool> {
        let jobs = self.latest_jobs(&run.id, revision)?;
        let required = self.policy_checks(run.policy_sha256)?.len();
        jobs.iter().try_fold(required > 0 && jobs.len() == required, |all, job| {
            Ok(all && self.is_standing_pass(job)?)
        })
    }

    /// Whether a job ran the same program in the same environment.
    pub fn ran_with(&self, job: &Job, executable: Digest, environment: Digest) -> Result<bool> {
        let query =
            "SELECT 1 FROM jobs WHERE id = ? AND executable_sha256 = ? AND environment_sha256 = ?";
        self.exists(query, values![&job.id, executable, environment])
    }

    pub(crate) fn ran_under_this_runner(&self, job: &Job) -> Result<bool> {
        let query = "SELECT 1 FROM jobs JOIN run_bindings USING (run_id)
            WHERE id = ? AND number = binding_number AND backend_generation_sha256 = ?";
        self.exists(query, values![&job.id, backend_generation()])
    }

    fn content_of(&self, job: &Job) -> Result<Digest> {
        Ok(self.checkpoint(&job.run_id, &job.checkpoint_before_id)?.manifest_sha256)
    }
}

impl Workbench<'_> {
    /// Whether, when a job began, an earlier check had last run here on other content or had not
    /// run to a pass. The job may then have read that run's products.
    pub fn may_have_read_old_products(&self, job: &Job, earlier: &Check) -> Result<bool> {
        let (ledger, run) = (self.ledger, &self.run);
        let (spec, root) = (Some(earlier.spec_digest()), Some(&*run.root));
        match ledger.last_job(&run.workspace_id, spec, root, job.job_number)? {
            Some(maker) => {
                Ok(!maker.is_clean_pass()
                    || ledger.content_of(&maker)? != ledger.content_of(job)?)
            }
            None => Ok(false),
        }
    }

    /// Whether what a job left may have changed since: other content or an ad hoc command has run
    /// in the Workspace, or the worktree has been other than it is, and could be built by hand.
    /// Call it when the worktree has just been observed.
    pub fn may_have_lost_its_products(&self, job: &Job) -> Result<bool> {
        let (ledger, run) = (self.ledger, &self.run);
        let query = "SELECT 1 FROM jobs
            CROSS JOIN runs ON runs.id = jobs.run_id CROSS JOIN checkpoints ON checkpoints.id = checkpoint_id
            WHERE jobs.rowid > ? AND workspace_id = ? AND (manifest_sha256 <> ? OR check_name IS NULL)";
        let since = values![job.job_number, &run.workspace_id, ledger.content_of(job)?];
        // The checks' own temporary files restamp directories.
        let last = ledger.last_job(&run.workspace_id, None, Some(&run.root), i64::MAX)?;
        let checks_ended = last.and_then(|job| job.completed_at).unwrap_or_else(now);
        Ok(ledger.exists(query, since)?
            || self.last_survey().has_changed_after(job.started_at, checks_ended))
    }
}
