//! Reads and replaces the user's own files, with errors that name them.

use std::{
    fs,
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use crate::{Error, Kind, Result};

/// The trimmed text of a file that holds a secret, which no one else may be able to read.
pub fn read_private(path: &Path) -> Result<String> {
    require_private(path)?;
    let text = fs::read_to_string(path).map_err(|error| unreadable(path, error))?;
    Ok(text.trim_start_matches('\u{feff}').trim().to_owned())
}

pub fn require_private(path: &Path) -> Result<fs::Metadata> {
    match fs::metadata(path).map_err(|error| unreadable(path, error))? {
        metadata if metadata.permissions().mode() & 0o077 == 0 => Ok(metadata),
        _ => Err(Kind::Precondition
            .because(format!("other users can read {}", path.display()))
            .hint("run `chmod 600` on it")),
    }
}

pub fn unreadable(path: &Path, error: io::Error) -> Error {
    Kind::Precondition.because(format!("cannot read {}: {error}", path.display())).caused_by(error)
}

/// Reads a file as text. A missing file reads as empty.
pub fn read_if_there(path: &Path) -> Result<String> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(String::new()),
        text => text.map_err(|error| unreadable(path, error)),
    }
}

/// Whole or not at all. A file that exists keeps its permissions, and a symlink stays one.
pub fn replace_file(path: &Path, text: &str, mode: u32) -> Result<()> {
    let path = if path.is_symlink() {
        path.canonicalize().map_err(|error| unreadable(path, error))?
    } else {
        path.into()
    };
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(
        path.metadata().map_or(PermissionsExt::from_mode(mode), |it| it.permissions()),
    )?;
    file.persist(&path).map_err(|it| it.error)?;
    Ok(())
}
