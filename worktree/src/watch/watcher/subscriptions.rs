//! Which worktree cares about which watch, and why.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsString,
    io,
    path::Path,
    sync::{Arc, atomic::Ordering::SeqCst},
};

use super::Signal;
use crate::{
    Symlink,
    scan::Inode,
    sys::{Event, EventKind, Mounts, Notifier, Topic, WatchId},
};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Interest {
    /// A file of the manifest.
    File(Inode),
    /// The entries of a directory of the worktree.
    Directory(Inode),
    /// One of git's own files.
    Control(WatchId),
    /// One name in a directory on the way to one of git's own files.
    Step(WatchId, OsString),
}

/// One worktree's watches.
#[derive(Default)]
pub(super) struct Watches {
    pub held: HashMap<Interest, WatchId>,
    /// The kernel had no more watches to give, so asking again would only cost time.
    pub exhausted: bool,
    /// Files that were written, which a slow write can leave with an unchanged stamp.
    suspects: HashSet<Inode>,
    lost_events: bool,
}

impl Watches {
    pub(super) fn take_suspects(&mut self) -> (HashSet<Inode>, bool) {
        (std::mem::take(&mut self.suspects), std::mem::take(&mut self.lost_events))
    }
}

pub(super) struct Subscriptions {
    notifier: Option<Notifier>,
    mounts: Option<Mounts>,
    /// How often the mounts have changed, which may concern any worktree.
    pub mount_changes: u64,
    budget: usize,
    by_watch: HashMap<WatchId, Vec<(Arc<Signal>, Interest)>>,
}

impl Subscriptions {
    pub(super) fn new(budget: usize) -> Self {
        let mounts = Mounts::new().ok();
        // Watches alone would miss a mount.
        let budget = if mounts.is_some() { budget } else { 0 };
        Self {
            notifier: Notifier::new().ok(),
            mounts,
            mount_changes: 0,
            budget,
            by_watch: HashMap::new(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.by_watch.len()
    }

    pub(super) fn room(&self) -> usize {
        self.budget.saturating_sub(self.len())
    }

    pub(super) fn has_room_for(&self, more: usize) -> bool {
        more <= self.room()
    }

    /// Returns the interest, and whether it is new.
    pub(super) fn subscribe(
        &mut self,
        signal: &Arc<Signal>,
        path: &Path,
        topic: Topic,
        symlink: Symlink,
        interest: impl FnOnce(WatchId) -> Interest,
    ) -> io::Result<(Interest, bool)> {
        let has_room = self.has_room_for(1);
        let notifier =
            self.notifier.as_mut().filter(|_| has_room).ok_or(io::ErrorKind::StorageFull)?;
        let watch = notifier.watch(path, topic, symlink)?;
        let interest = interest(watch.clone());
        let is_new = signal.watches.lock().held.insert(interest.clone(), watch.clone()).is_none();
        if is_new {
            self.by_watch.entry(watch).or_default().push((Arc::clone(signal), interest.clone()));
        }
        Ok((interest, is_new))
    }

    pub(super) fn cancel(
        &mut self,
        signal: &Arc<Signal>,
        mut is_unwanted: impl FnMut(&Interest) -> bool,
    ) {
        for (interest, watch) in signal.watches.lock().held.extract_if(|it, _| is_unwanted(it)) {
            let Some(subscribers) = self.by_watch.get_mut(&watch) else { continue };
            subscribers.retain(|(other, its)| !(Arc::ptr_eq(other, signal) && *its == interest));
            if subscribers.is_empty() {
                self.by_watch.remove(&watch);
                self.notifier.iter_mut().for_each(|it| it.unwatch(watch.clone()));
            }
        }
    }

    pub(super) fn cancel_all(&mut self, signal: &Arc<Signal>) {
        self.cancel(signal, |_| true);
        signal.changes.fetch_add(1, SeqCst);
    }

    pub(super) fn drain(&mut self) {
        self.mount_changes += u64::from(self.mounts.as_ref().is_some_and(Mounts::have_changed));
        let Self { notifier: Some(notifier), by_watch, .. } = self else { return };
        let complete = notifier.drain(|event| {
            by_watch
                .get(&event.watch)
                .into_iter()
                .flatten()
                .for_each(|(signal, it)| it.hear(&event, signal));
            if event.kind == EventKind::WatchEnded {
                by_watch.remove(&event.watch);
            }
        });
        if !complete {
            // News of dropped watches may be lost too, so none of them can be trusted.
            for (signal, _) in self.by_watch.drain().flat_map(|(_, subscribers)| subscribers) {
                *signal.watches.lock() = Watches { lost_events: true, ..Watches::default() };
                signal.changes.fetch_add(1, SeqCst);
            }
            self.notifier = Notifier::new().ok();
        }
    }
}

impl Interest {
    fn hear(&self, Event { kind, name, .. }: &Event, signal: &Signal) {
        let matters = match (self, name) {
            (Self::Step(_, step), Some(name)) => step == name,
            (_, Some(_)) => matches!(kind, EventKind::Appeared | EventKind::Vanished),
            (_, None) => true,
        };
        if !matters {
            return;
        }
        let mut watches = signal.watches.lock();
        if let Self::File(inode) = self {
            watches.suspects.insert(*inode);
        }
        if *kind == EventKind::WatchEnded {
            watches.held.remove(self);
        }
        signal.changes.fetch_add(1, SeqCst);
    }
}
