//! `stillgreen job`, which runs single jobs and shows their output.

use stillgreen_ledger::{Job, Kind, PolicySource, Result};
use stillgreen_protocol::{JobId, Stream, printable, printable_output};
use stillgreen_runner::Plan;
use strum::VariantArray;

use super::{
    Answer, Context,
    echo::with_runner,
    policy,
    run::Which,
    terminal::{dim, emit},
    verify::AdHoc,
    words::one_of,
};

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
        #[arg(long, value_parser = one_of::<Stream>())]
        stream: Option<Stream>,
        /// Print the stored bytes as they are, terminal escapes included
        #[arg(long)]
        raw: bool,
    },
    /// Stop a running job, and all of its processes
    Cancel { job: JobId },
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        match self {
            Self::Run { check, ad_hoc } => run(context, check, ad_hoc),
            Self::List(which) => {
                let (ledger, run) = context.run(which.run.as_ref())?;
                context.show(&ledger.jobs().of_run(&run.id, 0, i64::MAX)?, |jobs| {
                    jobs.iter().for_each(say_line)
                })
            }
            Self::Output { job, stream, raw } => output(context, &job, stream, raw),
            Self::Cancel { job } => {
                context.show(&context.ledger()?.jobs().cancel_and_wait(&job)?, say_line)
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
    let mut open_run = plan.open_run(&ledger, &repository)?;
    let job = with_runner(context, |runner| runner.run_one(&mut open_run, &plan))?;
    context.show(&job, say_line)?;
    Ok(job.is_clean_pass().into())
}

fn output(context: &Context, name: &str, only: Option<Stream>, raw: bool) -> Result<Answer> {
    let ledger = context.ledger()?;
    let run = context.root().ok().map(|root| ledger.runs().latest_in(&root)).transpose()?.flatten();
    let job = ledger.jobs().find(name, run.as_ref().map(|run| &run.id))?;
    let id = &job.id;
    if !job.state.has_ended() {
        return Err(Kind::Precondition
            .because(format!("{id} is running, and output is stored at the end"))
            .hint("wait, or cancel it"));
    }
    let mut json = serde_json::Map::new();
    for &stream in Stream::VARIANTS.iter().filter(|it| only.is_none_or(|only| only == **it)) {
        let stored = ledger.jobs().output(&job, stream)?;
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
