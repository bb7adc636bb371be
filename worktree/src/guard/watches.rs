//! Watches what is guarded, and works out what the events mean.

use std::{
    collections::{BTreeSet, HashMap},
    io,
    os::unix::ffi::OsStrExt,
    sync::Arc,
};

use super::{absent::is_a_file, guarded::Guarded, usage::Usage};
use crate::{
    RepoPath,
    linux::{self, Event, EventMask, Notifier, WatchDescriptor, WatchMask},
    survey::Stamp,
};

const MOVED: WatchMask = WatchMask::MOVE_SELF.union(WatchMask::DONT_FOLLOW);
const DIRECTORY: WatchMask = MOVED
    .union(WatchMask::ONLYDIR)
    .union(WatchMask::CREATE)
    .union(WatchMask::DELETE)
    .union(WatchMask::MOVE)
    .union(WatchMask::ATTRIB);
/// A file has a watch of its own, since its directory hears nothing of a write through a hard link
/// elsewhere.
const FILE: WatchMask = MOVED
    .union(WatchMask::MODIFY)
    .union(WatchMask::ATTRIB)
    .union(WatchMask::OPEN)
    .union(WatchMask::CLOSE);

const MOST_NEWCOMERS: usize = 1000;

pub(super) struct Watches {
    guarded: Arc<Guarded>,
    pub notifier: Notifier,
    paths: HashMap<WatchDescriptor, Vec<RepoPath>>,
    /// Otherwise there were watches only for the directories.
    pub covers_files: bool,
    has_lost_events: bool,
    usage: HashMap<RepoPath, Usage>,
    unchecked: HashMap<RepoPath, AttributeChanges>,
    newcomers: BTreeSet<RepoPath>,
    /// Found since the caller last took them.
    pub disturbed: BTreeSet<RepoPath>,
}

/// How much the watches can vouch for. By default, nothing.
#[derive(Default)]
pub(super) struct Heard {
    /// Every entry that came or went was reported.
    pub all_entries: bool,
    /// `None` unless every use of every file was reported.
    pub file_usage: Option<HashMap<RepoPath, Usage>>,
    /// The first entries to appear that were not guarded. Most are the check's own.
    pub newcomers: BTreeSet<RepoPath>,
}

/// An event does not say which attribute changed, so the file's mode is read after each. If another
/// change came before that, the first may have been of the executable bit.
#[derive(Default)]
struct AttributeChanges {
    /// It leaves out `touch`, and new hard links, which a directory does not hear of.
    count: u32,
    is_mode_read: bool,
}

impl Watches {
    pub(super) fn new(guarded: Arc<Guarded>, budget: usize) -> io::Result<Self> {
        let (directories, files): (Vec<_>, Vec<_>) =
            guarded.stamps.iter().partition(|(_, stamp)| stamp.is_directory());
        let directories: BTreeSet<&RepoPath> =
            directories.into_iter().chain(&guarded.absent.holders).map(|(path, _)| path).collect();
        if directories.len() > budget || !linux::is_local(&guarded.root) {
            return Err(io::ErrorKind::Unsupported.into());
        }
        let mut watches = Self {
            guarded: Arc::clone(&guarded),
            notifier: Notifier::new()?,
            paths: HashMap::new(),
            covers_files: false,
            has_lost_events: false,
            usage: HashMap::new(),
            unchecked: HashMap::new(),
            newcomers: BTreeSet::new(),
            disturbed: BTreeSet::new(),
        };
        for above in guarded.root.ancestors().skip(1) {
            // One that we may not read is one that a check may not move.
            if let Ok(watch) = watches.notifier.watch(above, MOVED) {
                watches.paths.entry(watch).or_default().push(RepoPath::default());
            }
        }
        directories.iter().try_for_each(|path| watches.watch(path, DIRECTORY))?;
        watches.covers_files = directories.len() + files.len() <= budget
            && files.iter().all(|(path, _)| watches.watch(path, FILE).is_ok());
        Ok(watches)
    }

    fn watch(&mut self, path: &RepoPath, mask: WatchMask) -> io::Result<()> {
        let watch = self.notifier.watch(&path.under(&self.guarded.root), mask)?;
        let paths = self.paths.entry(watch).or_default();
        if !paths.contains(path) {
            paths.push(path.clone());
        }
        Ok(())
    }

