//! Which policy a worktree would run under, and whether it may.

use stillgreen_protocol::{
    Digest, POLICY_FILE, Policy, PolicyRecord, UpstreamPolicy, WorkspaceId, printable, words,
};
use stillgreen_worktree::Repository;

use super::{PolicySource, StoredCheck, source::policy_at};
use crate::{Error, Kind, Policies, Result, environment_secrets, workspace_id};

words! {
    /// The grounds on which a worktree comes under a policy.
    Basis {
        /// The policy is the remote's default branch's, the last one accepted, or the first of all.
        InForce = "in_force",
        /// A person has accepted it in place of the one in force.
        Accepted = "accepted",
        /// It is a pull request's target branch's, in a ledger that has known only such policies.
        Target = "target",
    }
}

pub struct PolicyState {
    pub policy: Policy,
    /// The default branch, if the policy is that branch's because the worktree's file is older.
    pub taken_from: Option<String>,
    pub(super) source: PolicySource,
    pub(super) upstream: Option<UpstreamPolicy>,
    /// The branch that the Workspace goes by from now on, unless it is the same as so far.
    pub(super) newly_followed: Option<String>,
    pub(super) in_force: Option<Digest>,
    /// The basis is `None` until a person accepts the policy.
    pub(super) basis: Option<Basis>,
}

impl PolicyState {
    pub fn needs_a_person(&self) -> bool {
        self.basis.is_none()
    }

    pub fn refusal(&self) -> Error {
        let in_force = name_of_policy_in_force(self.upstream.as_ref());
        let (change, remedy) = match &self.source {
            PolicySource::Commit(revision) => (
                format!("the policy of {} is not {in_force}", printable(revision)),
                "leave out --policy-from",
            ),
            _ if self.policy == Policy::default() => {
                (format!("{POLICY_FILE} has been removed or emptied"), "restore it")
            }
            _ => (format!("{POLICY_FILE} has changed from {in_force}"), "restore it"),
        };
        Kind::Precondition.because(format!("{change}, and a person must accept that")).hint(
            format!("{remedy}, or have the user run `stillgreen policy accept` at a terminal"),
        )
    }

    /// The checks as the ledger keeps them.
    pub fn checks(&self) -> Vec<StoredCheck> {
        stored_checks(&self.policy)
    }
}

pub(crate) fn name_of_policy_in_force(upstream: Option<&UpstreamPolicy>) -> String {
    match upstream {
        Some(upstream) => format!("that of {}", printable(&upstream.branch)),
        None => "the one accepted last".into(),
    }
}

fn stored_checks(policy: &Policy) -> Vec<StoredCheck> {
    let checks = policy.checks.iter().map(|(name, check)| StoredCheck {
        name: name.clone(),
        command: environment_secrets().redact(&check.run.to_string()),
        spec_sha256: check.spec_digest(),
    });
    checks.collect()
}

