//! The ways in which reading or restoring a worktree can fail.

use std::{io, path::PathBuf};

use stillgreen_protocol::{CommitId, MAX_CHANGED_FILES};

use crate::{Gap, RepoPath};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is not in a git working tree", .0.display())]
    NoRepository(PathBuf),
    #[error("the worktree is gone, or another directory has taken its place")]
    Gone,
    #[error("cannot start git: {0}")]
    GitMissing(io::Error),
    #[error("this is git {found}, and stillgreen needs {needed} or later")]
    GitTooOld { found: String, needed: &'static str },
    #[error("git {command} failed: {message}")]
    Git { command: String, message: String },
    #[error("git {command} with the forge failed: {message}")]
    Remote { command: String, message: String },
    #[error("cannot read {path}: {source}")]
    Unreadable { path: RepoPath, source: io::Error },
    #[error("cannot write {path}: {source}")]
    Unwritable { path: RepoPath, source: io::Error },
    #[error("{0} changed while it was being read")]
    Unstable(RepoPath),
    #[error("{0} files differ from the base commit, and the limit is {MAX_CHANGED_FILES}")]
    TooManyChanges(usize),
    #[error("the content of {0} is no longer stored")]
    ContentGone(RepoPath),
    #[error("{0} is not among the stored files, and git no longer has their base commit {1:.12}")]
    BaseGone(RepoPath, CommitId),
    #[error("the checkpoint has no file {0}")]
    NotInCheckpoint(RepoPath),
    #[error("{}", .0.cause())]
    Withheld(Gap),
    #[error(
        "the content of {0} is not in the checkpoint: \
         it is a credential, too large, or made by a filter"
    )]
    NeverStored(RepoPath),
    #[error(
        "{0} would be overwritten, and cannot be stored first: \
         it is a credential, too large, or made by a filter"
    )]
    Irreplaceable(RepoPath),
    #[error("{0} is in the way, and no checkpoint covers it")]
    InTheWay(RepoPath),
    #[error("another restore or git command is at work in this worktree")]
    Busy,
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    pub(crate) fn reading<E: Into<io::Error>>(path: &RepoPath) -> impl Fn(E) -> Self {
        |source| Self::Unreadable { path: path.clone(), source: source.into() }
    }

    pub(crate) fn writing(path: &RepoPath) -> impl Fn(io::Error) -> Self {
        |source| Self::Unwritable { path: path.clone(), source }
    }
}
