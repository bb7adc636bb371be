//! Which `stillgreen.toml` a Workspace has accepted.

use std::{fs::File, io::Read};

use serde::{Deserialize, Serialize};
use stillgreen_protocol::{Check, CommitId, Digest, Id, POLICY_FILE, Policy, printable, words};
use stillgreen_worktree::Repository;

use crate::{Error, Kind, Ledger, Result, environment_secrets, workspace_id};

#[derive(Clone, Debug, Default)]
pub enum PolicySource {
    #[default]
    Worktree,
    /// A revision, as git names it.
    Commit(String),
}

words! {
    /// The grounds on which a policy is accepted.
    Basis {
        /// It is the Workspace's first.
        First = "first",
        /// It is the one at the merge base with the remote's default branch.
        Upstream = "upstream",
        Terminal = "terminal",
        Token = "token",
    }
}

/// A policy, and whether it may be used.
pub struct PolicyState {
    pub policy: Policy,
    pub workspace: Id,
    acceptance: Acceptance,
}

enum Acceptance {
    Standing,
    OnSight(Basis),
    NeedsAPerson,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredCheck {
    pub name: String,
    pub command: String,
    pub spec_sha256: Digest,
}

impl PolicyState {
    pub fn needs_a_person(&self) -> bool {
        matches!(self.acceptance, Acceptance::NeedsAPerson)
    }

    pub fn refusal(&self) -> Error {
        let change =
            if self.policy == Policy::default() { "been removed or emptied" } else { "changed" };
        Kind::Precondition
            .because(format!("{POLICY_FILE} has {change}, and a person must accept that"))
            .hint("restore it, or have the user run `stillgreen policy accept` at a terminal")
    }

    /// The checks as the ledger keeps them.
    pub fn checks(&self) -> Vec<StoredCheck> {
        let checks = self.policy.checks.iter().map(|(name, check)| StoredCheck {
            name: name.clone(),
            command: environment_secrets().redact(&check.run.to_string()),
            spec_sha256: check.spec_digest(),
        });
        checks.collect()
    }
}

impl Ledger {
    /// Reads a policy and looks up its acceptance. It writes nothing.
    pub fn policy_state(
        &self,
        repository: &Repository,
        source: &PolicySource,
    ) -> Result<PolicyState> {
        let policy = source.read(repository)?;
        let workspace = workspace_id(repository);
        let accepted: Vec<Digest> = self.all(
            "SELECT policy_sha256 FROM policy_acceptances WHERE workspace_id = ?",
            values![&workspace],
        )?;
        let acceptance = if accepted.contains(&policy.digest()) {
            Acceptance::Standing
        } else {
            let upstream = repository.upstream_base()?;
            let file_at = |commit: &CommitId| repository.read_file(commit, POLICY_FILE);
            let upstream_file = upstream.as_ref().map(file_at).transpose()?.flatten();
            if policy == Policy::default() {
                // Having no checks is a removal if there is any sign that there were some.
                let files = upstream_file.into_iter().chain(file_at(&repository.head()?)?);
                let is_removal = !accepted.is_empty()
                    || files.into_iter().any(|file| Policy::parse(&file).as_ref() != Ok(&policy));
                if is_removal { Acceptance::NeedsAPerson } else { Acceptance::Standing }
            } else if accepted.is_empty() {
                Acceptance::OnSight(Basis::First)
            } else if upstream_file
                .is_some_and(|file| Policy::parse(&file).is_ok_and(|it| it == policy))
            {
                Acceptance::OnSight(Basis::Upstream)
            } else {
                Acceptance::NeedsAPerson
            }
        };
        Ok(PolicyState { policy, workspace, acceptance })
    }

    /// Records that a person accepts the policy.
    pub fn accept_policy(&self, state: &PolicyState, basis: Basis) -> Result<()> {
        self.write(|| {
            let digest = self.store_policy(state)?;
            let row = values![&state.workspace, digest];
            if self.exists(
                "SELECT 1 FROM policy_acceptances WHERE workspace_id = ? AND policy_sha256 = ?",
                row,
            )? {
                return Ok(());
            }
            insert!(
                self,
                "policy_acceptances",
                workspace_id = &state.workspace,
                policy_sha256 = digest,
                basis = basis.as_str()
            )
        })
    }

    /// Makes a policy ready for a Run to be bound to it, unless it needs a person.
    pub fn admit_policy(&self, state: &PolicyState) -> Result<()> {
        match state.acceptance {
            Acceptance::Standing => self.write(|| self.store_policy(state).map(drop)),
            Acceptance::OnSight(basis) => self.accept_policy(state, basis),
            Acceptance::NeedsAPerson => Err(state.refusal()),
        }
    }

    /// The checks of the policy that the Workspace accepted last.
    pub fn last_accepted_checks(&self, workspace: &Id) -> Result<Vec<StoredCheck>> {
        let query = "SELECT policy_sha256 FROM policy_acceptances WHERE workspace_id = ? ORDER BY rowid DESC LIMIT 1";
        self.first(query, values![workspace])?
            .map_or(Ok(Vec::new()), |policy| self.policy_checks(policy))
    }

    pub fn policy_checks(&self, policy: Digest) -> Result<Vec<StoredCheck>> {
        self.all(
            "SELECT * FROM policy_checks WHERE policy_sha256 = ? ORDER BY rowid",
            values![policy],
        )
    }

    fn store_policy(&self, state: &PolicyState) -> Result<Digest> {
        let digest = state.policy.digest();
        if !self.exists("SELECT 1 FROM policies WHERE policy_sha256 = ?", values![digest])? {
            for StoredCheck { name, command, spec_sha256 } in state.checks() {
                insert!(
                    self,
                    "policy_checks",
                    policy_sha256 = digest,
                    name = name,
                    spec_sha256 = spec_sha256,
                    command = command
                )?;
            }
            insert!(
                self,
                "policies",
                policy_sha256 = digest,
                freshness = state.policy.freshness.as_str()
            )?;
        }
        Ok(digest)
    }
}

impl PolicySource {
    fn read(&self, repository: &Repository) -> Result<Policy> {
        let unusable = |why: &dyn std::fmt::Display| {
            Kind::Precondition
                .because(format!("cannot use {POLICY_FILE}: {why}"))
                .hint("correct it, then run the command again")
        };
        let mut bytes = Vec::new();
        match self {
            Self::Worktree => {
                let path = repository.root.join(POLICY_FILE);
                if path.symlink_metadata().is_ok() {
                    // Opening a pipe would hang.
                    let file = if path.is_file() {
                        File::open(path)
                    } else {
                        Err(std::io::Error::other("it is not a file"))
                    };
                    let limit = Policy::MAX_BYTES as u64 + 1;
                    file.and_then(|file| file.take(limit).read_to_end(&mut bytes))
                        .map_err(|error| unusable(&error))?;
                }
            }
            Self::Commit(revision) => {
                let file = repository
                    .resolve(revision, "commit")?
                    .map(|it| repository.read_file(&it, POLICY_FILE));
                bytes = file.transpose()?.flatten().ok_or_else(|| {
                    Kind::NotFound
                        .because(format!(
                            "{} is not a commit that has a {POLICY_FILE}",
                            printable(revision)
                        ))
                        .hint("fetch it first, or name another with --policy-from")
                })?;
            }
        }
        Policy::parse(&bytes).map_err(|broken| unusable(&broken))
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
