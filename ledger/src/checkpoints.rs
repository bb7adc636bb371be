use std::{path::Path, rc::Rc};

use serde::{Deserialize, Serialize};
use stillgreen_protocol::{CommitId, Digest, Id, MAX_LIST_ITEMS, RevisionParts, Time, parse_json};
use stillgreen_worktree::{
    Capture, Contents, Depth, ObjectStore, RepoPath, Repository, root_fingerprint,
};
use utoipa::ToSchema;

use crate::{Kind, Ledger, Result, Workbench, new_id, now, workspace_id};

/// A state of a Run's worktree and index.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct CheckpointRow {
    pub id: Id,
    pub run_id: Id,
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

/// A checkpoint that is not yet stored.
pub(crate) struct Snapshot {
    pub parts: RevisionParts,
    pub capture: Capture,
}

impl Ledger {
    pub fn checkpoint(&self, run: &Id, id: &Id) -> Result<CheckpointRow> {
        self.first("SELECT * FROM checkpoints WHERE id = ? AND run_id = ?", values![id, run])?
            .ok_or_else(|| no_checkpoint(run, id))
    }

    /// A checkpoint of any of a repository's Runs, also from before its folder was moved.
    pub fn checkpoint_in(&self, repository: &Repository, id: &Id) -> Result<CheckpointRow> {
        let query = "SELECT checkpoints.* FROM checkpoints JOIN runs ON runs.id = run_id WHERE checkpoints.id = ? AND (workspace_id = ? OR root_sha256 = ?)";
        let (workspace, folder) = (workspace_id(repository), root_fingerprint(&repository.root)?);
        self.first(query, values![id, &workspace, folder])?
            .ok_or_else(|| no_checkpoint("this repository", id))
    }

    /// A checkpoint of any Run.
    pub(crate) fn any_checkpoint(&self, id: &Id) -> Result<CheckpointRow> {
        self.first("SELECT * FROM checkpoints WHERE id = ?", values![id])?
            .ok_or_else(|| no_checkpoint("the ledger", id))
    }

    pub(crate) fn latest_checkpoint(&self, run: &Id) -> Result<Option<CheckpointRow>> {
        self.first(
            "SELECT * FROM checkpoints WHERE run_id = ? ORDER BY rowid DESC LIMIT 1",
            values![run],
        )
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
        let json = self.object(checkpoint.contents_sha256)?;
        let json = json.ok_or_else(|| {
            Kind::Precondition.because(format!("the contents of {id} were pruned"))
        })?;
        parse_json(&json)
            .map_err(|_| Kind::Precondition.because(format!("stillgreen did not capture {id}")))
    }
}

