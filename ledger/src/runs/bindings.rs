//! The rules that a Run is under. Each change makes earlier evidence stale.

use std::env::consts::{ARCH, OS};

use stillgreen_protocol::{CommitId, Digest, RunId};

use crate::{Result, Run, Runs};

pub(crate) const BACKEND: &str = "local";

/// Rises when the runner's rules change so that its earlier jobs should no longer count.
const RUNNER_RULES: &str = "2";

pub(crate) fn backend_generation() -> Digest {
    Digest::of_joined(&["stillgreen-backend.v1", OS, ARCH, RUNNER_RULES])
}

impl Runs<'_> {
    /// Declares that the worktree was changed, so that no earlier job or receipt counts.
    pub fn mutate(&self, run: &RunId) -> Result<Run> {
        self.rebind(run, |run| run.mutation_epoch += 1)
    }

    /// Puts an open Run under new rules, unless `change` leaves them as they are.
    pub(crate) fn rebind(&self, id: &RunId, change: impl FnOnce(&mut Run)) -> Result<Run> {
        fn rules(run: &Run) -> (&CommitId, Digest, i64, Digest) {
            (&run.base_commit, run.policy_sha256, run.mutation_epoch, run.backend_generation_sha256)
        }
        self.db.write(|| {
            let old = self.get(id)?;
            old.require_open()?;
            let mut new = Run { backend_generation_sha256: backend_generation(), ..old.clone() };
            change(&mut new);
            if rules(&new) == rules(&old) {
                return Ok(old);
            }
            self.db.execute(
                query!("rebind"),
                values![
                    id,
                    &new.base_commit,
                    new.upstream_commit.as_ref(),
                    new.policy_sha256,
                    new.mutation_epoch,
                    new.backend_generation_sha256
                ],
            )?;
            self.get(id)
        })
    }
}
