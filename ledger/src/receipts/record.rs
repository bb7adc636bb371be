//! Aligns the worktree with a checkpoint and a patch, and has the ledger seal a receipt.

use std::io::{self, Write};

use serde::Serialize;
use stillgreen_protocol::{
    ChangedFile, CheckpointId, Diff, Digest, Hasher, Link, LiveReport, RecordRequest, Report,
    RunId, WorkspaceId,
};
use stillgreen_worktree::{Change, Depth};
use utoipa::ToSchema;

use crate::{Kind, NextStep, OpenRun, Receipts, Result, Snapshot, now};

#[derive(Debug, Serialize, ToSchema)]
pub struct Recorded {
    #[schema(value_type = Report)]
    pub report: LiveReport,
    /// True when the key had been used before, and this is the receipt sealed then.
    pub replayed: bool,
}

impl Receipts<'_> {
    /// Seals a receipt, or returns the one that this request sealed before. A bad request stores nothing.
    pub fn record(&self, run: &RunId, request: &RecordRequest) -> Result<Recorded> {
        request.check()?;
        self.ledger.runs().get(run)?;
        if let Some(replay) = self.replay(run, request)? {
            return Ok(replay);
        }
        for id in request.job_ids()? {
            let owner = self.ledger.jobs().stored(&id)?.run_id;
            if owner != *run {
                return Err(Kind::Conflict
                    .because(format!("{id} is a job of another Run"))
                    .hint(hint![NextStep::ListJobs, " shows this Run's jobs"]));
            }
        }
        self.ledger.runs().open(run)?.record(request)
    }

    fn replay(&self, run: &RunId, request: &RecordRequest) -> Result<Option<Recorded>> {
        let Some(sealed) = self.get(&request.receipt_id(run))? else { return Ok(None) };
        if sealed.receipt().request_fingerprint != request.fingerprint(run)? {
            return Err(Kind::Conflict
                .because("this operation key was used for a different request")
                .hint("send the same request again, or use a new key"));
        }
        let finding =
            self.ledger.runs().observer(&self.ledger.runs().get(run)?).finding(Depth::Cached);
        Ok(Some(Recorded { report: sealed.project(&finding, now()), replayed: true }))
    }
}

impl OpenRun<'_> {
    pub fn record(&mut self, request: &RecordRequest) -> Result<Recorded> {
        self.retry_until_stable(|open_run| {
            open_run.adopt_policy()?;
            open_run.follow_base()?;
            open_run.observe(Depth::Fresh)?;
            let snapshot = open_run.snapshot()?;
            let mut patch = PatchDigest::default();
            let tree = snapshot.capture.contents.write_patch(
                &open_run.repository,
                &snapshot.capture,
                &mut patch,
            )?;
            // The policy is read again, so that it is the one in the manifest.
            let binding = open_run.run.binding_number;
            open_run.adopt_policy()?;
            open_run.require_unchanged(&snapshot)?;
            if open_run.run.binding_number != binding {
                return Err(Kind::Unstable.because("the policy changed"));
            }

            let (ledger, run) = (open_run.ledger, &open_run.run);
            let replay = ledger.db.write(|| {
                if let Some(replay) = ledger.receipts().replay(&run.id, request)? {
                    return Ok(Some(replay));
                }
                let checkpoint = open_run.store(&snapshot)?.id;
                let contents = &snapshot.capture.contents;
                let files = contents
                    .changes
                    .iter()
                    .map(|it| changed_file(it, &run.drydock_workspace_id, &checkpoint));
                let diff = Diff::new(patch.hasher.finish(), patch.bytes, files.collect());
                insert!(
                    ledger.db,
                    "delivery_drafts",
                    run_id = &run.id,
                    operation_key = &request.operation_key,
                    checkpoint_id = &checkpoint,
                    diff_json = serde_json::to_string(&diff).expect("it has string keys"),
                    job_ids_json = serde_json::json!(request.job_ids()?).to_string(),
                    declaration = request.declaration.map(|it| it.as_str()),
                    uncovered_json = serde_json::json!(request.uncovered_items).to_string(),
                    tested_tree = tree.as_ref(),
                    obstacle = contents.obstacle.as_ref().map(ToString::to_string),
                    created_at = now(),
                )?;
                Ok(None)
            })?;
            replay.map_or_else(|| open_run.just_sealed(request), Ok)
        })
    }

    fn require_unchanged(&mut self, snapshot: &Snapshot) -> Result<()> {
        let scan = self.observer.observe(Depth::Cached)?;
        if scan.parts() == snapshot.parts {
            return Ok(());
        }
        let differences =
            snapshot.capture.contents.differences(self.run.root(), scan).unwrap_or_default();
        let culprit = differences.into_iter().next().map(|(path, _)| path);
        Err(stillgreen_worktree::Error::Unstable(culprit.unwrap_or_default()).into())
    }

    fn just_sealed(&mut self, request: &RecordRequest) -> Result<Recorded> {
        let sealed = self.ledger.receipts().get(&request.receipt_id(&self.run.id))?;
        let sealed =
            sealed.ok_or_else(|| Kind::Internal.because("the ledger did not store the receipt"))?;
        // Waiting for the ledger may have taken a while, so look once more.
        let finding = self.observer.finding(Depth::Cached);
        Ok(Recorded { report: sealed.project(&finding, now()), replayed: false })
    }
}

fn changed_file(
    change: &Change,
    workspace: &WorkspaceId,
    checkpoint: &CheckpointId,
) -> ChangedFile {
    let (path, file_url) = Link::to_file(change.path.as_bytes(), workspace, checkpoint).unzip();
    ChangedFile {
        path_redacted: path.is_none(),
        path,
        path_sha256: Digest::of(change.path.as_bytes()),
        tracked: !change.untracked,
        committed: change.committed,
        index_changed: change.index_changed,
        worktree_changed: change.worktree_changed,
        untracked: change.untracked,
        conflicted: change.conflicted,
        file_url,
    }
}

/// A patch is kept only as its digest and its length; the checkpoint can render it again.
#[derive(Default)]
struct PatchDigest {
    hasher: Hasher,
    bytes: i64,
}

impl Write for PatchDigest {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes += bytes.len() as i64;
        self.hasher.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
