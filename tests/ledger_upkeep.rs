//! Audit, backup and prune.

use rusqlite::Connection;

use crate::support::{Project, Sql, loaded};

fn head(project: &Project) -> String {
    project.stillgreen("audit --json").exits(0).json()["head"].as_str().unwrap().to_owned()
}

#[test]
fn a_file_that_is_not_a_ledger_is_left_untouched() {
    let project = Project::new();
    project
        .write(project.ledger(), "some notes of mine\n".repeat(100))
        .stillgreen("verify -- true")
        .refuses("not a stillgreen ledger");
    assert_eq!(project.read(project.ledger()), "some notes of mine\n".repeat(100));

    project.write(project.ledger(), "");
    Connection::open(project.ledger()).unwrap().execute_batch("CREATE TABLE mine (a)").unwrap();
    let before = std::fs::read(project.ledger()).unwrap();
    project.stillgreen("verify -- true").refuses("not a stillgreen ledger");
    project.sql().refuses("SELECT stillgreen_init()", "not a stillgreen ledger");
    assert!(std::fs::read(project.ledger()).unwrap() == before);

    let utf16 = loaded(":memory:");
    utf16.execute_batch("PRAGMA encoding = 'UTF-16le'").unwrap();
    utf16.refuses("SELECT stillgreen_init()", "must be UTF-8");
}

