//! Starts, finds and abandons Runs.

mod bindings;
mod drydocks;
mod events;
mod finish;
mod listing;
mod open;
mod overview;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use stillgreen_protocol::{
    CommitId, Digest, DrydockId, Freshness, MissionId, RunId, SessionId, Time, WorkspaceId,
    printable, words,
};
use stillgreen_worktree::{Observer, Repository, root_fingerprint};
use utoipa::ToSchema;

pub(crate) use self::bindings::{BACKEND, backend_generation};
pub use self::{
    drydocks::{Cleaned, Fork},
    events::Event,
    open::OpenRun,
    overview::Overview,
};
use crate::{Kind, NextStep, PolicySource, Result, Runs, new_id, require_outside};

/// A Workspace is known by its path, so that making it anew does not wipe its accepted policies.
pub fn workspace_id(repository: &Repository) -> WorkspaceId {
    let path = Digest::of(repository.common_dir.as_os_str().as_encoded_bytes());
    format!("ws-{path:.20}").parse().expect("hex digits suit an id")
}

words! {
    RunState {
        Open = "open",
        Completed = "completed",
        Abandoned = "abandoned",
    }
}

/// One piece of work, from a base commit to `finish`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Run {
    pub id: RunId,
    pub state: RunState,
    pub mission_id: MissionId,
    pub session_id: SessionId,
    pub workspace_id: WorkspaceId,
    pub drydock_workspace_id: WorkspaceId,
    pub drydock_id: DrydockId,
    /// The branch, if the worktree was made for this Run.
    pub drydock_branch: Option<String>,
    pub drydock_generation: i64,
    pub base_commit: CommitId,
    pub policy_sha256: Digest,
    pub freshness: Freshness,
    pub permission_revision: i64,
    pub mutation_epoch: i64,
    pub created_at: Time,
    /// Counts the ledger's Runs from 1.
    pub run_number: i64,
    #[serde(skip_serializing)]
    #[schema(ignore)]
    pub root: String,
    #[serde(skip_serializing)]
    #[schema(ignore)]
    pub root_sha256: Digest,
    #[serde(skip_serializing)]
    #[schema(ignore)]
    pub(crate) binding_number: i64,
    #[serde(skip_serializing)]
    #[schema(ignore)]
    pub(crate) upstream_commit: Option<CommitId>,
    #[serde(skip_serializing)]
    #[schema(ignore)]
    pub(crate) backend_generation_sha256: Digest,
}

#[derive(Debug, Default)]
pub struct NewRun {
    /// A revision, as git names it.
    pub base: Option<String>,
    pub mission: Option<MissionId>,
    pub session: Option<SessionId>,
    pub drydock_branch: Option<String>,
    pub policy: PolicySource,
}

impl Run {
    pub fn root(&self) -> &Path {
        Path::new(&self.root)
    }

    pub(crate) fn require_open(&self) -> Result<()> {
        match self.state {
            RunState::Open => Ok(()),
            ended => Err(Kind::Precondition
                .because(format!("{} is {ended} already", self.id))
                .hint(NextStep::StartRun)),
        }
    }
}

