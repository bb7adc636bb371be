//! Bad input gets an error that names the cause, and stores nothing.

use serde_json::json;

use crate::support::{Gateway, Project};

#[test]
fn outside_a_repository() {
    let project = Project::bare();
    for command in ["verify -- true", "status", "finish", "run start", "job list", "policy show"] {
        project.stillgreen(command).refuses("not in a git working tree").says("git init");
    }
    assert!(!project.outside("state").exists());
}

#[test]
fn on_the_command_line() {
    let project = Project::passing();
    let (job, run) = (project.job("--check test"), project.run_id());
    project.stillgreen("run delivery record --operation-key used").exits(0);
    project.write("README", "an edit that a checkpoint would store");
    let events = project.count("events");
    let record = format!("run delivery record {run} --operation-key");
    for (command, cause) in [
        ("run delivery report run-none", "no Run run-none"),
        ("run delivery record run-none --operation-key k", "no Run run-none"),
        ("run show a/b", "no slash"),
        ("job output job-none", "no job job-none"),
        (&format!("job cancel {job}"), "has ended already"),
        (&format!("{record} k --verification-jobs job-none"), "no job job-none"),
        (
            &format!("{record} k --verification-jobs {job} --declaration user_skipped"),
            "together with jobs",
        ),
        (&format!("{record} k --declaration trust_me"), "expected one of no_applicable_tests"),
        (&format!("{record} used --declaration user_skipped"), "used for a different request"),
        (&format!("{record} ' '"), "operation_key"),
        (&format!("{record} k{}", " --uncovered x".repeat(65)), "at most 64"),
        ("verify --only nothing", "no check 'nothing'"),
        ("verify --policy-from nowhere", "not a commit"),
        ("verify --timeout soon -- true", "such as \"90s\""),
        ("run start --base nowhere", "not HEAD or one of its ancestors"),
        ("token create --scope root", "expected one of read, control, approve"),
        ("token create --scope approve", "only a person"),
        ("serve --listen 0.0.0.0:0", "beyond loopback"),
    ] {
        let outcome = project.stillgreen(&format!("--json {command}")).refuses(cause);
        assert_eq!(outcome.stdout, "", "{command}");
    }
    assert_eq!(project.count("events"), events);
}

#[test]
fn in_the_policy() {
    let project = Project::new();
    project.stillgreen("verify").refuses("nothing to run").says("stillgreen init");
    let events = project.count("events");
    let many_checks: String = (0..65).map(|it| format!("[checks.c{it}]\nrun = 'true'\n")).collect();
    let utf16: Vec<u8> = "\u{feff}[checks.a]".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (policy, cause) in [
        (&b"[checks.test\nrun = 'true'"[..], "line 1"),
        (b"[checks.test]\nrun = true", "one string, or a list of strings"),
        (b"[checks.test]\nrun = []", "checks.test.run: the command is empty"),
        (b"[checks.test]\ncommand = 'true'", "unknown field `command`"),
        (b"[check.test]\nrun = 'true'", "unknown field `check`"),
        (b"[checks.test]\nrun = 'true'\ntimeout = '30'", "with its unit"),
        (b"[checks.test]\nrun = 'true'\nmax_output = '1TB'", "at most 256MiB"),
        (b"[checks.test]\nrun = 'true'\ndir = '../elsewhere'", "inside the repository"),
        (b"[checks.test]\nrun = 'true'\nrewrites = ['a[']", "rewrites"),
        (b"freshness = 'never'", "expected one of revision, content"),
        (many_checks.as_bytes(), "at most 64"),
        (&[b'#'; 65 << 10], "larger than 64 KiB"),
        (&utf16, "not saved as UTF-8"),
    ] {
        project
            .write("stillgreen.toml", policy)
            .stillgreen("verify")
            .refuses("stillgreen.toml")
            .says(cause);
    }
    assert_eq!(project.count("events"), events);
}

#[test]
fn a_home_inside_the_worktree() {
    let project = Project::new();
    project
        .try_sh("STILLGREEN_HOME=state stillgreen verify -- true")
        .refuses("would lie in this worktree");
    assert!(!project.root.join("state").exists());
    project.try_sh("STILLGREEN_HOME=target/state stillgreen verify -- true").is("passed");
}

