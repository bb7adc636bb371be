use stillgreen_protocol::Invalid;
use stillgreen_worktree as worktree;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation was not done: what kind of failure it is, its cause, and what to do next.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}{}", hint.as_ref().map(|hint| format!("; {hint}")).unwrap_or_default())]
pub struct Error {
    pub kind: Kind,
    pub message: String,
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Invalid,
    Unauthenticated,
    Denied,
    NotFound,
    Conflict,
    /// The worktree changed under the operation, which may be tried again.
    Unsettled,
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
        Error { kind: self, message: message.into(), hint: None }
    }
}

impl Error {
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// From SQLite's result code and message.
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
            NOT_A_DATABASE => crate::format::not_a_ledger(),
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
    }
}

/// A second ledger would not help: hooks and gates read this one.
const NEEDS_WRITE_ACCESS: &str = "give this process write access to $STILLGREEN_HOME; in an agent's sandbox, ask the user for it";

impl From<Invalid> for Error {
    fn from(broken: Invalid) -> Self {
        Kind::Invalid.because(broken.0)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Kind::Unavailable.because(error.to_string())
    }
}

fn is_full(error: &std::io::Error) -> bool {
    matches!(error.kind(), std::io::ErrorKind::StorageFull | std::io::ErrorKind::QuotaExceeded)
}

impl From<worktree::Error> for Error {
    fn from(error: worktree::Error) -> Self {
        use worktree::Error::*;
        let (kind, hint) = match &error {
            NoRepository(_) => {
                (Kind::Precondition, "change to your project, or run `git init` there")
            }
            Gone => {
                (Kind::Precondition, "run `stillgreen verify` in the worktree to start a new Run")
            }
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
            Unstable(_) => (Kind::Unsettled, "stop whatever writes to it, or add it to .gitignore"),
            TooManyChanges(_) => (
                Kind::TooLarge,
                "add generated files to .gitignore, or commit and run `stillgreen run start --base HEAD`",
            ),
            ContentGone(_) => (Kind::Precondition, "it was pruned, or git has dropped the commit"),
            BaseGone(..) => {
                (Kind::NotFound, "check the path, or fetch that commit from a clone that has it")
            }
            NotInCheckpoint(_) => (
                Kind::NotFound,
                "name a file by its path from the top of the worktree; ignored files are never stored",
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
            Io(_) => return Kind::Unavailable.because(error.to_string()),
        };
        kind.because(error.to_string()).hint(hint)
    }
}
