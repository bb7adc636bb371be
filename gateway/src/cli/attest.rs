//! `stillgreen attest`, which signs a statement of a receipt or verifies one.

use std::path::{Path, PathBuf};

use serde_json::json;
use stillgreen_integrations::attest::{Claim, Envelope, PublicKey, SigningKey, statement};
use stillgreen_ledger::Result;
use stillgreen_protocol::{Status, printable};

use super::{
    Answer, Context,
    run::Which,
    terminal::{READING, in_colour_of, with_progress},
};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(super) struct Attest {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    which: Which,
    /// Attest the pass on this commit's tree, in place of the live report
    #[arg(long, value_name = "REV", conflicts_with = "run")]
    commit: Option<String>,
    #[command(flatten)]
    signer: Signer,
}

#[derive(clap::Args)]
struct Signer {
    /// An Ed25519 private key in PEM [default: one that is kept beside the ledger]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    /// Print the public key
    Key(Signer),
    /// Check an attestation; exits with 0 only for a signed pass
    Verify {
        file: PathBuf,
        /// The signer's public key, in PEM
        #[arg(long, value_name = "FILE")]
        public_key: PathBuf,
        /// Also require that it is about this commit's tree
        #[arg(long, value_name = "REV")]
        commit: Option<String>,
    },
}

impl Attest {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        match self.command {
            Some(Command::Key(signer)) => {
                let pem = SigningKey::load(&context.home, signer.key.as_deref())?.public_pem();
                context.show(&json!({"public_key": pem}), |_| say!("{}", pem.trim_end()))
            }
            Some(Command::Verify { file, public_key, commit }) => {
                verify(context, &file, &PublicKey::load(&public_key)?, commit)
            }
            None => {
                let attestable = match &self.commit {
                    Some(revision) => context
                        .ledger()?
                        .receipts()
                        .attestable_commit(&context.repository()?, revision)?,
                    None => context.run(self.which.run.as_ref()).and_then(|(ledger, run)| {
                        with_progress(READING, || ledger.receipts().attestable_report(&run))
                    })?,
                };
                let key = SigningKey::load(&context.home, self.signer.key.as_deref())?;
                context
                    .show_json(&key.sign(statement(&attestable).to_string().as_bytes()))
                    .map(|()| Answer::Yes)
            }
        }
    }
}

fn verify(
    context: &Context,
    file: &Path,
    key: &PublicKey,
    commit: Option<String>,
) -> Result<Answer> {
    let wanted_tree = commit.map(|revision| {
        stillgreen_integrations::attest::tree_of(&context.repository()?, &revision)
    });
    let envelope = Envelope::read(file)?;
    let claim = envelope.claim(key, wanted_tree.transpose()?.as_ref());
    let verified = claim.as_ref().is_ok_and(Claim::is_pass);
    let problem = claim.as_ref().err().map(|broken| &broken.0);
    let summary = json!({"verified": verified, "claim": claim.as_ref().ok(), "problem": problem});
    context.show(&summary, |_| match &claim {
        Ok(it) => {
            let result = if verified { Status::Passed } else { Status::Failed };
            say!(
                "{} the tree {}, signed by this key",
                in_colour_of(result, format!("{result}:")),
                it.tree
            );
            it.commands.iter().for_each(|command| say!("  {}", printable(command)));
        }
        Err(broken) => say!("{} {broken}", in_colour_of(Status::Failed, "refused:")),
    })?;
    Ok(verified.into())
}
