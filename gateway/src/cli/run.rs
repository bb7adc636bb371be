//! `stillgreen run`, which starts, shows and ends Runs.

use stillgreen_ledger::{NewRun, PolicySource, Result, Run, workspace_id};
use stillgreen_protocol::{MissionId, RunId, SessionId, printable};

use super::{
    Answer, Context,
    delivery::Delivery,
    policy,
    terminal::{bold, dim, with_progress},
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Start a new Run in this worktree, and print its id
    Start(Start),
    /// List this Workspace's Runs
    List {
        /// List the Runs of every Workspace
        #[arg(long)]
        all: bool,
    },
    /// Show a Run and its events
    Show(Which),
    /// Declare that the worktree was changed, so that no earlier job or receipt counts
    Mutate(Which),
    /// End a Run without completing it
    Abandon(Which),
    /// Remove the Drydocks of ended Runs, unless they hold unsaved work; exits with 1 if one is kept
    Clean {
        /// [default: every ended Run of this Workspace]
        run: Option<RunId>,
        /// Let ignored files go too, such as build output
        #[arg(long)]
        discard_ignored: bool,
    },
    /// Read or seal a Run's receipt
    #[command(subcommand)]
    Delivery(Delivery),
}

#[derive(clap::Args)]
pub(super) struct Start {
    /// The commit that changes are counted from [default: the merge base with the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Give the Run a new worktree and branch, from --base or HEAD
    #[arg(long)]
    drydock: bool,
    /// Your own id for the larger piece of work
    #[arg(long, value_name = "ID")]
    mission: Option<MissionId>,
    /// Your own id for the agent's session
    #[arg(long, value_name = "ID")]
    session: Option<SessionId>,
}

#[derive(clap::Args)]
pub(super) struct Which {
    /// [default: this worktree's latest Run]
    pub run: Option<RunId>,
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        match self {
            Self::Start(start) => start.run(context),
            Self::List { all } => {
                let workspace = if all { None } else { Some(workspace_id(&context.repository()?)) };

                let ledger = context.home.existing_ledger()?;
                let runs = ledger.map(|it| it.runs().of_workspace(workspace)).transpose()?;
                context.show(&runs.unwrap_or_default(), |runs| {
                    runs.iter().for_each(|run| say!("{}", line(run)))
                })
            }
            Self::Show(which) => {
                let (ledger, run) = context.run(which.run.as_ref())?;
                let events = if context.json {
                    Vec::new()
                } else {
                    ledger.runs().events(&run.id, 0, i64::MAX)?
                };
                context.show(&run, |run| {
                    say!("{}", line(run));
                    say!(
                        "  base {:.12}, mission {}, session {}",
                        run.base_commit,
                        run.mission_id,
                        run.session_id
                    );
                    for event in events {
                        say!(
                            "  {:4} {} {} {}",
                            event.sequence,
                            dim(format!("{:.0}", event.created_at)),
                            event.kind,
                            event.subject_id
                        );
                    }
                })
            }
            Self::Mutate(which) => {
                let (ledger, run) = context.run(which.run.as_ref())?;
                context.show(&ledger.runs().mutate(&run.id)?, |run| {
                    say!("{} is now in mutation epoch {}", run.id, run.mutation_epoch)
                })
            }
            Self::Abandon(which) => {
                let (ledger, run) = context.run(which.run.as_ref())?;
                context
                    .show(&ledger.runs().abandon(&run.id)?, |run| say!("{} is abandoned", run.id))
            }
            Self::Clean { run, discard_ignored } => clean(context, run, discard_ignored),
            Self::Delivery(delivery) => delivery.run(context),
        }
    }
}

fn clean(context: &Context, run: Option<RunId>, discard_ignored: bool) -> Result<Answer> {
    let ledger = context.ledger()?;
    let cleaned = with_progress("Cleaning", || match run {
        Some(id) => {
            Ok(Vec::from_iter(ledger.runs().clean(&ledger.runs().get(&id)?, discard_ignored)))
        }
        None => ledger.runs().clean_ended(workspace_id(&context.repository()?), discard_ignored),
    })?;
    context.show(&cleaned, |all| {
        for it in all {
            match (&it.kept_because, &it.kept_branch) {
                (Some(why), _) => say!("kept {}: {why}", printable(&it.root)),
                (None, Some(branch)) => {
                    say!("removed {}; its commits are on {branch}", printable(&it.root))
                }
                (None, None) => say!("removed {}", printable(&it.root)),
            }
        }
        if all.is_empty() {
            say!("there is no Drydock to remove");
        }
    })?;
    Ok(cleaned.iter().all(|it| it.kept_because.is_none()).into())
}

fn line(run: &Run) -> String {
    format!(
        "{}  {:9}  {}  {}",
        run.id,
        run.state,
        dim(format!("{:.0}", run.created_at)),
        printable(&run.root)
    )
}

impl Start {
    fn run(self, context: &Context) -> Result<Answer> {
        let repository = context.repository()?;
        let ledger = context.home.ledger()?;
        policy::ask_if_changed(context, &ledger, &repository, &PolicySource::Worktree)?;
        let new = NewRun {
            base: self.base,
            mission: self.mission,
            session: self.session,
            ..NewRun::default()
        };
        let run = match self.drydock {
            true => with_progress("Checking out", || {
                ledger.runs().start_in_drydock(&repository, &context.home.drydocks()?, new)
            })?,
            false => ledger.runs().start(&repository, &new)?,
        };
        show_started(context, &run)
    }
}

/// Prints the Run's id, and where its worktree is if it has its own.
pub(super) fn show_started(context: &Context, run: &Run) -> Result<Answer> {
    let mut json = serde_json::json!(run);
    json["root"] = run.root.clone().into();
    context.show(&json, |_| {
        say!("{}", run.id);
        if let Some(branch) = &run.drydock_branch {
            note!(
                "{} cd {} {}",
                bold("next:"),
                printable(&run.root),
                dim(format!("# on the branch {branch}"))
            );
        }
    })
}
