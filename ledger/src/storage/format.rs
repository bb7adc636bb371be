//! Which schema a ledger has, and whether it is intact.

use std::collections::BTreeMap;

use stillgreen_protocol::{Digest, parse_json, printable};
use stillgreen_sql::{FIRST_INVENTORY, InventoryItem, ObjectKind, Schema};

use crate::{Error, Kind, NextStep, Result, Storage};

/// The tables' format, and the version of the whole schema.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Version {
    pub format: i64,
    pub schema: i64,
}

impl Version {
    pub(crate) const EMPTY: Self = Self { format: 0, schema: 0 };

    pub(crate) fn is_that_of(self, schema: &Schema) -> bool {
        self == Self { format: schema.format(), schema: schema.version }
    }

    pub(crate) fn outdated(self) -> Error {
        const RESTORE_OR_INIT: &str =
            "if it was a ledger, restore a backup; if not, run `SELECT stillgreen_init()`";
        const UPGRADE: &str = "upgrade it with `stillgreen audit` or `SELECT stillgreen_init()`, \
            which need write access";
        match self {
            Self::EMPTY => {
                Kind::Precondition.because("the database is empty").hint(RESTORE_OR_INIT)
            }
            Self { format, .. } => Kind::Precondition
                .because(format!("the ledger is from an earlier release, with format {format}"))
                .hint(UPGRADE),
        }
    }
}

pub(crate) fn not_a_ledger() -> Error {
    Kind::Precondition
        .because("the file is not a stillgreen ledger, and was left untouched")
        .hint("use an empty database, or set STILLGREEN_HOME to another folder")
}

impl Storage<'_> {
    /// Refuses anything but a sound ledger with the current schema. It writes nothing.
    pub fn check_schema(&self) -> Result<()> {
        self.check_against(Schema::current())
    }

    pub fn check_against(&self, schema: &Schema) -> Result<()> {
        match self.stored_version(schema)? {
            version if version.is_that_of(schema) => self.require_intact(version, schema),
            version => Err(version.outdated()),
        }
    }

    /// A number that changes whenever another connection has written.
    pub fn data_version(&self) -> Result<i64> {
        Ok(self.db.first("PRAGMA data_version", &[])?.unwrap_or_default())
    }

    /// A number that changes whenever anyone has altered the schema.
    pub fn schema_cookie(&self) -> Result<i64> {
        Ok(self.db.first("PRAGMA schema_version", &[])?.unwrap_or_default())
    }

    /// Refuses what is no ledger, and a ledger that is newer than `schema`.
    pub(crate) fn stored_version(&self, schema: &Schema) -> Result<Version> {
        let has = |table: &str| self.db.exists(query!("schema_object"), values![table]);
        if !has("ledger_formats")? {
            let is_used = self.db.exists(query!("any_schema_object"), &[])?;
            return if is_used { Err(not_a_ledger()) } else { Ok(Version::EMPTY) };
        }
        // A ledger that has lost these rows is held against the first schema, and so found altered.
        let latest = |table| -> Result<i64> {
            let query = format!("SELECT max(version) FROM main.{table}");
            Ok(self.db.first(&query, &[])?.flatten().unwrap_or(1))
        };
        let version = Version {
            format: latest("ledger_formats")?,
            schema: if has("schema_versions")? { latest("schema_versions")? } else { 1 },
        };
        if version.format > schema.format() || version.schema > schema.version {
            return Err(Kind::Precondition
                .because(format!(
                    "the ledger has format {} and schema {}, \
                     and this stillgreen reads up to format {} and schema {}",
                    version.format,
                    version.schema,
                    schema.format(),
                    schema.version
                ))
                .hint("upgrade stillgreen; the ledger was left untouched"));
        }
        Ok(version)
    }

    /// What the release that wrote this version put into `sqlite_schema`.
    pub(crate) fn stored_inventory(&self, version: Version) -> Result<Vec<InventoryItem>> {
        Ok(match version.schema {
            0 => Vec::new(),
            1 => parse_json(FIRST_INVENTORY.as_bytes())?,
            later => self.db.first(query!("inventory"), values![later])?.unwrap_or_default(),
        })
    }

    pub(crate) fn require_intact(&self, version: Version, schema: &Schema) -> Result<()> {
        if let Some(fault) = self.schema_faults(version, schema)?.first() {
            return Err(Kind::Precondition
                .because(format!("the ledger's guards cannot be trusted: {fault}"))
                .hint(hint![NextStep::Audit, ", and restore the ledger from a backup"]));
        }
        self.require_unshadowed(schema)
    }

    /// Other people's tables, views and indexes are let be, but not their triggers on ours.
    pub(crate) fn schema_faults(&self, version: Version, schema: &Schema) -> Result<Vec<String>> {
        let inventory = match version.is_that_of(schema) {
            true => schema.inventory(),
            false => self.stored_inventory(version)?,
        };
        let mut unseen: BTreeMap<&[u8], &InventoryItem> =
            inventory.iter().map(|item| (item.name.as_bytes(), item)).collect();
        let is_ours = |table: &[u8]| {
            inventory.iter().any(|item| item.name.as_bytes().eq_ignore_ascii_case(table))
        };
        let mut faults = Vec::new();
        self.db.each(query!("schema_objects"), &[], |row| {
            match unseen.remove(row[0].bytes()?) {
                Some(item) if Digest::of(row[3].bytes()?) != item.sha256 => {
                    faults.push(format!("the {} {} has been altered", item.kind, item.name))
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
        if faults.is_empty() && version.schema == schema.version && !version.is_that_of(schema) {
            faults.push(format!("ledger_formats has no row for format {}", schema.format()));
        }
        Ok(faults)
    }

    /// SQLite looks a name up among a connection's TEMP objects first.
    fn require_unshadowed(&self, schema: &Schema) -> Result<()> {
        let is_ours = |table: &str| {
            let tables = schema.objects.iter().filter(|it| it.kind != ObjectKind::Index);
            tables.into_iter().any(|it| it.name.eq_ignore_ascii_case(table))
        };
        let temporary: Vec<(String, String, String)> =
            self.db.all(query!("temporary_objects"), &[])?;
        match temporary.iter().find(|(.., table)| is_ours(table)) {
            Some((kind, name, table)) => Err(Kind::Precondition
                .because(format!(
                    "the TEMP {kind} {} stands in front of the ledger's {}",
                    printable(name),
                    printable(table)
                ))
                .hint("drop it, or give it another name")),
            None => Ok(()),
        }
    }
}
