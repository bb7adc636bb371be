//! Which paths lie above or below which.

use std::collections::{BTreeMap, BTreeSet};

use crate::{RepoPath, git::Tree};

/// The nearest of `paths` that is `path`, or a folder above it.
pub(crate) fn covering<'a>(paths: &'a BTreeSet<RepoPath>, path: &RepoPath) -> Option<&'a RepoPath> {
    if paths.is_empty() {
        return None;
    }
    paths.get(path).or_else(|| path.parents().find_map(|parent| paths.get(&parent)))
}

/// The keys that lie inside a folder.
pub(crate) fn paths_below<'a, T>(
    paths: &'a BTreeMap<RepoPath, T>,
    folder: &'a RepoPath,
) -> impl Iterator<Item = &'a RepoPath> {
    let inside = paths.range(folder.join(b"\0")..).map(|(path, _)| path);
    inside.take_while(|path| path.below(folder).is_some())
}

/// Whether `files` has a folder at this path, or a file in the place of a folder above it.
pub(crate) fn has_no_room_for(files: &Tree, path: &RepoPath) -> bool {
    paths_below(files, path).next().is_some() || path.parents().any(|it| files.contains_key(&it))
}
