//! Installs, migrates and checks the schema.

use std::collections::{BTreeMap, HashMap};

use stillgreen_protocol::printable;
use stillgreen_sql::{Schema, SchemaObject};

use crate::{Error, Kind, Ledger, Result};

pub(crate) fn not_a_ledger() -> Error {
    Kind::Precondition
        .because("the file is not a stillgreen ledger, and was left untouched")
        .hint("use an empty database, or set STILLGREEN_HOME to another folder")
}

impl Ledger {
    /// Makes an empty database a ledger, migrates an older one, and checks the schema of any.
    pub fn prepare(&self, schema: &Schema) -> Result<()> {
        if self.format(schema)? < schema.format {
            self.enter_wal_mode()?;
            // Another process may have been quicker.
            self.write(|| self.migrate(self.format(schema)?, schema))?;
        }
        self.check_schema(schema)
    }

    /// Refuses anything but a sound ledger of the current format. It writes nothing.
    pub fn check_schema(&self, schema: &Schema) -> Result<()> {
        match self.format(schema)? {
            0 => Err(Kind::Precondition
                .because("the database is empty")
                .hint("run `SELECT stillgreen_init()`")),
            old if old < schema.format => Err(Kind::Precondition
                .because(format!(
                    "the ledger has format {old}, and this is format {}",
                    schema.format
                ))
                .hint("open it once for writing, or run `SELECT stillgreen_init()`")),
            _ => match self.schema_faults(schema)?.first() {
                Some(fault) => Err(Kind::Precondition
                    .because(format!("the ledger's guards cannot be trusted: {fault}"))
                    .hint("run `stillgreen audit`, and restore the ledger from a backup")),
                None => Ok(()),
            },
        }
    }

    /// 0 for an empty database.
    pub fn format(&self, schema: &Schema) -> Result<i64> {
        if !self.exists("SELECT 1 FROM main.sqlite_schema WHERE name = 'ledger_formats'", &[])? {
            let is_used = self.exists("SELECT 1 FROM main.sqlite_schema", &[])?;
            return if is_used { Err(not_a_ledger()) } else { Ok(0) };
        }
        match self.first("SELECT max(version) FROM main.ledger_formats", &[])?.flatten() {
            Some(newer) if newer > schema.format => Err(Kind::Precondition
                .because(format!(
                    "the ledger has format {newer}, and this stillgreen reads up to format {}",
                    schema.format
                ))
                .hint("upgrade stillgreen; the ledger was left untouched")),
            format => format.ok_or_else(not_a_ledger),
        }
    }

    /// SQLite does not wait for other connections when it changes the journal mode.
    fn enter_wal_mode(&self) -> Result<()> {
        if self.db.in_transaction() {
            return Ok(());
        }
        let switch = || {
            // This can only be set while the file is empty. It lets pruning give space back.
            self.execute("PRAGMA main.auto_vacuum = INCREMENTAL", &[])?;
            self.execute("PRAGMA main.journal_mode = WAL", &[])
        };
        for _ in 0..200 {
            match switch() {
                Err(error) if error.message.contains("locked") => {
                    std::thread::sleep(std::time::Duration::from_millis(10));
                }
                done => return done,
            }
        }
        switch()
    }

    fn migrate(&self, from: i64, schema: &Schema) -> Result<()> {
        if from == schema.format {
            return Ok(());
        }
        let encoding: String = self.first("PRAGMA encoding", &[])?.unwrap_or_default();
        if encoding != "UTF-8" {
            return Err(Kind::Precondition
                .because(format!("a ledger must be UTF-8, and this is {encoding}")));
        }
        let stored = self.stored_schema()?;
        let is_current = |name: &str, sql: &str| stored.get(name).is_some_and(|it| it == sql);
        // Dropping a view takes its triggers along, so those are all made anew.
        for object in schema.objects.iter().filter(|it| it.kind != "table") {
            if object.kind != "index" || !is_current(&object.name, &object.sql) {
                self.execute(&format!("DROP {} IF EXISTS main.{}", object.kind, object.name), &[])?;
            }
        }
        let stored = self.stored_schema()?;
        for object in schema.objects.iter().filter(|it| !stored.contains_key(&it.name)) {
            self.execute(&object.sql, &[])?;
        }
        insert!(self, "ledger_formats", version = schema.format)
    }

    /// The SQL of each object, by name.
    fn stored_schema(&self) -> Result<HashMap<String, String>> {
        let query = "SELECT name, sql FROM main.sqlite_schema WHERE sql IS NOT NULL";
        Ok(self.all::<(String, String)>(query, &[])?.into_iter().collect())
    }

    /// Other people's tables, views and indexes are let be, but not their triggers on ours.
    pub(crate) fn schema_faults(&self, schema: &Schema) -> Result<Vec<String>> {
        let mut unseen: BTreeMap<&[u8], &SchemaObject> =
            schema.objects.iter().map(|it| (it.name.as_bytes(), it)).collect();
        let is_ours = |table: &[u8]| {
            schema.objects.iter().any(|it| it.name.as_bytes().eq_ignore_ascii_case(table))
        };
        let mut faults = Vec::new();
        let query =
            "SELECT name, type, tbl_name, sql FROM main.sqlite_schema WHERE sql IS NOT NULL";
        self.each(query, &[], |row| {
            match unseen.remove(row[0].bytes()?) {
                Some(it) if row[3] != (&it.sql).into() => {
                    faults.push(format!("the {} {} has been altered", it.kind, it.name))
                }
                None if row[1] == "trigger".into() && is_ours(row[2].bytes()?) => {
                    let [name, table] = [row[0].text()?, row[2].text()?].map(printable);
                    faults.push(format!("the trigger {name} on {table} is not stillgreen's"));
                }
                _ => {}
            }
            Ok(())
        })?;
        faults.extend(unseen.values().map(|it| format!("the {} {} is missing", it.kind, it.name)));
        Ok(faults)
    }
}
