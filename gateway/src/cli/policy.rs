//! `stillgreen policy`, which shows a policy and has a person accept it.

use serde_json::json;
use stillgreen_ledger::{Ledger, PolicySource, PolicyState, Result, environment_secrets};
use stillgreen_protocol::{OutputLimit, POLICY_FILE, Status, Timeout, printable};
use stillgreen_worktree::Repository;

use super::{
    Answer, Context, consent,
    terminal::{bold, dim, in_colour_of},
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Show the checks, and whether this Workspace has accepted them
    Show(Source),
    /// Accept a changed policy; needs `yes` at a terminal, or an approve token in STILLGREEN_TOKEN
    Accept(Source),
}

#[derive(clap::Args)]
pub(super) struct Source {
    /// Take stillgreen.toml from a commit
    #[arg(long, value_name = "REV")]
    policy_from: Option<String>,
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (Self::Show(source) | Self::Accept(source)) = &self;
        let source =
            source.policy_from.clone().map_or(PolicySource::Worktree, PolicySource::Commit);
        let repository = context.repository()?;
        let ledger = context.home.ledger()?;
        if matches!(self, Self::Accept(_)) {
            ask_if_changed(context, &ledger, &repository, &source)?;
            ledger
                .policies()
                .admit(&repository, &ledger.policies().state(&repository, &source)?)?;
        }
        let state = ledger.policies().state(&repository, &source)?;
        let summary = json!({
            "policy_sha256": state.policy.digest(),
            "accepted": !state.needs_a_person(),
            "freshness": state.policy.freshness,
            "checks": state.checks(),
            "push_exempt": state.policy.push_exempt,
        });
        context.show(&summary, |_| {
            if matches!(self, Self::Show(_)) {
                say!("{}", describe(&state).join("\n"));
            }
            match state.needs_a_person() {
                true => say!(
                    "{} it has changed; run `stillgreen policy accept`",
                    in_colour_of(Status::Blocked, "not accepted:")
                ),
                false => say!("{}", in_colour_of(Status::Passed, "accepted")),
            }
        })
    }
}

/// Has a changed policy accepted, or refuses.
pub(super) fn ask_if_changed(
    context: &Context,
    ledger: &Ledger,
    repository: &Repository,
    source: &PolicySource,
) -> Result<()> {
    let state = ledger.policies().state(repository, source)?;
    if !state.needs_a_person() {
        if let Some(branch) = &state.taken_from {
            let branch = printable(branch);
            note!(
                "{}",
                dim(format!(
                    "» {POLICY_FILE} is newer on {branch}, so the checks are those of {branch}"
                ))
            );
        }
        return Ok(());
    }
    let (old, new) = (ledger.policies().checks_in_force(&state)?, state.checks());
    note!("{}\n{}", bold(format!("{POLICY_FILE} now says:")), describe(&state).join("\n"));
    for dropped in old.iter().filter(|check| !new.contains(check)) {
        note!(
            "{} {}: {}",
            in_colour_of(Status::Failed, "no longer required:"),
            dropped.name,
            printable(&dropped.command)
        );
    }
    let approver = consent::approval(context, ledger, "Accept this policy?")?;
    let approver = approver.ok_or_else(|| state.refusal())?;
    ledger.policies().accept(repository, &state, approver.token.as_ref())
}

fn describe(state: &PolicyState) -> Vec<String> {
    let mut lines = vec![format!("  freshness: {}", state.policy.freshness)];
    lines.extend(
        state
            .policy
            .push_exempt
            .iter()
            .map(|it| format!("  may be pushed without evidence: {}", printable(it))),
    );
    for (name, check) in &state.policy.checks {
        let settings = [
            (check.dir != ".").then(|| format!(", in {}", check.dir)),
            (check.timeout != Timeout::default())
                .then(|| format!(", for at most {}", check.timeout)),
            (check.max_output != OutputLimit::default())
                .then(|| format!(", up to {} bytes", check.max_output.0)),
            (!check.rewrites.is_empty())
                .then(|| format!(", may rewrite {}", check.rewrites.join(" "))),
        ];
        let command = environment_secrets().redact(&check.run.to_string());
        let settings: String = settings.into_iter().flatten().collect();
        lines.push(format!("  check {name}: {}", printable(&format!("`{command}`{settings}"))));
    }
    if state.policy.checks.is_empty() {
        lines.push("  no check is required".into());
    }
    lines
}
