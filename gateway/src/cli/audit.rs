//! `stillgreen audit`, which checks the ledger's integrity.

use stillgreen_ledger::Result;
use stillgreen_protocol::{Digest, Status, printable};

use super::{
    Answer, Context,
    terminal::{bold, in_colour_of, progress},
};

#[derive(clap::Args)]
pub(super) struct Audit {
    /// A head from an earlier audit, which must still be in the chain
    #[arg(long, value_name = "HEAD")]
    expect: Option<Digest>,
}

impl Audit {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        if !context.home.ledger_path().exists() {
            return Err(context.no_ledger());
        }
        let bar = progress("Auditing");
        let audit = context.home.audit(self.expect, &mut |done, total| {
            if done % 1024 == 0 {
                bar.set_length(total);
                bar.set_position(done);
            }
        });
        drop(bar);
        let audit = audit?;
        context.show(&audit, |audit| {
            let verdict = if audit.sound {
                in_colour_of(Status::Passed, "sound:")
            } else {
                in_colour_of(Status::Failed, "unsound:")
            };
            say!("{verdict} {} events and {} receipts checked", audit.events, audit.receipts);
            for fault in &audit.faults {
                say!("  {}", printable(&format!("{}: {}", fault.subject, fault.problem)));
            }
            audit.head.iter().for_each(|head| say!("head: {head}"));
            if !audit.sound {
                say!(
                    "{} restore the ledger from a backup that passes `stillgreen audit`",
                    bold("next:")
                );
            }
        })?;
        Ok(audit.sound.into())
    }
}
