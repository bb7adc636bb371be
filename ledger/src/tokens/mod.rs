//! Bearer tokens. A JWT proves that this home issued it; the ledger's row says what it allows.

mod consents;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use stillgreen_protocol::{RunId, Time, TokenId, redact, words};

use crate::{Error, Kind, Result, Tokens, new_id, now};

words! {
    TokenScope {
        /// May only read, with GET requests.
        Read = "read",
        /// May also record, start checks and restore. It can never approve.
        Control = "control",
        /// May read and approve, and nothing else.
        Approve = "approve",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Grant {
    pub id: TokenId,
    pub scope: TokenScope,
    pub only_run_id: Option<RunId>,
    pub label: Option<String>,
    pub created_at: Time,
    pub expires_at: Time,
    pub revoked: bool,
}

impl Tokens<'_> {
    /// Stores what a new token allows. One that can approve needs a person's yes.
    pub fn create(
        &self,
        scope: TokenScope,
        lifetime: SignedDuration,
        only_run: Option<&RunId>,
        label: Option<&str>,
        ask_a_person: impl FnOnce() -> Result<()>,
    ) -> Result<Grant> {
        if scope == TokenScope::Approve {
            ask_a_person()?;
        }
        only_run.map(|run| self.ledger.runs().get(run)).transpose()?;
        let expiry = now().0.checked_add(lifetime).ok().filter(|_| lifetime.is_positive());
        let expiry = expiry.ok_or_else(|| {
            Kind::Invalid.because("a token's lifetime must be positive, such as 12h or 30d")
        })?;
        let id: TokenId = new_id();
        self.db.write(|| {
            insert!(
                self.db,
                "tokens",
                id = &id,
                scope = scope.as_str(),
                only_run_id = only_run,
                label = label.map(|text| redact::summary(text).to_string()),
                expires_at = Time(expiry),
            )?;
            // Only a person at a terminal can make one, and what it approves is on their account.
            if scope == TokenScope::Approve { self.note_consent(&id, None) } else { Ok(()) }
        })?;
        self.get(&id)
    }

    pub fn get(&self, id: &TokenId) -> Result<Grant> {
        self.find(id)?.ok_or_else(|| refused_token("is not in this ledger"))
    }

    pub fn list(&self) -> Result<Vec<Grant>> {
        self.db.all(query!("grants"), &[])
    }

    /// Revoking a token twice changes nothing.
    pub fn revoke(&self, id: &TokenId) -> Result<Grant> {
        let unknown = || {
            Kind::NotFound
                .because(format!("there is no token {id}"))
                .hint("`stillgreen token list` shows their ids")
        };
        self.db.write(|| {
            let grant = self.find(id)?.ok_or_else(unknown)?;
            if !grant.revoked {
                insert!(self.db, "token_revocations", token_id = id)?;
            }
            Ok(Grant { revoked: true, ..grant })
        })
    }

    fn find(&self, id: &TokenId) -> Result<Option<Grant>> {
        self.db.first(query!("grant"), values![id])
    }
}

impl Grant {
    pub fn has_expired(&self) -> bool {
        self.expires_at <= now()
    }

    /// Whether the token is in force, and good for what `needed` allows.
    pub fn require(&self, needed: TokenScope) -> Result<()> {
        if self.revoked {
            Err(refused_token("has been revoked"))
        } else if self.has_expired() {
            Err(refused_token("has expired"))
        } else if needed != TokenScope::Read && needed != self.scope {
            Err(Kind::Denied
                .because(format!("this needs the scope {needed}, and the token has {}", self.scope))
                .hint(format!("run `stillgreen token create --scope {needed}`")))
        } else {
            Ok(())
        }
    }

    /// Whether the token reaches a Run; `None` stands for what belongs to no one Run.
    pub fn require_run(&self, run: Option<&RunId>) -> Result<()> {
        match &self.only_run_id {
            Some(only) if Some(only) != run => {
                Err(Kind::Denied.because(format!("the token is limited to {only}")))
            }
            _ => Ok(()),
        }
    }
}

/// `why` follows the words "the token".
pub fn refused_token(why: &str) -> Error {
    Kind::Unauthenticated
        .because(format!("the token {why}"))
        .hint("run `stillgreen token create` for a new one")
}
