//! File access and change notification on Linux.

mod files;
mod notifier;

pub use files::root_fingerprint;
pub(crate) use files::{
    directory_handle, expose_mapped_writes, file_handle, hides_mapped_writes, is_local,
    rename_to_new_name, was_copied_up_since,
};
pub(crate) use notifier::{Mounts, Notifier, WatchId, watch_budget};
