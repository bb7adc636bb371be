//! Bearer tokens. A JWT proves that this home issued it; the ledger's row says what it allows.

mod invitation;
mod issuer;

use serde::{Deserialize, Serialize};
use stillgreen_ledger::{Error, Kind, Ledger, Result, insert, now, values};
use stillgreen_protocol::{Id, Time, words};

pub(crate) use self::{invitation::Invitation, issuer::Issuer};

words! {
    Scope {
        /// May GET.
        Read = "read",
        /// May also record, start checks and restore. It can never approve.
        Control = "control",
        /// May read and approve, and nothing else.
        Approve = "approve",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, utoipa::ToSchema)]
pub(crate) struct Grant {
    pub id: Id,
    pub scope: Scope,
    pub only_run_id: Option<Id>,
    pub label: Option<String>,
    pub created_at: Time,
    pub expires_at: Time,
    pub revoked: bool,
}

const GRANTS: &str =
    "SELECT *, EXISTS (SELECT 1 FROM token_revocations WHERE token_id = id) AS revoked FROM tokens";

impl Grant {
    pub(crate) fn find(ledger: &Ledger, id: &Id) -> Result<Self> {
        ledger
            .first(&format!("{GRANTS} WHERE id = ?"), values![id])?
            .ok_or_else(|| refused("is not in this ledger"))
    }

    pub(crate) fn list(ledger: &Ledger) -> Result<Vec<Self>> {
        ledger.all(GRANTS, &[])
    }

    pub(crate) fn revoke(ledger: &Ledger, id: &Id) -> Result<()> {
        ledger.write(|| match Self::find(ledger, id) {
            Ok(grant) if grant.revoked => Ok(()),
            Ok(_) => insert!(ledger, "token_revocations", token_id = id),
            Err(error) if error.kind == Kind::Unauthenticated => Err(Kind::NotFound
                .because(format!("there is no token {id}"))
                .hint("`stillgreen token list` shows their ids")),
            Err(error) => Err(error),
        })
    }

    /// Whether the token is in force, and good for what `needed` allows.
    pub(crate) fn require(&self, needed: Scope) -> Result<()> {
        if self.revoked {
            Err(refused("has been revoked"))
        } else if self.expires_at <= now() {
            Err(refused("has expired"))
        } else if needed != Scope::Read && needed != self.scope {
            Err(Kind::Denied
                .because(format!("this needs the scope {needed}, and the token has {}", self.scope))
                .hint(format!("run `stillgreen token create --scope {needed}`")))
        } else {
            Ok(())
        }
    }

    /// Whether the token reaches a Run; `None` stands for what belongs to no one Run.
    pub(crate) fn require_run(&self, run: Option<&Id>) -> Result<()> {
        match &self.only_run_id {
            Some(only) if Some(only) != run => {
                Err(Kind::Denied.because(format!("the token is limited to {only}")))
            }
            _ => Ok(()),
        }
    }
}

fn refused(why: &str) -> Error {
    Kind::Unauthenticated
        .because(format!("the token {why}"))
        .hint("run `stillgreen token create` for a new one")
}
