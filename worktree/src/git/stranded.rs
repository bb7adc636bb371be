//! Commits that would be unreachable once a worktree or a branch is removed.

use std::collections::HashSet;

use super::Repository;
use crate::Result;

impl Repository {
    /// A ref of this worktree alone, whose object no shared ref holds.
    pub(crate) fn stranded_ref(&self) -> Result<Option<String>> {
        let own = ["refs/worktree", "refs/bisect", "refs/rewritten"];
        let list = [&["for-each-ref", "--format=%(objectname) %(refname)"], &own[..]].concat();
        for (object, name) in self.pairs(&list)? {
            if self.first_unshared([object])?.is_some() {
                return Ok(Some(name));
            }
        }
        Ok(None)
    }

    /// A commit that HEAD moved away from, and that no shared ref or branch's reflog holds.
    /// One that was amended, or made on the way through a rebase, has a successor and does not
    /// count.
    pub(crate) fn stranded_by_head(&self) -> Result<Option<String>> {
        let leaves = |reason: &str| {
            let action = reason.split(':').next().unwrap_or_default();
            matches!(action, "checkout" | "reset") || action.ends_with("(start)")
        };
        let logged: HashSet<String> =
            self.reflog("--branches")?.into_iter().map(|it| it.0).collect();
        let left = self.left_behind("HEAD", leaves)?;
        self.first_unshared(left.into_iter().filter(|commit| !logged.contains(commit)))
    }

    /// Whether a reset took a commit off this branch that no shared ref holds.
    pub(crate) fn has_reset_away(&self, branch: &str) -> Result<bool> {
        let resets = |reason: &str| reason.starts_with("reset:") || reason.starts_with("branch:");
        let left = self.left_behind(&format!("refs/heads/{branch}"), resets)?;
        Ok(self.first_unshared(left)?.is_some())
    }

    /// Where a ref was before each of the moves whose reason is picked.
    fn left_behind(&self, name: &str, picks: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let newest_first = self.reflog(name)?;
        let moves = newest_first.windows(2).filter(|pair| picks(&pair[0].1));
        Ok(moves.map(|pair| pair[1].0.clone()).collect())
    }

    /// Each entry's commit and reason.
    fn reflog(&self, refs: &str) -> Result<Vec<(String, String)>> {
        self.pairs(&["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", refs, "--"])
    }

    fn first_unshared(&self, objects: impl IntoIterator<Item = String>) -> Result<Option<String>> {
        let input: String = objects.into_iter().map(|object| object + "\n").collect();
        if input.is_empty() {
            return Ok(None);
        }
        let walk = ["rev-list", "--objects", "--no-object-names", "--max-count=1", "--stdin"];
        let shared = ["--not", "--branches", "--tags", "--remotes"];
        let output = self.git(&[&walk[..], &shared].concat()).feed(input.as_bytes())?;
        Ok(String::from_utf8_lossy(&output).lines().next().map(Into::into))
    }

    /// Each line of git's output, split at its first space.
    fn pairs(&self, arguments: &[&str]) -> Result<Vec<(String, String)>> {
        let output = self.git(arguments).output()?;
        let output = String::from_utf8_lossy(&output);
        let pairs = output.lines().filter_map(|line| line.split_once(' '));
        Ok(pairs.map(|(first, rest)| (first.into(), rest.into())).collect())
    }
}
