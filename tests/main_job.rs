//! The main job on real projects, and one Report through every interface.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Project, Run, Sql, extension, loaded};

/// Passes, goes stale, is denied its finish, fails, and at last finishes.
fn walk_through(project: &Project, verify: impl Fn() -> Command, source: &str) {
    verify().run().is("passed");
    let good = project.read(source);
    project.write(source, format!("{good}\n"));
    project
        .stillgreen("status")
        .is("stale")
        .says(&format!("modified {source}"))
        .says("stillgreen verify");
    let report = project.report();
    assert_eq!([&report["status"], &report["receipt_status"]], ["stale", "passed"]);
    project.stillgreen("finish").is("stale").says("finish denied");

    project.write(source, good.replace("a + b", "a - b - 1"));
    verify().run().is("failed").says("failed with exit code");
    project.write(source, &good);
    verify().run().is("passed");
    project.stillgreen("finish").is("passed").says("complete");
    assert_eq!(project.stillgreen("run show --json").json()["state"], "completed");
}

#[test]
fn a_rust_project() {
    let project = Project::new();
    project.write(
        "Cargo.toml",
        "[package]\nname = \"sum\"\nedition = \"2024\"\n[lib]\ndoctest = false\n",
    );
    project.write("src/lib.rs", "pub fn sum(a: i8, b: i8) -> i8 { a + b }\n#[test] fn adds() { assert_eq!(sum(2, 2), 4) }\n");
    project.commit();
    let toolchain = std::path::Path::new(env!("CARGO")).parent().unwrap();
    let verify = || {
        let mut command = project.command(env!("CARGO_BIN_EXE_stillgreen"));
        command.env("PATH", format!("{}:{}", toolchain.display(), std::env::var("PATH").unwrap()));
        command.args(["verify", "--", "cargo", "test", "--offline"]);
        command
    };
    walk_through(&project, verify, "src/lib.rs");
    assert!(project.root.join("target/debug").is_dir());
}

#[test]
#[ignore = "needs /usr/bin/python3"]
fn a_python_project() {
    let project = Project::new();
    project
        .write(".gitignore", "__pycache__/\n")
        .write("sums.py", "def total(a, b):\n    return a + b\n");
    let test = "import unittest, sums\nclass T(unittest.TestCase):\n    def test(self): self.assertEqual(sums.total(2, 2), 4)\n";
    project.write("test_sums.py", test).commit();
    walk_through(
        &project,
        || project.invocation("verify -- /usr/bin/python3 -m unittest"),
        "sums.py",
    );
    assert!(project.root.join("__pycache__").is_dir());
}

fn timeless(mut report: Value) -> Value {
    assert!(report["observation"]["observed_at"].take().is_string());
    report
}

#[test]
fn the_command_line_http_and_sql_give_the_same_report() {
    let project = Project::passing();
    let (run, gateway) = (project.run_id(), project.serve(""));
    for (content, status) in [("good\n", "passed"), ("edited\n", "stale"), ("good\n", "passed")] {
        project.write("src/lib.txt", content);
        let report = timeless(project.report());
        assert_eq!(report["status"], status);
        assert_eq!(
            report,
            timeless(
                project.stillgreen(&format!("run delivery report {run} --json")).exits(0).json()
            )
        );
        assert_eq!(report, timeless(gateway.get(report["links"]["self"].as_str().unwrap()).data()));
        let live: String = project.sql().one("SELECT report_json FROM stillgreen_reports");
        assert_eq!(report, timeless(serde_json::from_str(&live).unwrap()));
    }
}

#[test]
#[ignore = "needs the sqlite3 shell"]
fn the_sqlite3_shell_shows_the_receipt_refuses_to_change_it_and_recomputes_its_digest() {
    let project = Project::passing();
    let digest = project.report()["receipt_sha256"].clone();
    let shell =
        |commands: &[&str]| project.command("sqlite3").arg(project.ledger()).args(commands).run();
    let load = format!(".load {}", extension().display());
    assert_eq!(shell(&["SELECT receipt_sha256 FROM latest_receipts"]).line(), digest);
    assert_ne!(
        shell(&["UPDATE standard_code_deliveries SET receipt_status = 'failed'"])
            .says("append-only")
            .code,
        Some(0)
    );
    assert_eq!(
        shell(&[&load, "SELECT stillgreen_receipt_digest(payload_json) FROM latest_receipts"])
            .line(),
        digest
    );
}

#[test]
fn a_key_replays_from_any_surface_after_any_drift() {
    let project = Project::with_checks(&[("test", "true")]);
    let (job, run) = (project.job("--check test"), project.run_id());
    let record =
        format!("run delivery record {run} --json --operation-key k --verification-jobs {job}");
    let first = project.stillgreen(&record).exits(0).json();
    assert_eq!((&first["replayed"], &first["report"]["status"]), (&json!(false), &json!("passed")));

    project.write("README", "edited").stillgreen("run abandon").exits(0);
    let request = json!({"operation_key": " k ", "verification_job_ids": [job, job]});
    let again = project
        .serve("")
        .post(&format!("/api/v1/runs/{run}/standard-code-delivery"), request)
        .data();
    assert_eq!((&again["replayed"], &again["report"]["status"]), (&json!(true), &json!("stale")));
    assert_eq!(again["report"]["receipt_sha256"], first["report"]["receipt_sha256"]);
    assert_eq!(project.count("standard_code_deliveries"), 1);
}

