//! `stillgreen hook`, which manages and answers the hooks of git and of agents.

use std::io::{Read, stdin};

use serde_json::json;
use stillgreen_integrations::hooks::{self, Agent, AgentEvent, Decision};
use stillgreen_ledger::Result;
use stillgreen_protocol::{Status, printable};

use super::{
    Answer, Context,
    terminal::{bold, in_colour_of},
    words::one_of,
};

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
    /// A coding agent's hooks; may be repeated
    #[arg(long, value_delimiter = ',', value_parser = one_of::<Agent>())]
    agent: Vec<Agent>,
    /// Git's pre-push hook
    #[arg(long)]
    git: bool,
}

#[derive(clap::Args)]
pub(super) struct Host {
    /// The agent that is calling
    #[arg(long, value_parser = one_of::<Agent>())]
    agent: Agent,
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        match self {
            Self::Install(targets) => targets.configure(context, true),
            Self::Uninstall(targets) => targets.configure(context, false),
            Self::Start(host) => host.answer(context, AgentEvent::Start),
            Self::Stop(host) => host.answer(context, AgentEvent::Stop),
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
                let verb = match (is_wanted, has_changed) {
                    (true, true) => "installed in",
                    (true, false) => "already in",
                    (false, true) => "removed from",
                    (false, false) => "was not in",
                };
                let shown = path.strip_prefix(&repository.root).unwrap_or(path);
                say!("{verb} {}", printable(&shown.to_string_lossy()));
            }
            if !is_wanted {
                return;
            }
            let own = [&repository.root, &repository.common_dir];
            if files.iter().any(|(path, _)| !own.iter().any(|folder| path.starts_with(folder))) {
                say!(
                    "That folder is outside this repository, \
                     so every repository that uses it is gated."
                );
            }
            for agent in &self.agent {
                say!("{}", printable(&agent.advice(context.home.path())));
            }
        })
    }
}

impl Host {
    fn answer(self, context: &Context, event: AgentEvent) -> Result<Answer> {
        let decision = hooks::decide(&context.home, self.agent, event, stdin());
        if let Decision::Warn(message) = &decision {
            note!("{}", printable(message));
        }
        context.show_json(&self.agent.reply(&decision)).map(|()| Answer::Yes)
    }
}
