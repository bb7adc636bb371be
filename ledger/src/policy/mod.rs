//! Stores policies, and which one each worktree has come under.

mod source;
mod state;

use serde::{Deserialize, Serialize};
use stillgreen_protocol::{Check, Digest, Policy, TokenId};
use stillgreen_worktree::Repository;

use self::state::Basis;
pub(crate) use self::state::name_of_policy_in_force;
pub use self::{source::PolicySource, state::PolicyState};
use crate::{Kind, Policies, Result, unique_name, workspace_id};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredCheck {
    pub name: String,
    pub command: String,
    pub spec_sha256: Digest,
}

#[derive(Deserialize)]
struct Adoption {
    branch: Option<String>,
    in_force_sha256: Option<Digest>,
    policy_sha256: Digest,
    basis: Basis,
}

impl Policies<'_> {
    /// Records that a person accepts the policy in place of the one in force. `token` is theirs, or
    /// `None` for `yes` typed at a terminal.
    pub fn accept(
        &self,
        repository: &Repository,
        state: &PolicyState,
        token: Option<&TokenId>,
    ) -> Result<()> {
        let branch = repository.branch()?.unwrap_or_default();
        self.db.write(|| {
            let adoption = self.store_adoption(repository, &branch, state, Basis::Accepted)?;
            self.ledger.tokens().note_consent(&adoption, token)
        })
    }

    /// Puts the worktree under a policy, unless that needs a person.
    pub fn admit(&self, repository: &Repository, state: &PolicyState) -> Result<()> {
        let basis = state.basis.ok_or_else(|| state.refusal())?;
        if state.in_force.is_none() && state.policy == Policy::default() {
            // With no adoption, the file that comes later is still the first.
            return self.db.write(|| self.store(state).map(drop));
        }
        let branch = repository.branch()?.unwrap_or_default();
        let latest = self.db.first::<Adoption>(
            query!("latest_adoption"),
            values![&workspace_id(repository), repository.root.to_str()],
        )?;
        let is_adopted = latest.is_some_and(|it| {
            let has_the_basis = match basis {
                Basis::InForce => it.basis != Basis::Target,
                Basis::Accepted => (it.basis, it.in_force_sha256) == (basis, state.in_force),
                Basis::Target => it.basis == basis,
            };
            has_the_basis
                && it.policy_sha256 == state.policy.digest()
                && it.branch.as_ref() == Some(&branch)
        });
        if is_adopted && state.newly_followed.is_none() {
            return Ok(());
        }
        self.db.write(|| self.store_adoption(repository, &branch, state, basis).map(drop))
    }

    fn store_adoption(
        &self,
        repository: &Repository,
        branch: &str,
        state: &PolicyState,
        basis: Basis,
    ) -> Result<String> {
        let id = unique_name("adoption");
        insert!(
            self.db,
            "policy_adoptions",
            id = &id,
            workspace_id = &workspace_id(repository),
            root = repository.root.to_str(),
            is_linked = repository.git_dir != repository.common_dir,
            branch = branch,
            followed_branch = state.newly_followed.as_ref(),
            in_force_sha256 = state.in_force,
            policy_sha256 = self.store(state)?,
            basis = basis.as_str(),
        )?;
        Ok(id)
    }

    pub fn checks(&self, policy: Digest) -> Result<Vec<StoredCheck>> {
        self.db.all(query!("checks"), values![policy])
    }

    fn store(&self, state: &PolicyState) -> Result<Digest> {
        let digest = state.policy.digest();
        if !self.db.exists(query!("policy_exists"), values![digest])? {
            for StoredCheck { name, command, spec_sha256 } in state.checks() {
                insert!(
                    self.db,
                    "policy_checks",
                    policy_sha256 = digest,
                    name = name,
                    spec_sha256 = spec_sha256,
                    command = command
                )?;
            }
            insert!(
                self.db,
                "policies",
                policy_sha256 = digest,
                freshness = state.policy.freshness.as_str()
            )?;
        }
        Ok(digest)
    }
}

pub fn named_check<'a>(policy: &'a Policy, name: &str) -> Result<&'a Check> {
    policy.checks.get(name).ok_or_else(|| {
        let names: Vec<&str> = policy.checks.keys().map(String::as_str).collect();
        let hint = match names.is_empty() {
            true => "it has none; `stillgreen init` writes them".to_owned(),
            false => format!("it has {}", names.join(", ")),
        };
        Kind::NotFound
            .because(format!("the policy has no check {}", crate::Value::from(name)))
            .hint(hint)
    })
}