#[test]
fn declarations_and_nothing_at_all() {
    let project = Project::new();
    assert_eq!(
        project.stillgreen("status --json").exits(1).json(),
        json!({"status": "not_run", "verified": false})
    );
    assert!(!project.outside("state").exists());
    project.stillgreen("run start --mission m-1 --session s-1").exits(0);
    for (declaration, status) in [
        ("no_applicable_tests", "not_run"),
        ("user_skipped", "not_run"),
        ("budget_exhausted", "blocked"),
        ("missing_dependency", "blocked"),
        ("approval_denied", "blocked"),
    ] {
        project
            .stillgreen(&format!(
                "run delivery record --operation-key {declaration} --declaration {declaration}"
            ))
            .exits(0);
        project.stillgreen("finish").is(status);
        assert_eq!(project.report()["reasons"][0]["code"], declaration);
    }
    let report =
        project.stillgreen("run delivery record --json --operation-key none").json()["report"]
            .take();
    assert_eq!(
        [&report["reasons"][0]["code"], &report["binding"]["mission_id"]],
        ["verification_missing", "m-1"]
    );
}

#[test]
fn only_and_reuse_take_the_other_checks_jobs() {
    let project = Project::with_checks(&[("lint", "echo linting"), ("test", "test -e ~/fixed")]);
    project.stillgreen("verify").is("partial");
    project.sh("touch ~/fixed");
    project.stillgreen("verify --reuse").is("passed").never_says("linting\n");
    project.stillgreen("verify --only lint").is("passed").says("all 2 checks");
    assert_eq!(project.count("jobs"), 4);
    project
        .write("README", "edited")
        .stillgreen("verify --only test")
        .is("partial")
        .says("required check lint");
    project
        .stillgreen("verify -- 'echo linting'")
        .is("passed")
        .says("lint: echo linting")
        .says("test runs again");
    project.stillgreen("run delivery record --operation-key both").says("passed: all 2 checks");
}

#[test]
fn the_report_for_people() {
    let project = Project::with_checks(&[("lint", "true"), ("test", "echo 3 tests; exit 3")]);
    let verify = project.stillgreen("verify");
    let status = project.write("src/new.txt", "").write("README", "").stillgreen("status");
    let varying = [
        (r"(run|job)-[0-9a-f]+", "$1-ID"),
        (r"(receipt|from) [0-9a-f]+", "$1 HASH"),
        (r"\d+\.\ds", "TIME"),
    ];
    insta::with_settings!({ filters => varying.to_vec() }, {
        insta::assert_snapshot!(verify.stdout + "\n" + &status.stdout, @r"
        3 tests
        partial: `test` failed with exit code 3
          failed   test  echo 3 tests; exit 3  TIME
          passed   lint  true  TIME
          run-ID, receipt HASH, 0 files changed from HASH
        next: fix what `stillgreen job output job-ID` shows, then run `stillgreen verify`
        verdict: partial, and a check FAILED

        stale: README, src/new.txt changed since the last receipt
          modified README
          added    src/new.txt
          earlier: failed   test  echo 3 tests; exit 3  TIME  failed with exit code 3
          earlier: passed   lint  true  TIME
          run-ID, receipt HASH, 0 files changed from HASH
        next: run `stillgreen verify`
        verdict: stale
        ");
    });
    project.invocation("status").env("CLICOLOR_FORCE", "1").run().says("\x1b[33mstale:");
}

#[test]
#[ignore = "needs conformance vectors in STILLGREEN_VECTORS"]
fn the_loaded_extension_agrees_with_the_vectors() {
    let folder = std::env::var("STILLGREEN_VECTORS").unwrap();
    let lines = |file| std::fs::read_to_string(format!("{folder}/{file}.jsonl")).unwrap();
    let sql = loaded(":memory:");
    let call = |function: &str, receipt: &str| -> Option<String> {
        sql.query_row(&format!("SELECT stillgreen_receipt_{function}(?)"), [receipt], |row| {
            row.get(0)
        })
        .unwrap()
    };
    for line in lines("valid").split_terminator('\n') {
        assert_eq!(call("check", line), None);
        assert_eq!(
            call("digest", line).unwrap(),
            serde_json::from_str::<Value>(line).unwrap()["receipt_sha256"]
        );
    }
    for line in lines("invalid").split_terminator('\n') {
        let case: Value = serde_json::from_str(line).unwrap();
        let receipt = case["receipt"].as_str().unwrap();
        let refusal = stillgreen_protocol::Receipt::parse(receipt.as_bytes()).unwrap_err();
        assert_eq!(call("check", receipt), Some(refusal.0), "{}", case["why"]);
    }
}

#[test]
fn the_log_says_which_git_ran_and_only_when_it_is_asked_for() {
    let project = Project::passing();
    let log = project.sh("STILLGREEN_LOG=debug stillgreen verify 2>&1 >/dev/null");
    assert!(log.contains("git ls-files") && log.contains("has started"), "{log}");
    assert!(!project.sh("stillgreen verify 2>&1").contains("ls-files"));
    project
        .try_sh("STILLGREEN_LOG=a=b stillgreen status")
        .exits(0)
        .says("STILLGREEN_LOG is ignored");
}
