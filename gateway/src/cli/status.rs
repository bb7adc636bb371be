//! `status` and `finish`: a yes or a no for this worktree.

use std::mem::ManuallyDrop;

use serde_json::json;
use stillgreen_ledger::{Ledger, Result, Run, now};
use stillgreen_protocol::{LiveReport, Status, Time};
use stillgreen_sql::Schema;
use stillgreen_worktree::{Depth, Observer, join, root_fingerprint};

use super::{
    Answer, Context, report,
    terminal::{READING, bold, in_colour_of, with_progress},
};

/// Of about 3,000 files, which take as long to look at as the ledger takes to open.
const LARGE_SURVEY: u64 = 256 << 10;

pub(super) fn status(context: &Context) -> Result<Answer> {
    let root = context.root()?;
    let fingerprint = root_fingerprint(&root)?;
    // Freeing the survey would only delay the exit.
    let mut observer =
        ManuallyDrop::new(Observer::new(&root, fingerprint, Some(context.home.cache())));
    let read_ledger = || -> Result<_> {
        let Some((ledger, run)) = context.home.latest_run(&root)? else { return Ok(None) };
        Ok(ledger.standing(&run.id)?.map(|standing| (ledger, run, standing)))
    };
    let cached = observer.cached_bytes();
    let mut look = || cached.map(|_| observer.finding(Depth::Cached));
    // The two overlap. The longer stays on this thread, which then has no other to wait for.
    let (finding, latest) = with_progress(READING, || match cached > Some(LARGE_SURVEY) {
        true => join(look, read_ledger),
        false => {
            let (latest, finding) = join(read_ledger, || {
                // The ledger will be held against this, once SQLite has opened it.
                Schema::current();
                look()
            });
            (finding, latest)
        }
    });
    let Some((ledger, run, standing)) = latest? else { return not_run(context) };
    let report = match finding.filter(|_| run.root_sha256 == fingerprint) {
        Some(finding) => standing.project(&finding, now()),
        None => report::live(&ledger, &run)?,
    };
    answer(context, ledger, &run, report)
}

pub(super) fn finish(context: &Context) -> Result<Answer> {
    let Some((ledger, run)) = context.home.latest_run(&context.root()?)? else {
        return not_run(context).map(|answer| conclude(context, answer, Status::NotRun));
    };
    Ok(match with_progress(READING, || ledger.finish(&run.id))? {
        Some(report) => {
            let status = report.status;
            conclude(context, answer(context, ledger, &run, report)?, status)
        }
        None => conclude(context, not_run(context)?, Status::NotRun),
    })
}

fn conclude(context: &Context, answer: Answer, status: Status) -> Answer {
    match answer {
        Answer::Yes if context.json => {}
        Answer::Yes => say!("{}", bold("The report is passed, and the Run is complete.")),
        Answer::No => {
            note!("{} the report is {status}", in_colour_of(Status::Failed, "finish denied:"))
        }
    }
    answer
}

fn answer(context: &Context, ledger: Ledger, run: &Run, report: LiveReport) -> Result<Answer> {
    let answer = report::show(context, &ledger, run, report);
    ledger.close_at_exit();
    answer
}

fn not_run(context: &Context) -> Result<Answer> {
    let latest = context.home.latest_run(&context.root()?)?;
    let cut_short = latest.map(|(ledger, run)| ledger.cut_short(&run, Time::ZERO)).transpose()?;
    context.show(&json!({"status": Status::NotRun, "verified": false}), |_| {
        say!(
            "{} nothing has been verified in this worktree",
            in_colour_of(Status::NotRun, "not_run:")
        );
        cut_short.iter().flatten().for_each(|note| say!("  {note}"));
        say!("{} run `stillgreen verify`", bold("next:"));
        say!("{}", report::last_line(Status::NotRun, false));
    })?;
    Ok(Answer::No)
}
