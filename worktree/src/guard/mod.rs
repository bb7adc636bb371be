//! Notices what differs from a survey while a check runs, even if it is put back.
//!
//! A file that neither git nor the survey knows is the check's own, and may come and go.

mod absent;
mod checkout;
mod guarded;
mod listener;
mod unguarded;
mod usage;
mod watches;

use std::{
    collections::BTreeSet,
    sync::Arc,
    time::{Duration, Instant},
};

use globset::GlobSet;
use guarded::{Guarded, Start};
use listener::Listener;
use stillgreen_protocol::CommitId;
pub use unguarded::UnguardedJob;
use watches::{Heard, Watches};

use crate::{
    RepoPath, Repository, Result, Survey,
    guest::is_guest,
    linux,
    survey::{COARSE_TICK, Horizon, Stamp},
};

/// Without watches, the pause between two samples is this many times as long as a sample.
const PAUSE_PER_SAMPLE: u32 = 20;

pub struct Guard {
    guarded: Arc<Guarded>,
    start: Start,
    listener: Option<Listener>,
    next_sample: Instant,
    disturbed: BTreeSet<RepoPath>,
}

impl Guard {
    /// Guards HEAD, the files of `survey`, and the absence of every other file that `base`, HEAD or
    /// the index has. The files that the check may rewrite are left out.
    pub fn new(
        repository: &Repository,
        survey: &Survey,
        base: &CommitId,
        rewritable: &GlobSet,
    ) -> Result<Self> {
        // Watches need a thread, which a guest may not leave running.
        let budget = if is_guest() { 0 } else { linux::watch_budget() };
        Self::within_budget(repository, survey, base, rewritable, budget)
    }

    /// Like [`Guard::new`], with at most `budget` watches.
    pub fn within_budget(
        repository: &Repository,
        survey: &Survey,
        base: &CommitId,
        rewritable: &GlobSet,
        budget: usize,
    ) -> Result<Self> {
        let guarded = Arc::new(Guarded::new(repository, survey, base, rewritable)?);
        let watches = Watches::new(Arc::clone(&guarded), budget).ok();
        // A change within the tick of the one before it leaves the stamp as it was. A watch makes up
        // for that, unless the tick is long enough for a whole swap through a memory mapping.
        let has_file_watches = watches.as_ref().is_some_and(|it| it.covers_files);
        let at_risk = guarded.all_stamps().filter(|stamp| !has_file_watches || stamp.is_coarse());
        let settled = at_risk.map(|stamp| stamp.ctime + stamp.tick());
        let logged = guarded.checkouts.iter().filter_map(|it| it.end_of_last_logged_second());
        settled.chain(logged).max().into_iter().for_each(sleep_until);
        Ok(Self {
            guarded,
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
                self.disturbed.extend(self.guarded.replaced(Stamp::is_directory));
                self.disturbed.extend(self.guarded.absent.appeared(&self.guarded.root).cloned());
                self.next_sample = began + began.elapsed() * PAUSE_PER_SAMPLE;
            }
            None => {}
        }
        &self.disturbed
    }

    /// Everything that was disturbed. Call it once the check's processes are gone.
    pub fn finish(self) -> Vec<RepoPath> {
        let Self { guarded, start, listener, mut disturbed, .. } = self;
        let heard = listener.map_or_else(Heard::default, |it| it.stop(&mut disturbed));
        disturbed.extend(guarded.disturbed_by_stamps(start, &heard));
        disturbed.into_iter().collect()
    }
}

/// In nanoseconds, as a stamp's times are.
fn now() -> i64 {
    Horizon::now().0
}

/// Gives up after the longest tick, since a file server's clock may be far ahead of ours.
fn sleep_until(time: i64) {
    let nanoseconds = (time - now()).clamp(0, COARSE_TICK);
    std::thread::sleep(Duration::from_nanos(nanoseconds as u64));
}
