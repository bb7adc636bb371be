//! Gives up the stored content that nothing needs.

use serde::Serialize;
use stillgreen_protocol::RunId;

use crate::{Kind, Result, RunState, Storage, unique_name};

#[derive(Debug, Serialize)]
pub struct Pruned {
    pub objects: i64,
    pub bytes: i64,
}

impl Storage<'_> {
    /// Deletes every object that nothing needs. Naming an ended Run gives up its last checkpoints
    /// too.
    pub fn prune(&self, run: Option<&RunId>) -> Result<Pruned> {
        self.db.write(|| {
            if let Some(run) = run
                && self.ledger.runs().get(run)?.state == RunState::Open
            {
                return Err(Kind::Precondition
                    .because(format!("{run} is still open, and needs its checkpoints"))
                    .hint(format!("finish it, or run `stillgreen run abandon {run}`")));
            }
            insert!(self.db, "prunings", id = &unique_name("pruning"), run_id = run)?;
            let (objects, bytes) =
                self.db.first(query!("unneeded_objects"), &[])?.unwrap_or_default();
            // Pruning is how a user gets rid of content, so it must not linger in free pages.
            self.db.execute("PRAGMA secure_delete = ON", &[])?;
            self.db.execute(query!("delete_unneeded_objects"), &[])?;
            self.db.execute("PRAGMA incremental_vacuum", &[])?;
            Ok(Pruned { objects, bytes })
        })
    }
}
