//! The operations on a ledger: they join what a worktree shows with what the schema stores.
//!
//! They run over any SQLite binding, through [`Db`], so the command line, the gateway and the
//! extension all call the same code.

#[macro_use]
mod db;

mod account;
mod adoption;
mod approvals;
mod attempts;
mod attestable;
mod audit;
mod bindings;
mod build_caches;
mod checkpoints;
mod consents;
mod drydocks;
mod error;
mod events;
mod explore;
mod finish;
mod format;
mod handoff;
mod history;
mod ids;
mod intents;
mod jobs;
mod leases;
mod location;
mod migration;
mod objects;
mod output;
mod overview;
mod policy;
mod prune;
mod record;
mod reports;
mod reruns;
mod restore;
mod reuse;
mod rows;
mod runners;
mod runs;
mod secrets;
mod timeline;
mod workbench;

use std::path::PathBuf;

pub use account::{Account, ChangedSince, CitedJob, verdict_in_words};
pub use adoption::Adopted;
pub use approvals::Terms;
pub use attempts::{Attempt, Outcome, Step};
pub use attestable::Attestable;
pub use audit::{Audit, Fault};
pub use checkpoints::CheckpointRow;
pub use db::{Db, EachRow, Names};
pub use drydocks::*;
pub use error::{Error, Kind, Result};
pub use events::Event;
pub use handoff::HandoffFormat;
pub use history::{Filter, ReceiptPages};
pub use ids::{new_id, now, random_bytes};
pub use intents::IntentState;
pub use jobs::{Job, JobEnd, JobStart};
pub use location::require_outside;
pub use output::*;
pub use overview::Overview;
pub use policy::{PolicySource, PolicyState, StoredCheck, named_check};
pub use prune::Pruned;
pub use record::Recorded;
pub use reports::{Looks, no_receipt};
pub use restore::*;
pub use runners::RunnerLock;
pub use runs::{NewRun, Run, RunState, no_run, workspace_id};
pub use secrets::*;
pub use stillgreen_sql::Value;
pub use timeline::{RestoreKind, Timeline};
pub use workbench::Workbench;

/// One connection to a ledger.
pub struct Ledger {
    db: Box<dyn Db>,
    /// `None` for a database in memory.
    file: Option<PathBuf>,
    cache: Option<PathBuf>,
}

impl Ledger {
    /// `cache` is a folder for what may be forgotten. Nothing is read or checked yet.
    pub fn new(db: impl Db + 'static, file: Option<PathBuf>, cache: Option<PathBuf>) -> Self {
        Self { db: Box::new(db), file, cache }
    }

    /// For a process that is about to end. Freeing the parsed schema would take a millisecond.
    pub fn close_at_exit(self) {
        self.db.settle();
        std::mem::forget(self);
    }
}
