//! Who may call what, and the contract in openapi.json.

use std::{os::unix::fs::PermissionsExt, time::Duration};

use serde_json::{Value, json};

use crate::support::{Gateway, Project, Run, tool};

const DOCUMENT: &str = include_str!("../openapi/openapi.json");

#[test]
fn the_openapi_document_is_up_to_date() {
    let generated = stillgreen_gateway::http::openapi();
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/../openapi/openapi.json"), &generated)
            .unwrap();
    }
    assert!(generated == DOCUMENT, "run `UPDATE_OPENAPI=1 cargo test openapi`");
}

#[test]
fn every_route_with_every_kind_of_token() {
    let project = Project::with_checks(&[("test", "echo output")]);
    let other_run = project.stillgreen("run start").line();
    project.stillgreen("run start").exits(0);
    project.write("README", "edited").stillgreen("verify").is("passed");
    let (report, gateway) = (project.report(), project.serve(""));
    let create =
        |options: &str| project.at_a_terminal(&format!("token create {options}"), "yes").line();

    let expired = create("--scope control --expires 1ms");
    let revoked = create("--scope control");
    Gateway::send(gateway.request("GET", "/api/v1/runs").bearer_auth(&revoked)).data();
    project.sh("stillgreen token revoke $(stillgreen token list | tail -n 1 | cut -d' ' -f1)");
    let claims = gateway.token.split('.').nth(1).unwrap();
    let unsigned = format!("eyJhbGciOiJub25lIiwidHlwIjoiSldUIn0.{claims}.");
    let wrongly_signed = format!(
        "{}.{}",
        gateway.token.rsplit_once('.').unwrap().0,
        revoked.rsplit('.').next().unwrap()
    );
    let scoped =
        ["read", "control", "approve"].map(|scope| (scope, create(&format!("--scope {scope}"))));
    let other_runs =
        ["control", "approve"].map(|scope| create(&format!("--scope {scope} --run {other_run}")));
    let events = project.count("events");

    let document: Value = serde_json::from_str(DOCUMENT).unwrap();
    let mut allowed = Vec::new();
    for (pattern, operations) in document["paths"].as_object().unwrap() {
        let (job, binding) = (&report["verifications"][0], &report["binding"]);
        let ids = [
            ("run_id", &binding["run_id"]),
            ("job_id", &job["job_id"]),
            ("artifact_id", &job["artifacts"][0]["id"]),
            ("workspace_id", &binding["drydock_workspace_id"]),
        ];
        let path = ids.iter().fold(pattern.clone(), |path, (name, id)| {
            path.replace(&format!("{{{name}}}"), id.as_str().unwrap())
        });
        let path =
            path.replace("{digest}", &"0".repeat(64)).replace("/explore", "/explore?path=README");
        for (method, operation) in operations.as_object().unwrap() {
            let body = match pattern.rsplit('/').next().unwrap() {
                "runs" => json!({"workspace_id": binding["source_workspace_id"]}),
                "jobs" => json!({"check": "test"}),
                "standard-code-delivery" => json!({"operation_key": "k"}),
                "rewind" | "fork" => json!({"checkpoint_id": report["final_checkpoint"]["id"]}),
                "intents" => json!({"run_id": binding["run_id"], "plan": {"kind": "push"}}),
                "run" => json!({"digests": []}),
                _ => json!({}),
            };
            let request = || gateway.request(&method.to_uppercase(), &path).json(&body);
            let with = |token: &str| Gateway::send(request().bearer_auth(token));
            if ["/healthz", "/openapi.json"].contains(&&**pattern) {
                assert!(
                    !Gateway::send(request()).text().contains(binding["run_id"].as_str().unwrap())
                );
                continue;
            }
            Gateway::send(request()).fails(401, "POLICY_DENIED", "no bearer token");
            for (token, cause) in [
                (&expired, "expired"),
                (&revoked, "revoked"),
                (&unsigned, "not issued"),
                (&wrongly_signed, "not issued"),
            ] {
                with(token).fails(401, "POLICY_DENIED", cause);
            }
            let needed = operation["summary"]
                .as_str()
                .unwrap()
                .split_once("Needs `")
                .map(|it| it.1.trim_end_matches('`'));
            assert_eq!(needed.is_some(), method == "post", "{pattern} must say what it needs");
            for (scope, token) in &scoped {
                match needed {
                    Some(needed) if needed != *scope => with(token).fails(
                        403,
                        "POLICY_DENIED",
                        &format!("needs the scope {needed}"),
                    ),
                    _ => allowed.push(request().bearer_auth(token)),
                }
            }
            for token in &other_runs {
                let reply = with(token);
                let is_filtered = method == "get" && !pattern.contains('{') && reply.0 == 200;
                assert!(reply.0 == 403 || is_filtered, "{method} {pattern}: {reply:?}");
                assert!(
                    !reply.1.contains(binding["run_id"].as_str().unwrap()),
                    "{method} {pattern}: {reply:?}"
                );
            }
        }
    }
    assert_eq!(project.count("events"), events);
    for request in allowed {
        let reply = Gateway::send(request);
        assert!(![401, 403].contains(&reply.0) && reply.0 < 500, "{reply:?}");
    }
}

