//! The request to seal a receipt, and its limits.

use serde::{Deserialize, Serialize};

use crate::{
    Declaration, Digest, Invalid, JobId, ReceiptId, RunId, Summary, receipt::rules::at_most,
    redact, text::check_text,
};

/// The most jobs, uncovered items or checks that one receipt can hold.
pub const MAX_LIST_ITEMS: usize = 64;

/// What a caller asks to have sealed.
#[derive(Clone, Debug, Default, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RecordRequest {
    /// Names this request within its Run. Sending it again gives the first receipt.
    #[schema(min_length = 1, max_length = 256)]
    pub operation_key: String,
    /// Why no check was run. It cannot stand together with jobs.
    pub declaration: Option<Declaration>,
    /// The jobs to cite. Without any, each check's latest job on this revision.
    #[serde(default)]
    #[schema(max_items = 64)]
    pub verification_job_ids: Vec<String>,
    /// What the checks did not cover. Secrets and host paths are removed.
    #[serde(default)]
    #[schema(max_items = 64)]
    pub uncovered_items: Vec<String>,
}

impl RecordRequest {
    pub fn check(&self) -> Result<(), Invalid> {
        check_text(self.operation_key.trim(), 256)
            .map_err(|broken| Invalid(format!("operation_key: {broken}")))?;
        at_most("verification_job_ids", MAX_LIST_ITEMS, &self.verification_job_ids)?;
        at_most("uncovered_items", MAX_LIST_ITEMS, &self.uncovered_items)?;
        require!(
            self.declaration.is_none() || self.verification_job_ids.is_empty(),
            "a declaration says that nothing ran, so it cannot stand together with jobs; \
             give one or the other"
        );
        self.job_ids().map(drop)
    }

    /// Trimmed, sorted and without repeats.
    pub fn job_ids(&self) -> Result<Vec<JobId>, Invalid> {
        let ids = self.verification_job_ids.iter().map(|id| id.trim().parse());
        let mut ids = ids
            .collect::<Result<Vec<JobId>, Invalid>>()
            .map_err(|broken| Invalid(format!("verification_job_ids: {broken}")))?;
        ids.sort();
        ids.dedup();
        Ok(ids)
    }

    /// Cleaned and without repeats.
    pub fn summaries(&self) -> Vec<Summary> {
        let mut summaries = Vec::new();
        for summary in self.uncovered_items.iter().map(|item| redact::summary(item)) {
            if !summaries.contains(&summary) {
                summaries.push(summary);
            }
        }
        summaries
    }

    pub(crate) fn key_digest(&self, run: &RunId) -> Digest {
        Digest::of_sized([
            "structured_tool_operation.v1",
            "standard_code_delivery_record.v1",
            run,
            self.operation_key.trim(),
        ])
    }

    pub fn receipt_id(&self, run: &RunId) -> ReceiptId {
        receipt_id(self.key_digest(run))
    }

    /// Tells a repeat of this request from another use of its key.
    pub fn fingerprint(&self, run: &RunId) -> Result<Digest, Invalid> {
        let request = (self.key_digest(run), self.declaration, self.job_ids()?, self.summaries());
        Ok(Digest::of_json(&request))
    }
}

pub(crate) fn receipt_id(key_digest: Digest) -> ReceiptId {
    format!("standard-code-delivery-{key_digest:.32}").parse().expect("hex digits suit an id")
}
