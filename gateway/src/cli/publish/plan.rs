//! The arguments of `publish plan`.

use std::{io::Read, path::PathBuf};

use stillgreen_ledger::{Result, files::unreadable};
use stillgreen_protocol::Timeout;
use stillgreen_publish::{PlanKind, PlanRequest};

use crate::cli::words::one_of;

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// What to plan; deliver is a push, then a pull request
    #[arg(value_parser = one_of::<PlanKind>())]
    kind: PlanKind,
    /// The Issue that the work is for [default: the one last planned for on this branch]
    #[arg(long, value_name = "N")]
    issue: Option<u64>,
    /// The pull request's title [default: the only commit's subject, or else the Issue's title]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    title: Option<String>,
    /// The pull request's body, or the comment's summary
    #[arg(long, value_name = "TEXT", alias = "summary", allow_hyphen_values = true)]
    body: Option<String>,
    /// Take the body from a file
    #[arg(long, value_name = "FILE", conflicts_with = "body")]
    body_file: Option<PathBuf>,
    /// End the body with `Refs #N` in place of `Closes #N`
    #[arg(long)]
    no_close: bool,
    /// The id of the comment to correct
    #[arg(long, value_name = "ID")]
    comment: Option<u64>,
    /// The commit to publish [default: HEAD]
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
    /// The branch on the forge [default: the current one]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// The branch to merge into [default: the repository's default]
    #[arg(long, value_name = "NAME")]
    base: Option<String>,
    /// The repository on the forge [default: from the git remote]
    #[arg(long, value_name = "OWNER/NAME")]
    repository: Option<String>,
    /// How long to hold the branch and the Issue [default: 24h]
    #[arg(long, value_name = "DURATION")]
    lease: Option<Timeout>,
}

impl Arguments {
    pub(super) fn into_request(self) -> Result<PlanRequest> {
        Ok(PlanRequest {
            body: self.body_file.map(read_body).transpose()?.or(self.body),
            kind: self.kind,
            issue: self.issue,
            title: self.title,
            no_close: self.no_close,
            comment: self.comment,
            commit: self.commit,
            branch: self.branch,
            base: self.base,
            repository: self.repository,
            lease: self.lease,
        })
    }
}

/// Reading a little past an intent's limit is enough to have it refused.
fn read_body(path: PathBuf) -> Result<String> {
    let mut text = String::new();
    std::fs::File::open(&path)
        .and_then(|it| it.take(1 << 20).read_to_string(&mut text))
        .map_err(|error| unreadable(&path, error))?;
    Ok(text)
}
