//! The files that git knows and the worktree lacks. A check must not find one of them there.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use super::coverage::Start;
use crate::{RepoPath, scan::Stamp};

#[derive(Default)]
pub(super) struct Absent {
    pub files: HashSet<RepoPath>,
    /// For each directory on the way to one of the files, its entries that are on such a way.
    pub ways: HashMap<RepoPath, Vec<RepoPath>>,
    /// The stamps of the directories on the way that exist.
    pub holders: HashMap<RepoPath, Stamp>,
}

impl Absent {
    /// Leaves out a path that something has taken, and one that leads through a file or a symlink.
    pub(super) fn among(root: &Path, candidates: impl Iterator<Item = RepoPath>) -> Self {
        let mut absent = Self::default();
        let mut seen: HashMap<RepoPath, Option<Stamp>> = HashMap::new();
        for path in candidates {
            let mut is_clear = |parent: RepoPath| {
                let stamp = seen.entry(parent).or_insert_with_key(|it| Stamp::of(&it.under(root)));
                stamp.is_none_or(|stamp| stamp.is_directory())
            };
            if path.parents().all(&mut is_clear) && Stamp::of(&path.under(root)).is_none() {
                absent.add(path);
            }
        }
        let existing = absent.ways.keys().filter_map(|way| Some((way.clone(), seen[way]?)));
        absent.holders = existing.collect();
        absent
    }

    fn add(&mut self, mut path: RepoPath) {
        self.files.insert(path.clone());
        for parent in path.parents() {
            let entries = self.ways.entry(parent.clone()).or_default();
            entries.push(path);
            if entries.len() > 1 {
                return;
            }
            path = parent;
        }
    }

    /// The absent files that are there now. A directory of the same name is not the file.
    pub(super) fn appeared(&self, root: &Path) -> impl Iterator<Item = &RepoPath> {
        self.files.iter().filter(|path| is_a_file(&path.under(root)))
    }

    /// The absent files whose nearest directory has gained or lost an entry.
    pub(super) fn in_restamped_directories(
        &self,
        root: &Path,
        start: Start,
    ) -> impl Iterator<Item = &RepoPath> {
        let is_restamped = |(path, before): &(&RepoPath, &Stamp)| {
            start.is_restamped_since(Some(**before), Stamp::of(&path.under(root)))
        };
        let restamped: HashSet<&RepoPath> =
            self.holders.iter().filter(is_restamped).map(|(path, _)| path).collect();
        self.files.iter().filter(move |path| {
            let nearest = path.parents().find(|parent| self.holders.contains_key(parent));
            nearest.is_some_and(|holder| restamped.contains(&holder))
        })
    }
}

pub(super) fn is_a_file(place: &Path) -> bool {
    Stamp::of(place).is_some_and(|stamp| !stamp.is_directory())
}
