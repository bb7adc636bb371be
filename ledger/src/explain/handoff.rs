//! An explanation as Markdown. Whatever a user or a check wrote goes in a code span or a code
//! block, where it can neither format, link nor mention.

use std::{
    collections::{HashMap, HashSet},
    fmt::Write,
};

use stillgreen_protocol::{
    ChangedFile, LiveReport, Status, Stream, code_block, code_span, printable_output, words,
};
use strum::VariantArray;

use crate::{ChangedSince, Explainer, Explanation, Result, Run, verdict_in_words};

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

impl Explainer<'_> {
    pub fn handoff(&self, run: &Run, report: LiveReport, format: HandoffFormat) -> Result<String> {
        let mut explanation = self.explain(run, report)?;
        // The receipt still lists the files when its checkpoint or its repository is gone.
        explanation.changed_from_base =
            self.changed_from_base(run, &explanation).unwrap_or_default();
        let explanation = &explanation;
        Ok(match format {
            HandoffFormat::Json => {
                serde_json::to_string(explanation).expect("it has string keys") + "\n"
            }
            HandoffFormat::Markdown => {
                verdict(explanation)
                    + &self.troubled_output(explanation)
                    + &files(explanation, usize::MAX)
                    + &proof(explanation)
            }
            HandoffFormat::Review => {
                let (verdict, proof) = (verdict(explanation), proof(explanation));
                let files =
                    files(explanation, REVIEW_BYTES.saturating_sub(verdict.len() + proof.len()));
                verdict + &files + &proof
            }
        })
    }

    fn changed_from_base(&self, run: &Run, explanation: &Explanation) -> Result<Vec<ChangedSince>> {
        let receipt = &explanation.report.receipt;
        if receipt.diff.files.is_empty() {
            return Ok(Vec::new());
        }
        let contents = self
            .ledger
            .checkpoints()
            .contents(&self.ledger.checkpoints().of_run(&run.id, &receipt.final_checkpoint.id)?)?;
        let changes = contents.changes_from_base(&self.ledger.runs().repository_of(run)?)?;
        Ok(changes.into_iter().map(ChangedSince::from).collect())
    }

    fn troubled_output(&self, explanation: &Explanation) -> String {
        let mut text = String::new();
        for cited in explanation.jobs.iter().filter(|it| it.conclusion != Status::Passed) {
            for &stream in Stream::VARIANTS {
                let output = self
                    .ledger
                    .jobs()
                    .output(&cited.job, stream)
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

fn verdict(explanation: &Explanation) -> String {
    let Explanation { report, has_failure, headline, jobs, notes, changed_since, next, .. } =
        explanation;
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
fn files(explanation: &Explanation, room: usize) -> String {
    let changes = &explanation.changed_from_base;
    let by_path: HashMap<&str, &ChangedSince> = changes.iter().map(|it| (&*it.path, it)).collect();
    let moved_away: HashSet<&str> =
        changes.iter().filter_map(|it| it.renamed_from.as_deref()).collect();
    let all = explanation.report.receipt.diff.files.iter();
    let all: Vec<_> = all
        .filter(|file| !file.path.as_deref().is_some_and(|path| moved_away.contains(path)))
        .collect();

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

fn proof(Explanation { report, has_failure, .. }: &Explanation) -> String {
    let receipt = &report.receipt;
    format!(
        "Receipt `{}` of {}, sealed {:.0} as {}, from `{:.12}` to `{:.12}` and the worktree. \
         Observed {:.0}.\n\n\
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
