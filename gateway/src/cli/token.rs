//! `stillgreen token`, which manages access tokens.

use std::{
    fs::{self, File, Metadata},
    io::{self, Write},
    os::{fd::AsFd, unix::fs::MetadataExt},
};

use jiff::{SignedDuration, Span, SpanRelativeTo};
use rustix::fs::{OFlags, fcntl_getfl};
use serde_json::json;
use stillgreen_integrations::Issuer;
use stillgreen_ledger::{Grant, Kind, Result, TokenScope};
use stillgreen_protocol::{RunId, TokenId};

use super::{Answer, Context, consent, words::one_of};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Create a token, and print nothing but it
    Create {
        /// What it allows: control may also record, start checks and restore
        #[arg(long, value_parser = one_of::<TokenScope>())]
        scope: TokenScope,
        /// How long it lasts, such as 90s, 12h or 30d
        #[arg(long, value_name = "DURATION", default_value = "30d", value_parser = lifetime)]
        expires: SignedDuration,
        /// Limit it to one Run
        #[arg(long)]
        run: Option<RunId>,
        /// A note for `token list`
        #[arg(long, value_name = "TEXT")]
        label: Option<String>,
    },
    /// List the tokens by id
    List,
    /// Revoke a token at once, also on a running gateway
    Revoke { id: TokenId },
}

fn lifetime(text: &str) -> Result<SignedDuration, jiff::Error> {
    text.parse::<Span>()?.to_duration(SpanRelativeTo::days_are_24_hours())
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        match self {
            Self::Create { scope, expires, run, label } => {
                let ledger = context.home.ledger()?;
                let issuer = Issuer::of(&context.home)?;
                let (run, label) = (run.as_ref(), label.as_deref());
                let grant = ledger.tokens().create(scope, expires, run, label, confirm_approver)?;
                let token = issuer.sign(&grant)?;
                let line =
                    if context.json { &json!({ "token": token }).to_string() } else { &token };
                if let Err(error) = print_or_fail(line) {
                    ledger.tokens().revoke(&grant.id)?;
                    return Err(Kind::Unavailable
                        .because(format!("cannot print the token, so it is revoked: {error}")));
                }
                Ok(Answer::Yes)
            }
            Self::List => {
                let grants =
                    context.home.existing_ledger()?.map(|it| it.tokens().list()).transpose()?;
                context.show(&grants.unwrap_or_default(), |grants| grants.iter().for_each(say_line))
            }
            Self::Revoke { id } => context.show(&context.ledger()?.tokens().revoke(&id)?, say_line),
        }
    }
}

/// A token is shown only once, so here even a reader that has gone away is an error.
fn print_or_fail(line: &str) -> io::Result<()> {
    // `Stdout` itself takes a descriptor that is not open for writing for a success.
    let mut stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    // Rust's runtime puts /dev/null, open for reading as well, in the place of a closed descriptor.
    let is_null =
        |file: Metadata| fs::metadata("/dev/null").is_ok_and(|it| it.rdev() == file.rdev());
    if fcntl_getfl(&stdout)?.contains(OFlags::RDWR) && is_null(stdout.metadata()?) {
        return Err(io::Error::other("standard output is closed"));
    }
    stdout.write_all(format!("{line}\n").as_bytes())
}

fn confirm_approver() -> Result<()> {
    match consent::typed_yes(
        "Whoever holds this token can accept policies and approve publications.",
    )? {
        Some(true) => Ok(()),
        Some(false) => Err(consent::declined()),
        None => Err(Kind::Denied
            .because("only a person can create an approve token")
            .hint("have the user run this command at a terminal")),
    }
}

fn say_line(grant: &Grant) {
    let state = match grant.expires_at {
        _ if grant.revoked => "revoked".into(),
        _ if grant.has_expired() => "expired".into(),
        expiry => format!("until {expiry:.0}"),
    };
    let limit = grant.only_run_id.as_deref().unwrap_or("all Runs");
    say!(
        "{}  {:7}  {state}  {limit}  {}",
        grant.id,
        grant.scope,
        grant.label.as_deref().unwrap_or("")
    );
}
