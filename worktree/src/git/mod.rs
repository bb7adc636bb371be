//! What git knows about a worktree, asked through its command line.

mod blobs;
mod command;
mod config;
mod conversation;
mod drydock;
mod hooks;
mod ignore;
mod index;
mod object;
mod operation;
mod outgoing;
mod partial;
mod process;
mod reflog;
mod repository;
mod revisions;
mod scratch;
mod stranded;
mod tree;
mod upstream;
mod version;

pub(crate) use blobs::Blobs;
pub use command::is_withheld_variable;
pub(crate) use command::{Git, Network, fields, nul_terminated, unknown_form};
pub use drydock::Unsaved;
pub(crate) use ignore::IgnoreRules;
pub(crate) use index::{IndexEntry, IndexFlags, IndexStats, index_digest};
pub use object::ObjectId;
pub(crate) use object::{Entry, Mode, ObjectFormat, ObjectHasher, Tree};
pub use outgoing::{Outgoing, Remote};
pub use repository::{Repository, find_root};
pub(crate) use scratch::{Scratch, private_folder};
