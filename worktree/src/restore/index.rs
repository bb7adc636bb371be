//! Builds a checkpoint's index beside the real one, and then swaps it in as git itself would.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::Path,
};

use stillgreen_protocol::Digest;
use tempfile::TempDir;

use super::{
    IfBlocked,
    ignoring::{Tracked, tracked},
    inspect::require_inside,
    sources::Sources,
};
use crate::{
    Error, ObjectId, RepoPath, Repository, Result,
    checkpoint::{Contents, Staged, differing, retrieval::Retriever},
    git::{Entry, IndexEntry, IndexFlags, Mode, index_digest, nul_terminated},
};

pub(super) struct IndexChanges {
    /// The index that the plan starts from.
    present: Vec<IndexEntry>,
    target: BTreeMap<RepoPath, Vec<Staged>>,
    changed: BTreeSet<RepoPath>,
    /// Staged content that git has dropped since, and that the ledger has.
    dropped_blobs: Vec<Vec<u8>>,
    /// The paths that should change but cannot, and why.
    pub blocked: BTreeMap<RepoPath, Error>,
}

pub(super) struct NewIndex {
    folder: TempDir,
    replaces: Digest,
}

impl IndexChanges {
    /// Without its base commit, the target's differences from that are laid over the present index.
    pub(super) fn plan(
        sources: &Sources,
        present: &Contents,
        contents: &Contents,
        has_base: bool,
        if_blocked: IfBlocked,
    ) -> Result<Self> {
        let repository = &sources.top;
        if repository.git_dir.join("index.lock").exists() {
            return Err(Error::Busy);
        }
        let entries = repository.index()?;
        let now = by_path(&entries);
        let plain = |(path, entry): (&RepoPath, &Entry)| {
            let flags = IndexFlags::default();
            (path.clone(), vec![Staged { entry: *entry, stage: 0, flags, stored: None }])
        };
        let mut target = match has_base {
            true => repository.tree(contents.base())?.iter().map(plain).collect(),
            false => now.clone(),
        };
        target.extend(contents.index.iter().cloned());
        target.retain(|_, entries| !entries.is_empty());

        let same = |now: &Vec<Staged>, then: &Vec<Staged>| {
            now.iter().copied().eq(then.iter().map(|it| Staged { stored: None, ..*it }))
        };
        let mut changed: BTreeSet<RepoPath> =
            differing(&now, &target, same).into_iter().cloned().collect();
        let mut retriever = Retriever::new(Some(repository), sources.objects);
        let mut blocked = BTreeMap::new();
        for path in irreplaceable(present, &changed, &mut retriever)? {
            blocked.insert(path.clone(), Error::Irreplaceable(path));
        }

        let mut dropped_blobs = Vec::new();
        for path in &changed {
            require_inside(path)?;
            for staged in target.get(path).into_iter().flatten().filter(|it| is_a_blob(it)) {
                if retriever.blob_size(staged.entry.oid)?.is_some() {
                    continue;
                }
                match retriever.staged(staged.entry, staged.stored)? {
                    Some(blob) => dropped_blobs.push(blob),
                    None if has_base && if_blocked == IfBlocked::Refuse => {
                        return Err(Error::ContentGone(path.clone()));
                    }
                    None => _ = blocked.insert(path.clone(), Error::ContentGone(path.clone())),
                }
            }
        }
        for path in blocked.keys() {
            changed.remove(path);
            target.remove(path);
            target.extend(now.get(path).map(|entries| (path.clone(), entries.clone())));
        }
        Ok(Self { present: entries, target, changed, dropped_blobs, blocked })
    }

    pub(super) fn len(&self) -> usize {
        self.changed.len()
    }

    pub(super) fn tracked_now(&self) -> Tracked {
        tracked(&self.present)
    }

    pub(super) fn tracked_then(&self) -> Tracked {
        self.target.iter().map(|(path, entries)| (path.clone(), entries[0].entry.mode)).collect()
    }

    /// What is staged at each path, before the restore and after it.
    pub(super) fn blobs(&self) -> impl Iterator<Item = (&RepoPath, ObjectId)> {
        let after = self.target.iter();
        let after = after.flat_map(|(path, all)| all.iter().map(move |it| (path, it.entry.oid)));
        self.present.iter().map(|it| (&it.path, it.entry.oid)).chain(after)
    }

    /// `None` if the index is right already.
    pub(super) fn prepare(&self, repository: &Repository) -> Result<Option<NewIndex>> {
        if self.changed.is_empty() {
            return Ok(None);
        }
        for blob in &self.dropped_blobs {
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
        Ok(Some(NewIndex { folder, replaces: index_digest(&self.present) }))
    }
}

fn by_path(index: &[IndexEntry]) -> BTreeMap<RepoPath, Vec<Staged>> {
    let staged = |it: &IndexEntry| Staged {
        entry: it.entry,
        stage: it.stage,
        flags: it.flags,
        stored: None,
    };
    let paths = index.chunk_by(|a, b| a.path == b.path);
    paths.map(|entries| (entries[0].path.clone(), entries.iter().map(staged).collect())).collect()
}

fn is_a_blob(staged: &Staged) -> bool {
    staged.entry.mode != Mode::Submodule && !staged.flags.intent_to_add
}

/// The changed paths with staged content that neither the ledger nor a commit has.
fn irreplaceable(
    present: &Contents,
    changed: &BTreeSet<RepoPath>,
    retriever: &mut Retriever,
) -> Result<Vec<RepoPath>> {
    let mut paths = Vec::new();
    let withheld = present
        .gaps
        .iter()
        .filter(|gap| gap.kind.withholds_content() && changed.contains(&gap.path));
    for gap in withheld {
        let Ok(at) = present.index.binary_search_by(|it| it.0.cmp(&gap.path)) else { continue };
        for staged in present.index[at].1.iter().filter(|it| is_a_blob(it) && it.stored.is_none()) {
            if !retriever.is_committed(staged.entry.oid)? {
                paths.push(gap.path.clone());
            }
        }
    }
    Ok(paths)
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
