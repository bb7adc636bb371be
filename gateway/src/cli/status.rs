//! `status` and `finish`: a yes or a no for this worktree.

use std::mem::ManuallyDrop;

use serde_json::json;
use stillgreen_ledger::{Ledger, Result, Run, now};
use stillgreen_protocol::{LiveReport, Status};
use stillgreen_sql::Schema;
use stillgreen_worktree::{Depth, Observer, join, root_fingerprint};

use super::{
    Answer, Context, report,
    terminal::{READING, bold, in_colour_of, with_progress},
};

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
    // Opening the ledger takes longer than a look at a small worktree, so the two overlap.
    let look = || {
        // The other thread will need this once SQLite has opened the file.
        Schema::current();
        observer.is_cached().then(|| observer.finding(Depth::Cached))
    };
    let (finding, latest) = with_progress(READING, || join(look, read_ledger));
    let Some((ledger, run, standing)) = latest? else { return not_run(context) };
    let report = match finding.filter(|_| run.root_sha256 == fingerprint) {
        Some(finding) => standing.project(&finding, now()),
        None => report::live(&ledger, &run)?,
    };
    answer(context, ledger, &run, report)
}

pub(super) fn finish(context: &Context) -> Result<Answer> {
    let answer = match context.home.latest_run(&context.root()?)? {
        Some((ledger, run)) => match with_progress(READING, || ledger.finish(&run.id))? {
            Some(report) => answer(context, ledger, &run, report)?,
            None => not_run(context)?,
        },
        None => not_run(context)?,
    };
    match answer {
        Answer::Yes if context.json => {}
        Answer::Yes => say!("{}", bold("The Run is complete.")),
        Answer::No => note!(
            "{} only a passed report completes a Run",
            in_colour_of(Status::Failed, "finish denied:")
        ),
    }
    Ok(answer)
}

fn answer(context: &Context, ledger: Ledger, run: &Run, report: LiveReport) -> Result<Answer> {
    let answer = report::show(context, &ledger, run, report);
    ledger.close_at_exit();
    answer
}

fn not_run(context: &Context) -> Result<Answer> {
    context.show(&json!({"status": Status::NotRun, "verified": false}), |_| {
        say!(
            "{} nothing has been verified in this worktree",
            in_colour_of(Status::NotRun, "not_run:")
        );
        say!("{} run `stillgreen verify`", bold("next:"));
    })?;
    Ok(Answer::No)
}
