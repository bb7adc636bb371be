//! The ledger's errors, each with a kind, a cause and a next step.

use std::{fmt, sync::Arc};

use stillgreen_protocol::Invalid;
use stillgreen_worktree as worktree;

use crate::{Hint, NextStep, Surface};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation was not done: the kind of failure, its cause, and what to do next.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Error {
    pub kind: Kind,
    /// The message stands alone: it has whatever a user needs from `cause`.
    pub message: String,
    pub hint: Option<Hint>,
    #[source]
    cause: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Invalid,
    Unauthenticated,
    Denied,
    NotFound,
    Conflict,
    /// The worktree changed under the operation, which may be tried again.
    Unstable,
    Precondition,
    TooLarge,
    Overloaded,
    /// Another connection holds the ledger.
    Busy,
    /// SQLite finds the file itself corrupt.
    Damaged,
    Unavailable,
    Internal,
}

impl Kind {
    pub fn because(self, message: impl Into<String>) -> Error {
        Error { kind: self, message: message.into(), hint: None, cause: None }
    }
}

impl Error {
    pub fn hint(self, hint: impl Into<Hint>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub fn caused_by(self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self { cause: Some(Arc::new(cause)), ..self }
    }

    /// The message and the hint, in one line.
    pub fn worded_for(&self, surface: Surface) -> String {
        match &self.hint {
            Some(hint) => format!("{}; {}", self.message, hint.worded_for(surface)),
            None => self.message.clone(),
        }
    }

    /// Makes an error from SQLite's result code and message.
    pub fn from_sqlite(code: i32, message: &str) -> Self {
        const BUSY: i32 = 5;
        const READ_ONLY: i32 = 8;
        const CORRUPT: i32 = 11;
        const FULL: i32 = 13;
        const CANNOT_OPEN: i32 = 14;
        const NOT_A_DATABASE: i32 = 26;
        const REFUSED: [i32; 2] = [1, 19];
        let unavailable = |what| Kind::Unavailable.because(format!("{what}: {message}"));
        match code & 0xff {
            BUSY => {
                Kind::Busy.because(format!("the ledger stayed busy: {message}")).hint("try again")
            }
            READ_ONLY | CANNOT_OPEN => {
                unavailable("cannot write the ledger").hint(NEEDS_WRITE_ACCESS)
            }
            FULL => {
                unavailable("cannot write the ledger").hint("free some space; nothing was lost")
            }
            CORRUPT => Kind::Damaged
                .because(format!("the ledger is damaged: {message}"))
                .hint("restore it from a backup"),
            NOT_A_DATABASE => crate::storage::not_a_ledger(),
            code if REFUSED.contains(&code) => {
                Kind::Precondition.because(format!("the ledger refused: {message}"))
            }
            _ => unavailable("cannot use the ledger"),
        }
    }

    pub fn bug() -> Self {
        Kind::Internal.because("stillgreen met a bug of its own")
    }

    pub fn unwritable_home(error: std::io::Error) -> Self {
        Kind::Unavailable
            .because(format!("cannot write the ledger's folder: {error}"))
            .hint(NEEDS_WRITE_ACCESS)
            .caused_by(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.worded_for(Surface::CommandLine))
    }
}

/// A second ledger would not help: hooks and gates read this one.
const NEEDS_WRITE_ACCESS: &str = "give this process write access to $STILLGREEN_HOME; \
    in an agent's sandbox, ask the user for it";

impl From<Invalid> for Error {
    fn from(broken: Invalid) -> Self {
        Kind::Invalid.because(&broken.0).caused_by(broken)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Kind::Unavailable.because(error.to_string()).caused_by(error)
    }
}

fn is_full(error: &std::io::Error) -> bool {
    matches!(error.kind(), std::io::ErrorKind::StorageFull | std::io::ErrorKind::QuotaExceeded)
}

impl From<worktree::Error> for Error {
    fn from(error: worktree::Error) -> Self {
        use worktree::Error::*;
        let failure = |kind: Kind| kind.because(error.to_string());
        let (kind, hint) = match &error {
            NoRepository(_) => {
                (Kind::Precondition, "change to your project, or run `git init` there")
            }
            Gone => return failure(Kind::Precondition).hint(NextStep::StartRun).caused_by(error),
            GitMissing(_) => (Kind::Unavailable, "install git"),
            GitTooOld { .. } => (Kind::Unavailable, "install a newer git"),
            Git { .. } => (Kind::Precondition, "see whether `git status` works there"),
            Remote { .. } => (
                Kind::Unavailable,
                "see whether the forge is up, and the token may use the repository",
            ),
            Unreadable { .. } => (Kind::Precondition, "make it readable, or add it to .gitignore"),
            Unwritable { source, .. } | Io(source) if is_full(source) => {
                (Kind::Unavailable, "free some space")
            }
            Unwritable { .. } => (Kind::Precondition, "make it writable"),
            Unstable(_) => (Kind::Unstable, "stop whatever writes to it, or add it to .gitignore"),
            TooManyChanges(_) => (
                Kind::TooLarge,
                "add generated files to .gitignore, \
                 or commit and run `stillgreen run start --base HEAD`",
            ),
            ContentGone(_) => (Kind::Precondition, "it was pruned, or git has dropped the commit"),
            BaseGone(..) => {
                (Kind::NotFound, "check the path, or fetch that commit from a clone that has it")
            }
            NotInCheckpoint(_) => (
                Kind::NotFound,
                "name a file by its path from the top of the worktree; \
                 ignored files are never stored",
            ),
            Withheld(_) => (Kind::Precondition, "look for it in the worktree, or in your backups"),
            NeverStored(_) => (
                Kind::Precondition,
                "if it was committed, `git cat-file --filters COMMIT:PATH` prints it",
            ),
            Irreplaceable(_) | InTheWay(_) => {
                (Kind::Precondition, "move it out of the worktree, then run the command again")
            }
            Busy => (Kind::Conflict, "wait for it; if git has crashed, remove its index.lock"),
            Io(_) => return failure(Kind::Unavailable).caused_by(error),
        };
        failure(kind).hint(hint).caused_by(error)
    }
}
