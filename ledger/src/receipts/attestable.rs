//! Which receipt may be attested, and for which git tree.

use stillgreen_protocol::{CommitId, Digest, Receipt, ReceiptId, TreeId, printable};
use stillgreen_worktree::{Depth, Repository};

use crate::{Error, Job, Kind, Receipts, Result, Run, no_receipt};

pub struct Attestable {
    /// The receipt has passed, or one of its checks has failed.
    pub receipt: Receipt,
    pub jobs: Vec<Job>,
    pub tree: TreeId,
    /// A commit is named only if it has exactly that tree.
    pub commit: Option<CommitId>,
    pub ledger_head: Digest,
}

impl Receipts<'_> {
    /// The Run's receipt, if with every file hashed afresh it still stands.
    pub fn attestable_report(&self, run: &Run) -> Result<Attestable> {
        let report = self.live_report(run, Depth::Fresh)?.ok_or_else(|| no_receipt(&run.id))?;
        if !report.verified() && !report.has_failure() {
            let explanation = self.ledger.explainer().explain(run, report)?;
            return Err(Kind::Precondition
                .because(format!(
                    "only a pass or a failure can be attested, and the report is {}: {}",
                    explanation.report.status, explanation.headline
                ))
                .hint(
                    "run `stillgreen verify`, or name a commit whose tree has passed with --commit",
                ));
        }
        self.attestable(&self.ledger.runs().observer(run).repository()?, &report.receipt.id, "HEAD")
    }

    /// The pass that would let a commit be pushed.
    pub fn attestable_commit(&self, repository: &Repository, revision: &str) -> Result<Attestable> {
        let commit = repository.resolve_commit(revision)?;
        let commit = commit.ok_or_else(|| {
            Kind::NotFound.because(format!("{} is no commit", printable(revision)))
        })?;
        self.attestable(repository, &self.evidence_for(repository, &commit)?.id, &commit)
    }

    fn attestable(
        &self,
        repository: &Repository,
        id: &ReceiptId,
        revision: &str,
    ) -> Result<Attestable> {
        let receipt = self.get(id)?.ok_or_else(Error::bug)?.receipt().clone();
        let row = self.db.first(query!("tested_tree"), values![id])?;
        let (tree, obstacle): (Option<TreeId>, Option<String>) = row.unwrap_or_default();
        let tree = tree.ok_or_else(|| {
            Kind::Precondition
                .because(format!(
                    "no git tree says what was tested: {}",
                    obstacle.unwrap_or_default()
                ))
                .hint("mend that, then run `stillgreen verify`")
        })?;
        let has_the_tree = repository.resolve_tree(revision)?.as_ref() == Some(&tree);
        Ok(Attestable {
            jobs: receipt
                .verifications
                .iter()
                .map(|it| self.ledger.jobs().stored(&it.job_id))
                .collect::<Result<_>>()?,
            commit: repository.resolve_commit(revision)?.filter(|_| has_the_tree),
            ledger_head: self
                .db
                .first(query!("ledger_head"), &[])?
                .expect("a receipt has an event"),
            receipt,
            tree,
        })
    }
}
