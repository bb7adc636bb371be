//! Every call in this crate that only Linux has.

use std::{
    ffi::OsString,
    io,
    os::fd::{AsFd, OwnedFd},
    path::Path,
};

pub(crate) use inotify::{EventMask, WatchDescriptor, WatchMask};
use rustix::{
    fs::{AtFlags, CWD, FileType, Mode, OFlags, StatxFlags},
    thread::{sched_getaffinity, sched_getcpu, sched_setaffinity},
};
use stillgreen_protocol::{Digest, Hasher};

use crate::{Error, Result};

/// Tells a directory from a copy at the same path. Inode numbers are reused, so the birth time
/// counts too; the device number does not, since it can change at boot.
pub fn root_fingerprint(root: &Path) -> Result<Digest> {
    let wanted = StatxFlags::TYPE | StatxFlags::INO | StatxFlags::BTIME;
    let stat = rustix::fs::statx(CWD, root, AtFlags::SYMLINK_NOFOLLOW, wanted).ok();
    let stat = stat.filter(|it| FileType::from_raw_mode(it.stx_mode.into()).is_dir());
    let stat = stat.ok_or(Error::Gone)?;
    let mut hasher = Hasher::default();
    hasher.add(stat.stx_ino.to_be_bytes());
    hasher.add(stat.stx_btime.tv_sec.to_be_bytes());
    hasher.add(stat.stx_btime.tv_nsec.to_be_bytes());
    Ok(hasher.finish())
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
    const EXT4: u32 = 0xEF53;
    const XFS: u32 = 0x5846_5342;
    const BTRFS: u32 = 0x9123_683E;
    const TMPFS: u32 = 0x0102_1994;
    const OVERLAY: u32 = 0x794C_7630;
    const ZFS: u32 = 0x2FC1_2FC1;
    const F2FS: u32 = 0xF2F5_2010;
    rustix::fs::statfs(path)
        .is_ok_and(|it| [EXT4, XFS, BTRFS, TMPFS, OVERLAY, ZFS, F2FS].contains(&(it.f_type as u32)))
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
}
