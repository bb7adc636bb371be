//! What the checkpoint before a restore must also say, for an undo to be exact.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{RepoPath, checkpoint::permissions::Access};

/// A checkpoint says nothing of ignored files, so a restore to it would have to leave these paths
/// alone, or might delete them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct UndoNotes {
    /// Files that the restore makes where this state would not list them.
    pub absent: BTreeSet<RepoPath>,
    /// Ignored files and repositories that stand where the restore's target has a file.
    pub ignored: BTreeSet<RepoPath>,
    /// Files that the restore closes to someone, in path order, with the access that it gives them.
    pub narrowed: Vec<(RepoPath, Access)>,
    /// Paths that are as in the base commit, and that a layer lists because git may drop that
    /// commit.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub pinned: BTreeSet<RepoPath>,
}

impl UndoNotes {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether the restore, and not the user, gave the file this access.
    pub(super) fn has_narrowed(&self, path: &RepoPath, to: Access) -> bool {
        let at = self.narrowed.binary_search_by(|(known, _)| known.cmp(path));
        at.is_ok_and(|at| self.narrowed[at].1 == to)
    }
}
