//! The evidence for a commit: a pass on exactly its tree. Pushes and publications both rest on it.

use serde::{Deserialize, Serialize};
use stillgreen_protocol::{CheckpointId, CommitId, Digest, ReceiptId, RunId, Status, WorkspaceId};
use stillgreen_worktree::{Difference, Repository};

use crate::{
    BACKEND, Kind, Receipts, Result, backend_generation, policy::name_of_policy_in_force, some_of,
    verdict_in_words, workspace_id,
};

const VERIFY: &str =
    "check that commit out with nothing else in the worktree, and run `stillgreen verify`";

const KEEP_OR_UNTRACK: &str = "commit what the checks write; \
    or stop tracking it with `git rm --cached`, \
    add it to .gitignore, commit that and run `stillgreen verify`";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CommitEvidence {
    pub id: ReceiptId,
    pub receipt_sha256: Digest,
    /// The link of the receipt's event.
    pub chain_sha256: Digest,
}

#[derive(Deserialize)]
struct Latest {
    run_id: RunId,
    receipt_status: Status,
    final_checkpoint_id: CheckpointId,
    obstacle: Option<String>,
}

impl Receipts<'_> {
    /// `object` is a commit, or a tag that leads to one.
    pub fn evidence_for(
        &self,
        repository: &Repository,
        object: &CommitId,
    ) -> Result<CommitEvidence> {
        let refusal = |why: &str| {
            Kind::Precondition.because(format!("there is no evidence for {object:.12}: {why}"))
        };
        let tree = repository
            .resolve_tree(object)?
            .ok_or_else(|| refusal("it is no commit of this repository"))?;
        let workspace = workspace_id(repository);
        let upstream = repository.upstream_policy()?;
        let mut objection = None;
        for (id, receipt_sha256, chain_sha256, has_failed_since) in
            self.db.all(query!("passes_on_tree"), values![&tree, &workspace])?
        {
            let candidate = CommitEvidence { id, receipt_sha256, chain_sha256 };
            let Some(sealed) = self.get(&candidate.id)? else { continue };
            let binding = &sealed.receipt().binding;
            let (why, hint) = if self
                .ledger
                .policies()
                .checks(binding.capability_generation_sha256)?
                .is_empty()
            {
                let hint =
                    "run `stillgreen init`, commit stillgreen.toml, and run `stillgreen verify`";
                ("its tree passed only an ad hoc command, under no policy".into(), hint)
            } else if has_failed_since || sealed.is_superseded() {
                let why = "its tree passed, but a check has failed on it since, or was interrupted";
                (why.into(), "fix that, and run `stillgreen verify`")
            } else if *binding.backend == *BACKEND
                && binding.backend_generation_sha256 != backend_generation()
            {
                ("its tree passed on another platform, or under an older runner".into(), VERIFY)
            } else if !sealed.policy().counts(upstream.map(|it| it.digest()).as_ref()) {
                let upstream = upstream.filter(|it| sealed.policy().follows(&it.branch));
                let in_force = name_of_policy_in_force(upstream);
                (format!("its tree passed, but under another policy than {in_force}"), VERIFY)
            } else {
                return Ok(candidate);
            };
            objection.get_or_insert(refusal(&why).hint(hint));
        }
        Err(match objection {
            Some(objection) => objection,
            None => {
                let (why, hint) = self.why_untested(repository, &workspace, object)?;
                refusal(&why).hint(hint)
            }
        })
    }

    /// The cause and the next step. It goes by the latest receipt, this worktree's before any
    /// other's.
    fn why_untested(
        &self,
        repository: &Repository,
        workspace: &WorkspaceId,
        object: &CommitId,
    ) -> Result<(String, &'static str)> {
        let Some(latest) = self.db.first::<Latest>(
            query!("latest_in_workspace"),
            values![workspace, repository.root.to_str()],
        )?
        else {
            return Ok(("nothing has been verified in this repository".into(), VERIFY));
        };
        if latest.receipt_status != Status::Passed {
            let has_failure =
                self.latest(&latest.run_id)?.is_some_and(|it| it.receipt().has_failure());
            let verdict = verdict_in_words(latest.receipt_status, has_failure);
            return Ok((format!("the latest receipt is {verdict}"), VERIFY));
        }
        if let Some(obstacle) = latest.obstacle {
            return Ok((format!("when the checks passed, {obstacle}"), VERIFY));
        }
        let contents = self.ledger.checkpoints().contents(
            &self.ledger.checkpoints().of_run(&latest.run_id, &latest.final_checkpoint_id)?,
        );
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
        let colon = if described.is_empty() { "" } else { ": " };
        let why = format!("it is not what passed{colon}{}", some_of(&described));

        let written = self.last_written_by_checks(&latest.run_id)?;
        let mut paths: Vec<String> = differences.iter().map(|(path, _)| path.to_string()).collect();
        paths.retain(|path| written.contains(path));
        Ok(match paths.is_empty() {
            true => (why, VERIFY),
            false => (format!("{why}; the checks changed {}", some_of(&paths)), KEEP_OR_UNTRACK),
        })
    }

    /// The files that changed under the Run's last jobs: two rounds of as many checks as can be.
    fn last_written_by_checks(&self, run: &RunId) -> Result<Vec<String>> {
        self.db.all(query!("files_written_by_last_jobs"), values![run])
    }
}
