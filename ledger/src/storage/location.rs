//! Where a ledger may lie.

use std::path::Path;

use stillgreen_worktree::{RepoPath, Repository};

use crate::{Kind, Result};

/// Refuses a ledger whose own writes would change the worktree under test. It need not exist yet.
pub fn require_outside(file: &Path, repository: &Repository) -> Result<()> {
    let resolved = file
        .ancestors()
        .find_map(|it| Some(it.canonicalize().ok()?.join(file.strip_prefix(it).ok()?)))
        .unwrap_or(file.to_owned());
    let Ok(inside) = resolved.strip_prefix(&repository.root) else { return Ok(()) };
    let name = inside.as_os_str().as_encoded_bytes();
    let files =
        ["", "-wal", "-shm"].map(|suffix| RepoPath::new([name, suffix.as_bytes()].concat()));
    if inside.starts_with(".git") || repository.ignored(files.iter())?.len() == files.len() {
        return Ok(());
    }
    Err(Kind::Precondition
        .because(
            "stillgreen's own state would lie in this worktree, and change it with every write",
        )
        .hint("keep the ledger outside it; on the command line, set STILLGREEN_HOME"))
}
