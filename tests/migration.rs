//! Ledgers of earlier releases, and of later ones.

use std::time::Duration;

use rusqlite::Connection;
use stillgreen_ledger::{Access, Home, Ledger};
use stillgreen_protocol::{Receipt, Report, redact};
use stillgreen_sql::{Format, Schema};

use crate::support::{Outcome, Project, Run, Sql, tool};

const FIXTURE_HEAD: &str = include_str!("fixtures/format-1.head").trim_ascii();

fn unchecked(project: &Project) -> Ledger {
    Home::at(project.outside("state")).unchecked_ledger(Access::Write).unwrap()
}

fn schema_of(sql: &Connection) -> Vec<String> {
    sql.all("SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY name")
}

fn format_of(project: &Project) -> i64 {
    project.sql().one("SELECT max(version) FROM ledger_formats")
}

#[test]
fn the_program_and_the_extension_migrate_format_1_alike_and_lose_no_row() {
    let (released, new) = (Project::of_format_1(), Project::passing());
    let released = released.sql().rows();
    let (by_program, by_extension) = (Project::of_format_1(), Project::of_format_1());
    by_program.stillgreen("run list --all").exits(0);
    assert_eq!(by_extension.sql().one::<i64>("SELECT stillgreen_init()"), 2);
    for project in [by_program, by_extension] {
        let migrated = project.sql().rows();
        assert!(released.iter().all(|row| migrated.contains(row)));
        assert_eq!(schema_of(&project.sql()), schema_of(&new.sql()));
        project.stillgreen(&format!("audit --expect {FIXTURE_HEAD}")).exits(0);
        assert_eq!(project.count("ledger_identity"), 1);
    }
}

#[test]
fn a_ledger_of_format_1_opens_whole() {
    let project = Project::of_format_1();
    project.stillgreen(&format!("audit --expect {FIXTURE_HEAD}")).exits(0);
    let receipts = project.stillgreen("receipts").line().lines().count();
    assert_eq!(receipts as i64, project.count("standard_code_deliveries"));
    assert_eq!(project.stillgreen("reports --status stale").line().lines().count(), 2);
    let ledger = Home::at(project.outside("state")).ledger().unwrap();
    let kept = project.sql().all::<String>("SELECT json_array(run_id, id) FROM kept_checkpoints");
    assert!(!kept.is_empty());
    for (run, checkpoint) in kept.iter().map(|pair| serde_json::from_str(pair).unwrap()) {
        let contents = ledger
            .checkpoints()
            .contents(&ledger.checkpoints().of_run(&run, &checkpoint).unwrap())
            .unwrap();
        assert!(contents.objects().all(|digest| ledger.objects().get(digest).unwrap().is_some()));
    }
}

#[test]
fn altered_guards_and_a_taken_name_stop_a_migration_before_it_changes_anything() {
    for (change, cause, audit_code) in [
        ("DROP TRIGGER jobs_refuse_delete", "jobs_refuse_delete is missing", 1),
        ("DROP VIEW job_trials; CREATE VIEW job_trials AS SELECT 1", "has been altered", 1),
        ("CREATE TABLE Consents (mine)", "something of yours in it is named consents", 2),
    ] {
        let project = Project::of_format_1();
        let sql = project.sql();
        sql.execute_batch(change).unwrap();
        let before = (schema_of(&sql), sql.rows());
        project.stillgreen("run list --all").refuses(cause);
        project.stillgreen("audit").exits(audit_code).says(cause);
        sql.refuses("SELECT stillgreen_init()", cause);
        assert_eq!((schema_of(&sql), sql.rows()), before);
    }
}

#[test]
fn other_peoples_objects_outlive_a_migration() {
    let project = Project::of_format_1();
    let sql = project.sql();
    let theirs = "CREATE TABLE notes (text); INSERT INTO notes VALUES ('mine');
        CREATE VIEW busy AS SELECT id FROM job_states; CREATE INDEX by_command ON jobs (command)";
    sql.execute_batch(theirs).unwrap();
    project.stillgreen("audit").exits(0);
    assert_eq!(sql.one::<String>("SELECT text FROM notes"), "mine");
    assert_eq!(project.count("busy"), project.count("jobs INDEXED BY by_command"));
}

#[test]
fn a_migration_is_whole_or_absent_under_a_kill_and_happens_once_among_many() {
    for delay in (0..90).step_by(6) {
        let project = Project::of_format_1();
        let mut migrating = project.spawn("run list --all");
        std::thread::sleep(Duration::from_millis(delay));
        migrating.kill().unwrap();
        migrating.wait().unwrap();
        let has_new_table = schema_of(&project.sql()).iter().any(|it| it.contains("run_origins"));
        assert_eq!(has_new_table, format_of(&project) == 2);
        project.stillgreen(&format!("audit --expect {FIXTURE_HEAD}")).exits(0);
    }
    let project = Project::of_format_1();
    for racer in Vec::from_iter((0..8).map(|_| project.spawn("run list --all"))) {
        Outcome::from(racer.wait_with_output().unwrap()).exits(0);
    }
    assert_eq!([project.count("ledger_formats"), project.count("schema_versions")], [2, 1]);
}

