//! Gives up the stored content that nothing needs.

use serde::Serialize;
use stillgreen_protocol::Id;

use crate::{Kind, Ledger, Result, RunState, new_id};

#[derive(Debug, Serialize)]
pub struct Pruned {
    pub objects: i64,
    pub bytes: i64,
}

impl Ledger {
    /// Deletes every object that nothing needs. Naming an ended Run gives up its last checkpoints too.
    pub fn prune(&self, run: Option<&Id>) -> Result<Pruned> {
        const UNNEEDED: &str =
            "FROM objects WHERE sha256 NOT IN (SELECT sha256 FROM needed_objects)";
        self.write(|| {
            if let Some(run) = run
                && self.run(run)?.state == RunState::Open
            {
                return Err(Kind::Precondition
                    .because(format!("{run} is still open, and needs its checkpoints"))
                    .hint(format!("finish it, or run `stillgreen run abandon {run}`")));
            }
            insert!(self, "prunings", id = &new_id("pruning"), run_id = run)?;
            let totals = format!("SELECT count(*), coalesce(sum(length(content)), 0) {UNNEEDED}");
            let (objects, bytes) = self.first(&totals, &[])?.unwrap_or_default();
            // Pruning is how a user gets rid of content, so it must not linger in free pages.
            self.execute("PRAGMA secure_delete = ON", &[])?;
            self.execute(&format!("DELETE {UNNEEDED}"), &[])?;
            self.execute("PRAGMA incremental_vacuum", &[])?;
            Ok(Pruned { objects, bytes })
        })
    }
}
