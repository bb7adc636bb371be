//! Gitea behind the [`Forge`] trait, with its peculiarities.

mod client;

use std::{collections::BTreeSet, time::Duration};

use client::{Client, typed};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use stillgreen_ledger::{Kind, Result};
use stillgreen_protocol::{CommitId, publication::Intent, query_value};
use stillgreen_worktree::Remote;

use super::{Comment, Forge, Issue, Pull, PullFrame, RepositoryFacts, Settings};

/// After a push, events and `mergeable` follow within about two seconds.
const QUIET_TIME: Duration = Duration::from_millis(2500);
const QUIET_ROUNDS: usize = 6;

pub(super) struct Gitea {
    client: Client,
    name: String,
}

#[derive(Deserialize)]
struct Numbered {
    id: u64,
}

#[derive(Deserialize)]
struct Side {
    #[serde(rename = "ref")]
    branch: String,
    sha: String,
    repo_id: i64,
}

#[derive(Deserialize)]
struct RawPull {
    number: u64,
    html_url: String,
    /// A deleted user has the id -1.
    user: Value,
    title: String,
    body: String,
    state: String,
    base: Side,
    head: Side,
    labels: Option<Vec<Numbered>>,
    assignees: Option<Vec<Numbered>>,
    milestone: Option<Numbered>,
}

impl From<RawPull> for Pull {
    fn from(it: RawPull) -> Self {
        let ids =
            |list: Option<Vec<Numbered>>| list.into_iter().flatten().map(|it| it.id).collect();
        let frame = PullFrame {
            author: it.user["id"].as_u64().unwrap_or(0),
            title: it.title,
            is_open: it.state == "open",
            repositories: [it.base.repo_id, it.head.repo_id],
            base: it.base.branch,
            branch: it.head.branch,
            head: it.head.sha,
            labels: ids(it.labels),
            assignees: ids(it.assignees),
            milestone: it.milestone.map(|it| it.id),
        };
        Self { number: it.number, url: it.html_url, body: it.body, frame }
    }
}

impl Gitea {
    pub(super) fn new(settings: &Settings, name: &str) -> Result<Self> {
        Intent::check_target(name)?;
        Ok(Self { client: Client::new(settings)?, name: name.into() })
    }

    fn path(&self, rest: impl std::fmt::Display) -> String {
        format!("repos/{}{rest}", self.name)
    }

    /// Reads one field of an answer.
    fn field<T: serde::de::DeserializeOwned>(&self, path: &str, pointer: &str) -> Result<T> {
        typed(path, self.client.get::<Value>(path)?.pointer(pointer).cloned().unwrap_or_default())
    }
}

impl Forge for Gitea {
    fn actor(&self) -> Result<u64> {
        self.field("user", "/id")
    }

    fn version(&self) -> Result<String> {
        self.field("version", "/version")
    }

    fn repository(&self) -> Result<RepositoryFacts> {
        let it: Value = self.client.get(&self.path(""))?;
        let (id, full_name, default_branch) =
            typed(&self.name, json!([it["id"], it["full_name"], it["default_branch"]]))?;
        Ok(RepositoryFacts {
            id,
            full_name,
            default_branch,
            is_writable: it["permissions"]["push"] == true && it["archived"] == false,
        })
    }

    fn remote(&self) -> Remote {
        let settings = &self.client.settings;
        Remote {
            url: format!("{}/{}.git", settings.origin(), self.name),
            authorization: format!("Authorization: token {}", settings.token),
            is_loopback: settings.is_loopback(),
            timeout_seconds: settings.timeout.as_secs().max(1),
        }
    }

    fn issue(&self, number: u64) -> Result<Issue> {
        let it: Value = self.client.get(&self.path(format_args!("/issues/{number}")))?;
        if !it["pull_request"].is_null() {
            return Err(Kind::Invalid
                .because(format!("#{number} is a pull request"))
                .hint("give the number of the Issue that it is for"));
        }
        let (title, body, state) =
            typed("the Issue", json!([it["title"], it["body"], it["state"]]))?;
        Ok(Issue { title, body, state })
    }

    /// `/git/refs` would match by prefix.
    fn branch(&self, name: &str) -> Result<Option<CommitId>> {
        let segments: Vec<String> = name.split('/').map(query_value).collect();
        match self.field(&self.path(format_args!("/branches/{}", segments.join("/"))), "/commit/id")
        {
            Err(error) if error.kind == Kind::NotFound => Ok(None),
            tip => tip.map(Some),
        }
    }

