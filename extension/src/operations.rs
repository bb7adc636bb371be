//! The SQL functions that write to the ledger or read a worktree. Each calls one operation.

use std::path::Path;

use stillgreen_ledger::{Collector, JobEnd, JobStart, Ledger, PolicySource, Result, Value, new_id};
use stillgreen_protocol::{Check, Command, Digest, JobState, parse_json_object};
use stillgreen_sql::{Arguments, Schema};
use stillgreen_worktree::{Depth, Repository, UnguardedJob, find_root};

type Answer = Result<Value<'static>>;

pub(crate) struct Operation {
    pub name: &'static str,
    pub arity: i32,
    call: fn(&Ledger, Arguments) -> Answer,
}

pub(crate) const OPERATIONS: &[Operation] = &[
    Operation { name: "stillgreen_init", arity: 0, call: init },
    Operation { name: "stillgreen_open_run", arity: 1, call: open_run },
    Operation { name: "stillgreen_checkpoint", arity: 1, call: checkpoint },
    Operation {
        name: "stillgreen_start_check",
        arity: 2,
        call: |ledger, it| start_job(ledger, it, true),
    },
    Operation {
        name: "stillgreen_start_job",
        arity: 2,
        call: |ledger, it| start_job(ledger, it, false),
    },
    Operation { name: "stillgreen_end_job", arity: 4, call: end_job },
    Operation { name: "stillgreen_record", arity: 2, call: record },
    Operation { name: "stillgreen_finish", arity: 1, call: finish },
];

impl Operation {
    pub(crate) fn run(&self, ledger: Ledger, arguments: Arguments) -> Answer {
        if self.name != "stillgreen_init" {
            ledger.upgrade(Schema::current())?;
        }
        (self.call)(&ledger, arguments)
    }
}

fn init(ledger: &Ledger, _: Arguments) -> Answer {
    let schema = Schema::current();
    ledger.install(schema)?;
    Ok(schema.format().into())
}

fn open_run(ledger: &Ledger, arguments: Arguments) -> Answer {
    let repository = Repository::open(&find_root(Path::new(arguments[0].text()?))?)?;
    Ok(ledger.find_or_start_run(&repository, &PolicySource::Worktree)?.id.to_string().into())
}

fn checkpoint(ledger: &Ledger, arguments: Arguments) -> Answer {
    Ok(ledger.workbench(&arguments[0].parse()?)?.checkpoint(Depth::Fresh)?.id.to_string().into())
}

fn start_job(ledger: &Ledger, arguments: Arguments, is_a_check: bool) -> Answer {
    let text = arguments[1].text()?;
    let mut bench = ledger.workbench(&arguments[0].parse()?)?;
    let policy = bench.adopt_policy()?;
    let check = match is_a_check {
        true => stillgreen_ledger::named_check(&policy, text)?.clone(),
        false => Check::ad_hoc(Command::Script(text.into()), ".")?,
    };
    // The caller runs the command, so neither is known here.
    let unknown = Digest::of("");
    let (job, guard) = bench.start_job(&JobStart {
        id: new_id("job"),
        check_name: is_a_check.then_some(text),
        check: &check,
        executable_sha256: unknown,
        environment_sha256: unknown,
    })?;
    UnguardedJob { start: job.started_at }.wait_for_the_clock(guard);
    Ok(job.id.to_string().into())
}

fn end_job(ledger: &Ledger, arguments: Arguments) -> Answer {
    let job = ledger.job(&arguments[0].parse()?)?;
    let exit_code = arguments[1].integer()?;
    let mut bench = ledger.workbench(&job.run_id)?;
    let check = bench.check_of(&job)?;
    let check = check.as_ref();
    let secrets = stillgreen_ledger::job_secrets(&bench.repository, check);
    let collect = |value: &Value| -> Result<_> {
        let mut collector =
            Collector::new(check.map(|it| it.max_output).unwrap_or_default(), &secrets);
        if *value != Value::Null {
            value.bytes()?.chunks(64 << 10).for_each(|chunk| drop(collector.push(chunk)));
        }
        Ok(collector.finish().0)
    };
    let rewritable = check.map(Check::rewritable).transpose()?.unwrap_or_default();
    let head = ledger.checkpoint(&job.run_id, &job.checkpoint_before_id)?.head_commit;
    let mut observer = ledger.observer(&bench.run);
    let disturbed = UnguardedJob { start: job.started_at }.disturbed(
        &bench.repository,
        observer.observe(Depth::Cached)?,
        (&bench.run.base_commit, head),
        &rewritable,
    )?;
    let end = JobEnd {
        exit_code: Some(exit_code),
        tree_reaped: true,
        stdout: collect(&arguments[2])?,
        stderr: collect(&arguments[3])?,
        disturbed,
        ..JobEnd::unobserved(if exit_code == 0 { JobState::Completed } else { JobState::Failed })
    };
    Ok(bench.end_job(&job, end)?.outcome().into())
}

fn record(ledger: &Ledger, arguments: Arguments) -> Answer {
    let request = parse_json_object(arguments[1].bytes()?)?;
    Ok(ledger.record(&arguments[0].parse()?, &request)?.report.json().into())
}

fn finish(ledger: &Ledger, arguments: Arguments) -> Answer {
    ledger.finish_or_refuse(&arguments[0].parse()?).map(|_| "completed".into())
}
