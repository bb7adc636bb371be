//! Working inside another program's process, as the SQLite extension does.
//!
//! Closing a file drops every POSIX lock on it that was taken through the same descriptor table.
//! So a guest opens files only on threads that have a table of their own.

use std::{io, sync::OnceLock};

use crate::join;

static LEAVE_DESCRIPTOR_TABLE: OnceLock<fn() -> io::Result<()>> = OnceLock::new();

/// Declares that this process is someone else's. `leave_descriptor_table` must give the thread
/// that calls it a descriptor table of its own.
pub fn become_guest(leave_descriptor_table: fn() -> io::Result<()>) {
    LEAVE_DESCRIPTOR_TABLE.get_or_init(|| leave_descriptor_table);
}

pub(crate) fn is_guest() -> bool {
    LEAVE_DESCRIPTOR_TABLE.get().is_some()
}

/// Does `work`, which opens files that the host may have locked. No descriptor may pass in or out.
pub fn sparing_locks<T: Send, E: From<io::Error> + Send>(
    work: impl FnOnce() -> Result<T, E> + Send,
) -> Result<T, E> {
    let Some(leave_descriptor_table) = LEAVE_DESCRIPTOR_TABLE.get() else { return work() };
    let isolated = || {
        leave_descriptor_table()?;
        work()
    };
    join(|| (), isolated).1
}
