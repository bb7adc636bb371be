//! The Report's fields. Their order is the wire order, and the digest depends on it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    ArtifactId, Backend, CheckpointId, CommitId, Declaration, Digest, DrydockId, JobId, JobState,
    Link, MissionId, PermissionSnapshotId, PublicPath, Reason, ReceiptId, RecoveryLevel, RunId,
    SessionId, Status, Stream, Summary, Time, WorkspaceId, vocabulary::ProtocolVersion,
};

/// A sealed receipt, with what was observed when it was read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Report {
    pub id: ReceiptId,
    pub protocol_version: ProtocolVersion,
    pub operation_key_sha256: Digest,
    pub request_fingerprint: Digest,
    /// The status now: `receipt_status`, or `stale`.
    pub status: Status,
    /// The status when the receipt was sealed.
    pub receipt_status: Status,
    /// True exactly when `status` is `passed`.
    pub verified: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declaration: Option<Declaration>,
    pub binding: Binding,
    pub base_commit: CommitId,
    pub head_commit: CommitId,
    pub diff: Diff,
    pub final_checkpoint: Checkpoint,
    pub verifications: Vec<Verification>,
    pub reasons: Vec<Grounds>,
    pub uncovered_items: Vec<Uncovered>,
    pub links: Links,
    pub safeguards: Safeguards,
    /// Empty while the digest is being computed.
    pub receipt_sha256: String,
    pub event_sequence: i64,
    pub created_at: Time,
    pub observation: Observation,
}

/// The Run, and the rules that it was under.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Binding {
    pub run_id: RunId,
    pub mission_id: MissionId,
    pub session_id: SessionId,
    pub source_workspace_id: WorkspaceId,
    pub drydock_workspace_id: WorkspaceId,
    pub drydock_id: DrydockId,
    pub drydock_generation: i64,
    pub preset_operation_sha256: Digest,
    pub permission_snapshot_id: PermissionSnapshotId,
    pub permission_revision: i64,
    pub backend: Backend,
    pub backend_generation_sha256: Digest,
    pub capability_generation_sha256: Digest,
    pub supervisor_mutation_epoch: i64,
}

/// The patch from the base commit to the whole worktree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Diff {
    pub sha256: Digest,
    pub bytes: i64,
    pub changed_count: i64,
    pub tracked_count: i64,
    pub committed_count: i64,
    pub index_count: i64,
    pub worktree_count: i64,
    pub untracked_count: i64,
    pub conflict_count: i64,
    pub redacted_count: i64,
    pub files: Vec<ChangedFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangedFile {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PublicPath>,
    pub path_sha256: Digest,
    pub tracked: bool,
    pub committed: bool,
    pub index_changed: bool,
    pub worktree_changed: bool,
    pub untracked: bool,
    pub conflicted: bool,
    pub path_redacted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_url: Option<Link>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Checkpoint {
    pub id: CheckpointId,
    pub manifest_sha256: Digest,
    pub index_sha256: Digest,
    pub root_fingerprint: Digest,
    pub root_path_sha256: Digest,
    pub head_commit: CommitId,
    pub branch_sha256: Digest,
    pub revision_sha256: Digest,
    pub recovery_level: RecoveryLevel,
    pub incomplete_reason_sha256: Vec<Digest>,
    pub created_at: Time,
}

/// One job, as evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Verification {
    pub job_id: JobId,
    pub conclusion: Status,
    pub reason_code: Reason,
    pub state: JobState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i64>,
    pub spec_sha256: Digest,
    pub executable_sha256: Digest,
    pub environment_sha256: Digest,
    pub permission_revision: i64,
    pub backend: Backend,
    pub backend_generation_sha256: Digest,
    pub checkpoint_id: CheckpointId,
    pub revision_sha256: Digest,
    pub current_revision: bool,
    pub retry_count: i64,
    pub stdout_sha256: Digest,
    pub stderr_sha256: Digest,
    pub stdout_observed_bytes: i64,
    pub stderr_observed_bytes: i64,
    pub output_truncated: bool,
    pub tree_reaped: bool,
    pub artifacts: Vec<Artifact>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completed_at: Option<Time>,
}

/// A job's stored output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Artifact {
    pub id: ArtifactId,
    pub stream: Stream,
    pub sha256: Digest,
    pub size_bytes: i64,
    pub redacted: bool,
    pub url: Link,
}

/// A reason, with the digest of what it rests on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Grounds {
    pub code: Reason,
    pub provenance_sha256: Digest,
}

/// Something that the checks did not cover.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Uncovered {
    pub summary: Summary,
    pub summary_sha256: Digest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Links {
    #[serde(rename = "self")]
    pub report: Link,
    pub checkpoint: Link,
    pub checkpoint_timeline: Link,
    pub undo: Link,
    pub rewind: Link,
    pub fork: Link,
}

/// What recording never does. Every field is false.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Safeguards {
    pub automatic_commit: bool,
    pub automatic_push: bool,
    pub automatic_merge: bool,
    pub source_overwrite: bool,
    pub raw_environment_stored: bool,
    pub raw_output_stored: bool,
    pub private_reasoning_stored: bool,
    pub absolute_paths_exposed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Observation {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision_sha256: Option<Digest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason_code: Option<Reason>,
    pub observed_at: Time,
}

impl Observation {
    /// What a stored receipt carries.
    pub const EMPTY: Self =
        Self { revision_sha256: None, reason_code: None, observed_at: Time::ZERO };
}

impl Diff {
    pub fn new(sha256: Digest, bytes: i64, files: Vec<ChangedFile>) -> Self {
        let [changed, tracked, committed, index, worktree, untracked, conflict, redacted] =
            Self::count(&files);
        Self {
            sha256,
            bytes,
            changed_count: changed,
            tracked_count: tracked,
            committed_count: committed,
            index_count: index,
            worktree_count: worktree,
            untracked_count: untracked,
            conflict_count: conflict,
            redacted_count: redacted,
            files,
        }
    }

    /// The eight counts, in wire order.
    pub(crate) fn count(files: &[ChangedFile]) -> [i64; 8] {
        files.iter().fold([0; 8], |counts, file| {
            let flags = [
                true,
                file.tracked,
                file.committed,
                file.index_changed,
                file.worktree_changed,
                file.untracked,
                file.conflicted,
                file.path_redacted,
            ];
            std::array::from_fn(|at| counts[at] + i64::from(flags[at]))
        })
    }
}

impl From<Summary> for Uncovered {
    fn from(summary: Summary) -> Self {
        Self { summary_sha256: Digest::of(&*summary), summary }
    }
}
