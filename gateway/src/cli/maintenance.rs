//! `backup` and `prune`.

use std::path::PathBuf;

use serde_json::json;
use stillgreen_ledger::Result;
use stillgreen_protocol::RunId;

use super::{Answer, Context, terminal::with_progress};

#[derive(clap::Args)]
pub(super) struct Backup {
    /// The new file
    destination: PathBuf,
}

#[derive(clap::Args)]
pub(super) struct Prune {
    /// Also give up the final and pre-restore checkpoints of this Run, which must have ended
    #[arg(long)]
    run: Option<RunId>,
}

impl Backup {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let destination = std::path::absolute(self.destination)?;
        let ledger = context.ledger()?;
        let bytes = with_progress("Copying", || ledger.storage().back_up(&destination))?;
        context.show(&json!({ "bytes": bytes }), |_| {
            say!("wrote {bytes} bytes to {}", destination.display())
        })
    }
}

impl Prune {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let pruned =
            with_progress("Pruning", || context.ledger()?.storage().prune(self.run.as_ref()))?;
        context.show(&pruned, |it| {
            say!("deleted {} objects of {} bytes; every receipt is kept", it.objects, it.bytes)
        })
    }
}
