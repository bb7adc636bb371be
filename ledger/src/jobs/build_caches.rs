//! Before a job, keeps a build cache from answering for other code.

use std::{collections::BTreeMap, env, path::Path};

use stillgreen_protocol::Digest;
use stillgreen_worktree::{Depth, Observer, Retiming, root_fingerprint};

use crate::{OpenRun, Result, now};

impl OpenRun<'_> {
    /// Retimes the files that a cache could mistake, and leaves the worktree just observed.
    pub(crate) fn outdate_build_caches(&mut self, spec: Digest) -> Result<()> {
        self.observe(Depth::Cached)?;
        let (ledger, run, scan) = (self.ledger, &self.run, self.last_scan());
        let last_job = |spec, root| ledger.jobs().last(&run.workspace_id, spec, root, i64::MAX);
        // Checks may share a cache, and so may worktrees.
        let (of_this_check, here) = (last_job(Some(spec), None)?, last_job(None, Some(&run.root))?);
        let others = [last_job(Some(spec), Some(&run.root))?, last_job(None, None)?];

        let mut retiming = Retiming::new(&self.repository, scan);
        // An earlier runner may have run a job on a stale cache, and left it stale.
        let mut is_unknown = match &of_this_check {
            Some(job) => !ledger.jobs().ran_under_this_runner(job)?,
            None => true,
        };
        if let Some(ended) = here.as_ref().and_then(|job| job.completed_at) {
            retiming.moved_in_after(ended);
        }
        let mut jobs = Vec::from_iter([of_this_check, here].into_iter().chain(others).flatten());
        jobs.sort_by_key(|job| job.job_number);
        let mut last_by_content = BTreeMap::new();
        for job in jobs {
            let checkpoint = ledger.checkpoints().of_run(&job.run_id, &job.checkpoint_before_id)?;
            let ended = job.completed_at.unwrap_or_else(now);
            last_by_content.insert(checkpoint.manifest_sha256, (checkpoint, ended));
        }
        last_by_content.remove(&scan.parts().manifest_sha256);
        for (checkpoint, ended) in last_by_content.into_values() {
            // Its contents may have been pruned, or its base commit collected.
            let compared = ledger.checkpoints().contents(&checkpoint).ok();
            is_unknown |= compared.is_none_or(|it| retiming.since_job(scan, &it, ended).is_err());
        }
        if is_unknown {
            retiming.since_base(&self.snapshot()?.capture.contents)?;
            retiming.moved_in_singly();
        }
        if is_cargo_folder_shared() {
            for root in self.repository.other_worktrees()? {
                let Ok(fingerprint) = root_fingerprint(&root) else { continue };
                let mut other = Observer::new(root, fingerprint, ledger.cache.clone());
                other
                    .observe(Depth::Cached)
                    .into_iter()
                    .for_each(|other| retiming.unlike(scan, other));
            }
        }
        if retiming.apply() {
            self.observe(Depth::Cached)?;
        }
        Ok(())
    }
}

/// In a shared folder, cargo takes the same crate of any worktree for the one that it built last.
fn is_cargo_folder_shared() -> bool {
    let names = ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"];
    names.iter().filter_map(env::var_os).any(|folder| Path::new(&folder).is_absolute())
}
