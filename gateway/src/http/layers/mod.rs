//! What holds for every request, one policy to a layer.

mod failures;
mod host;

use std::time::Instant;

use axum::{
    Router,
    extract::{MatchedPath, Request, State},
    http::{HeaderName, HeaderValue, StatusCode, header},
    middleware::{Next, from_fn, from_fn_with_state},
    response::{IntoResponse, Response},
};
use tower::ServiceBuilder;
use tower_http::{
    set_header::SetResponseHeaderLayer, validate_request::ValidateRequestHeaderLayer,
};

use super::{
    Shared,
    envelope::{Refusal, RequestId},
};

const LONGEST_TARGET: usize = 8 << 10;
const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

/// The outermost layer comes first.
pub(super) fn around(routes: Router<Shared>, gateway: Shared) -> Router<Shared> {
    let always =
        |name, value| SetResponseHeaderLayer::overriding(name, HeaderValue::from_static(value));
    let limit_target = |request: &mut Request| match request.uri().path_and_query() {
        Some(target) if target.as_str().len() > LONGEST_TARGET => {
            Err(StatusCode::URI_TOO_LONG.into_response())
        }
        _ => Ok(()),
    };
    let require_own_host = move |request: &mut Request| {
        host::check(&gateway.options, request.headers())
            .map_err(|foreign| Refusal(foreign).into_response())
    };
    let layers = ServiceBuilder::new()
        .layer(always(header::CACHE_CONTROL, "no-store"))
        .layer(always(header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .layer(from_fn_with_state(gateway, trace))
        .layer(from_fn(failures::give_a_body))
        .layer(ValidateRequestHeaderLayer::custom(limit_target))
        .layer(ValidateRequestHeaderLayer::custom(require_own_host));
    routes.layer(layers)
}

/// Gives a request its id, under which it is logged and answered.
async fn trace(State(gateway): State<Shared>, mut request: Request, next: Next) -> Response {
    let (id, began, method) = (RequestId::next(), Instant::now(), request.method().clone());
    let route = request.extensions().get::<MatchedPath>().cloned();
    request.extensions_mut().insert(id);
    let mut response = next.run(request).await;
    let shown = HeaderValue::try_from(id.to_string()).expect("an id is ASCII");
    response.headers_mut().insert(REQUEST_ID, shown);
    let route = route.as_ref().map_or("-", MatchedPath::as_str);
    gateway.telemetry.note(id, &method, route, response.status(), began.elapsed());
    response
}
