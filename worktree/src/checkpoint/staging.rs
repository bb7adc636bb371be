//! Works out the tree that `git add -A && git commit` would make, without doing either.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs,
    os::unix::ffi::OsStringExt,
    path::Path,
    sync::{Arc, OnceLock},
};

use stillgreen_protocol::{CommitId, Digest};

use super::{
    MAX_FILE_BYTES, Obstacle, ObstacleKind, Source,
    conversion::{self, Conversion, Treatment},
};
use crate::{
    Error, ObjectId, RepoPath, Repository, Result, Symlink,
    git::{Blobs, Entry, IndexEntry, IndexStats, Mode, Tree},
    parallel, read_bytes,
    scan::Found,
};

/// One repository's files, beside what a commit of them would hold.
pub(crate) struct Staging {
    pub repository: Repository,
    pub files: BTreeMap<RepoPath, Found>,
    pub index: Vec<IndexEntry>,
    /// Git is asked only if some file has a filter.
    index_stats: OnceLock<IndexStats>,
    pub head: CommitId,
    pub head_tree: Arc<Tree>,
    pub tree: Tree,
    /// The files whose blob is not their raw bytes.
    pub converted: HashMap<RepoPath, Converted>,
    /// The files that git has, or would have, only in encrypted form.
    pub encrypted: BTreeSet<RepoPath>,
    pub obstacles: Vec<Obstacle>,
    /// Where the repositories directly inside this one are.
    pub inner: Vec<RepoPath>,
}

#[derive(Clone, Copy)]
pub(crate) struct Converted {
    /// The conversion is `None` when only a filter can do it.
    pub by: Option<Conversion>,
    /// How to get the raw bytes back, once the blob is committed.
    pub way_back: Option<Source>,
}

/// A repository directly inside the one being staged.
pub(crate) struct Inner {
    pub path: RepoPath,
    pub head: Option<ObjectId>,
    pub is_clean: bool,
}

impl Staging {
    pub(crate) fn new(
        repository: Repository,
        files: BTreeMap<RepoPath, Found>,
        inner: &[Inner],
    ) -> Result<Self> {
        let head = repository.head()?;
        let (index, head_tree) = parallel::join(|| repository.index(), || repository.tree(&head));
        let mut staging = Self {
            index: index?,
            index_stats: OnceLock::new(),
            head_tree: head_tree?,
            head,
            repository,
            files,
            tree: Tree::new(),
            converted: HashMap::new(),
            encrypted: BTreeSet::new(),
            obstacles: Vec::new(),
            inner: inner.iter().map(|it| it.path.clone()).collect(),
        };
        staging.add_files()?;
        staging.add_the_rest(inner);
        Ok(staging)
    }

    pub(crate) fn is_clean(&self) -> bool {
        self.obstacles.is_empty() && self.tree == *self.head_tree
    }

    /// Whether `git add` would stage this very blob or commit at a path, and so all that is there.
    pub(crate) fn holds(&self, path: &RepoPath, oid: ObjectId) -> bool {
        self.tree.get(path).is_some_and(|it| it.oid == oid)
            && self.obstacles.iter().all(|it| it.path != *path)
    }

    /// Forgets what was found at these paths. In the tree they are as HEAD has them.
    pub(crate) fn leave_out(&mut self, paths: &BTreeSet<RepoPath>) {
        for path in paths {
            self.files.remove(path);
            match self.head_tree.get(path) {
                Some(committed) => self.tree.insert(path.clone(), *committed),
                None => self.tree.remove(path),
            };
        }
        self.obstacles.retain(|it| !paths.contains(&it.path));
    }

    /// The entries at one path: one, or the sides of a conflict.
    pub(crate) fn staged(&self, path: &RepoPath) -> &[IndexEntry] {
        let start = self.index.partition_point(|entry| entry.path < *path);
        let length = self.index[start..].iter().take_while(|entry| entry.path == *path).count();
        &self.index[start..start + length]
    }

    /// The entry that git compares a file with: in a conflict, our side.
    fn ours(&self, path: &RepoPath) -> Option<&IndexEntry> {
        self.staged(path).iter().find(|entry| matches!(entry.stage, 0 | 2))
    }

    fn add_files(&mut self) -> Result<()> {
        let config = &self.repository.config;
        let (modes, symlinks) =
            (config.is_on("core.filemode", true), config.is_on("core.symlinks", true));
        let mut entries = Vec::with_capacity(self.files.len());
        let mut unstaged = Vec::new();
        for (path, found) in &self.files {
            let staged = self.ours(path).map(|it| it.entry);
            let mode = match (found.entry.mode, staged.map(|it| it.mode)) {
                (Mode::Symlink, _) => Mode::Symlink,
                (_, Some(Mode::Symlink)) if !symlinks => Mode::Symlink,
                (mode, _) if modes => mode,
                (_, staged) => staged.filter(|mode| mode.is_regular()).unwrap_or(Mode::File),
            };
            if mode.is_regular() && staged.is_none_or(|it| it.oid != found.entry.oid) {
                unstaged.push(path);
            }
            entries.push((path.clone(), Entry { mode, ..found.entry }));
        }
        self.tree = Tree::from_iter(entries);

        let treatments = conversion::treatments(&self.repository, unstaged.iter().copied())?;
        let mut blobs = Blobs::new(&self.repository);
        for path in unstaged {
            let treatment = treatments.get(path).copied().unwrap_or(Treatment::Binary);
            if treatment == Treatment::Encrypted {
                self.encrypted.insert(path.clone());
            }
            match self.convert(path, treatment, &mut blobs)? {
                Some((oid, converted)) => {
                    self.tree.entry(path.clone()).and_modify(|entry| entry.oid = oid);
                    self.converted.insert(path.clone(), converted);
                }
                None if matches!(treatment, Treatment::Encrypted | Treatment::OtherFilter) => {
                    self.obstacles
                        .push(Obstacle { kind: ObstacleKind::Filter, path: path.clone() });
                }
                None => {}
            }
        }
        Ok(())
    }

