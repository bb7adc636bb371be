//! How every command prints a report.

use stillgreen_ledger::{Explanation, Ledger, Result, Run, no_receipt, verdict_in_words};
use stillgreen_protocol::{LiveReport, Status, printable};
use stillgreen_worktree::Depth;

use super::{
    Answer, Context,
    terminal::{READING, bold, dim, in_colour_of, with_progress},
};

/// How many files or notes are listed before the rest are counted.
const LISTED: usize = 10;

pub(super) fn live(ledger: &Ledger, run: &Run) -> Result<LiveReport> {
    with_progress(READING, || ledger.receipts().live_report(run, Depth::Cached))?
        .ok_or_else(|| no_receipt(&run.id))
}

/// Answers yes for `passed` alone.
pub(super) fn show(
    context: &Context,
    ledger: &Ledger,
    run: &Run,
    report: LiveReport,
) -> Result<Answer> {
    let answer = report.verified().into();
    match context.json {
        true => context.show_json(&report)?,
        false => {
            say!("{}", render(&with_progress(READING, || ledger.explainer().explain(run, report))?))
        }
    }
    Ok(answer)
}

/// The verdict is the first line and the last, since agents read through `head` and `tail`.
fn render(explanation: &Explanation) -> String {
    let Explanation { report, has_failure, headline, jobs, notes, changed_since, next, .. } =
        explanation;
    let tone = if *has_failure { Status::Failed } else { report.status };
    let mut lines =
        vec![format!("{} {headline}", in_colour_of(tone, format!("{}:", report.status)))];
    let changes = changed_since.iter().map(ToString::to_string);
    lines.extend(at_most(changes, "files"));
    let width = jobs
        .iter()
        .filter_map(|it| it.job.check_name.as_ref())
        .map(|it| it.chars().count() + 2)
        .max();
    for (position, cited) in jobs.iter().enumerate() {
        let job = &cited.job;
        // Once the receipt is stale, what its jobs found is history.
        let is_history = report.observation.reason_code.is_some();
        let conclusion = match is_history {
            true => dim(format!("earlier: {:8}", cited.conclusion)),
            false => in_colour_of(cited.conclusion, format!("{:8}", cited.conclusion)),
        };
        let name = format!(
            "{:1$}",
            printable(job.check_name.as_deref().unwrap_or("")),
            width.unwrap_or(0)
        );
        let seconds = job.seconds.map(|it| format!("  {it:.1}s")).unwrap_or_default();
        let is_explained = cited.conclusion == Status::Passed || (position == 0 && !is_history);
        let outcome = if is_explained { String::new() } else { format!("  {}", cited.outcome) };
        lines.push(format!(
            "  {conclusion} {name}{}{}{outcome}",
            printable(&job.command),
            dim(seconds)
        ));
    }
    lines.extend(at_most(notes.iter().cloned(), "causes"));
    let receipt = &report.receipt;
    let base =
        if receipt.base_commit.is_unborn() { "the start" } else { &receipt.base_commit[..7] };
    let files = receipt.diff.changed_count;
    let noun = if files == 1 { "file" } else { "files" };
    let (run, digest) = (&receipt.binding.run_id, &receipt.receipt_sha256);
    lines.push(dim(format!("  {run}, receipt {digest:.12}, {files} {noun} changed from {base}")));
    lines.extend(next.iter().map(|next| format!("{} {next}", bold("next:"))));
    lines.push(last_line(report.status, *has_failure));
    lines.join("\n")
}

pub(super) fn last_line(status: Status, has_failure: bool) -> String {
    let tone = if has_failure { Status::Failed } else { status };
    format!("{} {}", bold("verdict:"), in_colour_of(tone, verdict_in_words(status, has_failure)))
}

pub(super) fn at_most(
    lines: impl ExactSizeIterator<Item = String>,
    noun: &str,
) -> impl Iterator<Item = String> {
    let rest =
        lines.len().checked_sub(LISTED + 1).map(|more| format!("and {} more {noun}", more + 1));
    lines.take(LISTED).chain(rest).map(|line| format!("  {line}"))
}
