//! Gathers the HTTP routes into one router.

mod bulk;
mod checkpoints;
mod delivery;
mod intents;
mod jobs;
mod review;
mod runs;
mod service;

use utoipa::OpenApi;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{Shared, openapi::Api};

pub(super) fn all() -> OpenApiRouter<Shared> {
    let api = OpenApiRouter::new()
        .routes(routes!(delivery::get_report, delivery::record))
        .routes(routes!(delivery::finish))
        .routes(routes!(service::get_token))
        .routes(routes!(bulk::list_receipts))
        .routes(routes!(bulk::list_reports))
        .routes(routes!(runs::list_runs, runs::start_run))
        .routes(routes!(runs::get_run))
        .routes(routes!(runs::list_events))
        .routes(routes!(runs::mutate))
        .routes(routes!(runs::abandon))
        .routes(routes!(jobs::list_jobs, jobs::start_job))
        .routes(routes!(jobs::get_job))
        .routes(routes!(jobs::cancel_job))
        .routes(routes!(jobs::get_artifact))
        .routes(routes!(checkpoints::get_timeline, checkpoints::create_checkpoint))
        .routes(routes!(checkpoints::undo))
        .routes(routes!(checkpoints::redo))
        .routes(routes!(checkpoints::rewind))
        .routes(routes!(checkpoints::fork))
        .routes(routes!(review::get_overview))
        .routes(routes!(review::get_handoff))
        .routes(routes!(review::explore))
        .routes(routes!(intents::list_intents, intents::plan_intents))
        .routes(routes!(intents::get_intent))
        .routes(routes!(intents::approve))
        .routes(routes!(intents::abandon_intent))
        .routes(routes!(intents::run_intents))
        .routes(routes!(intents::reconcile));
    OpenApiRouter::with_openapi(Api::openapi())
        .nest("/api/v1", api)
        .routes(routes!(service::health))
        .routes(routes!(service::get_openapi))
        .routes(routes!(service::metrics))
}
