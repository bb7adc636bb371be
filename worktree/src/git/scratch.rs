//! Temporary folders and repositories, so that git need not write to the user's.

use std::{
    fs::{self, Permissions},
    io,
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
};

use tempfile::TempDir;

use super::{Git, ObjectId, Repository};
use crate::{Result, Symlink, read_bytes};

/// A temporary folder that other users cannot enter, since uncommitted work passes through it.
pub(crate) fn private_folder() -> io::Result<TempDir> {
    tempfile::Builder::new()
        .prefix("stillgreen-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir()
}

/// A bare repository that borrows another's objects, and none of its hooks, attributes or
/// configuration, nor the user's. What git writes there is thrown away.
pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub(crate) fn beside(repository: &Repository) -> Result<Self> {
        let folder = private_folder()?;
        let path = folder.path();
        fs::create_dir_all(path.join("objects/info"))?;
        fs::create_dir(path.join("refs"))?;
        fs::write(path.join("HEAD"), "ref: refs/heads/scratch\n")?;
        let objects = repository.common_dir.join("objects");
        fs::write(path.join("objects/info/alternates"), objects.as_os_str().as_bytes())?;
        match read_bytes(&repository.common_dir.join("shallow"), Symlink::Follow, u64::MAX) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            boundary => fs::write(path.join("shallow"), boundary?)?,
        }
        let config = format!(
            "[core]\nrepositoryformatversion = 1\nbare = true\nfsync = none\n\
             attributesFile = /dev/null\nprotectNTFS = false\n\
             [extensions]\nobjectformat = {}\n\
             [pack]\ncompression = 0\n[fastimport]\nunpackLimit = 0\n",
            repository.format.name()
        );
        fs::write(path.join("config"), config)?;
        Ok(Self(folder))
    }

    /// Lets a NUL byte and its id pass for a blob that is not here, so that it is binary and
    /// differs from every other. Git reads an object without checking it against its id.
    pub(crate) fn stand_in_for(&self, missing: ObjectId) -> Result<()> {
        let hex = missing.to_string();
        let object = format!("blob {}\0\0{hex}", 1 + hex.len());
        let folder = self.0.path().join("objects").join(&hex[..2]);
        fs::create_dir_all(&folder)?;
        Ok(fs::write(folder.join(&hex[2..]), zlib_uncompressed(object.as_bytes()))?)
    }

    pub(crate) fn git(&self, arguments: &[&str]) -> Git {
        Git::new(self.0.path(), arguments)
            .env("GIT_DIR", self.0.path())
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CONFIG_COUNT", "0")
            .env("GIT_ATTR_NOSYSTEM", "1")
    }
}

/// Wraps less than 64 KiB in zlib's format: a header, one stored block and an Adler-32 checksum.
fn zlib_uncompressed(bytes: &[u8]) -> Vec<u8> {
    const MODULUS: u32 = 65521;
    let (low, high) = bytes.iter().fold((1, 0), |(low, high), byte| {
        let low = (low + u32::from(*byte)) % MODULUS;
        (low, (high + low) % MODULUS)
    });
    let (length, checksum) = (bytes.len() as u16, high << 16 | low);
    let lengths = [length, !length].map(u16::to_le_bytes).concat();
    [b"\x78\x01\x01", &lengths[..], bytes, &checksum.to_be_bytes()].concat()
}
