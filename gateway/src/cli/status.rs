//! `status` and `finish`: a yes or a no for this worktree.

use serde_json::json;
use stillgreen_ledger::Result;
use stillgreen_protocol::{Status, Time};

use super::{
    Answer, Context, report,
    terminal::{READING, bold, in_colour_of, with_progress},
};

pub(super) fn status(context: &Context) -> Result<Answer> {
    match with_progress(READING, || context.home.status(&context.root()?))? {
        Some((ledger, run, Some(report))) => report::show(context, &ledger, &run, report),
        _ => not_run(context),
    }
}

pub(super) fn finish(context: &Context) -> Result<Answer> {
    let Some((ledger, run)) = context.home.latest_run(&context.root()?)? else {
        return not_run(context).map(|answer| conclude(context, answer, Status::NotRun));
    };
    Ok(match with_progress(READING, || ledger.runs().finish(&run.id))? {
        Some(report) => {
            let status = report.status;
            conclude(context, report::show(context, &ledger, &run, report)?, status)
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

fn not_run(context: &Context) -> Result<Answer> {
    let latest = context.home.latest_run(&context.root()?)?;
    let cut_short =
        latest.map(|(ledger, run)| ledger.explainer().cut_short(&run, Time::ZERO)).transpose()?;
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
