//! Stores intents, and tells how each one stands.

use std::path::Path;

use serde::Serialize;
use stillgreen_protocol::{
    Digest, Time,
    publication::{Intent, Proposal, Scope, canonical_json},
};
use utoipa::ToSchema;

use crate::{Attempt, Kind, NextStep, Publications, Result, Terms};

const SHORTEST_PREFIX: usize = 8;

#[derive(Debug, Serialize, ToSchema)]
pub struct IntentState {
    pub digest: Digest,
    /// `pending`, `approved`, or its latest attempt's result.
    pub state: String,
    /// It has no approval that could be used, and no attempt at it stands or is unsettled.
    pub awaits_approval: bool,
    /// An approval is of use only with `correction` and `ordinary_patch`.
    pub needs_terms: bool,
    pub intent: Intent,
    pub scope: Scope,
    /// Exactly what it publishes, line by line.
    pub description: Vec<String>,
    pub attempts: Vec<Attempt>,
    pub created_at: Time,
    pub intent_number: i64,
}

impl Publications<'_> {
    /// Stores intents of one scope, and takes or renews this worktree's lease on it.
    pub fn store_plan(
        &self,
        proposals: &[Proposal],
        root: &Path,
        expires_at: Time,
    ) -> Result<Vec<IntentState>> {
        self.db.write(|| {
            let digests: Vec<Digest> = proposals.iter().map(|it| it.intent.digest()).collect();
            for (Proposal { intent, scope, snapshot, .. }, digest) in proposals.iter().zip(&digests)
            {
                if !self.db.exists(query!("intent_exists"), values![*digest])? {
                    insert!(
                        self.db,
                        "intents",
                        intent_sha256 = *digest,
                        operation = intent.operation.as_str(),
                        forge_repository = scope.forge_repository(),
                        branch = &scope.branch,
                        issue = scope.issue as i64,
                        intent_json = intent.json(),
                        scope_json = canonical_json(scope),
                        snapshot_json = canonical_json(snapshot)
                    )?;
                }
            }
            self.lease(&proposals[0].scope, root, &digests, expires_at).map_err(|error| {
                error.hint(hint!["wait for it to expire, or end it with ", NextStep::AbandonIntent])
            })?;
            digests.into_iter().map(|digest| self.intent_state(digest)).collect()
        })
    }

    /// The digest that begins like this.
    pub fn find_intent(&self, prefix: &str) -> Result<Digest> {
        let found: Vec<Digest> = self.db.all(query!("intents_by_prefix"), values![prefix])?;
        match found[..] {
            [digest] if prefix.len() >= SHORTEST_PREFIX => Ok(digest),
            _ => Err(Kind::NotFound
                .because(format!("{} names no one intent", crate::Value::from(prefix)))
                .hint(hint!["give at least 8 digits of a digest from ", NextStep::ListIntents])),
        }
    }

    /// Its digests are computed again, so a row that was tampered with is never acted on.
    pub fn proposal(&self, digest: Digest) -> Result<Proposal> {
        let row: Option<(String, String, String)> =
            self.db.first(query!("proposal"), values![digest])?;
        let (intent, scope, snapshot) =
            row.ok_or_else(|| Kind::NotFound.because(format!("there is no intent {digest}")))?;
        let proposal =
            Proposal::parse_stored(intent.as_bytes(), scope.as_bytes(), snapshot.as_bytes()).ok();
        proposal.filter(|it| it.intent.digest() == digest).ok_or_else(|| {
            Kind::Internal.because(format!("the intent {digest} is damaged")).hint(NextStep::Audit)
        })
    }

    pub fn intent_state(&self, digest: Digest) -> Result<IntentState> {
        let proposal = self.proposal(digest)?;
        let row = self.db.first(query!("intent_state"), values![digest])?;
        let (state, created_at, intent_number): (String, _, _) =
            row.expect("no row is ever deleted");
        let attempts = self.db.all(query!("attempts_of_intent"), values![digest])?;
        Ok(IntentState {
            digest,
            awaits_approval: matches!(&*state, "pending" | "rejected" | "failed"),
            needs_terms: Terms::are_needed_for(proposal.operation()),
            state,
            description: proposal.description(),
            intent: proposal.intent,
            scope: proposal.scope,
            attempts,
            created_at,
            intent_number,
        })
    }

    /// Lists a page of intents, newest first.
    pub fn intents(&self, before: i64, limit: i64) -> Result<Vec<IntentState>> {
        let digests: Vec<Digest> = self.db.all(query!("newest_intents"), values![before, limit])?;
        digests.into_iter().map(|digest| self.intent_state(digest)).collect()
    }
}
