//! Whether a later run of the same check on the same content has withdrawn a pass.

use stillgreen_protocol::Id;

use crate::{Ledger, Result, runners::Runner};

pub(crate) enum Rerun {
    /// It failed, or may have: its end was not seen, or could not be stored.
    Withdraws(Id),
    /// Its runner is alive, and may die without a word to the ledger.
    UnderWay,
}

impl Ledger {
    /// The job that has withdrawn this pass.
    pub fn superseding_job(&self, pass: &Id) -> Result<Option<Id>> {
        Ok(match self.rerun_of(pass)? {
            Some(Rerun::Withdraws(job)) => Some(job),
            _ => None,
        })
    }

    /// It writes nothing, so it is right on a full disk too.
    pub(crate) fn rerun_of(&self, pass: &Id) -> Result<Option<Rerun>> {
        let mut under_way = None;
        let unended = include_str!("../queries/unended_reruns.sql");
        for (job, is_of_the_same_run) in self.all::<(Id, bool)>(unended, values![pass])? {
            match self.runner_of(&job) {
                Runner::Alive => under_way = Some(Rerun::UnderWay),
                // Another Run's SQL client is most likely still at work on it.
                Runner::Unknown if !is_of_the_same_run => {}
                // A runner that has just stored its result has also let go of its lock.
                _ if self.job(&job)?.state.has_ended() => {}
                _ => return Ok(Some(Rerun::Withdraws(job))),
            }
        }
        let failures = "SELECT failed_job_id FROM supersessions WHERE job_id = ? LIMIT 1";
        Ok(self.first(failures, values![pass])?.map(Rerun::Withdraws).or(under_way))
    }
}
