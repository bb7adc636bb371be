//! Finds a worktree's top and its git directories.

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use parking_lot::Mutex;
use stillgreen_protocol::{CommitId, UpstreamPolicy};
use tempfile::TempDir;

use super::{Git, ObjectFormat, Tree, config::Config, fields, private_folder, version};
use crate::{Error, Result};

/// The top of the worktree that holds `directory`, with symlinks resolved. It starts no process.
pub fn find_root(directory: &Path) -> Result<PathBuf> {
    let nowhere = || Error::NoRepository(directory.to_owned());
    let directory = directory.canonicalize().map_err(|_| nowhere())?;
    directory.ancestors().find(|it| Repository::is_at(it)).map(Path::to_owned).ok_or_else(nowhere)
}

/// One worktree of a git repository.
pub struct Repository {
    pub root: PathBuf,
    /// What this worktree alone uses: HEAD and the index.
    pub git_dir: PathBuf,
    /// What all of the repository's worktrees share.
    pub common_dir: PathBuf,
    pub(crate) format: ObjectFormat,
    pub(crate) config: Config,
    /// Git writes trees when it expands a sparse index, even to list it. They go here.
    spill: Option<TempDir>,
    /// A commit's tree never changes, and a restore asks for the same one three times.
    pub(super) last_tree: Mutex<Option<(CommitId, Arc<Tree>)>>,
    /// One command asks for these many times, and must get one answer.
    pub(super) upstream: OnceLock<Option<(String, CommitId)>>,
    pub(super) upstream_policy: OnceLock<Option<UpstreamPolicy>>,
}

impl Repository {
    pub(crate) fn is_at(directory: &Path) -> bool {
        directory.join(".git").is_file() || directory.join(".git/HEAD").exists()
    }

    pub fn open(root: &Path) -> Result<Self> {
        version::require_supported()?;
        let questions =
            ["--show-object-format", "--show-toplevel", "--git-dir", "--git-common-dir"];
        let output =
            Git::new(root, &[&["rev-parse", "--path-format=absolute"], &questions[..]].concat())
                .output()?;
        let lines: Vec<&[u8]> = output.split(|byte| *byte == b'\n').collect();
        let path = |bytes| PathBuf::from(OsStr::from_bytes(bytes));
        let [format, top, git_dir, common_dir, b""] = lines[..] else {
            return Err(Error::NoRepository(root.to_owned()));
        };
        if path(top) != root {
            return Err(Error::NoRepository(root.to_owned()));
        }
        let config = Config::read(root)?;
        Ok(Self {
            root: root.to_owned(),
            git_dir: path(git_dir),
            common_dir: path(common_dir),
            format: if format == b"sha256" { ObjectFormat::Sha256 } else { ObjectFormat::Sha1 },
            spill: config.is_on("index.sparse", false).then(private_folder).transpose()?,
            last_tree: Mutex::default(),
            upstream: OnceLock::new(),
            upstream_policy: OnceLock::new(),
            config,
        })
    }

    pub(crate) fn git(&self, arguments: &[&str]) -> Git {
        let git = Git::new(&self.root, arguments);
        match &self.spill {
            Some(spill) => git
                .env("GIT_OBJECT_DIRECTORY", spill.path())
                .env("GIT_ALTERNATE_OBJECT_DIRECTORIES", self.common_dir.join("objects")),
            None => git,
        }
    }

    /// Has git take another directory for the worktree.
    pub(crate) fn git_over(&self, worktree: &Path, arguments: &[&str]) -> Git {
        Git::new(worktree, arguments).env("GIT_DIR", &self.git_dir).env("GIT_WORK_TREE", worktree)
    }

    /// The tops of the repository's other worktrees. Some may be gone.
    pub fn other_worktrees(&self) -> Result<Vec<PathBuf>> {
        let listing = self.git(&["worktree", "list", "--porcelain"]).output()?;
        let tops =
            listing.split(|byte| *byte == b'\n').filter_map(|line| line.strip_prefix(b"worktree "));
        Ok(tops
            .map(|top| PathBuf::from(OsStr::from_bytes(top)))
            .filter(|top| *top != self.root)
            .collect())
    }

    /// Where git looks for hooks.
    pub fn hooks_folder(&self) -> Result<PathBuf> {
        // Our own setting, which turns the hooks off, comes last.
        let output =
            self.git(&["config", "-z", "--type=path", "--get-all", "core.hooksPath"]).output()?;
        let configured = fields(&output).collect::<Vec<_>>().into_iter().nth_back(1);
        Ok(configured
            .map_or(self.common_dir.join("hooks"), |it| self.root.join(OsStr::from_bytes(it))))
    }
}
