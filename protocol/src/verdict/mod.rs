//! The status of a job, of a receipt when it is sealed, and of that receipt later.

pub(crate) mod conclusion;
mod freshness;
mod job;
mod revision;

pub use self::{
    conclusion::{Verdict, evaluate},
    freshness::{Finding, LiveReport, ReceiptState, Reruns},
    job::JobEnding,
    revision::{Freshness, RevisionParts},
};
