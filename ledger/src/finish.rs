//! What the gates of a worktree ask for: a pass that stands, under the policy in force.

use stillgreen_protocol::{Id, LiveReport};
use stillgreen_worktree::Depth;

use crate::{Kind, Ledger, Result, Run, RunState, no_receipt, now};

impl Ledger {
    /// The live report as a gate takes it: a pass under a target branch's policy, which is CI's
    /// answer, is stale here unless that policy is in force.
    pub fn gate_report(&self, run: &Run, depth: Depth) -> Result<Option<LiveReport>> {
        let standing = self.standing(&run.id)?;
        Ok(standing.map(|it| it.for_a_gate().project(&self.observer(run).finding(depth), now())))
    }

    /// Completes the Run if, with every file hashed afresh, its report is `passed`. Either way it
    /// returns that report; `None` if there is no receipt. Finishing twice changes nothing.
    pub fn finish(&self, id: &Id) -> Result<Option<LiveReport>> {
        let run = self.run(id)?;
        if run.state == RunState::Abandoned {
            run.require_open()?;
        }
        let finding = self.observer(&run).finding(Depth::Fresh);
        self.write(|| {
            let report =
                self.standing(id)?.map(|standing| standing.for_a_gate().project(&finding, now()));
            if report.as_ref().is_some_and(LiveReport::verified)
                && self.run(id)?.state != RunState::Completed
            {
                // The ledger's own guard goes by the latest checkpoint.
                self.workbench(id)?.checkpoint(Depth::Cached)?;
                insert!(self, "run_endings", run_id = id, outcome = RunState::Completed.as_str())?;
            }
            Ok(report)
        })
    }

    /// Like [`Ledger::finish`], where a denial is an error that gives its reason.
    pub fn finish_or_refuse(&self, id: &Id) -> Result<LiveReport> {
        let why = match self.finish(id)? {
            Some(report) if report.verified() => return Ok(report),
            Some(report) => {
                let account = self.account(&self.run(id)?, report)?;
                format!("the report is {}: {}", account.report.status, account.headline)
            }
            None => no_receipt(id).to_string(),
        };
        Err(Kind::Precondition.because(format!("finish denied: {why}")))
    }
}
