//! Hashes one file, together with the stamp that it had meanwhile.

use std::{
    fs,
    io::Read,
    os::fd::{AsFd, OwnedFd},
};

use rustix::{fs::OFlags, io::Errno};
use stillgreen_protocol::{Digest, Hasher};

use super::{Content, File, ScanStart, Seen, Stamp};
use crate::{
    git::{Mode, ObjectFormat, ObjectHasher},
    sys,
};

const READ_ATTEMPTS: usize = 3;

pub(super) struct Reader<'a> {
    pub directory: &'a OwnedFd,
    pub file: &'a File,
    pub format: ObjectFormat,
    pub start: ScanStart,
}

type Reading = (Seen, Option<Content>);

impl Reader<'_> {
    /// `None` if the file will not hold still.
    pub(super) fn read(
        &self,
        stamp: Option<Stamp>,
        buffer: &mut Vec<u8>,
    ) -> std::io::Result<Option<Reading>> {
        let name = &self.file.name[..];
        match stamp.and_then(|it| it.kind()) {
            None => Ok(Some((self.start.see(stamp), None))),
            Some(Mode::Symlink) => {
                let target = present(rustix::fs::readlinkat(self.directory, name, Vec::new()))?;
                let content = target.map(|target| Content {
                    mode: Mode::Symlink,
                    sha256: Digest::of(target.as_bytes()).0,
                    oid: self.format.blob_id(target.as_bytes()),
                });
                Ok(Some((self.start.see(stamp), content)))
            }
            Some(_) => {
                // Most rehashed files are unchanged, and then git's id need not be computed again.
                let mut expected = self.file.content.filter(|_| self.file.seen.stamp == stamp);
                buffer.resize(128 << 10, 0);
                for _ in 0..READ_ATTEMPTS {
                    // NONBLOCK, in case a pipe has just taken the file's place.
                    let flags =
                        OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
                    let opened =
                        rustix::fs::openat(self.directory, name, flags, rustix::fs::Mode::empty());
                    let Some(opened) = present(opened)? else {
                        return Ok(Some((self.start.see(None), None)));
                    };
                    if let Some(reading) = self.hash(opened.into(), expected.take(), buffer)? {
                        return Ok(Some(reading));
                    }
                }
                Ok(None)
            }
        }
    }

    fn hash(
        &self,
        mut file: fs::File,
        expected: Option<Content>,
        buffer: &mut [u8],
    ) -> std::io::Result<Option<Reading>> {
        let stamp = Stamp::new(&rustix::fs::fstat(file.as_fd())?);
        let Some(mode) = stamp.kind() else { return Ok(None) };
        let mut seen = self.start.see(Some(stamp));
        seen.is_reliable &= !sys::hides_mapped_writes(&file, stamp.inode.0);
        if seen.is_reliable && seen != self.file.seen {
            sys::expose_mapped_writes(&file, stamp.ctime, self.start.0);
        }
        let mut sha256 = Hasher::default();
        let mut oid = expected.is_none().then(|| ObjectHasher::for_blob(self.format, stamp.size));
        let mut total = 0;
        while total < stamp.size {
            let length = file.read(buffer)?;
            if length == 0 {
                break;
            }
            sha256.add(&buffer[..length]);
            oid.iter_mut().for_each(|oid| oid.add(&buffer[..length]));
            total += length as u64;
        }
        let sha256 = sha256.finish().0;
        let known = expected.filter(|it| it.sha256 == sha256).map(|it| it.oid);
        let oid = known.or(oid.map(ObjectHasher::finish)).filter(|_| total == stamp.size);
        Ok(oid.map(|oid| (seen, Some(Content { mode, sha256, oid }))))
    }
}

/// `None` when the name is gone, or something of another kind has taken its place.
pub(super) fn present<T>(result: rustix::io::Result<T>) -> rustix::io::Result<Option<T>> {
    match result {
        Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => Ok(None),
        other => other.map(Some),
    }
}
