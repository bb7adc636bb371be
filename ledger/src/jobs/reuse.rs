//! Which earlier passes a verification can cite in place of running their checks.
//!
//! A check may leave products in ignored folders for a later one, as a build does for its tests.
//! No revision covers those, so these rules go by what has run and what has been written since.

use stillgreen_protocol::{Check, Digest};

use crate::{Job, Jobs, OpenRun, Result, Run, backend_generation, now};

impl Jobs<'_> {
    /// Whether a job can be cited as a pass, while its revision lasts.
    pub fn is_current_pass(&self, job: &Job) -> Result<bool> {
        Ok(job.is_clean_pass() && self.superseding(&job.id)?.is_none())
    }

    /// Whether every check of the Run's policy has a pass that still counts on a revision.
    pub(crate) fn has_passed(&self, run: &Run, revision: Digest) -> Result<bool> {
        let jobs = self.latest_on(&run.id, revision)?;
        let required = self.ledger.policies().checks(run.policy_sha256)?.len();
        jobs.iter().try_fold(required > 0 && jobs.len() == required, |all, job| {
            Ok(all && self.is_current_pass(job)?)
        })
    }

    /// Whether a job ran the same program in the same environment.
    pub fn ran_with(&self, job: &Job, executable: Digest, environment: Digest) -> Result<bool> {
        self.db.exists(query!("ran_with"), values![&job.id, executable, environment])
    }

    pub(crate) fn ran_under_this_runner(&self, job: &Job) -> Result<bool> {
        self.db.exists(query!("ran_under_backend"), values![&job.id, backend_generation()])
    }

    fn content_of(&self, job: &Job) -> Result<Digest> {
        Ok(self
            .ledger
            .checkpoints()
            .of_run(&job.run_id, &job.checkpoint_before_id)?
            .manifest_sha256)
    }
}

impl OpenRun<'_> {
    /// Whether, when a job began, an earlier check had last run here on other content or had not
    /// run to a pass. The job may then have read that run's products.
    pub fn may_have_read_old_products(&self, job: &Job, earlier: &Check) -> Result<bool> {
        let (ledger, run) = (self.ledger, &self.run);
        let (spec, root) = (Some(earlier.spec_digest()), Some(&*run.root));
        match ledger.jobs().last(&run.workspace_id, spec, root, job.job_number)? {
            Some(maker) => Ok(!maker.is_clean_pass()
                || ledger.jobs().content_of(&maker)? != ledger.jobs().content_of(job)?),
            None => Ok(false),
        }
    }

    /// Whether what a job left may have changed since: other content or an ad hoc command has run
    /// in the Workspace, or the worktree has been other than it is, and could be built by hand.
    /// Call it when the worktree has just been observed.
    pub fn may_have_lost_its_products(&self, job: &Job) -> Result<bool> {
        let (ledger, run) = (self.ledger, &self.run);
        let since = values![job.job_number, &run.workspace_id, ledger.jobs().content_of(job)?];
        // The checks' own temporary files restamp directories.
        let last = ledger.jobs().last(&run.workspace_id, None, Some(&run.root), i64::MAX)?;
        let checks_ended = last.and_then(|job| job.completed_at).unwrap_or_else(now);
        Ok(ledger.db.exists(query!("other_work_since"), since)?
            || self.last_scan().has_changed_after(job.started_at, checks_ended))
    }
}
