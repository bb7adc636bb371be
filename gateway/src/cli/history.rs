//! `receipts` and `reports`: the bulk reads, as NDJSON, or as one array under `--json`.

use std::io::{ErrorKind, IsTerminal, Write};

use stillgreen_ledger::{Filter, ReportReader, Result};
use stillgreen_protocol::{ReceiptId, RunId, Status, Time, WorkspaceId};

use super::{Answer, Context, terminal::progress, words::one_of};

#[derive(clap::Args)]
pub(super) struct Selection {
    #[arg(long)]
    run: Option<RunId>,
    #[arg(long)]
    workspace: Option<WorkspaceId>,
    /// For receipts, the status when sealed; for reports, the status now. failed also takes a partial in which a check failed
    #[arg(long, value_parser = one_of::<Status>())]
    status: Option<Status>,
    /// Sealed at this time or later, such as 2027-01-31T09:30:00Z
    #[arg(long, value_name = "TIME")]
    since: Option<Time>,
    /// Sealed before this time
    #[arg(long, value_name = "TIME")]
    until: Option<Time>,
    /// Resume after the line with this id
    #[arg(long, value_name = "RECEIPT")]
    after: Option<ReceiptId>,
    /// The most lines to print
    #[arg(long)]
    limit: Option<u32>,
}

impl Selection {
    fn filter(self) -> Filter {
        let Self { run, workspace, status, since, until, after, limit } = self;
        Filter { run_id: run, workspace_id: workspace, status, since, until, after, limit }
    }

    pub(super) fn receipts(self, context: &Context) -> Result<Answer> {
        let ledger = context.ledger()?;
        let mut pages = ledger.receipts().pages(self.filter())?;
        print(context, std::iter::from_fn(|| pages.next(&ledger).transpose()))
    }

    pub(super) fn reports(self, context: &Context) -> Result<Answer> {
        let (ledger, mut reader) = (context.ledger()?, ReportReader::default());
        let mut pages = ledger.receipts().report_pages(self.filter())?;
        let mut report_of = |run: &RunId| reader.live_report(&ledger, &ledger.runs().get(run)?);
        print(context, std::iter::from_fn(|| pages.next(&ledger, &mut report_of).transpose()))
    }
}

fn print(context: &Context, pages: impl Iterator<Item = Result<Vec<u8>>>) -> Result<Answer> {
    let mut stdout = std::io::stdout().lock();
    let mut separator = "[";
    // On a terminal, the lines themselves show progress.
    let _shown = (!stdout.is_terminal()).then(|| progress("Reading"));
    for page in pages {
        let page = page?;
        let written = match context.json {
            false => stdout.write_all(&page),
            true => page.split_inclusive(|byte| *byte == b'\n').try_for_each(|line| {
                stdout
                    .write_all(&[std::mem::replace(&mut separator, ",").as_bytes(), line].concat())
            }),
        };
        match written {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(Answer::Yes),
            other => other?,
        }
    }
    if context.json {
        writeln!(stdout, "{}]", separator.trim_matches(','))?;
    }
    Ok(Answer::Yes)
}
