//! Finds checkpoints, and reads what they hold.

mod explore;
mod restore;
mod taking;
mod timeline;

use std::path::Path;

use serde::{Deserialize, Serialize};
use stillgreen_protocol::{CheckpointId, CommitId, Digest, RunId, Time, WorkspaceId, parse_json};
use stillgreen_worktree::{Contents, RepoPath, Repository, root_fingerprint};
use utoipa::ToSchema;

pub(crate) use self::taking::Snapshot;
pub use self::{
    restore::{Destination, Restoration},
    timeline::{ReceiptMark, RestoreKind, RestoreRow, Timeline},
};
use crate::{Checkpoints, Kind, NextStep, Result, Run, workspace_id};

/// A state of a Run's worktree and index.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct CheckpointRow {
    pub id: CheckpointId,
    pub run_id: RunId,
    pub base_commit: CommitId,
    pub head_commit: CommitId,
    pub manifest_sha256: Digest,
    pub index_sha256: Digest,
    pub branch_sha256: Digest,
    pub revision_sha256: Digest,
    pub contents_sha256: Digest,
    /// One digest for each reason why it cannot be restored in full.
    #[serde(alias = "gaps_json")]
    pub incomplete_reason_sha256: Vec<Digest>,
    pub created_at: Time,
}

impl CheckpointRow {
    /// Whether the files and the index are the same, which is all that a restore brings back.
    pub(crate) fn has_the_state_of(&self, other: &Self) -> bool {
        (self.manifest_sha256, self.index_sha256) == (other.manifest_sha256, other.index_sha256)
    }
}

impl Checkpoints<'_> {
    pub fn of_run(&self, run: &RunId, id: &CheckpointId) -> Result<CheckpointRow> {
        self.db.first(query!("of_run"), values![id, run])?.ok_or_else(|| no_checkpoint(run, id))
    }

    /// The checkpoint that a rewind of this Run, or a fork from it, names.
    pub fn target_for(&self, run: &Run, id: &CheckpointId) -> Result<CheckpointRow> {
        self.target(id, &run.workspace_id, run.root_sha256)
    }

    /// The same for a worktree, which need not have a Run.
    pub fn in_repository(
        &self,
        repository: &Repository,
        id: &CheckpointId,
    ) -> Result<CheckpointRow> {
        self.target(id, &workspace_id(repository), root_fingerprint(&repository.root)?)
    }

    /// Any of the Workspace's checkpoints will do, and those of the same folder before it was moved.
    fn target(
        &self,
        id: &CheckpointId,
        workspace: &WorkspaceId,
        folder: Digest,
    ) -> Result<CheckpointRow> {
        let found = self.db.first(query!("target"), values![id, workspace, folder])?;
        found.ok_or_else(|| no_checkpoint("this repository", id))
    }

    /// A checkpoint of any Run.
    pub(crate) fn get(&self, id: &CheckpointId) -> Result<CheckpointRow> {
        self.db.first(query!("by_id"), values![id])?.ok_or_else(|| no_checkpoint("the ledger", id))
    }

    pub(crate) fn latest(&self, run: &RunId) -> Result<Option<CheckpointRow>> {
        self.db.first(query!("latest"), values![run])
    }

    /// Only to name them: no verdict depends on it, so a failure gives no names.
    pub(crate) fn files_between(
        &self,
        root: &Path,
        old: &CheckpointRow,
        new: &CheckpointRow,
    ) -> Vec<RepoPath> {
        if old.manifest_sha256 == new.manifest_sha256 {
            return Vec::new();
        }
        let differences =
            || -> Result<_> { Ok(self.contents(old)?.differences_to(root, &self.contents(new)?)?) };
        differences().unwrap_or_default().into_iter().map(|(path, _)| path).collect()
    }

    pub fn contents(&self, checkpoint: &CheckpointRow) -> Result<Contents> {
        let id = &checkpoint.id;
        let json = self.ledger.objects().get(checkpoint.contents_sha256)?;
        let json = json.ok_or_else(|| {
            Kind::Precondition.because(format!("the contents of {id} were pruned"))
        })?;
        parse_json(&json)
            .map_err(|_| Kind::Precondition.because(format!("stillgreen did not capture {id}")))
    }
}

fn no_checkpoint(owner: &str, id: &CheckpointId) -> crate::Error {
    Kind::NotFound
        .because(format!("{owner} has no checkpoint {id}"))
        .hint(hint![NextStep::ListCheckpoints, " shows the checkpoints"])
}
