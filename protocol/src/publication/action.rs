//! What each operation publishes, and the rules of its payload.

use serde::{Deserialize, Serialize};

use super::{
    ApprovedSnapshot, Intent, Scope, check_prose, closing_clause, object_digest, pull_body,
    wording::without_clause,
};
use crate::{CommitId, Digest, Invalid, code_block, parse_json};

const MARKER: &str = "<!-- stillgreen:";

const MAX_TITLE_BYTES: usize = 250;

/// A payload, less what [`Proposal`] adds to every one but a correction's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "operation", content = "payload")]
pub enum Action {
    #[serde(rename = "push")]
    Push { refspec: String },
    #[serde(rename = "pr.create")]
    PrCreate { title: String, body: String, closing_clause: String },
    #[serde(rename = "pr.patch")]
    PrPatch { old_body_sha256: Digest, body: String, closing_clause: String },
    #[serde(rename = "comment.create")]
    CommentCreate { expected: ExpectedComment, target: String },
    #[serde(rename = "correction")]
    Correction {
        old_expected: OldComment,
        new_expected: ExpectedComment,
        comment_id: u64,
        actor_id: u64,
    },
}

/// The document that a canonical comment is rendered from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExpectedComment {
    pub repository: String,
    pub pull: u64,
    pub head: CommitId,
    pub summary: String,
    pub receipt_sha256: Digest,
    pub chain_sha256: Digest,
    pub declaration_sha256: Digest,
    pub snapshot_sha256: Digest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OldComment {
    pub body: String,
}

impl Action {
    pub fn of(intent: &Intent) -> Result<Self, Invalid> {
        parse_json(intent.json().as_bytes())
    }

    /// Whether the text that it publishes is safe, by today's rules.
    pub(super) fn check_wording(&self) -> Result<(), Invalid> {
        if let Self::PrCreate { title, .. } = self {
            check_prose("the title", title)?;
        }
        match self {
            Self::Push { .. } => Ok(()),
            Self::PrCreate { body, closing_clause, .. }
            | Self::PrPatch { body, closing_clause, .. } => {
                check_prose("the body", &without_clause(body, closing_clause))
            }
            Self::CommentCreate { expected, .. }
            | Self::Correction { new_expected: expected, .. } => {
                check_prose("the summary", &expected.summary)
            }
        }
    }

    /// The Issue, pull request or comment that an intent with this action must name.
    pub(super) fn check(
        &self,
        target: &str,
        head: &CommitId,
        scope: &Scope,
        snapshot: &ApprovedSnapshot,
    ) -> Result<Option<u64>, Invalid> {
        let check_body = |body: &str, clause: &str| {
            let is_ours =
                [true, false].iter().any(|closes| clause == closing_clause(scope.issue, *closes));
            require!(
                is_ours && pull_body(body, clause) == body,
                "the body must end with its clause for Issue {}",
                scope.issue
            );
            Ok(())
        };
        let check_comment = |it: &ExpectedComment| {
            let bound = (&*it.repository, &it.head, it.declaration_sha256, it.snapshot_sha256);
            require!(
                bound == (target, head, object_digest(scope), object_digest(snapshot)),
                "the comment is for another scope or head"
            );
            require!(!it.summary.trim().is_empty(), "the summary is empty");
            require!(!it.summary.contains(MARKER), "the summary holds a comment's marker");
            Ok(())
        };
        match self {
            Self::Push { refspec } => {
                require!(
                    *refspec == scope.refspec(head),
                    "the refspec must be {}",
                    scope.refspec(head)
                );
                Ok(Some(scope.issue))
            }
            Self::PrCreate { title, body, closing_clause } => {
                let is_exact = title.trim() == title
                    && !title.contains('\n')
                    && (1..=MAX_TITLE_BYTES).contains(&title.len());
                require!(is_exact, "the title must be one line of 1 to {MAX_TITLE_BYTES} bytes");
                check_body(body, closing_clause).map(|()| Some(scope.issue))
            }
            Self::PrPatch { body, closing_clause, .. } => {
                check_body(body, closing_clause).map(|()| None)
            }
            Self::CommentCreate { expected, target: pull } => {
                require!(
                    *pull == format!("{target}#{}", expected.pull),
                    "the comment is for another pull request"
                );
                check_comment(expected).map(|()| Some(expected.pull))
            }
            Self::Correction {
                old_expected: OldComment { body },
                new_expected,
                comment_id,
                actor_id,
            } => {
                require!(*actor_id == scope.actor_id, "the correction is for another actor");
                require!(
                    !body.contains(MARKER) || body.contains(&new_expected.marker()),
                    "comment {comment_id} is about another head"
                );
                check_comment(new_expected).map(|()| Some(*comment_id))
            }
        }
    }
}

impl ExpectedComment {
    /// One comment answers for one head of one pull request.
    pub fn marker(&self) -> String {
        format!(
            "{MARKER}{:.32} -->",
            object_digest(&(self.repository.to_lowercase(), self.pull, &self.head))
        )
    }

    /// The summary is in a code block, where it neither links, closes nor mentions.
    pub fn body(&self) -> String {
        format!(
            "{}\nThe checks passed on the tree of `{}`.\n\n{}\n\nReceipt `{}`\n\nChain `{}`",
            self.marker(),
            self.head,
            code_block(&self.summary),
            self.receipt_sha256,
            self.chain_sha256
        )
    }
}
