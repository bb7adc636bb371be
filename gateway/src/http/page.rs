//! The Delivery page: static files that read the API with a bearer token. There is no cookie, so
//! another site's request carries no authority.

use axum::{
    Extension, Router,
    extract::State,
    http::header,
    routing::{get, post},
};
use jiff::SignedDuration;
use serde::Deserialize;
use stillgreen_ledger::{Error, TokenScope};
use stillgreen_protocol::Digest;

use super::{
    Gateway, Shared,
    caller::reply,
    envelope::{Answer, RequestId},
    input::Json,
};

const SESSION_LIFETIME: SignedDuration = SignedDuration::from_hours(12);
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";

macro_rules! asset {
    ($media_type:literal, $name:literal) => {
        (
            concat!("/", $name),
            concat!($media_type, "; charset=utf-8"),
            include_str!(concat!("../../web/", $name)),
        )
    };
}

const ASSETS: &[(&str, &str, &str)] = &[
    ("/", "text/html; charset=utf-8", include_str!("../../web/index.html")),
    asset!("text/css", "style.css"),
    asset!("image/svg+xml", "icon.svg"),
    asset!("text/javascript", "main.js"),
    asset!("text/javascript", "api.js"),
    asset!("text/javascript", "dom.js"),
    asset!("text/javascript", "runs.js"),
    asset!("text/javascript", "run.js"),
    asset!("text/javascript", "files.js"),
    asset!("text/javascript", "timeline.js"),
    asset!("text/javascript", "recovery.js"),
    asset!("text/javascript", "intents.js"),
];

pub(super) fn routes() -> Router<Shared> {
    ASSETS.iter().fold(
        Router::new().route("/sign-in", post(sign_in)),
        |router, &(path, media_type, body)| {
            let headers = [
                (header::CONTENT_TYPE, media_type),
                (header::CONTENT_SECURITY_POLICY, POLICY),
                (header::REFERRER_POLICY, "no-referrer"),
            ];
            router.route(path, get((headers, body)))
        },
    )
}

#[derive(Deserialize)]
struct SignIn {
    code: Digest,
}

async fn sign_in(
    State(gateway): State<&'static Gateway>,
    Extension(request): Extension<RequestId>,
    Json(body): Json<SignIn>,
) -> Answer {
    gateway.invitation.redeem(body.code)?;
    let token = gateway.pool.run(&gateway.pool.writing, |ledger| {
        let (scope, label) = (TokenScope::Control, Some("the Delivery page"));
        let grant =
            ledger.tokens().create(scope, SESSION_LIFETIME, None, label, || Err(Error::bug()))?;
        gateway.issuer.sign(&grant)
    });
    Ok(reply(request, &token.await?))
}
