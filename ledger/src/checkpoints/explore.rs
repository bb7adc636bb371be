//! What a checkpoint changed: the whole patch, or one file.

use stillgreen_protocol::CheckpointId;
use stillgreen_worktree::{FileView, RepoPath, StoredFile};

use crate::{Checkpoints, Kind, Result, Run, no_receipt};

impl Checkpoints<'_> {
    /// The patch of the Run's latest receipt, rendered again from its final checkpoint.
    pub fn patch(&self, run: &Run) -> Result<Vec<u8>> {
        let contents = self.contents(&self.of_run(&run.id, &self.final_checkpoint_id(run)?)?)?;
        let mut patch = Vec::new();
        contents.show_patch(
            &self.ledger.runs().repository_of(run)?,
            &self.ledger.objects(),
            &mut patch,
        )?;
        Ok(patch)
    }

    /// A changed file as a checkpoint has it; by default, the final one of the latest receipt.
    pub fn explore(
        &self,
        run: &Run,
        checkpoint: Option<&CheckpointId>,
        path: &str,
    ) -> Result<FileView> {
        let id = checkpoint.cloned().map_or_else(|| self.final_checkpoint_id(run), Ok)?;
        let contents = self.contents(&self.of_run(&run.id, &id)?)?;
        let view = contents.explore(
            &self.ledger.runs().repository_of(run)?,
            &self.ledger.objects(),
            &RepoPath::new(path),
        )?;
        view.ok_or_else(|| {
            Kind::NotFound.because(format!("that path is not among the changed files of {id}"))
        })
    }

    /// Any file of any checkpoint, also when its commits or its whole repository are gone.
    pub fn stored_file(&self, checkpoint: &CheckpointId, path: &RepoPath) -> Result<StoredFile> {
        let checkpoint = self.get(checkpoint)?;
        let repository =
            self.ledger.runs().repository_of(&self.ledger.runs().get(&checkpoint.run_id)?).ok();
        let root = repository.as_ref().map(|it| it.root.as_path());
        Ok(self.contents(&checkpoint)?.file(root, &self.ledger.objects(), path)?)
    }

    fn final_checkpoint_id(&self, run: &Run) -> Result<CheckpointId> {
        let sealed = self.ledger.receipts().latest(&run.id)?.ok_or_else(|| no_receipt(&run.id))?;
        Ok(sealed.receipt().final_checkpoint.id.clone())
    }
}
