//! `verify`.

use std::process::Stdio;

use stillgreen_ledger::{PolicySource, Result};
use stillgreen_protocol::{Check, Command, Status, Timeout};
use stillgreen_runner::{Admission, Plan, VerifyLock};
use stillgreen_worktree::Repository;

use super::{
    Answer, Context,
    echo::with_runner,
    policy, report,
    terminal::{bold, dim, in_colour_of, progress},
};

#[derive(clap::Args)]
pub(super) struct Verify {
    /// Run only this check, and cite the others' latest jobs on this revision where those can be trusted
    #[arg(long, value_name = "NAME", value_delimiter = ',', conflicts_with = "command")]
    only: Vec<String>,
    /// Run only the checks that have not passed on this revision
    #[arg(long)]
    reuse: bool,
    /// Take stillgreen.toml from a commit, such as the target branch of a pull request
    #[arg(long, value_name = "REV")]
    policy_from: Option<String>,
    /// Start the checks and return at once; a later `verify` waits for them and prints their report
    #[arg(long)]
    detach: bool,
    /// Set for the process that --detach starts, which inherits the lock as its standard input.
    #[arg(long, hide = true)]
    detached: bool,
    #[command(flatten)]
    ad_hoc: AdHoc,
}

#[derive(clap::Args)]
pub(super) struct AdHoc {
    /// How long the command after `--` may take [default: 30m]
    #[arg(long, value_name = "DURATION", requires = "command")]
    timeout: Option<Timeout>,
    /// A command to run, in the current directory, in place of the policy's checks
    #[arg(last = true)]
    command: Vec<String>,
}

impl AdHoc {
    pub(super) fn check(self, context: &Context, repository: &Repository) -> Result<Option<Check>> {
        let run = match &self.command[..] {
            [] => return Ok(None),
            // As in stillgreen.toml, one string with spaces is a script.
            [only] if only.contains(' ') && !std::path::Path::new(only).exists() => {
                Command::Script(only.clone())
            }
            _ => Command::Arguments(self.command),
        };
        let check = Check::ad_hoc(run, &context.subdirectory(&repository.root)?)?;
        Ok(Some(Check { timeout: self.timeout.unwrap_or_default(), ..check }))
    }
}

impl Verify {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let repository = context.repository()?;
        let plan = Plan {
            only: self.only,
            reuse: self.reuse,
            policy: self.policy_from.map_or(PolicySource::Worktree, PolicySource::Commit),
            command: self.ad_hoc.check(context, &repository)?,
        };
        let ledger = context.home.ledger()?;
        policy::ask_if_changed(context, &ledger, &repository, &plan.policy)?;
        let mut open_run = plan.open_run(&ledger, &repository)?;
        let home = &context.home;
        let _lock = if self.detach {
            return detach(context, VerifyLock::try_acquire(home, &repository.root, &plan)?);
        } else if self.detached {
            rustix::process::setsid().map_err(std::io::Error::from)?;
            None
        } else {
            match VerifyLock::acquire_or_join(home, &open_run, &plan, show_waiting)? {
                Admission::Locked(lock) => Some(lock),
                Admission::Joined(report) => {
                    return report::show(context, &ledger, &open_run.run, report);
                }
            }
        };
        let report = with_runner(context, |runner| runner.verify(&mut open_run, &plan))?;
        report::show(context, &ledger, &open_run.run, report)
    }
}

fn show_waiting() -> indicatif::ProgressBar {
    note!("{}", dim("» a verification is under way in this worktree; waiting for it"));
    progress("Waiting")
}

/// Without the lock, a verification is under way already.
fn detach(context: &Context, lock: Option<VerifyLock>) -> Result<Answer> {
    let started = lock.is_some();
    if let Some(lock) = lock.map(VerifyLock::into_file) {
        let mut arguments: Vec<_> = std::env::args_os().skip(1).collect();
        arguments.iter_mut().filter(|it| *it == "--detach").take(1).for_each(|it| it.push("ed"));
        let mut command = std::process::Command::new(std::env::current_exe()?);
        command.args(arguments).stdin(lock).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    }
    context.show(
        &serde_json::json!({"pending": true, "started": started, "verified": false}),
        |_| {
            let state = if started {
                "the checks have started"
            } else {
                "a verification is under way already"
            };
            say!(
                "{} {state}, and there is no verdict yet",
                in_colour_of(Status::NotRun, "pending:")
            );
            say!(
                "{} run `stillgreen verify` to wait for it, or `stillgreen status` later",
                bold("next:")
            );
        },
    )
}
