//! Asking a person. It stops an agent's shortcut, not a determined process of the same user.

use std::io::{IsTerminal, Write};

use stillgreen_integrations::Issuer;
use stillgreen_ledger::{Kind, Ledger, Result, variable};
use stillgreen_protocol::TokenId;

use super::Context;

pub(super) struct Approver {
    /// `None` for `yes` typed at a terminal.
    pub token: Option<TokenId>,
}

/// `None` when there is no terminal to ask at.
pub(super) fn typed_yes(question: &str) -> Result<Option<bool>> {
    if !std::io::stdin().is_terminal() {
        return Ok(None);
    }
    write!(std::io::stderr(), "{question} Type yes to confirm: ")?;
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(Some(answer.trim().eq_ignore_ascii_case("yes")))
}

/// An `approve` token in `STILLGREEN_TOKEN`, or else `yes` at a terminal. `None` if neither is there.
pub(super) fn approval(
    context: &Context,
    ledger: &Ledger,
    question: &str,
) -> Result<Option<Approver>> {
    let by_token = variable("STILLGREEN_TOKEN").map(|token| {
        Issuer::of(&context.home)?.approver(ledger, token.as_encoded_bytes().trim_ascii())
    });
    if let Some(Ok(id)) = by_token {
        return Ok(Some(Approver { token: Some(id) }));
    }
    match (typed_yes(question)?, by_token) {
        (Some(true), _) => Ok(Some(Approver { token: None })),
        (Some(false), _) => Err(declined()),
        (None, Some(Err(mut refusal))) => {
            refusal.message = format!("STILLGREEN_TOKEN cannot approve: {}", refusal.message);
            Err(refusal.hint("have the user run this at a terminal"))
        }
        (None, _) => Ok(None),
    }
}

pub(super) fn declined() -> stillgreen_ledger::Error {
    Kind::Denied.because("that was not `yes`, so nothing was done")
}
