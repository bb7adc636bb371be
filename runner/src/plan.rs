//! What a verification is asked to run.

use stillgreen_ledger::{Kind, Ledger, OpenRun, PolicySource, Result, named_check};
use stillgreen_protocol::{Check, Digest, POLICY_FILE, Policy};
use stillgreen_worktree::Repository;

#[derive(Debug, Default)]
pub struct Plan {
    /// The checks to run; all of them if empty.
    pub only: Vec<String>,
    /// Skip the checks that have passed on this revision.
    pub reuse: bool,
    pub policy: PolicySource,
    /// A command to run in place of the policy's checks.
    pub command: Option<Check>,
}

impl Plan {
    pub(crate) fn tasks(&self, policy: &Policy) -> Result<Vec<Task>> {
        let mut checks = Task::all(policy);
        if let Some(command) = &self.command {
            // Typing out a check's command is running that check.
            let same = checks.find(|task| task.check.spec_digest() == command.spec_digest());
            return Ok(vec![same.unwrap_or(Task { name: None, check: command.clone() })]);
        }
        self.only.iter().try_for_each(|name| named_check(policy, name).map(drop))?;
        if policy.checks.is_empty() {
            let hint =
                "run `stillgreen init`, or name a command, as in `stillgreen verify -- make test`";
            let why = format!("there is nothing to run: no {POLICY_FILE} lists any check");
            return Err(Kind::Precondition.because(why).hint(hint));
        }
        Ok(checks
            .filter(|task| {
                self.only.is_empty() || task.name.as_ref().is_some_and(|it| self.only.contains(it))
            })
            .collect())
    }

    /// Two verifications with the same digest do the same, so one can wait for the other's report.
    pub(crate) fn digest(&self) -> Digest {
        let revision = match &self.policy {
            PolicySource::Worktree => None,
            PolicySource::Commit(revision) => Some(revision),
        };
        Digest::of_json(&(&self.only, self.reuse, revision, &self.command))
    }

    /// This worktree's Run, ready for jobs. A plan that cannot be carried out stores nothing.
    pub fn open_run<'a>(&self, ledger: &'a Ledger, repository: &Repository) -> Result<OpenRun<'a>> {
        let state = ledger.policies().state(repository, &self.policy)?;
        if state.needs_a_person() {
            return Err(state.refusal());
        }
        self.tasks(&state.policy)?;
        let mut open_run =
            ledger.runs().open(&ledger.runs().find_or_start(repository, &self.policy)?.id)?;
        open_run.policy_source = self.policy.clone();
        Ok(open_run)
    }
}

/// A check of the policy, or a command outside it.
#[derive(Clone)]
pub(crate) struct Task {
    pub name: Option<String>,
    pub check: Check,
}

impl Task {
    /// The policy's checks, in their order.
    pub(crate) fn all(policy: &Policy) -> impl Iterator<Item = Self> {
        policy
            .checks
            .iter()
            .map(|(name, check)| Self { name: Some(name.clone()), check: check.clone() })
    }

    pub(crate) fn title(&self) -> String {
        self.name.clone().unwrap_or_else(|| "the command".into())
    }
}
