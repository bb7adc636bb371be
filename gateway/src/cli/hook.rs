use std::io::{Read, stdin};

use serde_json::json;
use stillgreen_ledger::Result;
use stillgreen_protocol::{Status, printable};

use super::{
    Answer, Context,
    terminal::{bold, in_colour_of},
};
use crate::hooks::{self, Agent, Decision, Input, Session};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Have a coding agent sent back, or a push refused, until the checks have passed
    Install(Targets),
    /// Take those hooks out, and nothing else
    Uninstall(Targets),
    /// For an agent's session start: note the worktree's content
    Start(Host),
    /// For an agent's stop: send it back unless the report is passed or nothing changed
    Stop(Host),
    /// For git's pre-push: refuse each ref whose tree has no evidence
    PrePush { remote: String, url: Option<String> },
}

#[derive(clap::Args)]
#[group(required = true)]
pub(super) struct Targets {
    /// claude, codex, gemini or cursor; may be repeated
    #[arg(long, value_delimiter = ',')]
    agent: Vec<Agent>,
    /// Git's pre-push hook
    #[arg(long)]
    git: bool,
}

#[derive(clap::Args)]
pub(super) struct Host {
    /// claude, codex, gemini or cursor
    #[arg(long)]
    agent: Agent,
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        match self {
            Self::Install(targets) => targets.configure(context, true),
            Self::Uninstall(targets) => targets.configure(context, false),
            Self::Start(host) => host.answer(context, |session| session.start()),
            Self::Stop(host) => host.answer(context, |session| session.stop()),
            Self::PrePush { remote, .. } => {
                let mut updates = Vec::new();
                stdin().read_to_end(&mut updates)?;
                let refusals = hooks::judge_push(
                    &context.home.ledger()?,
                    &context.repository()?,
                    &remote,
                    &String::from_utf8_lossy(&updates),
                )?;
                for (name, why) in &refusals {
                    note!(
                        "{} {name}: {}",
                        in_colour_of(Status::Failed, "stillgreen refuses"),
                        why.message
                    );
                    why.hint.iter().for_each(|hint| note!("{} {hint}", bold("next:")));
                }
                Ok(refusals.is_empty().into())
            }
        }
    }
}

impl Targets {
    fn configure(self, context: &Context, is_wanted: bool) -> Result<Answer> {
        let repository = context.repository()?;
        let agents =
            self.agent.iter().map(|it| hooks::configure_agent(*it, &repository.root, is_wanted));
        let files = agents
            .chain(self.git.then(|| hooks::configure_git(&repository, is_wanted)))
            .collect::<Result<Vec<_>>>()?;
        let summary: Vec<_> = files
            .iter()
            .map(|(path, changed)| json!({"file": path.to_string_lossy(), "changed": changed}))
            .collect();
        context.show(&summary, |_| {
            for (path, has_changed) in &files {
                let verb = [["was not in", "removed from"], ["already in", "installed in"]][usize::from(is_wanted)][usize::from(*has_changed)];
                say!("{verb} {}", printable(&path.strip_prefix(&repository.root).unwrap_or(path).to_string_lossy()));
            }
            let is_shared = |path: &std::path::Path| !path.starts_with(&repository.root) && !path.starts_with(&repository.common_dir);
            if is_wanted && files.iter().any(|it| is_shared(&it.0)) {
                say!("That folder is outside this repository, so every repository that uses it is gated.");
            }
            self.agent.iter().filter(|_| is_wanted).for_each(|it| say!("{}", printable(&it.advice(context.home.path()))));
        })
    }
}

impl Host {
    /// A hook that cannot do its job lets the agent go on, and says so.
    fn answer(
        self,
        context: &Context,
        decide: impl Fn(Session) -> Result<Decision>,
    ) -> Result<Answer> {
        let decision = Input::read(stdin()).and_then(|input| {
            let roots = if input.was_interrupted() { Vec::new() } else { input.worktrees() };
            let mut decisions = roots
                .iter()
                .map(|root| decide(Session::open(&context.home, self.agent, &input, root)?));
            decisions.find(|it| !matches!(it, Ok(Decision::Allow))).unwrap_or(Ok(Decision::Allow))
        });
        let decision = decision.unwrap_or_else(|error| {
            Decision::Warn(format!(
                "stillgreen could not check this work, so it is not verified: {error}"
            ))
        });
        if let Decision::Warn(message) = &decision {
            note!("{}", printable(message));
        }
        context.show_json(&self.agent.reply(&decision)).map(|()| Answer::Yes)
    }
}
