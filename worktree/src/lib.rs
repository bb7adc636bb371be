//! A git working tree: observe it, checkpoint it, diff it, watch it and restore it.
//!
//! Only a restore or a Drydock writes to a repository, apart from the objects that a partial clone
//! has to fetch. Nothing here runs its hooks, fsmonitor or diff drivers, and only making or removing
//! a Drydock runs its filters.

mod checkpoint;
mod error;
mod file;
mod git;
mod guest;
mod parallel;
mod path;
mod restore;
mod scan;
mod sys;
mod watch;

pub use checkpoint::*;
pub use error::{Error, Result};
pub use file::{Symlink, read_bytes};
pub use git::{ObjectId, Outgoing, Remote, Repository, Unsaved, find_root, is_withheld_variable};
pub use guest::{become_guest, sparing_locks};
pub use parallel::join;
pub use path::RepoPath;
pub use restore::{IfBlocked, Restore};
pub use scan::{Depth, Observer, Retiming, Scan};
pub use sys::root_fingerprint;
pub use watch::{ChangeMonitor, UnmonitoredJob, Watched, Watcher};
