//! Whether a job counts as a pass. Sealing, reuse and the exit code of `job run` all ask here.

use crate::{JobState, Reason};

/// How a job ended, whatever code it ran on.
#[derive(Clone, Copy, Debug)]
pub struct JobEnding {
    pub state: JobState,
    pub exit_code: Option<i64>,
    /// Whether the job left no process running.
    pub tree_reaped: bool,
    pub output_truncated: bool,
}

impl JobEnding {
    /// The first match wins.
    pub fn reason(self) -> Reason {
        match self.state {
            _ if self.output_truncated => Reason::OutputTruncated,
            JobState::TimedOut => Reason::CommandTimedOut,
            JobState::Cancelled | JobState::Killed => Reason::CommandCancelled,
            JobState::Interrupted => Reason::CommandInterrupted,
            JobState::Completed if self.exit_code == Some(0) && self.tree_reaped => {
                Reason::VerificationPassed
            }
            JobState::Prepared | JobState::Running | JobState::Stopping => {
                Reason::CommandNotTerminal
            }
            JobState::Completed | JobState::Failed => Reason::VerificationFailed,
        }
    }

    pub fn is_pass(self) -> bool {
        self.reason() == Reason::VerificationPassed
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{JobState::*, Reason::*};

    #[test]
    fn only_a_whole_clean_exit_passes() {
        // The state, the exit code, whether the tree was reaped and the output cut, and the reason.
        let cases = [
            (Completed, Some(0), true, false, VerificationPassed),
            (Completed, Some(0), false, false, VerificationFailed),
            (Completed, Some(0), true, true, OutputTruncated),
            (Completed, None, true, false, VerificationFailed),
            (Failed, Some(1), true, false, VerificationFailed),
            (TimedOut, Some(0), true, false, CommandTimedOut),
            (Killed, None, false, false, CommandCancelled),
            (Interrupted, None, false, false, CommandInterrupted),
            (Running, None, false, false, CommandNotTerminal),
        ];
        for (state, exit_code, tree_reaped, output_truncated, reason) in cases {
            let ending = JobEnding { state, exit_code, tree_reaped, output_truncated };
            assert_eq!(ending.reason(), reason, "{ending:?}");
        }
    }
}
