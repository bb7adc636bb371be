//! The traces that git leaves in a repository when it visits another commit, whatever files that
//! has.

use std::{os::unix::ffi::OsStrExt, path::PathBuf};

use stillgreen_protocol::CommitId;

use super::coverage::Start;
use crate::{
    RepoPath, Repository, Result, Scan,
    git::fields,
    parallel,
    scan::{SECOND, Stamp},
};

pub(super) struct Checkout {
    pub prefix: RepoPath,
    root: PathBuf,
    /// What HEAD was when the check began.
    pub commit: CommitId,
    head: GitFile,
    /// The branch's own file, unless HEAD is detached.
    branch: Option<GitFile>,
    /// In the reftable format, any change of any ref replaces this file and neither of the others.
    tables: GitFile,
    index: GitFile,
}

struct GitFile {
    path: PathBuf,
    stamp: Option<Stamp>,
}

impl GitFile {
    fn at(path: PathBuf) -> Self {
        Self { stamp: Stamp::of_target(path.as_os_str().as_bytes()), path }
    }

    /// Removing does not count: `git gc` removes a branch's file when it packs the refs.
    fn was_written(&self, start: Start) -> bool {
        let now = Stamp::of_target(self.path.as_os_str().as_bytes());
        now.is_some() && start.is_restamped_since(self.stamp, now)
    }
}

impl Checkout {
    /// Each repository of the worktree, with the paths that git could bring into it.
    pub(super) fn all_of(
        top: &Repository,
        scan: &Scan,
        base: &CommitId,
    ) -> Result<Vec<(Self, Vec<RepoPath>)>> {
        let branch = Some(scan.branch.clone()).filter(|name| !name.is_empty());
        let own = Self::new(top, RepoPath::default(), scan.head.into(), branch, Some(base));
        let nested = parallel::map(scan.nested.iter(), scan.nested.len(), |prefix| {
            let repository = Repository::open(&prefix.under(&top.root))?;
            Self::new(&repository, prefix.clone(), repository.head()?, repository.branch()?, None)
        });
        [own].into_iter().chain(nested).collect()
    }

    fn new(
        repository: &Repository,
        prefix: RepoPath,
        commit: CommitId,
        branch: Option<String>,
        base: Option<&CommitId>,
    ) -> Result<(Self, Vec<RepoPath>)> {
        let Repository { root, git_dir, common_dir, .. } = repository;
        let commits = base.filter(|base| **base != commit).into_iter().chain([&commit]);
        let known = known_paths(repository, commits)?;
        let known = known.iter().map(|path| prefix.join(path.as_bytes())).collect();
        let checkout = Self {
            prefix,
            root: root.clone(),
            commit,
            head: GitFile::at(git_dir.join("HEAD")),
            branch: branch.map(|name| GitFile::at(common_dir.join("refs/heads").join(name))),
            tables: GitFile::at(git_dir.join("reftable/tables.list")),
            index: GitFile::at(git_dir.join("index")),
        };
        Ok((checkout, known))
    }

    pub(super) fn stamps(&self) -> impl Iterator<Item = Stamp> {
        [&self.head, &self.index].into_iter().chain(&self.branch).filter_map(|file| file.stamp)
    }

    /// The log of HEAD keeps whole seconds. A check must not begin in that of an earlier entry.
    pub(super) fn end_of_last_logged_second(&self) -> Option<i64> {
        self.tables.stamp.map(|stamp| (stamp.ctime / SECOND + 1) * SECOND)
    }

    pub(super) fn has_new_index(&self, start: Start) -> bool {
        self.index.was_written(start)
    }

