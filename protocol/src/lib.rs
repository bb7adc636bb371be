//! The rules of `standard_code_delivery.v1`. Nothing here touches a file, a process, the clock or
//! SQLite, so every surface that calls a rule gets the same answer.

#[macro_use]
mod macros;

mod canonical;
mod conclusion;
mod digest;
mod evidence;
mod freshness;
mod links;
mod markdown;
mod policy;
mod printable;
pub mod publication;
mod receipt;
pub mod redact;
mod report;
mod request;
mod revision;
mod rules;
mod text;
mod time;
mod vocabulary;

pub use canonical::{parse_json, parse_json_object, stored_digest_matches};
pub use conclusion::{Verdict, evaluate};
pub use digest::{Digest, Hasher};
pub use evidence::{Draft, Evidence};
pub use freshness::{Finding, LiveReport, Reruns, Standing};
pub use links::query_value;
pub use markdown::{code_block, code_span};
pub use policy::{
    Check, Command, OutputLimit, POLICY_FILE, Policy, PolicyRecord, Timeout, UpstreamDigest,
    UpstreamPolicy,
};
pub use printable::{printable, printable_output};
pub use receipt::{MAX_CHANGED_FILES, MAX_RECEIPT_BYTES, Receipt};
pub use report::*;
pub use request::{MAX_LIST_ITEMS, RecordRequest};
pub use revision::{Freshness, RevisionParts};
pub use text::{Backend, CommitId, Id, Link, PublicPath, Summary};
pub use time::Time;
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
}
