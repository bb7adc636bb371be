//! Jobs are started by the name of a check. No route takes a command line.

use axum::{extract::Path, http::HeaderValue};
use parking_lot::Mutex;
use serde::Deserialize;
use stillgreen_ledger::{Error, Job, Kind, Ledger, Result};
use stillgreen_protocol::{Id, Stream};
use tokio::sync::oneshot;
use utoipa::ToSchema;

use crate::{
    http::{
        Shared,
        caller::{Controller, Reader, reply},
        envelope::{Answer, Reply, with_type},
        input::{Json, Page, Query},
    },
    jobs::{Listener, Runner},
    verify::Plan,
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct JobRequest {
    /// The name of a check in the accepted policy.
    check: String,
}

/// A Run's jobs, oldest first
#[utoipa::path(get, path = "/runs/{run_id}/jobs", params(("run_id" = String, Path), Page),
    responses((status = 200, description = "A page of jobs", body = Reply<Vec<Job>>)))]
pub(super) async fn list_jobs(
    caller: Reader,
    Path(run): Path<String>,
    Query(page): Query<Page>,
) -> Answer {
    let (run, gateway, (after, limit)) = (caller.run(&run)?, caller.gateway, page.bounds());
    caller
        .answer(move |ledger| {
            settle(gateway, ledger).and_then(|()| ledger.jobs(&ledger.run(&run)?.id, after, limit))
        })
        .await
}

/// Starts a check, and answers as soon as it runs. Needs `control`
#[utoipa::path(post, path = "/runs/{run_id}/jobs", params(("run_id" = String, Path)), request_body = JobRequest,
    responses((status = 200, description = "The running job", body = Reply<Job>)))]
pub(super) async fn start_job(
    caller: Controller,
    Path(run): Path<String>,
    Json(request): Json<JobRequest>,
) -> Answer {
    let (run, gateway) = (caller.run(&run)?, caller.gateway);
    let slot = gateway.job_slots.clone().try_acquire_owned().map_err(|_| {
        Kind::Overloaded
            .because("as many checks are running as this gateway allows")
            .hint("try again when one has ended")
    })?;
    let (sender, receiver) = oneshot::channel();
    std::thread::spawn(move || {
        let announcer = Announcer(Mutex::new(Some(sender)));
        let runner = Runner { home: &gateway.home, listener: &announcer, stop: &gateway.stopping };
        let plan = Plan { only: vec![request.check], ..Plan::default() };
        let ended = gateway
            .home
            .ledger()
            .and_then(|ledger| plan.run_one(&runner, &mut ledger.workbench(&run)?));
        drop(slot);
        announcer.announce(ended);
    });
    let job = receiver.await.map_err(|_| Error::bug())??;
    Ok(reply(caller.request, &job))
}

/// Passes on the first news of a job: that it has started, or why it has not.
struct Announcer(Mutex<Option<oneshot::Sender<Result<Job>>>>);

impl Announcer {
    fn announce(&self, news: Result<Job>) {
        if let Some(sender) = self.0.lock().take() {
            // The job goes on without its client.
            let _ = sender.send(news);
        }
    }
}

impl Listener for Announcer {
    fn started(&self, job: &Job) {
        self.announce(Ok(job.clone()));
    }
}

/// One job; poll it until its state is no longer `running`
#[utoipa::path(get, path = "/runs/{run_id}/jobs/{job_id}", params(("run_id" = String, Path), ("job_id" = String, Path)),
    responses((status = 200, description = "The job", body = Reply<Job>)))]
pub(super) async fn get_job(caller: Reader, Path((run, job)): Path<(String, String)>) -> Answer {
    let (run, job, gateway) = (caller.run(&run)?, job.parse()?, caller.gateway);
    caller
        .answer(move |ledger| settle(gateway, ledger).and_then(|()| job_of(ledger, &run, &job)))
        .await
}

/// Asks for a job to be stopped, whichever process runs it. Needs `control`
#[utoipa::path(post, path = "/runs/{run_id}/jobs/{job_id}/cancel", params(("run_id" = String, Path), ("job_id" = String, Path)),
    responses((status = 200, description = "The job, which may take a moment to end", body = Reply<Job>)))]
pub(super) async fn cancel_job(
    caller: Controller,
    Path((run, job)): Path<(String, String)>,
) -> Answer {
    let (run, job) = (caller.run(&run)?, job.parse()?);
    caller.answer(move |ledger| ledger.cancel_job(&job_of(ledger, &run, &job)?.id)).await
}

/// A job's stored output. The id is the job's, then `-stdout` or `-stderr`
#[utoipa::path(get, path = "/artifacts/{artifact_id}", params(("artifact_id" = String, Path)),
    responses((status = 200, description = "The redacted bytes that the receipt's digest covers", content_type = "text/plain", body = String)))]
pub(super) async fn get_artifact(caller: Reader, Path(id): Path<String>) -> Answer {
    let parsed = id
        .rsplit_once('-')
        .and_then(|(job, stream)| Some((job.parse::<Id>().ok()?, stream.parse::<Stream>().ok()?)));
    let (job, stream) =
        parsed.ok_or_else(|| Kind::NotFound.because("there is no such artifact"))?;
    let grant = caller.grant.clone();
    let output = caller.with_ledger(move |ledger| {
        let job = ledger.job(&job)?;
        grant.require_run(Some(&job.run_id))?;
        ledger.job_output(&job, stream)
    });
    Ok(with_type(HeaderValue::from_static("text/plain; charset=utf-8"), output.await?))
}

fn job_of(ledger: &Ledger, run: &Id, id: &Id) -> Result<Job> {
    let job = Some(ledger.job(id)?).filter(|job| job.run_id == *run);
    job.ok_or_else(|| Kind::NotFound.because(format!("{run} has no job {id}")))
}

fn settle(gateway: Shared, ledger: &Ledger) -> Result<()> {
    if gateway.options.read_only { Ok(()) } else { ledger.end_abandoned_jobs() }
}
