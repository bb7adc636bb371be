//! The rules of `standard_code_delivery.v1`. Nothing here touches a file, a process, the clock or
//! SQLite, so every surface that calls a rule gets the same answer.

#[macro_use]
mod macros;

mod digest;
mod escapes;
mod ids;
mod markdown;
mod policy;
mod printable;
pub mod publication;
mod receipt;
pub mod redact;
mod text;
mod time;
mod verdict;
mod vocabulary;

#[cfg(feature = "clap")]
#[doc(hidden)]
pub use clap;
pub use digest::{Digest, Hasher};
pub use ids::*;
pub use markdown::{code_block, code_span};
pub use policy::{
    Check, Command, OutputLimit, POLICY_FILE, Policy, PolicyRecord, Timeout, UpstreamDigest,
    UpstreamPolicy,
};
pub use printable::{printable, printable_output};
pub use receipt::*;
pub use text::{Backend, CommitId, Link, PublicPath, Summary, TreeId};
pub use time::Time;
pub use verdict::*;
pub use vocabulary::{Declaration, JobState, Reason, RecoveryLevel, Status, Stream};

/// A broken rule, in words.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub String);

impl Invalid {
    pub fn mismatch(
        what: impl std::fmt::Display,
        expected: impl std::fmt::Display,
        actual: impl std::fmt::Display,
    ) -> Self {
        Self(format!("{what}: expected {expected}, got {actual}"))
    }

    /// The error for a word that is not in the closed set `T`.
    pub fn unknown_word<T: strum::VariantArray + ToString>(word: &str) -> Self {
        let known: Vec<String> = T::VARIANTS.iter().map(T::to_string).collect();
        let start: String = word.chars().take(40).collect();
        Self(format!("expected one of {}, got {start:?}", known.join(", ")))
    }
}
