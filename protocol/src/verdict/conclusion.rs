//! From jobs to one status. The first match wins.

use crate::{
    Declaration, Digest, Grounds, JobEnding, JobState, Reason, RecoveryLevel, Report, Status,
    Stream, Verification,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub status: Status,
    pub reason: Reason,
}

/// The overall status of a receipt, given each job's reason.
pub fn evaluate(
    declaration: Option<Declaration>,
    jobs: &[Reason],
    checkpoint_incomplete: bool,
    uncovered_count: usize,
) -> Verdict {
    let first = |status| jobs.iter().copied().find(|job| job.job_conclusion() == Some(status));
    let any = |status| first(status).is_some();
    let (status, reason) = if let Some(declaration) = declaration {
        match declaration {
            Declaration::NoApplicableTests => (Status::NotRun, Reason::NoApplicableTests),
            Declaration::UserSkipped => (Status::NotRun, Reason::UserSkipped),
            Declaration::BudgetExhausted => (Status::Blocked, Reason::BudgetExhausted),
            Declaration::MissingDependency => (Status::Blocked, Reason::MissingDependency),
            Declaration::ApprovalDenied => (Status::Blocked, Reason::ApprovalDenied),
        }
    } else if jobs.is_empty() {
        (Status::NotRun, Reason::VerificationMissing)
    } else if any(Status::Stale) {
        (Status::Stale, Reason::WorkspaceModified)
    } else if checkpoint_incomplete {
        (Status::Partial, Reason::CheckpointIncomplete)
    } else if uncovered_count > 0 {
        (Status::Partial, Reason::UncoveredItems)
    } else if let Some(reason) = first(Status::Partial) {
        (Status::Partial, reason)
    } else if any(Status::Passed) && (any(Status::Failed) || any(Status::Blocked)) {
        (Status::Partial, Reason::VerificationFailed)
    } else if let Some(reason) = first(Status::Blocked) {
        (Status::Blocked, reason)
    } else if jobs.iter().all(|job| *job == Reason::VerificationPassed) {
        (Status::Passed, Reason::VerificationPassed)
    } else {
        (Status::Failed, Reason::VerificationFailed)
    };
    Verdict { status, reason }
}

/// The status and the list of reasons that a report's evidence demands.
pub(crate) fn judge(report: &Report) -> (Status, Vec<Grounds>) {
    let checkpoint = &report.final_checkpoint;
    let jobs: Vec<Reason> = report.verifications.iter().map(|job| job.reason_code).collect();
    let incomplete = checkpoint.recovery_level != RecoveryLevel::Complete;
    let verdict = evaluate(report.declaration, &jobs, incomplete, report.uncovered_items.len());

    let grounds = |code: Reason, first: &str, second: Digest, third: Digest| Grounds {
        code,
        provenance_sha256: Digest::of_joined(&[
            "standard-code-delivery-reason.v1",
            code.as_str(),
            first,
            &second.hex(),
            &third.hex(),
        ]),
    };
    let revision = checkpoint.revision_sha256.hex();
    let mut reasons =
        vec![grounds(verdict.reason, &revision, report.diff.sha256, report.request_fingerprint)];
    for job in &report.verifications {
        if reasons.iter().all(|listed| listed.code != job.reason_code) {
            reasons.push(grounds(
                job.reason_code,
                &job.job_id,
                job.spec_sha256,
                job.revision_sha256,
            ));
        }
    }
    (verdict.status, reasons)
}

impl Report {
    /// Whether a check failed. Beside a pass or a gap, the protocol calls that only `partial`.
    pub fn has_failure(&self) -> bool {
        self.receipt_status == Status::Failed
            || (self.receipt_status == Status::Partial
                && self.verifications.iter().any(|job| job.state == JobState::Failed))
    }
}

impl Verification {
    /// The job's reason, when it ran on the final revision under the Run's present rules.
    pub(crate) fn outcome(&self) -> Reason {
        let Self { state, exit_code, tree_reaped, output_truncated, .. } = *self;
        let ending = JobEnding { state, exit_code, tree_reaped, output_truncated };
        match ending.reason() {
            Reason::OutputTruncated => Reason::OutputTruncated,
            _ if !self.has_all_artifacts() => Reason::CommandArtifactMissing,
            reason => reason,
        }
    }

    pub(crate) fn has_all_artifacts(&self) -> bool {
        [(Stream::Stdout, self.stdout_observed_bytes), (Stream::Stderr, self.stderr_observed_bytes)]
            .into_iter()
            .all(|(stream, bytes)| {
                bytes == 0 || self.artifacts.iter().any(|it| it.stream == stream)
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Reason::*;

    #[test]
    fn the_worst_evidence_decides_the_status() {
        // The jobs, whether the checkpoint is incomplete, the uncovered items, and the verdict.
        let cases: [(&[Reason], _, _, _, _); 10] = [
            (&[], false, 0, Status::NotRun, VerificationMissing),
            (&[VerificationPassed; 2], false, 0, Status::Passed, VerificationPassed),
            (&[VerificationFailed], false, 0, Status::Failed, VerificationFailed),
            (
                &[VerificationPassed, VerificationFailed],
                false,
                0,
                Status::Partial,
                VerificationFailed,
            ),
            (&[VerificationPassed, CommandTimedOut], false, 0, Status::Partial, VerificationFailed),
            (&[VerificationFailed, CommandTimedOut], false, 0, Status::Blocked, CommandTimedOut),
            (&[VerificationPassed, OutputTruncated], false, 0, Status::Partial, OutputTruncated),
            (&[VerificationPassed], false, 1, Status::Partial, UncoveredItems),
            (&[VerificationPassed], true, 1, Status::Partial, CheckpointIncomplete),
            (&[VerificationFailed, BackendDrift], true, 1, Status::Stale, WorkspaceModified),
        ];
        for (jobs, is_incomplete, uncovered, status, reason) in cases {
            let verdict = evaluate(None, jobs, is_incomplete, uncovered);
            assert_eq!(verdict, Verdict { status, reason }, "{jobs:?}");
        }
    }
}
