//! Everything that a ledger's `sqlite_schema` must hold.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use stillgreen_protocol::{Digest, words};

use crate::{tables::tables, template};

/// What one format adds to those before it. A released one never changes.
#[derive(Clone, Copy)]
pub struct Format {
    pub tables: &'static str,
    /// Statements that run once, when the tables have their guards.
    pub migration: &'static str,
}

pub(crate) const FORMATS: &[Format] = &[
    Format { tables: include_str!("../formats/1.sql"), migration: "" },
    Format {
        tables: include_str!("../formats/2.sql"),
        migration: include_str!("../formats/2.migration.sql"),
    },
];

/// Rises with any change to the schema, so that a view or a trigger is mended without a new format.
const VERSION: i64 = 2;

/// Version 1 did not store its inventory in the ledger, as every later one does.
pub const FIRST_INVENTORY: &str = include_str!("../formats/1.inventory.json");

const DERIVED: &[&str] = &[
    include_str!("../schema/indexes.sql"),
    include_str!("../schema/views.sql"),
    include_str!("../schema/guards/events.sql"),
    include_str!("../schema/guards/policies.sql"),
    include_str!("../schema/guards/runs.sql"),
    include_str!("../schema/guards/jobs.sql"),
    include_str!("../schema/guards/receipts.sql"),
    include_str!("../schema/guards/restores.sql"),
    include_str!("../schema/guards/publication.sql"),
    include_str!("../schema/guards/objects.sql"),
];

pub struct Schema {
    pub formats: Vec<Format>,
    pub version: i64,
    /// The objects are listed in an order in which they can be created.
    pub objects: Vec<SchemaObject>,
}

words! {
    ObjectKind {
        Table = "table",
        Index = "index",
        View = "view",
        Trigger = "trigger",
    }
}

pub struct SchemaObject {
    pub kind: ObjectKind,
    pub name: String,
    pub sql: String,
}

/// What is remembered of an object, so that a later release can tell whether it is intact.
#[derive(Serialize, Deserialize)]
pub struct InventoryItem {
    pub kind: ObjectKind,
    pub name: String,
    pub sha256: Digest,
}

impl Schema {
    pub fn current() -> &'static Self {
        static CURRENT: LazyLock<Schema> = LazyLock::new(|| Schema::with_later_formats(&[]));
        &CURRENT
    }

    /// The schema as it would be after further formats, with which migrating can be tested.
    pub fn with_later_formats(later: &[Format]) -> Self {
        let formats = [FORMATS, later].concat();
        let all_tables = formats.iter().flat_map(|format| tables(format.tables));
        let scripts = formats
            .iter()
            .map(|format| template::without_comments(format.tables))
            .chain(DERIVED.iter().map(|script| template::expand(script)))
            // SQLite fires the newest trigger first, so a repeated key is the first thing refused.
            .chain(all_tables.map(|table| template::guards(&table)));
        let objects = scripts.flat_map(|script| objects_of(&script)).collect();
        Self { formats, version: VERSION + later.len() as i64, objects }
    }

    pub fn format(&self) -> i64 {
        self.formats.len() as i64
    }

    pub fn inventory(&self) -> Vec<InventoryItem> {
        let items = self.objects.iter().map(|object| InventoryItem {
            kind: object.kind,
            name: object.name.clone(),
            sha256: Digest::of(&object.sql),
        });
        items.collect()
    }
}

impl Format {
    pub fn migration_statements(&self) -> Vec<String> {
        template::without_comments(self.migration).split_terminator(';').map(String::from).collect()
    }
}

fn objects_of(script: &str) -> Vec<SchemaObject> {
    let script = format!("\n{script}");
    let objects = script.split("\nCREATE ").skip(1).map(|statement| {
        let mut words = statement.trim_start_matches("UNIQUE ").split(' ');
        let kind = words.next().unwrap_or_default().to_lowercase();
        SchemaObject {
            kind: kind.parse().expect("the schema creates nothing else"),
            name: words.next().unwrap_or_default().to_owned(),
            sql: format!("CREATE {}", statement.trim_end_matches(';')),
        }
    });
    objects.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_rises_with_every_change() {
        let schema = Schema::current();
        assert_eq!(
            (schema.version, Digest::of_json(&schema.inventory()).hex().as_str()),
            (2, "370ac8d23f408453851cada4b404da1c20d007ef13dfa7b994dbf9f31e90f9fa"),
            "ledgers that have the old schema are upgraded only if VERSION rises"
        );
    }

    /// `UPDATE_SCHEMA=1 cargo test -p stillgreen-sql` writes the file anew.
    #[test]
    fn the_snapshot_is_the_expanded_schema() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/schema.sql");
        let heading =
            "-- Generated from formats/ and schema/, which have the comments. Do not edit it.\n";
        let statements =
            Schema::current().objects.iter().map(|object| format!("\n{};\n", object.sql));
        let expanded = heading.to_owned() + &statements.collect::<String>();
        if std::env::var_os("UPDATE_SCHEMA").is_some() {
            std::fs::write(path, &expanded).unwrap();
        }
        assert!(
            std::fs::read_to_string(path).unwrap() == expanded,
            "set UPDATE_SCHEMA=1 to renew it"
        );
    }

    #[test]
    fn the_tables_of_format_1_are_as_released() {
        let released: Vec<InventoryItem> = serde_json::from_str(FIRST_INVENTORY).unwrap();
        let digests = |items: Vec<InventoryItem>| {
            let tables = items.into_iter().filter(|item| item.kind == ObjectKind::Table);
            tables.map(|item| item.sha256).collect::<Vec<_>>()
        };
        assert!(digests(Schema::current().inventory()).starts_with(&digests(released)));
    }

    #[test]
    fn no_later_table_fixes_a_list_of_words() {
        for format in &FORMATS[1..] {
            assert!(!template::without_comments(format.tables).contains("IN ('"));
        }
    }
}
