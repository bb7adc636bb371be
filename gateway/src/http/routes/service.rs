//! The routes about the gateway itself.

use std::sync::LazyLock;

use axum::{http::HeaderValue, response::Response};
use stillgreen_ledger::Grant;

use crate::http::{
    caller::{Reader, reply},
    envelope::{Answer, JSON, Reply, with_type},
    openapi,
};

/// Says that the gateway is up
#[utoipa::path(get, path = "/healthz", security(()), responses((status = 200, description = "It is", content_type = "text/plain", body = String)))]
pub(super) async fn health() -> &'static str {
    "ok\n"
}

/// This document
#[utoipa::path(get, path = "/openapi.json", security(()), responses((status = 200, description = "OpenAPI 3.1", body = Object)))]
pub(super) async fn get_openapi() -> Response {
    static DOCUMENT: LazyLock<String> = LazyLock::new(openapi);
    with_type(JSON, DOCUMENT.as_str())
}

/// What the caller's own token allows
#[utoipa::path(get, path = "/token", responses((status = 200, description = "Its scope and its limits", body = Reply<Grant>)))]
pub(super) async fn get_token(caller: Reader) -> Response {
    reply(caller.request, &*caller.grant)
}

/// Metrics for Prometheus
#[utoipa::path(get, path = "/metrics", responses((status = 200, description = "OpenMetrics", content_type = "application/openmetrics-text", body = String)))]
pub(super) async fn metrics(caller: Reader) -> Answer {
    caller.grant.require_run(None)?;
    let gateway = caller.gateway;
    gateway.telemetry.watches.set(gateway.live.watch_count() as i64);
    gateway
        .telemetry
        .running_jobs
        .set(i64::from(gateway.options.max_jobs) - gateway.job_slots.available_permits() as i64);
    let format =
        HeaderValue::from_static("application/openmetrics-text; version=1.0.0; charset=utf-8");
    Ok(with_type(format, gateway.telemetry.metrics()))
}
