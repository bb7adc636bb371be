//! Notices what differs from a scan while a check runs, even if it is put back.
//!
//! A file that neither git nor the scan knows is the check's own, and may come and go.

mod absent;
mod checkout;
mod coverage;
mod listener;
mod unmonitored;
mod usage;
mod watches;

use std::{
    collections::BTreeSet,
    sync::Arc,
    time::{Duration, Instant},
};

use coverage::{Coverage, Start};
use globset::GlobSet;
use listener::Listener;
use stillgreen_protocol::CommitId;
pub use unmonitored::UnmonitoredJob;
use watches::{Heard, Watches};

use crate::{
    RepoPath, Repository, Result, Scan,
    guest::is_guest,
    scan::{COARSE_TICK, ScanStart, Stamp},
    sys,
};

/// Without watches, the pause between two samples is this many times as long as a sample.
const PAUSE_PER_SAMPLE: u32 = 20;

pub struct ChangeMonitor {
    coverage: Arc<Coverage>,
    start: Start,
    listener: Option<Listener>,
    next_sample: Instant,
    disturbed: BTreeSet<RepoPath>,
}

impl ChangeMonitor {
    /// Covers HEAD, the files of `scan`, and the absence of every other file that `base`, HEAD or
    /// the index has. The files that the check may rewrite are left out.
    pub fn new(
        repository: &Repository,
        scan: &Scan,
        base: &CommitId,
        rewritable: &GlobSet,
    ) -> Result<Self> {
        // Watches need a thread, which a guest may not leave running.
        let budget = if is_guest() { 0 } else { sys::watch_budget() };
        Self::within_budget(repository, scan, base, rewritable, budget)
    }

    /// Like [`ChangeMonitor::new`], with at most `budget` watches.
    pub fn within_budget(
        repository: &Repository,
        scan: &Scan,
        base: &CommitId,
        rewritable: &GlobSet,
        budget: usize,
    ) -> Result<Self> {
        let coverage = Arc::new(Coverage::new(repository, scan, base, rewritable)?);
        let watches = Watches::new(Arc::clone(&coverage), budget)
            .inspect_err(|why| {
                tracing::info!("the worktree is sampled, not watched, during the check: {why}")
            })
            .ok();
        // A change within the tick of the one before it leaves the stamp as it was. A watch makes
        // up for that, unless the tick is long enough for a whole swap through a memory mapping.
        let has_file_watches = watches.as_ref().is_some_and(|it| it.covers_files);
        let at_risk = coverage.all_stamps().filter(|stamp| !has_file_watches || stamp.is_coarse());
        let aged = at_risk.map(|stamp| stamp.ctime + stamp.tick());
        let logged = coverage.checkouts.iter().filter_map(|it| it.end_of_last_logged_second());
        aged.chain(logged).max().into_iter().for_each(sleep_until);
        Ok(Self {
            coverage,
            start: Start { time: now(), has_stamps: true },
            listener: watches.and_then(|watches| Listener::start(watches).ok()),
            next_sample: Instant::now(),
            disturbed: BTreeSet::new(),
        })
    }

    /// What has been disturbed so far. Without watches, this is the only look during the check.
    pub fn poll(&mut self) -> &BTreeSet<RepoPath> {
        let began = Instant::now();
        match &self.listener {
            Some(listener) => self.disturbed.extend(listener.news()),
            None if began >= self.next_sample => {
                self.disturbed.extend(self.coverage.replaced(Stamp::is_directory));
                self.disturbed.extend(self.coverage.absent.appeared(&self.coverage.root).cloned());
                self.next_sample = began + began.elapsed() * PAUSE_PER_SAMPLE;
            }
            None => {}
        }
        &self.disturbed
    }

    /// Everything that was disturbed. Call it once the check's processes are gone.
    pub fn finish(self) -> Vec<RepoPath> {
        let Self { coverage, start, listener, mut disturbed, .. } = self;
        let heard = listener.map_or_else(Heard::default, |it| it.stop(&mut disturbed));
        disturbed.extend(coverage.disturbed_by_stamps(start, &heard));
        disturbed.into_iter().collect()
    }
}

/// The present time in nanoseconds, the unit of a stamp's times.
fn now() -> i64 {
    ScanStart::now().0
}

/// Gives up after the longest tick, since a file server's clock may be far ahead of ours.
fn sleep_until(time: i64) {
    let nanoseconds = (time - now()).clamp(0, COARSE_TICK);
    std::thread::sleep(Duration::from_nanos(nanoseconds as u64));
}
