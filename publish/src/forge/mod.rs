//! What publication needs of a forge. Every list is complete, or an error; no write is retried.

mod gitea;
mod settings;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;
pub(crate) use settings::Settings;
use stillgreen_ledger::Result;
use stillgreen_protocol::CommitId;
use stillgreen_worktree::Remote;

pub(crate) struct RepositoryFacts {
    pub id: u64,
    pub full_name: String,
    pub default_branch: String,
    pub is_writable: bool,
}

pub(crate) struct Issue {
    pub title: String,
    pub body: String,
    pub state: String,
}

#[derive(Clone)]
pub(crate) struct Pull {
    pub number: u64,
    pub url: String,
    pub body: String,
    pub frame: PullFrame,
}

/// All that editing a pull request's body must leave as it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PullFrame {
    pub author: u64,
    pub title: String,
    pub is_open: bool,
    pub base: String,
    pub branch: String,
    pub head: String,
    /// The ids of the base's repository and of the branch's.
    pub repositories: [i64; 2],
    pub labels: BTreeSet<u64>,
    pub assignees: BTreeSet<u64>,
    pub milestone: Option<u64>,
}

pub(crate) struct Comment {
    pub id: u64,
    pub author: u64,
    pub body: String,
    pub url: String,
}

/// One repository on a forge, as one user.
pub(crate) trait Forge {
    fn actor(&self) -> Result<u64>;
    fn version(&self) -> Result<String>;
    fn repository(&self) -> Result<RepositoryFacts>;
    fn remote(&self) -> Remote;
    fn issue(&self, number: u64) -> Result<Issue>;
    fn branch(&self, name: &str) -> Result<Option<CommitId>>;
    /// Lists the pull requests into `base`, both open and closed.
    fn pulls_into(&self, base: &str) -> Result<Vec<Pull>>;
    fn pull(&self, number: u64) -> Result<Pull>;
    fn pull_commits(&self, number: u64) -> Result<BTreeSet<String>>;
    /// A renamed file counts under both of its names.
    fn pull_paths(&self, number: u64) -> Result<BTreeSet<String>>;
    fn comments(&self, pull: u64) -> Result<Vec<Comment>>;
    /// Everything that editing a comment could change, in the form that the comparison reads.
    fn discussion(&self, issue: u64, pull: u64) -> Result<Value>;
    /// The same, once the forge's own background work on it has ended.
    fn quiet_discussion(&self, issue: u64, pull: u64) -> Result<Value>;

    fn create_pull(&self, base: &str, branch: &str, title: &str, body: &str) -> Result<()>;
    fn set_pull_body(&self, number: u64, body: &str) -> Result<()>;
    fn create_comment(&self, pull: u64, body: &str) -> Result<()>;
    fn set_comment_body(&self, id: u64, body: &str) -> Result<()>;

    /// Every answer that was read since the last call.
    fn take_reads(&self) -> Vec<Value>;
}

pub(crate) fn connect(settings: &Settings, repository: &str) -> Result<Box<dyn Forge>> {
    Ok(Box::new(gitea::Gitea::new(settings, repository)?))
}
