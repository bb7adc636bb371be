//! From the ledger's rows to a receipt, and from a receipt back to the rows.

mod job;

use serde::Deserialize;
use serde_json::Value;

use self::job::JobFacts;
use crate::{
    Binding, Checkpoint, CommitId, Diff, Digest, Freshness, Invalid, JobId, Links, MAX_LIST_ITEMS,
    Observation, Receipt, RecordRequest, Report, Safeguards, Status, Summary, Time, Uncovered,
    Verification, redact, verdict::conclusion, vocabulary::ProtocolVersion,
};

/// What the ledger knows about a Run, one of its checkpoints and some of its jobs.
#[derive(Debug, Deserialize)]
pub struct Evidence {
    binding: Binding,
    base_commit: CommitId,
    freshness: Freshness,
    checks: Vec<RequiredCheck>,
    checkpoint: Option<Checkpoint>,
    jobs: Vec<JobFacts>,
}

#[derive(Debug, Deserialize)]
struct RequiredCheck {
    name: String,
    spec_sha256: Digest,
}

/// What a caller adds to the evidence. None of it is a verdict.
#[derive(Debug, Deserialize)]
pub struct ReceiptDraft {
    pub request: RecordRequest,
    pub diff: Diff,
    pub event_sequence: i64,
    pub created_at: Time,
}

impl Evidence {
    pub fn seal(&self, draft: ReceiptDraft) -> Result<Receipt, Invalid> {
        let request = &draft.request;
        request.check()?;
        let Self { binding, base_commit, .. } = self;
        let checkpoint = self.final_checkpoint()?;
        let verifications = self.verifications(binding, checkpoint)?;
        let named = request.job_ids()?;
        self.require_jobs(named.iter())?;
        require!(
            named.is_empty() || named.len() == verifications.len(),
            "the jobs cited are not the jobs requested"
        );

        let mut summaries = request.summaries();
        for gap in self.gaps() {
            if summaries.len() < MAX_LIST_ITEMS && !summaries.contains(&gap) {
                summaries.push(gap);
            }
        }
        let run = &binding.run_id;
        let mut report = Report {
            id: request.receipt_id(run),
            protocol_version: ProtocolVersion::V1,
            operation_key_sha256: request.key_digest(run),
            request_fingerprint: request.fingerprint(run)?,
            status: Status::NotRun,
            receipt_status: Status::NotRun,
            verified: false,
            declaration: request.declaration,
            binding: binding.clone(),
            base_commit: base_commit.clone(),
            head_commit: checkpoint.head_commit.clone(),
            diff: draft.diff,
            final_checkpoint: checkpoint.clone(),
            verifications,
            reasons: Vec::new(),
            uncovered_items: summaries.into_iter().map(Uncovered::from).collect(),
            links: Links::new(run, &checkpoint.id)?,
            safeguards: Safeguards::default(),
            receipt_sha256: String::new(),
            event_sequence: draft.event_sequence,
            created_at: draft.created_at,
            observation: Observation::EMPTY,
        };
        (report.receipt_status, report.reasons) = conclusion::judge(&report);
        report.status = report.receipt_status;
        report.verified = report.status == Status::Passed;
        Receipt::seal(report)
    }

    /// Refuses a receipt that says anything other than the rows do.
    pub fn check_alignment(&self, receipt: &Receipt) -> Result<(), Invalid> {
        let Self { binding, base_commit, .. } = self;
        let checkpoint = self.final_checkpoint()?;
        same("binding", binding, &receipt.binding)?;
        same("base_commit", base_commit, &receipt.base_commit)?;
        same("final_checkpoint", checkpoint, &receipt.final_checkpoint)?;
        same("links", &Links::new(&binding.run_id, &checkpoint.id)?, &receipt.links)?;
        self.require_jobs(receipt.verifications.iter().map(|job| &job.job_id))?;
        for expected in self.verifications(binding, checkpoint)? {
            let cited = receipt.verifications.iter().find(|job| job.job_id == expected.job_id);
            same("verifications", &Some(&expected), &cited)?;
        }
        match self.gaps().next() {
            Some(gap) if receipt.uncovered_items.is_empty() => Err(unlisted(&gap)),
            _ => Ok(()),
        }
    }

