//! Watches what is covered, and works out what the events mean.

use std::{
    collections::{BTreeSet, HashMap},
    io,
    os::unix::ffi::OsStrExt,
    sync::Arc,
};

use super::{absent::is_a_file, coverage::Coverage, usage::Usage};
use crate::{
    RepoPath, Symlink,
    scan::Stamp,
    sys::{self, Event, EventKind, Notifier, Topic, WatchId},
};

const MOST_NEWCOMERS: usize = 1000;

pub(super) struct Watches {
    coverage: Arc<Coverage>,
    pub notifier: Notifier,
    paths: HashMap<WatchId, Vec<RepoPath>>,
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
    /// The first entries to appear that were not covered. Most are the check's own.
    pub newcomers: BTreeSet<RepoPath>,
}

/// An event does not say which attribute changed, so the file's mode is read after each. If another
/// change came before that, the first may have been of the executable bit.
#[derive(Default)]
struct AttributeChanges {
    /// The count leaves out `touch`, and new hard links, which a directory does not hear of.
    count: u32,
    is_mode_read: bool,
}

impl Watches {
    pub(super) fn new(coverage: Arc<Coverage>, budget: usize) -> io::Result<Self> {
        let (directories, files): (Vec<_>, Vec<_>) =
            coverage.stamps.iter().partition(|(_, stamp)| stamp.is_directory());
        let directories: BTreeSet<&RepoPath> =
            directories.into_iter().chain(&coverage.absent.holders).map(|(path, _)| path).collect();
        if directories.len() > budget {
            let why =
                format!("it has {} directories, and there are {budget} watches", directories.len());
            return Err(io::Error::other(why));
        } else if !sys::is_local(&coverage.root) {
            return Err(sys::not_local());
        }
        let mut watches = Self {
            coverage: Arc::clone(&coverage),
            notifier: Notifier::new()?,
            paths: HashMap::new(),
            covers_files: false,
            has_lost_events: false,
            usage: HashMap::new(),
            unchecked: HashMap::new(),
            newcomers: BTreeSet::new(),
            disturbed: BTreeSet::new(),
        };
        for above in coverage.root.ancestors().skip(1) {
            // One that we may not read is one that a check may not move.
            if let Ok(watch) = watches.notifier.watch(above, Topic::Moves, Symlink::Refuse) {
                watches.paths.entry(watch).or_default().push(RepoPath::default());
            }
        }
        directories.iter().try_for_each(|path| watches.watch(path, Topic::EntriesAndMoves))?;
        // A directory hears nothing of a write to its file through a hard link elsewhere.
        watches.covers_files = directories.len() + files.len() <= budget
            && files.iter().all(|(path, _)| watches.watch(path, Topic::EveryUse).is_ok());
        Ok(watches)
    }

    fn watch(&mut self, path: &RepoPath, topic: Topic) -> io::Result<()> {
        let watch =
            self.notifier.watch(&path.under(&self.coverage.root), topic, Symlink::Refuse)?;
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
                let kind = Stamp::of(&path.under(&self.coverage.root)).and_then(|it| it.kind());
                if kind != self.coverage.stamps[path].kind() {
                    self.disturbed.insert(path.clone());
                }
                changes.is_mode_read = true;
            }
        }
    }

    /// Looks for what a mount has covered or uncovered.
    pub(super) fn hear_of_a_mount(&mut self) {
        self.disturbed.extend(self.coverage.replaced(|_| true));
        self.disturbed.extend(self.coverage.absent.appeared(&self.coverage.root).cloned());
    }

    pub(super) fn take_heard(&mut self) -> Heard {
        let all_entries = !self.has_lost_events;
        let file_usage =
            (all_entries && self.covers_files).then(|| std::mem::take(&mut self.usage));
        Heard { all_entries, file_usage, newcomers: std::mem::take(&mut self.newcomers) }
    }

    fn hear(&mut self, Event { watch, kind, name, is_directory }: Event) {
        for watched in self.paths.get(&watch).cloned().into_iter().flatten() {
            match &name {
                Some(name) => {
                    self.hear_of_an_entry(watched.join(name.as_bytes()), kind, is_directory)
                }
                None => self.hear_of_itself(watched, kind),
            }
        }
    }

    fn hear_of_itself(&mut self, path: RepoPath, kind: EventKind) {
        let Some(stamp) = self.coverage.stamps.get(&path) else { return };
        use EventKind::{AttributesSet, ClosedAfterReading, ClosedAfterWriting, Opened};
        if !matches!(kind, AttributesSet | Opened | ClosedAfterWriting | ClosedAfterReading) {
            self.disturbed.insert(path);
        } else if !stamp.is_directory() {
            let is_a_touch = self.usage.entry(path.clone()).or_default().hear(kind);
            if kind == EventKind::AttributesSet {
                self.unchecked.entry(path).or_default().is_mode_read = false;
            } else if let Some(changes) = self.unchecked.get_mut(&path).filter(|_| is_a_touch) {
                changes.count = changes.count.saturating_sub(1);
            }
        }
    }

    fn hear_of_an_entry(&mut self, path: RepoPath, kind: EventKind, is_directory: bool) {
        let Coverage { stamps, absent, .. } = &*self.coverage;
        let is_new = kind == EventKind::Appeared;
        if kind == EventKind::AttributesSet {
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
        let coverage = Arc::clone(&self.coverage);
        let mut directories = vec![directory];
        while let Some(directory) = directories.pop() {
            // It is a symlink, or it is gone before anyone has seen what it held.
            if self.watch(&directory, Topic::EntriesAndMoves).is_err() {
                self.disturbed.insert(directory);
                continue;
            }
            for entry in &coverage.absent.ways[&directory] {
                let place = entry.under(&coverage.root);
                if coverage.absent.files.contains(entry) && is_a_file(&place) {
                    self.disturbed.insert(entry.clone());
                } else if coverage.absent.ways.contains_key(entry) && Stamp::of(&place).is_some() {
                    directories.push(entry.clone());
                }
            }
        }
    }
}