#[test]
fn a_later_schema_can_retire_a_trigger_and_mend_a_view_with_no_new_format() {
    let project = Project::from_fixture();
    let mut next = Schema::with_later_formats(&[]);
    next.version += 1;
    next.objects.retain(|object| object.name != "prunings_guard");
    let view = next.objects.iter_mut().find(|object| object.name == "run_events").unwrap();
    view.sql += " AND sequence = 1";
    unchecked(&project).storage().upgrade(&next).unwrap();

    unchecked(&project).storage().check_against(&next).unwrap();
    assert_eq!(project.count("sqlite_schema WHERE name = 'prunings_guard'"), 0);
    assert_eq!((project.count("run_events"), format_of(&project)), (project.count("runs"), 2));
    project.stillgreen("run list --all").refuses("upgrade stillgreen");
}

#[test]
fn a_later_format_gets_guards_and_events_unasked_and_is_too_new_for_this_release() {
    let project = Project::from_fixture();
    let tables = "\nCREATE TABLE notes (\n  id TEXT,\n  created_at TEXT\n) STRICT;";
    let next = Schema::with_later_formats(&[Format { tables, migration: "" }]);
    unchecked(&project).storage().upgrade(&next).unwrap();
    let sql = project.sql();
    let triggers: Vec<String> = sql.all(
        "SELECT name FROM sqlite_schema WHERE tbl_name = 'notes' AND type = 'trigger' ORDER BY 1",
    );
    assert_eq!(
        triggers,
        ["notes_event", "notes_refuse_delete", "notes_refuse_replace", "notes_refuse_update"]
    );
    sql.refuses("SELECT stillgreen_init()", "upgrade stillgreen");
    drop(sql);

    let before = std::fs::read(project.ledger()).unwrap();
    for command in ["run list --all", "audit", "prune", "token create --scope read"] {
        project.stillgreen(command).refuses("upgrade stillgreen");
    }
    assert!(std::fs::read(project.ledger()).unwrap() == before);
}

#[test]
fn history_stays_sound_when_a_gap_was_worded_otherwise() {
    let project = Project::with_checks(&[("lint", "true"), ("test", "true")]);
    project.stillgreen("verify --only lint").is("partial");
    let sql = project.sql();
    let draft =
        "BEGIN; INSERT INTO delivery_drafts (run_id, operation_key, checkpoint_id, diff_json)
        SELECT run_id, 'next', final_checkpoint_id, payload_json -> 'diff' FROM latest_receipts";
    sql.execute_batch(draft).unwrap();
    let json: String = sql.one("SELECT payload_json FROM latest_receipts");
    sql.execute_batch("ROLLBACK").unwrap();
    let mut report = Report::clone(&Receipt::parse(json.as_bytes()).unwrap());
    report.uncovered_items = vec![redact::summary("test did not run").into()];
    let reworded = Receipt::seal(report).unwrap();
    let insert = format!("INSERT INTO new_receipts (payload_json) VALUES ('{}')", reworded.json());
    sql.refuses(&insert, "required check test");

    // As a release with those words would have sealed it.
    let guard: String =
        sql.one("SELECT sql FROM sqlite_schema WHERE name = 'standard_code_deliveries_guard'");
    sql.execute_batch(&format!("DROP TRIGGER standard_code_deliveries_guard; {insert}; {guard}"))
        .unwrap();
    project.stillgreen("audit").exits(0).says("2 receipts");
}

#[test]
fn a_run_notes_its_repository_and_branch_and_an_acceptance_who_gave_it() {
    let project = Project::passing();
    project.sh("git clone -q . ../clone; git clone -q --depth 1 file://$PWD ../shallow; git -C ../clone switch -qc work");
    for clone in ["../clone", "../shallow"] {
        project.at(clone).stillgreen("run start").exits(0);
    }
    let first = project.sh("git rev-list --max-parents=0 HEAD");
    assert_eq!(
        project
            .sql()
            .all::<String>("SELECT coalesce(root_commit, '?') || ' ' || branch FROM run_origins"),
        [format!("{first} main"), format!("{first} work"), "? main".into()]
    );

    project.set_checks(&[("typed", "true")]).at_a_terminal("policy accept", "yes").exits(0);
    let token = project.token("approve");
    project.write("stillgreen.toml", "checks.other.run = 'true'");
    project.invocation("policy accept").env("STILLGREEN_TOKEN", token).run().exits(0);
    let account = project.sh("echo $(id -un)@$(uname -n)");
    let token_id: String = project.sql().one("SELECT id FROM tokens");
    assert_eq!(
        project.sql().all::<String>("SELECT coalesce(account, token_id) FROM consents"),
        [account.clone(), account, token_id]
    );
}

/// Runs a script with the released stillgreen on the path.
#[track_caller]
fn as_released(project: &Project, script: &str) -> String {
    project.sh(&format!("PATH={}:$PATH; {script}", tool("format-1").display()))
}

