//! Commits and branches, and how they are related.

use std::str::FromStr;

use stillgreen_protocol::{CommitId, TreeId};

use super::Repository;
use crate::Result;

impl Repository {
    /// The commit that a revision names, or that its tag leads to.
    pub fn resolve_commit(&self, revision: &str) -> Result<Option<CommitId>> {
        self.peel(revision, "commit")
    }

    pub fn resolve_tree(&self, revision: &str) -> Result<Option<TreeId>> {
        self.peel(revision, "tree")
    }

    fn peel<T: FromStr>(&self, revision: &str, kind: &str) -> Result<Option<T>> {
        if revision.len() > 1024 || revision.contains(char::is_control) {
            return Ok(None);
        }
        let name = format!("{revision}^{{{kind}}}");
        let git = self.git(&["rev-parse", "--quiet", "--verify", "--end-of-options", &name]);
        Ok(git.answer()?.and_then(|oid| oid.parse().ok()))
    }

    /// All zeros before the first commit.
    pub fn head(&self) -> Result<CommitId> {
        Ok(self.resolve_commit("HEAD")?.unwrap_or_else(|| self.format.zero().into()))
    }

    /// The full name of the branch, unless HEAD is detached.
    pub(crate) fn head_ref(&self) -> Result<Option<String>> {
        self.git(&["symbolic-ref", "--quiet", "HEAD"]).answer()
    }

    /// The short name of the current branch, unless HEAD is detached.
    pub fn branch(&self) -> Result<Option<String>> {
        Ok(self.head_ref()?.and_then(|it| Some(it.strip_prefix("refs/heads/")?.to_owned())))
    }

    pub fn is_branch_name(&self, name: &str) -> Result<bool> {
        let is_plain =
            !name.starts_with('-') && name.len() <= 200 && !name.contains(char::is_control);
        Ok(is_plain
            && self.git(&["check-ref-format", &format!("refs/heads/{name}")]).answer()?.is_some())
    }

    /// The full names of a remote's branches that are known to have a commit.
    pub fn remote_branches_with(&self, commit: &CommitId, remote: &str) -> Result<Vec<String>> {
        let (format, prefix) = (
            "--format=%(if)%(symref)%(then)%(else)%(refname)%(end)",
            format!("refs/remotes/{remote}/"),
        );
        let output =
            self.git(&["for-each-ref", format, "--contains", commit, "refs/remotes/"]).output()?;
        Ok(String::from_utf8_lossy(&output)
            .lines()
            .filter_map(|it| it.strip_prefix(&prefix))
            .map(|it| format!("refs/heads/{it}"))
            .collect())
    }

    /// Whether a sparse checkout leaves this tracked file out of the worktree.
    pub fn is_left_out(&self, path: &str) -> Result<bool> {
        Ok(self.config.is_on("core.sparsecheckout", false)
            && self.git(&["ls-files", "-t", "--", path]).output()?.starts_with(b"S "))
    }

    /// The name and the tip of the default branch, as far as it can be told without a remote.
    pub fn local_default(&self) -> Result<Option<(String, CommitId)>> {
        let branches = self.tips(&["refs/heads/main", "refs/heads/master", "refs/heads/trunk"])?;
        Ok(branches.into_iter().find(|(name, _)| !name.contains('/')))
    }

    /// Whether a revision is the name of a remote's branch, such as `origin/release`.
    pub fn is_remote_branch(&self, revision: &str) -> Result<bool> {
        let question =
            ["rev-parse", "--quiet", "--verify", "--symbolic-full-name", "--end-of-options"];
        let name = self.git(&[&question[..], &[revision]].concat()).answer()?;
        Ok(name.is_some_and(|name| name.starts_with("refs/remotes/")))
    }

    /// The short name and the tip of each branch that matches, in the order of their full names.
    pub(super) fn tips(&self, patterns: &[&str]) -> Result<Vec<(String, CommitId)>> {
        let name = "%(if)%(symref)%(then)%(symref:lstrip=2)%(else)%(refname:lstrip=2)%(end)";
        let format = format!("--format=%(objectname) {name}");
        let output = self.git(&[&["for-each-ref", &format], patterns].concat()).output()?;
        let output = String::from_utf8_lossy(&output);
        let tips = output.lines().filter_map(|line| {
            let (tip, name) = line.split_once(' ')?;
            Some((name.to_owned(), tip.parse().ok()?))
        });
        Ok(tips.collect())
    }

    /// Where HEAD left the remote's default branch.
    pub fn upstream_base(&self) -> Result<Option<CommitId>> {
        self.upstream()?.map_or(Ok(None), |(_, tip)| self.merge_base(&tip))
    }

    /// The merge base with the default branch, the remote's before the local one; else HEAD.
    pub fn default_base(&self) -> Result<CommitId> {
        if let Some(base) = self.upstream_base()? {
            return Ok(base);
        }
        let local = self.local_default()?.map_or(Ok(None), |(_, tip)| self.merge_base(&tip))?;
        local.map_or_else(|| self.head(), Ok)
    }

    /// Where HEAD left the history of `tip`.
    pub fn merge_base(&self, tip: &CommitId) -> Result<Option<CommitId>> {
        let Some(head) = self.resolve_commit("HEAD")? else { return Ok(None) };
        let base = self.git(&["merge-base", &head, tip]).answer()?;
        Ok(base.and_then(|oid| oid.parse().ok()))
    }

    /// The commit that HEAD's history starts from, which is the same in every whole clone.
    pub fn root_commit(&self) -> Result<Option<CommitId>> {
        if self.common_dir.join("shallow").exists() || self.head()?.is_unborn() {
            return Ok(None);
        }
        let root = self.git(&["rev-list", "--first-parent", "--max-parents=0", "HEAD", "--"]);
        Ok(root.answer()?.and_then(|oid| oid.parse().ok()))
    }

    /// "No commit yet" precedes every commit, and a commit that is gone precedes none.
    pub fn is_ancestor(&self, ancestor: &CommitId, descendant: &CommitId) -> Result<bool> {
        if ancestor.is_unborn() || ancestor == descendant {
            return Ok(true);
        }
        if descendant.is_unborn() || self.resolve_commit(ancestor)?.is_none() {
            return Ok(false);
        }
        Ok(self.git(&["merge-base", "--is-ancestor", ancestor, descendant]).answer()?.is_some())
    }
}
