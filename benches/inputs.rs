//! The worktrees and the ledgers that are measured. Every row goes through the real triggers.

use rusqlite::Connection;
use stillgreen_protocol::Digest;

use crate::support::{Project, Sql};

pub(crate) const RUNS: usize = 1000;
const WORKTREES: usize = 20;

pub(crate) fn source_path(number: usize) -> String {
    format!("crates/c{}/src/m{}/file_{number}.rs", number / 500, number / 20 % 25)
}

/// A committed tree of files of 1 to 7 KB, 20 to a directory, with one check that does nothing.
pub(crate) fn repository(files: usize) -> Project {
    let project = Project::new();
    for number in 0..files {
        let line = format!("const C{number}: &str = \"{}\";\n", Digest::of(number.to_string()));
        project.write(source_path(number), line.repeat(12 + number * 7919 % 70));
    }
    project.write("stillgreen.toml", "[checks.test]\nrun = ['true']\n").commit();
    project.sh("git gc -q");
    project
}

pub(crate) fn edit(project: &Project, files: usize, text: &str) {
    for number in 0..files {
        project.write(source_path(number * 11), format!("// {text} {number}\n").repeat(100));
    }
}

/// With 12 changed files, and a pass.
pub(crate) fn verified(files: usize) -> Project {
    let project = repository(files);
    edit(&project, 12, "edited");
    project.stillgreen("verify").is("passed");
    std::thread::sleep(std::time::Duration::from_millis(1100));
    project.sh("git status; sync; sleep 0.1");
    project.settle();
    project
}

/// A ledger of 1,000 Runs in 20 worktrees, with receipts of about 8 KB spread over a year.
pub(crate) fn history(receipts: usize) -> Project {
    let project = repository(200);
    for number in 0..WORKTREES {
        project.sh(&format!("git worktree add -q ../tree{number}"));
        let worktree = project.at(format!("../tree{number}"));
        edit(&worktree, 6 + number % 9, &format!("in tree {number}"));
        worktree.stillgreen("verify").is("passed");
    }
    let sql = writer(&project);
    sql.execute_batch(
        &include_str!("copy_runs.sql").replace("{copies}", &(RUNS / WORKTREES - 1).to_string()),
    )
    .unwrap();
    let drafts = Drafts::of(&sql);
    for start in (WORKTREES..receipts).step_by(2560) {
        drafts.seal(&sql, start..receipts.min(start + 2560));
    }
    sql.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    project.sh("sync");
    project
}

pub(crate) fn writer(project: &Project) -> Connection {
    let sql = project.sql();
    sql.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA cache_size = -32768; PRAGMA wal_autocheckpoint = 8000",
    )
    .unwrap();
    sql
}

pub(crate) struct Drafts {
    /// For each Run: its id, its checkpoint, its diff and its tested tree.
    runs: Vec<[String; 4]>,
    /// Whether each names its tested tree, which a draft need not.
    pub with_trees: bool,
}

impl Drafts {
    pub(crate) fn of(sql: &Connection) -> Self {
        let query = "SELECT json_array(copy.run_id, copy.id, replace(payload_json -> 'diff', final_checkpoint_id, copy.id), tested_tree)
            FROM checkpoints AS copy JOIN (SELECT * FROM standard_code_deliveries JOIN receipt_trees ON receipt_id = id LIMIT 20)
            ON substr(copy.id, 1, length(final_checkpoint_id)) = final_checkpoint_id ORDER BY copy.rowid";
        let runs =
            sql.all::<String>(query).into_iter().map(|it| serde_json::from_str(&it).unwrap());
        Self { runs: runs.collect(), with_trees: false }
    }

    /// In one transaction. The Runs take turns; of seven receipts one is `partial` and one `not_run`.
    pub(crate) fn seal(&self, sql: &Connection, numbers: std::ops::Range<usize>) {
        let insert = "INSERT INTO delivery_drafts (run_id, checkpoint_id, diff_json, operation_key, uncovered_json, declaration, tested_tree, created_at)
            VALUES (?, ?, ?, ?, ?, ?, ?, strftime('%Y-%m-%dT%H:%M:%fZ', '2026-01-01', ? || ' seconds'))";
        let transaction = sql.unchecked_transaction().unwrap();
        let mut insert = sql.prepare_cached(insert).unwrap();
        for number in numbers {
            let [run, checkpoint, diff, tree] = &self.runs[number % self.runs.len()];
            let uncovered = (number % 7 == 3).then(|| format!(r#"["case {number} has no test"]"#));
            let declaration = (number % 7 == 5).then_some("user_skipped");
            insert
                .execute((
                    run,
                    checkpoint,
                    diff,
                    format!("key {number}"),
                    uncovered,
                    declaration,
                    self.with_trees.then_some(tree),
                    number as i64 * 300,
                ))
                .unwrap();
        }
        transaction.commit().unwrap();
    }
}
