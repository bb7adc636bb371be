//! What a monitor covers, and what its stamps say of it afterwards.

use std::{
    collections::{BTreeMap, HashSet},
    path::PathBuf,
};

use globset::GlobSet;
use stillgreen_protocol::CommitId;

use super::{absent::Absent, checkout::Checkout, watches::Heard};
use crate::{RepoPath, Repository, Result, Scan, parallel, scan::Stamp, sys};

pub(super) struct Coverage {
    pub root: PathBuf,
    /// The files, and the directories that hold them, as the scan found them.
    pub stamps: BTreeMap<RepoPath, Stamp>,
    pub absent: Absent,
    /// The worktree's own repository, then the nested ones.
    pub checkouts: Vec<Checkout>,
    rewritable: GlobSet,
}

/// When the check began.
#[derive(Clone, Copy)]
pub(super) struct Start {
    /// The time is in nanoseconds.
    pub time: i64,
    /// Whether the recorded stamps are from before the check. Otherwise only the time can tell.
    pub has_stamps: bool,
}

impl Start {
    /// Whether a file with this recorded stamp, and this stamp now, has changed since the start.
    pub(super) fn is_restamped_since(self, recorded: Option<Stamp>, now: Option<Stamp>) -> bool {
        recorded != now || (!self.has_stamps && now.is_some_and(|it| it.ctime > self.time))
    }
}

impl Coverage {
    pub(super) fn new(
        repository: &Repository,
        scan: &Scan,
        base: &CommitId,
        rewritable: &GlobSet,
    ) -> Result<Self> {
        let is_covered = |path: &RepoPath| !rewritable.is_match(path.as_path());
        let (stamps, checkouts) = parallel::join(
            || stamps_of(scan, is_covered),
            || Checkout::all_of(repository, scan, base),
        );
        let (checkouts, known): (Vec<_>, Vec<_>) = checkouts?.into_iter().unzip();
        let unscanned = known
            .into_iter()
            .flatten()
            .filter(|path| !stamps.contains_key(path) && is_covered(path));
        let absent = Absent::among(&repository.root, unscanned);
        Ok(Self {
            root: repository.root.clone(),
            stamps,
            absent,
            checkouts,
            rewritable: rewritable.clone(),
        })
    }

    pub(super) fn all_stamps(&self) -> impl Iterator<Item = Stamp> {
        let of_git = self.checkouts.iter().flat_map(Checkout::stamps);
        self.stamps.values().chain(self.absent.holders.values()).copied().chain(of_git)
    }

    /// Those of the chosen paths that now lead to another inode, or to none.
    pub(super) fn replaced(&self, is_chosen: fn(&Stamp) -> bool) -> impl Iterator<Item = RepoPath> {
        let chosen = self.stamps.iter().filter(move |(_, stamp)| is_chosen(stamp));
        chosen
            .filter(|(path, before)| {
                self.stamp_of(path).is_none_or(|now| now.inode != before.inode)
            })
            .map(|(path, _)| path.clone())
    }

    /// What was disturbed without an event to say so. The less was heard, the more a stamp counts.
    pub(super) fn disturbed_by_stamps(&self, start: Start, heard: &Heard) -> Vec<RepoPath> {
        let is_disturbed = |path: &RepoPath, before: Stamp| match self.stamp_of(path) {
            None => true,
            Some(now) if now.inode != before.inode => true,
            Some(now) if now.is_directory() => {
                !heard.all_entries
                    && start.is_restamped_since(Some(before), Some(now))
                    && self.looks_moved(path, now, start)
            }
            Some(now) => match &heard.file_usage {
                Some(usage) => {
                    let usage = usage.get(path).copied().unwrap_or_default();
                    usage.may_hide_a_write(&path.under(&self.root), before, now)
                }
                // It may only have been touched.
                None => start.is_restamped_since(Some(before), Some(now)),
            },
        };
        let stamps = Vec::from_iter(&self.stamps);
        let found = parallel::map(stamps.chunks(256), stamps.len() / 512, |stamps| {
            let disturbed = stamps.iter().filter(|(path, before)| is_disturbed(path, **before));
            Vec::from_iter(disturbed.map(|(path, _)| RepoPath::clone(path)))
        });
        let mut disturbed = found.concat();
        for checkout in &self.checkouts {
            disturbed.extend(checkout.strayed_head(start));
            let has_left = |path: &&RepoPath| {
                self.stamp_of(path).is_none() && !self.rewritable.is_match(path.as_path())
            };
            disturbed
                .extend(checkout.brought_by_git(heard.newcomers.iter().filter(has_left), start));
            // Any temporary file restamps a directory, but git also writes its index when it
            // brings a file back.
            if !heard.all_entries && checkout.has_new_index(start) {
                let suspects = self.absent.in_restamped_directories(&self.root, start);
                disturbed
                    .extend(suspects.filter(|it| it.below(&checkout.prefix).is_some()).cloned());
            }
        }
        disturbed
    }

    /// A new entry moves both of a directory's times. A move of the directory itself moves only its
    /// change time, and the modification time of its parent.
    fn looks_moved(&self, directory: &RepoPath, now: Stamp, start: Start) -> bool {
        let place = directory.under(&self.root);
        let parent = place.parent().and_then(Stamp::of);
        now.ctime != now.mtime
            && parent.is_some_and(|parent| parent.mtime + now.tick() >= now.ctime)
            && !sys::was_copied_up_since(&place, start.time)
    }

    fn stamp_of(&self, path: &RepoPath) -> Option<Stamp> {
        Stamp::of(&path.under(&self.root))
    }
}

fn stamps_of(scan: &Scan, is_covered: impl Fn(&RepoPath) -> bool) -> BTreeMap<RepoPath, Stamp> {
    let files = scan.files().filter(|(path, _)| is_covered(path));
    let mut stamps: BTreeMap<_, _> = files.map(|(path, found)| (path, found.stamp)).collect();
    let mut holders = HashSet::new();
    for path in stamps.keys() {
        path.parents().take_while(|parent| holders.insert(parent.clone())).count();
    }
    let directories = scan.directories.iter().filter(|it| holders.contains(&it.path));
    stamps.extend(directories.filter_map(|it| Some((it.path.clone(), it.seen.stamp?))));
    stamps
}
