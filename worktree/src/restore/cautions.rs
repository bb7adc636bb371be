//! What the user should know before confirming a restore.

use super::{Restore, ignoring::holds_rules};
use crate::RepoPath;

const OPERATIONS: [(&str, &str); 5] = [
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
];

impl Restore<'_> {
    /// What the restore will bring about, or cannot put right, apart from the files.
    pub fn cautions(&self) -> Vec<String> {
        let git_dir = &self.sources.top.git_dir;
        let under_way = OPERATIONS.into_iter().filter(|(mark, _)| git_dir.join(mark).exists());
        let under_way = under_way.map(|(_, name)| {
            format!(
                "git's {name} stays under way, and the next commit would conclude it; \
                 `git {name} --abort` ends it"
            )
        });
        let rules = self.changes().filter(|(path, _)| holds_rules(path));
        let rules = rules.filter(|(path, _)| self.now.files.contains_key(path)).map(|(path, _)| {
            format!(
                "{path} changes: what it no longer ignores is left alone and is not stored, \
                 so no check passes until you ignore that again or `git add` it"
            )
        });
        under_way.chain(rules).collect()
    }

    /// What of the checkpoint cannot be brought back, a sentence for each.
    pub fn omissions(&self) -> Vec<String> {
        let baseless = self.baseless.iter().filter_map(|prefix| self.describe_loss(prefix));
        let blocked = self.selection.blocked.iter().map(|(path, why)| format!("{path}: {why}"));
        let staged = self.index.blocked.iter();
        let staged = staged.map(|(path, why)| format!("what was staged at {path}: {why}"));
        let ignored = self.selection.ignored_now.iter();
        let ignored =
            ignored.map(|path| format!("{path}: it is missing, and git would ignore it now"));
        let attributes = self.selection.kept_attributes.iter();
        let attributes =
            attributes.map(|path| format!("{path}: a file that stays must still be encrypted"));
        baseless.chain(blocked).chain(attributes).chain(ignored).chain(staged).collect()
    }

    fn describe_loss(&self, prefix: &RepoPath) -> Option<String> {
        let base = &self.target.layer(prefix)?.base;
        let place = if prefix.is_top() { String::new() } else { format!(" in {prefix}") };
        Some(match self.sources.repository(prefix) {
            Some(_) => format!(
                "the files{place} that were as in commit {base:.12}: git no longer has it, \
                 so only what differed from it comes back"
            ),
            None => format!(
                "the repository {prefix}: it has been deleted, \
                 so only the files that it had not committed come back"
            ),
        })
    }
}
