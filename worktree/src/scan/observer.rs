//! Looks at a worktree again and again, through a cache.

use std::path::{Path, PathBuf};

use stillgreen_protocol::{Digest, Finding};

use crate::{Error, Repository, Result, Scan, root_fingerprint};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Read only the files whose stamps do not prove them unchanged.
    Cached,
    /// Read every file. A write through a memory mapping does not always change a stamp.
    Fresh,
}

/// Looks at one worktree again and again, each time doing only the work that is needed.
pub struct Observer {
    root: PathBuf,
    pub(crate) fingerprint: Digest,
    cache: Option<PathBuf>,
    pub(crate) scan: Option<Scan>,
}

impl Observer {
    /// Observes the directory with this fingerprint, and no other that takes its place. `cache` is
    /// a folder in which scans outlive the process.
    pub fn new(root: impl Into<PathBuf>, fingerprint: Digest, cache: Option<PathBuf>) -> Self {
        Self { root: root.into(), fingerprint, cache, scan: None }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn observe(&mut self, depth: Depth) -> Result<&Scan> {
        if !self.is_in_place() {
            return Err(Error::Gone);
        }
        let load = || Scan::load(self.cache.as_ref()?, &self.root);
        let previous = self.scan.take().or_else(load);
        let (scan, learnt) = Scan::take(&self.root, previous, depth)?;
        if let Some(cache) = self.cache.as_ref().filter(|_| learnt) {
            // Failing to keep it costs only time.
            let _ = scan.save(cache, &self.root);
        }
        Ok(self.scan.insert(scan))
    }

    /// Whether an earlier process has left a scan of this worktree.
    pub fn has_a_cache(&self) -> bool {
        self.cache.as_ref().is_some_and(|cache| Scan::is_saved(cache, &self.root))
    }

    /// What the last observation found, if it succeeded.
    pub fn last(&self) -> Option<&Scan> {
        self.scan.as_ref()
    }

    pub fn finding(&mut self, depth: Depth) -> Finding {
        match self.observe(depth) {
            Ok(scan) => Finding::Seen {
                parts: scan.parts().into(),
                upstream_policy: scan.upstream_policy().map(Into::into),
            },
            Err(Error::Gone) => Finding::DrydockGone,
            Err(_) => Finding::Unobservable,
        }
    }

    pub fn repository(&self) -> Result<Repository> {
        match self.is_in_place().then(|| Repository::open(&self.root)) {
            None | Some(Err(Error::NoRepository(_))) => Err(Error::Gone),
            Some(opened) => opened,
        }
    }

    pub fn is_in_place(&self) -> bool {
        root_fingerprint(&self.root).is_ok_and(|found| found == self.fingerprint)
    }
}
