//! What Linux can tell about a file, and its special ways of opening one.

use std::{
    fs::File,
    io,
    os::fd::{AsFd, OwnedFd},
    path::Path,
};

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, StatxFlags, XattrFlags};
use stillgreen_protocol::{Digest, Hasher};

use crate::{Error, Result, scan::SECOND};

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
/// That takes three times as long as reading a small file, and empties its cache. It is spared a
/// file that the kernel has written by now, and one that was made in one go, as in a checkout.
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
