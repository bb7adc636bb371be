//! Bodies and queries, within limits, with refusals that name the field.

use std::time::Duration;

use axum::{
    extract::{FromRequest, FromRequestParts, Request},
    http::{header, request::Parts},
};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use serde::{Deserialize, de::DeserializeOwned};
use stillgreen_ledger::Kind;
use stillgreen_protocol::parse_json_object;

use super::{Shared, envelope::Refusal};

const LARGEST_BODY: usize = 64 << 10;
const BODY_TIME: Duration = Duration::from_secs(10);
const LONGEST_LIST: u16 = 1000;

pub(super) struct Json<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Shared> for Json<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, _: &Shared) -> Result<Self, Refusal> {
        let media_type =
            request.headers().get(header::CONTENT_TYPE).map(|it| it.to_str().unwrap_or(""));
        let is_json = |header: &str| {
            header.split(';').next().is_some_and(|media_type| {
                media_type.trim().eq_ignore_ascii_case("application/json")
            })
        };
        let is_json = media_type.is_none_or(is_json);
        let body = tokio::time::timeout(
            BODY_TIME,
            Limited::new(request.into_body(), LARGEST_BODY).collect(),
        );
        let body = match body.await {
            Ok(Ok(body)) => body.to_bytes(),
            Ok(Err(error)) if error.is::<LengthLimitError>() => {
                return Err(Kind::TooLarge.because("the body is larger than 64 KiB").into());
            }
            _ => {
                return Err(Kind::Invalid
                    .because("the body did not arrive whole within 10 seconds")
                    .into());
            }
        };
        if !is_json {
            return Err(Kind::Invalid.because("the Content-Type must be application/json").into());
        }
        Ok(Self(parse_json_object(&body)?))
    }
}

pub(super) struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Shared> for Query<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &Shared) -> Result<Self, Refusal> {
        let query = axum::extract::Query::try_from_uri(&parts.uri);
        Ok(Self(query.map_err(|it| Kind::Invalid.because(it.body_text()))?.0))
    }
}

#[derive(Clone, Copy, Deserialize, utoipa::IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Page {
    /// The `run_number`, `job_number` or `sequence` of the last item seen.
    pub after: Option<i64>,
    /// The most items to give. At most 1000 are given at a time.
    #[param(format = Int64, maximum = 4294967295u32)]
    limit: Option<u32>,
}

impl Page {
    pub(super) fn bounds(self) -> (i64, i64) {
        (self.after.unwrap_or(0), self.limit.unwrap_or(u32::MAX).min(LONGEST_LIST.into()).into())
    }
}
