//! A worktree's hold on the branch and the Issue that it has planned for.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use stillgreen_protocol::{Digest, Time, printable, publication::Scope};

use crate::{Kind, NextStep, Publications, Result, now, unique_name};

#[derive(Deserialize)]
struct Lease {
    root: PathBuf,
    expires_at: Time,
}

impl Publications<'_> {
    pub(crate) fn lease(
        &self,
        scope: &Scope,
        root: &Path,
        intents: &[Digest],
        expires_at: Time,
    ) -> Result<()> {
        insert!(
            self.db,
            "leases",
            id = &unique_name("lease"),
            forge_repository = scope.forge_repository(),
            branch = &scope.branch,
            issue = scope.issue as i64,
            root = root.to_str(),
            intents_json = serde_json::json!(intents).to_string(),
            expires_at = expires_at,
            created_at = now()
        )
    }

    /// The worktree that holds the lease on a scope.
    pub fn leaseholder(&self, scope: &Scope) -> Result<PathBuf> {
        let leases: Vec<Lease> = self.db.all(
            query!("current_leases"),
            values![scope.forge_repository(), &scope.branch, scope.issue as i64],
        )?;
        leases.into_iter().find(|it| it.expires_at > now()).map(|it| it.root).ok_or_else(|| {
            Kind::Precondition
                .because(format!("the lease on {} has expired", printable(&scope.branch)))
                .hint("plan again, which renews it")
        })
    }

    pub(crate) fn release_lease(&self, scope: &Scope) -> Result<()> {
        self.leaseholder(scope).map_or(Ok(()), |root| self.lease(scope, &root, &[], Time::ZERO))
    }

    /// The Issue that this worktree last planned for on a branch.
    pub fn last_planned_issue(&self, root: &Path, branch: &str) -> Result<Option<u64>> {
        self.db.first(query!("last_planned_issue"), values![root.to_str(), branch])
    }

    /// What is left to do of this worktree's latest plan; all of it if nothing is.
    pub fn latest_plan(&self, root: &Path) -> Result<Vec<Digest>> {
        let planned = self
            .db
            .first::<(Vec<Digest>, Time)>(query!("latest_plan"), values![root.to_str()])?
            .filter(|it| !it.0.is_empty());
        let (mut digests, since) = planned.ok_or_else(|| {
            Kind::NotFound.because("nothing is planned in this worktree").hint(NextStep::Plan)
        })?;
        while digests.len() > 1
            && self
                .intent_state(digests[0])?
                .attempts
                .iter()
                .any(|it| it.result.stands() && it.created_at > since)
        {
            digests.remove(0);
        }
        Ok(digests)
    }
}