    /// Those of `visitors` that a stash or a recent branch has. Git cannot bring one and take it
    /// away again without writing its index.
    pub(super) fn brought_by_git<'a>(
        &self,
        visitors: impl Iterator<Item = &'a RepoPath>,
        start: Start,
    ) -> Vec<RepoPath> {
        let visitors: Vec<RepoPath> =
            visitors.filter_map(|path| path.below(&self.prefix)).collect();
        if visitors.is_empty() || !self.has_new_index(start) {
            return Vec::new();
        }
        let known = Repository::open(&self.root).and_then(|it| in_recent_commits(&it, visitors));
        known.unwrap_or_default().iter().map(|path| self.prefix.join(path.as_bytes())).collect()
    }

    /// HEAD's name, if it was switched, or if its branch moved and came back. A commit is neither.
    pub(super) fn strayed_head(&self, start: Start) -> Option<RepoPath> {
        // What git cannot tell counts against the check.
        self.has_strayed(start).unwrap_or(true).then(|| self.prefix.join(b".git/HEAD"))
    }

    fn has_strayed(&self, start: Start) -> Result<bool> {
        if self.head.was_written(start) {
            return Ok(true);
        }
        let has_branch_moved = self.branch.as_ref().is_some_and(|file| file.was_written(start));
        if !has_branch_moved && !self.tables.was_written(start) {
            return Ok(false);
        }
        let repository = Repository::open(&self.root)?;
        let head = repository.head()?;
        let is_back = head == self.commit;
        if has_branch_moved || head.is_unborn() {
            return Ok(has_branch_moved && is_back);
        }
        let moves = repository.moves_of_head_since(start.time / SECOND)?;
        Ok(moves.iter().any(|it| it.is_a_switch || (is_back && it.commit != self.commit)))
    }
}

/// The paths of the index, and those of `commits` that are not ignored. An ignored file that was
/// once tracked is now a product, which a check may make.
fn known_paths<'a>(
    repository: &Repository,
    commits: impl Iterator<Item = &'a CommitId>,
) -> Result<Vec<RepoPath>> {
    let mut paths = Vec::new();
    for commit in commits.filter(|commit| !commit.is_unborn()) {
        let options = ["--cached", "-z", "--name-only", "--no-renames", "--diff-filter=D"];
        let arguments = [&["diff-index"], &options[..], &[commit, "--"]].concat();
        match repository.output_fetching(&arguments) {
            // Git cannot bring back the files of a commit that it has dropped.
            Err(_) if repository.resolve_commit(commit)?.is_none() => {}
            output => paths.extend(fields(&output?).map(RepoPath::new)),
        }
    }
    paths.sort();
    paths.dedup();
    // Git refuses to judge a path beyond a symlink.
    paths.retain(|path| !path.parents().any(|it| it.under(&repository.root).is_symlink()));
    let ignored = repository.ignored(paths.iter())?;
    paths.retain(|path| !ignored.contains(path));
    paths.extend(fields(&repository.git(&["ls-files", "-z"]).output()?).map(RepoPath::new));
    Ok(paths)
}

/// Those of `paths` that are not ignored, and that one of the newest tips has.
fn in_recent_commits(repository: &Repository, mut paths: Vec<RepoPath>) -> Result<Vec<RepoPath>> {
    let ignored = repository.ignored(paths.iter())?;
    paths.retain(|path| !ignored.contains(path));
    if paths.is_empty() {
        return Ok(paths);
    }
    let newest = ["for-each-ref", "--count=32", "--sort=-committerdate", "--format=%(objectname)"];
    let tips = repository.git(&newest).output()?;
    let mut known = Vec::new();
    // A stash keeps its untracked files in a third parent.
    for tip in String::from_utf8_lossy(&tips).lines().chain(["refs/stash", "refs/stash^3"]) {
        let listing = repository.git(&["ls-tree", "-z", "--name-only", tip, "--"]);
        let listing = paths.iter().fold(listing, |git, path| git.argument(path.as_path()));
        // There may be no stash, and a partial clone may lack a tree.
        known.extend(fields(&listing.output().unwrap_or_default()).map(RepoPath::new));
    }
    known.retain(|path| paths.contains(path));
    Ok(known)
}
