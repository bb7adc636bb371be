//! Worktrees that are made for one Run.

use std::{collections::HashSet, ffi::OsStr, fs, os::unix::ffi::OsStrExt, path::Path};

use stillgreen_protocol::{CommitId, Digest, printable};

use crate::{
    Capture, Contents, Depth, Error, RepoPath, Repository, Result, Scan,
    git::{Git, Mode},
};

/// Why removing a worktree would lose something.
#[derive(Debug, thiserror::Error)]
pub enum Unsaved {
    #[error("{0} has changes that are not committed")]
    Uncommitted(RepoPath),
    #[error(
        "{0} holds bytes that git's filters keep out of its commit; move it, or check it out again"
    )]
    Filtered(RepoPath),
    #[error("{0} is under way; conclude or abort it")]
    Operation(&'static str),
    #[error("only its own ref {0} holds some work; make a branch of that, or delete the ref")]
    OwnRef(String),
    #[error(
        "only its reflog holds commit {0:.12}; make a branch of that, \
         or run `git reflog expire --expire=all HEAD` there"
    )]
    Reflog(String),
    #[error("HEAD is on no branch")]
    Detached,
    #[error("{0} is a repository of its own")]
    Nested(RepoPath),
    #[error("it holds ignored files, such as {0}; --discard-ignored lets them go")]
    Ignored(RepoPath),
    #[error("{0} is neither committed nor ignored, though git does not list it; move or delete it")]
    Unlisted(RepoPath),
    #[error("git keeps a submodule's commits for it in {0}; delete that folder to let them go")]
    SubmoduleHistory(String),
}

/// What is on the disk and not in the index, found without asking git.
#[derive(Default)]
struct Untracked {
    files: Vec<RepoPath>,
    repositories: Vec<RepoPath>,
}

impl Repository {
    /// Checks `commit` out on a new branch. Like any checkout this runs git's filters, but no hook.
    pub fn add_worktree(&self, place: &Path, branch: &str, commit: &CommitId) -> Result<Self> {
        let git = Git::new(&self.root, &["worktree", "add", "--quiet", "--no-track", "-b", branch]);
        git.argument(place).argument(&**commit).output()?;
        Self::open(&place.canonicalize()?)
    }

    /// Reads every file and every folder, since `git status` misses some edits and some files.
    pub fn unsaved_work(&self, ignored_files_count: bool) -> Result<Option<Unsaved>> {
        let (scan, _) = Scan::take(&self.root, None, Depth::Fresh)?;
        let contents = Capture::new(&self.root, &scan, &self.head()?)?.contents;
        if let Some(change) = contents.changes.first() {
            return Ok(Some(Unsaved::Uncommitted(change.path.clone())));
        }
        let Untracked { files, repositories } = self.untracked_on_disk()?;
        let ignored = self.ignored(files.iter())?;
        let (ignored, unlisted): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|path| ignored.contains(path));
        // Git deletes this folder with the worktree, also after `git submodule deinit`.
        let modules = self.git_dir.join("modules");
        let has_modules = fs::read_dir(&modules).is_ok_and(|mut it| it.next().is_some());
        let causes = [
            self.operation_under_way()?.map(Unsaved::Operation),
            scan.branch.is_empty().then_some(Unsaved::Detached),
            self.stranded_ref()?.map(|name| Unsaved::OwnRef(printable(&name))),
            self.stranded_by_head()?.map(Unsaved::Reflog),
            self.filtered_away(&contents)?.map(Unsaved::Filtered),
            repositories.into_iter().min().map(Unsaved::Nested),
            unlisted.into_iter().min().map(Unsaved::Unlisted),
            has_modules.then(|| Unsaved::SubmoduleHistory(printable(&modules.to_string_lossy()))),
            ignored.into_iter().min().filter(|_| ignored_files_count).map(Unsaved::Ignored),
        ];
        Ok(causes.into_iter().flatten().next())
    }

    /// A file that git calls unchanged, but that a new checkout would not give back.
    fn filtered_away(&self, contents: &Contents) -> Result<Option<RepoPath>> {
        for (path, sha256) in contents.files_unlike_their_blobs() {
            let checkout = self
                .git(&["cat-file", "--filters"])
                .argument(OsStr::from_bytes(&[b"HEAD:", path.as_bytes()].concat()))
                .env("GIT_LFS_SKIP_SMUDGE", "1");
            if Digest::of(checkout.output()?) != sha256 {
                return Ok(Some(path.clone()));
            }
        }
        Ok(None)
    }

    fn untracked_on_disk(&self) -> Result<Untracked> {
        let index = self.index()?.into_iter().filter(|it| it.entry.mode != Mode::Submodule);
        let mut known: HashSet<RepoPath> = index.map(|it| it.path).collect();
        known.insert(RepoPath::new(".git"));
        let mut untracked = Untracked::default();
        let mut pending = vec![RepoPath::default()];
        while let Some(folder) = pending.pop() {
            for entry in fs::read_dir(folder.under(&self.root)).map_err(Error::reading(&folder))? {
                let entry = entry.map_err(Error::reading(&folder))?;
                let path = folder.join(entry.file_name().as_bytes());
                let kind = entry.file_type().map_err(Error::reading(&path))?;
                if kind.is_dir() && Self::is_at(&entry.path()) {
                    untracked.repositories.push(path);
                } else if kind.is_dir() {
                    pending.push(path);
                } else if (kind.is_file() || kind.is_symlink()) && !known.contains(&path) {
                    untracked.files.push(path);
                }
            }
        }
        Ok(untracked)
    }

    /// Removes this worktree whatever is in it, and `branch` if another ref holds all of its
    /// commits. Returns whether the branch is gone.
    pub fn remove_worktree(self, branch: &str) -> Result<bool> {
        let git = |arguments: &[&str]| {
            Git::new(&self.common_dir, arguments).env("GIT_DIR", &self.common_dir)
        };
        // The branch's reflog goes with the branch, and is the only way back from a reset.
        let is_needed = self.has_reset_away(branch).unwrap_or(true);
        git(&["worktree", "remove", "--force"]).argument(&self.root).output()?;
        let holders = git(&[
            "for-each-ref",
            "--count=2",
            "--contains",
            &format!("refs/heads/{branch}"),
            "refs/heads",
            "refs/remotes",
            "refs/tags",
        ])
        .output();
        let is_held_elsewhere = holders.is_ok_and(|it| memchr::memchr_iter(b'\n', &it).count() > 1);
        Ok(is_held_elsewhere
            && !is_needed
            && git(&["branch", "--delete", "--force", branch]).output().is_ok())
    }
}
