//! What the ledger refuses, from any SQLite client.

use rusqlite::Connection;
use stillgreen_protocol::{Digest, Reason, Receipt, Report, Status};

use crate::support::{Project, Sql};

#[test]
fn no_row_of_any_table_can_be_changed() {
    let project = Project::from_fixture();
    let (sql, plain) = (project.sql(), Connection::open(project.ledger()).unwrap());
    let before = sql.rows();
    for table in sql.tables() {
        assert!(project.count(&table) > 0, "the fixture needs a row in {table}");
        let columns = sql.columns(&table);
        let (list, first) = (columns.join(", "), &columns[0]);
        for client in [&sql, &plain] {
            client.refuses(&format!("UPDATE {table} SET {first} = {first}"), "append-only");
            client.refuses(
                &format!("UPDATE OR IGNORE {table} SET rowid = rowid + 1000"),
                "append-only",
            );
        }
        sql.refuses(
            &format!("DELETE FROM {table}"),
            if table == "objects" { "a Run that needs it" } else { "append-only" },
        );
        sql.refuses(&format!("REPLACE INTO {table} SELECT * FROM {table}"), "append-only");
        sql.refuses(&format!("INSERT OR IGNORE INTO {table} SELECT * FROM {table}"), "append-only");
        sql.refuses(&format!("INSERT INTO {table} SELECT * FROM {table} WHERE 1 ON CONFLICT DO UPDATE SET {first} = {first}"), "append-only");
        plain.refuses(
            &format!("INSERT INTO {table} SELECT * FROM {table}"),
            "no such function: stillgreen_",
        );
        if table != "events" {
            // The same rowid with other keys.
            let other = |it: &String| format!("iif(typeof({it}) = 'text', {it} || '1', {it})");
            let others = columns.iter().map(other).collect::<Vec<_>>().join(", ");
            let replace =
                format!("REPLACE INTO {table} (rowid, {list}) SELECT rowid, {others} FROM {table}");
            sql.refuses(&replace, "append-only");
        }
        let row: i64 = sql.one(&format!("SELECT min(rowid) FROM {table}"));
        for column in &columns {
            let refusal =
                plain.blob_open("main", &*table, &**column, row, false).err().expect(column);
            assert!(refusal.to_string().contains("indexed column"), "{table}.{column}: {refusal}");
        }
    }
    assert_eq!(sql.rows(), before);
}

#[test]
fn every_row_has_an_event_and_no_event_can_be_invented() {
    let project = Project::from_fixture();
    let sql = project.sql();
    let facts = sql
        .tables()
        .into_iter()
        .filter(|it| !["events", "objects", "object_links"].contains(&&**it));
    assert_eq!(facts.map(|table| project.count(&table)).sum::<i64>(), project.count("events"));
    for row in ["fact_row", "fact_row + 1", "NULL"] {
        let insert = format!(
            "INSERT INTO new_events SELECT run_id, type, source, subject_id, {row}, fact_sha256, created_at FROM events ORDER BY position DESC"
        );
        sql.refuses(&insert, "events");
    }
    sql.refuses("INSERT INTO prunings (rowid, id) VALUES (1000, 'p')", "rowid: expected");
}

const DRAFT: &str = "INTO delivery_drafts (run_id, operation_key, checkpoint_id, diff_json, job_ids_json, tested_tree)";

