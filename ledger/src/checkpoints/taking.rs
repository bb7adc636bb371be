//! Takes checkpoints of an open Run's worktree.

use std::rc::Rc;

use stillgreen_protocol::{CheckpointId, Digest, MAX_LIST_ITEMS, RevisionParts};
use stillgreen_worktree::{Capture, Depth, ObjectStore};

use crate::{CheckpointRow, Kind, NextStep, OpenRun, Result, new_id, now};

/// A checkpoint that is not yet stored.
pub(crate) struct Snapshot {
    pub parts: RevisionParts,
    pub capture: Capture,
}

impl OpenRun<'_> {
    /// A checkpoint of the present. It is the Run's latest one, if nothing has changed since.
    pub fn checkpoint(&mut self, depth: Depth) -> Result<CheckpointRow> {
        self.retry_until_stable(|open_run| {
            open_run.observe(depth)?;
            if depth == Depth::Cached {
                return open_run.checkpoint_last_scan();
            }
            // A checkpoint also holds what no revision covers, such as the flags of the index.
            open_run.last_snapshot.take();
            let snapshot = open_run.snapshot()?;
            open_run.ledger.db.write(|| open_run.store(&snapshot))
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
        self.retry_until_stable(|open_run| {
            open_run.observe(depth)?;
            let (scan, run) = (open_run.last_scan(), &open_run.run);
            let capture = Capture::of_any_size(run.root(), scan, &run.base_commit)?;
            let snapshot = Snapshot { parts: scan.parts(), capture };
            Ok((open_run.ledger.db.write(|| open_run.store(&snapshot))?, snapshot))
        })
    }

    fn has_lost_base(&self) -> Result<bool> {
        let base = &self.run.base_commit;
        Ok(!base.is_unborn() && self.repository.resolve_commit(base)?.is_none())
    }

    pub(crate) fn checkpoint_last_scan(&self) -> Result<CheckpointRow> {
        if let Some(latest) = self.latest_with(&self.last_scan().parts())? {
            return Ok(latest);
        }
        let snapshot = self.snapshot()?;
        self.ledger.db.write(|| self.store(&snapshot))
    }

    /// The snapshot of the last scan. It is cached, since the same state gives the same snapshot.
    pub(crate) fn snapshot(&self) -> Result<Rc<Snapshot>> {
        let (scan, base) = (self.last_scan(), &self.run.base_commit);
        let parts = scan.parts();
        let snapshot = match self.last_snapshot.take() {
            Some(last) if last.parts == parts && last.capture.contents.base() == base => last,
            _ => match Capture::new(self.run.root(), scan, base) {
                Err(_) if self.has_lost_base()? => {
                    return Err(Kind::Precondition
                        .because(format!("git has dropped the Run's base commit {base:.12}"))
                        .hint(hint![NextStep::Verify, ", which moves the base"]));
                }
                capture => Rc::new(Snapshot { capture: capture?, parts }),
            },
        };
        self.last_snapshot.set(Some(Rc::clone(&snapshot)));
        Ok(snapshot)
    }

    /// The caller must have begun a transaction.
    pub(crate) fn store(&self, Snapshot { parts, capture }: &Snapshot) -> Result<CheckpointRow> {
        self.require_same_binding()?;
        let (ledger, contents) = (self.ledger, &capture.contents);
        let contents_sha256 =
            ledger.objects().put(&serde_json::to_vec(contents).expect("it has string keys"))?;
        if let Some(latest) =
            self.latest_with(parts)?.filter(|it| it.contents_sha256 == contents_sha256)
        {
            return Ok(latest);
        }
        for digest in contents.objects() {
            if !ledger.objects().has(digest)? {
                let gone =
                    || Kind::Unstable.because("git dropped a staged blob while it was being read");
                ledger.objects().put(&capture.get(digest)?.ok_or_else(gone)?)?;
            }
            ledger.db.execute(query!("link_object"), values![digest, contents_sha256])?;
        }
        let gaps: Vec<Digest> =
            contents.gaps.iter().take(MAX_LIST_ITEMS).map(Digest::of_json).collect();
        let id = new_id::<CheckpointId>();
        insert!(
            ledger.db,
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
        ledger.checkpoints().of_run(&self.run.id, &id)
    }

    fn latest_with(&self, parts: &RevisionParts) -> Result<Option<CheckpointRow>> {
        Ok(self.ledger.checkpoints().latest(&self.run.id)?.filter(|it| {
            it.revision_sha256 == parts.revision(self.run.freshness)
                && (it.index_sha256, it.branch_sha256) == (parts.index_sha256, parts.branch_sha256)
                && (&it.head_commit, &it.base_commit) == (&parts.head_commit, &self.run.base_commit)
        }))
    }
}
