//! The rules of approved publication: what may be published, and how a readback is judged.

mod action;
mod correction;
mod description;
mod intent;
mod proposal;
mod scope;
mod wording;

pub use action::{Action, ExpectedComment, OldComment};
pub use correction::{CommentEdit, TimelineProfile, comment_body, links_to_comment};
pub use intent::{Intent, Operation, canonical_json, object_digest};
pub use proposal::Proposal;
pub use scope::{ApprovedSnapshot, Commit, Scope};
pub use wording::{check_commit_message, check_prose, closing_clause, mentions_issue, pull_body};
