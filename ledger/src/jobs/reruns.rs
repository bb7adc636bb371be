//! Whether a later run of the same check on the same content has withdrawn a pass.

use stillgreen_protocol::JobId;

use crate::{Jobs, Liveness, Result};

pub(crate) enum Rerun {
    /// The rerun failed, or may have: its end was not seen, or could not be stored.
    Withdraws(JobId),
    /// The rerun's runner is alive, and may die without a word to the ledger.
    UnderWay,
}

impl Jobs<'_> {
    /// The job that has withdrawn this pass.
    pub fn superseding(&self, pass: &JobId) -> Result<Option<JobId>> {
        Ok(match self.rerun_of(pass)? {
            Some(Rerun::Withdraws(job)) => Some(job),
            _ => None,
        })
    }

    /// It writes nothing, so it is right on a full disk too.
    pub(crate) fn rerun_of(&self, pass: &JobId) -> Result<Option<Rerun>> {
        let mut under_way = None;
        for (job, is_of_the_same_run) in
            self.db.all::<(JobId, bool)>(query!("unended_reruns"), values![pass])?
        {
            match self.liveness_of(&job) {
                Liveness::Alive => under_way = Some(Rerun::UnderWay),
                // Another Run's SQL client is most likely still at work on it.
                Liveness::Unknown if !is_of_the_same_run => {}
                // A runner that has just stored its result has also let go of its lock.
                _ if self.stored(&job)?.state.has_ended() => {}
                _ => return Ok(Some(Rerun::Withdraws(job))),
            }
        }
        Ok(self
            .db
            .first(query!("superseding_job"), values![pass])?
            .map(Rerun::Withdraws)
            .or(under_way))
    }
}
