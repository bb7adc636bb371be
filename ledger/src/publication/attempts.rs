//! The journal of each attempt to publish. The triggers decide which step may follow which.

use serde::{Deserialize, Serialize};
use stillgreen_protocol::{
    ApprovalId, AttemptId, Digest, Time, TokenId, publication::Intent, words,
};
use utoipa::ToSchema;

use crate::{Hint, IntentState, Kind, NextStep, Publications, Result, environment_secrets, new_id};

words! {
    /// How an attempt stands. None of these certifies tests, cleanup or permission to merge.
    Outcome {
        /// Nothing has been sent yet.
        Reserved = "reserved",
        Verified = "verified",
        /// The forge had it already, so nothing was sent.
        Reused = "reused",
        /// Refused before any write.
        Rejected = "rejected",
        /// The write may or may not have happened.
        Uncertain = "uncertain",
        /// It was written but not as approved, or an approver gave it up.
        Failed = "failed",
        /// This sums up several attempts, of which an earlier one stands and a later one does not.
        Partial = "partial",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Attempt {
    pub id: AttemptId,
    pub intent_sha256: Digest,
    pub approval_id: ApprovalId,
    pub result: Outcome,
    pub reason: Option<String>,
    /// Where the published thing can be seen.
    pub url: Option<String>,
    pub created_at: Time,
}

/// One entry of the journal.
pub enum Step<'a> {
    /// The preflight carries the evidence that it read.
    Preflight(&'a [u8]),
    Sent,
    Readback(&'a [u8]),
    Result {
        outcome: Outcome,
        reason: Option<&'a str>,
        url: Option<&'a str>,
    },
}

impl Outcome {
    pub fn stands(self) -> bool {
        matches!(self, Self::Verified | Self::Reused)
    }

    pub fn next_step(self) -> Option<Hint> {
        match self {
            Self::Reserved | Self::Uncertain => Some(hint![
                NextStep::Reconcile,
                ", which only reads; an approver can give it up with ",
                NextStep::AbandonIntent
            ]),
            Self::Verified | Self::Reused => Some("nothing is left to do".into()),
            _ => None,
        }
    }
}

impl Publications<'_> {
    /// Spends the intent's approval, whatever comes of it.
    pub fn reserve(&self, intent: &Intent) -> Result<Attempt> {
        self.db.write(|| {
            let (id, approval) = (new_id::<AttemptId>(), self.usable_approval(intent)?);
            insert!(
                self.db,
                "attempts",
                id = &id,
                intent_sha256 = intent.digest(),
                approval_id = &approval
            )
            .map_err(|error| {
                if error.kind == Kind::Precondition {
                    error.hint(Outcome::Uncertain.next_step().unwrap_or_default())
                } else {
                    error
                }
            })?;
            self.attempt(&id)
        })
    }

    pub fn attempt(&self, id: &AttemptId) -> Result<Attempt> {
        self.db
            .first(query!("attempt"), values![id])?
            .ok_or_else(|| Kind::NotFound.because(format!("there is no attempt {id}")))
    }

    pub fn unsettled_attempts(&self) -> Result<Vec<Attempt>> {
        self.db.all(query!("unsettled_attempts"), &[])
    }

    /// Stores the steps together, and durably.
    pub fn journal(&self, attempt: &AttemptId, steps: &[Step]) -> Result<Attempt> {
        // A reason may quote the forge.
        let redact = |text| environment_secrets().redact(text);
        self.db.write(|| {
            for step in steps {
                let (name, evidence, reason, url) = match *step {
                    Step::Preflight(evidence) => ("preflight", Some(evidence), None, None),
                    Step::Sent => ("sent", None, None, None),
                    Step::Readback(evidence) => ("readback", Some(evidence), None, None),
                    Step::Result { outcome, reason, url } => (outcome.as_str(), None, reason, url),
                };
                let number: Option<i64> =
                    self.db.first(query!("next_step_number"), values![attempt])?;
                insert!(
                    self.db,
                    "attempt_steps",
                    attempt_id = attempt,
                    number = number,
                    step = name,
                    reason = reason.map(redact),
                    url = url.map(redact),
                    evidence_sha256 =
                        evidence.map(|it| self.ledger.objects().put(it)).transpose()?
                )?;
            }
            self.attempt(attempt)
        })
    }

    pub fn preflight_evidence(&self, attempt: &AttemptId) -> Result<Vec<u8>> {
        let digest = self.db.first(query!("preflight_evidence"), values![attempt])?;
        let evidence =
            digest.map(|digest| self.ledger.objects().get(digest)).transpose()?.flatten();
        evidence.ok_or_else(|| {
            Kind::Internal
                .because(format!("the preflight of {attempt} is missing"))
                .hint(NextStep::Audit)
        })
    }

    /// Ends an intent's unsettled attempt and its lease. Only an approver may call it.
    pub fn abandon_intent(&self, digest: Digest, token: Option<&TokenId>) -> Result<IntentState> {
        let reason = format!(
            "abandoned by an approver, {}",
            token.map_or("at a terminal".into(), |id| format!("with {id}"))
        );
        self.db.write(|| {
            let state = self.intent_state(digest)?;
            for attempt in &state.attempts {
                let outcome = match attempt.result {
                    Outcome::Reserved => Outcome::Rejected,
                    Outcome::Uncertain => Outcome::Failed,
                    _ => continue,
                };
                self.journal(
                    &attempt.id,
                    &[Step::Result { outcome, reason: Some(&reason), url: None }],
                )?;
            }
            self.release_lease(&state.scope)?;
            self.intent_state(digest)
        })
    }
}
