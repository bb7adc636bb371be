//! A Run's report: reading it, sealing a new one, and completing the Run on it.

use axum::extract::Path;
use stillgreen_ledger::{Recorded, no_receipt};
use stillgreen_protocol::{RecordRequest, Report};

use crate::http::{
    caller::{Controller, Reader},
    envelope::{Answer, Reply},
    input::Json,
};

/// The latest receipt, against the worktree as it is now
#[utoipa::path(get, path = "/runs/{run_id}/standard-code-delivery", params(("run_id" = String, Path)),
    responses((status = 200, description = "The live report", body = Reply<Report>)))]
pub(super) async fn get_report(caller: Reader, Path(run): Path<String>) -> Answer {
    let (run, live) = (caller.run(&run)?, &caller.gateway.live);
    let report = match live.known(&run) {
        Some(report) => report,
        None => {
            caller
                .with_ledger(move |ledger| {
                    live.report(ledger, &ledger.runs().get(&run)?)?.ok_or_else(|| no_receipt(&run))
                })
                .await?
        }
    };
    Ok(caller.request.reply_with(|body| report.write_json(body)))
}

/// Seals a receipt. Needs `control`
#[utoipa::path(post, path = "/runs/{run_id}/standard-code-delivery", params(("run_id" = String, Path)), request_body = RecordRequest,
    responses((status = 200, description = "The receipt, sealed now or by the same request before", body = Reply<Recorded>)))]
pub(super) async fn record(
    caller: Controller,
    Path(run): Path<String>,
    Json(request): Json<RecordRequest>,
) -> Answer {
    let run = caller.run(&run)?;
    caller.answer(move |ledger| ledger.receipts().record(&run, &request)).await
}

/// Completes the Run; 412 unless its live report is `passed`. Needs `control`
#[utoipa::path(post, path = "/runs/{run_id}/finish", params(("run_id" = String, Path)),
    responses((status = 200, description = "The report that the Run was completed on", body = Reply<Report>)))]
pub(super) async fn finish(caller: Controller, Path(run): Path<String>) -> Answer {
    let run = caller.run(&run)?;
    caller.answer(move |ledger| ledger.runs().finish_or_refuse(&run)).await
}
