//! What has made a receipt stale since it was sealed.

use stillgreen_protocol::{JobState, Reason, Status};
use stillgreen_worktree::Depth;

use super::{ChangedSince, CitedJob, Explanation, VERIFY, some_of};
use crate::{Explainer, Hint, Result, Run, RunState};

impl Explainer<'_> {
    pub(super) fn explain_drift(
        &self,
        run: &Run,
        drift: Reason,
        explanation: &mut Explanation,
    ) -> Result<()> {
        let receipt = &explanation.report.receipt;
        let sealed = &receipt.final_checkpoint;
        let was = match receipt.receipt_status {
            Status::Passed => "the checks passed",
            _ => "the last receipt",
        };
        let mut observer = self.ledger.runs().observer(run);
        let scan = observer.observe(Depth::Cached);
        if let Ok(scan) = &scan
            && scan.parts().manifest_sha256 != sealed.manifest_sha256
            && let Ok(contents) = self
                .ledger
                .checkpoints()
                .contents(&self.ledger.checkpoints().of_run(&run.id, &sealed.id)?)
        {
            let changes = contents.changes_since(run.root(), scan).unwrap_or_default();
            explanation.changed_since = changes.into_iter().map(ChangedSince::from).collect();
        }
        let paths: Vec<&str> = explanation.changed_since.iter().map(|it| &*it.path).collect();
        explanation.next = Some(VERIFY.into());
        explanation.headline = match (drift, scan.map(|it| it.parts())) {
            (Reason::DrydockUnavailable, _) => {
                "the worktree is gone, or another directory has taken its place".into()
            }
            (Reason::BackendDrift, _) => {
                format!("the platform or the runner has changed since {was}")
            }
            (Reason::PermissionDrift, _) => {
                format!("the policy has changed since {was}, or theirs is not the one in force")
            }
            (Reason::VerificationSuperseded, _) => {
                let (headline, note) = self.explain_supersession(&explanation.jobs)?;
                explanation.notes.extend(note);
                headline
            }
            (_, Err(error)) => {
                let error = crate::Error::from(error);
                explanation.next = error.hint.as_ref().map(Hint::to_string);
                format!("the worktree cannot be observed: {}", error.message)
            }
            _ if !paths.is_empty() => format!("{} changed since {was}", some_of(&paths)),
            (_, Ok(now)) if now.manifest_sha256 != sealed.manifest_sha256 => {
                format!("files changed since {was}")
            }
            (Reason::WorkspaceRevisionUnavailable, _) => {
                format!("the Run's base commit has moved since {was}")
            }
            _ if explanation.report.observation.revision_sha256.is_none() => {
                format!("a restore or `run mutate` came after {was}")
            }
            (_, Ok(now)) => {
                let moved = if now.branch_sha256 != sealed.branch_sha256 {
                    "the branch"
                } else if now.head_commit != sealed.head_commit {
                    "HEAD"
                } else {
                    "the index"
                };
                explanation.notes.push(
                    "with `freshness = \"content\"` in stillgreen.toml, this would not count"
                        .into(),
                );
                format!("the content is as tested, but {moved} changed since {was}")
            }
        };
        if drift == Reason::WorkspaceModified
            && explanation.report.observation.revision_sha256.is_none()
        {
            explanation
                .notes
                .extend(self.ledger.checkpoints().timeline(&run.id)?.caution().map(String::from));
        }
        if let Some(revision) = explanation.report.observation.revision_sha256
            && run.state == RunState::Open
            && self.ledger.jobs().has_passed(run, revision)?
        {
            explanation.notes.push("every check has passed on exactly this code before".into());
            explanation.next =
                Some("run `stillgreen verify --reuse`, which need not run them again".into());
        }
        if run.state != RunState::Open {
            explanation.notes.push(format!("the Run is {}; verifying starts a new one", run.state));
        }
        Ok(())
    }

    /// The headline, and where to read more.
    fn explain_supersession(&self, jobs: &[CitedJob]) -> Result<(String, Option<String>)> {
        for CitedJob { job, .. } in jobs {
            let Some(id) = self.ledger.jobs().superseding(&job.id)? else { continue };
            let (since, note) = match self.ledger.jobs().stored(&id)?.state {
                JobState::Failed | JobState::TimedOut => (
                    "has failed since on the same content",
                    Some(format!("see `stillgreen job output {id}`")),
                ),
                _ => ("a later run on the same content has no result, and may have failed", None),
            };
            return Ok((format!("{} passed, but {since}", job.title()), note));
        }
        Ok(("a check passed, but has been run again since".into(), None))
    }
}