#[test]
fn altered_guards_are_refused_on_opening_but_other_peoples_objects_are_let_be() {
    for (change, fault) in [
        ("DROP TRIGGER jobs_refuse_delete", "jobs_refuse_delete is missing"),
        ("DROP INDEX events_refuse_blob_writes", "events_refuse_blob_writes is missing"),
        (
            "DROP VIEW supersessions; CREATE VIEW supersessions AS SELECT 1",
            "supersessions has been altered",
        ),
        (
            "CREATE TRIGGER mine BEFORE INSERT ON Job_Results BEGIN SELECT RAISE(IGNORE); END",
            "mine on Job_Results is not stillgreen's",
        ),
    ] {
        let project = Project::from_fixture();
        let sql = project.sql();
        sql.execute_batch("CREATE TABLE t (a); CREATE VIEW v AS SELECT * FROM runs; CREATE INDEX i ON jobs (command);
            CREATE TRIGGER on_mine AFTER INSERT ON t BEGIN SELECT 1; END; ANALYZE").unwrap();
        let gateway = project.serve("");
        gateway.get("/api/v1/runs").data();
        sql.execute_batch(change).unwrap();
        project.stillgreen("run list --all").refuses(fault);
        project.stillgreen("audit").exits(1).says(fault);
        gateway.get("/api/v1/runs").fails(412, "FAILED_PRECONDITION", fault);
        sql.refuses("SELECT * FROM stillgreen_reports", fault);
    }
}

#[test]
fn audit_finds_a_rewritten_or_deleted_row_in_every_table() {
    let tables: Vec<String> = Project::from_fixture()
        .sql()
        .all("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'object%'");
    for table in tables {
        let first = format!("WHERE rowid = (SELECT min(rowid) FROM {table})");
        for change in [
            format!("UPDATE {table} SET created_at = '2020-01-01T00:00:00Z' {first}"),
            format!("DELETE FROM {table} {first}"),
        ] {
            let project = Project::from_fixture();
            project.tamper(&change);
            let audit = project.stillgreen("audit");
            assert!(
                audit.code == Some(1) && audit.stdout.starts_with("unsound: "),
                "{change}: {audit}"
            );
        }
    }
    for (change, fault) in [
        ("UPDATE objects SET content = stillgreen_pack('other')", "objects.sha256"),
        ("DELETE FROM objects", "it is missing"),
        ("DELETE FROM object_links", "object_links"),
        ("DELETE FROM events WHERE position = 9", "chain_sha256"),
        ("UPDATE events SET sequence = sequence + 1000", "sequence"),
        ("INSERT INTO prunings (id) VALUES ('unseen')", "it has no event"),
    ] {
        let project = Project::from_fixture();
        project.tamper(change);
        project.stillgreen("audit").exits(1).says(fault);
        assert!(
            project
                .sql()
                .all::<String>("SELECT problem FROM ledger_faults")
                .iter()
                .any(|it| it.contains(fault))
        );
    }
}

#[test]
fn an_audit_that_is_shared_among_connections_misses_no_row() {
    let project = Project::passing();
    let many = "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 3000)
        INSERT INTO prunings (id) SELECT 'pruning-' || n FROM numbers";
    project.sql().execute_batch(many).unwrap();
    project.tamper("UPDATE prunings SET id = id || 'x' WHERE rowid % 100 = 0");
    let audit = project.stillgreen("audit --json").exits(1).json();
    let found: Vec<&str> = audit["faults"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["subject"].as_str().unwrap())
        .collect();
    assert_eq!(found, Vec::from_iter((1..=30).map(|it| format!("prunings row {it}00"))));
}

#[test]
fn audit_finds_a_receipt_that_was_sealed_past_its_guard() {
    let project = Project::with_checks(&[("test", "false")]);
    project.stillgreen("verify").is("failed");
    project.tamper("UPDATE job_results SET state = 'completed', exit_code = 0");
    project.stillgreen("run delivery record --operation-key k").says("passed: ");
    project.tamper("UPDATE job_results SET state = 'failed', exit_code = 1");
    project.stillgreen("audit").exits(1).says(r#"conclusion: expected "failed", got "passed""#);
}

#[test]
fn audit_judges_each_receipt_by_the_ledger_of_its_time() {
    let project = Project::with_checks(&[("test", "test ! -e ~/flaky")]);
    project.sh("stillgreen verify; touch ~/flaky; says_no stillgreen verify; stillgreen run mutate; says_no stillgreen verify");
    project.stillgreen("audit").exits(0).says("3 receipts");
}

#[test]
fn only_an_expected_head_shows_that_the_last_row_was_deleted() {
    let project = Project::passing();
    let earlier = head(&project);
    project.stillgreen("run abandon").exits(0);
    let latest = head(&project);
    project.tamper("DELETE FROM run_endings; DELETE FROM events WHERE type = 'run.ended'");
    project.stillgreen(&format!("audit --expect {earlier}")).exits(0);
    project.stillgreen(&format!("audit --expect {latest}")).exits(1).says("not in the chain");
}

#[test]
fn a_receipt_whose_digest_does_not_match_is_never_served() {
    let project = Project::with_checks(&[("test", "false")]);
    project.stillgreen("verify").is("failed");
    let (gateway, route) =
        (project.serve(""), project.report()["links"]["self"].as_str().unwrap().to_owned());
    gateway.get(&route).data();
    project.tamper(r#"UPDATE standard_code_deliveries SET payload_json = replace(payload_json, '"failed"', '"passed"')"#);
    for command in ["status", "finish", "receipts", "reports"] {
        assert_eq!(project.stillgreen(command).refuses("is damaged").stdout, "");
    }
    for route in [&route, "/api/v1/receipts", "/api/v1/reports"] {
        gateway.get(route).fails(500, "INTERNAL", "is damaged");
    }
    project.sql().refuses("SELECT * FROM stillgreen_reports", "is damaged");
}

#[test]
fn a_backup_taken_during_writes_is_sound_and_never_overwrites() {
    let project = Project::passing();
    let head = head(&project);
    project.sh("(for it in 1 2 3 4 5 6; do stillgreen verify > /dev/null; done) & for it in 1 2 3; do mkdir ~/$it; stillgreen backup ~/$it/ledger.db; done; wait $!");
    project.sh(&format!("for it in 1 2 3; do export STILLGREEN_HOME=~/$it; stillgreen audit --expect {head}; stillgreen verify; done"));
    assert_eq!(loaded(project.outside("1/ledger.db")).one::<String>("PRAGMA journal_mode"), "wal");
    project.stillgreen("backup README").refuses("never overwrites");
    assert_eq!(project.read("README"), "read me\n");
}

#[test]
fn prune_keeps_what_an_open_run_or_a_receipt_needs() {
    let project = Project::with_checks(&[("test", "echo the output")]);
    project.write("README", "a draft").job("--check test");
    project.write("README", "the final text").stillgreen("verify").is("passed");
    let (run, receipts) = (project.run_id(), project.stillgreen("receipts").line());
    let job = project.report()["verifications"][0].clone();
    assert_eq!(project.stillgreen("prune --json").json()["objects"], 0);
    project.stillgreen(&format!("prune --run {run}")).refuses("still open");

    project.stillgreen("finish").is("passed");
    project.stillgreen("prune").exits(0);
    assert!(!project.has_stored("a draft"));
    project.stillgreen(&format!("job output {}", job["job_id"])).refuses("was pruned");
    project.serve("").get(job["artifacts"][0]["url"].as_str().unwrap()).fails(
        404,
        "NOT_FOUND",
        "was pruned",
    );
    project.stillgreen("run delivery patch").exits(0).says("+the final text");
    let patch = project.stillgreen("run delivery patch --json").json()["patch"].take();
    assert_eq!(patch, project.stillgreen("run delivery patch").stdout);
    project.sql().refuses("DELETE FROM objects", "a Run that needs it");

    project.stillgreen(&format!("prune --run {run}")).exits(0);
    project.stillgreen("run delivery patch").refuses("were pruned");
    assert_eq!((project.count("objects"), project.stillgreen("receipts").line()), (0, receipts));
    project.stillgreen("audit").exits(0);
    project.stillgreen("status").is("passed");
    project.stillgreen("verify").is("passed");
    project.stillgreen("run delivery patch").exits(0).says("+the final text");
}

#[test]
fn an_emptied_ledger_is_reported_and_a_deleted_one_leaves_no_log_behind() {
    let project = Project::passing();
    // An open connection keeps the log from being emptied.
    let sql = project.sql();
    sql.execute_batch("INSERT INTO prunings (id) VALUES ('logged')").unwrap();
    project.sh("cp -r $STILLGREEN_HOME ~/copy; test -s ~/copy/ledger.db-wal; : > ~/copy/ledger.db");
    let copy = project.with_home("copy");
    for command in ["status", "verify", "audit", "serve --listen 127.0.0.1:0"] {
        copy.stillgreen(command).refuses("is empty").says("backup");
    }
    project.sh("test -s ~/copy/ledger.db-wal; rm ~/copy/ledger.db");
    copy.stillgreen("verify").is("passed");
    copy.stillgreen("audit").exits(0).says("1 receipts");
}

#[test]
fn audit_finds_a_flipped_bit_in_an_index() {
    let project = Project::with_checks(&[("test", "test ! -e ~/flaky")]);
    project.sh("stillgreen verify; touch ~/flaky; says_no stillgreen job run --check test");
    let query = "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE name = 'job_failures'";
    let page = project.sql().one::<i64>(query) as usize;
    let mut bytes = std::fs::read(project.ledger()).unwrap();
    let key = page + memchr::memmem::find(&bytes[page..], b"ws-").unwrap();
    bytes[key + 5] ^= 1;
    project.write(project.ledger(), bytes);
    project.stillgreen("audit").exits(1).says("unsound: ").says("job_failures");
    assert_eq!(project.sql().one::<String>("SELECT kind FROM ledger_faults"), "file");
}

#[test]
fn sql_refuses_a_temporary_namesake_and_a_ledger_inside_the_worktree() {
    let project = Project::passing();
    let checkpoint = format!("SELECT stillgreen_checkpoint('{}')", project.run_id());
    for temporary in [
        "TABLE Checkpoints (id)",
        "VIEW run_states AS SELECT 1",
        "TRIGGER mine BEFORE INSERT ON main.jobs BEGIN SELECT RAISE(IGNORE); END",
    ] {
        let sql = project.sql();
        sql.execute_batch(&format!("CREATE TEMP {temporary}")).unwrap();
        sql.refuses(&checkpoint, "stands in front of the ledger's");
    }

    project.write(".gitignore", "target/\n*.db\n").write("target/keep", "");
    let open_run = format!("SELECT stillgreen_open_run('{}')", project.root.display());
    let [beside, ignored] = ["own.db", "target/own.db"].map(|name| loaded(project.root.join(name)));
    assert_eq!([&beside, &ignored].map(|it| it.one::<i64>("SELECT stillgreen_init()")), [2, 2]);
    beside.refuses(&open_run, "would lie in this worktree");
    assert!(ignored.one::<String>(&open_run).starts_with("run-"));
}
