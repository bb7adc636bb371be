//! An open Run together with its worktree: what checkpoints, jobs and receipts are made on.

use std::{cell::Cell, rc::Rc};

use stillgreen_protocol::{Policy, RunId};
use stillgreen_worktree::{Depth, Observer, Repository, Scan};

use crate::{
    Kind, Ledger, PolicySource, Result, Run, Runs, Snapshot, backend_generation, require_outside,
};

/// How often an operation starts over when the worktree changes under it.
const ATTEMPTS: usize = 3;

pub struct OpenRun<'a> {
    pub ledger: &'a Ledger,
    pub run: Run,
    pub repository: Repository,
    pub policy_source: PolicySource,
    pub(crate) observer: Observer,
    pub(crate) last_snapshot: Cell<Option<Rc<Snapshot>>>,
}

impl<'a> Runs<'a> {
    /// Refuses a Run that has ended, or whose worktree is gone.
    pub fn open(&self, run: &RunId) -> Result<OpenRun<'a>> {
        let run = self.get(run)?;
        run.require_open()?;
        let observer = self.observer(&run);
        let repository = observer.repository()?;
        self.ledger.file.as_deref().map_or(Ok(()), |file| require_outside(file, &repository))?;
        Ok(OpenRun {
            ledger: self.ledger,
            run,
            repository,
            policy_source: PolicySource::Worktree,
            observer,
            last_snapshot: Cell::default(),
        })
    }
}

impl OpenRun<'_> {
    pub fn observe(&mut self, depth: Depth) -> Result<&Scan> {
        Ok(self.observer.observe(depth)?)
    }

    pub(crate) fn last_scan(&self) -> &Scan {
        self.observer.last().expect("the worktree has just been observed")
    }

    /// Puts the Run under the policy as it is now, unless that needs a person.
    pub fn adopt_policy(&mut self) -> Result<Policy> {
        let state = self.ledger.policies().state(&self.repository, &self.policy_source)?;
        let digest = state.policy.digest();
        self.run = self.ledger.runs().get(&self.run.id)?;
        self.ledger.policies().admit(&self.repository, &state)?;
        let is_bound = (digest, backend_generation())
            == (self.run.policy_sha256, self.run.backend_generation_sha256);
        if !is_bound {
            self.run = self.ledger.runs().rebind(&self.run.id, |run| run.policy_sha256 = digest)?;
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
        self.run = self.ledger.runs().rebind(&self.run.id, |run| {
            (run.base_commit, run.upstream_commit) = (new_base, upstream);
        })?;
        Ok(())
    }

    /// Runs `attempt` until the worktree holds still for it. Every write to an open Run goes
    /// through here, so none is made while a dead job still looks alive.
    pub(crate) fn retry_until_stable<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.ledger.jobs().end_abandoned()?;
        for _ in 1..ATTEMPTS {
            match attempt(self) {
                Err(error) if error.kind == Kind::Unstable => {
                    tracing::debug!("starting over, since {}", error.message);
                    self.run = self.ledger.runs().get(&self.run.id)?
                }
                done => return done,
            }
        }
        attempt(self).map_err(|mut error| {
            if error.kind == Kind::Unstable {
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
        let now = self.ledger.runs().get(&self.run.id)?;
        now.require_open()?;
        if now.binding_number != self.run.binding_number {
            return Err(Kind::Unstable
                .because("another process changed the Run")
                .hint("try again"));
        }
        Ok(())
    }
}
