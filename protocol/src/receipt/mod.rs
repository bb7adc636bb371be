//! A receipt: its fields, its rules, its one spelling, and how it is built from a ledger's rows.

pub(crate) mod canonical;
mod evidence;
mod links;
mod report;
mod request;
pub(crate) mod rules;

use std::ops::Deref;

pub use self::{
    canonical::{parse_json, parse_json_object, stored_digest_matches},
    evidence::{Evidence, ReceiptDraft},
    links::query_value,
    report::*,
    request::{MAX_LIST_ITEMS, RecordRequest},
};
use crate::{Digest, Invalid, Status};

pub const MAX_RECEIPT_BYTES: usize = 32 << 20;
pub const MAX_CHANGED_FILES: usize = 50_000;

/// A Report that is valid, canonical and sealed with its digest, together with its stored bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Receipt {
    report: Report,
    json: String,
}

impl Receipt {
    /// Accepts exactly the bytes that [`Receipt::seal`] would write.
    pub fn parse(json: &[u8]) -> Result<Self, Invalid> {
        check_size(json.len())?;
        let report: Report = parse_json(json)?;
        let claimed = report.receipt_sha256.clone();
        let receipt = Self::seal(report)?;
        if claimed != receipt.receipt_sha256 {
            let claimed = crate::text::excerpt(&claimed);
            return Err(Invalid::mismatch("receipt_sha256", &receipt.receipt_sha256, claimed));
        }
        let canonical = receipt.json.as_bytes();
        require!(
            json == canonical,
            "the JSON is not canonical: it departs from the one allowed spelling at byte {}",
            json.iter().zip(canonical).take_while(|(a, b)| a == b).count()
        );
        Ok(receipt)
    }

    /// Checks every rule, then fills in the digest.
    pub fn seal(mut report: Report) -> Result<Self, Invalid> {
        rules::check(&report)?;
        report.receipt_sha256.clear();
        let mut json = canonical::to_bytes(&report);
        report.receipt_sha256 = Digest::of(&json).hex();
        let digits = canonical::digest_position(json.as_bytes()).expect("just written");
        json.insert_str(digits.start, &report.receipt_sha256);
        check_size(json.len())?;
        Ok(Self { report, json })
    }

    /// The digest that a receipt must carry. It may be given sealed, unsealed or as a live report.
    pub fn digest_of(json: &[u8]) -> Result<Digest, Invalid> {
        check_size(json.len())?;
        let report: Report = parse_json(json)?;
        Ok(Digest::of_json(&Report {
            status: report.receipt_status,
            verified: report.receipt_status == Status::Passed,
            receipt_sha256: String::new(),
            observation: Observation::EMPTY,
            ..report
        }))
    }

    pub fn json(&self) -> &str {
        &self.json
    }
}

impl Deref for Receipt {
    type Target = Report;

    fn deref(&self) -> &Report {
        &self.report
    }
}

fn check_size(bytes: usize) -> Result<(), Invalid> {
    require!(
        bytes <= MAX_RECEIPT_BYTES,
        "a receipt holds at most {MAX_RECEIPT_BYTES} bytes, got {bytes}"
    );
    Ok(())
}
