//! All that differs between operating systems. A port adds a folder with the items that `linux`
//! has.

mod events;
#[cfg(target_os = "linux")]
mod linux;

pub(crate) use events::{Event, EventKind, Topic, Wakeup};
#[cfg(target_os = "linux")]
pub use linux::*;

/// Why a path for which [`is_local`] is false cannot be watched.
pub(crate) fn not_local() -> std::io::Error {
    std::io::Error::other("another machine may write to its file system")
}
