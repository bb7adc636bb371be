//! The reads that use more than one thread or connection.

use std::{path::Path, thread};

use stillgreen_protocol::{Digest, LiveReport};
use stillgreen_worktree::{Depth, Observer, join, root_fingerprint};

use crate::{Access, Audit, Home, Ledger, Result, Run, now};

/// More connections than this do not make an audit quicker.
const MOST_AUDITORS: usize = 8;

impl Home {
    /// The latest Run of a worktree, with its live report if it has a receipt.
    pub fn status(&self, root: &Path) -> Result<Option<(Ledger, Run, Option<LiveReport>)>> {
        let fingerprint = root_fingerprint(root)?;
        let mut observer = Observer::new(root, fingerprint, Some(self.cache()));
        // Each takes about as long as the other. A worktree that was never scanned may have no Run.
        let (latest, finding) = join(
            || self.latest_run(root),
            || observer.has_a_cache().then(|| observer.finding(Depth::Cached)),
        );
        let Some((ledger, run)) = latest? else { return Ok(None) };
        let report = match finding.filter(|_| run.root_sha256 == fingerprint) {
            Some(finding) => {
                ledger.receipts().latest(&run.id)?.map(|sealed| sealed.project(&finding, now()))
            }
            None => ledger.receipts().live_report(&run, Depth::Cached)?,
        };
        Ok(Some((ledger, run, report)))
    }

    /// Audits the ledger on several connections. See [`Auditor::audit`](crate::Auditor::audit).
    pub fn audit(
        &self,
        expected: Option<Digest>,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<Audit> {
        // Whatever keeps the ledger from being upgraded is a finding here, and no reason to refuse.
        let upgraded = self.ledger().map(drop);
        let open = || self.unchecked_ledger(Access::Read);
        let cores = thread::available_parallelism().map_or(1, usize::from).min(MOST_AUDITORS);
        let helpers = (1..cores).map(|_| open()).collect::<Result<_>>()?;
        let audit = open()?.auditor().audit(expected, helpers, progress);
        audit.map_err(|error| upgraded.err().unwrap_or(error))
    }
}
