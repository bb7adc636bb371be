//! What the gates of a worktree ask for: a pass that stands, under the policy in force.

use stillgreen_protocol::{LiveReport, RunId};
use stillgreen_worktree::Depth;

use crate::{Kind, Result, RunState, Runs, no_receipt, now};

impl Runs<'_> {
    /// Completes the Run if, with every file hashed afresh, its report is `passed`. Either way it
    /// returns that report; `None` if there is no receipt. Finishing twice changes nothing.
    pub fn finish(&self, id: &RunId) -> Result<Option<LiveReport>> {
        let run = self.get(id)?;
        if run.state == RunState::Abandoned {
            run.require_open()?;
        }
        let finding = self.observer(&run).finding(Depth::Fresh);
        self.db.write(|| {
            let report = self
                .ledger
                .receipts()
                .latest(id)?
                .map(|sealed| sealed.for_a_gate().project(&finding, now()));
            if report.as_ref().is_some_and(LiveReport::verified)
                && self.get(id)?.state != RunState::Completed
            {
                // The ledger's own guard goes by the latest checkpoint.
                self.open(id)?.checkpoint(Depth::Cached)?;
                insert!(
                    self.db,
                    "run_endings",
                    run_id = id,
                    outcome = RunState::Completed.as_str()
                )?;
            }
            Ok(report)
        })
    }

    /// Like [`Self::finish`], where a denial is an error that gives its reason.
    pub fn finish_or_refuse(&self, id: &RunId) -> Result<LiveReport> {
        let why = match self.finish(id)? {
            Some(report) if report.verified() => return Ok(report),
            Some(report) => {
                let explanation = self.ledger.explainer().explain(&self.get(id)?, report)?;
                format!("the report is {}: {}", explanation.report.status, explanation.headline)
            }
            None => no_receipt(id).to_string(),
        };
        Err(Kind::Precondition.because(format!("finish denied: {why}")))
    }
}
