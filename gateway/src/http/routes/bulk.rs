//! NDJSON streams. One that fails midway is cut off without its last chunk, which HTTP clients
//! report as an error.

use std::task::Poll;

use axum::{
    body::Body,
    http::{HeaderValue, Version},
};
use futures_util::stream;
use stillgreen_ledger::{Filter, Kind, Ledger, Result, TokenScope};
use stillgreen_protocol::Report;
use tokio::sync::mpsc;

use crate::http::{
    caller::{Caller, Reader},
    envelope::{Answer, with_type},
    input::Query,
};

/// How far reading may get ahead of a client.
const PAGES_AHEAD: usize = 3;
/// Changing threads for each page would cost a third of the time, so a quick client gets a run of them.
const PAGES_PER_TURN: usize = 64;

/// Sealed history, oldest first. Each line is a stored receipt, byte for byte, checked against its digest
#[utoipa::path(get, path = "/receipts", params(Filter),
    responses((status = 200, description = "One receipt a line", content_type = "application/x-ndjson", body = Report)))]
pub(super) async fn list_receipts(
    caller: Reader,
    version: Version,
    Query(filter): Query<Filter>,
) -> Answer {
    let filter = within_grant(&caller, filter)?;
    let mut pages = caller.with_ledger(move |ledger| ledger.receipts().pages(filter)).await?;
    respond(&caller, version, move |ledger| pages.next(ledger)).await
}

/// The live report of each Run that has a receipt, oldest Run first
#[utoipa::path(get, path = "/reports", params(Filter),
    responses((status = 200, description = "One report a line", content_type = "application/x-ndjson", body = Report)))]
pub(super) async fn list_reports(
    caller: Reader,
    version: Version,
    Query(filter): Query<Filter>,
) -> Answer {
    let (filter, live) = (within_grant(&caller, filter)?, &caller.gateway.live);
    let mut pages =
        caller.with_ledger(move |ledger| ledger.receipts().report_pages(filter)).await?;
    let next_page = move |ledger: &Ledger| {
        live.catch_up()?;
        pages.next(ledger, |run| match live.known(run) {
            Some(report) => Ok(Some(report)),
            None => live.report(ledger, &ledger.runs().get(run)?),
        })
    };
    respond(&caller, version, next_page).await
}

fn within_grant(caller: &Caller, filter: Filter) -> Result<Filter> {
    Ok(Filter { run_id: caller.runs_within_grant(filter.run_id)?, ..filter })
}

/// Reads pages while earlier ones are being sent. A slow client holds no thread and no transaction.
async fn respond<F>(caller: &Caller, version: Version, next_page: F) -> Answer
where
    F: FnMut(&Ledger) -> Result<Option<Vec<u8>>> + Send + 'static,
{
    if version < Version::HTTP_11 {
        return Err(Kind::Invalid
            .because("HTTP/1.0 cannot tell a broken stream from a whole one")
            .hint("use HTTP/1.1")
            .into());
    }
    let gateway = caller.gateway;
    let slot = gateway.stream_slots.clone().try_acquire_owned();
    let slot = slot.map_err(|_| {
        Kind::Overloaded.because("too many bulk reads are under way").hint("try again")
    })?;
    let (sender, mut receiver) = mpsc::channel(PAGES_AHEAD);
    let caller = caller.clone();
    tokio::spawn(async move {
        if let Err(error) = produce(&caller, &sender, next_page).await {
            gateway.telemetry.log(format_args!("{} broke off: {error}", caller.request));
            // The sound lines go out first.
            drop(sender.reserve_many(PAGES_AHEAD).await);
            let _ = sender.send(Err(error)).await;
        }
    });
    // A failure of the first page can still have its own status.
    let mut first = receiver.recv().await.transpose()?;
    let pages = stream::poll_fn(move |context| {
        let _held = &slot;
        first.take().map_or_else(|| receiver.poll_recv(context), |page| Poll::Ready(Some(Ok(page))))
    });
    Ok(with_type(HeaderValue::from_static("application/x-ndjson"), Body::from_stream(pages)))
}

async fn produce<F>(
    caller: &Caller,
    sender: &mpsc::Sender<Result<Vec<u8>>>,
    mut next_page: F,
) -> Result<()>
where
    F: FnMut(&Ledger) -> Result<Option<Vec<u8>>> + Send + 'static,
{
    while sender.reserve().await.is_ok() {
        let (sender, token) = (sender.clone(), caller.grant.id.clone());
        let turn = caller.with_ledger(move |ledger| {
            // A token that is revoked or expires ends its streams too.
            ledger.tokens().get(&token)?.require(TokenScope::Read)?;
            for room in std::iter::from_fn(|| sender.try_reserve().ok()).take(PAGES_PER_TURN) {
                let Some(page) = next_page(ledger)? else { return Ok(None) };
                room.send(Ok(page));
            }
            Ok(Some(next_page))
        });
        let Some(rest) = turn.await? else { break };
        next_page = rest;
    }
    Ok(())
}
