//! The extension in real SQLite clients, and the ledger in clients without it.

use rusqlite::{Connection, types::Value};

use crate::support::{Project, Run, Sql, extension, loaded, tool};

const MANUAL: &str = include_str!("../docs/sql.md");

/// The manual's statements, each with the first value of its result where the manual gives it.
fn examples(project: &Project) -> Vec<(String, Option<&'static str>)> {
    let blocks = MANUAL.split("```sql\n").skip(1).map(|block| block.split("```").next().unwrap());
    let mut examples = Vec::new();
    let mut statement = String::new();
    for line in blocks.flat_map(str::lines) {
        let (code, expected) =
            line.split_once(" -- → ").map_or((line, None), |(code, it)| (code, Some(it)));
        statement = format!(
            "{statement}\n{}",
            code.replace("/path/to/project", project.root.to_str().unwrap())
        );
        if code.ends_with(';') {
            examples.push((std::mem::take(&mut statement), expected));
        }
    }
    examples
}

/// `client` runs the statements on a new ledger, and returns each one's first value.
fn follows_the_manual(client: impl Fn(&Project, &[String]) -> Vec<String>) {
    let project = Project::with_checks(&[("test", "true")]);
    project.write("README", "edited").write(project.ledger(), "");
    let (statements, expected): (Vec<_>, Vec<_>) = examples(&project).into_iter().unzip();
    let actual = client(&project, &statements);
    assert_eq!(actual.len(), statements.len(), "{actual:?}");
    for ((statement, expected), actual) in statements.iter().zip(expected).zip(actual) {
        assert!(expected.is_none_or(|it| it == actual), "{statement}\ngave {actual}");
    }
    project.stillgreen("status").is("partial").says("no test on ARM");
    project.stillgreen("audit").exits(0);
}

#[test]
fn the_manual_holds() {
    follows_the_manual(|project, statements| {
        let sql = project.sql();
        let first = |statement: &String| match sql.all(statement).into_iter().next() {
            Some(Value::Text(text)) => text,
            Some(Value::Integer(number)) => number.to_string(),
            Some(Value::Real(number)) => number.to_string(),
            _ => String::new(),
        };
        statements.iter().map(first).collect()
    });
}

#[test]
#[ignore = "needs the clients of .ci/install-tools"]
fn the_manual_holds_in_the_sqlite3_shell_old_and_new() {
    for (shell, is_oldest) in
        [("/usr/bin/sqlite3".into(), true), (tool("conda/bin/sqlite3"), false)]
    {
        for trusted in ["ON", "OFF"] {
            follows_the_manual(|project, statements| {
                assert_eq!(
                    project.command(&shell).arg("--version").run().line().starts_with("3.40."),
                    is_oldest
                );
                let mut command = project.command(&shell);
                command.arg(project.ledger()).args([
                    format!(".load {}", extension().display()),
                    format!("PRAGMA trusted_schema = {trusted}"),
                ]);
                let output = command
                    .args(statements.iter().flat_map(|it| [it, ".print ~"]))
                    .run()
                    .exits(0)
                    .stdout;
                output
                    .split_terminator("~\n")
                    .map(|it| it.split(['|', '\n']).next().unwrap().to_owned())
                    .collect()
            });
        }
    }
}

#[test]
#[ignore = "needs the clients of .ci/install-tools"]
fn the_manual_holds_in_python_and_in_better_sqlite3() {
    let python = "import sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.enable_load_extension(True)
db.load_extension(sys.argv[2])
db.execute('PRAGMA trusted_schema = OFF')
for statement in sys.argv[3:]: print((db.execute(statement).fetchall() or [['-']])[0][0])";
    let node = "const [path, extension, ...statements] = process.argv.slice(1);
const db = require('better-sqlite3')(path);
db.loadExtension(extension);
db.pragma('trusted_schema = OFF');
for (const text of statements) {
  const it = db.prepare(text);
  console.log(it.reader ? it.pluck().get() : it.run().changes);
}";
    for (program, flag, script) in [("/usr/bin/python3", "-c", python), ("node", "-e", node)] {
        follows_the_manual(|project, statements| {
            let mut command = project.command(program);
            command
                .env("NODE_PATH", tool("node/node_modules"))
                .args([flag, script])
                .args([project.ledger(), extension()]);
            command.args(statements).run().line().lines().map(String::from).collect()
        });
    }
}

