//! Signed in-toto test results, which carry a receipt off this machine.

mod envelope;
mod statement;
mod verifying;

pub use envelope::{Envelope, PublicKey, SigningKey};
pub use statement::{Claim, statement};
pub use verifying::tree_of;
