//! Reads receipts, and how they stand now.

mod attestable;
mod commits;
mod history;
mod record;

use std::{collections::HashMap, sync::LazyLock};

use stillgreen_protocol::{
    Binding, Digest, Finding, LiveReport, Receipt, ReceiptId, ReceiptState, Reruns, RunId,
    parse_json,
};
use stillgreen_sql::{Value, template};
use stillgreen_worktree::Depth;

pub use self::{
    attestable::Attestable,
    commits::CommitEvidence,
    history::{Filter, ReceiptPages, ReportPages},
    record::Recorded,
};
use crate::{
    BACKEND, Error, Kind, Ledger, NextStep, Receipts, Rerun, Result, Run, backend_generation, now,
};

impl Receipts<'_> {
    /// The Run's latest receipt, against its worktree as it is now. `None` if it has no receipt.
    pub fn live_report(&self, run: &Run, depth: Depth) -> Result<Option<LiveReport>> {
        let sealed = self.latest(&run.id)?;
        Ok(sealed
            .map(|sealed| sealed.project(&self.ledger.runs().observer(run).finding(depth), now())))
    }

    /// The live report as a gate takes it: a pass under a target branch's policy, which is CI's
    /// answer, is stale here unless that policy is in force.
    pub fn gate_report(&self, run: &Run, depth: Depth) -> Result<Option<LiveReport>> {
        let sealed = self.latest(&run.id)?;
        Ok(sealed.map(|it| {
            it.for_a_gate().project(&self.ledger.runs().observer(run).finding(depth), now())
        }))
    }

    /// How the Run's latest receipt stands in the ledger.
    pub fn latest(&self, run: &RunId) -> Result<Option<ReceiptState>> {
        static QUERY: LazyLock<String> = LazyLock::new(|| state_query("receipt.run_id = ?"));
        self.read_state(&QUERY, run)
    }

    pub(crate) fn get(&self, receipt: &ReceiptId) -> Result<Option<ReceiptState>> {
        static QUERY: LazyLock<String> = LazyLock::new(|| state_query("receipt.id = ?"));
        self.read_state(&QUERY, receipt)
    }

    fn read_state(&self, query: &str, key: &str) -> Result<Option<ReceiptState>> {
        let mut found = None;
        self.db.each(query, values![key], |row| {
            let id = row[0].text()?;
            let receipt = row[1]
                .bytes()
                .and_then(Receipt::parse)
                .map_err(|broken| damaged_receipt(id, &broken.0))?;
            let binding: Binding = parse_json(row[2].bytes()?)?;
            if *receipt.id != *id || receipt.binding.run_id != binding.run_id {
                return Err(damaged_receipt(id, "it is another row's"));
            }
            found = Some((receipt, binding, row[3].text()?.to_owned()));
            Ok(())
        })?;
        let Some((receipt, mut binding, root)) = found else { return Ok(None) };
        if &*binding.backend == BACKEND {
            binding.backend_generation_sha256 = backend_generation();
        }
        let policy = receipt.binding.capability_generation_sha256;
        let policy = self.ledger.policies().record(&binding.source_workspace_id, &root, policy)?;
        let mut reruns = Reruns::Harmless;
        for job in &receipt.verifications {
            reruns = reruns.max(match self.ledger.jobs().rerun_of(&job.job_id)? {
                Some(Rerun::Withdraws(_)) => Reruns::Superseding,
                Some(Rerun::UnderWay) => Reruns::UnderWay,
                None => Reruns::Harmless,
            });
        }
        Ok(Some(ReceiptState::new(receipt, &binding, policy, reruns)))
    }
}

fn state_query(condition: &str) -> String {
    let blanks = [("binding", template::binding()), ("condition", condition)];
    template::fill(query!("receipt_state"), &blanks)
}

pub(crate) fn damaged_receipt(id: &str, why: &str) -> Error {
    Kind::Internal
        .because(format!(
            "the receipt {} is damaged and will not be served: {why}",
            Value::from(id)
        ))
        .hint(NextStep::Audit)
}

pub fn no_receipt(run: &RunId) -> Error {
    Kind::NotFound.because(format!("{run} has no receipt yet")).hint(NextStep::Verify)
}

/// The live reports of many Runs. One look at a worktree serves all of its Runs.
#[derive(Default)]
pub struct ReportReader(HashMap<(String, Digest), Finding>);

impl ReportReader {
    pub fn live_report(&mut self, ledger: &Ledger, run: &Run) -> Result<Option<LiveReport>> {
        let Some(sealed) = ledger.receipts().latest(&run.id)? else { return Ok(None) };
        let finding = self.0.entry((run.root.clone(), run.root_sha256));
        Ok(Some(sealed.project(
            finding.or_insert_with(|| ledger.runs().observer(run).finding(Depth::Cached)),
            now(),
        )))
    }
}
