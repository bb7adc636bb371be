//! Reads receipts, and how they stand.

use std::{collections::HashMap, sync::LazyLock};

use stillgreen_protocol::{
    Binding, Digest, Finding, Id, LiveReport, Receipt, Reruns, Standing, parse_json,
};
use stillgreen_sql::{Value, template};
use stillgreen_worktree::Depth;

use crate::{
    Error, Kind, Ledger, Result, Run,
    bindings::{BACKEND, backend_generation},
    now,
    reruns::Rerun,
};

impl Ledger {
    /// The Run's latest receipt, against its worktree as it is now. `None` if it has no receipt.
    pub fn live_report(&self, run: &Run, depth: Depth) -> Result<Option<LiveReport>> {
        let standing = self.standing(&run.id)?;
        Ok(standing.map(|standing| standing.project(&self.observer(run).finding(depth), now())))
    }

    /// How the Run's latest receipt stands in the ledger.
    pub fn standing(&self, run: &Id) -> Result<Option<Standing>> {
        static QUERY: LazyLock<String> = LazyLock::new(|| standing_query("receipt.run_id = ?"));
        self.read_standing(&QUERY, run)
    }

    pub(crate) fn standing_of(&self, receipt: &Id) -> Result<Option<Standing>> {
        static QUERY: LazyLock<String> = LazyLock::new(|| standing_query("receipt.id = ?"));
        self.read_standing(&QUERY, receipt)
    }

    fn read_standing(&self, query: &str, key: &Id) -> Result<Option<Standing>> {
        let mut found = None;
        self.each(query, values![key], |row| {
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
        let policy = self.policy_record(&binding.source_workspace_id, &root, policy)?;
        let mut reruns = Reruns::Harmless;
        for job in &receipt.verifications {
            reruns = reruns.max(match self.rerun_of(&job.job_id)? {
                Some(Rerun::Withdraws(_)) => Reruns::Superseding,
                Some(Rerun::UnderWay) => Reruns::UnderWay,
                None => Reruns::Harmless,
            });
        }
        Ok(Some(Standing::new(receipt, &binding, policy, reruns)))
    }
}

fn standing_query(condition: &str) -> String {
    let blanks = [("binding", template::binding()), ("condition", condition)];
    template::fill(include_str!("../queries/standing.sql"), &blanks)
}

pub(crate) fn damaged_receipt(id: &str, why: &str) -> Error {
    Kind::Internal
        .because(format!(
            "the receipt {} is damaged and will not be served: {why}",
            Value::from(id)
        ))
        .hint("run `stillgreen audit`")
}

pub fn no_receipt(run: &Id) -> Error {
    Kind::NotFound.because(format!("{run} has no receipt yet")).hint("run `stillgreen verify`")
}

/// The live reports of many Runs. One look at a worktree serves all of its Runs.
#[derive(Default)]
pub struct Looks(HashMap<(String, Digest), Finding>);

impl Looks {
    pub fn live_report(&mut self, ledger: &Ledger, run: &Run) -> Result<Option<LiveReport>> {
        let Some(standing) = ledger.standing(&run.id)? else { return Ok(None) };
        let finding = self.0.entry((run.root.clone(), run.root_sha256));
        Ok(Some(standing.project(
            finding.or_insert_with(|| ledger.observer(run).finding(Depth::Cached)),
            now(),
        )))
    }
}