impl Runs<'_> {
    pub fn get(&self, id: &RunId) -> Result<Run> {
        self.find(id)?.ok_or_else(|| no_run(id))
    }

    pub fn find(&self, id: &RunId) -> Result<Option<Run>> {
        self.db.first(query!("by_id"), values![id])
    }

    /// The Run that was started last in the worktree at `root`.
    pub fn latest_in(&self, root: &Path) -> Result<Option<Run>> {
        self.db.first(query!("latest_in_worktree"), values![root.to_str()])
    }

    /// The Run that was started last in this very directory, when that had another path.
    pub fn before_move(&self, root: &Path) -> Result<Option<Run>> {
        self.db.first(query!("before_move"), values![root_fingerprint(root)?, root.to_str()])
    }

    pub fn observer(&self, run: &Run) -> Observer {
        Observer::new(PathBuf::from(&run.root), run.root_sha256, self.ledger.cache.clone())
    }

    /// A worktree in which a Run was started before, by its Workspace's id or by its own.
    pub fn registered_worktree(&self, workspace: &WorkspaceId) -> Result<Repository> {
        let known: Vec<(String, Digest)> =
            self.db.all(query!("registered_worktrees"), values![workspace])?;
        let is_there = |(root, known): &(String, Digest)| {
            root_fingerprint(Path::new(root)).is_ok_and(|it| it == *known)
        };
        let (root, _) = known.into_iter().find(is_there).ok_or_else(|| {
            Kind::NotFound
                .because(format!("no worktree of {workspace} is registered and still there"))
                .hint("run `stillgreen run start` in it once")
        })?;
        Ok(Repository::open(Path::new(&root))?)
    }

    pub fn find_open(&self, repository: &Repository) -> Result<Option<Run>> {
        let latest = self.latest_in(&repository.root)?;
        Ok(latest.filter(|run| run.state == RunState::Open && self.observer(run).is_in_place()))
    }

    /// This worktree's open Run, started now if it has none.
    pub fn find_or_start(&self, repository: &Repository, policy: &PolicySource) -> Result<Run> {
        let start =
            || self.start(repository, &NewRun { policy: policy.clone(), ..NewRun::default() });
        // Writing also proves, before any check runs, that the ledger can be written.
        self.db.write(|| self.find_open(repository)?.map_or_else(start, Ok))
    }

    pub fn start(&self, repository: &Repository, new: &NewRun) -> Result<Run> {
        let root = repository.root.to_str().ok_or_else(|| {
            Kind::Precondition
                .because("the path of the worktree is not UTF-8")
                .hint("rename its directory")
        })?;
        let base = match &new.base {
            Some(revision) => resolve_base(repository, revision)?,
            None => repository.default_base()?,
        };
        let upstream = repository.upstream_base()?;
        self.ledger.file.as_deref().map_or(Ok(()), |file| require_outside(file, repository))?;
        let (root_commit, branch) = (self.root_commit(repository)?, repository.branch()?);
        let id = new_id::<RunId>();
        let named = |prefix: &str| id.replacen("run", prefix, 1);
        self.db.write(|| {
            let policy = self.ledger.policies().state(repository, &new.policy)?;
            self.ledger.policies().admit(repository, &policy)?;
            insert!(
                self.db,
                "runs",
                id = &id,
                mission_id = new.mission.as_deref().map_or_else(|| named("mission"), String::from),
                session_id = new.session.as_deref().map_or_else(|| named("session"), String::from),
                workspace_id = &workspace_id(repository),
                drydock_workspace_id = named("dws"),
                drydock_id = named("drydock"),
                root = root,
                root_sha256 = root_fingerprint(&repository.root)?,
                drydock_branch = new.drydock_branch.as_ref(),
            )?;
            insert!(
                self.db,
                "run_bindings",
                run_id = &id,
                number = 1,
                base_commit = &base,
                upstream_commit = upstream.as_ref(),
                policy_sha256 = policy.policy.digest(),
                preset_sha256 = Digest::of("stillgreen-standard-code-preset.v1"),
                backend = BACKEND,
                backend_generation_sha256 = backend_generation(),
            )?;
            insert!(
                self.db,
                "run_origins",
                run_id = &id,
                root_commit = root_commit.as_ref(),
                branch = branch,
            )?;
            self.get(&id)
        })
    }

    /// Finding it takes a walk through all of history, so the Workspace's last Run is asked first.
    fn root_commit(&self, repository: &Repository) -> Result<Option<CommitId>> {
        let known: Option<CommitId> = self
            .db
            .first(query!("last_root_commit"), values![&workspace_id(repository)])?
            .flatten();
        match known.map(|commit| repository.resolve_commit(&commit)).transpose()?.flatten() {
            Some(still_there) => Ok(Some(still_there)),
            None => Ok(repository.root_commit()?),
        }
    }

    pub fn abandon(&self, id: &RunId) -> Result<Run> {
        self.db.write(|| {
            self.get(id)?.require_open()?;
            insert!(self.db, "run_endings", run_id = id, outcome = RunState::Abandoned.as_str())?;
            self.get(id)
        })
    }
}

fn resolve_base(repository: &Repository, revision: &str) -> Result<CommitId> {
    match repository.resolve_commit(revision)? {
        Some(base) if repository.is_ancestor(&base, &repository.head()?)? => Ok(base),
        _ => Err(Kind::Invalid
            .because(format!("{} is not HEAD or one of its ancestors", printable(revision)))
            .hint("`git log` shows the commits that can be a base")),
    }
}

pub fn no_run(id: &RunId) -> crate::Error {
    Kind::NotFound
        .because(format!("there is no Run {id}"))
        .hint(hint![NextStep::ListRuns, " shows the Runs"])
}
