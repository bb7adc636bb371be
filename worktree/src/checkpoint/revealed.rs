//! Files that the user had ignored, and that git lists only because a restore changed the rules or
//! the index. No checkpoint holds them, so no restore touches them.
//!
//! A restore names them in a file in git's own folder, which outlasts a crash, a Run and a pruning.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::{self, Write},
};

use super::{Contents, Gap, GapKind, nesting::covering, staging::Staging};
use crate::{
    Error, ObjectId, RepoPath, Repository, Result,
    git::{fields, nul_terminated},
};

/// Each record is `- PATH`, or `BLOB PATH` for an entry of the index, and ends with a NUL.
const LIST: &str = "stillgreen-revealed";

#[derive(Default, PartialEq)]
pub(crate) struct Revealed {
    /// Files, and folders with all that is in them.
    paths: BTreeSet<RepoPath>,
    /// What a restore has put in the index at those paths. Any other entry is the user's doing.
    staged: BTreeMap<RepoPath, Vec<ObjectId>>,
}

impl Revealed {
    pub(crate) fn new<'a>(
        paths: BTreeSet<RepoPath>,
        index: impl Iterator<Item = (&'a RepoPath, ObjectId)>,
    ) -> Self {
        let mut staged = BTreeMap::<_, Vec<_>>::new();
        for (path, oid) in index.filter(|(path, _)| covering(&paths, path).is_some()) {
            staged.entry(path.clone()).or_default().push(oid);
        }
        Self { paths, staged }
    }

    pub(crate) fn load(repository: &Repository) -> Result<Self> {
        let list = match fs::read(repository.git_dir.join(LIST)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            list => list.map_err(Error::reading(&list_path()))?,
        };
        let mut revealed = Self::default();
        for record in fields(&list) {
            let Some(space) = memchr::memchr(b' ', record) else { continue };
            let path = RepoPath::new(&record[space + 1..]);
            match ObjectId::from_hex(&record[..space]) {
                Some(oid) => revealed.staged.entry(path).or_default().push(oid),
                None => _ = revealed.paths.insert(path),
            }
        }
        Ok(revealed)
    }

    pub(crate) fn save(&self, repository: &Repository) -> Result<()> {
        if *self == Self::load(repository)? {
            return Ok(());
        }
        let place = repository.git_dir.join(LIST);
        if self.is_empty() {
            return Ok(fs::remove_file(place)?);
        }
        let paths = self.paths.iter().map(|path| [b"- ", path.as_bytes()].concat());
        let staged = self.staged.iter().flat_map(|(path, oids)| {
            oids.iter().map(|oid| [format!("{oid} ").as_bytes(), path.as_bytes()].concat())
        });
        let write = || {
            let mut file = tempfile::NamedTempFile::with_prefix_in(LIST, &repository.git_dir)?;
            file.write_all(&nul_terminated(paths.chain(staged)))?;
            // The list must reach the disk before a rule leaves it.
            file.as_file().sync_all()?;
            Ok(file.persist(place).map(drop)?)
        };
        write().map_err(Error::writing(&list_path()))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    /// Takes the revealed files and repositories out of `stagings`, and says why they are missing.
    pub(crate) fn withhold(&self, stagings: &mut Vec<(RepoPath, Staging)>) -> BTreeSet<Gap> {
        let mut gaps = BTreeSet::new();
        if self.is_empty() {
            return gaps;
        }
        // Outer repositories come first, so each is judged before those inside it.
        let mut repositories = BTreeSet::new();
        stagings.retain_mut(|(prefix, staging)| {
            if covering(&repositories, prefix).is_some() {
                return false;
            }
            let mut withheld = BTreeSet::new();
            for path in staging.files.keys().chain(&staging.inner) {
                let Some(gap) = self.gap(prefix, path, staging) else { continue };
                gaps.insert(gap);
                withheld.insert(path.clone());
            }
            let inner = staging.inner.iter().filter(|path| withheld.contains(path));
            repositories.extend(inner.map(|path| prefix.join(path.as_bytes())));
            staging.leave_out(&withheld);
            true
        });
        gaps
    }

    fn gap(&self, prefix: &RepoPath, path: &RepoPath, staging: &Staging) -> Option<Gap> {
        let full_path = prefix.join(path.as_bytes());
        // A repository that the user has added counts with all of its files.
        let listed = covering(&self.paths, &full_path).filter(|it| prefix.below(it).is_none())?;
        let Some(staged) = staging.staged(path).first() else {
            return Some(Gap { kind: GapKind::Revealed, path: listed.clone() });
        };
        let is_from_restore = self.staged.get(&full_path)?.contains(&staged.entry.oid);
        (is_from_restore && !staging.holds(path, staged.entry.oid))
            .then_some(Gap { kind: GapKind::RevealedByIndex, path: full_path })
    }
}

impl Contents {
    /// A restore lists every ignored file before it starts, since it may be cut short anywhere.
    /// Given the checkpoint that follows it, this strikes out those that it did not reveal.
    pub fn trim_revealed(&self, repository: &Repository) -> Result<()> {
        let Revealed { paths, mut staged } = Revealed::load(repository)?;
        let paths = self.revealed().filter_map(|it| covering(&paths, it)).cloned().collect();
        staged.retain(|path, _| covering(&paths, path).is_some());
        Revealed { paths, staged }.save(repository)
    }

    /// The files and folders that this checkpoint lacks because they were revealed.
    pub(crate) fn revealed(&self) -> impl Iterator<Item = &RepoPath> {
        self.gaps.iter().filter(|gap| gap.kind.is_revealed()).map(|gap| &gap.path)
    }
}

fn list_path() -> RepoPath {
    RepoPath::new(format!(".git/{LIST}"))
}
