//! Gives the present time to changed files that a build tool would take for unchanged.
//!
//! make and cargo rebuild what is newer than its product. Python compiles a module again if its
//! size, or its time in whole seconds, is not the one that it noted. Content that is moved into
//! place, or edited within one second, escapes them, and a check then runs the code of before.

use std::{
    collections::{BTreeMap, HashSet},
    ffi::OsString,
    path::Path,
    thread,
    time::Duration,
};

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW};
use stillgreen_protocol::{CommitId, Time};

use crate::{
    Contents, RepoPath, Repository, Result, Scan,
    git::{Blobs, Mode},
    scan::{SECOND, ScanStart, Stamp},
};

/// An editor sets a file's two times within this of each other, and the kernel's clock lags by
/// less.
const SLACK: i64 = SECOND / 25;

/// Collects the files that need a new time.
pub struct Retiming<'a> {
    repository: &'a Repository,
    stamps: BTreeMap<RepoPath, Stamp>,
    /// Each with its present modification time.
    files: BTreeMap<RepoPath, i64>,
    /// A tool may have noted any second up to this one, so the new time must be in a later one.
    last_noted_second: i64,
}

impl<'a> Retiming<'a> {
    pub fn new(repository: &'a Repository, scan: &Scan) -> Self {
        let stamps = scan.files().map(|(path, found)| (path, found.stamp)).collect();
        Self { repository, stamps, files: BTreeMap::new(), last_noted_second: 0 }
    }

    /// Adds the files that differ from what a job ran on, and are not clearly newer than that job.
    pub fn since_job(&mut self, scan: &Scan, ran_on: &Contents, ended: Time) -> Result<()> {
        let changed = ran_on.differences(&self.repository.root, scan)?;
        let changed = changed.into_iter().map(|(path, _)| (ran_on.size_of(&path), path));
        self.add(changed, ran_on.base(), |_| nanoseconds(ended))
    }

    /// Adds the files that differ from the base commit. No one knows when that was last built.
    pub fn since_base(&mut self, present: &Contents) -> Result<()> {
        let changed = present.changes.iter().map(|change| (None, change.path.clone()));
        self.add(changed, present.base(), |stamp| stamp.mtime)
    }

    /// Adds the files that are otherwise in another worktree, which may have built into the same
    /// folder at any time.
    pub fn unlike(&mut self, scan: &Scan, other: &Scan) {
        let theirs: HashSet<_> = other.files().map(|(path, found)| (path, found.sha256)).collect();
        let own =
            scan.files().filter(|(path, found)| !theirs.contains(&(path.clone(), found.sha256)));
        self.files.extend(own.map(|(path, found)| (path, found.stamp.mtime)));
    }

    /// Adds the files that were moved into place or backdated after `time`. Even with the bytes of
    /// before, other bytes may have been built by hand meanwhile.
    pub fn moved_in_after(&mut self, time: Time) {
        let moved = self.moved_in().filter(|(_, stamp)| stamp.ctime > nanoseconds(time));
        self.files.extend(Vec::from_iter(moved.map(|(path, stamp)| (path.clone(), stamp.mtime))));
    }

    /// The same at any time, unless that goes for most files: a worktree that was unpacked or
    /// copied whole came with its products.
    pub fn moved_in_singly(&mut self) {
        if self.moved_in().count() * 2 < self.stamps.len() {
            self.moved_in_after(Time(Default::default()));
        }
    }

    fn moved_in(&self) -> impl Iterator<Item = (&RepoPath, &Stamp)> {
        self.stamps.iter().filter(|(_, stamp)| stamp.ctime - stamp.mtime > SLACK)
    }

