//! An account as Markdown. Whatever a user or a check wrote goes in a code span or a code block,
//! where it can neither format, link nor mention.

use std::{
    collections::{HashMap, HashSet},
    fmt::Write,
};

use stillgreen_protocol::{
    ChangedFile, LiveReport, Status, Stream, code_block, code_span, printable_output, words,
};

use crate::{Account, ChangedSince, Ledger, Result, Run, verdict_in_words};

/// GitHub takes 65,536 characters in a review.
const REVIEW_BYTES: usize = 60_000;
const LISTED_CAUSES: usize = 20;
const OUTPUT_LINES: usize = 30;

words! {
    HandoffFormat {
        Markdown = "markdown",
        Json = "json",
        /// Markdown that fits the body of a pull-request review, with no job output.
        Review = "review",
    }
}

impl Ledger {
    pub fn handoff(&self, run: &Run, report: LiveReport, format: HandoffFormat) -> Result<String> {
        let mut account = self.account(run, report)?;
        // The receipt still lists the files when its checkpoint or its repository is gone.
        account.changed_from_base = self.changed_from_base(run, &account).unwrap_or_default();
        let account = &account;
        Ok(match format {
            HandoffFormat::Json => {
                serde_json::to_string(account).expect("it has string keys") + "\n"
            }
            HandoffFormat::Markdown => {
                verdict(account)
                    + &self.troubled_output(account)
                    + &files(account, usize::MAX)
                    + &proof(account)
            }
            HandoffFormat::Review => {
                let (verdict, proof) = (verdict(account), proof(account));
                let files =
                    files(account, REVIEW_BYTES.saturating_sub(verdict.len() + proof.len()));
                verdict + &files + &proof
            }
        })
    }

    fn changed_from_base(&self, run: &Run, account: &Account) -> Result<Vec<ChangedSince>> {
        let receipt = &account.report.receipt;
        if receipt.diff.files.is_empty() {
            return Ok(Vec::new());
        }
        let contents = self.contents(&self.checkpoint(&run.id, &receipt.final_checkpoint.id)?)?;
        let changes = contents.changes_from_base(&self.repository_of(run)?)?;
        Ok(changes.into_iter().map(ChangedSince::from).collect())
    }

    fn troubled_output(&self, account: &Account) -> String {
        let mut text = String::new();
        for cited in account.jobs.iter().filter(|it| it.conclusion != Status::Passed) {
            for &stream in Stream::ALL {
                let output = self
                    .job_output(&cited.job, stream)
                    .unwrap_or_else(|error| error.message.into_bytes());
                let end = printable_output(&output[output.len().saturating_sub(8 << 10)..]);
                let lines: Vec<&str> = end.lines().collect();
                if !lines.is_empty() {
                    let last = lines[lines.len().saturating_sub(OUTPUT_LINES)..].join("\n");
                    let _ = write!(
                        text,
                        "### The end of the {stream} of {}\n\n{}\n\n",
                        cell(cited.job.name()),
                        code_block(&last)
                    );
                }
            }
        }
        text
    }
}

