//! What a supervisor needs of the operating system. A port adds a file with the same items.

#[cfg(target_os = "linux")]
mod linux;

#[cfg(target_os = "linux")]
pub(crate) use linux::{OWN_PROGRAM, adopt_orphans, children};