#[test]
#[ignore = "needs the release that wrote format 1"]
fn what_the_first_release_stored_still_holds_and_its_false_passes_do_not() {
    let project = Project::with_checks(&[("test", "false; true")]);
    project.sh("git init -q --bare ~/remote; git remote add origin ~/remote; git push -q origin main; git switch -qc work");
    as_released(&project, "stillgreen verify");
    let released = |arguments: &str| {
        let program = tool("format-1/stillgreen");
        project.at_a_terminal_with(&format!("exec {} {arguments}", program.display()), "yes").line()
    };
    let token = released("token create --scope read");
    let checkpoint =
        as_released(&project, "echo draft > notes; stillgreen checkpoint create; rm notes");
    for run in ["echo older", "false; echo newer"] {
        project.set_checks(&[("test", run)]).commit();
        released("verify");
    }
    // Format 1 let a job that was interrupted go unheeded, and its receipts are judged so.
    let pass = as_released(&project, "stillgreen job list | tail -n 1 | cut -d' ' -f1");
    let sql = project.sql();
    sql.execute_batch(&format!(
        "INSERT INTO jobs SELECT 'job-cut', run_id, binding_number, checkpoint_id, check_name, command, directory,
           spec_sha256, executable_sha256, environment_sha256, retry_count + 1, created_at FROM jobs WHERE id = '{pass}';
         INSERT INTO job_results (job_id, run_id, state, tree_reaped, checkpoint_id, trial)
         SELECT 'job-cut', run_id, 'interrupted', 0, checkpoint_id, trial FROM job_results WHERE job_id = '{pass}'"
    ))
    .unwrap();
    as_released(
        &project,
        &format!(
            "stillgreen run delivery record --operation-key k --verification-jobs {pass}; stillgreen status"
        ),
    );
    let head = as_released(&project, "stillgreen audit | sed -n 's/^head: //p'");
    assert_eq!(format_of(&project), 1);

    project.stillgreen("status").is("stale").says("the runner has changed");
    project.try_sh("stillgreen hook install --git; git push -q origin work").exits(1);
    project.stillgreen(&format!("audit --expect {head}")).exits(0);
    project.serve_with("", token).get("/api/v1/runs").data();
    project.stillgreen("verify").is("failed");
    project.sh("git checkout -q HEAD~ stillgreen.toml");
    project.stillgreen("verify").refuses("a person must accept");
    project.stillgreen(&format!("checkpoint rewind {checkpoint} --yes")).exits(0);
    assert_eq!(project.read("notes"), "draft\n");
    project.command(tool("format-1/stillgreen")).arg("status").run().refuses("upgrade stillgreen");
}

#[test]
#[ignore = "needs the release that wrote format 1"]
fn an_acceptance_of_the_first_release_holds_although_no_run_had_used_it() {
    let project = Project::with_checks(&[("test", "true")]);
    project.sh("git worktree add -q ../linked");
    let linked = project.at("../linked");
    for worktree in [&project, &linked] {
        as_released(worktree, "stillgreen verify");
    }
    let accept = format!("exec {} policy accept", tool("format-1/stillgreen").display());
    linked.set_checks(&[("other", "true")]).at_a_terminal_with(&accept, "yes").exits(0);
    for worktree in [&project, &linked, &project] {
        worktree.stillgreen("verify").is("passed");
    }
    linked.sh("git checkout -q stillgreen.toml");
    linked.stillgreen("verify").refuses("a person must accept");
}

#[test]
#[ignore = "needs the release of format 1 from .ci/install-tools"]
fn the_digests_that_ledgers_store_are_those_of_the_release() {
    let project = Project::new();
    let policy = "push_exempt = ['wip/<&>']\n[checks.a]\nrun = ['true', \"é\\t\\u0001\\u2028\"]\ntimeout = '1500ms'\n\
        [checks.b]\nrun = 'true'\ntimeout = '720h'\nrewrites = ['x']\nmax_output = '1MiB'\n";
    project.write("stillgreen.toml", policy).write(".netrc", "machine a password b\n");
    project.sh("touch script; chmod +x script; ln -s script link; git add script link; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),module");
    let digests = |program: &str, home: &str| {
        let verify = format!("STILLGREEN_HOME=~/{home} {program} verify --json || :");
        let report: serde_json::Value = serde_json::from_str(&project.sh(&verify)).unwrap();
        let fields =
            ["manifest_sha256", "index_sha256", "revision_sha256", "incomplete_reason_sha256/0"];
        let of_the_checkpoint = fields.map(|field| format!("/final_checkpoint/{field}"));
        let others = [
            "/binding/capability_generation_sha256",
            "/diff/sha256",
            "/verifications/0/spec_sha256",
        ];
        let pointers = of_the_checkpoint.iter().map(String::as_str).chain(others);
        Vec::from_iter(pointers.map(|pointer| report.pointer(pointer).unwrap().clone()))
    };
    let released = digests(tool("format-1/stillgreen").to_str().unwrap(), "old");
    assert_eq!(digests("stillgreen", "new"), released);
}
