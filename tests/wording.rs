//! What a report says cannot be taken for a pass, and its advice works.

use base64::Engine;
use serde_json::Value;

use crate::support::{Project, Sql, eventually};

#[test]
fn the_verdict_is_the_first_line_and_the_last() {
    let project = Project::with_checks(&[("lint", "true"), ("test", "grep -q good src/lib.txt")]);
    for (step, status) in [
        (":", "not_run"),
        ("stillgreen verify", "passed"),
        ("touch a b c", "stale"),
        ("echo bad > src/lib.txt; says_no stillgreen verify", "partial"),
    ] {
        project.sh(step);
        let receipts = if status == "not_run" { 2 } else { 3 };
        for command in &["status", "finish 2>&1", "handoff"][..receipts] {
            let text = project.stillgreen(command).stdout;
            let ends = [text.lines().next(), text.lines().last()];
            assert!(ends.iter().all(|line| line.unwrap().contains(status)), "{text}");
        }
    }
}

#[test]
fn files_are_added_modified_deleted_or_renamed() {
    let project = Project::passing();
    project.write("gone", "a test").write("gone later", "another").commit();
    project.stillgreen("run start").exits(0);
    project.stillgreen("verify").is("passed");
    project.sh("git switch -qc work; git rm -q gone; git commit -qm gone; rm 'gone later'; mv README READ; touch new; echo more >> src/lib.txt");
    project.stillgreen("status").says("renamed  READ, from README").says("deleted  gone");
    project.stillgreen("verify").is("passed");
    let handoff = project.stillgreen("handoff --format review").line();
    let files: Vec<&str> = handoff.lines().filter(|line| line.starts_with("- ")).collect();
    assert_eq!(
        files,
        [
            "- `READ`: renamed from `README` (untracked)",
            "- `gone`: deleted (committed)",
            "- `gone later`: deleted (not staged)",
            "- `new`: added (untracked)",
            "- `src/lib.txt`: modified (not staged)",
        ]
    );
    assert_eq!(
        project.stillgreen("handoff --json").json()["changed_from_base"][1]["difference"],
        "deleted"
    );
}

#[test]
fn a_failed_check_beside_a_pass_is_a_failure_on_every_surface() {
    let project = Project::with_checks(&[("lint", "true"), ("test", "test -e ~/fixed")]);
    project.stillgreen("verify --only lint").is("partial").never_says("FAILED");
    project.stillgreen("attest").refuses("only a pass or a failure");
    project.stillgreen("verify").is("partial").says("verdict: partial, and a check FAILED");
    project.stillgreen("handoff").says("## stillgreen: partial, and a check FAILED");

    let gateway = project.serve("");
    for (what, filter, lines) in
        [("receipts", "failed", 1), ("receipts", "partial", 2), ("reports", "failed", 1)]
    {
        let printed = project.stillgreen(&format!("{what} --status {filter}")).line();
        let served = gateway.get(&format!("/api/v1/{what}?status={filter}")).text();
        assert_eq!([printed.lines().count(), served.lines().count()], [lines; 2]);
    }
    assert_eq!(
        project.stillgreen("receipts --status failed --limit 1").json()["id"],
        project.report()["id"]
    );
    assert_eq!(gateway.get("/api/v1/overview").data()[0]["has_failure"], true);
    assert!(project.sql().one::<bool>("SELECT has_failure FROM stillgreen_reports"));

    let envelope = project.stillgreen("attest").json();
    let payload =
        base64::engine::general_purpose::STANDARD.decode(envelope["payload"].as_str().unwrap());
    let statement: Value = serde_json::from_slice(&payload.unwrap()).unwrap();
    assert_eq!(statement["predicate"]["result"], "FAILED");
    project
        .try_sh("stillgreen attest > ~/it; stillgreen attest key > ~/key; stillgreen attest verify ~/it --public-key ~/key")
        .is("failed");
}

#[test]
fn the_advice_for_a_file_that_a_check_writes_works() {
    let project = Project::with_checks(&[("test", "date +%N | tee log > README")]);
    project.stillgreen("verify").is("stale").says("README is tracked").says("git rm --cached");
    project.sh("git rm -q --cached README; echo README >> .gitignore");
    project.stillgreen("verify").is("stale").says("generates log, add that to .gitignore");
    project.sh("echo log >> .gitignore");
    project.stillgreen("verify").is("passed");
}

#[test]
fn a_push_names_the_file_that_the_checks_have_stamped() {
    let project = Project::with_checks(&[("test", "grep -q 1.0 README || echo 1.0 > README")]);
    project.sh("git init -q --bare ~/remote; git remote add origin ~/remote; stillgreen hook install --git; stillgreen verify");
    project
        .try_sh("git push -q origin main")
        .exits(1)
        .says("the checks changed README")
        .says("commit what");
    project.commit().sh("git push -q origin main");
}

#[test]
fn a_killed_verification_and_a_killed_daemon_are_told() {
    let project = Project::with_checks(&[("test", "echo $$ > ~/pid; sleep 300")]);
    let mut verify = project.spawn("verify");
    project.pid_in("pid");
    project.stillgreen("status").is("not_run").never_says("cut short");
    verify.kill().unwrap();
    verify.wait().unwrap();
    eventually("it is told", || {
        project.stillgreen("status").stdout.contains("cut short during `test`")
    });

    let project = Project::with_checks(&[("test", "setsid sleep 300 & sleep 0.2")]);
    project.stillgreen("verify").is("passed").says("left running: sleep");
}
