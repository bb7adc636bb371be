//! Who may use each file that a restore writes.

use super::Restore;
use crate::{RepoPath, checkpoint::permissions::Access};

impl Restore<'_> {
    pub(super) fn old_access(&self, path: &RepoPath) -> Option<Access> {
        self.now.files.get(path).filter(|it| it.mode.is_regular())?;
        Access::at(&path.under(&self.sources.top.root))
    }

    /// What the file had, less what the user has taken away since. `None` for a symlink.
    pub(super) fn new_access(&self, path: &RepoPath) -> Option<Access> {
        let mode = self.then.get(path).map(|it| it.mode).filter(|it| it.is_regular())?;
        let (permissions, old) = (&self.target.permissions, self.old_access(path));
        // Checkpoints of earlier releases say only whether a changed file was private. Any other
        // mode for a new file might be wider than the one that it had.
        let guess = || {
            let (layer, path) = self.target.locate(path);
            let is_private =
                layer.file(&path).is_some_and(|listed| listed.is_some_and(|kept| kept.private));
            old.filter(|_| !is_private).unwrap_or_else(Access::private).for_file(mode)
        };
        let mut access = permissions.of_file(path, mode).unwrap_or_else(guess);
        if let Some(old) = old.filter(|old| !self.target.undo_notes.has_narrowed(path, *old)) {
            access = access.within(old);
        }
        for folder in path.parents() {
            let place = folder.under(&self.sources.top.root);
            if let Some(then) = permissions.of_folder(&folder)
                && place.symlink_metadata().is_ok_and(|it| it.is_dir())
            {
                access = access.behind(then, Access::at(&place).unwrap_or(then));
            }
        }
        Some(access)
    }
}
