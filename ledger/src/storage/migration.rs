//! Brings a ledger to the current schema, in one transaction that deletes no row.

use std::{collections::HashMap, thread, time::Duration};

use stillgreen_protocol::Digest;
use stillgreen_sql::{ObjectKind, Schema};

use super::format::Version;
use crate::{Kind, Result, Storage};

impl Storage<'_> {
    /// Like [`Self::upgrade`], and makes an empty database a ledger.
    pub fn install(&self, schema: &Schema) -> Result<()> {
        if self.stored_version(schema)? == Version::EMPTY {
            if !self.db.in_transaction() {
                // This can only be set while the file is empty. It lets pruning give space back.
                self.retry_while_locked("PRAGMA main.auto_vacuum = INCREMENTAL")?;
            }
            self.enter_wal_mode()?;
            self.migrate(schema)?;
        }
        self.upgrade(schema)
    }

    /// Migrates a ledger of an earlier release, and checks the schema of any.
    pub fn upgrade(&self, schema: &Schema) -> Result<()> {
        match self.stored_version(schema)? {
            Version::EMPTY => return Err(Version::EMPTY.outdated()),
            version if version.is_that_of(schema) => self.require_intact(version, schema)?,
            _ => self.migrate(schema)?,
        }
        // A backup or a dump comes back in another mode. Without write access it is read as it is.
        let _ = self.enter_wal_mode();
        Ok(())
    }

    fn enter_wal_mode(&self) -> Result<()> {
        let mode: Option<String> = self.db.first("PRAGMA main.journal_mode", &[])?;
        if mode.as_deref() == Some("wal") || self.db.in_transaction() {
            return Ok(());
        }
        self.retry_while_locked("PRAGMA main.journal_mode = WAL")
    }

    /// SQLite does not wait for other connections when it changes the file's modes.
    fn retry_while_locked(&self, pragma: &str) -> Result<()> {
        for _ in 0..200 {
            match self.db.execute(pragma, &[]) {
                Err(error) if error.kind == Kind::Busy => thread::sleep(Duration::from_millis(10)),
                done => return done,
            }
        }
        self.db.execute(pragma, &[])
    }

    fn migrate(&self, schema: &Schema) -> Result<()> {
        tracing::info!("bringing the ledger to format {}", schema.format());
        self.db.write(|| {
            // Another process may have been quicker.
            let old = self.stored_version(schema)?;
            // Replacing altered guards would erase the only sign of them.
            self.require_intact(old, schema)?;
            if old.is_that_of(schema) {
                return Ok(());
            }
            self.require_utf8()?;
            self.drop_outdated(old, schema)?;
            self.create_missing(schema)?;

            let inventory = serde_json::json!(schema.inventory()).to_string();
            insert!(
                self.db,
                "schema_versions",
                version = schema.version,
                inventory_json = inventory
            )?;
            for (number, format) in (1..).zip(&schema.formats).skip(old.format as usize) {
                insert!(self.db, "ledger_formats", version = number)?;
                for statement in format.migration_statements() {
                    self.db.execute(&statement, &[])?;
                }
            }
            Ok(())
        })
    }

    fn require_utf8(&self) -> Result<()> {
        match self.db.first::<String>("PRAGMA encoding", &[])? {
            Some(other) if other != "UTF-8" => {
                Err(Kind::Precondition
                    .because(format!("a ledger must be UTF-8, and this is {other}")))
            }
            _ => Ok(()),
        }
    }

    /// Triggers fire in the order of their making, so they are all made anew, and their views too.
    /// An index is kept if it is still the same, since building it takes time.
    fn drop_outdated(&self, old: Version, schema: &Schema) -> Result<()> {
        let wanted: HashMap<String, Digest> =
            schema.inventory().into_iter().map(|item| (item.name, item.sha256)).collect();
        for item in self.stored_inventory(old)? {
            let is_kept = match item.kind {
                ObjectKind::Table => true,
                ObjectKind::Index => wanted.get(&item.name) == Some(&item.sha256),
                ObjectKind::View | ObjectKind::Trigger => false,
            };
            if !is_kept {
                let name = item.name.replace('"', "\"\"");
                self.db.execute(&format!("DROP {} IF EXISTS main.\"{name}\"", item.kind), &[])?;
            }
        }
        Ok(())
    }

    fn create_missing(&self, schema: &Schema) -> Result<()> {
        let stored: HashMap<String, String> =
            self.db.all(query!("definitions"), &[])?.into_iter().collect();
        for object in &schema.objects {
            match stored.get(&object.name) {
                None => self.db.execute(&object.sql, &[])?,
                Some(sql) if *sql == object.sql => {}
                Some(_) => {
                    return Err(Kind::Precondition
                        .because(format!(
                            "the ledger cannot be upgraded, \
                             since something of yours in it is named {}",
                            object.name
                        ))
                        .hint("give that another name; the ledger was left untouched"));
                }
            }
        }
        Ok(())
    }
}
