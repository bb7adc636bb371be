//! Jobs are started by the name of a check. No route takes a command line.

use axum::{extract::Path, http::HeaderValue};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use stillgreen_ledger::{Error, Job, Kind, Result};
use stillgreen_protocol::{JobId, Stream, printable_output};
use stillgreen_runner::{Listener, Plan, Runner};
use tokio::sync::oneshot;
use utoipa::ToSchema;

use crate::http::{
    caller::{Controller, Reader, reply},
    envelope::{Answer, Reply, with_type},
    input::{Json, Page, Query},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct JobRequest {
    /// The name of a check in the accepted policy.
    check: String,
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Rendering {
    /// Gives text without colours or control characters, in place of the stored bytes.
    #[serde(default)]
    printable: bool,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ListedJob {
    #[serde(flatten)]
    job: Job,
    /// It counts as a pass. A `completed` job does not if files changed under it, or its output was cut.
    is_pass: bool,
}

/// A Run's jobs, oldest first
#[utoipa::path(get, path = "/runs/{run_id}/jobs", params(("run_id" = String, Path), Page),
    responses((status = 200, description = "A page of jobs", body = Reply<Vec<ListedJob>>)))]
pub(super) async fn list_jobs(
    caller: Reader,
    Path(run): Path<String>,
    Query(page): Query<Page>,
) -> Answer {
    let (run, (after, limit)) = (caller.run(&run)?, page.bounds());
    caller
        .answer(move |ledger| {
            let jobs = ledger.jobs().of_run(&ledger.runs().get(&run)?.id, after, limit)?;
            let listed = |job: Job| ListedJob { is_pass: job.is_clean_pass(), job };
            Ok(Vec::from_iter(jobs.into_iter().map(listed)))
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
            .and_then(|ledger| runner.run_one(&mut ledger.runs().open(&run)?, &plan));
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
    let (run, job) = (caller.run(&run)?, job.parse()?);
    caller.answer(move |ledger| ledger.jobs().in_run(&run, &job)).await
}

/// Asks for a job to be stopped, whichever process runs it. Needs `control`
#[utoipa::path(post, path = "/runs/{run_id}/jobs/{job_id}/cancel", params(("run_id" = String, Path), ("job_id" = String, Path)),
    responses((status = 200, description = "The job, which may take a moment to end", body = Reply<Job>)))]
pub(super) async fn cancel_job(
    caller: Controller,
    Path((run, job)): Path<(String, String)>,
) -> Answer {
    let (run, job) = (caller.run(&run)?, job.parse()?);
    caller.answer(move |ledger| ledger.jobs().cancel(&ledger.jobs().in_run(&run, &job)?.id)).await
}

/// A job's stored output. The id is the job's, then `-stdout` or `-stderr`
#[utoipa::path(get, path = "/artifacts/{artifact_id}", params(("artifact_id" = String, Path), Rendering),
    responses((status = 200, description = "The redacted bytes that the receipt's digest covers", content_type = "text/plain", body = String)))]
pub(super) async fn get_artifact(
    caller: Reader,
    Path(id): Path<String>,
    Query(rendering): Query<Rendering>,
) -> Answer {
    let parsed = id.rsplit_once('-').and_then(|(job, stream)| {
        Some((job.parse::<JobId>().ok()?, stream.parse::<Stream>().ok()?))
    });
    let (job, stream) =
        parsed.ok_or_else(|| Kind::NotFound.because("there is no such artifact"))?;
    let grant = caller.grant.clone();
    let output = caller.with_ledger(move |ledger| {
        let job = ledger.jobs().get(&job)?;
        grant.require_run(Some(&job.run_id))?;
        let output = ledger.jobs().output(&job, stream)?;
        Ok(if rendering.printable { printable_output(&output).into_bytes() } else { output })
    });
    Ok(with_type(HeaderValue::from_static("text/plain; charset=utf-8"), output.await?))
}
