//! Replays the events in order: each must link to the one before, and take the next row and the
//! next sequence number.

use std::{collections::HashMap, mem};

use stillgreen_protocol::{Digest, Invalid};
use stillgreen_sql::{FACTS, RECEIPTS, Value, chain};

use super::{Audit, same};
use crate::{Ledger, Result};

/// An event that holds its place in the chain, and has yet to be held against its row.
pub(super) struct Event {
    /// Counts the events from 1.
    pub number: i64,
    /// The position of the event's fact in [`FACTS`].
    pub fact: usize,
    pub row: i64,
    pub fact_sha256: Digest,
    pub run: Value<'static>,
    pub sequence: Value<'static>,
    pub source: Value<'static>,
    pub subject: Value<'static>,
    pub created_at: Value<'static>,
    /// The last rows of `run_bindings`, `job_results` and `schema_versions` that came before it.
    pub rows_until: [i64; 3],
}

pub(super) struct Chain {
    /// For each of [`FACTS`], the last rowid that has had its event.
    rows_seen: Vec<i64>,
    /// The last sequence number of each Run.
    sequences: HashMap<Vec<u8>, i64>,
}

impl Chain {
    pub(super) fn new() -> Self {
        Self { rows_seen: vec![0; FACTS.len()], sequences: HashMap::new() }
    }

    /// `None` for an event that breaks the chain, which is noted as a fault.
    pub(super) fn step(&mut self, cells: &[Value], audit: &mut Audit) -> Result<Option<Event>> {
        let cells: &[Value; 10] =
            cells.try_into().map_err(|_| Invalid("the table events has other columns".into()))?;
        let [position, .., link] = cells;
        audit.events += 1;
        let previous = mem::replace(&mut audit.head, link.parse().ok());
        let event = self.link(audit.events, previous, cells);
        let event =
            event.map_err(|broken| audit.note("chain", format!("event {position}"), broken)).ok();
        audit.receipts +=
            i64::from(event.as_ref().is_some_and(|it| FACTS[it.fact].table == RECEIPTS));
        Ok(event)
    }

    fn link(
        &mut self,
        number: i64,
        previous: Option<Digest>,
        cells: &[Value; 10],
    ) -> Result<Event, Invalid> {
        let [_, run, sequence, kind, source, subject, row, fact_sha256, created_at, link] = cells;
        let fact = FACTS.iter().position(|fact| *kind == (&fact.event_type).into());
        let fact = fact.ok_or_else(|| Invalid(format!("its type {kind} is unknown")))?;
        let next_row = mem::replace(&mut self.rows_seen[fact], row.integer()?) + 1;
        let next_sequence = match run {
            Value::Null => None,
            run => Some(
                self.sequences.insert(run.bytes()?.to_vec(), sequence.integer()?).unwrap_or(0) + 1,
            ),
        };
        let fact_sha256 = fact_sha256.parse()?;
        same("chain_sha256", &chain(previous, &FACTS[fact].event_type, fact_sha256).into(), link)?;
        same("fact_row", &next_row.into(), row)?;
        same("sequence", &next_sequence.into(), sequence)?;

        let seen = |table| {
            FACTS.iter().position(|it| it.table == table).map_or(0, |at| self.rows_seen[at])
        };
        let [run, sequence, source, subject, created_at] =
            [run, sequence, source, subject, created_at].map(|it| it.clone().into_owned());
        let rows_until = ["run_bindings", "job_results", "schema_versions"].map(seen);
        Ok(Event {
            number,
            fact,
            row: next_row,
            fact_sha256,
            run,
            sequence,
            source,
            subject,
            created_at,
            rows_until,
        })
    }

    /// Call it once every event has been replayed.
    pub(super) fn note_rows_without_events(self, ledger: &Ledger, audit: &mut Audit) -> Result<()> {
        for (fact, seen) in FACTS.iter().zip(self.rows_seen) {
            let query = format!("SELECT rowid FROM {} WHERE rowid > ? OR rowid < 1", fact.table);
            for row in ledger.db.all::<i64>(&query, values![seen])? {
                audit.note("row", format!("{} row {row}", fact.table), "it has no event");
            }
        }
        Ok(())
    }
}
