//! One verification at a time in a worktree. The lock's file says which plan is under way.

use std::{fs::File, io::Write, path::Path};

use stillgreen_ledger::{Home, Ledger, OpenRun, Result, Run};
use stillgreen_protocol::{Digest, LiveReport, Status};
use stillgreen_worktree::Depth;

use crate::Plan;

/// The lock is released when its file is closed in every process.
pub struct VerifyLock(File);

pub enum Admission {
    /// The caller may verify.
    Locked(VerifyLock),
    /// A verification with the same plan was under way, and this is its report.
    Joined(LiveReport),
}

impl VerifyLock {
    /// `None` if a verification is under way.
    pub fn try_acquire(home: &Home, root: &Path, plan: &Plan) -> Result<Option<Self>> {
        let file = lock_file(home, root)?;
        file.try_lock().is_ok().then(|| Self::declare(file, plan)).transpose()
    }

    /// Waits for a verification that is under way. What `on_wait` returns is kept for that long.
    pub fn acquire_or_join<T>(
        home: &Home,
        open_run: &OpenRun,
        plan: &Plan,
        on_wait: impl FnOnce() -> T,
    ) -> Result<Admission> {
        let (receipts, run) = (open_run.ledger.receipts(), &open_run.run);
        let latest_id =
            || receipts.latest(&run.id).map(|sealed| Some(sealed?.receipt().id.clone()));
        let before = latest_id()?;
        if let Some(lock) = Self::try_acquire(home, run.root(), plan)? {
            return Ok(Admission::Locked(lock));
        }
        let (file, _waiting) = (lock_file(home, run.root())?, on_wait());
        file.lock()?;
        if std::io::read_to_string(&file)? == plan.digest().hex()
            && latest_id()? != before
            && let Some(report) = receipts.live_report(run, Depth::Cached)?
            && report.status != Status::Stale
        {
            return Ok(Admission::Joined(report));
        }
        Self::declare(file, plan).map(Admission::Locked)
    }

    /// A process that inherits the file holds the lock.
    pub fn into_file(self) -> File {
        self.0
    }

    fn declare(mut file: File, plan: &Plan) -> Result<Self> {
        file.set_len(0)?;
        file.write_all(plan.digest().hex().as_bytes())?;
        Ok(Self(file))
    }
}

/// Whether a verification, or a single check from any surface, is under way in a worktree.
/// `latest` is the worktree's latest Run.
pub fn is_verifying(home: &Home, root: &Path, latest: Option<&(Ledger, Run)>) -> Result<bool> {
    let is_locked = lock_file(home, root)?.try_lock_shared().is_err();
    Ok(is_locked || latest.is_some_and(|(ledger, run)| ledger.jobs().is_checking(&run.id)))
}

fn lock_file(home: &Home, root: &Path) -> Result<File> {
    home.lock_file(&format!("verify-{:.32}", Digest::of(root.as_os_str().as_encoded_bytes())))
}
