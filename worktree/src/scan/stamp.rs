//! What `stat` can prove about a file without reading it.

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::Path,
    time::{SystemTime, UNIX_EPOCH},
};

use bitcode::{Decode, Encode};
use rustix::fs::{FileType, Stat};

use crate::git::Mode;

pub(crate) const SECOND: i64 = 1_000_000_000;
/// The kernel stamps files from a clock that ticks at least every 10 ms.
const FINE_TICK: i64 = SECOND / 25;
/// Some file systems keep whole seconds, or every second one.
pub(crate) const COARSE_TICK: i64 = 3 * SECOND;

pub(crate) type Inode = (u64, u64);

/// Any write changes it: a program can set the modification time, but not the change time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub(crate) struct Stamp {
    /// The inode includes its device, since its number is unique only there.
    pub inode: Inode,
    pub ctime: i64,
    pub mtime: i64,
    pub size: u64,
    pub mode: u32,
    pub group: u32,
}

impl Stamp {
    pub(crate) fn new(stat: &Stat) -> Self {
        let nanoseconds = |seconds: i64, rest: i64| seconds.wrapping_mul(SECOND).wrapping_add(rest);
        Self {
            inode: (stat.st_dev, stat.st_ino),
            ctime: nanoseconds(stat.st_ctime, stat.st_ctime_nsec as i64),
            mtime: nanoseconds(stat.st_mtime, stat.st_mtime_nsec as i64),
            size: stat.st_size as u64,
            mode: stat.st_mode,
            group: stat.st_gid,
        }
    }

    pub(crate) fn of(path: &Path) -> Option<Self> {
        rustix::fs::lstat(path).ok().as_ref().map(Self::new)
    }

    /// Follows symlinks, as git does for its own files. A device such as `/dev/null` has none.
    pub(crate) fn of_target(path: &[u8]) -> Option<Self> {
        let stamp = Self::new(&rustix::fs::stat(OsStr::from_bytes(path)).ok()?);
        (stamp.is_directory() || stamp.kind().is_some()).then_some(stamp)
    }

    /// `None` for what git would not track: a directory, a pipe, a socket or a device.
    pub(crate) fn kind(&self) -> Option<Mode> {
        match FileType::from_raw_mode(self.mode) {
            FileType::RegularFile if self.mode & 0o100 != 0 => Some(Mode::Executable),
            FileType::RegularFile => Some(Mode::File),
            FileType::Symlink => Some(Mode::Symlink),
            _ => None,
        }
    }

    /// Whether it comes from a file system that keeps whole seconds.
    pub(crate) fn is_coarse(&self) -> bool {
        self.ctime % SECOND == 0
    }

    /// How long a later change can go on getting the same change time, in nanoseconds.
    pub(crate) fn tick(&self) -> i64 {
        if self.is_coarse() { COARSE_TICK } else { FINE_TICK }
    }

    pub(crate) fn is_private(&self) -> bool {
        self.mode & 0o077 == 0
    }

    pub(crate) fn is_directory(&self) -> bool {
        FileType::from_raw_mode(self.mode).is_dir()
    }
}

/// The moment before a look began, in nanoseconds.
#[derive(Clone, Copy)]
pub(crate) struct ScanStart(pub i64);

impl ScanStart {
    pub(crate) fn now() -> Self {
        Self(SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |age| age.as_nanos() as i64))
    }

    pub(crate) fn see(self, stamp: Option<Stamp>) -> Seen {
        Seen { stamp, is_reliable: stamp.is_none_or(|stamp| stamp.ctime < self.0 - stamp.tick()) }
    }
}

/// A stamp, or the absence of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Encode, Decode)]
pub(crate) struct Seen {
    pub stamp: Option<Stamp>,
    /// A file changed just before the look could change again within the same tick of the clock
    /// and keep its stamp. Until it is older, its stamp proves nothing. Where a write need
    /// not change a stamp, it never does.
    pub is_reliable: bool,
}

impl Seen {
    pub(crate) fn proves(&self, now: Option<Stamp>) -> bool {
        self.is_reliable && self.stamp == now
    }
}