    /// Hears every queued event.
    pub(super) fn catch_up(&mut self) {
        loop {
            let mut events = Vec::new();
            self.has_lost_events |= !self.notifier.drain(|event| events.push(event));
            events.into_iter().for_each(|event| self.hear(event));
            for (path, changes) in self.unchecked.extract_if(|_, changes| changes.is_mode_read) {
                self.disturbed.extend((changes.count > 1).then_some(path));
            }
            if self.unchecked.is_empty() {
                return;
            }
            for (path, changes) in &mut self.unchecked {
                let kind = Stamp::of(&path.under(&self.guarded.root)).and_then(|it| it.kind());
                if kind != self.guarded.stamps[path].kind() {
                    self.disturbed.insert(path.clone());
                }
                changes.is_mode_read = true;
            }
        }
    }

    /// Looks for what a mount has covered or uncovered.
    pub(super) fn hear_of_a_mount(&mut self) {
        self.disturbed.extend(self.guarded.replaced(|_| true));
        self.disturbed.extend(self.guarded.absent.appeared(&self.guarded.root).cloned());
    }

    pub(super) fn take_heard(&mut self) -> Heard {
        let all_entries = !self.has_lost_events;
        let file_usage =
            (all_entries && self.covers_files).then(|| std::mem::take(&mut self.usage));
        Heard { all_entries, file_usage, newcomers: std::mem::take(&mut self.newcomers) }
    }

    fn hear(&mut self, Event { watch, mask, name }: Event) {
        for watched in self.paths.get(&watch).cloned().into_iter().flatten() {
            match &name {
                Some(name) => self.hear_of_an_entry(watched.join(name.as_bytes()), mask),
                None => self.hear_of_itself(watched, mask),
            }
        }
    }

    fn hear_of_itself(&mut self, path: RepoPath, mask: EventMask) {
        let Some(stamp) = self.guarded.stamps.get(&path) else { return };
        let harmless =
            EventMask::ATTRIB | EventMask::OPEN | EventMask::CLOSE_WRITE | EventMask::CLOSE_NOWRITE;
        if !mask.intersects(harmless) {
            self.disturbed.insert(path);
        } else if !stamp.is_directory() {
            let is_a_touch = self.usage.entry(path.clone()).or_default().hear(mask);
            if mask.contains(EventMask::ATTRIB) {
                self.unchecked.entry(path).or_default().is_mode_read = false;
            } else if let Some(changes) = self.unchecked.get_mut(&path).filter(|_| is_a_touch) {
                changes.count = changes.count.saturating_sub(1);
            }
        }
    }

    fn hear_of_an_entry(&mut self, path: RepoPath, mask: EventMask) {
        let Guarded { stamps, absent, .. } = &*self.guarded;
        let is_directory = mask.contains(EventMask::ISDIR);
        let is_new = mask.intersects(EventMask::CREATE | EventMask::MOVED_TO);
        if mask.contains(EventMask::ATTRIB) {
            if stamps.get(&path).is_some_and(|stamp| !stamp.is_directory()) {
                let changes = self.unchecked.entry(path).or_default();
                *changes = AttributeChanges { count: changes.count + 1, is_mode_read: false };
            }
        } else if stamps.contains_key(&path) || (!is_directory && absent.files.contains(&path)) {
            self.disturbed.insert(path);
        } else if is_new && absent.ways.contains_key(&path) {
            self.follow(path);
        } else if is_new && self.newcomers.len() < MOST_NEWCOMERS {
            self.newcomers.insert(path);
        }
    }

    /// Watches a new directory on the way to an absent file, and looks at what it holds already.
    fn follow(&mut self, directory: RepoPath) {
        let guarded = Arc::clone(&self.guarded);
        let mut directories = vec![directory];
        while let Some(directory) = directories.pop() {
            // It is a symlink, or it is gone before anyone has seen what it held.
            if self.watch(&directory, DIRECTORY).is_err() {
                self.disturbed.insert(directory);
                continue;
            }
            for entry in &guarded.absent.ways[&directory] {
                let place = entry.under(&guarded.root);
                if guarded.absent.files.contains(entry) && is_a_file(&place) {
                    self.disturbed.insert(entry.clone());
                } else if guarded.absent.ways.contains_key(entry) && Stamp::of(&place).is_some() {
                    directories.push(entry.clone());
                }
            }
        }
    }
}
