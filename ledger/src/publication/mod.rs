//! What is planned for a forge, what is approved, and what came of each attempt.

mod approvals;
mod attempts;
mod intents;
mod leases;

pub use self::{
    approvals::Terms,
    attempts::{Attempt, Outcome, Step},
    intents::IntentState,
};
