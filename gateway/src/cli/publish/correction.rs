//! `publish verify-correction`.

use std::path::PathBuf;

use stillgreen_ledger::Result;
use stillgreen_protocol::{Digest, printable};
use stillgreen_publish::{CorrectionFiles, InputFile};

use crate::cli::{Answer, Context};

#[derive(clap::Args)]
#[command(after_help = "Each input is an absolute path to a file that only you can read, \
                  with the digest of its bytes.")]
pub(in crate::cli) struct Arguments {
    /// The correction's intent
    #[arg(long, value_name = "FILE")]
    plan: PathBuf,
    #[arg(long, value_name = "DIGEST")]
    plan_sha256: Digest,
    /// The readback before the edit
    #[arg(long, value_name = "FILE")]
    before: PathBuf,
    #[arg(long, value_name = "DIGEST")]
    before_sha256: Digest,
    /// The readback after it
    #[arg(long, value_name = "FILE")]
    after: PathBuf,
    #[arg(long, value_name = "DIGEST")]
    after_sha256: Digest,
    /// {"body": …}
    #[arg(long, value_name = "FILE")]
    old_comment: PathBuf,
    #[arg(long, value_name = "DIGEST")]
    old_comment_sha256: Digest,
    /// {"body": …}
    #[arg(long, value_name = "FILE")]
    new_comment: PathBuf,
    #[arg(long, value_name = "DIGEST")]
    new_comment_sha256: Digest,
    /// The terms that were approved
    #[arg(long, value_name = "FILE")]
    approval: PathBuf,
    #[arg(long, value_name = "DIGEST")]
    approval_sha256: Digest,
    /// A new file for the finding
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
}

impl Arguments {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let files = CorrectionFiles {
            plan: InputFile { path: self.plan, sha256: self.plan_sha256 },
            before: InputFile { path: self.before, sha256: self.before_sha256 },
            after: InputFile { path: self.after, sha256: self.after_sha256 },
            old_comment: InputFile { path: self.old_comment, sha256: self.old_comment_sha256 },
            new_comment: InputFile { path: self.new_comment, sha256: self.new_comment_sha256 },
            approval: InputFile { path: self.approval, sha256: self.approval_sha256 },
            output: self.output,
        };
        let finding = files.verify()?;
        let problem = finding["problem"].as_str();
        context.show(&finding, |_| match problem {
            Some(problem) => say!("failed: {}", printable(problem)),
            None => say!("verified; this authorizes nothing"),
        })?;
        Ok(problem.is_none().into())
    }
}