#[test]
#[ignore = "needs the clients of .ci/install-tools"]
fn datasette_shows_the_tables_and_live_verdicts() {
    let project = Project::passing();
    project.write("../plugins/untrusted.py", "from datasette import hookimpl\n@hookimpl\ndef prepare_connection(conn): conn.execute('PRAGMA trusted_schema = OFF')\n");
    let get = |path: &str| {
        let mut command = project.command(tool("python/bin/datasette"));
        command
            .arg(project.ledger())
            .arg("--load-extension")
            .arg(extension())
            .arg("--plugins-dir")
            .arg(project.outside("plugins"));
        command.args(["--get", path]).run().exits(0)
    };
    get("/ledger").says("standard_code_deliveries");
    assert_eq!(get("/ledger/receipt_jobs.json?_shape=array").json()[0]["conclusion"], "passed");
    let live = "/ledger.json?_shape=array&sql=select+status,(select+count(*)+from+ledger_faults)+as+faults+from+stillgreen_reports";
    assert_eq!(get(live).json()[0], serde_json::json!({"status": "passed", "faults": 0}));
    project.write("README", "edited");
    assert_eq!(get(live).json()[0]["status"], "stale");
}

fn functions(sql: &Connection) -> Vec<(String, i32)> {
    let query = "FROM pragma_function_list WHERE name LIKE 'stillgreen%' ORDER BY name";
    sql.all(&format!("SELECT name {query}"))
        .into_iter()
        .zip(sql.all(&format!("SELECT narg {query}")))
        .collect()
}

#[test]
fn every_function_is_in_the_manual() {
    let functions = functions(&loaded(":memory:"));
    assert!(functions.len() > 20);
    for (name, _) in functions {
        assert!(MANUAL.contains(&format!("`{name}(")), "{name} is undocumented");
    }
}

#[test]
fn no_argument_crashes_the_host_or_is_silently_misread() {
    const NEED_A_REAL_ARGUMENT: &[&str] =
        &["checkpoint", "end_job", "finish", "open_run", "record", "start_check", "start_job"];
    let project = Project::passing();
    let sql = project.sql();
    let events = project.count("events");
    let deep = "replace(hex(zeroblob(100000)), '00', '[')";
    let hostile = [
        "NULL",
        "''",
        "x''",
        "7",
        "1.5",
        "CAST(x'ff41' AS TEXT)",
        "'a' || char(0) || '%n%s'",
        deep,
        &format!("'{{\"diff\":' || {deep}"),
    ];
    for (name, arity) in functions(&sql) {
        for argument in hostile {
            for count in if arity < 0 { 0..4 } else { arity..arity + 1 } {
                let call = format!("SELECT {name}({})", vec![argument; count as usize].join(", "));
                let outcome = sql.query_row(&call, [], |row| row.get::<_, Value>(0));
                let is_refused = match &outcome {
                    Err(rusqlite::Error::SqliteFailure(_, Some(why))) => {
                        assert!(
                            !why.is_empty() && !why.contains("bug of its own"),
                            "{call}: {why}"
                        );
                        true
                    }
                    Err(error) => panic!("{call}: {error}"),
                    Ok(_) => false,
                };
                // None of these arguments is an id or a path.
                let needs_one =
                    NEED_A_REAL_ARGUMENT.iter().any(|it| name == format!("stillgreen_{it}"));
                assert!(is_refused || !needs_one, "{call} gave {outcome:?}");
            }
        }
    }
    for argument in hostile {
        assert!(
            sql.one::<Option<String>>(&format!("SELECT stillgreen_receipt_check({argument})"))
                .is_some()
        );
        assert_eq!(
            sql.one::<i64>(&format!(
                "SELECT count(*) FROM stillgreen_reports WHERE run_id = {argument}"
            )),
            0
        );
    }
    assert_eq!(project.count("events"), events);

    let digest = |bytes: &[u8]| stillgreen_protocol::Digest::of(bytes).hex();
    let huge = vec![0; 100_000_000];
    for (argument, bytes) in [
        ("''", &b""[..]),
        ("x''", b""),
        ("'a' || char(0) || 'b'", b"a\0b"),
        ("CAST(x'ff' AS TEXT)", b"\xff"),
        ("zeroblob(100000000)", &huge),
    ] {
        assert_eq!(
            sql.one::<String>(&format!("SELECT stillgreen_sha256({argument})")),
            digest(bytes)
        );
    }
    assert_eq!(sql.one::<Value>("SELECT stillgreen_sha256(NULL)"), Value::Null);
    sql.refuses("SELECT stillgreen_sha256(7)", "expected text or a blob, got 7");
    sql.refuses("SELECT stillgreen_receipt_digest(zeroblob(100000000))", "at most 33554432 bytes");
    sql.refuses(
        "SELECT stillgreen_checkpoint(id || char(0) || 'x') FROM runs",
        "no control character",
    );
    assert!(
        sql.one::<String>(
            "SELECT stillgreen_receipt_check(payload_json || char(0)) FROM latest_receipts"
        )
        .contains("trailing")
    );
}

