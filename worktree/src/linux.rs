//! Every call in this crate that only Linux has.

use std::{
    ffi::OsString,
    fs::File,
    io,
    os::fd::{AsFd, BorrowedFd, OwnedFd},
    path::Path,
};

pub(crate) use inotify::{EventMask, WatchDescriptor, WatchMask};
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    fs::{AtFlags, CWD, FileType, Mode, OFlags, StatxFlags, XattrFlags},
    thread::{sched_getaffinity, sched_getcpu, sched_setaffinity},
};
use stillgreen_protocol::{Digest, Hasher};

use crate::{Error, Result, survey::SECOND};

const BTRFS: u32 = 0x9123_683E;
const EXT4: u32 = 0xEF53;
const F2FS: u32 = 0xF2F5_2010;
const OVERLAY: u32 = 0x794C_7630;
const RAMFS: u32 = 0x8584_58F6;
const TMPFS: u32 = 0x0102_1994;
const XFS: u32 = 0x5846_5342;
const ZFS: u32 = 0x2FC1_2FC1;

/// The major device number of every file system that is not directly on a disk.
const NO_DISK: u32 = 0;

/// Tells a directory from a copy at the same path. Inode numbers are reused, so the birth time
/// counts too; the device number does not, since it can change at boot.
pub fn root_fingerprint(root: &Path) -> Result<Digest> {
    let wanted = StatxFlags::TYPE | StatxFlags::INO | StatxFlags::BTIME;
    let look = || {
        let stat = rustix::fs::statx(CWD, root, AtFlags::SYMLINK_NOFOLLOW, wanted).ok();
        stat.filter(|it| FileType::from_raw_mode(it.stx_mode.into()).is_dir()).ok_or(Error::Gone)
    };
    let mut stat = look()?;
    if stat.stx_dev_major == NO_DISK && file_system(root) == Some(OVERLAY) {
        copy_up(root);
        stat = look()?;
    }
    let mut hasher = Hasher::default();
    hasher.add(stat.stx_ino.to_be_bytes());
    hasher.add(stat.stx_btime.tv_sec.to_be_bytes());
    hasher.add(stat.stx_btime.tv_nsec.to_be_bytes());
    Ok(hasher.finish())
}

/// Overlayfs gives a directory a new birth time at the first write below it, when it copies the
/// directory to its upper layer. Replacing an attribute that does not exist has it do so now, and
/// then fails with nothing changed.
fn copy_up(directory: &Path) {
    let _ = rustix::fs::lsetxattr(directory, "user.stillgreen.absent", b"-", XattrFlags::REPLACE);
}

/// Whether overlayfs has copied a directory to its upper layer since this time, in nanoseconds.
pub(crate) fn was_copied_up_since(directory: &Path, time: i64) -> bool {
    file_system(directory) == Some(OVERLAY)
        && birth_time(CWD, directory).is_some_and(|birth| birth > time)
}

fn birth_time(start: impl AsFd, path: &Path) -> Option<i64> {
    let flags = AtFlags::SYMLINK_NOFOLLOW | AtFlags::EMPTY_PATH;
    let birth = rustix::fs::statx(start, path, flags, StatxFlags::BTIME).ok()?.stx_btime;
    Some(birth.tv_sec * SECOND + i64::from(birth.tv_nsec))
}

/// A handle for looking up names in a directory, which is cheaper than opening it for reading.
pub(crate) fn directory_handle(parent: impl AsFd, path: &Path) -> rustix::io::Result<OwnedFd> {
    let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    rustix::fs::openat(parent, path, flags, Mode::empty())
}

/// Fails if the new name is taken.
pub(crate) fn rename_to_new_name(directory: &OwnedFd, old: &[u8], new: &[u8]) -> io::Result<()> {
    match rustix::fs::renameat_with(
        directory,
        old,
        directory,
        new,
        rustix::fs::RenameFlags::NOREPLACE,
    ) {
        // Network file systems lack that flag, but have hard links.
        Err(rustix::io::Errno::INVAL) => {
            rustix::fs::linkat(directory, old, directory, new, AtFlags::empty())?;
            Ok(rustix::fs::unlinkat(directory, old, AtFlags::empty())?)
        }
        renamed => Ok(renamed?),
    }
}

/// Whether every write to this file system passes through this kernel, so that inotify sees it.
pub(crate) fn is_local(path: &Path) -> bool {
    file_system(path).is_some_and(|it| [EXT4, XFS, BTRFS, TMPFS, OVERLAY, ZFS, F2FS].contains(&it))
}

/// Whether a write through a memory mapping can leave a file's times as they were. A file system
/// that lives in memory has no need to learn of such a write.
pub(crate) fn hides_mapped_writes(file: impl AsFd, device: u64) -> bool {
    rustix::fs::major(device) == NO_DISK
        && rustix::fs::fstatfs(file).is_ok_and(|it| [TMPFS, RAMFS].contains(&(it.f_type as u32)))
}

/// A memory mapping restamps a file only at its first write to a clean page. So this starts writing
/// the file's dirty pages to the disk, after which the next write changes the stamp again.
///
/// That takes three times as long as reading a small file, and empties its cache. It is spared a file
/// that the kernel has written by now, and one that was made in one go, as in a checkout.
pub(crate) fn expose_mapped_writes(file: &File, ctime: i64, now: i64) {
    /// By default, the kernel looks every 5 seconds for pages that have been dirty for 30.
    const LONGEST_DIRTY: i64 = 40 * SECOND;
    const ONE_GO: i64 = SECOND / 100;
    if now - ctime < LONGEST_DIRTY
        && birth_time(file, Path::new("")).is_some_and(|birth| ctime - birth > ONE_GO)
    {
        let _ = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
    }
}

/// A handle that only names a file. Closing it drops no lock.
pub(crate) fn file_handle(path: &Path) -> rustix::io::Result<OwnedFd> {
    rustix::fs::open(path, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())
}

fn file_system(path: &Path) -> Option<u32> {
    rustix::fs::statfs(path).ok().map(|it| it.f_type as u32)
}

/// Half of the user's watches; editors and build tools need the rest.
pub(crate) fn watch_budget() -> usize {
    let limit = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches");
    limit.ok().and_then(|text| text.trim().parse::<usize>().ok()).unwrap_or(0) / 2
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Core(usize);

impl Core {
    pub(crate) fn current() -> Self {
        Self(sched_getcpu())
    }

    /// Moves the calling thread off this core, if it is on it and may use another. It is not pinned.
    pub(crate) fn leave(self) {
        if Self::current() == self
            && let Ok(allowed) = sched_getaffinity(None)
        {
            let mut others = allowed;
            others.unset(self.0);
            let _ =
                sched_setaffinity(None, &others).and_then(|()| sched_setaffinity(None, &allowed));
        }
    }
}

pub(crate) struct Event {
    pub watch: WatchDescriptor,
    pub mask: EventMask,
    pub name: Option<OsString>,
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
    pub(crate) fn watch(&mut self, path: &Path, mask: WatchMask) -> io::Result<WatchDescriptor> {
        self.inotify.watches().add(path, mask | WatchMask::MASK_ADD)
    }

    pub(crate) fn unwatch(&mut self, watch: WatchDescriptor) {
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
                        mask: event.mask,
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

pub(crate) struct Wakeup {
    pub mounts_changed: bool,
    pub must_stop: bool,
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
