//! Who could use each file and folder. No revision covers this, but a restore must not open a file
//! to anyone new.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use serde::{Deserialize, Serialize};

use crate::{
    RepoPath,
    git::Mode,
    scan::{Found, Stamp},
};

const GROUP: u32 = 0o070;
const OTHERS: u32 = 0o007;
const SEARCH: u32 = 0o111;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Access {
    /// The permission bits and the sticky bit.
    pub mode: u32,
    pub group: u32,
}

impl Access {
    pub(crate) fn at(place: &Path) -> Option<Self> {
        Stamp::of(place).map(Self::of)
    }

    fn of(stamp: Stamp) -> Self {
        Self { mode: stamp.mode & 0o1777, group: stamp.group }
    }

    /// Gives access to the owner alone.
    pub(crate) fn private() -> Self {
        Self { mode: 0o600, group: rustix::process::getegid().as_raw() }
    }

    /// The same readers and writers, for a file that is executable or is not.
    pub(crate) fn for_file(self, mode: Mode) -> Self {
        let plain = self.mode & 0o666;
        let run = if mode == Mode::Executable { 0o100 | (plain & 0o044) >> 2 } else { 0 };
        Self { mode: plain | run, ..self }
    }

    /// Under another group, whose members get no more than everyone had.
    pub(crate) fn in_group(self, group: u32) -> Self {
        let allowed = if group == self.group { GROUP } else { (self.mode & OTHERS) << 3 };
        Self { mode: self.mode & (!GROUP | allowed), group }
    }

    /// Takes away what `limit` denies to anyone but the owner. Whoever may read a file may run it.
    pub(crate) fn within(self, limit: Self) -> Self {
        let allowed = 0o700 | limit.mode | limit.for_file(Mode::Executable).mode;
        Self { mode: self.in_group(limit.group).mode & allowed, group: limit.group }
    }

    /// Shuts out those whom a folder above the file once kept away, and no longer does.
    pub(crate) fn behind(self, then: Self, now: Self) -> Self {
        let opened = now.mode & !then.mode & SEARCH;
        let exposed: u32 = [GROUP, OTHERS].into_iter().filter(|class| opened & class != 0).sum();
        Self { mode: self.mode & !exposed, ..self }
    }
}

/// The checkpoints of earlier releases have no permissions, so for them this is empty.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Permissions {
    files: Table,
    executables: Table,
    folders: Table,
}

/// Nearly all paths have the same access, so only the others are named.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct Table {
    usual: Option<Access>,
    /// The entries are sorted by path.
    unusual: Vec<(RepoPath, Access)>,
}

impl Permissions {
    pub(crate) fn read(root: &Path, manifest: impl Iterator<Item = (RepoPath, Found)>) -> Self {
        let (mut files, mut executables, mut folders) = (Vec::new(), Vec::new(), BTreeSet::new());
        for (path, found) in manifest {
            for parent in path.parents() {
                if parent.is_top() || !folders.insert(parent) {
                    break;
                }
            }
            let access = Access::of(found.stamp);
            match found.entry.mode {
                Mode::File => files.push((path, access)),
                Mode::Executable => executables.push((path, access)),
                Mode::Symlink | Mode::Submodule => {}
            }
        }
        let with_access = |path: RepoPath| Access::at(&path.under(root)).map(|it| (path, it));
        Self {
            files: Table::of(files),
            executables: Table::of(executables),
            folders: Table::of(folders.into_iter().filter_map(with_access).collect()),
        }
    }

    pub(crate) fn of_file(&self, path: &RepoPath, mode: Mode) -> Option<Access> {
        if mode == Mode::Executable { &self.executables } else { &self.files }.get(path)
    }

    pub(crate) fn of_folder(&self, path: &RepoPath) -> Option<Access> {
        self.folders.get(path).filter(|_| !path.is_top())
    }
}

impl Table {
    fn of(mut all: Vec<(RepoPath, Access)>) -> Self {
        let mut counts = BTreeMap::<Access, usize>::new();
        all.iter().for_each(|(_, access)| *counts.entry(*access).or_default() += 1);
        let usual = counts.into_iter().max_by_key(|(_, count)| *count).map(|(access, _)| access);
        all.retain(|(_, access)| Some(*access) != usual);
        all.sort_unstable();
        all.shrink_to_fit();
        Self { usual, unusual: all }
    }

    fn get(&self, path: &RepoPath) -> Option<Access> {
        let at = self.unusual.binary_search_by(|(known, _)| known.cmp(path));
        at.ok().map(|at| self.unusual[at].1).or(self.usual)
    }
}
