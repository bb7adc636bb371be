//! Receipts as the triggers see them.

use std::{cell::RefCell, rc::Rc};

use stillgreen_protocol::{Evidence, Invalid, Receipt, ReceiptDraft, parse_json};

use crate::Value;

/// A larger receipt is let go at once, not held until the next one comes.
const LARGEST_REMEMBERED: usize = 8 << 20;

thread_local! {
    /// Storing one receipt asks about the same bytes some twenty times.
    static LAST: RefCell<Option<Rc<Receipt>>> = const { RefCell::new(None) };
    /// Sealing and its guard each gather the evidence, and as a rule get the same bytes.
    static LAST_EVIDENCE: RefCell<Option<(Vec<u8>, Rc<Evidence>)>> = const { RefCell::new(None) };
}

pub fn parsed_receipt(json: &[u8]) -> Result<Rc<Receipt>, Invalid> {
    match LAST.with_borrow(|last| last.clone().filter(|it| it.json().as_bytes() == json)) {
        Some(receipt) => Ok(receipt),
        None => Receipt::parse(json).map(remember),
    }
}

fn remember(receipt: Receipt) -> Rc<Receipt> {
    let receipt = Rc::new(receipt);
    LAST.set(Some(Rc::clone(&receipt)).filter(|it| it.json().len() <= LARGEST_REMEMBERED));
    receipt
}

/// Reads the JSON that [`template::evidence`](crate::template::evidence) selects.
pub fn parsed_evidence(json: &Value) -> Result<Rc<Evidence>, Invalid> {
    if *json == Value::Null {
        return Err(Invalid("run_id: the ledger has no such Run".into()));
    }
    let json = json.bytes()?;
    LAST_EVIDENCE.with_borrow_mut(|last| match last {
        Some((known, evidence)) if known == json => Ok(Rc::clone(evidence)),
        _ => Ok(Rc::clone(&last.insert((json.to_vec(), Rc::new(parse_json(json)?))).1)),
    })
}

pub(crate) fn seal(
    rows: &Value,
    draft: impl FnOnce() -> Result<ReceiptDraft, Invalid>,
) -> Result<Rc<Receipt>, Invalid> {
    parsed_evidence(rows)?.seal(draft()?).map(remember)
}

/// What a column of `standard_code_deliveries` must hold; or, for `job_ids_json`, the jobs cited.
pub fn receipt_column<'a>(receipt: &'a Receipt, column: &str) -> Result<Value<'a>, Invalid> {
    let binding = &receipt.binding;
    Ok(match column {
        "id" => (&receipt.id).into(),
        "operation_key_digest" => receipt.operation_key_sha256.into(),
        "request_fingerprint" => receipt.request_fingerprint.into(),
        "protocol_version" => receipt.protocol_version.as_str().into(),
        "run_id" => (&binding.run_id).into(),
        "mission_id" => (&binding.mission_id).into(),
        "session_id" => (&binding.session_id).into(),
        "source_workspace_id" => (&binding.source_workspace_id).into(),
        "drydock_workspace_id" => (&binding.drydock_workspace_id).into(),
        "drydock_id" => (&binding.drydock_id).into(),
        "drydock_generation" => binding.drydock_generation.into(),
        "receipt_status" => receipt.receipt_status.as_str().into(),
        "final_checkpoint_id" => (&receipt.final_checkpoint.id).into(),
        "revision_sha256" => receipt.final_checkpoint.revision_sha256.into(),
        "diff_sha256" => receipt.diff.sha256.into(),
        "receipt_sha256" => (&receipt.receipt_sha256).into(),
        "payload_json" => receipt.json().into(),
        "event_sequence" => receipt.event_sequence.into(),
        "created_at" => receipt.created_at.into(),
        "job_ids_json" => {
            let ids: Vec<&str> = receipt.verifications.iter().map(|job| &*job.job_id).collect();
            serde_json::to_string(&ids).expect("they are strings").into()
        }
        _ => return Err(Invalid(format!("a receipt has no column {}", Value::from(column)))),
    })
}

/// Checks that a row's columns are its payload's, and returns the receipt's digest.
pub(crate) fn check_row(columns: &[&str], row: &[Value]) -> Result<String, Invalid> {
    let cells = || columns.iter().zip(row);
    let payload = cells().find(|(column, _)| **column == "payload_json").map(|cell| cell.1);
    let receipt = parsed_receipt(payload.unwrap_or(&Value::Null).bytes()?)
        .map_err(|broken| Invalid(format!("payload_json: {broken}")))?;
    for (column, actual) in cells() {
        let expected = receipt_column(&receipt, column)?;
        if expected != *actual {
            return Err(Invalid::mismatch(column, expected, actual));
        }
    }
    Ok(receipt.receipt_sha256.clone())
}
