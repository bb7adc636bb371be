//! Paths within a worktree, which need not be UTF-8.

use std::{
    ffi::OsStr,
    fmt,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use bitcode::{Decode, Encode};
use serde::{Deserialize, Serialize};
use stillgreen_protocol::{printable, redact::Secrets};

/// A path from the top of a worktree, in the bytes that git uses. The empty path is the top.
#[derive(
    Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode, Serialize, Deserialize,
)]
#[serde(from = "Spelling", into = "Spelling")]
pub struct RepoPath(Vec<u8>);

impl RepoPath {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        Self(bytes.into())
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn is_top(&self) -> bool {
        self.0.is_empty()
    }

    /// The path relative to the top of the worktree. The top itself is `.`.
    pub fn as_path(&self) -> &Path {
        Path::new(OsStr::from_bytes(if self.is_top() { b"." } else { &self.0 }))
    }

    pub fn under(&self, root: &Path) -> PathBuf {
        if self.is_top() { root.to_owned() } else { root.join(self.as_path()) }
    }

    pub fn join(&self, rest: &[u8]) -> Self {
        let slash: &[u8] = if self.is_top() || rest.is_empty() { b"" } else { b"/" };
        Self([&self.0, slash, rest].concat())
    }

    /// Splits the path into its directory and its name.
    pub fn split(&self) -> (Self, &[u8]) {
        match memchr::memrchr(b'/', &self.0) {
            Some(slash) => (Self::new(&self.0[..slash]), &self.0[slash + 1..]),
            None => (Self::default(), &self.0),
        }
    }

    /// The directories that hold this path, from the nearest to the top.
    pub fn parents(&self) -> impl Iterator<Item = Self> + use<> {
        let parent = |path: &Self| (!path.is_top()).then(|| path.split().0);
        std::iter::successors(parent(self), parent)
    }

    /// The rest of this path, if it is `directory` or lies below it.
    pub fn below(&self, directory: &Self) -> Option<Self> {
        match self.0.strip_prefix(directory.as_bytes())? {
            rest if directory.is_top() || rest.is_empty() => Some(Self::new(rest)),
            rest => rest.strip_prefix(b"/").map(Self::new),
        }
    }
}

/// Safe to show and to store: one line, with no escape sequence and no secret.
impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&printable(&Secrets::default().redact(&self.as_path().to_string_lossy())))
    }
}

impl fmt::Debug for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_path().fmt(f)
    }
}

/// JSON has no string for a name that is not UTF-8.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Spelling {
    Text(String),
    Bytes(Vec<u8>),
}

impl From<RepoPath> for Spelling {
    fn from(path: RepoPath) -> Self {
        String::from_utf8(path.0).map_or_else(|error| Self::Bytes(error.into_bytes()), Self::Text)
    }
}

impl From<Spelling> for RepoPath {
    fn from(spelling: Spelling) -> Self {
        match spelling {
            Spelling::Text(text) => Self::new(text),
            Spelling::Bytes(bytes) => Self(bytes),
        }
    }
}
