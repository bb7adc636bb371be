//! How a job ended, in words.

use stillgreen_protocol::{JobState, LiveReport, Reason, Verification, printable};

use super::some_of;
use crate::{Explainer, Job, Result, Run};

impl Job {
    pub(super) fn title(&self) -> String {
        format!("`{}`", printable(&self.name().chars().take(80).collect::<String>()))
    }

    /// How it ended, in words that follow its name.
    pub fn outcome(&self) -> String {
        let ending = match (self.state, self.exit_code) {
            (JobState::Completed, _) => "passed".into(),
            (JobState::Failed, Some(code @ 0..)) => format!("failed with exit code {code}"),
            (JobState::Failed, Some(signal)) => format!("was ended by signal {}", -signal),
            (JobState::Failed, None) => "failed".into(),
            (JobState::TimedOut, _) => "timed out".into(),
            (JobState::Cancelled, _) => "was cancelled".into(),
            (JobState::Killed, _) => "was killed".into(),
            (JobState::Interrupted, _) => "was interrupted".into(),
            (JobState::Prepared | JobState::Running | JobState::Stopping, _) => {
                "is running".to_owned()
            }
        };
        let exited = if self.state == JobState::Completed {
            "exited with 0, but"
        } else {
            &format!("{ending}, and")
        };
        if !self.disturbed.is_empty() {
            format!("{exited} {} changed while it ran", some_of(&self.disturbed))
        } else if self.output_truncated {
            format!("{exited} printed more than max_output")
        } else {
            ending
        }
    }
}

impl Explainer<'_> {
    pub(super) fn cited_outcome(
        &self,
        run: &Run,
        report: &LiveReport,
        job: &Job,
        cited: &Verification,
    ) -> Result<String> {
        Ok(match cited.reason_code {
            Reason::WorkspaceModified if job.disturbed.is_empty() => {
                let then = self.ledger.checkpoints().of_run(&run.id, &job.checkpoint_before_id)?;
                let last = self
                    .ledger
                    .checkpoints()
                    .of_run(&run.id, &report.receipt.final_checkpoint.id)?;
                match &self.ledger.checkpoints().files_between(run.root(), &then, &last)[..] {
                    [] => "ran on an earlier revision".into(),
                    files => format!("ran before {} changed", some_of(files)),
                }
            }
            Reason::PermissionDrift => "ran under another policy".into(),
            Reason::BackendDrift => "ran on another platform or under an older runner".into(),
            Reason::CommandArtifactMissing => "printed output that was not stored".into(),
            Reason::CommandNotTerminal => "had not ended".into(),
            Reason::VerificationFailed if job.state == JobState::Completed => {
                "left processes running".into()
            }
            _ => job.outcome(),
        })
    }
}
