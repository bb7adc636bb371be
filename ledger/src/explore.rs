//! What a checkpoint changed: the whole patch, or one file.

use stillgreen_protocol::Id;
use stillgreen_worktree::{FileView, RepoPath, StoredFile};

use crate::{Kind, Ledger, Result, Run, no_receipt};

impl Ledger {
    pub fn run_of_drydock(&self, workspace: &Id) -> Result<Run> {
        self.first("SELECT * FROM run_states WHERE drydock_workspace_id = ?", values![workspace])?
            .ok_or_else(|| {
                Kind::NotFound
                    .because(format!("no Run has the drydock_workspace_id {workspace}"))
                    .hint("follow a report's file_url")
            })
    }

    /// The patch of the Run's latest receipt, rendered again from its final checkpoint.
    pub fn patch(&self, run: &Run) -> Result<Vec<u8>> {
        let contents =
            self.contents(&self.checkpoint(&run.id, &self.final_checkpoint_id(run)?)?)?;
        let mut patch = Vec::new();
        contents.show_patch(&self.repository_of(run)?, self, &mut patch)?;
        Ok(patch)
    }

    /// A changed file as a checkpoint has it; by default, the final one of the latest receipt.
    pub fn explore(&self, run: &Run, checkpoint: Option<&Id>, path: &str) -> Result<FileView> {
        let id = checkpoint.cloned().map_or_else(|| self.final_checkpoint_id(run), Ok)?;
        let contents = self.contents(&self.checkpoint(&run.id, &id)?)?;
        let view = contents.explore(&self.repository_of(run)?, self, &RepoPath::new(path))?;
        view.ok_or_else(|| {
            Kind::NotFound.because(format!("that path is not among the changed files of {id}"))
        })
    }

    /// Any file of any checkpoint, also when its commits or its whole repository are gone.
    pub fn stored_file(&self, checkpoint: &Id, path: &RepoPath) -> Result<StoredFile> {
        let checkpoint = self.any_checkpoint(checkpoint)?;
        let repository = self.repository_of(&self.run(&checkpoint.run_id)?).ok();
        let root = repository.as_ref().map(|it| it.root.as_path());
        Ok(self.contents(&checkpoint)?.file(root, self, path)?)
    }

    fn final_checkpoint_id(&self, run: &Run) -> Result<Id> {
        let standing = self.standing(&run.id)?.ok_or_else(|| no_receipt(&run.id))?;
        Ok(standing.receipt().final_checkpoint.id.clone())
    }
}
