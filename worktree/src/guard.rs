//! Notices a file that is written, replaced or moved while a check runs, even if it is put back.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use globset::GlobSet;
use stillgreen_protocol::{CommitId, Time};

use crate::{
    RepoPath, Repository, Result, Survey,
    linux::{self, Event, EventMask, Notifier, WatchDescriptor, WatchMask},
    parallel,
    survey::Stamp,
};

pub struct Guard {
    root: PathBuf,
    /// The guarded files, and the directories that hold them, as they were.
    stamps: BTreeMap<RepoPath, Stamp>,
    /// Without watches, any change of a stamp counts, although it may only be a `touch`.
    watches: Option<Watches>,
    disturbed: BTreeSet<RepoPath>,
}

struct Watches {
    notifier: Notifier,
    paths: HashMap<WatchDescriptor, Vec<RepoPath>>,
    /// Files that had their attributes set, which explains a new modification time.
    touched: HashSet<RepoPath>,
}

impl Guard {
    /// Guards the files of `survey`, except those that the check may rewrite.
    pub fn new(
        repository: &Repository,
        survey: &Survey,
        _base: &CommitId,
        rewritable: &GlobSet,
    ) -> Result<Self> {
        Ok(Self::within_budget(&repository.root, survey, rewritable, linux::watch_budget()))
    }

    /// Like [`Guard::new`], with at most `budget` watches.
    pub fn within_budget(
        root: &Path,
        survey: &Survey,
        rewritable: &GlobSet,
        budget: usize,
    ) -> Self {
        let files = survey.files().filter(|(path, _)| !rewritable.is_match(path.as_path()));
        let mut stamps: BTreeMap<_, _> = files.map(|(path, found)| (path, found.stamp)).collect();
        let mut holders = HashSet::new();
        for path in stamps.keys() {
            path.parents().take_while(|parent| holders.insert(parent.clone())).count();
        }
        let directories = survey.directories.iter().filter(|it| holders.contains(&it.path));
        stamps.extend(directories.filter_map(|it| Some((it.path.clone(), it.seen.stamp?))));

        let can_watch = stamps.len() <= budget && linux::is_local(root);
        let watches = can_watch.then(|| Watches::new(root, &stamps).ok()).flatten();
        Self { root: root.to_owned(), stamps, watches, disturbed: BTreeSet::new() }
    }

    /// What has been disturbed so far. Call it often, so that the kernel's queue stays short.
    pub fn poll(&mut self) -> &BTreeSet<RepoPath> {
        let Some(Watches { notifier, paths, touched }) = &mut self.watches else {
            return &self.disturbed;
        };
        let complete = notifier.drain(|Event { watch, mask, name }| {
            for watched in paths.get(&watch).into_iter().flatten() {
                let path = watched.join(name.as_deref().unwrap_or_default().as_bytes());
                if mask.contains(EventMask::ATTRIB) {
                    touched.insert(path);
                } else if self.stamps.contains_key(&path) {
                    self.disturbed.insert(path);
                }
            }
        });
        if !complete {
            self.watches = None;
        }
        &self.disturbed
    }

    /// Everything that was disturbed. Call it once the check's processes are gone.
    pub fn finish(mut self) -> Vec<RepoPath> {
        self.poll();
        let changed = |path: &RepoPath| {
            let (before, now) = (self.stamps[path], Stamp::of(&path.under(&self.root)));
            (now != Some(before)).then_some((before, now))
        };
        let paths: Vec<&RepoPath> = self.stamps.keys().collect();
        let restamped = parallel::map(paths.chunks(256), paths.len() / 512, |paths| {
            Vec::from_iter(paths.iter().filter_map(|path| Some((*path, changed(path)?))))
        });
        for (path, (before, now)) in restamped.into_iter().flatten() {
            let disturbed = match (now, &self.watches) {
                (None, _) => true,
                (Some(now), _) if now.inode != before.inode => true,
                // A write through a memory mapping raises no event, but moves this time.
                (Some(now), Some(watches)) => {
                    !now.is_directory()
                        && now.mtime != before.mtime
                        && !watches.touched.contains(path)
                }
                // Any new entry restamps a directory. Only a move restamps its parent as well.
                (Some(now), None) if now.is_directory() => {
                    now.ctime != now.mtime
                        || path.parents().next().is_some_and(|parent| changed(&parent).is_some())
                }
                (Some(_), None) => true,
            };
            if disturbed {
                self.disturbed.insert(path.clone());
            }
        }
        if let Some(watches) = self.watches {
            // The kernel takes many milliseconds to close a queue.
            std::thread::spawn(move || drop(watches));
        }
        self.disturbed.into_iter().collect()
    }
}

impl Watches {
    fn new(root: &Path, stamps: &BTreeMap<RepoPath, Stamp>) -> io::Result<Self> {
        let moved = WatchMask::MOVE_SELF | WatchMask::DONT_FOLLOW;
        let entries = WatchMask::MOVE | WatchMask::DELETE;
        // A file has a watch of its own, since its directory hears nothing of a write through a
        // hard link elsewhere.
        let writes = WatchMask::MODIFY | WatchMask::ATTRIB;
        let mut notifier = Notifier::new()?;
        let mut paths: HashMap<_, Vec<RepoPath>> = HashMap::new();
        for above in root.ancestors().skip(1) {
            // One that we may not read is one that a check may not move.
            if let Ok(watch) = notifier.watch(above, moved) {
                paths.entry(watch).or_default().push(RepoPath::default());
            }
        }
        for (path, stamp) in stamps {
            let mask = moved | if stamp.is_directory() { entries } else { writes };
            paths.entry(notifier.watch(&path.under(root), mask)?).or_default().push(path.clone());
        }
        Ok(Self { notifier, paths, touched: HashSet::new() })
    }
}

/// The files whose change time is after `start`: all that can be known of a check that ran unguarded.
pub fn touched_since(survey: &Survey, start: Time, rewritable: &GlobSet) -> Vec<RepoPath> {
    let start = start.0.as_nanosecond() as i64;
    let files = survey.files().filter(|(_, found)| found.stamp.ctime > start).map(|(path, _)| path);
    let moved = survey.directories.iter().filter(|it| {
        !it.files.is_empty()
            && it.seen.stamp.is_some_and(|it| it.ctime > start && it.ctime != it.mtime)
    });
    let touched = files.chain(moved.map(|it| it.path.clone()));
    touched.filter(|path| !rewritable.is_match(path.as_path())).collect()
}