#[test]
fn a_stored_view_cannot_reach_the_file_system() {
    let project = Project::passing();
    let sql = project.sql();
    sql.execute_batch("PRAGMA trusted_schema = ON").unwrap();
    for (at, source) in
        ["* FROM stillgreen_reports", "* FROM ledger_faults", "stillgreen_open_run('.')"]
            .iter()
            .enumerate()
    {
        sql.execute_batch(&format!("CREATE VIEW v{at} AS SELECT {source}")).unwrap();
        sql.refuses(&format!("SELECT * FROM v{at}"), "unsafe use");
    }
}

#[test]
fn a_job_noted_through_sql_is_stale_if_its_source_was_swapped() {
    let project = Project::new();
    project.write(project.ledger(), "");
    let sql = project.sql();
    sql.refuses("SELECT * FROM stillgreen_reports", "stillgreen_init()");
    let run: String = sql.one(&format!(
        "SELECT stillgreen_open_run('{}') WHERE stillgreen_init()",
        project.root.display()
    ));
    let job: String = sql.one(&format!("SELECT stillgreen_start_job('{run}', 'make test')"));
    project.sh("cp -p README ~/; echo other > README; cp -p ~/README .");
    assert!(
        sql.one::<String>(&format!("SELECT stillgreen_end_job('{job}', 0, NULL, NULL)"))
            .contains("README changed")
    );
    assert_eq!(
        sql.one::<String>(&format!(
            r#"SELECT stillgreen_record('{run}', '{{"operation_key":"k"}}') ->> 'status'"#
        )),
        "stale"
    );
    sql.refuses(
        &format!("SELECT stillgreen_finish('{run}')"),
        "finish denied: the report is stale",
    );
}

#[test]
#[ignore = "needs the clients of .ci/install-tools"]
fn without_the_extension_a_client_can_read_check_copy_and_dump() {
    for shell in ["/usr/bin/sqlite3".into(), tool("conda/bin/sqlite3")] {
        let project = Project::from_fixture();
        let run = |commands: &[&str]| {
            project
                .command(&shell)
                .arg(project.ledger())
                .arg("PRAGMA trusted_schema = OFF")
                .args(commands)
                .run()
                .line()
        };
        for view in run(&["SELECT name FROM sqlite_schema WHERE type = 'view'"]).lines() {
            run(&[&format!("SELECT * FROM {view}")]);
        }
        for view in ["latest_receipts", "receipt_files", "receipt_jobs", "run_events"] {
            assert_ne!(run(&[&format!("SELECT * FROM {view}")]), "");
            assert_eq!(
                run(&[&format!(
                    "SELECT name FROM pragma_table_info('{view}') WHERE name IN ('status', 'verified')"
                )]),
                ""
            );
        }
        project.sh("mkdir copied restored");
        assert_eq!(run(&["PRAGMA integrity_check", "VACUUM", ".backup copied/ledger.db"]), "ok");
        project.write("dump.sql", run(&[".dump"]));
        project.command(&shell).args(["restored/ledger.db", ".read dump.sql"]).run().exits(0);
        let head = include_str!("fixtures/format-1.head").trim();
        project.sh(&format!("for it in ~/state copied restored; do export STILLGREEN_HOME=$it; stillgreen audit --expect {head}; stillgreen prune; done"));
    }
}
