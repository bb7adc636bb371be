//! Which paths git's ignore rules match.

use std::{collections::HashSet, path::Path};

use super::{Repository, fields, nul_terminated};
use crate::{RepoPath, Result};

impl Repository {
    /// Those of `paths` that an ignore rule matches, tracked or not.
    pub fn ignored<'a>(
        &self,
        paths: impl Iterator<Item = &'a RepoPath>,
    ) -> Result<HashSet<RepoPath>> {
        self.ignored_under(&self.root, paths)
    }

    /// The same, by the `.gitignore` files of another directory.
    pub(crate) fn ignored_under<'a>(
        &self,
        rules: &Path,
        paths: impl Iterator<Item = &'a RepoPath>,
    ) -> Result<HashSet<RepoPath>> {
        // The prefix keeps a name that starts with a colon from being read as pathspec magic.
        let input = nul_terminated(paths.map(|path| [b"./", path.as_bytes()].concat()));
        if input.is_empty() {
            return Ok(HashSet::new());
        }
        let output =
            self.git_over(rules, &["check-ignore", "--no-index", "-z", "--stdin"]).ask(&input)?;
        Ok(fields(&output.unwrap_or_default()).map(|path| RepoPath::new(&path[2..])).collect())
    }
}
