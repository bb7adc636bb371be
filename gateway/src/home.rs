//! Where stillgreen keeps its state. Nothing is ever kept in a checkout.

use std::{
    env, fs, io,
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use stillgreen_ledger::{Error, Kind, Ledger, Result, Run};
use stillgreen_sql::Schema;

use crate::sqlite::{self, Access};

#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// `$STILLGREEN_HOME`, or else `stillgreen` in the user's state directory.
    pub(crate) fn locate() -> Result<Self> {
        let variable = |name| variable(name).map(PathBuf::from);
        let state =
            variable("XDG_STATE_HOME").or_else(|| Some(env::home_dir()?.join(".local/state")));
        let path = variable("STILLGREEN_HOME").or_else(|| Some(state?.join("stillgreen")));
        let path = path.ok_or_else(|| {
            Kind::Precondition.because("there is no home directory").hint("set STILLGREEN_HOME")
        })?;
        Ok(Self(std::path::absolute(path)?))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn ledger_path(&self) -> PathBuf {
        self.0.join("ledger.db")
    }

    pub(crate) fn cache(&self) -> PathBuf {
        self.0.join("cache")
    }

    /// Where the worktrees that are made for Runs go.
    pub(crate) fn drydocks(&self) -> Result<PathBuf> {
        self.folder("drydocks")
    }

    /// A file to take a lock on, which the kernel releases however its holder dies.
    pub(crate) fn lock_file(&self, name: &str) -> Result<fs::File> {
        let path = self.folder("locks")?.join(name);
        fs::File::options()
            .create(true)
            .read(true)
            .append(true)
            .open(path)
            .map_err(Error::unwritable_home)
    }

    /// A folder of the home, made if need be.
    pub(crate) fn folder(&self, name: &str) -> Result<PathBuf> {
        let path = self.0.join(name);
        fs::DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&path)
            .map_err(Error::unwritable_home)?;
        Ok(path)
    }

    /// Opens the ledger for writing, after making or migrating it if need be.
    pub fn ledger(&self) -> Result<Ledger> {
        if !self.ledger_path().exists() {
            self.folder("")?;
            // SQLite would make it readable by everyone. Closing a descriptor of a database drops
            // this process's locks on it, so one that exists is never opened here.
            match fs::File::options()
                .write(true)
                .create_new(true)
                .mode(0o600)
                .open(self.ledger_path())
            {
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                    return Err(Error::unwritable_home(error));
                }
                _ => {}
            }
        }
        let ledger = self.unchecked_ledger(Access::Write)?;
        ledger.prepare(Schema::current())?;
        Ok(ledger)
    }

    /// Opens the ledger if there is one. A command that only reads leaves no state behind.
    pub(crate) fn existing_ledger(&self) -> Result<Option<Ledger>> {
        self.ledger_path().exists().then(|| self.ledger()).transpose()
    }

    /// The Run that was started last in a worktree, with its ledger.
    pub(crate) fn latest_run(&self, root: &Path) -> Result<Option<(Ledger, Run)>> {
        let Some(ledger) = self.existing_ledger()? else { return Ok(None) };
        Ok(ledger.latest_run(root)?.map(|run| (ledger, run)))
    }

    /// Opens the file without looking at what is in it.
    pub fn unchecked_ledger(&self, access: Access) -> Result<Ledger> {
        Ok(Ledger::new(sqlite::Database::open(&self.ledger_path(), access)?, Some(self.cache())))
    }

    /// Refuses a home whose own writes would change the worktree under test.
    pub(crate) fn require_outside(
        &self,
        repository: &stillgreen_worktree::Repository,
    ) -> Result<()> {
        let existing = self
            .0
            .ancestors()
            .find_map(|it| Some((it.canonicalize().ok()?, self.0.strip_prefix(it).ok()?)));
        let home = existing.map_or(self.0.clone(), |(known, rest)| known.join(rest));
        let Ok(inside) = home.strip_prefix(&repository.root) else { return Ok(()) };
        let ledger = stillgreen_worktree::RepoPath::new(
            inside.join("ledger.db").as_os_str().as_encoded_bytes(),
        );
        if inside.starts_with(".git") || !repository.ignored([&ledger].into_iter())?.is_empty() {
            return Ok(());
        }
        Err(Kind::Precondition
            .because(
                "stillgreen's own state would lie in this worktree, and change it with every write",
            )
            .hint("set STILLGREEN_HOME to a folder outside it"))
    }
}

/// An empty variable counts as unset.
pub(crate) fn variable(name: &str) -> Option<std::ffi::OsString> {
    env::var_os(name).filter(|it| !it.is_empty())
}
