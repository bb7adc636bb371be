//! Reads a whole file of a worktree.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use rustix::fs::{Mode, OFlags};

use crate::guest::sparing_locks;

/// Whether a symlink at the end of a path leads on, or is an error.
#[derive(Clone, Copy, PartialEq)]
pub enum Symlink {
    Follow,
    Refuse,
}

/// Reads at most `limit` bytes of a regular file.
pub fn read_bytes(path: &Path, symlink: Symlink, limit: u64) -> io::Result<Vec<u8>> {
    sparing_locks(|| read(path, symlink, limit))
}

fn read(path: &Path, symlink: Symlink, limit: u64) -> io::Result<Vec<u8>> {
    // Without NONBLOCK, opening a pipe would hang.
    let mut flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    flags.set(OFlags::NOFOLLOW, symlink == Symlink::Refuse);
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let mut content = Vec::with_capacity(metadata.len().min(limit) as usize);
    file.take(limit).read_to_end(&mut content)?;
    Ok(content)
}