impl Policies<'_> {
    /// Reads a policy and works out on what basis it may be used. It writes nothing.
    pub fn state(&self, repository: &Repository, source: &PolicySource) -> Result<PolicyState> {
        let mut policy = source.read(repository)?;
        let found = repository.upstream_policy()?;
        let mut record = self.record_in(repository, policy.digest())?;
        let upstream = found.filter(|it| record.follows(&it.branch)).cloned();
        let upstream_digest = upstream.as_ref().map(UpstreamPolicy::digest);
        let upstream_digest = upstream_digest.as_ref();

        let mut taken_from = None;
        if matches!(source, PolicySource::Worktree)
            && (!record.counts(upstream_digest) || is_unconfigured(&policy, &record, &upstream))
            && let Some((branch, newer)) = newer_policy(repository, &policy, upstream.as_ref())?
        {
            record = self.record_in(repository, newer.digest())?;
            (policy, taken_from) = (newer, Some(branch));
        }

        let in_force = match record.in_force(upstream_digest) {
            None => policy_of_local_default(repository)?,
            known => known,
        };
        let basis = if is_unconfigured(&policy, &record, &upstream) {
            // Having no checks is a removal if HEAD has some.
            let committed = policy_at(repository, &repository.head()?)?;
            (committed.as_ref() == Some(&policy)).then_some(Basis::InForce)
        } else if let PolicySource::Commit(revision) = source
            && self.may_take_target(repository, revision, &policy, upstream.as_ref())?
        {
            Some(Basis::Target)
        } else if in_force.is_none_or(|it| it == record.policy) {
            Some(Basis::InForce)
        } else {
            let has_a_past = record.in_force(upstream_digest).is_some();
            (has_a_past && record.counts(upstream_digest)).then_some(Basis::Accepted)
        };
        // Another branch is followed only from a policy that counts without it.
        let newly_followed = found
            .filter(|it| upstream.is_some() || it.policy == policy)
            .map(|it| it.branch.clone())
            .filter(|branch| record.followed_branch.as_ref() != Some(branch));
        let source = source.clone();
        Ok(PolicyState { policy, taken_from, source, upstream, newly_followed, in_force, basis })
    }

    /// The worktree's policy if that counts, and else the one in force, as far as git has it.
    pub fn trusted(&self, repository: &Repository) -> Result<Policy> {
        let state = self.state(repository, &PolicySource::Worktree)?;
        if !state.needs_a_person() {
            return Ok(state.policy);
        }
        let candidate = match state.upstream {
            Some(upstream) => Some(upstream.policy),
            None => policy_at(repository, &repository.head()?)?,
        };
        Ok(candidate.filter(|it| Some(it.digest()) == state.in_force).unwrap_or_default())
    }

    /// A repository that was moved goes on from where it was under its former path.
    fn record_in(&self, repository: &Repository, policy: Digest) -> Result<PolicyRecord> {
        let root = repository.root.to_string_lossy();
        let record = self.record(&workspace_id(repository), &root, policy)?;
        if record.last_adopted.is_none()
            && let Some(former) = self.ledger.runs().before_move(&repository.root)?
        {
            return self.record(&former.workspace_id, &former.root, policy);
        }
        Ok(record)
    }

    /// The checks of the policy in force, which `state` would replace.
    pub fn checks_in_force(&self, state: &PolicyState) -> Result<Vec<StoredCheck>> {
        match (&state.upstream, state.in_force) {
            (Some(upstream), _) => Ok(stored_checks(&upstream.policy)),
            (None, Some(adopted)) => self.checks(adopted),
            (None, None) => Ok(Vec::new()),
        }
    }

    pub(crate) fn record(
        &self,
        workspace: &WorkspaceId,
        root: &str,
        policy: Digest,
    ) -> Result<PolicyRecord> {
        Ok(self
            .db
            .first(query!("policy_record"), values![workspace, root, policy])?
            .expect("it selects one row"))
    }

    /// CI has no person to ask, and a pull request may be aimed at any branch. A ledger that has
    /// ever gone by a worktree's own file is not CI's.
    fn may_take_target(
        &self,
        repository: &Repository,
        revision: &str,
        policy: &Policy,
        upstream: Option<&UpstreamPolicy>,
    ) -> Result<bool> {
        Ok(!self.db.exists(query!("adoptions_of_own_files"), values![&workspace_id(repository)])?
            && (upstream.is_none_or(|it| it.policy == *policy)
                || repository.is_remote_branch(revision)?))
    }
}

/// The first policy in force where no remote's default branch is known. A bare clone, for one,
/// keeps its remote's branches as its own.
fn policy_of_local_default(repository: &Repository) -> Result<Option<Digest>> {
    if !repository.has_a_remote() {
        return Ok(None);
    }
    let Some((_, tip)) = repository.local_default()? else { return Ok(None) };
    let policy = policy_at(repository, &tip)?.filter(|policy| *policy != Policy::default());
    Ok(policy.map(|policy| policy.digest()))
}

/// Whether there is no policy here, and none has ever been in force.
fn is_unconfigured(
    policy: &Policy,
    record: &PolicyRecord,
    upstream: &Option<UpstreamPolicy>,
) -> bool {
    *policy == Policy::default() && upstream.is_none() && record.last_adopted.is_none()
}

/// The default branch and its policy, if the worktree's file is still as it was where HEAD left
/// that branch. A local default branch stands in only for a file that is missing.
fn newer_policy(
    repository: &Repository,
    ours: &Policy,
    upstream: Option<&UpstreamPolicy>,
) -> Result<Option<(String, Policy)>> {
    let (branch, tip) = match upstream {
        Some(upstream) => (upstream.branch.clone(), upstream.tip.clone()),
        None if *ours != Policy::default() => return Ok(None),
        None => match repository.local_default()? {
            Some(local) => local,
            None => return Ok(None),
        },
    };
    let Some(fork) = repository.merge_base(&tip)? else { return Ok(None) };
    if policy_at(repository, &fork)?.as_ref() != Some(ours) {
        return Ok(None);
    }
    Ok(policy_at(repository, &tip)?.filter(|newer| newer != ours).map(|newer| (branch, newer)))
}
