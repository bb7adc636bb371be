//! Proves from two readbacks that one comment changed as planned, and nothing else did.
//!
//! It works out what the second readback must be, and compares the two whole. So a change that no
//! one foresaw fails, as does a missing field or a repeated record.

use std::collections::HashSet;

use serde_json::Value;

use crate::{Invalid, Time};

/// The versions of Gitea on which the neutralization has been observed.
const OBSERVED_VERSIONS: [&str; 2] = ["1.25.5", "1.27.3"];

const COMMENT: &[&str] = &["id", "user", "body", "created_at", "updated_at"];
const EVENT: &[&str] = &[
    "id",
    "type",
    "user",
    "body",
    "created_at",
    "updated_at",
    "ref_action",
    "ref_comment",
    "ref_issue",
];
const DISCUSSION: &[&str] = &[
    "id",
    "number",
    "user",
    "title",
    "body",
    "state",
    "labels",
    "assignees",
    "milestone",
    "comments",
    "updated_at",
];

words! {
    #[derive(Default)]
    TimelineProfile {
        /// The Issue's timeline must not change at all.
        #[default]
        Strict = "strict",
        /// The reference that the old comment made to the Issue may be withdrawn.
        Neutralization = "observed-comment-ref-neutralization",
    }
}

impl TimelineProfile {
    pub fn check_version(self, version: Option<&str>) -> Result<(), Invalid> {
        require!(
            self == Self::Strict || version.is_some_and(|it| OBSERVED_VERSIONS.contains(&it)),
            "the profile {self} needs the provider version {}",
            OBSERVED_VERSIONS.join(" or ")
        );
        Ok(())
    }
}

pub struct CommentEdit<'a> {
    pub comment_id: u64,
    pub actor_id: u64,
    pub old_body: &'a str,
    pub new_body: &'a str,
}

impl CommentEdit<'_> {
    /// Whether the edit can start from this readback.
    pub fn check_baseline(&self, before: &Value) -> Result<(), Invalid> {
        self.comment(&normalised(before)?, self.old_body).map(drop)
    }

    pub fn verify(
        &self,
        before: &Value,
        after: &Value,
        profile: TimelineProfile,
    ) -> Result<(), Invalid> {
        let (mut expected, after) = (normalised(before)?, normalised(after)?);
        self.comment(&expected, self.old_body)?;
        let edited = self.comment(&after, self.new_body)?;
        let edit = |comment: &mut Value| {
            comment["body"] = self.new_body.into();
            advance(comment, edited)
        };
        for list in ["pull_comments", "pull_timeline"] {
            records_mut(&mut expected[list])
                .filter(|it| it["id"] == self.comment_id)
                .try_for_each(edit)?;
        }
        if profile == TimelineProfile::Neutralization {
            for event in records_mut(&mut expected["source_issue_timeline"])
                .filter(|it| is_link(it, self.comment_id))
            {
                let Some(now) =
                    records(&after["source_issue_timeline"]).find(|it| it["id"] == event["id"])
                else {
                    continue;
                };
                if now["ref_action"] != "neutered" {
                    continue;
                }
                if event["ref_action"] == "none" {
                    event["ref_action"] = "neutered".into();
                    advance(event, now)?;
                }
                event["ref_comment"] = edited.clone();
            }
        }
        first_difference(&expected, &after).map_or(Ok(()), |place| {
            Err(Invalid(format!(
                "{} changed, which the profile {profile} does not allow",
                &place[1..]
            )))
        })
    }

    fn comment<'a>(&self, readback: &'a Value, body: &str) -> Result<&'a Value, Invalid> {
        let id = self.comment_id;
        let comment = records(&readback["pull_comments"]).find(|it| it["id"] == id);
        let comment =
            comment.ok_or_else(|| Invalid(format!("the pull request has no comment {id}")))?;
        require!(comment["user"] == self.actor_id, "comment {id} is another user's");
        require!(comment["body"] == body, "comment {id} does not have the expected body");
        Ok(comment)
    }
}

pub fn comment_body(readback: &Value, comment: u64) -> Option<&str> {
    records(&readback["pull_comments"]).find(|it| it["id"] == comment)?["body"].as_str()
}

