//! `stillgreen handoff`, which describes a Run's work for whoever takes it over.

use stillgreen_ledger::{HandoffFormat, Result};

use super::{
    Answer, Context, report,
    run::Which,
    terminal::{READING, emit, with_progress},
    words::one_of,
};

#[derive(clap::Args)]
pub(super) struct Handoff {
    #[command(flatten)]
    which: Which,
    /// review fits a pull-request review and has no job output
    #[arg(long, default_value = "markdown", value_parser = one_of::<HandoffFormat>())]
    format: HandoffFormat,
}

impl Handoff {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (ledger, run) = context.run(self.which.run.as_ref())?;
        let report = report::live(&ledger, &run)?;
        let format = if context.json { HandoffFormat::Json } else { self.format };
        emit(
            with_progress(READING, || ledger.explainer().handoff(&run, report, format))?.as_bytes(),
        )?;
        Ok(Answer::Yes)
    }
}
