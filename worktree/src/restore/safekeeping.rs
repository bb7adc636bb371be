//! What must be stored before a restore replaces a file.
//!
//! A checkpoint leaves committed content to git. But git collects an amended commit, and LFS prunes
//! its store, so an undo cannot rely on either.

use std::path::Path;

use stillgreen_protocol::{Digest, redact::is_credential};

use super::sources::Reader;
use crate::{
    Error, RepoPath, Result,
    checkpoint::{Contents, Kept, MAX_FILE_BYTES, Source},
    git::Entry,
};

/// The copy that `present` must gain, if any. `reader` reads `present`, whose worktree is at
/// `root`. Fails with [`Error::Irreplaceable`] if the file has to stay as it is.
pub(super) fn copy_to_store(
    root: &Path,
    present: &Contents,
    reader: &mut Reader,
    path: &RepoPath,
    entry: Entry,
) -> Result<Option<Kept>> {
    let irreplaceable = || Error::Irreplaceable(path.clone());
    let (layer, inner_path) = present.locate(path);
    let kept = layer.file(&inner_path).copied().flatten();
    let size = path.under(root).symlink_metadata().map_err(Error::reading(path))?.len();
    if size > MAX_FILE_BYTES {
        return Err(irreplaceable());
    }
    let content = match reader.read(path, entry) {
        Err(Error::NeverStored(_) | Error::ContentGone(_)) => return Err(irreplaceable()),
        content => content?,
    };
    let source = kept.map_or(Source::Git, |it| it.source);
    if matches!(source, Source::Stored | Source::Withheld(_)) {
        return Ok(None);
    }
    if entry.mode.is_regular() && is_credential(path.as_bytes(), &content) {
        // A commit is enough for a credential: whoever purges one from the history wants it gone.
        return if source == Source::Lfs { Err(irreplaceable()) } else { Ok(None) };
    }
    let (sha256, private) = (Digest::of(&content), kept.is_some_and(|it| it.private));
    Ok(Some(Kept { entry, sha256, size, source: Source::Stored, private }))
}
