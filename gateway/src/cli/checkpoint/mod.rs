//! `stillgreen checkpoint`, which takes, shows and restores states of the worktree.

mod show;

use std::{collections::HashMap, path::PathBuf};

use stillgreen_ledger::{Destination, Kind, PolicySource, Restoration, Result, Timeline};
use stillgreen_protocol::CheckpointId;
use stillgreen_worktree::Depth;

use super::{
    Answer, Context, consent,
    report::at_most,
    run::{Which, show_started},
    terminal::{READING, bold, dim, progress, with_progress},
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// List a Run's checkpoints, oldest first
    List(Which),
    /// Checkpoint the worktree and the index, and print the checkpoint's id
    Create,
    /// Print one file of a checkpoint: its very bytes, or safe text on a terminal
    Show {
        checkpoint: CheckpointId,
        /// From the top of the worktree, or from here if it starts with ./ or ../
        path: PathBuf,
    },
    /// Go back to the state before the last restore or change
    Undo(Confirmation),
    /// Reverse the last undo, or finish a restore that was cut short
    Redo(Confirmation),
    /// Bring the files and the index back to a checkpoint; no branch moves
    Rewind {
        checkpoint: CheckpointId,
        #[command(flatten)]
        confirmation: Confirmation,
    },
    /// Start a new Run in a new worktree that holds a checkpoint
    Fork {
        checkpoint: CheckpointId,
        #[command(flatten)]
        confirmation: Confirmation,
    },
}

#[derive(clap::Args)]
pub(super) struct Confirmation {
    /// Go ahead without asking
    #[arg(long, short)]
    yes: bool,
}

impl Confirmation {
    fn require(&self, question: &str) -> Result<()> {
        match if self.yes { Some(true) } else { consent::typed_yes(question)? } {
            Some(true) => Ok(()),
            Some(false) => Err(consent::declined()),
            None => Err(Kind::Precondition
                .because("that was a preview: there is no terminal to ask at")
                .hint("add --yes to go ahead")),
        }
    }
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        match self {
            Self::List(which) => {
                let (ledger, run) = context.run_or_former(which.run.as_ref())?;
                context.show(&ledger.checkpoints().timeline(&run.id)?, list)
            }
            Self::Create => {
                let (repository, ledger) = (context.repository()?, context.home.ledger()?);
                let run = ledger.runs().find_or_start(&repository, &PolicySource::Worktree)?;
                let checkpoint = with_progress(READING, || {
                    ledger.runs().open(&run.id)?.checkpoint(Depth::Fresh)
                })?;
                if !checkpoint.incomplete_reason_sha256.is_empty() {
                    at_most(
                        ledger
                            .checkpoints()
                            .contents(&checkpoint)?
                            .gaps
                            .iter()
                            .map(ToString::to_string),
                        "gaps",
                    )
                    .for_each(|it| note!("{it}"));
                }
                context.show(&checkpoint, |it| say!("{}", it.id))
            }
            Self::Show { checkpoint, path } => show::run(context, checkpoint, &path),
            Self::Undo(confirmation) => restore(context, Destination::Undo, &confirmation),
            Self::Redo(confirmation) => restore(context, Destination::Redo, &confirmation),
            Self::Rewind { checkpoint, confirmation } => {
                restore(context, Destination::Checkpoint(checkpoint), &confirmation)
            }
            Self::Fork { checkpoint, confirmation } => {
                let ledger = context.ledger()?;
                let checkpoint =
                    ledger.checkpoints().in_repository(&context.repository()?, &checkpoint)?;
                let changes = ledger.checkpoints().contents(&checkpoint)?.changes;
                note!(
                    "{}",
                    bold(format!(
                        "A new worktree and branch will hold {:.7} with these changes:",
                        checkpoint.base_commit
                    ))
                );
                at_most(changes.iter().map(|it| it.path.to_string()), "files")
                    .for_each(|it| note!("{it}"));
                confirmation.require("Fork?")?;
                let fork = with_progress("Forking", || {
                    ledger.runs().fork(&checkpoint, &context.home.drydocks()?)
                })?;
                fork.left_out.iter().for_each(|path| {
                    note!("left out: {path} is a repository of its own, or was not stored")
                });
                describe_omissions(&fork.not_restored);
                show_started(context, &fork.run)
            }
        }
    }
}

