//! What a watch is asked to report, and what it reports, in no one kernel's terms.

use std::ffi::OsString;

use super::WatchId;

/// Each topic also reports that the watch itself has ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Topic {
    /// The path's own file or directory is moved.
    Moves,
    /// A directory gains or loses an entry, or the attributes of one change.
    Entries,
    /// Both of the above. It fails for anything but a directory.
    EntriesAndMoves,
    /// A file is written, has its attributes set, or is closed after writing.
    Writes,
    /// A file is written, moved, opened or closed in any way.
    EveryUse,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum EventKind {
    /// An entry was created, or moved in.
    Appeared,
    /// An entry was deleted, or moved out.
    Vanished,
    AttributesSet,
    Opened,
    ClosedAfterReading,
    /// This is all that a write through a memory mapping raises.
    ClosedAfterWriting,
    /// The watch is gone, and will report nothing more.
    WatchEnded,
    /// A write, a move, or whatever else.
    Changed,
}

pub(crate) struct Event {
    pub watch: WatchId,
    pub kind: EventKind,
    /// The directory's entry that it is about. `None` if it is about what is watched itself.
    pub name: Option<OsString>,
    pub is_directory: bool,
}

pub(crate) struct Wakeup {
    pub mounts_changed: bool,
    pub must_stop: bool,
}
