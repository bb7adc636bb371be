//! The SQL functions that write to the ledger or read a worktree. Each calls one operation.

use std::path::Path;

use stillgreen_ledger::{Ledger, NotedCommand, PolicySource, Result, Value};
use stillgreen_protocol::parse_json_object;
use stillgreen_sql::{Arguments, Schema};
use stillgreen_worktree::{Depth, Repository, find_root};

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
    Operation { name: "stillgreen_start_check", arity: 2, call: start_check },
    Operation { name: "stillgreen_start_job", arity: 2, call: start_job },
    Operation { name: "stillgreen_end_job", arity: 4, call: end_job },
    Operation { name: "stillgreen_record", arity: 2, call: record },
    Operation { name: "stillgreen_finish", arity: 1, call: finish },
];

impl Operation {
    pub(crate) fn run(&self, ledger: Ledger, arguments: Arguments) -> Answer {
        if self.name != "stillgreen_init" {
            ledger.storage().upgrade(Schema::current())?;
        }
        (self.call)(&ledger, arguments)
    }
}

fn init(ledger: &Ledger, _: Arguments) -> Answer {
    let schema = Schema::current();
    ledger.storage().install(schema)?;
    Ok(schema.format().into())
}

fn open_run(ledger: &Ledger, arguments: Arguments) -> Answer {
    let repository = Repository::open(&find_root(Path::new(arguments[0].text()?))?)?;
    Ok(ledger.runs().find_or_start(&repository, &PolicySource::Worktree)?.id.to_string().into())
}

fn checkpoint(ledger: &Ledger, arguments: Arguments) -> Answer {
    Ok(ledger.runs().open(&arguments[0].parse()?)?.checkpoint(Depth::Fresh)?.id.to_string().into())
}

fn start_check(ledger: &Ledger, arguments: Arguments) -> Answer {
    note_start(ledger, &arguments[0], NotedCommand::Check(arguments[1].text()?))
}

fn start_job(ledger: &Ledger, arguments: Arguments) -> Answer {
    note_start(ledger, &arguments[0], NotedCommand::Script(arguments[1].text()?))
}

fn note_start(ledger: &Ledger, run: &Value, command: NotedCommand) -> Answer {
    Ok(ledger.runs().open(&run.parse()?)?.note_start(command)?.id.to_string().into())
}

fn end_job(ledger: &Ledger, arguments: Arguments) -> Answer {
    let output = |at: usize| match &arguments[at] {
        Value::Null => Ok(&[][..]),
        value => value.bytes(),
    };
    let (job, exit_code) = (arguments[0].parse()?, arguments[1].integer()?);
    Ok(ledger.jobs().note_end(&job, exit_code, output(2)?, output(3)?)?.outcome().into())
}

fn record(ledger: &Ledger, arguments: Arguments) -> Answer {
    let request = parse_json_object(arguments[1].bytes()?)?;
    Ok(ledger.receipts().record(&arguments[0].parse()?, &request)?.report.json().into())
}

fn finish(ledger: &Ledger, arguments: Arguments) -> Answer {
    ledger.runs().finish_or_refuse(&arguments[0].parse()?).map(|_| "completed".into())
}