fn restore(
    context: &Context,
    destination: Destination,
    confirmation: &Confirmation,
) -> Result<Answer> {
    let (repository, ledger) = (context.repository()?, context.ledger()?);
    let confirm = |preview: &Restoration| {
        describe(preview);
        confirmation.require("Restore?")
    };
    let restored = match &destination {
        Destination::Checkpoint(id) if ledger.runs().find_open(&repository)?.is_none() => {
            let bar = progress("Restoring");
            ledger
                .checkpoints()
                .rewind_in_new_run(&repository, id, |it| bar.suspend(|| confirm(it)))?
        }
        _ => {
            let mut open_run = ledger.runs().open(&context.run(None)?.1.id)?;
            if confirmation.yes {
                let bar = progress("Restoring");
                open_run.restore_at_once(&destination, |it| bar.suspend(|| describe(it)))?
            } else {
                let preview = with_progress(READING, || open_run.restore(&destination, None))?;
                confirm(&preview)?;
                let expected = Some(&preview.current_checkpoint_id);
                with_progress("Restoring", || open_run.restore(&destination, expected))?
            }
        }
    };
    context.show(&restored, |it| {
        let extent = if it.not_restored.is_empty() { "" } else { " in part" };
        say!(
            "restored {}{extent}; the state before is kept as {}",
            it.target_checkpoint_id,
            it.current_checkpoint_id
        )
    })
}

fn describe(restoration: &Restoration) {
    let Restoration { target_checkpoint_id, files, index_changes, left_alone, cautions, .. } =
        restoration;
    note!(
        "{}",
        bold(format!(
            "To restore {target_checkpoint_id} (files: {}, index entries: {index_changes})",
            files.len()
        ))
    );
    let changes =
        at_most(files.iter().map(|it| format!("{:8} {}", it.difference, it.path)), "files");
    changes
        .chain(at_most(left_alone.iter().map(|it| dim(format!("left     {it}"))), "left alone"))
        .for_each(|it| note!("{it}"));
    describe_omissions(&restoration.not_restored);
    cautions.iter().for_each(|it| note!("{} {it}", bold("note:")));
}

fn describe_omissions(omissions: &[String]) {
    let lines = omissions.iter().map(|it| format!("{} {it}", bold("cannot restore")));
    at_most(lines, "that cannot be restored").for_each(|it| note!("{it}"));
}

fn list(timeline: &Timeline) {
    let mut remarks: HashMap<&CheckpointId, Vec<String>> = HashMap::new();
    for receipt in &timeline.receipts {
        remarks
            .entry(&receipt.final_checkpoint_id)
            .or_default()
            .push(receipt.receipt_status.to_string());
    }
    for restore in &timeline.restores {
        remarks
            .entry(&restore.from_checkpoint_id)
            .or_default()
            .push(format!("before {}", restore.kind));
    }
    for checkpoint in &timeline.checkpoints {
        let mut remarks = remarks.remove(&checkpoint.id).unwrap_or_default();
        remarks.dedup();
        remarks
            .extend((!checkpoint.incomplete_reason_sha256.is_empty()).then(|| "incomplete".into()));
        let when = dim(format!("{:.0}  HEAD {:.7}", checkpoint.created_at, checkpoint.head_commit));
        say!("{}", format!("{}  {when}  {}", checkpoint.id, remarks.join(", ")).trim_end());
    }
    timeline.caution().iter().for_each(|it| note!("{it}"));
}
