//! Runs in a worktree of their own: starting one, forking one, and cleaning up.

use std::path::Path;

use serde::Serialize;
use stillgreen_protocol::{CommitId, RunId, WorkspaceId, printable};
use stillgreen_worktree::{
    Capture, Depth, IfBlocked, Observer, Repository, Restore, root_fingerprint,
};
use utoipa::ToSchema;

use crate::{CheckpointRow, Kind, NewRun, Result, Run, RunState, Runs, unique_name};

#[derive(Debug, Serialize, ToSchema)]
pub struct Fork {
    pub run: Run,
    /// Submodules, nested repositories and files that were not stored, which the new worktree lacks.
    pub left_out: Vec<String>,
    /// What else of the checkpoint could not be brought back, and why.
    pub not_restored: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Cleaned {
    pub run_id: RunId,
    pub root: String,
    /// Why the worktree was kept.
    pub kept_because: Option<String>,
    /// The branch, if it stays.
    pub kept_branch: Option<String>,
}

impl Runs<'_> {
    /// The new worktree is made in `folder`, from the base if one is given and else from HEAD.
    pub fn start_in_drydock(&self, source: &Repository, folder: &Path, new: NewRun) -> Result<Run> {
        let revision = new.base.as_deref().unwrap_or("HEAD");
        let commit = source.resolve_commit(revision)?.ok_or_else(|| {
            Kind::Precondition
                .because(format!(
                    "a Drydock starts from a commit, and {} is none",
                    printable(revision)
                ))
                .hint("commit first, or name one with --base")
        })?;
        let base = new.base.as_ref().map(|_| commit.to_string());
        self.in_new_drydock(source, folder, &commit, NewRun { base, ..new }, |_| Ok(()))
    }

    pub fn of_drydock(&self, workspace: &WorkspaceId) -> Result<Run> {
        self.db.first(query!("of_drydock"), values![workspace])?.ok_or_else(|| {
            Kind::NotFound
                .because(format!("no Run has the drydock_workspace_id {workspace}"))
                .hint("follow a report's file_url")
        })
    }

    /// Starts a Run in a new worktree that holds the checkpoint. The old worktree is not touched.
    pub fn fork(&self, checkpoint: &CheckpointRow, folder: &Path) -> Result<Fork> {
        let origin = self.get(&checkpoint.run_id)?;
        let (source, mut contents) =
            (self.repository_of(&origin)?, self.ledger.checkpoints().contents(checkpoint)?);
        let left_out = contents.drop_untransferable().iter().map(ToString::to_string).collect();
        // If git has dropped the commit that HEAD was at, the base serves as well. With both
        // gone, what is stored is laid over the present commit.
        let mut commits = [&*checkpoint.head_commit, &*checkpoint.base_commit, "HEAD"].into_iter();
        let head = commits.find_map(|it| source.resolve_commit(it).transpose()).transpose()?;
        let head = head.ok_or_else(|| {
            Kind::Precondition
                .because(format!("git has no commit for {} to start from", checkpoint.id))
                .hint("commit first, or rewind instead")
        })?;
        let base = source.is_ancestor(&checkpoint.base_commit, &head)?
            && !checkpoint.base_commit.is_unborn();
        let new = NewRun {
            base: base.then(|| checkpoint.base_commit.to_string()),
            mission: Some(origin.mission_id),
            ..NewRun::default()
        };
        let mut not_restored = Vec::new();
        let run = self.in_new_drydock(&source, folder, &head, new, |root| {
            let mut observer = Observer::new(root, root_fingerprint(root)?, None);
            let scan = observer.observe(Depth::Fresh)?;
            let checkout = Capture::new(root, scan, &head)?.contents;
            let objects = self.ledger.objects();
            let plan =
                Restore::plan(root, scan, &checkout, &contents, &objects, IfBlocked::Refuse)?;
            not_restored = plan.omissions();
            Ok(plan.apply()?)
        })?;
        Ok(Fork { run, left_out, not_restored })
    }

    fn in_new_drydock(
        &self,
        source: &Repository,
        folder: &Path,
        commit: &CommitId,
        new: NewRun,
        fill: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<Run> {
        let name = unique_name("drydock");
        let branch = format!("stillgreen/{name}");
        let drydock = source.add_worktree(&folder.join(&name), &branch, commit)?;
        let new = NewRun { drydock_branch: Some(branch.clone()), ..new };
        let start = || {
            let state = self.ledger.policies().state(&drydock, &new.policy)?;
            if state.needs_a_person() {
                let hint = "a Drydock gets only what is committed: \
                    commit an accepted stillgreen.toml first";
                return Err(state.refusal().hint(hint));
            }
            self.start(&drydock, &new)
        };
        let started = fill(&drydock.root).and_then(|()| start());
        // No one has been told of this worktree, so nothing in it is anyone's work.
        started.inspect_err(|_| _ = drydock.remove_worktree(&branch))
    }

    /// A worktree through which git's objects for a Run can be read, also when its own is gone.
    pub(crate) fn repository_of(&self, run: &Run) -> Result<Repository> {
        self.observer(run).repository().or_else(|_| self.registered_worktree(&run.workspace_id))
    }

    /// Like [`Self::clean`], for every ended Run of a Workspace.
    pub fn clean_ended(
        &self,
        workspace: WorkspaceId,
        discard_ignored: bool,
    ) -> Result<Vec<Cleaned>> {
        let runs = self.of_workspace(Some(workspace))?;
        let ended = runs.iter().filter(|run| run.state != RunState::Open);
        Ok(ended.filter_map(|run| self.clean(run, discard_ignored)).collect())
    }

    /// Removes a Run's Drydock unless that would lose work. `None` if it has none, or no longer.
    pub fn clean(&self, run: &Run, discard_ignored: bool) -> Option<Cleaned> {
        let branch = run.drydock_branch.as_ref().filter(|_| self.observer(run).is_in_place())?;
        let remove = || -> Result<bool, String> {
            let latest = self.latest_in(run.root()).map_err(|it| it.message)?;
            if let Some(open) = latest.iter().chain([run]).find(|it| it.state == RunState::Open) {
                return Err(format!("{} is open; finish or abandon it", open.id));
            }
            let repository = Repository::open(run.root()).map_err(|it| it.to_string())?;
            match repository.unsaved_work(!discard_ignored).map_err(|it| it.to_string())? {
                Some(unsaved) => Err(unsaved.to_string()),
                None => repository.remove_worktree(branch).map_err(|it| it.to_string()),
            }
        };
        let removed = remove();
        let (is_branch_gone, kept_because) = (removed == Ok(true), removed.err());
        Some(Cleaned {
            run_id: run.id.clone(),
            root: run.root.clone(),
            kept_because,
            kept_branch: (!is_branch_gone).then(|| branch.clone()),
        })
    }
}
