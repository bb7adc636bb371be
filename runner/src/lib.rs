//! Verifying: the plan, its lock, the supervised processes of each check, and what may be skipped.
//!
//! The ledger stores jobs and receipts. This crate decides which checks run, and runs them.

mod job;
mod lock;
mod plan;
mod process;
mod program;
mod round;
mod shell;
pub mod supervisor;
mod sys;
mod verify;

pub use self::{
    job::{Listener, Runner},
    lock::{Admission, VerifyLock, is_verifying},
    plan::Plan,
};
