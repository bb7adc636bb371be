//! The tables that are worked out each time they are read.

use stillgreen_ledger::{Ledger, ReportReader, Result, Run, Value};

pub(crate) type Rows = Box<dyn Iterator<Item = Result<Vec<Value<'static>>>>>;

pub(crate) struct Source {
    pub name: &'static str,
    pub columns: &'static str,
    /// Gets the value that the first column must equal, if the query says so.
    pub rows: fn(Ledger, Option<Value>) -> Result<Rows>,
}

pub(crate) const SOURCES: &[Source] = &[
    Source {
        name: "stillgreen_reports",
        columns: "run_id TEXT, status TEXT, receipt_status TEXT, verified INTEGER, \
            reason_code TEXT, report_json TEXT, has_failure INTEGER",
        rows: reports,
    },
    Source {
        name: "ledger_faults",
        columns: "kind TEXT, subject TEXT, problem TEXT",
        rows: faults,
    },
];

fn reports(ledger: Ledger, run_id: Option<Value>) -> Result<Rows> {
    ledger.storage().check_schema()?;
    let runs: Vec<Run> = match run_id {
        // What is no id matches no Run.
        Some(id) => Vec::from_iter(id.parse().map_or(Ok(None), |id| ledger.runs().find(&id))?),
        None => ledger.runs().of_workspace(None)?,
    };
    let mut reader = ReportReader::default();
    let rows = runs.into_iter().filter_map(move |run| {
        let report = reader.live_report(&ledger, &run).transpose()?;
        Some(report.map(|report| {
            vec![
                run.id.to_string().into(),
                report.status.as_str().into(),
                report.receipt.receipt_status.as_str().into(),
                report.verified().into(),
                report.reason().as_str().into(),
                report.json().into(),
                report.has_failure().into(),
            ]
        }))
    });
    Ok(Box::new(rows))
}

fn faults(ledger: Ledger, _: Option<Value>) -> Result<Rows> {
    let faults = ledger.auditor().audit(None, Vec::new(), &mut |_, _| {})?.faults.into_iter();
    Ok(Box::new(faults.map(|it| Ok(vec![it.kind.into(), it.subject.into(), it.problem.into()]))))
}
