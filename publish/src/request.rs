//! What a user asks to have planned, on the command line or over HTTP.

use serde::Deserialize;
use stillgreen_ledger::{Error, Kind, Ledger, Result, environment_secrets};
use stillgreen_protocol::{CommitId, Timeout, words};
use stillgreen_worktree::Repository;

use crate::forge::Settings;

words! {
    PlanKind {
        /// A push, then a new pull request.
        Deliver = "deliver",
        Push = "push",
        PrPatch = "pr-patch",
        Comment = "comment",
        Correction = "correction",
    }
}

#[derive(Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PlanRequest {
    /// deliver (a push, then a pull request), push, pr-patch, comment or correction
    pub kind: PlanKind,
    /// The Issue that the work is for [default: the one last planned for on this branch]
    pub issue: Option<u64>,
    /// The pull request's title [default: the only commit's subject, or else the Issue's title]
    pub title: Option<String>,
    /// The pull request's body, or the comment's summary
    pub body: Option<String>,
    /// End the body with `Refs #N` in place of `Closes #N`
    #[serde(default)]
    pub no_close: bool,
    /// The id of the comment to correct
    pub comment: Option<u64>,
    /// The commit to publish [default: HEAD]
    pub commit: Option<String>,
    /// The branch on the forge [default: the current one]
    pub branch: Option<String>,
    /// The branch to merge into [default: the repository's default]
    pub base: Option<String>,
    /// The repository on the forge [default: from the git remote]
    pub repository: Option<String>,
    /// How long to hold the branch and the Issue [default: 24h]
    #[schema(value_type = Option<String>)]
    pub lease: Option<Timeout>,
}

impl PlanRequest {
    pub(crate) fn text(&self, settings: &Settings) -> Result<String> {
        let unused = [
            ("--title", self.title.is_some() && self.kind != PlanKind::Deliver),
            ("--body", self.body.is_some() && self.kind == PlanKind::Push),
            ("--comment", self.comment.is_some() && self.kind != PlanKind::Correction),
        ];
        if let Some((option, _)) = unused.into_iter().find(|it| it.1) {
            return Err(Kind::Invalid
                .because(format!("a {} has no use for {option}", self.kind))
                .hint("leave it out"));
        }
        if self.body.is_none() && !matches!(self.kind, PlanKind::Deliver | PlanKind::Push) {
            return Err(Kind::Invalid
                .because(format!("a {} needs a text", self.kind))
                .hint("give --body"));
        }

        if [&self.title, &self.body]
            .into_iter()
            .flatten()
            .any(|it| environment_secrets().redact(it) != *it || settings.without_token(it) != *it)
        {
            return Err(Kind::Invalid
                .because("the title or the body holds a credential")
                .hint("take it out"));
        }
        Ok(self
            .body
            .as_deref()
            .unwrap_or_default()
            .trim_start_matches('\u{feff}')
            .replace("\r\n", "\n"))
    }
}

/// What a request names, with its defaults filled in.
pub(crate) struct Place {
    /// The repository's name has the form `owner/name`.
    pub name: String,
    pub branch: String,
    pub issue: u64,
    pub head: CommitId,
}

impl Place {
    pub(crate) fn of(
        request: &PlanRequest,
        ledger: &Ledger,
        repository: &Repository,
        settings: &Settings,
    ) -> Result<Self> {
        let name = request
            .repository
            .clone()
            .or(repository.push_url()?.and_then(|it| settings.repository_in(&it)));
        let name = name.ok_or_else(|| {
            missing(
                "no git remote names a repository on the forge's host",
                "--repository OWNER/NAME",
            )
        })?;
        let branch = request
            .branch
            .clone()
            .or(repository.branch()?)
            .ok_or_else(|| missing("HEAD is on no branch", "--branch"))?;
        let issue = request
            .issue
            .or(ledger.publications().last_planned_issue(&repository.root, &branch)?)
            .filter(|it| *it > 0);
        let issue = issue.ok_or_else(|| missing("a publication is for an Issue", "--issue N"))?;
        let head = repository.resolve_commit(request.commit.as_deref().unwrap_or("HEAD"))?;
        let head =
            head.ok_or_else(|| missing("there is no such commit", "another with --commit"))?;
        Ok(Self { name, branch, issue, head })
    }
}

pub(crate) fn missing(what: &str, option: &str) -> Error {
    Kind::Invalid.because(what).hint(format!("give {option}"))
}
