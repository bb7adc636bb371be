use std::path::{Path, PathBuf};

use rusqlite::{Connection, types::FromSql};

use super::Project;

/// The built `libstillgreen.so`.
pub(crate) fn extension() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("libstillgreen.so")
}

/// A client that knows of stillgreen only through the loaded extension.
pub(crate) fn loaded(path: impl AsRef<Path>) -> Connection {
    let connection = Connection::open(path).unwrap();
    // SAFETY: the library is the one that this workspace has just built.
    #[allow(unsafe_code)]
    unsafe {
        connection.load_extension_enable().unwrap();
        connection.load_extension(extension(), None::<&str>).unwrap();
    }
    connection.execute_batch("PRAGMA trusted_schema = OFF").unwrap();
    connection
}

pub(crate) trait Sql {
    fn all<T: FromSql>(&self, query: &str) -> Vec<T>;

    #[track_caller]
    fn one<T: FromSql>(&self, query: &str) -> T {
        self.all(query).into_iter().next().expect("a row")
    }

    fn tables(&self) -> Vec<String> {
        self.all("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
    }

    fn columns(&self, table: &str) -> Vec<String> {
        self.all(&format!("SELECT name FROM pragma_table_info('{table}')"))
    }

    /// Every row of every table.
    fn rows(&self) -> Vec<String> {
        let rows = |table: &String| {
            let cells: Vec<_> =
                self.columns(table).iter().map(|it| format!("quote({it})")).collect();
            self.all::<String>(&format!(
                "SELECT '{table} ' || rowid || {} FROM {table}",
                cells.join(" || ")
            ))
        };
        self.tables().iter().flat_map(rows).collect()
    }

    /// Asserts that a statement fails for the given reason.
    fn refuses(&self, statement: &str, reason: &str);
}

impl Sql for Connection {
    #[track_caller]
    fn all<T: FromSql>(&self, query: &str) -> Vec<T> {
        let mut statement = self.prepare(query).unwrap();
        statement.query_map([], |row| row.get(0)).unwrap().collect::<Result<_, _>>().unwrap()
    }

    #[track_caller]
    fn refuses(&self, statement: &str, reason: &str) {
        assert!(!reason.is_empty(), "any error would fit an empty reason");
        let outcome = self.prepare(statement).and_then(|mut it| it.query([])?.next().map(drop));
        let error = outcome.expect_err(statement).to_string();
        assert!(error.contains(reason), "{statement:.300}\nexpected {reason:?} in {error:.500}");
    }
}

impl Project {
    pub(crate) fn sql(&self) -> Connection {
        loaded(self.ledger())
    }

    pub(crate) fn count(&self, table: &str) -> i64 {
        self.sql().one(&format!("SELECT count(*) FROM {table}"))
    }

    /// Whether `text` is in any file of the home, or in any object once unpacked.
    pub(crate) fn has_stored(&self, text: &str) -> bool {
        let in_files =
            self.command("grep").args(["-rqF", "--", text]).arg(self.outside("state")).status();
        let objects: Vec<Vec<u8>> =
            self.sql().all("SELECT stillgreen_unpack(content) FROM objects");
        in_files.unwrap().success()
            || objects.iter().any(|it| String::from_utf8_lossy(it).contains(text))
    }

    /// With a copy of a ledger of format 1, which nothing has opened yet.
    pub(crate) fn of_format_1() -> Self {
        let project = Self::bare();
        project.write(project.ledger(), include_bytes!("../fixtures/format-1.db"));
        project
    }

    /// That ledger, migrated, and with a row in every table.
    pub(crate) fn from_fixture() -> Self {
        let project = Self::of_format_1();
        let rest = "SELECT stillgreen_init();
            INSERT INTO run_origins (run_id, branch) SELECT id, 'main' FROM run_states WHERE state = 'open';
            INSERT INTO consents (subject_id, account) SELECT id, 'user@host' FROM approvals";
        let sql = project.sql();
        rest.split(';').for_each(|statement| _ = sql.all::<i64>(statement));
        project
    }

    /// Does what whoever can write the file can do: drops the triggers, and puts them back after.
    pub(crate) fn tamper(&self, statements: &str) {
        let sql = self.sql();
        let triggers = |column| {
            sql.all::<String>(&format!("SELECT {column} FROM sqlite_schema WHERE type = 'trigger'"))
                .join(";")
        };
        let (drop, restore) = (triggers("'DROP TRIGGER ' || name"), triggers("sql"));
        sql.execute_batch(&format!("BEGIN; {drop}; {statements}; {restore}; COMMIT")).unwrap();
    }

    /// Seals this many more receipts like the latest.
    pub(crate) fn copy_receipt(&self, copies: usize) {
        let insert = format!(
            "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {copies})
             INSERT INTO delivery_drafts (run_id, operation_key, checkpoint_id, diff_json)
             SELECT run_id, hex(randomblob(8)), final_checkpoint_id, payload_json -> 'diff' FROM latest_receipts, numbers"
        );
        self.sql().execute_batch(&insert).unwrap();
    }
}
