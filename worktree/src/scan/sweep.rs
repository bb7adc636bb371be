//! Brings the digests of the listed files up to date.

use std::{os::fd::OwnedFd, path::Path};

use rustix::fs::{AtFlags, CWD};

use super::{
    Directory, File, ScanStart, Seen, Stamp,
    reader::{Reader, present},
};
use crate::{Depth, Error, RepoPath, Result, git::ObjectFormat, parallel, sys::directory_handle};

const FILES_PER_BATCH: usize = 128;
/// Starting a thread costs as much as this many calls of `stat`.
const FILES_PER_THREAD: usize = 512;

#[derive(Clone, Copy, Default)]
pub(super) struct Outcome {
    /// A directory may have gained, lost or renamed an entry.
    pub listing_in_doubt: bool,
    pub content_changed: bool,
    pub learnt: bool,
    /// A file had changed although its stamp had not.
    pub stamp_misled: bool,
}

struct Batch<'a> {
    directory: &'a RepoPath,
    format: ObjectFormat,
    seen: Seen,
    files: &'a mut [File],
}

pub(super) fn sweep(root: &Path, directories: &mut [Directory], depth: Depth) -> Result<Outcome> {
    let start = ScanStart::now();
    let root = directory_handle(CWD, root).map_err(|_| Error::Gone)?;
    let files: usize = directories.iter().map(|it| it.files.len()).sum();
    let batches = directories.iter_mut().flat_map(|Directory { path, format, seen, files }| {
        let (directory, format, seen) = (&*path, *format, *seen);
        let empty = files.is_empty().then_some(&mut [][..]);
        let batches = files.chunks_mut(FILES_PER_BATCH).chain(empty);
        batches.map(move |files| Batch { directory, format, seen, files })
    });
    let threads = files / if depth == Depth::Fresh { 16 } else { FILES_PER_THREAD };
    let outcomes = parallel::map(batches, threads, |batch| batch.sweep(&root, start, depth));
    outcomes.into_iter().try_fold(Outcome::default(), |all, outcome| {
        outcome.map(|one| Outcome {
            listing_in_doubt: all.listing_in_doubt || one.listing_in_doubt,
            content_changed: all.content_changed || one.content_changed,
            learnt: all.learnt || one.learnt,
            stamp_misled: all.stamp_misled || one.stamp_misled,
        })
    })
}

impl Batch<'_> {
    fn sweep(self, root: &OwnedFd, start: ScanStart, depth: Depth) -> Result<Outcome> {
        let mut outcome = Outcome { listing_in_doubt: true, ..Outcome::default() };
        let handle = directory_handle(root, self.directory.as_path());
        let Some(handle) = present(handle).map_err(Error::reading(self.directory))? else {
            self.files.iter_mut().for_each(|file| (file.seen, file.content) = Default::default());
            return Ok(outcome);
        };
        let stat = rustix::fs::fstat(&handle).map_err(Error::reading(self.directory))?;
        outcome.listing_in_doubt = !self.seen.proves(Some(Stamp::new(&stat)));

        let mut buffer = Vec::new();
        for file in self.files {
            let path = || self.directory.join(&file.name);
            let stat = rustix::fs::statat(&handle, &file.name[..], AtFlags::SYMLINK_NOFOLLOW);
            let stamp = present(stat).map_err(|error| Error::reading(&path())(error))?;
            let stamp = stamp.as_ref().map(Stamp::new);
            if depth == Depth::Cached && file.seen.proves(stamp) {
                continue;
            }
            let reader = Reader { directory: &handle, file, format: self.format, start };
            let (seen, content) = match reader.read(stamp, &mut buffer) {
                Ok(Some(read)) => read,
                Ok(None) => return Err(Error::Unstable(path())),
                Err(error) => return Err(Error::reading(&path())(error)),
            };
            let has_changed = content != file.content;
            outcome.learnt |= has_changed || seen != file.seen;
            outcome.content_changed |= has_changed;
            outcome.stamp_misled |= has_changed && file.seen.stamp == seen.stamp;
            (file.seen, file.content) = (seen, content);
        }
        Ok(outcome)
    }
}
