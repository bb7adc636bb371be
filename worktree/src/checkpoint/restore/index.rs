//! Builds a checkpoint's index beside the real one, and then swaps it in as git itself would.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::Path,
};

use stillgreen_protocol::Digest;
use tempfile::TempDir;

use super::disk::require_inside;
use crate::{
    Error, RepoPath, Repository, Result,
    checkpoint::{Contents, ObjectStore, Staged, differing, retrieval::Retriever},
    git::{IndexEntry, IndexFlags, Mode, index_digest, nul_terminated},
};

pub(super) struct IndexChanges {
    /// Of the index that the plan starts from.
    present: Digest,
    tracked_now: BTreeSet<RepoPath>,
    target: BTreeMap<RepoPath, Vec<Staged>>,
    changed: BTreeSet<RepoPath>,
    /// Staged content that git has dropped since.
    lost_blobs: Vec<Vec<u8>>,
}

pub(super) struct NewIndex {
    folder: TempDir,
    replaces: Digest,
}

impl IndexChanges {
    pub(super) fn plan(
        repository: &Repository,
        contents: &Contents,
        objects: &dyn ObjectStore,
    ) -> Result<Self> {
        if repository.git_dir.join("index.lock").exists() {
            return Err(Error::Busy);
        }
        let plain =
            |entry| vec![Staged { entry, stage: 0, flags: IndexFlags::default(), stored: None }];
        let mut target: BTreeMap<_, _> = repository
            .tree(contents.base())?
            .iter()
            .map(|(path, it)| (path.clone(), plain(*it)))
            .collect();
        target.extend(contents.index.iter().cloned());
        target.retain(|_, entries| !entries.is_empty());

        let entries = repository.index()?;
        let present: BTreeMap<_, _> =
            entries.chunk_by(|a, b| a.path == b.path).map(|it| (it[0].path.clone(), it)).collect();
        let same = |now: &&[IndexEntry], then: &Vec<Staged>| {
            now.iter()
                .map(|it| (it.entry, it.stage, it.flags))
                .eq(then.iter().map(|it| (it.entry, it.stage, it.flags)))
        };
        let changed: BTreeSet<RepoPath> =
            differing(&present, &target, same).into_iter().cloned().collect();

        let mut retriever = Retriever::new(repository, objects);
        let mut lost_blobs = Vec::new();
        for path in &changed {
            require_inside(path)?;
            for it in target.get(path).into_iter().flatten() {
                if it.entry.mode != Mode::Submodule
                    && !it.flags.intent_to_add
                    && retriever.blobs.size(it.entry.oid)?.is_none()
                {
                    lost_blobs.push(retriever.staged(path, it.entry, it.stored)?);
                }
            }
        }
        Ok(Self {
            present: index_digest(&entries),
            tracked_now: present.into_keys().collect(),
            target,
            changed,
            lost_blobs,
        })
    }

    pub(super) fn len(&self) -> usize {
        self.changed.len()
    }

    /// Whether what is staged at this path will be replaced or removed.
    pub(super) fn drops(&self, path: &RepoPath) -> bool {
        self.changed.contains(path) && self.tracked_now.contains(path)
    }

    pub(super) fn was_untracked(&self, path: &RepoPath) -> bool {
        !self.target.contains_key(path)
    }

    /// `None` if the index is right already.
    pub(super) fn prepare(&self, repository: &Repository) -> Result<Option<NewIndex>> {
        if self.changed.is_empty() {
            return Ok(None);
        }
        for blob in &self.lost_blobs {
            repository
                .git_over(&repository.root, &["hash-object", "-w", "--no-filters", "--stdin"])
                .feed(blob)?;
        }
        let folder =
            tempfile::Builder::new().prefix("stillgreen-").tempdir_in(&repository.git_dir)?;
        let (old, new, stand_in) = (
            repository.git_dir.join("index"),
            folder.path().join("index"),
            folder.path().join("worktree"),
        );
        let written = old.metadata().and_then(|it| it.modified()).ok();
        written.map(|_| fs::copy(&old, &new)).transpose()?;
        // With a stand-in for the worktree, git finds no file to run a filter on.
        fs::create_dir(&stand_in)?;
        let git = |arguments: &[&str], input: Vec<u8>| match input.is_empty() {
            true => Ok(input),
            false => repository
                .git_over(&stand_in, arguments)
                .env("GIT_INDEX_FILE", &new)
                .env("GIT_LITERAL_PATHSPECS", "1")
                .feed(&input),
        };
        let wanted = || {
            self.changed.iter().flat_map(|path| {
                self.target.get(path).into_iter().flatten().map(move |it| (path, it))
            })
        };
        let flagged = |has: fn(&IndexFlags) -> bool| {
            nul_terminated(wanted().filter(|it| has(&it.1.flags)).map(|it| it.0.as_bytes()))
        };

        let record =
            |start: String, path: &RepoPath| [start.as_bytes(), b"\t", path.as_bytes()].concat();
        let removals =
            self.changed.iter().map(|path| record(format!("0 {}", repository.format.zero()), path));
        let additions = wanted().filter(|it| !it.1.flags.intent_to_add);
        let additions = additions.map(|(path, it)| {
            record(format!("{} {} {}", it.entry.mode.octal(), it.entry.oid, it.stage), path)
        });
        git(&["update-index", "-z", "--index-info"], nul_terminated(removals.chain(additions)))?;
        for (path, it) in wanted().filter(|it| it.1.flags.intent_to_add) {
            place_holder(&path.under(&stand_in), it.entry.mode)?;
        }
        git(
            &[
                "add",
                "--intent-to-add",
                "--force",
                "--sparse",
                "--pathspec-from-file=-",
                "--pathspec-file-nul",
            ],
            flagged(|it| it.intent_to_add),
        )?;
        git(
            &["update-index", "--assume-unchanged", "-z", "--stdin"],
            flagged(|it| it.assume_unchanged),
        )?;
        git(&["update-index", "--skip-worktree", "-z", "--stdin"], flagged(|it| it.skip_worktree))?;
        // Git distrusts the entries that are as young as the index, and must go on doing so.
        written.map(|time| fs::File::open(&new)?.set_modified(time)).transpose()?;
        Ok(Some(NewIndex { folder, replaces: self.present }))
    }
}

/// Only `git add` can note an intent to add, and it needs a file of the right kind.
fn place_holder(place: &Path, mode: Mode) -> std::io::Result<()> {
    fs::create_dir_all(place.parent().unwrap_or(place))?;
    match mode {
        Mode::Symlink => symlink("nowhere", place),
        _ => fs::File::create_new(place)?.set_permissions(PermissionsExt::from_mode(
            if mode == Mode::Executable { 0o700 } else { 0o600 },
        )),
    }
}

impl NewIndex {
    pub(super) fn install(self, repository: &Repository) -> Result<()> {
        if index_digest(&repository.index()?) != self.replaces {
            return Err(Error::Unstable(RepoPath::new(".git/index")));
        }
        // Git's lock is held for two calls only, so that a kill is unlikely to leave it behind.
        let lock = repository.git_dir.join("index.lock");
        let new = tempfile::TempPath::try_from_path(self.folder.path().join("index"))?;
        new.persist_noclobber(&lock).map_err(|_| Error::Busy)?;
        Ok(fs::rename(lock, repository.git_dir.join("index"))?)
    }
}
