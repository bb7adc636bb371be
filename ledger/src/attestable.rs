//! Which receipt may be attested, and for which git tree.

use stillgreen_protocol::{CommitId, Digest, Id, Receipt, printable};
use stillgreen_worktree::{Depth, Repository};

use crate::{Job, Kind, Ledger, Result, Run, no_receipt};

pub struct Attestable {
    /// It has passed, or one of its checks has failed.
    pub receipt: Receipt,
    pub jobs: Vec<Job>,
    pub tree: CommitId,
    /// Only a commit that has exactly that tree.
    pub commit: Option<CommitId>,
    pub ledger_head: Digest,
}

impl Ledger {
    /// The Run's receipt, if with every file hashed afresh it still stands.
    pub fn attestable_report(&self, run: &Run) -> Result<Attestable> {
        let report = self.live_report(run, Depth::Fresh)?.ok_or_else(|| no_receipt(&run.id))?;
        if !report.verified() && !report.has_failure() {
            let account = self.account(run, report)?;
            return Err(Kind::Precondition
                .because(format!(
                    "only a pass or a failure can be attested, and the report is {}: {}",
                    account.report.status, account.headline
                ))
                .hint(
                    "run `stillgreen verify`, or name a commit whose tree has passed with --commit",
                ));
        }
        self.attestable(&self.observer(run).repository()?, &report.receipt.id, "HEAD")
    }

    /// The pass that would let a commit be pushed.
    pub fn attestable_commit(&self, repository: &Repository, revision: &str) -> Result<Attestable> {
        let commit = repository.resolve(revision, "commit")?;
        let commit = commit.ok_or_else(|| {
            Kind::NotFound.because(format!("{} is no commit", printable(revision)))
        })?;
        self.attestable(repository, &self.adopt_evidence(repository, &commit)?.id, &commit)
    }

    fn attestable(&self, repository: &Repository, id: &Id, revision: &str) -> Result<Attestable> {
        let receipt = self.standing_of(id)?.ok_or_else(|| no_receipt(id))?.receipt().clone();
        let row = self.first(
            "SELECT tested_tree, obstacle FROM receipt_trees WHERE receipt_id = ?",
            values![id],
        )?;
        let (tree, obstacle): (Option<CommitId>, Option<String>) = row.unwrap_or_default();
        let tree = tree.ok_or_else(|| {
            Kind::Precondition
                .because(format!(
                    "no git tree says what was tested: {}",
                    obstacle.unwrap_or_default()
                ))
                .hint("mend that, then run `stillgreen verify`")
        })?;
        let has_the_tree = repository.resolve(revision, "tree")?.as_ref() == Some(&tree);
        Ok(Attestable {
            jobs: receipt
                .verifications
                .iter()
                .map(|it| self.job(&it.job_id))
                .collect::<Result<_>>()?,
            commit: repository.resolve(revision, "commit")?.filter(|_| has_the_tree),
            ledger_head: self
                .first("SELECT chain_sha256 FROM events ORDER BY position DESC LIMIT 1", &[])?
                .expect("a receipt has an event"),
            receipt,
            tree,
        })
    }
}
