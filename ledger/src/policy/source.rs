//! Reads `stillgreen.toml`, from a worktree or from a commit.

use std::fmt::Display;

use stillgreen_protocol::{CommitId, POLICY_FILE, Policy, printable};
use stillgreen_worktree::{Repository, Symlink, read_bytes};

use crate::{Error, Kind, Result};

#[derive(Clone, Debug, Default)]
pub enum PolicySource {
    #[default]
    Worktree,
    /// A revision, as git names it.
    Commit(String),
}

impl PolicySource {
    pub(super) fn read(&self, repository: &Repository) -> Result<Policy> {
        let bytes = match self {
            Self::Worktree => read_from_worktree(repository)?,
            Self::Commit(revision) => {
                let commit = repository.resolve_commit(revision)?;
                let file = commit.map(|commit| repository.read_file(&commit, POLICY_FILE));
                file.transpose()?.flatten().ok_or_else(|| no_policy_at(revision))?
            }
        };
        Policy::parse(&bytes).map_err(unusable)
    }
}

/// A commit with no such file has the default policy. `None` if its file is not a valid one.
pub(super) fn policy_at(repository: &Repository, commit: &CommitId) -> Result<Option<Policy>> {
    Ok(Policy::parse(&repository.read_file(commit, POLICY_FILE)?.unwrap_or_default()).ok())
}

fn read_from_worktree(repository: &Repository) -> Result<Vec<u8>> {
    let path = repository.root.join(POLICY_FILE);
    if path.symlink_metadata().is_err() {
        return Ok(match repository.is_left_out(POLICY_FILE)? {
            true => repository.read_file(&repository.head()?, POLICY_FILE)?.unwrap_or_default(),
            false => Vec::new(),
        });
    }
    read_bytes(&path, Symlink::Follow, Policy::MAX_BYTES as u64 + 1).map_err(unusable)
}

fn unusable(why: impl Display) -> Error {
    Kind::Precondition
        .because(format!("cannot use {POLICY_FILE}: {why}"))
        .hint("correct it, then run the command again")
}

fn no_policy_at(revision: &str) -> Error {
    Kind::NotFound
        .because(format!("{} is not a commit that has a {POLICY_FILE}", printable(revision)))
        .hint("fetch it first, or name another with --policy-from")
}
