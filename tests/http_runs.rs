//! Driving a Run over HTTP, and reading in bulk.

use std::io::Read;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Gateway, Project, Sql, eventually, memory_kib, signal};

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn ended(gateway: &Gateway, job: &Value) -> Value {
    let poll = || {
        gateway
            .get(&format!("/api/v1/runs/{}/jobs/{}", text(&job["run_id"]), text(&job["id"])))
            .data()
    };
    eventually("the job has ended", || poll()["state"] != "running");
    poll()
}

#[test]
fn a_whole_run_while_the_command_line_works_on_the_same_ledger() {
    let project = Project::with_checks(&[("test", "echo tested; grep -q good src/lib.txt")]);
    let gateway = project.serve("");
    gateway.post("/api/v1/runs", json!({"workspace_id": "ws-none"})).fails(
        404,
        "NOT_FOUND",
        "run start",
    );
    project.stillgreen("run start").exits(0);
    let workspace = gateway.get("/api/v1/runs").data()[0]["workspace_id"].take();
    let run = gateway
        .post("/api/v1/runs", json!({"workspace_id": workspace, "session_id": "mine"}))
        .data();
    assert_eq!(project.stillgreen("run show --json").json(), run);
    assert!(!run.to_string().contains(project.root.to_str().unwrap()));
    let route = |rest: &str| format!("/api/v1/runs/{}/{rest}", text(&run["id"]));
    let live = || gateway.get(&route("standard-code-delivery")).data();

    gateway.post(&route("finish"), "").fails(412, "FAILED_PRECONDITION", "no receipt");
    gateway.post(&route("jobs"), json!({"check": "rm -rf ."})).fails(
        404,
        "NOT_FOUND",
        "it has test",
    );
    let job = gateway.post(&route("jobs"), json!({"check": "test"})).data();
    assert_eq!(ended(&gateway, &job)["state"], "completed");
    let report = gateway
        .post(&route("standard-code-delivery"), json!({"operation_key": "k"}))
        .data()["report"]
        .take();
    assert_eq!(
        gateway.get(text(&report["verifications"][0]["artifacts"][0]["url"])).text(),
        "tested\n"
    );
    project.stillgreen("status").is("passed");

    assert_eq!(gateway.post(&route("mutate"), "").data()["mutation_epoch"], 1);
    assert_eq!(live()["status"], "stale");
    gateway.post(&route("finish"), "").fails(412, "FAILED_PRECONDITION", "stale");
    project.stillgreen("verify").is("passed");
    assert_eq!(live()["status"], "passed");
    assert_eq!(gateway.post(&route("finish"), "").data()["verified"], true);
    gateway.post(&route("jobs"), json!({"check": "test"})).fails(
        412,
        "FAILED_PRECONDITION",
        "completed already",
    );

    let events = gateway.get(&route("events")).data();
    let recorded = &events[report["event_sequence"].as_u64().unwrap() as usize - 1];
    assert_eq!(
        [&recorded["type"], &recorded["source"], &recorded["subject_id"]],
        ["standard_code.delivery_recorded", "standard_code_delivery", text(&report["id"])]
    );
    assert_eq!(gateway.get(&route("events?after=2&limit=1")).data(), json!([events[2]]));
}

#[test]
fn jobs_are_limited_cancelled_and_stopped_at_shutdown() {
    let project = Project::with_checks(&[("test", "echo $$ > ~/pid; sleep 300")]);
    let route = format!("/api/v1/runs/{}/jobs", project.stillgreen("run start").line());
    let mut gateway = project.serve("--max-jobs 1");
    let start = || gateway.post(&route, json!({"check": "test"}));
    let job = start().data();
    start().fails(429, "RESOURCE_EXHAUSTED", "try again");
    gateway.post(&format!("{route}/{}/cancel", text(&job["id"])), "").data();
    assert_eq!(ended(&gateway, &job)["state"], "cancelled");

    project.sh("rm -f ~/pid");
    eventually("the slot is free", || start().0 == 200);
    let pid = project.pid_in("pid");
    signal(&gateway.child, Signal::TERM);
    assert!(gateway.child.wait().unwrap().success());
    assert_eq!(
        (memory_kib(pid, "VmRSS"), &project.stillgreen("job list --json").json()[1]["state"]),
        (None, &"cancelled".into())
    );
}

