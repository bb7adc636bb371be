//! The outermost layer: every response gets its id and its headers here, and every error its body.

use std::time::Instant;

use axum::{
    extract::{MatchedPath, Request, State},
    http::{HeaderName, HeaderValue, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};

use super::{
    Shared,
    envelope::{JSON, Refusal, RequestId},
    host,
};

const LONGEST_TARGET: usize = 8 << 10;

/// Errors pass through it whoever made them, so all have the same shape.
pub(super) async fn frame(
    State(gateway): State<Shared>,
    mut request: Request,
    next: Next,
) -> Response {
    let (id, began, method) = (RequestId::next(), Instant::now(), request.method().clone());
    let route = request.extensions().get::<MatchedPath>().cloned();
    request.extensions_mut().insert(id);
    let mut response = match request.uri().path_and_query().map_or(0, |it| it.as_str().len()) {
        0..=LONGEST_TARGET => match host::check(&gateway.options, request.headers()) {
            Ok(()) => next.run(request).await,
            Err(foreign) => Refusal(foreign).into_response(),
        },
        _ => StatusCode::URI_TOO_LONG.into_response(),
    };
    let status = response.status();
    if status.is_client_error() || status.is_server_error() {
        let message = match (response.extensions().get::<Refusal>(), status) {
            (Some(Refusal(error)), _) => &error.to_string(),
            (None, StatusCode::NOT_FOUND) => "there is no such route; openapi.json lists them",
            (None, StatusCode::METHOD_NOT_ALLOWED) => {
                "this route does not take that method; see Allow"
            }
            (None, StatusCode::URI_TOO_LONG) => "the target is longer than 8 KiB",
            (None, _) => "the request is malformed",
        };
        *response.body_mut() = id.failure(status, message).into();
        let headers = response.headers_mut();
        headers.remove(header::CONTENT_LENGTH);
        headers.insert(header::CONTENT_TYPE, JSON);
        match status.as_u16() {
            401 => headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")),
            429 | 503 => headers.insert(header::RETRY_AFTER, HeaderValue::from_static("1")),
            _ => None,
        };
    }
    let headers = response.headers_mut();
    const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
    headers.insert(REQUEST_ID, HeaderValue::try_from(id.to_string()).expect("it is ASCII"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    gateway.telemetry.note(
        id,
        &method,
        route.as_ref().map_or("-", MatchedPath::as_str),
        status,
        began.elapsed(),
    );
    response
}
