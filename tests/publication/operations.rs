use serde_json::{Value, json};
use stillgreen_protocol::{Digest, publication::object_digest};

use super::stage::{Published, Stage};
use crate::support::{Gateway, Sql};

#[test]
#[ignore = "needs Gitea from .ci/install-tools"]
fn all_five_operations_verify_with_several_pages_and_are_reused_by_reads_alone() {
    let stage = Stage::new();
    let (project, issue) = (&stage.project, stage.begin_work());
    project.sh(r"git mv src/lib.txt 'src/é b.txt'; for n in $(seq 60); do echo $n > f$n; git add -A; git commit -qm $n; done; git tag -am v1 v1
        git config push.followTags true; printf '#!/bin/sh\ntouch ~/ran' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push");
    stage.work("many");
    // The base moves on, to a commit that is not here.
    stage.as_owner("POST", "/contents/other", json!({"content": "eA=="}));
    project
        .stillgreen(&format!("publish plan deliver --issue {issue} --title Title --body Text"))
        .says("changes f60")
        .says("| Closes #1");
    project.at_a_terminal("approve", "yes").exits(0).says("title: Title");
    project.stillgreen("publish run").exits(0).says("verified").says("/pulls/2");
    assert_eq!(
        stage.proxy.writes(),
        ["POST /owner/demo.git/git-receive-pack", "POST /api/v1/repos/owner/demo/pulls"]
    );
    assert_eq!(stage.as_owner("GET", "/pulls/2", Value::Null)["body"], "Text\n\nCloses #1");
    assert!(stage.list("/tags").is_empty() && !project.outside("ran").exists());

    stage.work("reworked");
    let comment = || stage.list("/issues/2/comments")[0]["id"].to_string();
    let correction =
        || format!("correction --comment {} --body 'Better, see #1 and @owner'", comment());
    let plans: [&dyn Fn() -> String; 4] = [
        &|| "push".into(),
        &|| "pr-patch --body New".into(),
        &|| "comment --body 'See #1'".into(),
        &correction,
    ];
    for plan in plans {
        stage.publish(&plan()).results_in("verified");
        assert_eq!(stage.proxy.writes().len(), 1);
        stage.publish(&plan()).results_in("reused");
        assert_eq!(stage.proxy.writes(), [""; 0]);
    }
    stage
        .publish("comment --body Another")
        .results_in("rejected")
        .says("same marker, with another body");
    stage.publish("deliver --title Title --body New").results_in("reused");
    stage
        .publish("deliver --title Other")
        .results_in("partial")
        .says("another author, head, title or body");
    assert_eq!(stage.proxy.writes(), [""; 0]);
    assert!(stage.list("/issues/1/timeline").iter().all(|it| it["type"] != "comment_ref"));
    project.stillgreen("publish list").says("verified").says("Correct comment");
    assert!(project.sql().one::<bool>(
        "SELECT min(stillgreen_intent_digest(intent_json) = intent_sha256) FROM intents"
    ));
    assert!(
        project.sql().one::<bool>(
            "SELECT count(*) FROM attempt_states WHERE reason LIKE '%ordinary PATCH%'"
        )
    );
    project.sh("stillgreen prune; stillgreen audit");
    assert!(!project.has_stored(&stage.gitea.bot));
}

#[test]
#[ignore = "needs Gitea from .ci/install-tools"]
fn the_same_over_http_where_only_an_approver_approves() {
    let stage = Stage::new();
    let (issue, gateway) = (stage.begin_work(), stage.project.serve(""));
    let planned = gateway
        .post(
            "/api/v1/intents",
            json!({"run_id": stage.project.run_id(), "plan": {"kind": "deliver", "issue": issue}}),
        )
        .data();
    let digests: Vec<&str> =
        planned.as_array().unwrap().iter().map(|it| it["digest"].as_str().unwrap()).collect();
    for digest in &digests {
        gateway.post("/api/v1/intents/run", json!({"digests": digests})).fails(
            412,
            "FAILED_PRECONDITION",
            "has no approval",
        );
        let route = format!("/api/v1/intents/{digest}/approve");
        gateway.post(&route, "{}").fails(403, "POLICY_DENIED", "scope approve");
        assert_eq!(
            Gateway::send(gateway.request("POST", &route).bearer_auth(&stage.approver).body("{}"))
                .data()["state"],
            "approved"
        );
    }
    assert_eq!(stage.proxy.writes(), [""; 0]);
    assert_eq!(
        gateway.post("/api/v1/intents/run", json!({"digests": digests})).data()["result"],
        "verified"
    );
    assert_eq!(gateway.get("/api/v1/intents").data()[0]["attempts"][0]["result"], "verified");
    assert_eq!(gateway.post("/api/v1/intents/reconcile", "").data(), json!([]));
}

#[test]
#[ignore = "needs Gitea from .ci/install-tools"]
fn withdrawing_a_reference_needs_its_profile_and_can_be_checked_offline() {
    let stage = Stage::new();
    let (project, pull) = (&stage.project, stage.deliver());
    let old = stage.gitea.call(
        &stage.gitea.bot,
        "POST",
        &format!("repos/owner/demo/issues/{pull}/comments"),
        json!({"body": "Rework for #1"}),
    );
    let plan = format!("correction --comment {} --body Reworked", old["id"]);
    stage.publish(&plan).results_in("rejected").says("refers to the Issue");
    let version = stage.gitea.call(&stage.gitea.bot, "GET", "version", Value::Null)["version"]
        .as_str()
        .unwrap()
        .to_owned();
    let approve = |version: &str| {
        stage.as_approver(&format!("approve --correction --ordinary-patch --timeline-profile observed-comment-ref-neutralization --provider-version {version}"))
    };
    approve("1.24.0").refuses("needs the provider version");
    approve("1.27.3").exits(0);
    stage.run().results_in("rejected").says("the approval names another");
    assert_eq!(stage.proxy.writes(), [""; 0]);
    approve(&version).exits(0);
    stage.run().results_in("verified");
    assert!(stage.list("/issues/1/timeline").iter().any(|it| it["ref_action"] == "neutered"));

    // The journal holds all that the offline check needs.
    let stored =
        |query: &str| serde_json::from_str::<Value>(&project.sql().one::<String>(query)).unwrap();
    let intent = stored("SELECT intent_json FROM intents WHERE operation = 'correction'");
    let evidence = |step: &str| {
        stored(&format!(
            "SELECT CAST(stillgreen_unpack(content) AS TEXT) FROM attempt_steps JOIN objects ON sha256 = evidence_sha256 WHERE step = '{step}' ORDER BY attempt_steps.rowid DESC"
        ))
    };
    let before = evidence("preflight")["baseline"]["discussion"].take();
    let mut after = before.clone();
    for (key, path) in [
        ("source_issue_timeline", "/issues/1/timeline"),
        ("pull_comments", "/issues/2/comments"),
        ("pull_timeline", "/issues/2/timeline"),
    ] {
        after[key] = stage.gitea.call(
            &stage.gitea.bot,
            "GET",
            &format!("repos/owner/demo{path}"),
            Value::Null,
        );
    }
    let payload = &intent["payload"];
    let offline = |profile: &str, output: &str| {
        let approval = json!({
            "approved": true, "operation": "same_comment_correction", "baseline_sha256": object_digest(&before), "ordinary_patch": true,
            "old_expected": payload["old_expected"], "new_expected": payload["new_expected"], "timeline_profile": profile, "provider_version": version,
        });
        let new = json!({"body": after["pull_comments"][0]["body"]});
        let files = [
            ("plan", &intent),
            ("before", &before),
            ("after", &after),
            ("old-comment", &payload["old_expected"]),
            ("new-comment", &new),
            ("approval", &approval),
        ];
        let options = files.map(|(name, json)| {
            let text = format!("{json:#}");
            project.write(project.outside(name), &text).sh(&format!("chmod 600 ~/{name}"));
            format!("--{name} ~/{name} --{name}-sha256 {}", Digest::of(text))
        });
        format!("publish verify-correction --json {} --output ~/{output}", options.join(" "))
    };
    project
        .stillgreen(&offline("strict", "strict.json"))
        .results_in("failed")
        .says("source_issue_timeline/");
    let command = offline("observed-comment-ref-neutralization", "finding.json");
    let finding = project.stillgreen(&command).results_in("verified").json();
    assert_eq!(finding["canonical_object_sha256"]["before"], json!(object_digest(&before)));
    assert_ne!(finding["file_sha256"]["before"], finding["canonical_object_sha256"]["before"]);
    project.stillgreen(&command).refuses("File exists");
    project.write("../after", "{}").stillgreen(&command).refuses("the digest of its bytes");
}

#[test]
#[ignore = "needs Gitea, Chromium and Playwright from .ci/install-tools"]
fn an_approver_approves_on_the_page() {
    let stage = Stage::new();
    stage.plan(&format!("push --issue {}", stage.begin_work()));
    let gateway = stage.project.serve("");
    stage.project.in_a_browser("approval.mjs", &[&gateway.url, &gateway.token, &stage.approver]);
    stage.run().results_in("verified");
}
