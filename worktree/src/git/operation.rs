//! The commands that git has begun in a worktree and not finished.

use super::Repository;
use crate::Result;

/// What each leaves in the worktree's git folder.
const MARKS: [(&str, &str); 9] = [
    ("rebase-merge", "a rebase"),
    ("rebase-apply", "a rebase or `git am`"),
    ("MERGE_HEAD", "a merge"),
    ("MERGE_AUTOSTASH", "a merge with an autostash"),
    ("CHERRY_PICK_HEAD", "a cherry-pick"),
    ("REVERT_HEAD", "a revert"),
    ("sequencer", "a series of cherry-picks or reverts"),
    ("BISECT_START", "a bisection"),
    ("NOTES_MERGE_PARTIAL", "a merge of notes"),
];

impl Repository {
    pub(crate) fn operation_under_way(&self) -> Result<Option<&'static str>> {
        for (mark, operation) in MARKS {
            // With the reftable format, the marks in capitals may be refs and not files.
            let may_be_a_ref = mark.contains('_');
            if self.git_dir.join(mark).exists()
                || (may_be_a_ref && self.resolve_commit(mark)?.is_some())
            {
                return Ok(Some(operation));
            }
        }
        Ok(None)
    }
}
