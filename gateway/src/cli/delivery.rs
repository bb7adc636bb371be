//! `run delivery`: reads or seals a receipt.

use stillgreen_ledger::Result;
use stillgreen_protocol::{Declaration, RecordRequest, RunId};

use super::{
    Answer, Context, report,
    run::Which,
    terminal::{READING, dim, emit, with_progress},
    words::one_of,
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Delivery {
    /// Print the live report
    Report(Which),
    /// Seal a receipt
    Record(Record),
    /// Print the patch that the latest receipt's diff digest covers
    Patch(Which),
}

#[derive(clap::Args)]
pub(super) struct Record {
    run: Option<RunId>,
    /// Names this request; repeating it gives the first receipt
    #[arg(long, value_name = "KEY")]
    operation_key: String,
    /// The jobs to cite [default: each check's latest job on this revision]
    #[arg(long, value_name = "JOB,JOB", value_delimiter = ',')]
    verification_jobs: Vec<String>,
    /// Why nothing ran
    #[arg(long, value_parser = one_of::<Declaration>())]
    declaration: Option<Declaration>,
    /// Something that the checks did not cover; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    uncovered: Vec<String>,
}

impl Delivery {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        match self {
            Self::Report(which) => {
                let (ledger, run) = context.run(which.run.as_ref())?;
                let report = report::live(&ledger, &run)?;
                report::show(context, &ledger, &run, report)?;
            }
            Self::Record(record) => {
                let (ledger, run) = context.run(record.run.as_ref())?;
                let request = RecordRequest {
                    operation_key: record.operation_key,
                    declaration: record.declaration,
                    verification_job_ids: record.verification_jobs,
                    uncovered_items: record.uncovered,
                };
                let recorded =
                    with_progress(READING, || ledger.receipts().record(&run.id, &request))?;
                if context.json {
                    context.show_json(&recorded)?;
                } else {
                    if recorded.replayed {
                        note!(
                            "{}",
                            dim("» this key was used before; here is the receipt sealed then")
                        );
                    }
                    report::show(context, &ledger, &run, recorded.report)?;
                }
            }
            Self::Patch(which) => {
                let (ledger, run) = context.run(which.run.as_ref())?;
                let patch =
                    with_progress("Rendering the patch", || ledger.checkpoints().patch(&run))?;
                match std::io::IsTerminal::is_terminal(&std::io::stdout()) {
                    _ if context.json => context.show_json(
                        &serde_json::json!({"patch": String::from_utf8_lossy(&patch)}),
                    )?,
                    true => emit(stillgreen_protocol::printable_output(&patch).as_bytes())?,
                    false => emit(&patch)?,
                }
            }
        }
        Ok(Answer::Yes)
    }
}
