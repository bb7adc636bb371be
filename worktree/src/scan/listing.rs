//! Asks git which files count, and notes everything that could change its answer.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    fs, io,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
};

use stillgreen_protocol::Digest;

use super::{Control, Directory, File, Scan, ScanStart, Seen, Stamp};
use crate::{
    Error, RepoPath, Repository, Result,
    git::{IgnoreRules, IndexEntry, Mode, fields, index_digest},
    parallel,
};

/// A scan whose files are named but not yet hashed.
pub(super) fn list(root: &Path, fingerprint: Digest) -> Result<Scan> {
    let mut lister = Lister {
        start: ScanStart::now(),
        controls: Some(BTreeSet::new()),
        nested: Vec::new(),
        directories: Vec::new(),
    };
    let repository = Repository::open(root)?;
    let head_ref = repository.head_ref()?;
    let head = repository.head()?.parse().expect("a commit id is an object id");
    lister.note(head_controls(&repository, head_ref.as_deref()));
    let (index, upstream_policy) = parallel::join(
        || lister.add_repository(&repository, &RepoPath::default()),
        || repository.fetched_upstream_policy(),
    );
    let index = index?;
    lister.note(Some(repository.upstream_ref_files()?));
    let upstream_policy = match upstream_policy {
        // A file that a partial clone has never fetched is not the one that a pass was under. Git
        // is asked every time until it has been.
        Err(Error::Git { .. }) if repository.config.is_partial_clone() => {
            lister.controls = None;
            Some(Digest::of("not fetched"))
        }
        policy => policy?.map(|policy| policy.digest()),
    };

    let Lister { start, controls, nested, mut directories } = lister;
    directories.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    let control = |path: PathBuf| {
        let path = path.into_os_string().into_vec();
        Control { seen: start.see(Stamp::of_target(&path)), path }
    };
    let mut controls: Option<Vec<Control>> =
        controls.map(|it| it.into_iter().map(control).collect());
    // A control that was deleted just now has no stamp to show for it, but its directory has.
    for missing in controls.iter_mut().flatten().filter(|it| it.seen.stamp.is_none()) {
        let mut holders = Path::new(std::ffi::OsStr::from_bytes(&missing.path)).ancestors().skip(1);
        let holder = holders.find_map(|it| Stamp::of_target(it.as_os_str().as_bytes()));
        missing.seen.is_reliable = start.see(holder).is_reliable;
    }
    let branch = head_ref.unwrap_or_default();
    Ok(Scan {
        root_fingerprint: fingerprint.0,
        root_path: Digest::of(root.as_os_str().as_bytes()).0,
        manifest: [0; 32],
        index: index.0,
        head,
        branch: branch.strip_prefix("refs/heads/").unwrap_or(&branch).to_owned(),
        upstream_policy: repository
            .upstream()?
            .zip(upstream_policy)
            .map(|((branch, _), digest)| (branch, digest.0)),
        controls,
        nested,
        directories,
    })
}

/// The files that decide what HEAD is, under either of git's ways to store refs.
fn head_controls(repository: &Repository, head_ref: Option<&str>) -> Option<Vec<PathBuf>> {
    let Repository { git_dir, common_dir, .. } = repository;
    let head = fs::read_to_string(git_dir.join("HEAD")).ok()?;
    let first_hop = head.strip_prefix("ref: ").map(str::trim_end);
    let shared =
        ["packed-refs", "reftable/tables.list"].into_iter().chain(head_ref).chain(first_hop);
    let own = git_dir.join("reftable/tables.list");
    Some(shared.map(|name| common_dir.join(name)).chain([own]).collect())
}

struct Lister {
    start: ScanStart,
    controls: Option<BTreeSet<PathBuf>>,
    nested: Vec<RepoPath>,
    directories: Vec<Directory>,
}

/// What git lists in one repository, by directory.
#[derive(Default)]
struct Listed {
    names: HashMap<RepoPath, Vec<Vec<u8>>>,
    /// Every directory that leads to a listed name is among its parent's children.
    children: HashMap<RepoPath, BTreeSet<RepoPath>>,
    /// Submodules, and untracked repositories.
    boundaries: HashSet<RepoPath>,
}

impl Listed {
    fn add(&mut self, path: RepoPath, is_boundary: bool) {
        let (parent, name) = path.split();
        if is_boundary {
            self.boundaries.insert(path.clone());
            self.add_directory(path.clone());
        }
        if !self.names.contains_key(&parent) {
            self.add_directory(parent.clone());
        }
        self.names.entry(parent).or_default().push(name.to_vec());
    }

    fn has_nothing_in(&self, directory: &RepoPath) -> bool {
        !directory.is_top()
            && !self.names.contains_key(directory)
            && !self.children.contains_key(directory)
    }

    fn add_directory(&mut self, mut path: RepoPath) {
        for parent in path.parents() {
            if !self.children.entry(parent.clone()).or_default().insert(path) {
                return;
            }
            path = parent;
        }
    }
}

impl Lister {
    fn note(&mut self, files: Option<impl IntoIterator<Item = PathBuf>>) {
        match (&mut self.controls, files) {
            (Some(controls), Some(files)) => controls.extend(files),
            (controls, _) => *controls = None,
        }
    }

