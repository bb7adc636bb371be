//! Recovery. A restore is previewed by one request and confirmed by a second.

use axum::extract::Path;
use serde::Deserialize;
use stillgreen_ledger::{CheckpointRow, Destination, Fork, Restoration, Timeline};
use stillgreen_protocol::CheckpointId;
use stillgreen_worktree::Depth;
use utoipa::{IntoParams, ToSchema};

use crate::http::{
    caller::{Caller, Controller, Reader},
    envelope::{Answer, Reply},
    input::{Json, Query},
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Selection {
    /// Give only this checkpoint, with the receipts and restores that rest on it.
    checkpoint_id: Option<CheckpointId>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct StepRequest {
    /// The preview's `current_checkpoint_id`. Without it, nothing is restored and the answer is a preview.
    expected_checkpoint_id: Option<CheckpointId>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RewindRequest {
    checkpoint_id: CheckpointId,
    /// The preview's `current_checkpoint_id`. Without it, nothing is restored and the answer is a preview.
    expected_checkpoint_id: Option<CheckpointId>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ForkRequest {
    checkpoint_id: CheckpointId,
}

/// A Run's checkpoints, restores and receipts, oldest first
#[utoipa::path(get, path = "/runs/{run_id}/workspace-checkpoints", params(("run_id" = String, Path), Selection),
    responses((status = 200, description = "The timeline", body = Reply<Timeline>)))]
pub(super) async fn get_timeline(
    caller: Reader,
    Path(run): Path<String>,
    Query(selection): Query<Selection>,
) -> Answer {
    let run = caller.run(&run)?;
    caller
        .answer(move |ledger| match selection.checkpoint_id {
            Some(id) => ledger.checkpoints().timeline_at(&run, &id),
            None => ledger.checkpoints().timeline(&run),
        })
        .await
}

/// Checkpoints the worktree and the index. Needs `control`
#[utoipa::path(post, path = "/runs/{run_id}/workspace-checkpoints", params(("run_id" = String, Path)),
    responses((status = 200, description = "The checkpoint", body = Reply<CheckpointRow>)))]
pub(super) async fn create_checkpoint(caller: Controller, Path(run): Path<String>) -> Answer {
    let run = caller.run(&run)?;
    caller.answer(move |ledger| ledger.runs().open(&run)?.checkpoint(Depth::Fresh)).await
}

/// Goes back to the state before the last restore or change. Needs `control`
#[utoipa::path(post, path = "/runs/{run_id}/workspace-checkpoints/undo", params(("run_id" = String, Path)), request_body = StepRequest,
    responses((status = 200, description = "What is or would be restored", body = Reply<Restoration>)))]
pub(super) async fn undo(
    caller: Controller,
    Path(run): Path<String>,
    Json(request): Json<StepRequest>,
) -> Answer {
    restore(&caller, &run, Destination::Undo, request.expected_checkpoint_id).await
}

/// Reverses the last undo, or finishes a restore that was cut short. Needs `control`
#[utoipa::path(post, path = "/runs/{run_id}/workspace-checkpoints/redo", params(("run_id" = String, Path)), request_body = StepRequest,
    responses((status = 200, description = "What is or would be restored", body = Reply<Restoration>)))]
pub(super) async fn redo(
    caller: Controller,
    Path(run): Path<String>,
    Json(request): Json<StepRequest>,
) -> Answer {
    restore(&caller, &run, Destination::Redo, request.expected_checkpoint_id).await
}

/// Brings the files and the index back to a checkpoint of the Run's Workspace. Needs `control`
#[utoipa::path(post, path = "/runs/{run_id}/workspace-checkpoints/rewind", params(("run_id" = String, Path)), request_body = RewindRequest,
    responses((status = 200, description = "What is or would be restored", body = Reply<Restoration>)))]
pub(super) async fn rewind(
    caller: Controller,
    Path(run): Path<String>,
    Json(request): Json<RewindRequest>,
) -> Answer {
    restore(
        &caller,
        &run,
        Destination::Checkpoint(request.checkpoint_id),
        request.expected_checkpoint_id,
    )
    .await
}

async fn restore(
    caller: &Caller,
    run: &str,
    destination: Destination,
    expected: Option<CheckpointId>,
) -> Answer {
    let (run, grant) = (caller.run(run)?, caller.grant.clone());
    caller
        .answer(move |ledger| {
            if let Destination::Checkpoint(id) = &destination {
                let target = ledger.checkpoints().target_for(&ledger.runs().get(&run)?, id)?;
                grant.require_run(Some(&target.run_id))?;
            }
            ledger.runs().open(&run)?.restore(&destination, expected.as_ref())
        })
        .await
}

/// Starts a new Run in a new worktree that holds a checkpoint. Needs `control`
#[utoipa::path(post, path = "/runs/{run_id}/workspace-checkpoints/fork", params(("run_id" = String, Path)), request_body = ForkRequest,
    responses((status = 200, description = "The new Run", body = Reply<Fork>)))]
pub(super) async fn fork(
    caller: Controller,
    Path(run): Path<String>,
    Json(request): Json<ForkRequest>,
) -> Answer {
    let (run, home) = (caller.run(&run)?, &caller.gateway.home);
    caller.grant.require_run(None)?;
    caller
        .answer(move |ledger| {
            let run = ledger.runs().get(&run)?;
            let checkpoint = ledger.checkpoints().target_for(&run, &request.checkpoint_id)?;
            ledger.runs().fork(&checkpoint, &home.drydocks()?)
        })
        .await
}
