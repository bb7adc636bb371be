//! An open Run together with its worktree: what checkpoints, jobs and receipts are made on.

use std::{cell::Cell, rc::Rc};

use stillgreen_protocol::{Id, Policy};
use stillgreen_worktree::{Depth, Observer, Repository, Survey};

use crate::{
    Kind, Ledger, PolicySource, Result, Run, bindings::backend_generation, checkpoints::Snapshot,
    require_outside,
};

/// How often an operation starts over when the worktree changes under it.
const ATTEMPTS: usize = 3;

pub struct Workbench<'a> {
    pub ledger: &'a Ledger,
    pub run: Run,
    pub repository: Repository,
    pub policy_source: PolicySource,
    pub(crate) observer: Observer,
    pub(crate) last_snapshot: Cell<Option<Rc<Snapshot>>>,
}

impl Ledger {
    pub fn workbench(&self, run: &Id) -> Result<Workbench<'_>> {
        let run = self.run(run)?;
        run.require_open()?;
        let observer = self.observer(&run);
        let repository = observer.repository()?;
        self.file.as_deref().map_or(Ok(()), |file| require_outside(file, &repository))?;
        Ok(Workbench {
            ledger: self,
            run,
            repository,
            policy_source: PolicySource::Worktree,
            observer,
            last_snapshot: Cell::default(),
        })
    }
}

impl Workbench<'_> {
    pub fn observe(&mut self, depth: Depth) -> Result<&Survey> {
        Ok(self.observer.observe(depth)?)
    }

    pub(crate) fn last_survey(&self) -> &Survey {
        self.observer.last().expect("the worktree has just been observed")
    }

    /// Puts the Run under the policy as it is now, unless that needs a person.
    pub fn adopt_policy(&mut self) -> Result<Policy> {
        let state = self.ledger.policy_state(&self.repository, &self.policy_source)?;
        let digest = state.policy.digest();
        self.run = self.ledger.run(&self.run.id)?;
        self.ledger.admit_policy(&self.repository, &state)?;
        let is_bound = (digest, backend_generation())
            == (self.run.policy_sha256, self.run.backend_generation_sha256);
        if !is_bound {
            self.run = self.ledger.rebind(&self.run.id, |run| run.policy_sha256 = digest)?;
        }
        Ok(state.policy)
    }

    /// Moves the base if history was rewritten, or if the remote's default branch was merged in.
    pub fn follow_base(&mut self) -> Result<()> {
        let (repository, base) = (&self.repository, &self.run.base_commit);
        let upstream = repository.upstream_base()?;
        let advanced = upstream.as_ref().filter(|_| upstream != self.run.upstream_commit);
        let new_base = match advanced {
            Some(upstream) if repository.is_ancestor(base, upstream)? => upstream.clone(),
            _ if repository.is_ancestor(base, &repository.head()?)? => return Ok(()),
            _ => repository.default_base()?,
        };
        self.run = self.ledger.rebind(&self.run.id, |run| {
            (run.base_commit, run.upstream_commit) = (new_base, upstream);
        })?;
        Ok(())
    }

    /// Runs `attempt` until the worktree holds still for it.
    pub(crate) fn settle<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        for _ in 1..ATTEMPTS {
            match attempt(self) {
                Err(error) if error.kind == Kind::Unsettled => {
                    self.run = self.ledger.run(&self.run.id)?
                }
                done => return done,
            }
        }
        attempt(self).map_err(|mut error| {
            if error.kind == Kind::Unsettled {
                error.message = format!(
                    "the worktree kept changing through {ATTEMPTS} attempts: {}",
                    error.message
                );
            }
            error
        })
    }

    /// Call it in a transaction, before storing what was worked out under `self.run`.
    pub(crate) fn require_same_binding(&self) -> Result<()> {
        let now = self.ledger.run(&self.run.id)?;
        now.require_open()?;
        if now.binding_number != self.run.binding_number {
            return Err(Kind::Unsettled
                .because("another process changed the Run")
                .hint("try again"));
        }
        Ok(())
    }
}
