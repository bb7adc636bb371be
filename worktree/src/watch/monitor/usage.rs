//! What the events of one file say about writes that raise none.
//!
//! A write through a memory mapping raises no event, and shows only in the modification time. But
//! `touch` moves that time too, and whoever may set it can also put it back.

use std::path::Path;

use crate::{
    scan::Stamp,
    sys::{self, EventKind},
};

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    phase: Phase,
    had_attributes_set: bool,
    /// Whether anything but `touch` opened the file for writing.
    was_opened_for_writing: bool,
}

/// How much of a `touch` the latest events spell. It opens a file, sets its times and closes it.
#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Idle,
    Opened,
    TimesSet,
}

impl Usage {
    /// Returns whether the event completes a `touch`.
    pub(super) fn hear(&mut self, event: EventKind) -> bool {
        let is_closed = event == EventKind::ClosedAfterWriting;
        let is_a_touch = is_closed && self.phase == Phase::TimesSet;
        self.was_opened_for_writing |= is_closed && !is_a_touch;
        self.had_attributes_set |= event == EventKind::AttributesSet;
        self.phase = match self.phase {
            _ if event == EventKind::Opened => Phase::Opened,
            Phase::Opened if event == EventKind::AttributesSet => Phase::TimesSet,
            _ => Phase::Idle,
        };
        is_a_touch
    }

    pub(super) fn may_hide_a_write(self, file: &Path, before: Stamp, now: Stamp) -> bool {
        let times_would_not_tell =
            || sys::file_handle(file).is_ok_and(|it| sys::hides_mapped_writes(it, now.inode.0));
        if self.had_attributes_set {
            return self.was_opened_for_writing;
        }
        now.mtime != before.mtime || (self.was_opened_for_writing && times_would_not_tell())
    }
}
