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

impl std::fmt::Display for Gap {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let path = &self.path;
        match self.kind {
            GapKind::Credential => {
                write!(f, "{path} is a credential, so it is not stored: add it to .gitignore")
            }
            GapKind::TooLarge => write!(
                f,
                "{path} is over {} MiB, so it is not stored: commit it or add it to .gitignore",
                MAX_FILE_BYTES >> 20
            ),
            GapKind::Conflict => write!(f, "{path} is in conflict: resolve it, then `git add` it"),
        }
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
