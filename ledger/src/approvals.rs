//! An approval allows one attempt at one intent.

use serde::{Deserialize, Serialize};
use stillgreen_protocol::{
    Digest, Id,
    publication::{Intent, Operation, TimelineProfile},
};
use utoipa::ToSchema;

use crate::{Attempt, IntentState, Kind, Ledger, Result, new_id};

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

impl Ledger {
    /// `token` is the approver's, or `None` for `yes` typed at a terminal.
    pub fn approve(
        &self,
        digest: Digest,
        terms: &Terms,
        token: Option<&Id>,
    ) -> Result<IntentState> {
        terms.timeline_profile.check_version(terms.provider_version.as_deref())?;
        let is_correction = self.proposal(digest)?.operation() == Operation::Correction;
        let terms = if is_correction { terms } else { &Terms::default() };
        let version = terms
            .provider_version
            .as_ref()
            .filter(|_| terms.timeline_profile != TimelineProfile::Strict);
        let id = new_id("approval");
        self.write(|| {
            insert!(
                self,
                "approvals",
                id = &id,
                intent_sha256 = digest,
                token_id = token,
                correction = terms.correction,
                ordinary_patch = terms.ordinary_patch,
                timeline_profile = terms.timeline_profile.as_str(),
                provider_version = version
            )?;
            self.note_consent(&id, token)
        })?;
        self.intent_state(digest)
    }

    /// The intent's latest approval, if an attempt could be made on it.
    pub fn usable_approval(&self, intent: &Intent) -> Result<Id> {
        let (digest, operation) = (intent.digest(), intent.operation);
        let refusal = |why: &str, options: &str| {
            Kind::Precondition
                .because(format!("the {operation} {digest:.12} {why}"))
                .hint(format!("have the user run `stillgreen approve {digest:.12}{options}`"))
        };
        let latest = self.first(
            "SELECT id FROM approvals WHERE intent_sha256 = ? ORDER BY rowid DESC LIMIT 1",
            values![digest],
        )?;
        let id: Id = latest.ok_or_else(|| refusal("has no approval", ""))?;
        if let Some(attempt) = self
            .first::<Attempt>("SELECT * FROM attempt_states WHERE approval_id = ?", values![&id])?
        {
            let spent = refusal(
                &format!("has spent its approval on an attempt that is {}", attempt.result),
                "",
            );
            return Err(attempt.result.next_step().map_or(spent.clone(), |hint| spent.hint(hint)));
        }
        let terms = self.terms(&id)?;
        if operation == Operation::Correction && !(terms.correction && terms.ordinary_patch) {
            return Err(refusal(
                "is blocked: its approval lacks `correction` or `ordinary_patch`",
                " --correction --ordinary-patch",
            ));
        }
        Ok(id)
    }

    pub fn terms(&self, approval: &Id) -> Result<Terms> {
        let query = "SELECT correction, ordinary_patch, timeline_profile, provider_version FROM approvals WHERE id = ?";
        Ok(self.first(query, values![approval])?.unwrap_or_default())
    }
}