    /// `changed` has each file's old size, unless that is its size in `base`.
    fn add(
        &mut self,
        changed: impl Iterator<Item = (Option<u64>, RepoPath)>,
        base: &CommitId,
        built_until: impl Fn(&Stamp) -> i64,
    ) -> Result<()> {
        let mut blobs = Blobs::new(self.repository);
        let mut deleted = HashSet::new();
        for (old_size, path) in changed {
            let Some(stamp) = self.stamps.get(&path) else {
                deleted.extend(folder_and_extension(&path));
                continue;
            };
            let built_until = built_until(stamp);
            if stamp.kind() == Some(Mode::Symlink) {
                // A build tool goes by the time of the link's target.
                self.files.extend(self.targets_of(&path));
                continue;
            }
            if stamp.mtime / SECOND > built_until / SECOND {
                continue;
            }
            let is_older = stamp.mtime <= built_until;
            if is_older && built_until / SECOND < (now() - SLACK) / SECOND {
                self.files.insert(path, stamp.mtime);
                continue;
            }
            let old_size = match old_size {
                Some(size) => Some(size),
                None => match self.repository.tree(base)?.get(&path) {
                    Some(entry) => blobs.size(entry.oid)?,
                    None => None,
                },
            };
            let needs_a_new_second = stamp.is_coarse() || old_size == Some(stamp.size);
            if needs_a_new_second {
                self.last_noted_second = self.last_noted_second.max(built_until / SECOND);
            }
            if is_older || needs_a_new_second {
                self.files.insert(path, stamp.mtime);
            }
        }
        // A list such as `$(wildcard *.c)` shrinks unseen, unless a file that is left in it is new.
        if !deleted.is_empty() {
            let is_alike =
                |path| folder_and_extension(path).is_some_and(|it| deleted.contains(&it));
            let alike = self.stamps.iter().filter(|(path, _)| is_alike(path));
            self.files.extend(alike.map(|(path, stamp)| (path.clone(), stamp.mtime)));
        }
        Ok(())
    }

    /// The files of the worktree that a symlink leads to or into, with their modification times.
    fn targets_of(&self, link: &RepoPath) -> Vec<(RepoPath, i64)> {
        let root = &self.repository.root;
        let target = link.under(root).canonicalize().unwrap_or_default();
        let Ok(target) = target.strip_prefix(root) else { return Vec::new() };
        let start = RepoPath::new(target.as_os_str().as_encoded_bytes());
        let near = self
            .stamps
            .range(&start..)
            .take_while(|(path, _)| path.as_bytes().starts_with(start.as_bytes()));
        let inside = near.filter(|(path, _)| path.as_path().starts_with(target));
        inside.map(|(path, stamp)| (path.clone(), stamp.mtime)).collect()
    }

    /// Returns whether any file was given a new time. One that may not be written keeps its own.
    pub fn apply(self) -> bool {
        let wait = (self.last_noted_second + 1) * SECOND + SLACK - now();
        // A longer wait would be for a time in the future, which differs from the present anyway.
        if (1..=SECOND + SLACK).contains(&wait) {
            thread::sleep(Duration::from_nanos(wait as u64));
        }
        // A generated file that is tracked must not become older than its source.
        let mut files = Vec::from_iter(self.files);
        files.sort_by_key(|(_, mtime)| *mtime);
        files.iter().for_each(|(path, _)| touch(&path.under(&self.repository.root)));
        !files.is_empty()
    }
}

impl Scan {
    /// Whether a file has been written, replaced or moved after the first time, or a directory has
    /// gained or lost an entry after the second.
    pub fn has_changed_after(&self, files: Time, directories: Time) -> bool {
        let stamps = self.directories.iter().filter_map(|directory| directory.seen.stamp);
        self.files().any(|(_, found)| found.stamp.ctime > nanoseconds(files))
            || stamps.into_iter().any(|stamp| stamp.ctime > nanoseconds(directories))
    }
}

fn folder_and_extension(path: &RepoPath) -> Option<(RepoPath, OsString)> {
    Some((path.split().0, path.as_path().extension()?.to_owned()))
}

/// Both times are set, which needs only write access, and which a watch tells from a write.
fn touch(path: &Path) {
    let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
    let times = Timestamps { last_access: now, last_modification: now };
    let _ = rustix::fs::utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW);
}

fn nanoseconds(time: Time) -> i64 {
    time.0.as_nanosecond() as i64
}

fn now() -> i64 {
    ScanStart::now().0
}
