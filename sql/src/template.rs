//! SQL that is needed in several places is written once, in `schema/templates/`, and filled in
//! here.
//!
//! In a schema file, `{name}` or `{name first; second}` stands for a template with its arguments.

use std::sync::LazyLock;

use crate::{FACTS, Fact, RECEIPTS, tables::Table};

/// The text of one file of `schema/templates/`.
macro_rules! template {
    ($name:literal) => {{
        static TEXT: LazyLock<String> = LazyLock::new(|| {
            without_comments(include_str!(concat!("../schema/templates/", $name, ".sql")))
        });
        TEXT.as_str()
    }};
}

/// An expression for a receipt's binding, over rows named `run` and `binding`.
pub fn binding() -> &'static str {
    template!("binding")
}

/// A query for the evidence behind a receipt. Each argument is an SQL expression. The last three
/// say which ledger to see: the greatest rowids of `run_bindings`, `job_results` and
/// `schema_versions` to take into account.
pub fn evidence([run, checkpoint, jobs]: [&str; 3], until: [&str; 3]) -> String {
    let blanks = [
        ("binding", binding()),
        ("run", run),
        ("checkpoint", checkpoint),
        ("jobs", jobs),
        ("bindings_until", until[0]),
        ("results_until", until[1]),
        ("schemas_until", until[2]),
    ];
    fill(template!("evidence"), &blanks)
}

/// A query for the ids, as a JSON list, of each check's latest job on a revision.
pub fn latest_jobs(run: &str, revision: &str) -> String {
    fill(template!("latest_jobs"), &[("run", run), ("revision", revision)])
}

/// Fills in a schema file's templates, the innermost first.
pub(crate) fn expand(script: &str) -> String {
    let mut sql = without_comments(script);
    let mut open = sql.len();
    while let Some(earlier) = sql[..open].rfind('{') {
        open = earlier;
        let close = open + sql[open..].find('}').expect("braces come in pairs");
        let call = &sql[open + 1..close];
        let (name, arguments) = call.split_once(char::is_whitespace).unwrap_or((call, ""));
        let arguments: Vec<&str> = arguments.split(';').map(str::trim).collect();
        sql.replace_range(open..=close, &call_template(name, &arguments));
    }
    sql
}

fn call_template(name: &str, arguments: &[&str]) -> String {
    const EVERY_ROW: &str = "9223372036854775807";
    match name {
        "binding" => binding().into(),
        "evidence" => evidence([arguments[0], arguments[1], arguments[2]], [EVERY_ROW; 3]),
        "latest_jobs" => latest_jobs(arguments[0], arguments[1]),
        "require_open_run" => fill(template!("require_open_run"), &[("table", arguments[0])]),
        "require_approver" => fill(template!("require_approver"), &[("table", arguments[0])]),
        "newest_fact_rows" => join(FACTS.iter(), "", |fact| {
            format!("\n    WHEN '{}' THEN (SELECT max(rowid) FROM {})", fact.event_type, fact.table)
        }),
        "receipt_columns" => {
            let receipts = FACTS.iter().filter(|fact| fact.table == RECEIPTS);
            join(receipts.flat_map(|fact| &fact.columns), ",", |column| {
                format!("\n    stillgreen_receipt_column(NEW.payload_json, '{column}')")
            })
        }
        _ => panic!("the schema has no template {name}"),
    }
}

/// The guards that a table gets by being in the ledger, so that a new one cannot go without.
pub(crate) fn guards(definition: &Table) -> String {
    let Table { name, columns, keys } = definition;
    let table = ("table", *name);
    let key_exists = join(keys.iter(), "\n    OR ", |key| {
        let same = join(key.iter(), " AND ", |column| format!("{column} = NEW.{column}"));
        format!("EXISTS (SELECT 1 FROM {name} WHERE {same})")
    });
    let blanks = [table, ("key_exists", &key_exists), ("columns", &columns.join(", "))];
    let mut guards = vec![fill(template!("immutable"), &blanks)];
    if *name != "objects" {
        guards.push(fill(template!("permanent"), &[table]));
    }
    if let Some(fact) = Fact::of(definition) {
        let blanks = [
            table,
            ("run", &fact.run.map_or("NULL".into(), |column| format!("NEW.{column}"))),
            ("type", &fact.event_type),
            ("source", fact.source),
            ("subject", fact.subject),
            ("values", &format!("NEW.{}", columns.join(", NEW."))),
        ];
        guards.push(fill(template!("fact"), &blanks));
    }
    guards.join("\n")
}

/// Replaces each `{name}` by the text that `blanks` gives for it.
pub fn fill(template: &str, blanks: &[(&str, &str)]) -> String {
    let mut parts = template.split('{');
    let mut sql = String::with_capacity(2 * template.len());
    sql.extend(parts.next());
    for part in parts {
        let (name, rest) = part.split_once('}').expect("braces come in pairs");
        sql += blanks.iter().find(|it| it.0 == name).expect("every blank is given").1;
        sql += rest;
    }
    sql
}

/// A ledger's schema is compared with ours on opening, and rewording a comment must not matter.
pub(crate) fn without_comments(sql: &str) -> String {
    let dashes = memchr::memmem::Finder::new("--");
    let code = sql
        .lines()
        .map(|line| line[..dashes.find(line.as_bytes()).unwrap_or(line.len())].trim_end());
    code.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

fn join<T>(items: impl Iterator<Item = T>, separator: &str, write: impl Fn(T) -> String) -> String {
    items.map(write).collect::<Vec<_>>().join(separator)
}
