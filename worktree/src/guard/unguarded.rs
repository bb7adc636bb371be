//! A job that someone else runs, with no guard. Only change times can tell what it disturbed.

use globset::GlobSet;
use stillgreen_protocol::{CommitId, Time};

use super::{
    Guard,
    guarded::{Guarded, Start},
    sleep_until,
    watches::Heard,
};
use crate::{RepoPath, Repository, Result, Survey};

pub struct UnguardedJob {
    /// The time at which it was noted as started.
    pub start: Time,
}

impl UnguardedJob {
    /// Returns once every change gets a time after the start. Files are stamped from a clock that
    /// lags, by seconds on some file systems. The job's guard ends here, since its end may be noted
    /// by another process.
    pub fn wait_for_the_clock(&self, guard: Guard) {
        let tick = guard.guarded.all_stamps().map(|stamp| stamp.tick()).max();
        sleep_until(self.nanoseconds() + tick.unwrap_or_default());
    }

    /// What a guard without watches would have found. `survey` is from after the job, and `head` is
    /// the commit that it started on.
    pub fn disturbed(
        &self,
        repository: &Repository,
        survey: &Survey,
        (base, head): (&CommitId, CommitId),
        rewritable: &GlobSet,
    ) -> Result<Vec<RepoPath>> {
        let mut guarded = Guarded::new(repository, survey, base, rewritable)?;
        guarded.checkouts[0].commit = head;
        let start = Start { time: self.nanoseconds(), has_stamps: false };
        Ok(guarded.disturbed_by_stamps(start, &Heard::default()))
    }

    fn nanoseconds(&self) -> i64 {
        self.start.0.as_nanosecond() as i64
    }
}