#[test]
fn the_key_is_private_and_the_log_and_metrics_hold_no_secret() {
    let project = Project::passing();
    let mut gateway = project.serve("");
    let mode = |name| project.outside(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(["state", "state/key", "state/ledger.db"].map(mode), [0o700, 0o600, 0o600]);
    let misplaced = gateway.get(&format!("/api/v1/runs/{0}?token={0}", gateway.token));
    assert!((400..500).contains(&misplaced.0), "{misplaced:?}");
    gateway.get("/api/v1/runs").data();
    let metrics = gateway.get("/metrics").text();
    assert!(
        metrics.contains(
            r#"stillgreen_request_seconds_count{method="GET",route="/api/v1/runs",status="200"} 1"#
        ),
        "{metrics}"
    );

    crate::support::signal(&gateway.child, rustix::process::Signal::TERM);
    assert!(gateway.child.wait().unwrap().success());
    let (log, signature) =
        (project.read(project.outside("gateway.log")), gateway.token.rsplit('.').next().unwrap());
    assert!(
        log.contains("GET /api/v1/runs 200")
            && !log.contains(signature)
            && !metrics.contains(signature),
        "{log}"
    );
    assert!(!project.has_stored(signature));
    project
        .try_sh("chmod 644 ~/state/key; stillgreen token create --scope read")
        .refuses("chmod 600");
}

#[test]
fn tls_and_further_host_names() {
    let project = Project::new();
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    project
        .write("../cert.pem", identity.cert.pem())
        .write("../key.pem", identity.signing_key.serialize_pem());
    project.stillgreen("serve --tls-cert ~/key.pem --tls-key ~/key.pem").refuses("PEM certificate");
    let mut gateway = project
        .serve("--tls-cert ~/cert.pem --tls-key ~/key.pem --allow-host gate.example.invalid");
    assert!(
        gateway.url.starts_with("https://") && gateway.request("GET", "/healthz").send().is_err()
    );
    let trusted = [reqwest::Certificate::from_der(identity.cert.der()).unwrap()];
    gateway.client = reqwest::blocking::Client::builder()
        .no_proxy()
        .timeout(Duration::from_secs(30))
        .tls_certs_only(trusted)
        .build()
        .unwrap();
    gateway.get("/api/v1/runs").data();
    for (host, status) in [
        ("gate.example.invalid:443", 200),
        ("localhost", 200),
        ("[::1]:1", 200),
        ("localhost.example.invalid", 403),
    ] {
        assert_eq!(
            Gateway::send(gateway.request("GET", "/healthz").header("host", host)).0,
            status,
            "{host}"
        );
    }
}

#[test]
#[ignore = "needs the clients of .ci/install-tools"]
fn schemathesis_finds_no_server_error_and_no_mismatch() {
    let project = Project::with_checks(&[("test", "echo output")]);
    project.write("README", "edited").stillgreen("verify").is("passed");
    let (report, gateway) = (project.report(), project.serve(""));
    let (job, binding) = (&report["verifications"][0], &report["binding"]);
    let real_ids = format!(
        "[parameters]\n\"path.run_id\" = {}\n\"path.job_id\" = {}\n\"path.artifact_id\" = {}\n\"path.workspace_id\" = {}\n",
        binding["run_id"],
        job["job_id"],
        job["artifacts"][0]["id"],
        binding["drydock_workspace_id"]
    );
    project.sh("mkdir ~/fuzzing");
    // First with real ids, so that successes are checked too, and with the Run kept open.
    for (config, exclusion) in [(&*real_ids, "abandon|finish"), ("", "^$")] {
        let mut command = project
            .write("../fuzzing/schemathesis.toml", config)
            .at("../fuzzing")
            .command(tool("python/bin/schemathesis"));
        command.args([
            "run",
            &format!("{}/openapi.json", gateway.url),
            "--header",
            &format!("Authorization: Bearer {}", gateway.token),
        ]);
        command.args([
            "--seed",
            "1",
            "--max-examples",
            "15",
            "--exclude-path-regex",
            exclusion,
            "--phases",
            "examples,coverage,fuzzing",
        ]);
        // A schema cannot say every rule, such as that a declaration excludes jobs.
        let outcome =
            command.args(["--checks", "all", "--exclude-checks", "positive_data_acceptance"]).run();
        assert_eq!(outcome.code, Some(0), "{}", outcome.stdout);
    }
    project.stillgreen("audit").exits(0);
}

#[test]
fn a_token_that_was_in_use_stops_working_when_it_expires() {
    let project = Project::new();
    let gateway = project.serve_with("", project.token("read --expires 5s"));
    gateway.get("/api/v1/runs").data();
    crate::support::eventually("it is refused", || gateway.get("/api/v1/runs").0 == 401);
}
