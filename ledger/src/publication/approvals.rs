//! An approval allows one attempt at one intent.

use serde::{Deserialize, Serialize};
use stillgreen_protocol::{
    ApprovalId, Digest, TokenId,
    publication::{Intent, Operation, TimelineProfile},
};
use utoipa::ToSchema;

use crate::{Attempt, IntentState, Kind, Publications, Result, new_id};

/// What an approver allows besides the intent itself. Only a correction needs any of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Terms {
    pub correction: bool,
    /// Accepts that an edit made between the preflight and the PATCH would be overwritten.
    pub ordinary_patch: bool,
    pub timeline_profile: TimelineProfile,
    pub provider_version: Option<String>,
}

impl Terms {
    pub(crate) fn are_needed_for(operation: Operation) -> bool {
        operation == Operation::Correction
    }
}

impl Publications<'_> {
    /// `token` is the approver's, or `None` for `yes` typed at a terminal.
    pub fn approve(
        &self,
        digest: Digest,
        terms: &Terms,
        token: Option<&TokenId>,
    ) -> Result<IntentState> {
        terms.timeline_profile.check_version(terms.provider_version.as_deref())?;
        let needs_terms = Terms::are_needed_for(self.proposal(digest)?.operation());
        let terms = if needs_terms { terms } else { &Terms::default() };
        let version = terms
            .provider_version
            .as_ref()
            .filter(|_| terms.timeline_profile != TimelineProfile::Strict);
        let id = new_id::<ApprovalId>();
        self.db.write(|| {
            insert!(
                self.db,
                "approvals",
                id = &id,
                intent_sha256 = digest,
                token_id = token,
                correction = terms.correction,
                ordinary_patch = terms.ordinary_patch,
                timeline_profile = terms.timeline_profile.as_str(),
                provider_version = version
            )?;
            self.ledger.tokens().note_consent(&id, token)
        })?;
        self.intent_state(digest)
    }

    /// Approves all of them, or none.
    pub fn approve_all(
        &self,
        digests: &[Digest],
        terms: &Terms,
        token: Option<&TokenId>,
    ) -> Result<Vec<IntentState>> {
        self.db.write(|| digests.iter().map(|digest| self.approve(*digest, terms, token)).collect())
    }

    /// The intent's latest approval, if an attempt could be made on it.
    pub fn usable_approval(&self, intent: &Intent) -> Result<ApprovalId> {
        let (digest, operation) = (intent.digest(), intent.operation);
        let refusal = |why: &str, options: &str| {
            Kind::Precondition
                .because(format!("the {operation} {digest:.12} {why}"))
                .hint(format!("have the user run `stillgreen approve {digest:.12}{options}`"))
        };
        let latest = self.db.first(query!("latest_approval"), values![digest])?;
        let id: ApprovalId = latest.ok_or_else(|| refusal("has no approval", ""))?;
        if let Some(attempt) =
            self.db.first::<Attempt>(query!("attempt_on_approval"), values![&id])?
        {
            let spent = refusal(
                &format!("has spent its approval on an attempt that is {}", attempt.result),
                "",
            );
            return Err(attempt.result.next_step().map_or(spent.clone(), |hint| spent.hint(hint)));
        }
        let terms = self.terms(&id)?;
        if Terms::are_needed_for(operation) && !(terms.correction && terms.ordinary_patch) {
            return Err(refusal(
                "is blocked: its approval lacks `correction` or `ordinary_patch`",
                " --correction --ordinary-patch",
            ));
        }
        Ok(id)
    }

    pub fn terms(&self, approval: &ApprovalId) -> Result<Terms> {
        Ok(self.db.first(query!("terms"), values![approval])?.unwrap_or_default())
    }
}
