//! The shape of success and of failure.

use std::{
    io::Write,
    sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering},
    },
};

use axum::{
    body::Body,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde::Serialize;
use stillgreen_ledger::{Error, Kind, random_bytes};
use stillgreen_protocol::{redact, words};
use utoipa::ToSchema;

const VERSION: &str = "api.v1";
const USUAL_REPLY: usize = 10 << 10;
pub(super) const JSON: HeaderValue = HeaderValue::from_static("application/json");

/// Every success but a bulk read, an artifact and an export.
#[derive(Serialize, ToSchema)]
pub(super) struct Reply<T> {
    version: String,
    request_id: String,
    data: T,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Failure {
    version: &'static str,
    request_id: String,
    error: Problem,
}

#[derive(Serialize, ToSchema)]
struct Problem {
    code: ErrorCode,
    /// One line, with no secret and no host path.
    message: String,
}

words! {
    ErrorCode {
        InvalidArgument = "INVALID_ARGUMENT",
        PolicyDenied = "POLICY_DENIED",
        NotFound = "NOT_FOUND",
        Conflict = "CONFLICT",
        FailedPrecondition = "FAILED_PRECONDITION",
        ResourceExhausted = "RESOURCE_EXHAUSTED",
        Unavailable = "UNAVAILABLE",
        Internal = "INTERNAL",
    }
}

#[derive(Clone, Copy)]
pub(super) struct RequestId(u64);

impl RequestId {
    pub(super) fn next() -> Self {
        static NEXT: LazyLock<AtomicU64> =
            LazyLock::new(|| u64::from_ne_bytes(random_bytes()).into());
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    /// A success, whose `data` is whatever `write` appends.
    pub(super) fn reply_with(self, write: impl FnOnce(&mut Vec<u8>)) -> Response {
        let mut body = Vec::with_capacity(USUAL_REPLY);
        let _ = write!(body, r#"{{"version":"{VERSION}","request_id":"{self}","data":"#);
        write(&mut body);
        body.push(b'}');
        with_type(JSON, body)
    }

    pub(super) fn failure(self, status: StatusCode, message: &str) -> Vec<u8> {
        let code = match status.as_u16() {
            401 | 403 => ErrorCode::PolicyDenied,
            404 => ErrorCode::NotFound,
            409 => ErrorCode::Conflict,
            412 => ErrorCode::FailedPrecondition,
            413 | 414 | 429 => ErrorCode::ResourceExhausted,
            503 => ErrorCode::Unavailable,
            500.. => ErrorCode::Internal,
            _ => ErrorCode::InvalidArgument,
        };
        let error = Problem { code, message: redact::summary(message).to_string() };
        serde_json::to_vec(&Failure { version: VERSION, request_id: self.to_string(), error })
            .expect("it has string keys")
    }
}

impl std::fmt::Display for RequestId {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "req-{:x}", self.0)
    }
}

pub(super) fn with_type(content_type: HeaderValue, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    *response.headers_mut() = axum::http::HeaderMap::with_capacity(8);
    response.headers_mut().insert(header::CONTENT_TYPE, content_type);
    response
}

/// An error on its way to the layer that gives it its body.
#[derive(Clone)]
pub(super) struct Refusal(pub Error);

pub(super) type Answer = Result<Response, Refusal>;

impl<E: Into<Error>> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = match self.0.kind {
            Kind::Invalid => StatusCode::BAD_REQUEST,
            Kind::Unauthenticated => StatusCode::UNAUTHORIZED,
            Kind::Denied => StatusCode::FORBIDDEN,
            Kind::NotFound => StatusCode::NOT_FOUND,
            Kind::Conflict | Kind::Unstable => StatusCode::CONFLICT,
            Kind::Precondition => StatusCode::PRECONDITION_FAILED,
            Kind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Kind::Overloaded => StatusCode::TOO_MANY_REQUESTS,
            Kind::Busy | Kind::Damaged | Kind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            Kind::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        };
        (status, axum::Extension(self)).into_response()
    }
}
