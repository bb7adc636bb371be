//! Notices changes as they happen: `monitor` during one check, and `watcher` for a running gateway.

mod monitor;
mod watcher;

pub use monitor::{ChangeMonitor, UnmonitoredJob};
pub use watcher::{Watched, Watcher};
