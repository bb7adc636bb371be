//! A rule gives the same answer through each surface.

use serde_json::json;

use crate::support::{Project, Sql, eventually};

#[test]
fn the_stop_hook_sees_a_check_that_was_started_over_http() {
    let project = Project::with_checks(&[("test", "until test -e ~/go; do sleep 0.02; done")]);
    project.stillgreen("run start").exits(0);
    let (gateway, run) = (project.serve(""), project.run_id());
    let input = json!({"session_id": "s", "cwd": project.root});
    let stop = || project.sh(&format!("echo '{input}' | stillgreen hook stop --agent claude"));
    project.write("src/lib.txt", "edited\n");
    gateway.post(&format!("/api/v1/runs/{run}/jobs"), json!({"check": "test"})).data();
    assert!(stop().contains("a verification is pending"));
    project.sh("touch ~/go");
    eventually("the agent is sent back", || stop().contains("block"));
}

#[test]
fn http_rewinds_to_an_earlier_runs_checkpoint_unless_the_token_is_limited() {
    let project = Project::passing();
    let earlier = project.checkpoint();
    project.write("src/lib.txt", "edited\n").stillgreen("run start").exits(0);
    let run = project.run_id();
    let (route, body) = (
        format!("/api/v1/runs/{run}/workspace-checkpoints/rewind"),
        json!({"checkpoint_id": earlier}),
    );
    assert_eq!(project.serve("").post(&route, &body).data()["files"][0]["path"], "src/lib.txt");
    let limited = project.serve_with("", project.token(&format!("control --run {run}")));
    limited.post(&route, &body).fails(403, "POLICY_DENIED", "limited to");
}

#[test]
fn sql_ends_a_job_whose_runner_has_died() {
    let project = Project::with_checks(&[("test", "echo $$ > ~/pid; sleep 30")]);
    let mut verify = project.spawn("verify");
    project.pid_in("pid");
    verify.kill().and_then(|()| verify.wait()).unwrap();
    let sql = project.sql();
    sql.one::<String>("SELECT stillgreen_checkpoint((SELECT id FROM runs))");
    assert_eq!(sql.one::<String>("SELECT state FROM job_states"), "interrupted");
}

#[test]
fn a_next_step_is_named_in_the_callers_own_terms() {
    let project = Project::passing();
    project.stillgreen("run start").exits(0);
    project.stillgreen("run show run-none").refuses("`stillgreen run list --all` shows");
    project.serve("").get("/api/v1/runs/run-none").fails(404, "NOT_FOUND", "`GET runs` shows");
    project.sql().refuses("SELECT stillgreen_finish('run-none')", "`run_states` shows");
}

#[test]
fn an_artifact_can_be_had_as_the_command_line_prints_it() {
    let project = Project::with_checks(&[("test", r"printf '\033[31mred\033[0m\033[2J'")]);
    let job = project.job("--check test");
    let artifact =
        |query| project.serve("").get(&format!("/api/v1/artifacts/{job}-stdout{query}")).text();
    assert_eq!(artifact("?printable=true"), project.stillgreen("job output test").line());
    assert_eq!(artifact(""), "\x1b[31mred\x1b[0m\x1b[2J");
}
