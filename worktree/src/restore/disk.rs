//! Writes and deletes files through directory handles, so that no symlink is ever followed.

use std::{
    collections::BTreeSet,
    fs,
    io::{self, Write},
    os::{
        fd::OwnedFd,
        unix::{
            ffi::OsStrExt,
            fs::{MetadataExt, PermissionsExt, fchown},
        },
    },
    path::Path,
};

use rustix::{
    fs::{AtFlags, CWD, OFlags},
    io::Errno,
};

use super::inspect::holds;
use crate::{
    Error, RepoPath, Result,
    checkpoint::permissions::{Access, Permissions},
    git::{Entry, Mode},
    sys::{directory_handle, rename_to_new_name},
};

/// A file has this name until it is whole.
const UNFINISHED: &str = ".stillgreen-restoring";

pub(super) struct Disk<'a> {
    root: &'a Path,
    handle: OwnedFd,
    /// Folders that have to be made get their permissions from here.
    permissions: &'a Permissions,
}

impl<'a> Disk<'a> {
    pub(super) fn of(root: &'a Path, permissions: &'a Permissions) -> Result<Self> {
        Ok(Self {
            root,
            handle: directory_handle(CWD, root).map_err(|_| Error::Gone)?,
            permissions,
        })
    }

    pub(super) fn delete(&self, path: &RepoPath, expected: Entry) -> Result<()> {
        self.require_unchanged(path, expected)?;
        self.unlink(path, AtFlags::empty()).map_err(Error::writing(path))
    }

    /// Spares those in `kept`, and the folder that the user stands in.
    pub(super) fn remove_empty_parents(&self, path: &RepoPath, kept: &BTreeSet<RepoPath>) {
        let is_current =
            |it: &RepoPath| std::env::current_dir().is_ok_and(|here| here == it.under(self.root));
        let _ = path
            .parents()
            .take_while(|it| !it.is_top() && !kept.contains(it) && !is_current(it))
            .try_for_each(|it| self.unlink(&it, AtFlags::REMOVEDIR));
    }

    /// If `access` is not given, the umask decides the file's permissions.
    pub(super) fn write(
        &self,
        path: &RepoPath,
        expected: Option<Entry>,
        mode: Mode,
        access: Option<Access>,
        content: &[u8],
    ) -> Result<()> {
        let (parent, name) = path.split();
        let directory = self.directory(&parent, true).map_err(Error::writing(path))?;
        let old = expected.and_then(|_| path.under(self.root).symlink_metadata().ok());
        let place = || {
            create(&directory, mode, access, old.map(|it| it.uid()), content)
                .map_err(Error::writing(path))?;
            let renamed = match expected {
                Some(expected) => {
                    self.require_unchanged(path, expected)?;
                    rustix::fs::renameat(&directory, UNFINISHED, &directory, name)
                        .map_err(Into::into)
                }
                None => {
                    self.remove_empty_tree(path);
                    rename_to_new_name(&directory, UNFINISHED.as_bytes(), name)
                }
            };
            renamed.map_err(Error::writing(path))
        };
        // On a full disk, the unfinished file holds the very space that an undo needs.
        place().inspect_err(|_| _ = rustix::fs::unlinkat(&directory, UNFINISHED, AtFlags::empty()))
    }

    /// An edit made since the checkpoint of the present is stored nowhere, so it stops the restore.
    fn require_unchanged(&self, path: &RepoPath, expected: Entry) -> Result<()> {
        match holds(&path.under(self.root), expected) {
            true => Ok(()),
            false => Err(Error::Unstable(path.clone())),
        }
    }

    fn remove_empty_tree(&self, path: &RepoPath) {
        if self.directory(path, false).is_ok() {
            for entry in fs::read_dir(path.under(self.root)).into_iter().flatten().flatten() {
                self.remove_empty_tree(&path.join(entry.file_name().as_bytes()));
            }
            let _ = self.unlink(path, AtFlags::REMOVEDIR);
        }
    }

    fn unlink(&self, path: &RepoPath, flags: AtFlags) -> io::Result<()> {
        let (parent, name) = path.split();
        Ok(rustix::fs::unlinkat(self.directory(&parent, false)?, name, flags)?)
    }

    fn directory(&self, path: &RepoPath, make: bool) -> io::Result<OwnedFd> {
        let (mut handle, mut reached) = (self.handle.try_clone()?, RepoPath::default());
        for name in path.as_path().iter().map(Path::new) {
            reached = reached.join(name.as_os_str().as_bytes());
            handle = match directory_handle(&handle, name) {
                Err(Errno::NOENT) if make => {
                    make_folder(&handle, name, self.permissions.of_folder(&reached))?
                }
                found => found?,
            };
        }
        Ok(handle)
    }
}

fn make_folder(parent: &OwnedFd, name: &Path, access: Option<Access>) -> io::Result<OwnedFd> {
    // It stays private if the checkpoint does not say who could enter it.
    rustix::fs::mkdirat(parent, name, 0o700.into())?;
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let folder = fs::File::from(rustix::fs::openat(parent, name, flags, 0.into())?);
    if let Some(access) = access {
        // The owner must be able to fill it.
        grant(&folder, Access { mode: access.mode | 0o700, ..access })?;
    }
    Ok(folder.into())
}

fn create(
    directory: &OwnedFd,
    mode: Mode,
    access: Option<Access>,
    owner: Option<u32>,
    content: &[u8],
) -> io::Result<()> {
    let _ = rustix::fs::unlinkat(directory, UNFINISHED, AtFlags::empty());
    let at_first = match (mode, access) {
        (Mode::Symlink, _) => return Ok(rustix::fs::symlinkat(content, directory, UNFINISHED)?),
        (_, Some(_)) => 0o600,
        (Mode::Executable, None) => 0o777,
        (_, None) => 0o666,
    };
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    let mut file =
        fs::File::from(rustix::fs::openat(directory, UNFINISHED, flags, at_first.into())?);
    access.map(|access| grant(&file, access)).transpose()?;
    // Only root may give a file away. Anyone else keeps it.
    let _ = fchown(&file, owner, None);
    file.write_all(content)
}

fn grant(file: &fs::File, access: Access) -> io::Result<()> {
    const INHERIT_GROUP: u32 = 0o2000;
    // The user may not be in that group, so the mode is fitted to the group that the file ends up
    // in.
    let _ = fchown(file, None, Some(access.group));
    let found = file.metadata()?;
    let mode = access.in_group(found.gid()).mode & 0o1777 | found.mode() & INHERIT_GROUP;
    // A file system with fixed permissions refuses even the ones that it has.
    if mode == found.mode() & 0o7777 {
        return Ok(());
    }
    file.set_permissions(PermissionsExt::from_mode(mode))
}
