//! Checks a whole ledger again: its file, its schema, its chain, its receipts and its objects.

mod chain;
mod objects;
mod rows;

use std::{
    iter, mem,
    sync::{
        Mutex,
        mpsc::{self, TrySendError},
    },
    thread,
};

use serde::Serialize;
use stillgreen_protocol::{Digest, Invalid};
use stillgreen_sql::{Schema, Value};

use self::{
    chain::{Chain, Event},
    rows::RowCheck,
};
use crate::{Auditor, Kind, Ledger, Result};

/// A ledger this broken needs no longer a list.
const MAX_FAULTS: usize = 1000;
const EVENTS_PER_BATCH: usize = 256;

#[derive(Debug, Default, Serialize)]
pub struct Audit {
    pub sound: bool,
    /// The last link of the chain. Keep it elsewhere, and a later audit can prove that it is still
    /// there.
    pub head: Option<Digest>,
    pub events: i64,
    pub receipts: i64,
    pub faults: Vec<Fault>,
}

#[derive(Debug, Serialize)]
pub struct Fault {
    /// `file`, `schema`, `chain`, `row`, `receipt` or `object`.
    pub kind: &'static str,
    pub subject: String,
    pub problem: String,
}

impl Audit {
    fn note(&mut self, kind: &'static str, subject: impl ToString, problem: impl ToString) {
        if self.faults.len() < MAX_FAULTS {
            self.faults.push(Fault {
                kind,
                subject: subject.to_string(),
                problem: problem.to_string(),
            });
        }
    }
}

impl Auditor<'_> {
    /// `helpers` are further connections to the same file, which share the work.
    /// `expected` is a head from an earlier audit. `progress` hears of steps done, out of how many.
    pub fn audit(
        &self,
        expected: Option<Digest>,
        helpers: Vec<Ledger>,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<Audit> {
        let mut audit = Audit::default();
        // The other checks read through the indexes, and prove nothing if those are damaged.
        for problem in self.file_faults()? {
            audit.note("file", "the database", problem);
        }
        if !audit.faults.is_empty() {
            return Ok(audit);
        }
        self.db.read(|| {
            let schema = Schema::current();
            let version = self.ledger.storage().stored_version(schema)?;
            for fault in self.ledger.storage().schema_faults(version, schema)? {
                audit.note("schema", "sqlite_schema", fault);
            }
            if !version.is_that_of(schema) {
                return if audit.faults.is_empty() { Err(version.outdated()) } else { Ok(audit) };
            }
            let checked = self
                .audit_events(helpers, &mut audit, progress)
                .and_then(|()| self.audit_objects(&mut audit));
            match checked {
                // With a table missing or altered, reading on is impossible.
                Err(error) if !audit.faults.is_empty() => {
                    audit.note("schema", "sqlite_schema", error.message)
                }
                other => other?,
            }
            if let Some(head) = expected
                && !self.db.exists(query!("event_with_link"), values![head])?
            {
                audit.note(
                    "chain",
                    head,
                    "the expected head is not in the chain: history was cut or rewritten",
                );
            }
            audit.sound = audit.faults.is_empty();
            Ok(audit)
        })
    }

    /// What SQLite's own integrity check finds.
    fn file_faults(&self) -> Result<Vec<String>> {
        match self.db.all::<String>("PRAGMA main.integrity_check", &[]) {
            Ok(lines) => Ok(lines.into_iter().filter(|line| line != "ok").collect()),
            Err(error) if error.kind == Kind::Damaged => Ok(vec![error.message]),
            Err(error) => Err(error),
        }
    }

    /// This connection replays the chain. The helpers hold its events against their rows, and so
    /// does this one whenever they are behind. They begin to read later, so they see every row.
    fn audit_events(
        &self,
        helpers: Vec<Ledger>,
        audit: &mut Audit,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<()> {
        let total = self.db.first(query!("event_count"), &[])?.unwrap_or(0);
        let (sender, batches) = mpsc::sync_channel::<Vec<Event>>(2 * helpers.len());
        let batches = &Mutex::new(batches);
        thread::scope(|scope| {
            let help = |helper: Ledger| {
                scope.spawn(move || {
                    let mut rows = RowCheck::new(&helper);
                    let next = || batches.lock().expect("receiving does not panic").recv().ok();
                    helper
                        .db
                        .read(|| iter::from_fn(next).try_for_each(|batch| rows.check(&batch)))?;
                    Ok(rows.faults)
                })
            };
            let helping: Vec<_> = helpers.into_iter().map(help).collect();

            let (mut chain, mut rows, mut batch) =
                (Chain::new(), RowCheck::new(self.ledger), Vec::new());
            let replayed = self.db.each(query!("events"), &[], |event| {
                batch.extend(chain.step(event, audit)?);
                if batch.len() < EVENTS_PER_BATCH {
                    return Ok(());
                }
                progress(audit.events as u64, total);
                match sender.try_send(mem::take(&mut batch)) {
                    Err(TrySendError::Full(own) | TrySendError::Disconnected(own)) => {
                        rows.check(&own)
                    }
                    Ok(()) => Ok(()),
                }
            });
            drop(sender);
            replayed.and_then(|()| rows.check(&batch))?;

            let mut faults = rows.faults;
            for helper in helping {
                let found: Result<_> = helper.join().expect("auditing does not panic");
                faults.extend(found?);
            }
            faults.sort_by_key(|(position, _)| *position);
            faults.into_iter().for_each(|(_, it)| audit.note(it.kind, it.subject, it.problem));
            chain.note_rows_without_events(self.ledger, audit)
        })
    }
}

fn same(what: &str, expected: &Value, actual: &Value) -> Result<(), Invalid> {
    if expected == actual { Ok(()) } else { Err(Invalid::mismatch(what, expected, actual)) }
}
