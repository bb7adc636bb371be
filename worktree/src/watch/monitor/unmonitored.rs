//! A job that someone else runs, with no monitor. Only change times can tell what it disturbed.

use globset::GlobSet;
use stillgreen_protocol::{CommitId, Time};

use super::{
    ChangeMonitor,
    coverage::{Coverage, Start},
    sleep_until,
    watches::Heard,
};
use crate::{RepoPath, Repository, Result, Scan};

pub struct UnmonitoredJob {
    /// The time at which it was noted as started.
    pub start: Time,
}

impl UnmonitoredJob {
    /// Returns once every change gets a time after the start. Files are stamped from a clock that
    /// lags, by seconds on some file systems. The job's monitor ends here, since its end may be
    /// noted by another process.
    pub fn wait_for_the_clock(&self, monitor: ChangeMonitor) {
        let tick = monitor.coverage.all_stamps().map(|stamp| stamp.tick()).max();
        sleep_until(self.nanoseconds() + tick.unwrap_or_default());
    }

    /// What a monitor without watches would have found. `scan` is from after the job, and `head` is
    /// the commit that it started on.
    pub fn disturbed(
        &self,
        repository: &Repository,
        scan: &Scan,
        (base, head): (&CommitId, CommitId),
        rewritable: &GlobSet,
    ) -> Result<Vec<RepoPath>> {
        let mut coverage = Coverage::new(repository, scan, base, rewritable)?;
        coverage.checkouts[0].commit = head;
        let start = Start { time: self.nanoseconds(), has_stamps: false };
        Ok(coverage.disturbed_by_stamps(start, &Heard::default()))
    }

    fn nanoseconds(&self) -> i64 {
        self.start.0.as_nanosecond() as i64
    }
}