#[test]
fn bulk_reads_filter_and_resume_alike_over_http_and_on_the_command_line() {
    let project = Project::with_checks(&[("test", "grep -q good src/lib.txt")]);
    project.sh("git clone -q . ../other; stillgreen verify; (cd ../other; stillgreen verify; echo bad > src/lib.txt; says_no stillgreen verify)");
    project.sh("stillgreen verify; stillgreen run start; stillgreen run start; stillgreen verify; echo more >> README");
    let stored: Vec<String> =
        project.sql().all("SELECT payload_json FROM standard_code_deliveries ORDER BY rowid");
    let receipts: Vec<Value> = stored.iter().map(|it| serde_json::from_str(it).unwrap()).collect();
    let gateway = project.serve("");
    assert_eq!(gateway.get("/api/v1/receipts").text(), stored.join("\n") + "\n");

    let (id, time) =
        (|at: usize| text(&receipts[at]["id"]), |at: usize| text(&receipts[at]["created_at"]));
    let (run, workspace) = (
        text(&receipts[0]["binding"]["run_id"]),
        text(&receipts[1]["binding"]["source_workspace_id"]),
    );
    let cases: [(&str, String, &[usize]); 12] = [
        ("receipts", format!("run_id={run}"), &[0, 3]),
        ("receipts", format!("run_id={run}&after={}", id(0)), &[3]),
        ("receipts", format!("workspace_id={workspace}"), &[1, 2]),
        ("receipts", "status=failed".into(), &[2]),
        ("receipts", format!("since={}&until={}", time(1), time(3)), &[1, 2]),
        ("receipts", format!("after={}&limit=2", id(1)), &[2, 3]),
        ("reports", "limit=9".into(), &[3, 2, 4]),
        ("reports", "status=stale".into(), &[3, 4]),
        ("reports", format!("run_id={run}"), &[3]),
        ("reports", format!("workspace_id={workspace}"), &[2]),
        ("reports", format!("since={}", time(3)), &[3, 4]),
        ("reports", format!("after={}&limit=1", id(3)), &[2]),
    ];
    for (what, query, expected) in cases {
        let expected: Vec<&str> = expected.iter().map(|at| id(*at)).collect();
        let ids = |lines: String| {
            lines.lines().map(|it| it.split('"').nth(3).unwrap().to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(
            ids(gateway.get(&format!("/api/v1/{what}?{query}")).text()),
            expected,
            "{what}?{query}"
        );
        let command = format!("{what} --{}", query.replace('&', " --").replace("_id", ""));
        assert_eq!(ids(project.stillgreen(&command).line()), expected, "{command}");
        assert_eq!(
            project.stillgreen(&format!("{command} --json")).json().as_array().unwrap().len(),
            expected.len()
        );
    }
    gateway.get("/api/v1/receipts?state=failed").fails(
        400,
        "INVALID_ARGUMENT",
        "unknown field `state`",
    );
    gateway.get("/api/v1/receipts?after=nothing").fails(404, "NOT_FOUND", "no receipt nothing");

    let limited = project.stillgreen(&format!("token create --scope read --run {run}")).line();
    let lines = |what: &str| {
        Gateway::send(gateway.request("GET", what).bearer_auth(&limited)).text().lines().count()
    };
    assert_eq!([lines("/api/v1/receipts"), lines("/api/v1/reports")], [2, 1]);
}

#[test]
fn a_stream_that_fails_midway_is_seen_to_fail() {
    let project = Project::passing();
    project.copy_receipt(400);
    project.tamper(
        "UPDATE standard_code_deliveries SET payload_json = payload_json || ' ' WHERE rowid = 390",
    );
    let gateway = project.serve("");
    let mut response =
        gateway.request("GET", "/api/v1/receipts").bearer_auth(&gateway.token).send().unwrap();
    let mut received = Vec::new();
    assert!(response.status().is_success() && response.read_to_end(&mut received).is_err());
    assert!(!received.is_empty());
    assert_eq!(project.stillgreen("receipts").refuses("is damaged").stdout.lines().count(), 389);
}
