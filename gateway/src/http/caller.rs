//! Who is asking. A route states the scope that it needs by the extractor that it takes first.

use std::{ops::Deref, sync::Arc};

use axum::{
    extract::FromRequestParts,
    http::{header, request::Parts},
    response::Response,
};
use serde::Serialize;
use stillgreen_ledger::{Grant, Kind, Ledger, Result, TokenScope};
use stillgreen_protocol::RunId;

use super::{
    Shared,
    envelope::{Answer, Refusal, RequestId},
};

#[derive(Clone)]
pub(super) struct Caller {
    pub gateway: Shared,
    pub grant: Arc<Grant>,
    pub request: RequestId,
    writes: bool,
}

macro_rules! scoped_caller {
    ($name:ident, $scope:expr) => {
        pub(super) struct $name(Caller);

        impl FromRequestParts<Shared> for $name {
            type Rejection = Refusal;

            async fn from_request_parts(
                parts: &mut Parts,
                gateway: &Shared,
            ) -> Result<Self, Refusal> {
                Ok(Self(Caller::authorize(parts, gateway, $scope)?))
            }
        }

        impl Deref for $name {
            type Target = Caller;

            fn deref(&self) -> &Caller {
                &self.0
            }
        }
    };
}
scoped_caller!(Reader, TokenScope::Read);
scoped_caller!(Controller, TokenScope::Control);
scoped_caller!(Approver, TokenScope::Approve);

impl Caller {
    fn authorize(parts: &Parts, gateway: Shared, needed: TokenScope) -> Result<Self> {
        let mut values = parts.headers.get_all(header::AUTHORIZATION).iter();
        let only = values.next().filter(|_| values.next().is_none());
        let token = only
            .and_then(|it| it.as_bytes().split_at_checked(7))
            .filter(|it| it.0.eq_ignore_ascii_case(b"Bearer "));
        let (_, token) = token.ok_or_else(|| {
            Kind::Unauthenticated
                .because("the request has no bearer token")
                .hint("run `stillgreen token create` for one")
        })?;
        let grant = gateway.live.grant(&gateway.issuer, token.trim_ascii())?;
        grant.require(needed)?;
        let writes = needed != TokenScope::Read;
        if writes && gateway.options.read_only {
            return Err(Kind::Denied.because("this gateway serves a replica, and is read-only"));
        }
        let request = parts.extensions.get().copied().unwrap_or_else(RequestId::next);
        Ok(Self { gateway, grant, request, writes })
    }

    /// A Run's id from the path, if the token reaches that Run.
    pub(super) fn run(&self, id: &str) -> Result<RunId> {
        let id = id.parse()?;
        self.grant.require_run(Some(&id)).map(|()| id)
    }

    /// The one Run that a list is limited to, by the request or by the token.
    pub(super) fn runs_within_grant(&self, requested: Option<RunId>) -> Result<Option<RunId>> {
        let only = requested.or_else(|| self.grant.only_run_id.clone());
        self.grant.require_run(only.as_ref()).map(|()| only)
    }

    pub(super) async fn with_ledger<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Ledger) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let pool = &self.gateway.pool;
        pool.run(if self.writes { &pool.writing } else { &pool.reading }, work).await
    }

    /// Replies with whatever `work` returns.
    pub(super) async fn answer<T: Serialize>(
        &self,
        work: impl FnOnce(&Ledger) -> Result<T> + Send + 'static,
    ) -> Answer {
        let request = self.request;
        Ok(self.with_ledger(move |ledger| work(ledger).map(|data| reply(request, &data))).await?)
    }
}

pub(super) fn reply(request: RequestId, data: &impl Serialize) -> Response {
    request.reply_with(|body| serde_json::to_writer(body, data).expect("it has string keys"))
}