#[test]
fn a_seal_is_whole_or_absent() {
    let project = Project::passing();
    let sql = project.sql();
    let draft = |key: &str, jobs: &str, tree: &str| {
        format!(
            "{DRAFT} SELECT run_id, {key}, final_checkpoint_id, payload_json -> 'diff', {jobs}, {tree} FROM latest_receipts"
        )
    };
    sql.execute_batch(&format!("INSERT {}", draft("'used'", "NULL", "NULL"))).unwrap();
    let before = sql.rows();
    for conflict in ["", "OR IGNORE", "OR FAIL", "OR REPLACE"] {
        // Inside a transaction, a failed statement could leave its earlier writes behind.
        sql.execute_batch("BEGIN").unwrap();
        for (draft, reason) in [
            (draft("'used'", "NULL", "NULL"), "has a row with this key"),
            (draft("NULL", "NULL", "NULL"), "operation_key"),
            (draft("'k'", r#"'["job-none"]'"#, "NULL"), "the Run has no job job-none"),
            (draft("'k'", "NULL", "'not a tree'"), "tested_trees.tested_tree: expected a git id"),
            (draft("'k'", "NULL", "x'00'"), "tested_tree"),
        ] {
            sql.refuses(&format!("INSERT {conflict} {draft}"), reason);
        }
        sql.execute_batch("COMMIT").unwrap();
    }
    assert_eq!(sql.rows(), before);
}

#[test]
fn a_job_that_a_draft_names_twice_is_cited_once() {
    let project = Project::passing();
    let sql = project.sql();
    let job: String = sql.one("SELECT id FROM jobs");
    assert_eq!(next_receipt(&sql, &project.run_id(), &[&job, &job]).verifications.len(), 1);
}

/// The receipt that the ledger would seal next, taken back out again.
fn next_receipt(sql: &Connection, run: &str, jobs: &[&str]) -> Receipt {
    let jobs = serde_json::json!(jobs);
    sql.execute_batch(&format!(
        "BEGIN; INSERT {DRAFT} SELECT run_id, 'next', final_checkpoint_id, payload_json -> 'diff', '{jobs}', NULL FROM latest_receipts WHERE run_id = '{run}'"
    )).unwrap();
    let json: String =
        sql.one(&format!("SELECT payload_json FROM latest_receipts WHERE run_id = '{run}'"));
    sql.execute_batch("ROLLBACK").unwrap();
    Receipt::parse(json.as_bytes()).unwrap()
}

fn insert(json: &str) -> String {
    format!("INSERT INTO new_receipts (payload_json) VALUES ('{json}')")
}

/// A receipt that is valid by itself, with the reasons and the digest that its new content needs.
fn forge(receipt: &Receipt, edit: impl Fn(&mut Report)) -> String {
    let mut report = Report::clone(receipt);
    edit(&mut report);
    (report.status, report.receipt_status, report.verified) =
        (Status::Passed, Status::Passed, true);
    let parts =
        [report.final_checkpoint.revision_sha256, report.diff.sha256, report.request_fingerprint]
            .map(|it| it.hex());
    report.reasons.truncate(1);
    report.reasons[0].code = Reason::VerificationPassed;
    report.reasons[0].provenance_sha256 = Digest::of_joined(&[
        "standard-code-delivery-reason.v1",
        "verification_passed",
        &parts[0],
        &parts[1],
        &parts[2],
    ]);
    insert(Receipt::seal(report).unwrap().json())
}

#[test]
fn a_receipt_must_be_valid_and_say_what_the_rows_say() {
    let project = Project::with_checks(&[("lint", "echo clean"), ("test", "test -e ~/fixed")]);
    let foreign_job = project.job("--check lint");
    let foreign_checkpoint: String = project.sql().one("SELECT id FROM checkpoints");
    let run = project.stillgreen("run start").line();
    let old_lint = project.job("--check lint");
    project.write("README", "edited");
    let failed = project.job("--check test");
    project.sh("touch ~/fixed");
    let (lint, test) = (project.job("--check lint"), project.job("--check test"));
    project.stillgreen("run delivery record --operation-key first").says("passed: ");
    let sql = project.sql();
    let before = sql.rows();

    let good = next_receipt(&sql, &run, &[&lint, &test]);
    let json = good.json();
    for (broken, reason) in [
        ("{}".to_owned(), "missing field"),
        (json.replace(&good.receipt_sha256, &Digest::of("").hex()), "receipt_sha256: expected"),
        (json.replacen('{', r#"{"verified":false,"#, 1), "duplicate field"),
        (json.replacen('{', r#"{"extra":1,"#, 1), "unknown field"),
        (json.replacen("\"status\"", "\"STATUS\"", 1), "unknown field"),
        (json.replacen(':', ": ", 1), "not canonical"),
    ] {
        sql.refuses(&insert(&broken), reason);
    }

    let as_passed = |report: &mut Report| {
        for job in &mut report.verifications {
            (job.conclusion, job.reason_code) = (Status::Passed, Reason::VerificationPassed);
            (job.state, job.exit_code) = ("completed".parse().unwrap(), Some(0));
            (job.current_revision, job.revision_sha256) =
                (true, report.final_checkpoint.revision_sha256);
        }
        report.uncovered_items.clear();
    };
    sql.refuses(&forge(&next_receipt(&sql, &run, &[&lint]), as_passed), "required check test");
    sql.refuses(
        &forge(&next_receipt(&sql, &run, &[&lint, &failed]), as_passed),
        r#"conclusion: expected "failed", got "passed""#,
    );
    sql.refuses(
        &forge(&next_receipt(&sql, &run, &[&old_lint, &test]), as_passed),
        r#"conclusion: expected "stale", got "passed""#,
    );

    fn id<T: stillgreen_protocol::Id>(text: &str) -> T {
        text.parse().unwrap()
    }
    type Edit<'a> = &'a dyn Fn(&mut Report);
    let edits: [(Edit, &str); 10] = [
        (&|it| it.verifications[0].job_id = id("job-none"), "the Run has no job job-none"),
        (&|it| it.verifications[0].job_id = id(&foreign_job), "the Run has no job"),
        (
            &|it| it.verifications[0].artifacts[0].id = id(&format!("{foreign_job}-stdout")),
            "verifications.artifacts",
        ),
        (&|it| it.final_checkpoint.id = id("checkpoint-none"), "no such checkpoint"),
        (&|it| it.final_checkpoint.id = id(&foreign_checkpoint), "no such checkpoint"),
        (&|it| it.binding.drydock_id = id("drydock-other"), "binding.drydock_id: expected"),
        (&|it| it.binding.run_id = id("run-none"), "no such Run"),
        (&|it| it.base_commit = "1".repeat(40).parse().unwrap(), "base_commit: expected"),
        (&|it| it.event_sequence += 1, "event_sequence: expected"),
        (&|it| it.event_sequence = 1, "event_sequence: expected"),
    ];
    for (edit, reason) in edits {
        sql.refuses(&forge(&good, edit), reason);
    }

    let names = sql.columns("standard_code_deliveries");
    for wrong in names.iter().filter(|it| *it != "payload_json") {
        let cell = |name| {
            format!(
                "stillgreen_receipt_column('{json}', '{name}'){}",
                if name == wrong { " || '1'" } else { "" }
            )
        };
        let row = names.iter().map(cell).collect::<Vec<_>>().join(", ");
        sql.refuses(
            &format!("INSERT INTO standard_code_deliveries VALUES ({row})"),
            &format!("standard_code_deliveries.{wrong}: expected"),
        );
    }
    assert_eq!(sql.rows(), before);
    sql.execute_batch(&forge(&good, |_| {})).expect("the same receipt, unedited, is let in");
}

#[test]
fn a_run_is_completed_only_on_a_pass_that_still_stands() {
    let complete =
        "INSERT INTO run_endings (run_id, outcome) SELECT id, 'completed' FROM runs ORDER BY rowid";
    for (after, reason) in [
        (
            "stillgreen run delivery record --operation-key k --uncovered x",
            "expected 'passed', got 'partial'",
        ),
        ("stillgreen run mutate", "drift since its receipt"),
        (
            "echo more >> README; stillgreen job run -- true",
            "the revision of its latest checkpoint",
        ),
        ("touch ~/flaky; says_no stillgreen job run --check test", "a later failure"),
    ] {
        let project = Project::with_checks(&[("test", "test ! -e ~/flaky")]);
        project.stillgreen("verify").is("passed");
        project.sh(after);
        project.sql().refuses(complete, reason);
    }
    let project = Project::new();
    project.stillgreen("run start").exits(0);
    project.sql().refuses(complete, "expected 'passed', got NULL");
    let project = Project::passing();
    project.sql().execute_batch(complete).unwrap();
}

#[test]
fn a_run_cannot_be_put_under_a_policy_that_was_not_accepted() {
    let project = Project::passing();
    let sql = project.sql();
    sql.refuses("INSERT INTO policy_checks SELECT policy_sha256, 'more', spec_sha256, command, created_at FROM policy_checks", "its checks are fixed");
    sql.execute_batch("INSERT INTO policies (policy_sha256, freshness) VALUES (stillgreen_sha256('none'), 'revision')").unwrap();
    sql.refuses(
        "INSERT INTO run_bindings (run_id, number, base_commit, policy_sha256, permission_revision, preset_sha256, backend, backend_generation_sha256)
         SELECT run_id, 2, base_commit, stillgreen_sha256('none'), 2, preset_sha256, backend, backend_generation_sha256 FROM run_bindings",
        "expected a policy that the Workspace has accepted",
    );
    sql.refuses(
        "INSERT INTO objects VALUES (stillgreen_sha256('a'), 1, stillgreen_pack('b'))",
        "objects.sha256: expected",
    );
}