impl Workbench<'_> {
    /// A checkpoint of the present. It is the Run's latest one, if nothing has changed since.
    pub fn checkpoint(&mut self, depth: Depth) -> Result<CheckpointRow> {
        self.settle(|bench| {
            bench.observe(depth)?;
            if depth == Depth::Cached {
                return bench.checkpoint_last_survey();
            }
            // A checkpoint also holds what no revision covers, such as the flags of the index.
            bench.last_snapshot.take();
            let snapshot = bench.snapshot()?;
            bench.ledger.write(|| bench.store(&snapshot))
        })
    }

    /// One side of a restore. Nothing that a restore can bring about may stand in its way.
    pub(crate) fn checkpoint_for_restore(
        &mut self,
        depth: Depth,
    ) -> Result<(CheckpointRow, Snapshot)> {
        if self.has_lost_base()? {
            self.follow_base()?;
        }
        self.settle(|bench| {
            bench.observe(depth)?;
            let (survey, run) = (bench.last_survey(), &bench.run);
            let capture = Capture::of_any_size(run.root(), survey, &run.base_commit)?;
            let snapshot = Snapshot { parts: survey.parts(), capture };
            Ok((bench.ledger.write(|| bench.store(&snapshot))?, snapshot))
        })
    }

    fn has_lost_base(&self) -> Result<bool> {
        let base = &self.run.base_commit;
        Ok(!base.is_unborn() && self.repository.resolve(base, "commit")?.is_none())
    }

    pub(crate) fn checkpoint_last_survey(&self) -> Result<CheckpointRow> {
        if let Some(latest) = self.latest_with(&self.last_survey().parts())? {
            return Ok(latest);
        }
        let snapshot = self.snapshot()?;
        self.ledger.write(|| self.store(&snapshot))
    }

    /// Of the last survey. Describing the same state again would give the same, so it is kept.
    pub(crate) fn snapshot(&self) -> Result<Rc<Snapshot>> {
        let (survey, base) = (self.last_survey(), &self.run.base_commit);
        let parts = survey.parts();
        let snapshot = match self.last_snapshot.take() {
            Some(last) if last.parts == parts && last.capture.contents.base() == base => last,
            _ => match Capture::new(self.run.root(), survey, base) {
                Err(_) if self.has_lost_base()? => {
                    return Err(Kind::Precondition
                        .because(format!("git has dropped the Run's base commit {base:.12}"))
                        .hint("run `stillgreen verify`, which moves the base"));
                }
                capture => Rc::new(Snapshot { capture: capture?, parts }),
            },
        };
        self.last_snapshot.set(Some(Rc::clone(&snapshot)));
        Ok(snapshot)
    }

    /// Call it in a transaction.
    pub(crate) fn store(&self, Snapshot { parts, capture }: &Snapshot) -> Result<CheckpointRow> {
        self.require_same_binding()?;
        let (ledger, contents) = (self.ledger, &capture.contents);
        let contents_sha256 =
            ledger.put_object(&serde_json::to_vec(contents).expect("it has string keys"))?;
        if let Some(latest) =
            self.latest_with(parts)?.filter(|it| it.contents_sha256 == contents_sha256)
        {
            return Ok(latest);
        }
        for digest in contents.objects() {
            if !ledger.has_object(digest)? {
                let gone =
                    || Kind::Unsettled.because("git dropped a staged blob while it was being read");
                ledger.put_object(&capture.get(digest)?.ok_or_else(gone)?)?;
            }
            ledger.execute(
                "INSERT INTO object_links SELECT ?1, ?2
                 WHERE NOT EXISTS (SELECT 1 FROM object_links WHERE sha256 = ?1 AND contents_sha256 = ?2)",
                values![digest, contents_sha256],
            )?;
        }
        let gaps: Vec<Digest> =
            contents.gaps.iter().take(MAX_LIST_ITEMS).map(Digest::of_json).collect();
        let id = new_id("checkpoint");
        insert!(
            ledger,
            "checkpoints",
            id = &id,
            run_id = &self.run.id,
            base_commit = &self.run.base_commit,
            head_commit = &parts.head_commit,
            manifest_sha256 = parts.manifest_sha256,
            index_sha256 = parts.index_sha256,
            root_path_sha256 = parts.root_path_sha256,
            branch_sha256 = parts.branch_sha256,
            revision_sha256 = parts.revision(self.run.freshness),
            contents_sha256 = contents_sha256,
            gaps_json = serde_json::json!(gaps).to_string(),
            created_at = now(),
        )?;
        ledger.checkpoint(&self.run.id, &id)
    }

    fn latest_with(&self, parts: &RevisionParts) -> Result<Option<CheckpointRow>> {
        Ok(self.ledger.latest_checkpoint(&self.run.id)?.filter(|it| {
            it.revision_sha256 == parts.revision(self.run.freshness)
                && (it.index_sha256, it.branch_sha256) == (parts.index_sha256, parts.branch_sha256)
                && (&it.head_commit, &it.base_commit) == (&parts.head_commit, &self.run.base_commit)
        }))
    }
}

fn no_checkpoint(owner: &str, id: &Id) -> crate::Error {
    Kind::NotFound
        .because(format!("{owner} has no checkpoint {id}"))
        .hint("`stillgreen checkpoint list` shows the checkpoints")
}
