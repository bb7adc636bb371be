//! The evidence for a commit: a pass on exactly its tree. Pushes and publications both rest on it.

use serde::{Deserialize, Serialize};
use stillgreen_protocol::{CommitId, Digest, Id, Status};
use stillgreen_worktree::{Difference, Repository};

use crate::{Kind, Ledger, Result, account::some_of, workspace_id};

const VERIFY: &str =
    "check that commit out with nothing else in the worktree, and run `stillgreen verify`";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Adopted {
    pub id: Id,
    pub receipt_sha256: Digest,
    /// The link of the receipt's event.
    pub chain_sha256: Digest,
}

#[derive(Deserialize)]
struct Latest {
    run_id: Id,
    receipt_status: Status,
    final_checkpoint_id: Id,
    obstacle: Option<String>,
}

impl Ledger {
    /// `object` is a commit, or a tag that leads to one.
    pub fn adopt_evidence(&self, repository: &Repository, object: &CommitId) -> Result<Adopted> {
        let refusal = |why: &str| {
            Kind::Precondition.because(format!("there is no evidence for {object:.12}: {why}"))
        };
        let tree = repository
            .resolve(object, "tree")?
            .ok_or_else(|| refusal("it is no commit of this repository"))?;
        let workspace = workspace_id(repository);
        let mut objection = None;
        for (id, receipt_sha256, chain_sha256, has_failed_since) in
            self.all(include_str!("../queries/passes_on_tree.sql"), values![&tree, &workspace])?
        {
            let candidate = Adopted { id, receipt_sha256, chain_sha256 };
            let Some(standing) = self.standing_of(&candidate.id)? else { continue };
            if self
                .policy_checks(standing.receipt().binding.capability_generation_sha256)?
                .is_empty()
            {
                let hint =
                    "run `stillgreen init`, commit stillgreen.toml, and run `stillgreen verify`";
                objection.get_or_insert(
                    refusal("its tree passed only an ad hoc command, under no policy").hint(hint),
                );
            } else if has_failed_since || standing.is_superseded() {
                objection.get_or_insert(
                    refusal("its tree passed, but a check has failed on it since")
                        .hint("fix that, and run `stillgreen verify`"),
                );
            } else {
                return Ok(candidate);
            }
        }
        Err(match objection {
            Some(objection) => objection,
            None => refusal(&self.why_untested(repository, &workspace, object)?).hint(VERIFY),
        })
    }

    /// Goes by the latest receipt, this worktree's before any other's.
    fn why_untested(
        &self,
        repository: &Repository,
        workspace: &Id,
        object: &CommitId,
    ) -> Result<String> {
        let query = "SELECT receipt.run_id, receipt_status, final_checkpoint_id, obstacle FROM latest_receipts AS receipt
            JOIN runs ON runs.id = receipt.run_id JOIN receipt_trees ON receipt_id = receipt.id
            WHERE workspace_id = ? ORDER BY root = ? DESC, receipt.created_at DESC LIMIT 1";
        let Some(latest) =
            self.first::<Latest>(query, values![workspace, repository.root.to_str()])?
        else {
            return Ok("nothing has been verified in this repository".into());
        };
        if latest.receipt_status != Status::Passed {
            return Ok(format!("the latest receipt is {}", latest.receipt_status));
        }
        if let Some(obstacle) = latest.obstacle {
            return Ok(format!("when the checks passed, {obstacle}"));
        }
        let contents =
            self.contents(&self.checkpoint(&latest.run_id, &latest.final_checkpoint_id)?);
        let differences = contents
            .and_then(|it| Ok(it.differences_to_commit(repository, object)?))
            .unwrap_or_default();
        let described: Vec<String> = differences
            .iter()
            .map(|(path, difference)| match difference {
                Difference::Added => format!("it adds {path}"),
                Difference::Modified => format!("its {path} differs"),
                _ => format!("it leaves out {path}"),
            })
            .collect();
        Ok(format!(
            "it is not what passed{}{}",
            if described.is_empty() { "" } else { ": " },
            some_of(&described)
        ))
    }
}
