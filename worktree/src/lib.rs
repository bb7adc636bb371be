//! A git working tree: observe it, checkpoint it, diff it, watch it and restore it.
//!
//! Only a restore or a Drydock writes to a repository, apart from the objects that a partial clone
//! has to fetch. Nothing here runs its hooks, fsmonitor or diff drivers, and only a Drydock's
//! checkout runs its filters.

mod checkpoint;
mod drydock;
mod error;
mod file;
mod git;
mod guard;
mod guest;
mod linux;
mod observer;
mod outgoing;
mod parallel;
mod path;
pub mod retime;
mod survey;
mod watcher;

pub use checkpoint::*;
pub use drydock::Unsaved;
pub use error::{Error, Result};
pub use file::{Symlink, read_bytes};
pub use git::{ObjectId, Repository, find_root, is_withheld_variable};
pub use guard::{Guard, UnguardedJob};
pub use guest::{become_guest, sparing_locks};
pub use linux::root_fingerprint;
pub use observer::{Depth, Observer};
pub use outgoing::{Outgoing, Remote};
pub use parallel::join;
pub use path::RepoPath;
pub use survey::Survey;
pub use watcher::{Watched, Watcher};
