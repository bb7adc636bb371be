//! What a reviewer reads: the list of Runs, the handoff, and changed files.

use axum::{extract::Path, http::HeaderValue};
use serde::Deserialize;
use stillgreen_ledger::{Explanation, HandoffFormat, Overview, Result, no_receipt};
use stillgreen_protocol::{CheckpointId, RunId};
use stillgreen_worktree::FileView;
use utoipa::IntoParams;

use crate::http::{
    caller::Reader,
    envelope::{Answer, Reply, with_type},
    input::Query,
};

const OVERVIEW_RUNS: i64 = 50;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Which {
    run_id: Option<RunId>,
    /// The `run_number` of the last item seen.
    before: Option<i64>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Export {
    /// By default, `json`.
    #[param(inline)]
    format: Option<HandoffFormat>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct File {
    path: String,
    /// By default, the final checkpoint of the latest receipt.
    checkpoint_id: Option<CheckpointId>,
}

/// The newest 50 Runs, each with its live status
#[utoipa::path(get, path = "/overview", params(Which),
    responses((status = 200, description = "Newest first", body = Reply<Vec<Overview>>)))]
pub(super) async fn get_overview(caller: Reader, Query(which): Query<Which>) -> Answer {
    let (only, live) = (caller.runs_within_grant(which.run_id)?, &caller.gateway.live);
    caller
        .answer(move |ledger| {
            let runs = ledger.runs().newest(
                only.as_ref(),
                which.before.unwrap_or(i64::MAX),
                OVERVIEW_RUNS,
            )?;
            let overviews = runs.into_iter().map(|run| {
                live.report(ledger, &run).and_then(|it| ledger.runs().overview(run, it.as_ref()))
            });
            overviews.collect::<Result<Vec<_>>>()
        })
        .await
}

/// The live report with its reasons in words, for the next reader
#[utoipa::path(get, path = "/runs/{run_id}/code-handoff", params(("run_id" = String, Path), Export),
    responses((status = 200, description = "The handoff",
        content((Reply<Explanation> = "application/json"), (String = "text/markdown")))))]
pub(super) async fn get_handoff(
    caller: Reader,
    Path(run): Path<String>,
    Query(export): Query<Export>,
) -> Answer {
    let (run, live, request) = (caller.run(&run)?, &caller.gateway.live, caller.request);
    let format = export.format.unwrap_or(HandoffFormat::Json);
    let text = caller
        .with_ledger(move |ledger| {
            let run = ledger.runs().get(&run)?;
            let report = live.report(ledger, &run)?.ok_or_else(|| no_receipt(&run.id))?;
            ledger.explainer().handoff(&run, report, format)
        })
        .await?;
    Ok(match format {
        HandoffFormat::Json => request.reply_with(|body| body.extend(text.trim_end().as_bytes())),
        _ => with_type(HeaderValue::from_static("text/markdown; charset=utf-8"), text),
    })
}

/// A changed file's content and diff, as a checkpoint has them
#[utoipa::path(get, path = "/workspaces/{workspace_id}/explore", params(("workspace_id" = String, Path), File),
    responses((status = 200, description = "The file", body = Reply<FileView>)))]
pub(super) async fn explore(
    caller: Reader,
    Path(workspace): Path<String>,
    Query(file): Query<File>,
) -> Answer {
    let (workspace, grant) = (workspace.parse()?, caller.grant.clone());
    caller
        .answer(move |ledger| {
            let run = ledger.runs().of_drydock(&workspace)?;
            grant.require_run(Some(&run.id))?;
            ledger.checkpoints().explore(&run, file.checkpoint_id.as_ref(), &file.path)
        })
        .await
}
