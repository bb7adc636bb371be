//! An intent together with the scope and the snapshot that its payload binds by digest.

use serde_json::{Value, json};

use super::{Action, ApprovedSnapshot, Intent, Operation, Scope, object_digest};
use crate::{CommitId, Invalid, parse_json};

/// Valid by construction: its parts agree with each other.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Proposal {
    pub intent: Intent,
    pub action: Action,
    pub scope: Scope,
    pub snapshot: ApprovedSnapshot,
}

impl Proposal {
    pub fn new(
        target: &str,
        target_id: u64,
        head: &CommitId,
        action: Action,
        scope: Scope,
        snapshot: ApprovedSnapshot,
    ) -> Result<Self, Invalid> {
        action.check_wording()?;
        Self::assemble(target, target_id, head, action, scope, snapshot)
    }

    fn assemble(
        target: &str,
        target_id: u64,
        head: &CommitId,
        action: Action,
        scope: Scope,
        snapshot: ApprovedSnapshot,
    ) -> Result<Self, Invalid> {
        require!(scope.base != scope.branch, "the branch and the base are both {}", scope.base);
        require!(
            (scope.actor_id, scope.repository_id) == (snapshot.actor_id, snapshot.repository_id),
            "the snapshot is of another scope"
        );
        let named = action.check(target, head, &scope, &snapshot)?;
        require!(
            named.is_none_or(|it| it == target_id),
            "target_id: the payload is for another one"
        );
        let mut json = json!(action);
        // The contract fixes a correction's fields, so its new document carries these.
        if !matches!(action, Action::Correction { .. }) {
            json["payload"]["head"] = json!(head);
            json["payload"]["declaration_sha256"] = json!(object_digest(&scope));
            json["payload"]["snapshot_sha256"] = json!(object_digest(&snapshot));
        }
        for (key, value) in [
            ("version", json!("v1")),
            ("target", json!(target)),
            ("target_id", json!(target_id)),
            ("source_sha", json!(head)),
        ] {
            json[key] = value;
        }
        Ok(Self {
            intent: Intent::parse(Value::to_string(&json).as_bytes())?,
            action,
            scope,
            snapshot,
        })
    }

    /// Accepts exactly what [`Proposal::new`] would make of the same parts.
    pub fn parse(intent: &[u8], scope: &[u8], snapshot: &[u8]) -> Result<Self, Invalid> {
        let proposal = Self::parse_stored(intent, scope, snapshot)?;
        proposal.action.check_wording().map(|()| proposal)
    }

    /// Reads an intent that was admitted earlier. The rules of wording grow stricter as more
    /// secrets are recognised, and that must not make history unreadable, so they are not applied
    /// again.
    pub fn parse_stored(intent: &[u8], scope: &[u8], snapshot: &[u8]) -> Result<Self, Invalid> {
        let given = Intent::parse(intent)?;
        let made = Self::assemble(
            &given.target,
            given.target_id,
            &given.source_sha,
            Action::of(&given)?,
            parse_json(scope)?,
            parse_json(snapshot)?,
        )?;
        require!(
            made.intent.json().as_bytes() == intent,
            "the intent is not canonical, or binds another scope or snapshot"
        );
        Ok(made)
    }

    pub fn operation(&self) -> Operation {
        self.intent.operation
    }
}
