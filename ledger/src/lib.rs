//! A ledger, by area. Each operation joins what a worktree shows with what the schema stores.
//!
//! The operations run over any SQLite binding, through [`Connection`], so the command line, the
//! gateway and the extension all call the same code. No SQL leaves this crate: each area keeps its
//! own in a `queries.sql`.

#[macro_use]
mod next_step;
#[macro_use]
mod storage;

mod audit;
mod checkpoints;
mod error;
mod explain;
pub mod files;
#[cfg(feature = "home")]
mod home;
mod ids;
mod jobs;
mod policy;
mod publication;
mod receipts;
mod runs;
mod tokens;

use std::path::PathBuf;

pub use stillgreen_sql::Value;

#[cfg(feature = "home")]
pub use self::home::{Home, variable};
use self::storage::Db;
pub use self::{
    audit::{Audit, Fault},
    checkpoints::*,
    error::{Error, Kind, Result},
    explain::*,
    ids::{new_id, now, random_bytes, unique_name},
    jobs::*,
    next_step::{Hint, NextStep, Surface},
    policy::{PolicySource, PolicyState, StoredCheck, named_check},
    publication::*,
    receipts::*,
    runs::*,
    storage::*,
    tokens::*,
};

/// One connection to a ledger. Its methods lead to the areas, which have the operations.
pub struct Ledger {
    db: Db,
    /// A database in memory has no file.
    file: Option<PathBuf>,
    /// A folder for what may be forgotten.
    cache: Option<PathBuf>,
}

impl Ledger {
    /// Reads and checks nothing yet.
    pub fn new(
        connection: impl Connection + 'static,
        file: Option<PathBuf>,
        cache: Option<PathBuf>,
    ) -> Self {
        Self { db: Db::new(connection), file, cache }
    }
}

macro_rules! areas {
    ($($(#[$doc:meta])* $method:ident -> $area:ident,)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[allow(dead_code, reason = "an area need not call another")]
        pub struct $area<'a> {
            ledger: &'a Ledger,
            db: &'a Db,
        }

        impl Ledger {
            $(#[$doc])*
            pub fn $method(&self) -> $area<'_> {
                $area { ledger: self, db: &self.db }
            }
        }
    )+};
}

areas! {
    /// Starts, finds and ends Runs, and makes their Drydocks.
    runs -> Runs,
    /// Which policy a worktree is under, and who accepted it.
    policies -> Policies,
    /// The jobs' rows and their output. Running them is the caller's business.
    jobs -> Jobs,
    /// Seals receipts, and reads them as they stand now.
    receipts -> Receipts,
    /// The stored states of worktrees, and the ways back to them.
    checkpoints -> Checkpoints,
    /// Intents, their approvals and leases, and the journal of each attempt.
    publications -> Publications,
    /// What each bearer token allows.
    tokens -> Tokens,
    /// Checks the whole ledger again.
    auditor -> Auditor,
    /// Puts a report into words.
    explainer -> Explainer,
    /// File contents and job output, by digest.
    objects -> Objects,
    /// The database as a whole: its schema, its migrations, pruning and backups.
    storage -> Storage,
}
