//! Holds each event against its row, and each receipt against the ledger as it was at the time.

use stillgreen_protocol::Invalid;
use stillgreen_sql::{
    FACTS, Fact, RECEIPTS, Value, parsed_evidence, parsed_receipt, receipt_column, template,
};

use super::{Fault, MAX_FAULTS, chain::Event, same};
use crate::{Ledger, Result};

pub(super) struct RowCheck<'a> {
    ledger: &'a Ledger,
    /// For each of [`FACTS`], the query for one row.
    row_queries: Vec<String>,
    evidence_query: String,
    /// Each with the number of its event.
    pub faults: Vec<(i64, Fault)>,
}

impl<'a> RowCheck<'a> {
    pub(super) fn new(ledger: &'a Ledger) -> Self {
        let row_query = |fact: &Fact| format!("SELECT * FROM {} WHERE rowid = ?", fact.table);
        Self {
            ledger,
            row_queries: FACTS.iter().map(row_query).collect(),
            evidence_query: template::evidence(["?1", "?2", "?3"], ["?4", "?5", "?6"]),
            faults: Vec::new(),
        }
    }

    pub(super) fn check(&mut self, events: &[Event]) -> Result<()> {
        for event in events {
            let fact = &FACTS[event.fact];
            let mut verdict = Err(("row", Invalid("it has an event, but has been deleted".into())));
            self.ledger.db.each(&self.row_queries[event.fact], values![event.row], |cells| {
                verdict = check_row(fact, cells, event).map_err(|broken| ("row", broken));
                if verdict.is_ok() && fact.table == RECEIPTS {
                    let payload = cell(fact, cells, "payload_json");
                    verdict =
                        self.check_receipt(payload, event)?.map_err(|broken| ("receipt", broken));
                }
                Ok(())
            })?;
            if let Err((kind, Invalid(problem))) = verdict
                && self.faults.len() < MAX_FAULTS
            {
                let subject = format!("{} row {}", fact.table, event.row);
                self.faults.push((event.number, Fault { kind, subject, problem }));
            }
        }
        Ok(())
    }

    fn check_receipt(&self, payload: &Value, event: &Event) -> Result<Result<(), Invalid>> {
        let receipt = parsed_receipt(payload.bytes()?)?;
        let [bindings_until, results_until, schemas_until] = event.rows_until;
        let parameters = values![
            &receipt.binding.run_id,
            &receipt.final_checkpoint.id,
            receipt_column(&receipt, "job_ids_json")?,
            bindings_until,
            results_until,
            schemas_until,
        ];
        let align = |rows: &Value| parsed_evidence(rows)?.check_alignment(&receipt);
        let mut verdict = None;
        self.ledger.db.each(&self.evidence_query, parameters, |evidence| {
            verdict = Some(align(&evidence[0]));
            Ok(())
        })?;
        let verdict = verdict.unwrap_or_else(|| align(&Value::Null));
        Ok(verdict
            .and_then(|()| same("event_sequence", &event.sequence, &receipt.event_sequence.into())))
    }
}

fn check_row(fact: &Fact, cells: &[Value], event: &Event) -> Result<(), Invalid> {
    if fact.digest(cells)? != event.fact_sha256 {
        return Err(Invalid("it has been rewritten since its event".into()));
    }
    let subject = match cell(fact, cells, fact.subject) {
        Value::Integer(number) => &number.to_string().into(),
        other => other,
    };
    let run = fact.run.map_or(&Value::Null, |it| cell(fact, cells, it));
    same("its event's subject_id", subject, &event.subject)?;
    same("its event's source", &fact.source.into(), &event.source)?;
    same("its event's run_id", run, &event.run)?;
    same("its event's created_at", cell(fact, cells, "created_at"), &event.created_at)
}

fn cell<'a>(fact: &Fact, cells: &'a [Value<'a>], column: &str) -> &'a Value<'a> {
    let position = fact.columns.iter().position(|it| *it == column);
    position.and_then(|at| cells.get(at)).unwrap_or(&Value::Null)
}
