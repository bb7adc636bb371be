//! The tables whose rows have events, and how those are chained.

use std::sync::LazyLock;

use serde::de::IgnoredAny;
use stillgreen_protocol::{Backend, CommitId, Digest, Hasher, Invalid, Time, check_id, parse_json};

use crate::{
    Value, receipts,
    schema::FORMATS,
    tables::{Table, tables},
};

pub struct Fact {
    pub table: &'static str,
    pub event_type: String,
    pub source: &'static str,
    /// The column that names the event's subject.
    pub subject: &'static str,
    /// The column that names the Run, if the fact belongs to one.
    pub run: Option<&'static str>,
    pub columns: Vec<&'static str>,
}

pub const RECEIPTS: &str = "standard_code_deliveries";

/// Every other table is in the chain. These are the chain itself, and what is known by its digest.
const UNCHAINED: &[&str] = &["events", "objects", "object_links"];

/// The table, its event's type and source, and the column of its subject. For a table that is not
/// listed they are `TABLE.added`, the table, and its first column.
const EVENT_NAMES: &[[&str; 4]] = &[
    ["ledger_formats", "ledger.formatted", "ledger", "version"],
    ["policy_checks", "policy.check_defined", "policy", "policy_sha256"],
    ["policies", "policy.defined", "policy", "policy_sha256"],
    ["policy_acceptances", "policy.accepted", "policy", "policy_sha256"],
    ["runs", "run.started", "run", "id"],
    ["run_bindings", "run.bound", "run", "run_id"],
    ["checkpoints", "checkpoint.created", "checkpoint", "id"],
    ["jobs", "job.started", "job", "id"],
    ["job_results", "job.ended", "job", "job_id"],
    [RECEIPTS, "standard_code.delivery_recorded", "standard_code_delivery", "id"],
    ["tested_trees", "standard_code.tree_noted", "tested_tree", "receipt_id"],
    ["restores", "restore.started", "restore", "id"],
    ["restore_endings", "restore.ended", "restore", "restore_id"],
    ["run_endings", "run.ended", "run", "run_id"],
    ["prunings", "ledger.pruned", "ledger", "id"],
    ["tokens", "token.created", "token", "id"],
    ["token_revocations", "token.revoked", "token", "token_id"],
    ["intents", "publication.planned", "publication", "intent_sha256"],
    ["leases", "publication.leased", "publication", "id"],
    ["approvals", "publication.approved", "publication", "intent_sha256"],
    ["attempts", "publication.reserved", "publication", "id"],
    ["attempt_steps", "publication.stepped", "publication", "attempt_id"],
];

pub static FACTS: LazyLock<Vec<Fact>> = LazyLock::new(|| {
    let all_tables = FORMATS.iter().flat_map(|format| tables(format.tables));
    all_tables.filter_map(|table| Fact::of(&table)).collect()
});

impl Fact {
    pub(crate) fn of(Table { name, columns, .. }: &Table) -> Option<Self> {
        if UNCHAINED.contains(name) {
            return None;
        }
        let (event_type, source, subject) = match EVENT_NAMES.iter().find(|it| it[0] == *name) {
            Some(&[_, event_type, source, subject]) => (event_type.to_owned(), source, subject),
            None => (format!("{name}.added"), *name, columns[0]),
        };
        let run_column = if *name == "runs" { "id" } else { "run_id" };
        let run = columns.contains(&run_column).then_some(run_column);
        Some(Self { table: name, event_type, source, subject, run, columns: columns.clone() })
    }

    /// Checks a row, given in the order of its columns, and returns the digest for its event.
    pub fn digest(&self, row: &[Value]) -> Result<Digest, Invalid> {
        if row.len() != self.columns.len() {
            return Err(Invalid::mismatch("the number of columns", self.columns.len(), row.len()));
        }
        let in_table = |broken| Invalid(format!("{}.{broken}", self.table));
        let mut hasher = Hasher::default();
        if self.table == RECEIPTS {
            // The receipt's own digest covers every column.
            hasher.add(receipts::check_row(&self.columns, row).map_err(in_table)?);
            return Ok(hasher.finish());
        }
        for (column, value) in self.columns.iter().zip(row) {
            check_kind(column, value)
                .map_err(|broken| in_table(Invalid(format!("{column}: {broken}"))))?;
            let (tag, bytes): (u8, &[u8]) = match value {
                Value::Null => (0, &[]),
                Value::Integer(number) => (1, &number.to_be_bytes()),
                Value::Real(number) => (2, &number.to_be_bytes()),
                Value::Text(bytes) => (3, bytes),
                Value::Blob(bytes) => (4, bytes),
            };
            hasher.add([tag]);
            hasher.add_sized(bytes);
        }
        Ok(hasher.finish())
    }
}

/// A row can never be mended, so one that no receipt could cite must not get in.
fn check_kind(column: &str, value: &Value) -> Result<(), Invalid> {
    if !matches!(value, Value::Text(_)) {
        return Ok(());
    }
    let text = value.text()?;
    match (column, column.rsplit('_').next().unwrap_or_default()) {
        ("gaps_json" | "intents_json", _) => parse_json::<Vec<Digest>>(text.as_bytes()).map(drop),
        ("disturbed_json", _) => parse_json::<Vec<String>>(text.as_bytes()).map(drop),
        ("backend", _) => text.parse::<Backend>().map(drop),
        (_, "id") => check_id(text),
        (_, "sha256") => text.parse::<Digest>().map(drop),
        (_, "commit" | "tree") => text.parse::<CommitId>().map(drop),
        (_, "at") => text.parse::<Time>().map(drop),
        (_, "json") => parse_json::<IgnoredAny>(text.as_bytes()).map(drop),
        _ => Ok(()),
    }
}

/// An event's link in the chain. Its other columns follow from the fact and from the order.
pub fn chain(previous: Option<Digest>, event_type: &str, fact: Digest) -> Digest {
    let previous = previous.map_or([0; 32], |digest| digest.0);
    Digest::of_sized([&previous, event_type.as_bytes(), &fact.0])
}
