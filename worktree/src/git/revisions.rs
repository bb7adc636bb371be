//! Commits and branches, and how they are related.

use stillgreen_protocol::CommitId;

use super::Repository;
use crate::Result;

impl Repository {
    /// The object that a revision names, peeled to a `commit` or a `tree`.
    pub fn resolve(&self, revision: &str, kind: &str) -> Result<Option<CommitId>> {
        if revision.len() > 1024 || revision.contains(char::is_control) {
            return Ok(None);
        }
        let name = format!("{revision}^{{{kind}}}");
        let git = self.git(&["rev-parse", "--quiet", "--verify", "--end-of-options", &name]);
        Ok(git.answer()?.and_then(|oid| oid.parse().ok()))
    }

    /// All zeros before the first commit.
    pub fn head(&self) -> Result<CommitId> {
        Ok(self.resolve("HEAD", "commit")?.unwrap_or_else(|| self.format.zero().into()))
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

    /// Where HEAD left the remote's default branch.
    pub fn upstream_base(&self) -> Result<Option<CommitId>> {
        let output = self.git(&["remote"]).output()?;
        let remotes = String::from_utf8_lossy(&output);
        let preferred = ["upstream", "origin"]
            .into_iter()
            .find(|it| remotes.lines().any(|remote| remote == *it));
        let Some(remote) = preferred.or_else(|| remotes.lines().next()) else { return Ok(None) };
        self.merge_base(&["HEAD", "main", "master"].map(|it| format!("refs/remotes/{remote}/{it}")))
    }

    /// The merge base with the default branch, the remote's before the local one; else HEAD.
    pub fn default_base(&self) -> Result<CommitId> {
        if let Some(base) = self.upstream_base()? {
            return Ok(base);
        }
        let local = ["main", "master", "trunk"].map(|name| format!("refs/heads/{name}"));
        self.merge_base(&local)?.map_or_else(|| self.head(), Ok)
    }

    /// With the first of `branches` that exists.
    fn merge_base(&self, branches: &[String]) -> Result<Option<CommitId>> {
        let Some(head) = self.resolve("HEAD", "commit")? else { return Ok(None) };
        for branch in branches {
            if let Some(tip) = self.resolve(branch, "commit")? {
                let base = self.git(&["merge-base", &head, &tip]).answer()?;
                return Ok(base.and_then(|oid| oid.parse().ok()));
            }
        }
        Ok(None)
    }

    /// "No commit yet" precedes every commit, and a commit that is gone precedes none.
    pub fn is_ancestor(&self, ancestor: &CommitId, descendant: &CommitId) -> Result<bool> {
        if ancestor.is_unborn() || ancestor == descendant {
            return Ok(true);
        }
        if descendant.is_unborn() || self.resolve(ancestor, "commit")?.is_none() {
            return Ok(false);
        }
        Ok(self.git(&["merge-base", "--is-ancestor", ancestor, descendant]).answer()?.is_some())
    }
}