    /// Returns the digest of the repository's index.
    fn add_repository(&mut self, repository: &Repository, prefix: &RepoPath) -> Result<Digest> {
        let Repository { root, git_dir, common_dir, .. } = repository;
        self.note(repository.config.files(root));
        self.note(Some(
            ["HEAD", "index", "commondir", "config.worktree"].map(|it| git_dir.join(it)),
        ));
        self.note(Some(["config", "info/exclude"].map(|name| common_dir.join(name))));
        self.note(Some(Some(root.join(".git")).filter(|pointer| pointer.is_file())));

        let arguments = ["ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard"];
        let output = repository.git(&arguments).output()?;
        let mut listed = Listed::default();
        let mut index = Vec::new();
        for record in fields(&output) {
            if let Some(path) = record.strip_prefix(b"? ") {
                let nested = path.strip_suffix(b"/");
                listed.add(RepoPath::new(nested.unwrap_or(path)), nested.is_some());
            } else {
                let entry = IndexEntry::parse(record.get(2..).unwrap_or_default())?;
                listed.add(entry.path.clone(), entry.entry.mode == Mode::Submodule);
                index.push(entry);
            }
        }
        self.walk(repository, prefix, listed)?;
        Ok(index_digest(&index))
    }

    /// Visits, level by level, each directory that holds a listed name or is not ignored.
    fn walk(
        &mut self,
        repository: &Repository,
        prefix: &RepoPath,
        mut listed: Listed,
    ) -> Result<()> {
        let mut rules = IgnoreRules::new(repository, &repository.root);
        let hides_names = hides_names(repository)?;
        // These are the tracked files that a directory has taken the place of.
        let mut displaced = HashSet::new();
        let mut level = vec![RepoPath::default()];
        while !level.is_empty() {
            let threads = level.len() / 32;
            let read = |path: RepoPath| (read_directory(&path.under(&repository.root)), path);
            let visits = parallel::map(std::mem::take(&mut level).into_iter(), threads, read);
            let mut unlisted = Vec::new();
            for (visit, path) in visits {
                let full_path = prefix.join(path.as_bytes());
                let Some(visit) = visit.map_err(Error::reading(&full_path))? else { continue };
                let place = path.under(&repository.root);
                // Git does not list a repository that has the name of a tracked file.
                let may_be_nested = listed.boundaries.contains(&path)
                    || (visit.has_git
                        && listed.has_nothing_in(&path)
                        && (hides_names || displaced.contains(&path)));
                if may_be_nested && Repository::is_at(&place) {
                    self.nested.push(full_path.clone());
                    self.add_repository(&Repository::open(&place)?, &full_path)?;
                    continue;
                }
                let mut names = listed.names.remove(&path).unwrap_or_default();
                names.sort_unstable();
                let is_listed = |name: &Vec<u8>| names.binary_search(name).is_ok();
                displaced.extend(
                    visit.subdirectories.iter().filter(|it| is_listed(it)).map(|it| path.join(it)),
                );
                let mut children = listed.children.remove(&path).unwrap_or_default();
                let subdirectories = visit.subdirectories.iter().map(|name| path.join(name));
                if listed.boundaries.contains(&path) {
                    // Git does not look inside a submodule that is not checked out. A check can.
                    names.extend(visit.files.iter().cloned());
                    children.extend(subdirectories);
                    listed.boundaries.extend(children.iter().cloned());
                } else {
                    unlisted.extend(subdirectories.filter(|it| !children.contains(it)));
                    if hides_names {
                        let others = visit.files.iter().filter(|name| !is_listed(name));
                        let others: Vec<RepoPath> = others.map(|name| path.join(name)).collect();
                        let ignored = rules.matching(others.iter())?;
                        let hidden = others.iter().filter(|other| !ignored.contains(other));
                        names.extend(hidden.map(|other| other.split().1.to_vec()));
                    }
                }
                level.extend(children);

                if visit.files.iter().any(|name| name == b".gitignore") {
                    self.note(Some([place.join(".gitignore")]));
                }
                if visit.has_git && !path.is_top() {
                    self.note(Some([".git", ".git/HEAD"].map(|name| place.join(name))));
                }
                names.sort_unstable();
                names.dedup();
                let file = |name| File { name, seen: Seen::default(), content: None };
                self.directories.push(Directory {
                    path: full_path,
                    format: repository.format,
                    seen: self.start.see(Some(visit.stamp)),
                    files: names.into_iter().map(file).collect(),
                });
            }
            let ignored = rules.matching(unlisted.iter())?;
            level.extend(unlisted.into_iter().filter(|path| !ignored.contains(path)));
        }
        Ok(())
    }
}

/// Whether git takes two different files for one. Under `core.ignorecase` it lists no name that
/// differs from a tracked one only in case, which is right only if the file system agrees.
fn hides_names(repository: &Repository) -> Result<bool> {
    if !repository.config.is_on("core.ignorecase", false) {
        return Ok(false);
    }
    let other_spelling = ".GIT";
    Ok(Stamp::of(&repository.root.join(other_spelling)).is_none()
        || fs::read_dir(&repository.root)?.flatten().any(|it| it.file_name() == other_spelling))
}

struct Visit {
    stamp: Stamp,
    subdirectories: Vec<Vec<u8>>,
    files: Vec<Vec<u8>>,
    has_git: bool,
}

/// `None` unless `path` is a directory: a symlink to one leads out of the manifest.
fn read_directory(path: &Path) -> io::Result<Option<Visit>> {
    let stamp = match rustix::fs::lstat(path) {
        Err(rustix::io::Errno::NOENT | rustix::io::Errno::NOTDIR) => return Ok(None),
        stat => Stamp::new(&stat?),
    };
    if !stamp.is_directory() {
        return Ok(None);
    }
    let entries = match fs::read_dir(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        entries => entries?,
    };
    let mut visit = Visit { stamp, subdirectories: Vec::new(), files: Vec::new(), has_git: false };
    for entry in entries {
        let entry = entry?;
        match entry.file_name().into_vec() {
            name if name == b".git" => visit.has_git = true,
            name if entry.file_type().is_ok_and(|it| it.is_dir()) => {
                visit.subdirectories.push(name)
            }
            name => visit.files.push(name),
        }
    }
    Ok(Some(visit))
}
