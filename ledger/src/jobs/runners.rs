//! Which jobs are really running. Each runner holds a lock on a file named after its job, and the
//! kernel releases that lock however the runner dies.

use std::{
    fs::{self, File},
    io::Write,
    os::unix::fs::DirBuilderExt,
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use stillgreen_protocol::{JobId, JobState, RunId};

use crate::{Error, Job, JobEnd, Jobs, Kind, Result};

const TIME_TO_STOP: Duration = Duration::from_secs(30);

/// A runner's sign of life, through which it is also asked to stop.
pub struct RunnerLock {
    file: File,
    path: PathBuf,
}

/// Whether a job's runner is still there.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Liveness {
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

impl Jobs<'_> {
    pub fn lock_runner(&self, job: &JobId) -> Result<RunnerLock> {
        let folder = self.runners_folder().ok_or_else(Error::bug)?;
        let mut builder = fs::DirBuilder::new();
        builder.recursive(true).mode(0o700).create(&folder).map_err(Error::unwritable_home)?;
        // It gets its name only once it is locked, so no one can take it for abandoned.
        let file = tempfile::NamedTempFile::new_in(&folder).map_err(Error::unwritable_home)?;
        file.as_file().lock()?;
        let path = folder.join(&**job);
        Ok(RunnerLock { file: file.persist(&path).map_err(|it| it.error)?, path })
    }

    /// Whether some process is running a check of the Run's policy, whatever surface started it.
    pub fn is_checking(&self, run: &RunId) -> bool {
        let alive = self.locked_jobs().filter(|(id, _)| self.liveness_of(id) == Liveness::Alive);
        alive
            .flat_map(|(id, _)| self.stored(&id))
            .any(|job| job.run_id == *run && job.check_name.is_some())
    }

    /// Stores the end of each job whose runner has died. A replica's jobs are another machine's.
    pub(crate) fn end_abandoned(&self) -> Result<()> {
        if self.db.is_read_only() {
            return Ok(());
        }
        for (id, lock) in
            self.locked_jobs().filter(|(id, _)| self.liveness_of(id) == Liveness::Dead)
        {
            tracing::info!("the runner of {id} has died");
            self.db.write(|| match self.stored(&id) {
                Ok(job) if !job.state.has_ended() => {
                    self.end_unseen(&job, &JobEnd::unobserved(JobState::Interrupted)).map(drop)
                }
                Err(error) if error.kind != Kind::NotFound => Err(error),
                _ => Ok(()),
            })?;
            // Inside a caller's transaction, the end may yet be rolled back.
            if !self.db.in_transaction() {
                let _ = fs::remove_file(lock);
            }
        }
        Ok(())
    }

    /// Asks a job's runner, in whatever process, to stop it. It does not wait for that.
    pub fn cancel(&self, id: &JobId) -> Result<Job> {
        self.end_abandoned()?;
        self.db.write(|| {
            let job = self.stored(id)?;
            if job.state.has_ended() {
                return Err(Kind::Precondition
                    .because(format!("{id} has ended already: it {}", job.outcome())));
            }
            let path = self.runners_folder().map(|folder| folder.join(&**id));
            match path.and_then(|path| File::options().append(true).open(path).ok()) {
                Some(mut lock) => Ok(lock.write_all(b"cancel\n").map(|()| job)?),
                // It was started through SQL, and has no runner.
                None => self.end_unseen(&job, &JobEnd::unobserved(JobState::Cancelled)),
            }
        })
    }

    /// Like [`Self::cancel`], and gives the job some time to end.
    pub fn cancel_and_wait(&self, id: &JobId) -> Result<Job> {
        let (mut job, deadline) = (self.cancel(id)?, Instant::now() + TIME_TO_STOP);
        while !job.state.has_ended() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(20));
            job = self.get(id)?;
        }
        Ok(job)
    }

    /// Each job that has a lock file, with that file.
    fn locked_jobs(&self) -> impl Iterator<Item = (JobId, PathBuf)> + use<> {
        let entries = self.runners_folder().and_then(|folder| fs::read_dir(folder).ok());
        entries.into_iter().flatten().flatten().filter_map(|entry| {
            let name =
                entry.file_name().into_string().ok().filter(|name| name.starts_with("job-"))?;
            Some((name.parse().ok()?, entry.path()))
        })
    }

    pub(crate) fn liveness_of(&self, job: &JobId) -> Liveness {
        match self.runners_folder().and_then(|folder| File::open(folder.join(&**job)).ok()) {
            Some(lock) if lock.try_lock_shared().is_ok() => Liveness::Dead,
            Some(_) => Liveness::Alive,
            None => Liveness::Unknown,
        }
    }

    /// Only the ledger of a `$STILLGREEN_HOME` has runners.
    fn runners_folder(&self) -> Option<PathBuf> {
        let file = self.ledger.file.as_ref().filter(|file| file.ends_with("ledger.db"));
        file.map(|file| file.with_file_name("running"))
    }
}
