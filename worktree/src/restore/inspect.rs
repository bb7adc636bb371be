//! What a restore asks of the disk before it writes.

use std::{fs, io, os::unix::ffi::OsStrExt, path::Path};

use crate::{
    Error, RepoPath, Repository, Result,
    checkpoint::{retrieval::is_blob, staging::read_unchecked},
    git::Entry,
};

/// A checkpoint comes from the ledger, which any client may have written.
pub(super) fn require_inside(path: &RepoPath) -> Result<()> {
    let is_unsafe =
        |name: &[u8]| matches!(name, b"" | b"." | b"..") || name.eq_ignore_ascii_case(b".git");
    match path.as_bytes().split(|byte| *byte == b'/').any(is_unsafe) {
        true => Err(Error::Unwritable {
            path: path.clone(),
            source: io::Error::other("it is not a path in a worktree"),
        }),
        false => Ok(()),
    }
}

/// Whether this is a folder, and no symlink leads to it.
pub(super) fn is_folder(root: &Path, path: &RepoPath) -> bool {
    let place = path.under(root);
    place.is_dir() && place.canonicalize().is_ok_and(|it| it == place)
}

pub(super) fn is_repository(root: &Path, path: &RepoPath) -> bool {
    Repository::is_at(&path.under(root)) && is_folder(root, path)
}

pub(super) fn holds(place: &Path, entry: Entry) -> bool {
    read_unchecked(place, entry.mode).is_ok_and(|content| is_blob(entry.oid, &content))
}

/// What will still keep a new file from its place once the doomed files are gone.
pub(super) fn obstacle(
    root: &Path,
    path: &RepoPath,
    is_doomed: impl Fn(&RepoPath) -> bool,
) -> Option<RepoPath> {
    let parents: Vec<RepoPath> = path.parents().collect();
    for parent in parents.into_iter().rev() {
        if !parent.under(root).symlink_metadata().ok()?.is_dir() {
            return (!is_doomed(&parent)).then_some(parent);
        }
    }
    let mut pending = vec![path.clone()];
    while let Some(path) = pending.pop() {
        match path.under(root).symlink_metadata() {
            Ok(found) if found.is_dir() && path.split().1 != b".git" => {
                let Ok(entries) = fs::read_dir(path.under(root)) else { return Some(path) };
                pending.extend(entries.flatten().map(|it| path.join(it.file_name().as_bytes())));
            }
            Ok(_) if !is_doomed(&path) => return Some(path),
            _ => {}
        }
    }
    None
}