    /// The blob that git would make of a file, unless that is its raw bytes or cannot be known.
    fn convert(
        &self,
        path: &RepoPath,
        treatment: Treatment,
        blobs: &mut Blobs,
    ) -> Result<Option<(ObjectId, Converted)>> {
        let Self { repository, .. } = self;
        let (found, staged) = (&self.files[path], self.ours(path));
        let read = || read_file(&repository.root, path, found.entry.mode, found.sha256);
        match treatment {
            Treatment::Binary => Ok(None),
            Treatment::Encrypted | Treatment::OtherFilter => {
                let Some(staged) = staged else { return Ok(None) };
                if self.index_stats.get().is_none() {
                    let present = self.index.iter().filter(|it| self.files.contains_key(&it.path));
                    let _ = self.index_stats.set(repository.index_stats(&Vec::from_iter(present))?);
                }
                let is_vouched_for = |stats: &IndexStats| stats.vouch_for(staged, found.stamp);
                let unchanged =
                    Some(staged).filter(|_| self.index_stats.get().is_some_and(is_vouched_for));
                let converted = Converted { by: None, way_back: Some(Source::Filter) };
                Ok(unchanged.map(|it| (it.entry.oid, converted)))
            }
            Treatment::Lfs => {
                let size = found.stamp.size;
                if size == 0
                    || (size < 1024 && read()?.starts_with(conversion::LFS_HEADER.as_bytes()))
                {
                    return Ok(None);
                }
                let oid = repository.format.blob_id(&conversion::lfs_pointer(found.sha256, size));
                let is_kept = conversion::lfs_object(repository, found.sha256).exists();
                let way_back = is_kept.then_some(Source::Lfs);
                Ok(Some((oid, Converted { by: Some(Conversion::LfsPointer), way_back })))
            }
            _ if found.stamp.size > MAX_FILE_BYTES => Ok(None),
            Treatment::Text | Treatment::TextIfItLooksSo => {
                let content = read()?;
                let guesses = treatment == Treatment::TextIfItLooksSo;
                if !conversion::has_crlf(&content)
                    || (guesses && !conversion::looks_like_text(&content))
                {
                    return Ok(None);
                }
                let blob = conversion::crlf_to_lf(&content);
                let oid = repository.format.blob_id(&blob);
                // When it guesses, git leaves alone a file that was staged with CRLF.
                if let Some(staged) = staged.filter(|it| guesses && it.entry.oid != oid)
                    && let Some(old) = blobs.read(staged.entry.oid)?
                    && conversion::has_crlf(&old)
                    && conversion::looks_like_text(&old)
                {
                    return Ok(None);
                }
                let is_uniform = conversion::lf_to_crlf(&blob) == content;
                let way_back = is_uniform.then_some(Source::GitWithCrlf(oid));
                Ok(Some((oid, Converted { by: Some(Conversion::CrlfToLf), way_back })))
            }
        }
    }

    /// Submodules, and the entries outside a sparse checkout.
    fn add_the_rest(&mut self, inner: &[Inner]) {
        let is_sparse = self.repository.config.is_on("core.sparsecheckout", false);
        for IndexEntry { path, entry, flags, .. } in &self.index {
            let is_submodule = || {
                let metadata = fs::symlink_metadata(path.under(&self.repository.root));
                entry.mode == Mode::Submodule && metadata.is_ok_and(|it| it.is_dir())
            };
            if (is_sparse && flags.skip_worktree) || is_submodule() {
                self.tree.entry(path.clone()).or_insert(*entry);
            }
        }
        let submodules = self.index.iter().filter(|it| it.entry.mode == Mode::Submodule);
        for IndexEntry { path, .. } in submodules {
            let inside = path.join(b"\0")..RepoPath::new([path.as_bytes(), b"0"].concat());
            let strays: Vec<RepoPath> = self.files.range(inside).map(|it| it.0.clone()).collect();
            if !strays.is_empty() {
                strays.iter().for_each(|stray| _ = self.tree.remove(stray));
                self.obstacles
                    .push(Obstacle { kind: ObstacleKind::DirtySubmodule, path: path.clone() });
            }
        }
        for Inner { path, head, is_clean } in inner {
            let kind = match self.tree.get_mut(path) {
                Some(entry) => {
                    entry.oid = head.unwrap_or(entry.oid);
                    (!is_clean).then_some(ObstacleKind::DirtySubmodule)
                }
                None => Some(ObstacleKind::NestedRepository),
            };
            self.obstacles.extend(kind.map(|kind| Obstacle { kind, path: path.clone() }));
        }
    }
}

/// A file's bytes, or a symlink's target, which must still be what the scan found.
pub(crate) fn read_file(
    root: &Path,
    path: &RepoPath,
    mode: Mode,
    sha256: Digest,
) -> Result<Vec<u8>> {
    // It was readable a moment ago, so any failure is a change.
    let content = read_unchecked(&path.under(root), mode).ok();
    content.filter(|it| Digest::of(it) == sha256).ok_or_else(|| Error::Unstable(path.clone()))
}

pub(crate) fn read_unchecked(place: &Path, mode: Mode) -> std::io::Result<Vec<u8>> {
    if mode == Mode::Symlink {
        return Ok(fs::read_link(place)?.into_os_string().into_vec());
    }
    read_bytes(place, Symlink::Refuse, u64::MAX)
}
