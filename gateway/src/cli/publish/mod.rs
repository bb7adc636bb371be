//! `publish`.

mod correction;
mod plan;

use serde_json::json;
use stillgreen_ledger::{Attempt, IntentState, Kind, Ledger, Outcome, Result};
use stillgreen_protocol::{Digest, Status, printable};
use stillgreen_publish::Coordinator;

use super::{
    Answer, Context,
    consent::{self, Approver},
    terminal::{bold, dim, in_colour_of, with_progress},
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Read the forge, store the intents, and print what would happen
    Plan(Box<plan::Arguments>),
    /// Publish approved intents, each at most once; exits with 1 unless all are verified or reused
    Run(Intents),
    /// Resolve uncertain attempts by reading only; exits with 1 if one stays uncertain
    Reconcile,
    /// As an approver, give up an intent's unsettled attempt and its lease
    Abandon(Intents),
    /// List the intents, newest first
    List,
    /// Show intents and their attempts
    Show(Intents),
    /// Check a correction offline, from files; it authorizes nothing
    VerifyCorrection(Box<correction::Arguments>),
}

#[derive(clap::Args)]
pub(super) struct Intents {
    /// At least 8 digits of each digest [default: what is left of this worktree's latest plan]
    #[arg(value_name = "DIGEST")]
    digests: Vec<String>,
}

impl Intents {
    fn find(&self, context: &Context, ledger: &Ledger) -> Result<Vec<Digest>> {
        match self.digests.is_empty() {
            true => ledger.publications().latest_plan(&context.root()?),
            false => self.digests.iter().map(|it| ledger.publications().find_intent(it)).collect(),
        }
    }

    /// Shows them, and asks an approver.
    pub(super) fn put_to_approver(
        &self,
        context: &Context,
        ledger: &Ledger,
        question: &str,
    ) -> Result<(Vec<Digest>, Approver)> {
        let digests = self.find(context, ledger)?;
        digests.iter().try_for_each(|digest| {
            ledger.publications().intent_state(*digest).map(|state| note!("{}", describe(&state)))
        })?;
        let approver = consent::approval(context, ledger, question)?.ok_or_else(|| {
            Kind::Denied.because("only a person can do this").hint(
                "have the user run it at a terminal, or with an approve token in STILLGREEN_TOKEN",
            )
        })?;
        Ok((digests, approver))
    }
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        if let Self::VerifyCorrection(arguments) = self {
            return arguments.run(context);
        }
        let ledger = &context.ledger()?;
        let coordinator = Coordinator { home: &context.home, ledger };
        let show = |intents: Vec<IntentState>| {
            context.show(&json!({"intents": intents}), |_| {
                intents.iter().for_each(|it| say!("{}", describe(it)))
            })
        };
        match self {
            Self::Plan(arguments) => {
                let (request, repository) = (arguments.into_request()?, context.repository()?);
                let intents = with_progress("Reading the forge", || {
                    stillgreen_publish::plan(&context.home, ledger, &repository, &request)
                })?;
                let needs_terms = intents.iter().any(|intent| intent.needs_terms);
                let terms = if needs_terms { " --correction --ordinary-patch" } else { "" };
                show(intents)?;
                note!(
                    "{} have the user run `stillgreen approve{terms}`, \
                     then run `stillgreen publish run`",
                    bold("next:")
                );
                Ok(Answer::Yes)
            }
            Self::Run(intents) => {
                let publication = with_progress("Publishing", || {
                    coordinator.run(&intents.find(context, ledger)?)
                })?;
                context.show(&publication, |it| {
                    say!("{}", coloured(it.result));
                    say_attempts(ledger, &it.attempts);
                    it.stopped_because.iter().for_each(|why| say!("  {}", printable(why)));
                })?;
                Ok(publication.result.stands().into())
            }
            Self::Reconcile => {
                let attempts = with_progress("Reading the forge", || coordinator.reconcile())?;
                context.show(&json!({"attempts": attempts}), |_| {
                    say!("{} unsettled attempts were looked at", attempts.len());
                    say_attempts(ledger, &attempts);
                })?;
                Ok(attempts.iter().all(|it| it.result != Outcome::Uncertain).into())
            }
            Self::Abandon(intents) => {
                let question =
                    "Give this up? A write that is still on its way could then be made twice.";
                let (digests, Approver { token }) =
                    intents.put_to_approver(context, ledger, question)?;
                show(
                    digests
                        .iter()
                        .map(|it| coordinator.abandon(*it, token.as_ref()))
                        .collect::<Result<_>>()?,
                )
            }
            Self::List => {
                let intents = ledger.publications().intents(i64::MAX, i64::MAX)?;
                context.show(&json!({"intents": intents}), |_| {
                    intents.iter().for_each(|it| {
                        say!("{:.12}  {:9}  {}", it.digest, it.state, it.description[0])
                    })
                })
            }
            Self::Show(intents) => show(
                intents
                    .find(context, ledger)?
                    .iter()
                    .map(|it| ledger.publications().intent_state(*it))
                    .collect::<Result<_>>()?,
            ),
            Self::VerifyCorrection(_) => unreachable!("it needs no ledger"),
        }
    }
}

fn coloured(outcome: Outcome) -> String {
    let like = match outcome {
        Outcome::Verified | Outcome::Reused => Status::Passed,
        Outcome::Rejected | Outcome::Failed => Status::Failed,
        _ => Status::Partial,
    };
    in_colour_of(like, outcome)
}

fn attempt_line(attempt: &Attempt) -> String {
    let details: Vec<String> =
        [&attempt.url, &attempt.reason].into_iter().flatten().map(|it| printable(it)).collect();
    format!("{}: {}", coloured(attempt.result), details.join("; "))
}

fn say_attempts(ledger: &Ledger, attempts: &[Attempt]) {
    for attempt in attempts {
        let operation = ledger
            .publications()
            .proposal(attempt.intent_sha256)
            .map_or("intent", |it| it.operation().as_str());
        say!("  {operation} {:.12} {}", attempt.intent_sha256, attempt_line(attempt));
    }
    if let Some(hint) =
        attempts.iter().filter(|it| !it.result.stands()).find_map(|it| it.result.next_step())
    {
        say!("{} {hint}", bold("next:"));
    }
}

fn describe(IntentState { digest, state, description, attempts, .. }: &IntentState) -> String {
    let title = format!("{} {}", bold(&description[0]), dim(format!("({digest:.12}, {state})")));
    let attempts = attempts.iter().map(|it| format!("  {:.0} {}", it.created_at, attempt_line(it)));
    [title]
        .into_iter()
        .chain(description[1..].iter().cloned())
        .chain(attempts)
        .collect::<Vec<_>>()
        .join("\n")
}
