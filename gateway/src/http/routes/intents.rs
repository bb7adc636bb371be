//! Publication. An intent belongs to no one Run, so a token that is limited to one reaches none.

use axum::extract::Path;
use serde::Deserialize;
use stillgreen_ledger::{Attempt, IntentState, Terms};
use stillgreen_protocol::{Digest, RunId};
use stillgreen_publish::{Coordinator, PlanRequest, Publication, plan};
use utoipa::{IntoParams, ToSchema};

use crate::http::{
    caller::{Approver, Controller, Reader},
    envelope::{Answer, Reply},
    input::{Json, Query},
};

const LISTED: i64 = 50;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Older {
    /// The `intent_number` of the last item seen.
    before: Option<i64>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct IntentRequest {
    /// The Run whose worktree has the commit.
    run_id: RunId,
    plan: PlanRequest,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Batch {
    digests: Vec<Digest>,
}

/// The newest 50 intents, with their attempts
#[utoipa::path(get, path = "/intents", params(Older), responses((status = 200, description = "Newest first", body = Reply<Vec<IntentState>>)))]
pub(super) async fn list_intents(caller: Reader, Query(older): Query<Older>) -> Answer {
    caller.grant.require_run(None)?;
    caller
        .answer(move |ledger| {
            ledger.publications().intents(older.before.unwrap_or(i64::MAX), LISTED)
        })
        .await
}

/// Reads the forge, stores the intents and takes their lease. Needs `control`
#[utoipa::path(post, path = "/intents", request_body = IntentRequest, responses((status = 200, description = "The intents", body = Reply<Vec<IntentState>>)))]
pub(super) async fn plan_intents(caller: Controller, Json(request): Json<IntentRequest>) -> Answer {
    caller.grant.require_run(None)?;
    let home = &caller.gateway.home;
    caller
        .answer(move |ledger| {
            plan(
                home,
                ledger,
                &ledger.runs().observer(&ledger.runs().get(&request.run_id)?).repository()?,
                &request.plan,
            )
        })
        .await
}

/// One intent, with its attempts
#[utoipa::path(get, path = "/intents/{digest}", params(("digest" = String, Path)), responses((status = 200, description = "The intent", body = Reply<IntentState>)))]
pub(super) async fn get_intent(caller: Reader, Path(digest): Path<String>) -> Answer {
    caller.grant.require_run(None)?;
    caller.answer(move |ledger| ledger.publications().intent_state(digest.parse()?)).await
}

/// Approves one attempt at an intent. Needs `approve`
#[utoipa::path(post, path = "/intents/{digest}/approve", params(("digest" = String, Path)), request_body = Terms,
    responses((status = 200, description = "The intent", body = Reply<IntentState>)))]
pub(super) async fn approve(
    caller: Approver,
    Path(digest): Path<String>,
    Json(terms): Json<Terms>,
) -> Answer {
    caller.grant.require_run(None)?;
    let token = caller.grant.id.clone();
    caller
        .answer(move |ledger| ledger.publications().approve(digest.parse()?, &terms, Some(&token)))
        .await
}

/// Gives up an intent's unsettled attempt and its lease. Needs `approve`
#[utoipa::path(post, path = "/intents/{digest}/abandon", params(("digest" = String, Path)),
    responses((status = 200, description = "The intent", body = Reply<IntentState>)))]
pub(super) async fn abandon_intent(caller: Approver, Path(digest): Path<String>) -> Answer {
    caller.grant.require_run(None)?;
    let (home, token) = (&caller.gateway.home, caller.grant.id.clone());
    caller
        .answer(move |ledger| Coordinator { home, ledger }.abandon(digest.parse()?, Some(&token)))
        .await
}

/// Publishes approved intents, each at most once. Needs `control`
#[utoipa::path(post, path = "/intents/run", request_body = Batch, responses((status = 200, description = "How it went", body = Reply<Publication>)))]
pub(super) async fn run_intents(caller: Controller, Json(batch): Json<Batch>) -> Answer {
    caller.grant.require_run(None)?;
    let home = &caller.gateway.home;
    caller.answer(move |ledger| Coordinator { home, ledger }.run(&batch.digests)).await
}

/// Resolves uncertain attempts by reading only. Needs `control`
#[utoipa::path(post, path = "/intents/reconcile", responses((status = 200, description = "The attempts that were unsettled", body = Reply<Vec<Attempt>>)))]
pub(super) async fn reconcile(caller: Controller) -> Answer {
    caller.grant.require_run(None)?;
    let home = &caller.gateway.home;
    caller.answer(move |ledger| Coordinator { home, ledger }.reconcile()).await
}
