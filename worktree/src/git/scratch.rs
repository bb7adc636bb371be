use std::{
    fs::{self, Permissions},
    io,
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
};

use tempfile::TempDir;

use super::{Git, Repository};
use crate::Result;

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
        if let Ok(boundary) = fs::read(repository.common_dir.join("shallow")) {
            fs::write(path.join("shallow"), boundary)?;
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

    pub(crate) fn git(&self, arguments: &[&str]) -> Git {
        Git::new(self.0.path(), arguments)
            .env("GIT_DIR", self.0.path())
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CONFIG_COUNT", "0")
            .env("GIT_ATTR_NOSYSTEM", "1")
    }
}
