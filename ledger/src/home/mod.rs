//! Where stillgreen keeps its state. Nothing is ever kept in a checkout.

mod keys;
mod reading;

use std::{
    env, fs,
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use stillgreen_sql::Schema;

use crate::{Access, Error, Kind, Ledger, Result, Run, storage::BundledSqlite};

#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// `$STILLGREEN_HOME`, or else `stillgreen` in the user's state directory.
    pub fn locate() -> Result<Self> {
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

    pub fn ledger_path(&self) -> PathBuf {
        self.0.join("ledger.db")
    }

    pub fn cache(&self) -> PathBuf {
        self.0.join("cache")
    }

    /// Where the worktrees that are made for Runs go.
    pub fn drydocks(&self) -> Result<PathBuf> {
        self.folder("drydocks")
    }

    /// A file to take a lock on, which the kernel releases however its holder dies.
    pub fn lock_file(&self, name: &str) -> Result<fs::File> {
        let path = self.folder("locks")?.join(name);
        fs::File::options()
            .create(true)
            .read(true)
            .append(true)
            .open(path)
            .map_err(Error::unwritable_home)
    }

    /// A folder of the home, made if need be.
    pub fn folder(&self, name: &str) -> Result<PathBuf> {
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
            self.create_ledger()?;
        }
        let ledger = self.unchecked_ledger(Access::Write)?;
        ledger.storage().upgrade(Schema::current())?;
        Ok(ledger)
    }

    /// A ledger gets its name only once it is whole, so an empty one is one that has been lost.
    fn create_ledger(&self) -> Result<()> {
        let lock = self.lock_file("new-ledger")?;
        lock.lock()?;
        if self.ledger_path().exists() {
            return Ok(());
        }
        let remove =
            |names: &[&str]| names.iter().for_each(|it| _ = fs::remove_file(self.0.join(it)));
        // SQLite would replay into the new ledger the log of one that has been deleted.
        remove(&["ledger.db-wal", "ledger.db-shm", "new.db", "new.db-wal", "new.db-shm"]);
        let new = self.0.join("new.db");
        // SQLite would make it readable by everyone.
        let mut options = fs::File::options();
        options
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(&new)
            .map_err(Error::unwritable_home)?;
        let ledger = Ledger::new(BundledSqlite::open(&new, Access::Write)?, None, None);
        ledger.storage().install(Schema::current())?;
        ledger.db.execute("PRAGMA wal_checkpoint(TRUNCATE)", &[])?;
        drop(ledger);
        remove(&["new.db-wal", "new.db-shm"]);
        fs::rename(new, self.ledger_path())?;
        Ok(fs::File::open(&self.0)?.sync_all()?)
    }

    /// Opens the ledger if there is one. A command that only reads leaves no state behind.
    pub fn existing_ledger(&self) -> Result<Option<Ledger>> {
        self.ledger_path().exists().then(|| self.ledger()).transpose()
    }

    /// The Run that was started last in a worktree, with its ledger.
    pub fn latest_run(&self, root: &Path) -> Result<Option<(Ledger, Run)>> {
        let Some(ledger) = self.existing_ledger()? else { return Ok(None) };
        Ok(ledger.runs().latest_in(root)?.map(|run| (ledger, run)))
    }

    /// One of a server's many connections. It waits less for a writer, and keeps a small cache,
    /// which a bulk read would otherwise fill in each of them.
    pub fn pooled_ledger(&self, access: Access) -> Result<Ledger> {
        let ledger = self.unchecked_ledger(access)?;
        ledger.db.execute("PRAGMA busy_timeout = 10000", &[])?;
        ledger.db.execute("PRAGMA cache_size = -2048", &[])?;
        Ok(ledger)
    }

    /// Opens the file without looking at what is in it.
    pub fn unchecked_ledger(&self, access: Access) -> Result<Ledger> {
        let path = self.ledger_path();
        // Opening an empty database would also delete its log, which may hold the last of it.
        if path.metadata().is_ok_and(|it| it.len() == 0) {
            return Err(Kind::Precondition
                .because(format!("{} is empty: whatever it held has been lost", path.display()))
                .hint("put a backup in its place, or delete it to start a new ledger"));
        }
        Ok(Ledger::new(BundledSqlite::open(&path, access)?, Some(path), Some(self.cache())))
    }
}

/// An empty variable counts as unset.
pub fn variable(name: &str) -> Option<std::ffi::OsString> {
    env::var_os(name).filter(|it| !it.is_empty())
}
