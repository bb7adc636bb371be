//! Where a publication may write, and what its approver saw there.

use serde::{Deserialize, Serialize};

use crate::CommitId;

/// Where a publication may write. The contract calls this its declaration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = PublicationScope)]
pub struct Scope {
    pub origin: String,
    pub actor_id: u64,
    pub repository_id: u64,
    pub issue: u64,
    pub base: String,
    pub branch: String,
}

/// What the approver saw. It holds no time, so only a real change alters its digest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ApprovedSnapshot {
    pub actor_id: u64,
    pub repository_id: u64,
    pub issue_title: String,
    pub issue_body: String,
    pub issue_state: String,
    pub merge_base: CommitId,
    /// The commits are listed oldest first.
    pub commits: Vec<Commit>,
    pub paths: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    pub id: CommitId,
    pub subject: String,
}

impl Scope {
    pub fn refspec(&self, head: &CommitId) -> String {
        format!("{head}:refs/heads/{}", self.branch)
    }

    /// Names the repository whatever it is called.
    pub fn forge_repository(&self) -> String {
        format!("{} {}", self.origin, self.repository_id)
    }
}

impl ApprovedSnapshot {
    /// What has changed since, if anything has.
    pub fn difference(&self, now: &Self) -> Option<&'static str> {
        let parts = [
            ("the actor", self.actor_id == now.actor_id),
            ("the repository", self.repository_id == now.repository_id),
            ("the Issue's title", self.issue_title == now.issue_title),
            ("the Issue's body", self.issue_body == now.issue_body),
            ("the Issue's state", self.issue_state == now.issue_state),
            ("the base, and with it the commits or paths", self == now),
        ];
        parts.into_iter().find(|(_, is_same)| !is_same).map(|it| it.0)
    }
}
