//! What has made a receipt stale since it was sealed.

use stillgreen_protocol::{JobState, Reason, Status};
use stillgreen_worktree::Depth;

use super::{Account, ChangedSince, CitedJob, VERIFY, some_of};
use crate::{Ledger, Result, Run, RunState};

impl Ledger {
    pub(super) fn explain_drift(
        &self,
        run: &Run,
        drift: Reason,
        account: &mut Account,
    ) -> Result<()> {
        let receipt = &account.report.receipt;
        let sealed = &receipt.final_checkpoint;
        let was = match receipt.receipt_status {
            Status::Passed => "the checks passed",
            _ => "the last receipt",
        };
        let mut observer = self.observer(run);
        let survey = observer.observe(Depth::Cached);
        if let Ok(survey) = &survey
            && survey.parts().manifest_sha256 != sealed.manifest_sha256
            && let Ok(contents) = self.contents(&self.checkpoint(&run.id, &sealed.id)?)
        {
            let changes = contents.changes_since(run.root(), survey).unwrap_or_default();
            account.changed_since = changes.into_iter().map(ChangedSince::from).collect();
        }
        let paths: Vec<&str> = account.changed_since.iter().map(|it| &*it.path).collect();
        account.next = Some(VERIFY.into());
        account.headline = match (drift, survey.map(|it| it.parts())) {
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
                let (headline, note) = self.explain_supersession(&account.jobs)?;
                account.notes.extend(note);
                headline
            }
            (_, Err(error)) => {
                let error = crate::Error::from(error);
                account.next = error.hint;
                format!("the worktree cannot be observed: {}", error.message)
            }
            _ if !paths.is_empty() => format!("{} changed since {was}", some_of(&paths)),
            (_, Ok(now)) if now.manifest_sha256 != sealed.manifest_sha256 => {
                format!("files changed since {was}")
            }
            (Reason::WorkspaceRevisionUnavailable, _) => {
                format!("the Run's base commit has moved since {was}")
            }
            _ if account.report.observation.revision_sha256.is_none() => {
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
                account.notes.push(
                    "with `freshness = \"content\"` in stillgreen.toml, this would not count"
                        .into(),
                );
                format!("the content is as tested, but {moved} changed since {was}")
            }
        };
        if drift == Reason::WorkspaceModified
            && account.report.observation.revision_sha256.is_none()
        {
            account.notes.extend(self.timeline(&run.id)?.caution().map(String::from));
        }
        if let Some(revision) = account.report.observation.revision_sha256
            && run.state == RunState::Open
            && self.has_passed(run, revision)?
        {
            account.notes.push("every check has passed on exactly this code before".into());
            account.next =
                Some("run `stillgreen verify --reuse`, which need not run them again".into());
        }
        if run.state != RunState::Open {
            account.notes.push(format!("the Run is {}; verifying starts a new one", run.state));
        }
        Ok(())
    }

    /// The headline, and where to read more.
    fn explain_supersession(&self, jobs: &[CitedJob]) -> Result<(String, Option<String>)> {
        for CitedJob { job, .. } in jobs {
            let Some(id) = self.superseding_job(&job.id)? else { continue };
            let (since, note) = match self.job(&id)?.state {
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
