//! Knows, without touching the disk, that a worktree has not changed.
//!
//! The kernel queues an event before the write that caused it returns, so draining the queue
//! before answering misses no finished write. Nothing here depends on time. Whatever cannot be
//! watched is swept on every read instead, which is slower and gives the same answer.

mod arming;
mod subscriptions;

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::SeqCst},
};

use parking_lot::Mutex;
use stillgreen_protocol::{Digest, Finding};
use subscriptions::Subscriptions;

use crate::{Depth, Observer, root_fingerprint, sys};

/// Watches any number of worktrees through one queue, since a user may have few of those.
pub struct Watcher {
    subscriptions: Mutex<Subscriptions>,
}

/// One worktree under a [`Watcher`].
pub struct Watched {
    root: std::path::PathBuf,
    fingerprint: Digest,
    signal: Arc<Signal>,
    looks_begun: AtomicU64,
    latest: Mutex<Option<Look>>,
    observer: Mutex<Observer>,
}

struct Look {
    finding: Finding,
    began: Moment,
    /// Everything that it depends on was watched before it began, so it holds until the next event.
    was_armed: bool,
}

#[derive(Clone, Copy)]
struct Moment {
    changes: u64,
    looks_begun: u64,
}

/// What the queue has said about one worktree.
#[derive(Default)]
struct Signal {
    changes: AtomicU64,
    watches: Mutex<subscriptions::Watches>,
}

impl Watched {
    pub fn new(observer: Observer) -> Self {
        Self {
            root: observer.root().to_owned(),
            fingerprint: observer.fingerprint,
            signal: Arc::default(),
            looks_begun: AtomicU64::new(0),
            latest: Mutex::new(None),
            observer: Mutex::new(observer),
        }
    }

    /// Whether it has watches, which only [`Watcher::release`] gives back.
    pub fn is_held(&self) -> bool {
        !self.signal.watches.lock().held.is_empty()
    }

    /// The latest finding, if it covers every write that was finished at `moment`.
    fn finding_for(&self, moment: Moment) -> Option<Finding> {
        let covers = |Look { began, was_armed, .. }: &&Look| {
            began.looks_begun > moment.looks_begun
                || (*was_armed && began.changes >= moment.changes)
        };
        self.latest.lock().as_ref().filter(covers).map(|look| look.finding.clone())
    }
}

impl Default for Watcher {
    fn default() -> Self {
        Self::within_budget(sys::watch_budget())
    }
}

impl Watcher {
    /// Uses at most `budget` watches.
    pub fn within_budget(budget: usize) -> Self {
        Self { subscriptions: Mutex::new(Subscriptions::new(budget)) }
    }

    /// The finding, if it can be had without reading the worktree.
    pub fn known(&self, worktree: &Watched) -> Option<Finding> {
        // A rename above the root raises no event.
        if !root_fingerprint(&worktree.root).is_ok_and(|it| it == worktree.fingerprint) {
            return Some(Finding::DrydockGone);
        }
        worktree.finding_for(self.barrier(worktree))
    }

    /// The finding, after a look at the worktree if one is needed. Concurrent callers share a look.
    pub fn observe(&self, worktree: &Watched) -> Finding {
        if let Some(finding) = self.known(worktree) {
            return finding;
        }
        let needed = self.barrier(worktree);
        let mut observer = worktree.observer.lock();
        if let Some(finding) = worktree.finding_for(needed) {
            return finding;
        }
        worktree.looks_begun.fetch_add(1, SeqCst);
        let began = self.barrier(worktree);
        let (suspects, lost_events) = worktree.signal.watches.lock().take_suspects();
        if let Some(scan) = &mut observer.scan {
            scan.distrust(|inode| lost_events || suspects.contains(&inode));
        }
        let finding = observer.finding(Depth::Cached);
        let was_armed = observer.scan.as_ref().is_some_and(|scan| self.arm(worktree, scan));
        *worktree.latest.lock() = Some(Look { finding: finding.clone(), began, was_armed });
        finding
    }

    /// Gives back a worktree's watches and memory. It can be observed again later.
    pub fn release(&self, worktree: &Watched) {
        let mut observer = worktree.observer.lock();
        observer.scan = None;
        self.subscriptions.lock().cancel_all(&worktree.signal);
    }

    /// How many watches are in use.
    pub fn watch_count(&self) -> usize {
        self.subscriptions.lock().len()
    }

    /// Now, with every queued event counted.
    fn barrier(&self, worktree: &Watched) -> Moment {
        let mut subscriptions = self.subscriptions.lock();
        subscriptions.drain();
        Moment {
            changes: worktree.signal.changes.load(SeqCst) + subscriptions.mount_changes,
            looks_begun: worktree.looks_begun.load(SeqCst),
        }
    }
}
