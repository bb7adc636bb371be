use std::path::{Path, PathBuf};

use stillgreen_protocol::{Digest, Finding};

use crate::{Error, Repository, Result, Survey, root_fingerprint};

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
    pub(crate) survey: Option<Survey>,
}

impl Observer {
    /// Observes the directory with this fingerprint, and no other that takes its place. `cache` is
    /// a folder in which surveys outlive the process.
    pub fn new(root: impl Into<PathBuf>, fingerprint: Digest, cache: Option<PathBuf>) -> Self {
        Self { root: root.into(), fingerprint, cache, survey: None }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn observe(&mut self, depth: Depth) -> Result<&Survey> {
        if !self.is_in_place() {
            return Err(Error::Gone);
        }
        let load = || Survey::load(self.cache.as_ref()?, &self.root);
        let previous = self.survey.take().or_else(load);
        let (survey, learnt) = Survey::take(&self.root, previous, depth)?;
        if let Some(cache) = self.cache.as_ref().filter(|_| learnt) {
            // Failing to keep it costs only time.
            let _ = survey.save(cache, &self.root);
        }
        Ok(self.survey.insert(survey))
    }

    /// The size of the survey that an earlier process has left, which grows with the worktree.
    pub fn cached_bytes(&self) -> Option<u64> {
        Survey::saved_bytes(self.cache.as_ref()?, &self.root)
    }

    /// What the last observation found, if it succeeded.
    pub fn last(&self) -> Option<&Survey> {
        self.survey.as_ref()
    }

    pub fn finding(&mut self, depth: Depth) -> Finding {
        match self.observe(depth) {
            Ok(survey) => Finding::Seen {
                parts: survey.parts().into(),
                upstream_policy: survey.upstream_policy().map(Into::into),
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