    /// The lookup by base and head can give an old closed one, and `head=` is ignored.
    fn pulls_into(&self, base: &str) -> Result<Vec<Pull>> {
        let path = self
            .path(format_args!("/pulls?state=all&sort=oldest&base_branch={}", query_value(base)));
        Ok(self
            .client
            .paged_list::<RawPull>(&path, "number")?
            .into_iter()
            .map(Pull::from)
            .collect())
    }

    fn pull(&self, number: u64) -> Result<Pull> {
        self.client.get::<RawPull>(&self.path(format_args!("/pulls/{number}"))).map(Pull::from)
    }

    fn pull_commits(&self, number: u64) -> Result<BTreeSet<String>> {
        let path =
            self.path(format_args!("/pulls/{number}/commits?files=false&verification=false"));
        typed(
            &path,
            self.client
                .paged_list::<Value>(&path, "sha")?
                .iter()
                .map(|it| it["sha"].clone())
                .collect(),
        )
    }

    fn pull_paths(&self, number: u64) -> Result<BTreeSet<String>> {
        let path = self.path(format_args!("/pulls/{number}/files?whitespace=show-all"));
        let files = self.client.paged_list::<Value>(&path, "filename")?;
        let old_names = files
            .iter()
            .filter(|it| it["status"] == "renamed")
            .map(|it| it["previous_filename"].clone());
        typed(&path, files.iter().map(|it| it["filename"].clone()).chain(old_names).collect())
    }

    fn comments(&self, pull: u64) -> Result<Vec<Comment>> {
        let path = self.path(format_args!("/issues/{pull}/comments"));
        let comments = self.client.whole_list(&path)?.into_iter().map(|it| {
            let (id, body, url) = typed(&path, json!([it["id"], it["body"], it["html_url"]]))?;
            Ok(Comment { id, author: it["user"]["id"].as_u64().unwrap_or(0), body, url })
        });
        comments.collect()
    }

    /// A timeline is filtered after it is paged, so only an unpaged one can be known to be whole.
    fn discussion(&self, issue: u64, pull: u64) -> Result<Value> {
        let one = |rest: String| self.client.get::<Value>(&self.path(rest));
        let list = |rest: String| self.client.whole_list(&self.path(rest));
        // Their count includes other users' pending reviews, so it proves nothing.
        let reviews = one(format!("/pulls/{pull}/reviews"))?;
        let inline = reviews.as_array().into_iter().flatten().filter_map(|it| it["id"].as_u64());
        let inline = inline
            .map(|id| one(format!("/pulls/{pull}/reviews/{id}/comments")))
            .collect::<Result<Vec<_>>>()?;
        Ok(json!({
            "repository": one(String::new())?,
            "source_issue": one(format!("/issues/{issue}"))?,
            "source_issue_timeline": list(format!("/issues/{issue}/timeline"))?,
            "pull": one(format!("/pulls/{pull}"))?,
            "pull_comments": list(format!("/issues/{pull}/comments"))?,
            "pull_timeline": list(format!("/issues/{pull}/timeline"))?,
            "reviews": reviews,
            "inline_comments": inline,
        }))
    }

    fn quiet_discussion(&self, issue: u64, pull: u64) -> Result<Value> {
        let mut last = self.discussion(issue, pull)?;
        for _ in 0..QUIET_ROUNDS {
            std::thread::sleep(QUIET_TIME);
            if std::mem::replace(&mut last, self.discussion(issue, pull)?) == last {
                return Ok(last);
            }
        }
        Err(Kind::Unavailable
            .because("the pull request or its Issue kept changing")
            .hint("approve it again once they are quiet"))
    }

    fn create_pull(&self, base: &str, branch: &str, title: &str, body: &str) -> Result<()> {
        self.client.write(
            Method::POST,
            &self.path("/pulls"),
            json!({"base": base, "head": branch, "title": title, "body": body}),
        )
    }

    /// Any other field, even an empty list, would change more than the body.
    fn set_pull_body(&self, number: u64, body: &str) -> Result<()> {
        self.client.write(
            Method::PATCH,
            &self.path(format_args!("/pulls/{number}")),
            json!({"body": body}),
        )
    }

    fn create_comment(&self, pull: u64, body: &str) -> Result<()> {
        self.client.write(
            Method::POST,
            &self.path(format_args!("/issues/{pull}/comments")),
            json!({"body": body}),
        )
    }

    fn set_comment_body(&self, id: u64, body: &str) -> Result<()> {
        self.client.write(
            Method::PATCH,
            &self.path(format_args!("/issues/comments/{id}")),
            json!({"body": body}),
        )
    }

    fn take_reads(&self) -> Vec<Value> {
        self.client.reads.take()
    }
}