/// Whether editing a comment will change the Issue's timeline.
pub fn links_to_comment(readback: &Value, comment: u64) -> bool {
    records(&readback["source_issue_timeline"]).any(|it| is_link(it, comment))
}

fn is_link(event: &Value, comment: u64) -> bool {
    event["type"] == "comment_ref" && event["ref_comment"]["id"] == comment
}

fn advance(record: &mut Value, later: &Value) -> Result<(), Invalid> {
    let time = |it: &Value| it["updated_at"].as_str().unwrap_or_default().parse::<Time>();
    require!(time(record)? <= time(later)?, "the updated_at of record {} went back", later["id"]);
    record["updated_at"] = later["updated_at"].clone();
    Ok(())
}

fn records(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten().filter(|it| !it.is_null())
}

fn records_mut(list: &mut Value) -> impl Iterator<Item = &mut Value> {
    list.as_array_mut().into_iter().flatten().filter(|it| !it.is_null())
}

/// Checks that a readback is whole, and replaces each user by their id: the rest varies by
/// endpoint.
fn normalised(readback: &Value) -> Result<Value, Invalid> {
    let has = |what: &str, record: &Value, fields: &[&str]| match fields
        .iter()
        .find(|it| record.get(it).is_none())
    {
        Some(missing) => Err(Invalid(format!("{what} lacks the field {missing}"))),
        None => Ok(()),
    };
    has(
        "repository",
        &readback["repository"],
        &["id", "full_name", "open_issues_count", "open_pr_counter"],
    )?;
    has("source_issue", &readback["source_issue"], DISCUSSION)?;
    has("pull", &readback["pull"], &[DISCUSSION, &["base", "head"]].concat())?;
    for (name, fields) in [
        ("source_issue_timeline", EVENT),
        ("pull_timeline", EVENT),
        ("pull_comments", COMMENT),
        ("reviews", &["id", "state"]),
    ] {
        let list = readback.get(name).filter(|it| it.is_array() || it.is_null());
        let mut ids = HashSet::new();
        for record in list
            .ok_or_else(|| Invalid(format!("the list {name} is missing")))?
            .as_array()
            .into_iter()
            .flatten()
        {
            // A deleted comment leaves a null in each timeline that it referred to.
            if !(record.is_null() && fields == EVENT) {
                has(&format!("a record of {name}"), record, fields)?;
                require!(
                    record["id"].as_u64().is_some_and(|id| ids.insert(id)),
                    "{name} has a malformed or duplicate record {}",
                    record["id"]
                );
            }
        }
    }
    let ids = |list: &str, is_wanted: fn(&Value) -> bool| -> HashSet<_> {
        records(&readback[list]).filter(|it| is_wanted(it)).map(|it| it["id"].as_u64()).collect()
    };
    let comments = ids("pull_comments", |_| true);
    require!(
        comments == ids("pull_timeline", |it| it["type"] == "comment")
            && readback["pull"]["comments"].as_u64() >= Some(comments.len() as u64),
        "the pull request's comments, timeline and counter disagree, so one is incomplete"
    );
    Ok(with_user_ids(readback))
}

fn with_user_ids(value: &Value) -> Value {
    match value {
        Value::Object(user) if user.contains_key("login") && user.contains_key("id") => {
            user["id"].clone()
        }
        Value::Object(fields) => {
            fields.iter().map(|(key, it)| (key.clone(), with_user_ids(it))).collect()
        }
        Value::Array(items) => items.iter().map(with_user_ids).collect(),
        other => other.clone(),
    }
}

/// Finds where two values first differ, as a JSON pointer.
fn first_difference(expected: &Value, actual: &Value) -> Option<String> {
    let below = |key: &dyn std::fmt::Display, sides| match sides {
        (Some(expected), Some(actual)) => {
            first_difference(expected, actual).map(|rest| format!("/{key}{rest}"))
        }
        _ => Some(format!("/{key}")),
    };
    match (expected, actual) {
        (Value::Object(a), Value::Object(b)) => a
            .keys()
            .chain(b.keys().filter(|it| !a.contains_key(*it)))
            .find_map(|key| below(key, (a.get(key), b.get(key)))),
        (Value::Array(a), Value::Array(b)) => {
            (0..a.len().max(b.len())).find_map(|at| below(&at, (a.get(at), b.get(at))))
        }
        _ => (expected != actual).then(String::new),
    }
}
