//! The command line. Each command parses its arguments, calls one operation and prints the result.

#[macro_use]
mod terminal;

mod approve;
mod attest;
mod audit;
mod checkpoint;
mod consent;
mod context;
mod delivery;
mod echo;
mod handoff;
mod history;
mod hook;
mod job;
mod maintenance;
mod policy;
mod publish;
mod report;
mod run;
mod serve;
mod setup;
mod status;
mod token;
mod verify;
mod words;

use std::{ffi::OsString, process::ExitCode};

use clap::{Parser, Subcommand};
use context::Context;
use stillgreen_ledger::{Home, Result};

/// Proves that the checks passed on the code as it is now, or says why not.
#[derive(Parser)]
#[command(name = "stillgreen", version, after_help = EXIT_CODES)]
pub struct Cli {
    /// Print one JSON value, and nothing else, on standard output
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

const EXIT_CODES: &str =
    "Exit codes: 0 for yes, 1 for no, 2 when the command could not do its job.";

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Run the checks, seal a receipt and print the report
    Verify(verify::Verify),
    /// Show whether the latest receipt still holds for this worktree
    Status,
    /// Complete this worktree's Run; denied unless its report is `passed`
    Finish,
    /// Write a stillgreen.toml for the project in this repository
    Init,
    /// Gate a coding agent's stop, or git's push
    #[command(subcommand)]
    Hook(hook::Command),
    /// Show stillgreen.toml, or accept a change to it
    #[command(subcommand)]
    Policy(policy::Command),
    /// Start, list and end Runs, and seal or read their receipts
    #[command(subcommand)]
    Run(run::Command),
    /// Run one command without sealing, and look at jobs
    #[command(subcommand)]
    Job(job::Command),
    /// List checkpoints, and bring the worktree back to one
    #[command(subcommand)]
    Checkpoint(checkpoint::Command),
    /// Print the report for the next reader
    Handoff(handoff::Handoff),
    /// Push, open a pull request or comment: as approved, with evidence, at most once
    #[command(subcommand)]
    Publish(publish::Command),
    /// Approve what is planned; needs `yes` at a terminal, or an approve token in STILLGREEN_TOKEN
    Approve(approve::Approve),
    /// Print a signed in-toto attestation of the report, or check one
    Attest(attest::Attest),
    /// Print the sealed receipts, one a line
    Receipts(history::Selection),
    /// Print the live report of each Run, one a line
    Reports(history::Selection),
    /// Serve the HTTP API and the Delivery page
    Serve(serve::Serve),
    /// Create, list and revoke tokens for the HTTP API
    #[command(subcommand)]
    Token(token::Command),
    /// Check the whole ledger, and print the head of its hash chain
    Audit(audit::Audit),
    /// Write a consistent copy of the ledger, while it is in use
    Backup(maintenance::Backup),
    /// Delete stored output and file contents that nothing needs
    Prune(maintenance::Prune),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man {
        /// Write a page for every command into this folder instead
        #[arg(long, value_name = "FOLDER")]
        into: Option<std::path::PathBuf>,
    },
}

/// What a command that did its job has to say.
#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Yes,
    No,
}

impl From<bool> for Answer {
    fn from(yes: bool) -> Self {
        if yes { Self::Yes } else { Self::No }
    }
}

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    // An agent's host reads 2 as "block".
    let is_for_an_agent = arguments
        .windows(2)
        .take(3)
        .any(|it| it[0] == "hook" && (it[1] == "start" || it[1] == "stop"));
    let failure = if is_for_an_agent { 1 } else { 2 };
    ExitCode::from(match Cli::try_parse_from(arguments).map(dispatch) {
        Ok(Ok(Answer::Yes)) => 0,
        Ok(Ok(Answer::No)) => 1,
        Ok(Err(error)) => {
            terminal::complain(&error);
            failure
        }
        Err(usage) => {
            let _ = usage.print();
            if usage.use_stderr() { failure } else { 0 }
        }
    })
}

fn dispatch(Cli { json, command }: Cli) -> Result<Answer> {
    let context = &Context { home: Home::locate()?, json };
    match command {
        Command::Verify(verify) => verify.run(context),
        Command::Status => status::status(context),
        Command::Finish => status::finish(context),
        Command::Policy(command) => command.run(context),
        Command::Run(command) => command.run(context),
        Command::Job(command) => command.run(context),
        Command::Checkpoint(command) => command.run(context),
        Command::Handoff(handoff) => handoff.run(context),
        Command::Publish(command) => command.run(context),
        Command::Approve(approve) => approve.run(context),
        Command::Init => setup::init(context),
        Command::Hook(command) => command.run(context),
        Command::Attest(attest) => attest.run(context),
        Command::Completions { shell } => setup::completions(shell),
        Command::Man { into } => setup::man(into),
        Command::Receipts(selection) => selection.receipts(context),
        Command::Reports(selection) => selection.reports(context),
        Command::Serve(serve) => serve.run(context),
        Command::Token(command) => command.run(context),
        Command::Audit(audit) => audit.run(context),
        Command::Backup(backup) => backup.run(context),
        Command::Prune(prune) => prune.run(context),
    }
}