    /// Refuses a new receipt that does not name each gap. History is not held to this, since the
    /// wording and the redaction may change with any release.
    pub fn check_wording(&self, receipt: &Receipt) -> Result<(), Invalid> {
        let listed = &receipt.uncovered_items;
        match self.gaps().find(|gap| listed.iter().all(|item| item.summary != *gap)) {
            Some(gap) if listed.len() < MAX_LIST_ITEMS => Err(unlisted(&gap)),
            _ => Ok(()),
        }
    }

    fn final_checkpoint(&self) -> Result<&Checkpoint, Invalid> {
        let checkpoint = self.checkpoint.as_ref().ok_or_else(|| {
            Invalid("final_checkpoint: the Run has no such checkpoint on its base commit".into())
        })?;
        let revision = checkpoint.parts().revision(self.freshness);
        same("final_checkpoint.revision_sha256", &revision, &checkpoint.revision_sha256)?;
        Ok(checkpoint)
    }

    fn require_jobs<'a>(&self, mut cited: impl Iterator<Item = &'a JobId>) -> Result<(), Invalid> {
        match cited.find(|id| self.jobs.iter().all(|job| job.id != **id)) {
            Some(id) => Err(Invalid(format!("verifications: the Run has no job {id}"))),
            None => Ok(()),
        }
    }

    fn verifications(
        &self,
        binding: &Binding,
        checkpoint: &Checkpoint,
    ) -> Result<Vec<Verification>, Invalid> {
        let jobs = self.jobs.iter().map(|job| job.verification(binding, checkpoint));
        let mut jobs = jobs.collect::<Result<Vec<_>, _>>()?;
        jobs.sort_by(|a, b| a.job_id.cmp(&b.job_id));
        jobs.dedup_by(|a, b| a.job_id == b.job_id);
        Ok(jobs)
    }

    /// Required checks with no job, and passes that a later failure has superseded.
    fn gaps(&self) -> impl Iterator<Item = Summary> {
        let missing = self.checks.iter().filter(|check| {
            !self.jobs.iter().any(|job| {
                job.check_name.as_ref() == Some(&check.name) && job.spec_sha256 == check.spec_sha256
            })
        });
        let superseded = self.jobs.iter().filter(|job| job.is_superseded());
        missing.map(|check| uncovered_check(&check.name)).chain(superseded.map(|job| {
            redact::summary(&format!(
                "{} passed, but a later run on the same content did not",
                job.id
            ))
        }))
    }
}

/// The uncovered item for a required check that has no job.
fn uncovered_check(name: &str) -> Summary {
    redact::summary(&format!("required check {name} has no job on this revision"))
}

fn unlisted(gap: &str) -> Invalid {
    Invalid(format!("uncovered_items: expected an item {gap:?}, got none"))
}

fn same<T: PartialEq + serde::Serialize>(
    field: &str,
    rows: &T,
    receipt: &T,
) -> Result<(), Invalid> {
    if rows == receipt {
        return Ok(());
    }
    let [rows, receipt] = [rows, receipt].map(|it| serde_json::to_value(it).unwrap_or_default());
    Err(first_difference(field, &rows, &receipt))
}

fn first_difference(field: &str, expected: &Value, actual: &Value) -> Invalid {
    let mut keys = expected.as_object().into_iter().flat_map(|object| object.keys());
    match keys.find(|key| expected[key] != actual[key]) {
        Some(key) => first_difference(&format!("{field}.{key}"), &expected[key], &actual[key]),
        None => Invalid::mismatch(field, expected, actual),
    }
}
