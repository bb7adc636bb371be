//! How every command prints a report.

use stillgreen_ledger::{Account, Ledger, Result, Run, no_receipt};
use stillgreen_protocol::{LiveReport, Status, printable};
use stillgreen_worktree::Depth;

use super::{
    Answer, Context,
    terminal::{READING, bold, dim, in_colour_of, with_progress},
};

/// How many files or notes are listed before the rest are counted.
const LISTED: usize = 10;

pub(super) fn live(ledger: &Ledger, run: &Run) -> Result<LiveReport> {
    with_progress(READING, || ledger.live_report(run, Depth::Cached))?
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
        false => say!("{}", render(&with_progress(READING, || ledger.account(run, report))?)),
    }
    Ok(answer)
}

fn render(Account { report, headline, jobs, notes, changed_since, next }: &Account) -> String {
    let mut lines =
        vec![format!("{} {headline}", in_colour_of(report.status, format!("{}:", report.status)))];
    let changes = changed_since.iter().map(|it| format!("{:8} {}", it.difference, it.path));
    lines.extend(at_most(changes, "files"));
    let width = jobs
        .iter()
        .filter_map(|it| it.job.check_name.as_ref())
        .map(|it| it.chars().count() + 2)
        .max();
    for (position, cited) in jobs.iter().enumerate() {
        let (job, conclusion) = (&cited.job, format!("{:8}", cited.conclusion));
        // Once the receipt is stale, what its jobs found is history.
        let is_history = report.observation.reason_code.is_some();
        let conclusion =
            if is_history { dim(conclusion) } else { in_colour_of(cited.conclusion, conclusion) };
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
    lines.join("\n")
}

pub(super) fn at_most(
    lines: impl ExactSizeIterator<Item = String>,
    noun: &str,
) -> impl Iterator<Item = String> {
    let rest =
        lines.len().checked_sub(LISTED + 1).map(|more| format!("and {} more {noun}", more + 1));
    lines.take(LISTED).chain(rest).map(|line| format!("  {line}"))
}
