use std::time::{Duration, Instant};

use stillgreen_ledger::{Job, Kind, PolicySource, Result};
use stillgreen_protocol::{Id, Stream, printable, printable_output};

use super::{
    Answer, Context,
    echo::with_runner,
    policy,
    run::Which,
    terminal::{dim, emit},
    verify::AdHoc,
};
use crate::verify::Plan;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Run one check or command in this worktree's Run; exits with 1 unless it passes
    Run {
        /// A check of the policy
        #[arg(
            long,
            value_name = "NAME",
            required_unless_present = "command",
            conflicts_with = "command"
        )]
        check: Option<String>,
        #[command(flatten)]
        ad_hoc: AdHoc,
    },
    /// List a Run's jobs
    List(Which),
    /// Print a job's stored output, each stream to the same stream
    Output {
        /// A job's id; or a check's name, for its latest job in this worktree's Run
        job: String,
        /// Print only stdout or only stderr, to standard output
        #[arg(long)]
        stream: Option<Stream>,
        /// Print the stored bytes as they are, terminal escapes included
        #[arg(long)]
        raw: bool,
    },
    /// Stop a running job, and all of its processes
    Cancel { job: Id },
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        match self {
            Self::Run { check, ad_hoc } => run(context, check, ad_hoc),
            Self::List(which) => {
                let (ledger, run) = context.run(which.run.as_ref())?;
                ledger.end_abandoned_jobs()?;
                context.show(&ledger.jobs(&run.id, 0, i64::MAX)?, |jobs| {
                    jobs.iter().for_each(say_line)
                })
            }
            Self::Output { job, stream, raw } => output(context, &job, stream, raw),
            Self::Cancel { job } => {
                let ledger = context.ledger()?;
                let mut job = ledger.cancel_job(&job)?;
                let deadline = Instant::now() + Duration::from_secs(30);
                while !job.state.has_ended() && Instant::now() < deadline {
                    std::thread::sleep(Duration::from_millis(20));
                    job = ledger.job(&job.id)?;
                }
                context.show(&job, say_line)
            }
        }
    }
}

fn run(context: &Context, check: Option<String>, ad_hoc: AdHoc) -> Result<Answer> {
    let repository = context.repository()?;
    let plan = Plan {
        only: Vec::from_iter(check),
        command: ad_hoc.check(context, &repository)?,
        ..Plan::default()
    };
    let ledger = context.home.ledger()?;
    policy::ask_if_changed(context, &ledger, &repository, &PolicySource::Worktree)?;
    let mut bench = plan.workbench(&ledger, &repository)?;
    let job = with_runner(context, |runner| plan.run_one(runner, &mut bench))?;
    context.show(&job, say_line)?;
    Ok(job.is_clean_pass().into())
}

fn output(context: &Context, name: &str, only: Option<Stream>, raw: bool) -> Result<Answer> {
    let ledger = context.ledger()?;
    let run = context.root().ok().map(|root| ledger.latest_run(&root)).transpose()?.flatten();
    let by_name = run.map(|run| ledger.latest_job_of_check(&run.id, name)).transpose()?.flatten();
    let job = by_name.map_or_else(|| ledger.job(&name.parse()?), Ok)?;
    let id = &job.id;
    if !job.state.has_ended() {
        return Err(Kind::Precondition
            .because(format!("{id} is running, and output is stored at the end"))
            .hint("wait, or cancel it"));
    }
    let mut json = serde_json::Map::new();
    for &stream in Stream::ALL.iter().filter(|it| only.is_none_or(|only| only == **it)) {
        let stored = ledger.job_output(&job, stream)?;
        if context.json {
            json.insert(stream.to_string(), String::from_utf8_lossy(&stored).into());
            continue;
        }
        let shown = if raw { stored } else { printable_output(&stored).into_bytes() };
        match stream {
            Stream::Stderr if only.is_none() => {
                _ = std::io::Write::write_all(&mut std::io::stderr(), &shown)
            }
            _ => emit(&shown)?,
        }
    }
    context.show(&json, |_| {})
}

fn say_line(job: &Job) {
    let name = job.check_name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
    let seconds = job.seconds.map(|it| format!("{it:.1}s, ")).unwrap_or_default();
    say!(
        "{}  {:11}  {}  {}",
        job.id,
        job.state,
        printable(&format!("{name}{}", job.command)),
        dim(seconds + &job.outcome())
    );
}
