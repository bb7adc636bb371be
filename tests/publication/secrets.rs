//! What people post on a forge may hold secrets, and the ledger can never delete them.

use serde_json::{Value, json};
use stillgreen_protocol::{
    Digest,
    publication::{Intent, canonical_json},
};

use super::{
    proxy::{Fault, is_write},
    stage::{Published, Stage},
};
use crate::support::{Project, Run, Sql};

const VALUE: &str = concat!("q7Lm2xV9", "rT4wZ8kB");

fn leak(ending: &str) -> String {
    format!("try password={VALUE}{ending}")
}

#[test]
#[ignore = "needs Gitea from .ci/install-tools"]
fn a_forges_secrets_are_not_stored_and_an_edit_inside_one_is_still_seen() {
    let stage = Stage::new();
    let (project, issue) = (&stage.project, stage.begin_work());
    stage.as_owner("PATCH", "/issues/1", json!({"title": leak("a"), "body": leak("b")}));
    stage.prepare(&format!("deliver --issue {issue}"));
    stage.as_owner("PATCH", "/issues/1", json!({"body": leak("c")}));
    stage.run().results_in("rejected").says("the Issue's body has changed");
    stage.publish("deliver").results_in("verified");
    stage.as_owner("PATCH", "/pulls/2", json!({"title": leak("d")}));
    stage.publish("pr-patch --body New").results_in("verified");

    let comment = |token: &str, body: String| {
        let path = "repos/owner/demo/issues/2/comments";
        stage.gitea.call(token, "POST", path, json!({ "body": body }))["id"].clone()
    };
    let ours = comment(&stage.gitea.bot, leak("e and only-known-here"));
    let theirs = comment(&stage.gitea.owner, leak("f and only-known-here"));
    // The write's answer is lost. The attempt knows one secret more than the plan and `reconcile`.
    let correct_blindly = |body: &str| {
        stage.prepare(&format!("correction --comment {ours} --body {body}"));
        let mut has_written = false;
        stage.proxy.set(move |request| {
            has_written |= is_write(request);
            has_written.then_some(if is_write(request) { Fault::DropReply } else { Fault::Refuse })
        });
        let mut run = project.invocation("publish run --json");
        run.env("OTHER_TOKEN", "only-known-here").run().results_in("uncertain");
        stage.proxy.set(|_| None);
    };
    correct_blindly("Withdrawn");
    project.stillgreen("publish reconcile").exits(0).says("verified");
    correct_blindly("Again");
    let edit = json!({"body": leak("g and only-known-here")});
    stage.as_owner("PATCH", &format!("/issues/comments/{theirs}"), edit);
    project.stillgreen("publish reconcile").says("pull_comments/1/body changed");

    project.stillgreen("audit").exits(0);
    assert!(project.has_stored("try password=[REDACTED") && !project.has_stored(VALUE));
}

#[test]
fn an_intent_that_todays_rules_refuse_can_be_read_but_not_admitted() {
    let project = Project::from_fixture();
    project.stillgreen("publish list").exits(0);
    let sql = project.sql();
    let mut intent: Value =
        serde_json::from_str(&sql.one::<String>("SELECT intent_json FROM intents")).unwrap();
    let clause = format!("Refs #{}", intent["target_id"]);
    intent["operation"] = "pr.create".into();
    let payload = intent["payload"].as_object_mut().unwrap();
    payload.remove("refspec");
    payload.insert("title".into(), leak("").into());
    payload.extend(["body", "closing_clause"].map(|key| (key.into(), clause.clone().into())));
    let json = canonical_json(&intent);
    let digest: Digest = Intent::parse(json.as_bytes()).unwrap().digest();
    let insert = format!(
        "INSERT INTO intents SELECT '{digest}', 'pr.create', forge_repository, branch, issue, \
         '{json}', scope_json, snapshot_json, created_at FROM intents"
    );
    sql.refuses(&insert, "the title holds a credential");
    project.tamper(&insert);
    project.stillgreen("publish list").exits(0).says("Open a pull request");
}
