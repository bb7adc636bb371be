//! Gives every error the same shape, whether a route, another layer or axum made it.

use axum::{
    Extension,
    extract::Request,
    http::{HeaderValue, StatusCode, header},
    middleware::Next,
    response::Response,
};
use stillgreen_ledger::Surface;

use crate::http::envelope::{JSON, Refusal, RequestId};

pub(super) async fn give_a_body(
    Extension(id): Extension<RequestId>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = next.run(request).await;
    let status = response.status();
    if !status.is_client_error() && !status.is_server_error() {
        return response;
    }
    let message = match (response.extensions().get::<Refusal>(), status) {
        (Some(Refusal(error)), _) => &error.worded_for(Surface::Http),
        (None, StatusCode::NOT_FOUND) => "there is no such route; openapi.json lists them",
        (None, StatusCode::METHOD_NOT_ALLOWED) => "this route does not take that method; see Allow",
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
    response
}
