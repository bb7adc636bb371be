//! The HTTP routes that start, read and change Runs.

use axum::extract::Path;
use serde::Deserialize;
use stillgreen_ledger::{Event, Filter, NewRun, Run};
use stillgreen_protocol::{MissionId, SessionId, WorkspaceId};
use utoipa::ToSchema;

use crate::http::{
    caller::{Controller, Reader},
    envelope::{Answer, Reply},
    input::{Json, Page, Query},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RunRequest {
    /// A Run's `workspace_id`, for the first of that repository's worktrees that is still there; or
    /// its `drydock_workspace_id`, for that Run's own worktree.
    workspace_id: WorkspaceId,
    /// The commit that changes are counted from. By default, the merge base with the default branch.
    base: Option<String>,
    mission_id: Option<MissionId>,
    session_id: Option<SessionId>,
}

/// The Runs, oldest first
#[utoipa::path(get, path = "/runs", params(Page), responses((status = 200, description = "A page of Runs", body = Reply<Vec<Run>>)))]
pub(super) async fn list_runs(caller: Reader, Query(page): Query<Page>) -> Answer {
    let filter = Filter { run_id: caller.grant.only_run_id.clone(), ..Filter::default() };
    let (after, limit) = page.bounds();
    caller.answer(move |ledger| ledger.runs().matching(&filter, after, limit)).await
}

/// Starts a Run in a Workspace where one was started from the command line. Needs `control`
#[utoipa::path(post, path = "/runs", request_body = RunRequest, responses((status = 200, description = "The new Run", body = Reply<Run>)))]
pub(super) async fn start_run(caller: Controller, Json(request): Json<RunRequest>) -> Answer {
    caller.grant.require_run(None)?;
    let RunRequest { workspace_id, base, mission_id, session_id } = request;
    let new = NewRun { base, mission: mission_id, session: session_id, ..NewRun::default() };
    caller
        .answer(move |ledger| {
            ledger.runs().start(&ledger.runs().registered_worktree(&workspace_id)?, &new)
        })
        .await
}

/// One Run
#[utoipa::path(get, path = "/runs/{run_id}", params(("run_id" = String, Path)), responses((status = 200, description = "The Run", body = Reply<Run>)))]
pub(super) async fn get_run(caller: Reader, Path(run): Path<String>) -> Answer {
    let run = caller.run(&run)?;
    caller.answer(move |ledger| ledger.runs().get(&run)).await
}

/// A Run's events, oldest first
#[utoipa::path(get, path = "/runs/{run_id}/events", params(("run_id" = String, Path), Page),
    responses((status = 200, description = "A page of events", body = Reply<Vec<Event>>)))]
pub(super) async fn list_events(
    caller: Reader,
    Path(run): Path<String>,
    Query(page): Query<Page>,
) -> Answer {
    let (run, (after, limit)) = (caller.run(&run)?, page.bounds());
    caller
        .answer(move |ledger| ledger.runs().events(&ledger.runs().get(&run)?.id, after, limit))
        .await
}

/// Declares that the worktree was changed, so that no earlier job or receipt counts. Needs `control`
#[utoipa::path(post, path = "/runs/{run_id}/mutate", params(("run_id" = String, Path)),
    responses((status = 200, description = "The Run, in its new mutation epoch", body = Reply<Run>)))]
pub(super) async fn mutate(caller: Controller, Path(run): Path<String>) -> Answer {
    let run = caller.run(&run)?;
    caller.answer(move |ledger| ledger.runs().mutate(&run)).await
}

/// Ends a Run without completing it. Needs `control`
#[utoipa::path(post, path = "/runs/{run_id}/abandon", params(("run_id" = String, Path)),
    responses((status = 200, description = "The Run", body = Reply<Run>)))]
pub(super) async fn abandon(caller: Controller, Path(run): Path<String>) -> Answer {
    let run = caller.run(&run)?;
    caller.answer(move |ledger| ledger.runs().abandon(&run)).await
}
