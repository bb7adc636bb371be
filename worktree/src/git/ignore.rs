//! Which paths git's ignore rules match.

use std::{collections::HashSet, path::Path};

use super::{
    Repository,
    conversation::{Conversation, read_field},
};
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
        IgnoreRules::new(self, rules).matching(paths)
    }
}

/// Judges any number of paths through one git process.
pub(crate) struct IgnoreRules(Conversation);

impl IgnoreRules {
    /// Paths will be judged by the `.gitignore` files of the directory `rules`.
    pub(crate) fn new(repository: &Repository, rules: &Path) -> Self {
        let arguments =
            ["check-ignore", "--no-index", "--verbose", "--non-matching", "-z", "--stdin"];
        Self(Conversation::new(repository.git_over(rules, &arguments)))
    }

    pub(crate) fn matching<'a>(
        &mut self,
        paths: impl Iterator<Item = &'a RepoPath>,
    ) -> Result<HashSet<RepoPath>> {
        let paths: Vec<&RepoPath> = paths.collect();
        // The prefix keeps a name that starts with a colon from being read as pathspec magic.
        let questions = paths.iter().map(|path| [b"./", path.as_bytes(), b"\0"].concat());
        let verdicts = self.0.ask_each(questions, |answers| {
            let mut field = || read_field(answers, 0);
            let [_file, _line, pattern, _path] = [field()?, field()?, field()?, field()?];
            Ok(pattern.first().is_some_and(|first| *first != b'!'))
        })?;
        let judged = paths.into_iter().zip(verdicts);
        Ok(judged.filter(|(_, is_ignored)| *is_ignored).map(|(path, _)| path.clone()).collect())
    }
}