fn verdict(account: &Account) -> String {
    let Account { report, has_failure, headline, jobs, notes, changed_since, next, .. } = account;
    let causes = changed_since.iter().map(ToString::to_string).chain(notes.iter().cloned());
    let more = (changed_since.len() + notes.len())
        .checked_sub(LISTED_CAUSES + 1)
        .map(|it| format!("and {} more", it + 1));
    let lines = [headline.clone()]
        .into_iter()
        .chain(causes.take(LISTED_CAUSES))
        .chain(more)
        .chain(next.iter().map(|it| format!("next: {it}")));
    let lines: Vec<String> = lines.map(|it| shortened(&it, 600)).collect();
    let mut text = format!(
        "## stillgreen: {}\n\n{}\n\n",
        verdict_in_words(report.status, *has_failure),
        code_block(&lines.join("\n"))
    );
    if !jobs.is_empty() {
        let when = if report.observation.reason_code.is_some() {
            "Result on earlier code"
        } else {
            "Result"
        };
        let _ = writeln!(text, "| Check | Command | {when} | Time |\n|---|---|---|---|");
        for cited in jobs {
            let name = cited.job.check_name.as_deref().map_or("ad hoc".into(), cell);
            let detail = if cited.conclusion == Status::Passed {
                String::new()
            } else {
                format!(": {}", cell(&cited.outcome))
            };
            let seconds = cited.job.seconds.map(|it| format!("{it:.1} s")).unwrap_or_default();
            let _ = writeln!(
                text,
                "| {name} | {} | {}{detail} | {seconds} |",
                cell(&cited.job.command),
                cited.conclusion
            );
        }
        text.push('\n');
    }
    text
}

/// Lists as many as fit in `room` bytes.
fn files(account: &Account, room: usize) -> String {
    let changes = &account.changed_from_base;
    let by_path: HashMap<&str, &ChangedSince> = changes.iter().map(|it| (&*it.path, it)).collect();
    let moved_away: HashSet<&str> =
        changes.iter().filter_map(|it| it.renamed_from.as_deref()).collect();
    let all = account.report.receipt.diff.files.iter();
    let all: Vec<_> =
        all.filter(|it| !it.path.as_deref().is_some_and(|it| moved_away.contains(it))).collect();

    let mut text = format!("### Changed files: {}\n\n", all.len());
    for (listed, file) in all.iter().enumerate() {
        let name = file.path.as_deref().map_or("a redacted path".into(), code_span);
        let line = match file.path.as_deref().and_then(|path| by_path.get(path)) {
            Some(ChangedSince { renamed_from: Some(old), .. }) => {
                format!("- {name}: renamed from {} ({})\n", code_span(old), places(file))
            }
            Some(change) => format!("- {name}: {} ({})\n", change.difference, places(file)),
            None => format!("- {name} ({})\n", places(file)),
        };
        if text.len() + line.len() > room {
            let _ = writeln!(text, "- and {} more", all.len() - listed);
            break;
        }
        text += &line;
    }
    text + if all.is_empty() { "" } else { "\n" }
}

fn places(file: &ChangedFile) -> String {
    let flags = [
        (file.committed, "committed"),
        (file.index_changed, "staged"),
        (file.worktree_changed, "not staged"),
        (file.untracked, "untracked"),
        (file.conflicted, "in conflict"),
    ];
    flags.iter().filter(|it| it.0).map(|it| it.1).collect::<Vec<_>>().join(", ")
}

fn proof(Account { report, has_failure, .. }: &Account) -> String {
    let receipt = &report.receipt;
    format!(
        "Receipt `{}` of {}, sealed {:.0} as {}, from `{:.12}` to `{:.12}` and the worktree. Observed {:.0}.\n\n\
         To get this code back: {}\n\n**Verdict: {}**\n",
        receipt.receipt_sha256,
        code_span(&receipt.binding.run_id),
        receipt.created_at,
        receipt.receipt_status,
        receipt.base_commit,
        receipt.head_commit,
        report.observation.observed_at,
        code_span(&format!("stillgreen checkpoint fork {}", receipt.final_checkpoint.id)),
        verdict_in_words(report.status, *has_failure),
    )
}

/// A bar ends a table's cell even inside a code span.
fn cell(text: &str) -> String {
    let span = |text: &str| code_span(text).replace("\\|", "\\\u{2223}").replace('|', "\\|");
    // Escaping can make it many times longer, and 64 checks must fit a review.
    (0..=120)
        .rev()
        .step_by(10)
        .map(|bytes| span(&shortened(text, bytes)))
        .find(|it| it.len() <= 200)
        .unwrap_or_default()
}

fn shortened(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        text.into()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(bytes)])
    }
}
