//! Why a checkpoint is incomplete, or has no tested tree.

use serde::{Deserialize, Serialize};

use crate::RepoPath;

/// Larger uncommitted files are kept by digest only.
pub const MAX_FILE_BYTES: u64 = 256 << 20;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Gap {
    pub kind: GapKind,
    pub path: RepoPath,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GapKind {
    Credential,
    TooLarge,
    Conflict,
    /// The path was ignored until a restore changed the rules. It may be a whole folder.
    Revealed,
    /// The path was ignored until a restore put it in the index.
    RevealedByIndex,
    /// A filter encrypts it for git.
    Encrypted,
}

impl GapKind {
    /// Whether the checkpoint knows the file, but may not hold its content.
    pub(crate) fn withholds_content(self) -> bool {
        matches!(self, Self::Credential | Self::Encrypted | Self::TooLarge)
    }

    pub(crate) fn is_revealed(self) -> bool {
        matches!(self, Self::Revealed | Self::RevealedByIndex)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Obstacle {
    pub kind: ObstacleKind,
    pub path: RepoPath,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ObstacleKind {
    DirtySubmodule,
    NestedRepository,
    Filter,
    Withheld,
}

impl Gap {
    /// What is wrong, without the advice.
    pub(crate) fn cause(&self) -> String {
        let what = match self.kind {
            GapKind::Conflict => return format!("{} is in conflict", self.path),
            GapKind::Credential => "is a credential",
            GapKind::Encrypted => "is a secret that git's filter encrypts",
            GapKind::TooLarge => &format!("is over {} MiB", MAX_FILE_BYTES >> 20),
            GapKind::Revealed => "was ignored until a restore",
            GapKind::RevealedByIndex => "was ignored until a restore put it in the index",
        };
        format!("{} {what}, so it is not stored", self.path)
    }
}

impl std::fmt::Display for Gap {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let advice = match self.kind {
            GapKind::Credential => {
                "add it to .gitignore and, if git tracks it, `git rm -f --cached` it; \
                 or commit it, if it holds no secret"
            }
            GapKind::Encrypted => "`git add` it, and commit any change",
            GapKind::TooLarge => {
                "commit it; or add it to .gitignore and, if git tracks it, `git rm -f --cached` it"
            }
            GapKind::Conflict => "resolve it, then `git add` it",
            GapKind::Revealed => "add it to .gitignore, or `git add` it",
            GapKind::RevealedByIndex => {
                "`git rm -f --cached` it and add it to .gitignore, or `git add -f` it"
            }
        };
        write!(f, "{}: {advice}", self.cause())
    }
}

impl std::fmt::Display for Obstacle {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let why = match self.kind {
            ObstacleKind::DirtySubmodule => "is a submodule that had uncommitted changes",
            ObstacleKind::NestedRepository => "is a repository, but not a submodule",
            ObstacleKind::Filter => "had changes that only git's filter can convert",
            ObstacleKind::Withheld => "was not stored",
        };
        write!(f, "{} {why}", self.path)
    }
}
