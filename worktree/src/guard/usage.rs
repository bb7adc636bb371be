//! What the events of one file say about writes that raise none.
//!
//! A write through a memory mapping raises no event, and shows only in the modification time. But
//! `touch` moves that time too, and whoever may set it can also put it back.

use std::path::Path;

use crate::{
    linux::{self, EventMask},
    survey::Stamp,
};

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    phase: Phase,
    had_attributes_set: bool,
    /// By anything but `touch`.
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
    pub(super) fn hear(&mut self, event: EventMask) -> bool {
        let is_closed = event.contains(EventMask::CLOSE_WRITE);
        let is_a_touch = is_closed && self.phase == Phase::TimesSet;
        self.was_opened_for_writing |= is_closed && !is_a_touch;
        self.had_attributes_set |= event.contains(EventMask::ATTRIB);
        self.phase = match self.phase {
            _ if event.contains(EventMask::OPEN) => Phase::Opened,
            Phase::Opened if event.contains(EventMask::ATTRIB) => Phase::TimesSet,
            _ => Phase::Idle,
        };
        is_a_touch
    }

    pub(super) fn may_hide_a_write(self, file: &Path, before: Stamp, now: Stamp) -> bool {
        let times_would_not_tell =
            || linux::file_handle(file).is_ok_and(|it| linux::hides_mapped_writes(it, now.inode.0));
        if self.had_attributes_set {
            return self.was_opened_for_writing;
        }
        now.mtime != before.mtime || (self.was_opened_for_writing && times_would_not_tell())
    }
}