#[test]
fn over_http() {
    let project = Project::passing();
    let (job, run) = (project.job("--check test"), project.run_id());
    let (gateway, reader) = (project.serve(""), project.token("read"));
    let route = &format!("/api/v1/runs/{run}/standard-code-delivery");
    gateway.post(route, json!({"operation_key": "used"})).data();
    let empty = project.stillgreen("run start").line();
    project.write("README", "an edit that a checkpoint would store");
    let events = project.count("events");

    for (body, cause) in [
        ("{", "malformed JSON"),
        ("", "malformed JSON"),
        (r#"["k"]"#, "JSON object"),
        ("{}", "missing field `operation_key`"),
        (r#"{"operation_key":7}"#, "operation_key: invalid type"),
        (r#"{"operation_key":"k","status":"passed"}"#, "unknown field `status`"),
        (r#"{"operation_key":"k","operation_key":"l"}"#, "duplicate field"),
        (&json!({"operation_key": "k", "declaration": "user_skipped", "verification_job_ids": [job]}).to_string(), "together with jobs"),
        (&json!({"operation_key": "k", "verification_job_ids": vec!["j"; 65]}).to_string(), "at most 64"),
    ] {
        gateway.post(route, body).fails(400, "INVALID_ARGUMENT", cause);
    }
    let with_job = |job: &str| json!({"operation_key": "k", "verification_job_ids": [job]});
    let other_route = &format!("/api/v1/runs/{empty}/standard-code-delivery");
    gateway.post(route, with_job("job-none")).fails(404, "NOT_FOUND", "no job job-none");
    gateway.post(other_route, with_job(&job)).fails(409, "CONFLICT", "another Run");
    gateway.post(route, json!({"operation_key": "used", "uncovered_items": ["x"]})).fails(
        409,
        "CONFLICT",
        "different request",
    );
    gateway.post(route, json!({"operation_key": "k".repeat(70_000)})).fails(
        413,
        "RESOURCE_EXHAUSTED",
        "64 KiB",
    );
    gateway.get(other_route).fails(404, "NOT_FOUND", "no receipt");
    gateway.get("/api/v1/runs/run-none/standard-code-delivery").fails(
        404,
        "NOT_FOUND",
        "no Run run-none",
    );
    gateway.get("/api/v1/nothing").fails(404, "NOT_FOUND", "no such route");
    gateway.get(&format!("{route}?{}", "a".repeat(9000))).fails(414, "RESOURCE_EXHAUSTED", "8 KiB");

    Gateway::send(gateway.request("GET", route)).fails(401, "POLICY_DENIED", "no bearer token");
    Gateway::send(gateway.request("GET", route).bearer_auth("nonsense")).fails(
        401,
        "POLICY_DENIED",
        "not issued",
    );
    Gateway::send(gateway.request("POST", route).bearer_auth(reader).json(&with_job(&job))).fails(
        403,
        "POLICY_DENIED",
        "scope control",
    );
    let foreign =
        gateway.request("GET", route).bearer_auth(&gateway.token).header("host", "example.invalid");
    Gateway::send(foreign).fails(403, "POLICY_DENIED", "Host");
    assert_eq!(project.count("events"), events);

    let response = gateway.request("DELETE", route).send().unwrap();
    let header = |name| response.headers()[name].to_str().unwrap();
    assert_eq!((response.status().as_u16(), header("allow")), (405, "GET,HEAD,POST"));
    assert_eq!(
        [header("cache-control"), header("x-content-type-options")],
        ["no-store", "nosniff"]
    );
    let id = header("x-request-id").to_owned();
    assert_eq!(response.json::<serde_json::Value>().unwrap()["request_id"], id);
    assert_eq!(
        gateway.request("GET", route).send().unwrap().headers()["www-authenticate"],
        "Bearer"
    );

    let with_charset =
        gateway.request("POST", route).header("content-type", "application/json; charset=utf-8");
    Gateway::send(with_charset.bearer_auth(&gateway.token).body(with_job(&job).to_string())).data();
}

#[test]
fn a_replica_without_its_key() {
    let project = Project::from_fixture();
    project
        .try_sh("timeout 20 stillgreen serve --read-only --listen 127.0.0.1:0")
        .refuses("no token could be accepted");
    assert!(!project.outside("state/key").exists());
}

#[test]
fn a_plan_with_an_option_that_it_cannot_use() {
    let project = Project::passing();
    let forge = "STILLGREEN_FORGE_URL=http://127.0.0.1:1 STILLGREEN_FORGE_TOKEN=unused";
    for option in ["--title", "--body", "--comment"] {
        let plan = format!("publish plan push --repository a/b --issue 1 {option} 1");
        project
            .try_sh(&format!("{forge} stillgreen {plan}"))
            .refuses(&format!("no use for {option}"));
    }
}
