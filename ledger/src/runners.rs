//! Which jobs are really running. Each runner holds a lock on a file named after its job, and the
//! kernel releases that lock however the runner dies.

use std::{
    fs::{self, File},
    io::Write,
    os::unix::fs::DirBuilderExt,
    path::PathBuf,
};

use stillgreen_protocol::{Id, JobState};

use crate::{Error, Job, JobEnd, Kind, Ledger, Result};

/// A runner's sign of life, through which it is also asked to stop.
pub struct RunnerLock {
    file: File,
    path: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Runner {
    Alive,
    Dead,
    /// The job was noted through SQL, or has ended.
    Unknown,
}

impl RunnerLock {
    pub fn is_cancelled(&self) -> bool {
        self.file.metadata().is_ok_and(|it| it.len() > 0)
    }

    /// Call it once the job's end is stored. A lock that is merely dropped reads as interrupted.
    pub fn remove(self) {
        let _ = fs::remove_file(self.path);
    }
}

impl Ledger {
    pub fn lock_runner(&self, job: &Id) -> Result<RunnerLock> {
        let folder = self.runners_folder().ok_or_else(Error::bug)?;
        let mut builder = fs::DirBuilder::new();
        builder.recursive(true).mode(0o700).create(&folder).map_err(Error::unwritable_home)?;
        // It gets its name only once it is locked, so no one can take it for abandoned.
        let file = tempfile::NamedTempFile::new_in(&folder).map_err(Error::unwritable_home)?;
        file.as_file().lock()?;
        let path = folder.join(&**job);
        Ok(RunnerLock { file: file.persist(&path).map_err(|it| it.error)?, path })
    }

    /// Stores the end of each job whose runner has died.
    pub fn end_abandoned_jobs(&self) -> Result<()> {
        let Some(folder) = self.runners_folder() else { return Ok(()) };
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let id =
                name.to_str().filter(|it| it.starts_with("job-")).and_then(|it| it.parse().ok());
            let Some(id) = id.filter(|id| self.runner_of(id) == Runner::Dead) else { continue };
            self.write(|| match self.job(&id) {
                Ok(job) if !job.state.has_ended() => {
                    self.end_job_unseen(&job, &JobEnd::unobserved(JobState::Interrupted)).map(drop)
                }
                Err(error) if error.kind != Kind::NotFound => Err(error),
                _ => Ok(()),
            })?;
            // Inside a caller's transaction, the end may yet be rolled back.
            if !self.db.in_transaction() {
                let _ = fs::remove_file(entry.path());
            }
        }
        Ok(())
    }

    /// Asks a job's runner, in whatever process, to stop it. It does not wait for that.
    pub fn cancel_job(&self, id: &Id) -> Result<Job> {
        self.end_abandoned_jobs()?;
        self.write(|| {
            let job = self.job(id)?;
            if job.state.has_ended() {
                return Err(Kind::Precondition
                    .because(format!("{id} has ended already: it {}", job.outcome())));
            }
            let path = self.runners_folder().map(|folder| folder.join(&**id));
            match path.and_then(|path| File::options().append(true).open(path).ok()) {
                Some(mut lock) => Ok(lock.write_all(b"cancel\n").map(|()| job)?),
                // It was started through SQL, and has no runner.
                None => self.end_job_unseen(&job, &JobEnd::unobserved(JobState::Cancelled)),
            }
        })
    }

    pub(crate) fn runner_of(&self, job: &Id) -> Runner {
        match self.runners_folder().and_then(|folder| File::open(folder.join(&**job)).ok()) {
            Some(lock) if lock.try_lock_shared().is_ok() => Runner::Dead,
            Some(_) => Runner::Alive,
            None => Runner::Unknown,
        }
    }

    /// Only the ledger of a `$STILLGREEN_HOME` has runners.
    fn runners_folder(&self) -> Option<PathBuf> {
        let file = self.file.as_ref().filter(|file| file.ends_with("ledger.db"));
        file.map(|file| file.with_file_name("running"))
    }
}
