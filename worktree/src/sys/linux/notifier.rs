//! Watches, through inotify and the table of mounts.

use std::{fs::File, io, os::fd::BorrowedFd, path::Path};

pub(crate) use inotify::WatchDescriptor as WatchId;
use inotify::{EventMask, WatchMask};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::{
    Symlink,
    sys::{Event, EventKind, Topic, Wakeup},
};

/// Half of the user's watches; editors and build tools need the rest.
pub(crate) fn watch_budget() -> usize {
    let limit = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches");
    limit.ok().and_then(|text| text.trim().parse::<usize>().ok()).unwrap_or(0) / 2
}

/// A queue of file system events that never blocks.
pub(crate) struct Notifier {
    inotify: inotify::Inotify,
    buffer: Vec<u8>,
}

impl Notifier {
    pub(crate) fn new() -> io::Result<Self> {
        Ok(Self { inotify: inotify::Inotify::init()?, buffer: vec![0; 32 << 10] })
    }

    /// Adds to whatever is already watched on the same inode.
    pub(crate) fn watch(
        &mut self,
        path: &Path,
        topic: Topic,
        symlink: Symlink,
    ) -> io::Result<WatchId> {
        let mut mask = mask_of(topic) | WatchMask::MASK_ADD;
        mask.set(WatchMask::DONT_FOLLOW, !matches!(symlink, Symlink::Follow));
        self.inotify.watches().add(path, mask)
    }

    pub(crate) fn unwatch(&mut self, watch: WatchId) {
        // The kernel may have dropped it already, with its inode.
        let _ = self.inotify.watches().remove(watch);
    }

    /// Hands over every queued event. Returns false if some were lost.
    pub(crate) fn drain(&mut self, mut each: impl FnMut(Event)) -> bool {
        let mut complete = true;
        loop {
            match self.inotify.read_events(&mut self.buffer) {
                Ok(events) => events.for_each(|event| {
                    complete &= !event.mask.contains(EventMask::Q_OVERFLOW);
                    each(Event {
                        watch: event.wd,
                        kind: kind_of(event.mask),
                        is_directory: event.mask.contains(EventMask::ISDIR),
                        name: event.name.map(Into::into),
                    });
                }),
                Err(error) => return complete && error.kind() == io::ErrorKind::WouldBlock,
            }
        }
    }

    /// Sleeps until there is an event, the mounts change, or `stop` can be read or is closed.
    pub(crate) fn wait(&self, mounts: &Mounts, stop: BorrowedFd) -> Wakeup {
        let mut sources = [
            PollFd::new(&self.inotify, PollFlags::IN),
            PollFd::new(&mounts.0, PollFlags::PRI),
            PollFd::new(&stop, PollFlags::IN),
        ];
        // An interrupted wait has no reason, and the caller waits again.
        let _ = poll(&mut sources, None);
        let [_, mounts_changed, must_stop] = sources.map(|source| !source.revents().is_empty());
        Wakeup { mounts_changed, must_stop }
    }
}

/// The table of mounts. A mount raises no inotify event, although it changes what a path leads to.
pub(crate) struct Mounts(File);

impl Mounts {
    pub(crate) fn new() -> io::Result<Self> {
        File::open("/proc/self/mountinfo").map(Self)
    }

    /// Whether anything was mounted or unmounted since the last call.
    pub(crate) fn have_changed(&self) -> bool {
        poll(&mut [PollFd::new(&self.0, PollFlags::PRI)], Some(&Timespec::default())) != Ok(0)
    }
}

fn mask_of(topic: Topic) -> WatchMask {
    let entries = WatchMask::CREATE | WatchMask::DELETE | WatchMask::MOVE | WatchMask::ATTRIB;
    let writes = WatchMask::MODIFY | WatchMask::ATTRIB | WatchMask::CLOSE_WRITE;
    match topic {
        Topic::Moves => WatchMask::MOVE_SELF,
        Topic::Entries => entries,
        Topic::EntriesAndMoves => entries | WatchMask::MOVE_SELF | WatchMask::ONLYDIR,
        Topic::Writes => writes,
        Topic::EveryUse => writes | WatchMask::MOVE_SELF | WatchMask::OPEN | WatchMask::CLOSE,
    }
}

/// One event can have several bits: setting a file's size and mode at once, for one, is a write.
fn kind_of(mask: EventMask) -> EventKind {
    let kinds = [
        (EventMask::IGNORED, EventKind::WatchEnded),
        (EventMask::CREATE | EventMask::MOVED_TO, EventKind::Appeared),
        (EventMask::DELETE | EventMask::MOVED_FROM, EventKind::Vanished),
        (EventMask::MODIFY, EventKind::Changed),
        (EventMask::ATTRIB, EventKind::AttributesSet),
        (EventMask::OPEN, EventKind::Opened),
        (EventMask::CLOSE_WRITE, EventKind::ClosedAfterWriting),
        (EventMask::CLOSE_NOWRITE, EventKind::ClosedAfterReading),
    ];
    kinds
        .into_iter()
        .find(|(bits, _)| mask.intersects(*bits))
        .map_or(EventKind::Changed, |(_, kind)| kind)
}
