use rusqlite::Connection;
use stillgreen_protocol::Digest;

use crate::{
    inputs::{self, Drafts},
    measure::{Figure::*, Target::*, medians, row, seconds},
    support::{Project, Sql},
};

/// How long one thread takes to read and hash every receipt.
pub(crate) fn scan(history: &Project) -> f64 {
    let sql = Connection::open(history.ledger()).unwrap();
    seconds(|| {
        let mut statement =
            sql.prepare("SELECT payload_json FROM standard_code_deliveries").unwrap();
        let mut rows = statement.query([]).unwrap();
        while let Some(row) = rows.next().unwrap() {
            std::hint::black_box(Digest::of(row.get_ref_unwrap(0).as_bytes().unwrap()));
        }
    })
}

pub(crate) fn sealing() {
    const BATCH: usize = 256;
    const ROUND: usize = 10 * BATCH;
    let project = inputs::history(10_000);
    let (sql, plain) =
        (inputs::writer(&project), Connection::open(project.outside("plain.db")).unwrap());
    let page_size: i64 = sql.one("PRAGMA page_size");
    let setup = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE plain (payload_json TEXT)";
    plain.execute_batch(&format!("PRAGMA page_size = {page_size}; {setup}")).unwrap();
    let payloads: Vec<String> =
        sql.all(&format!("SELECT payload_json FROM standard_code_deliveries LIMIT {ROUND}"));
    let insert = |batch: &[String]| {
        let transaction = plain.unchecked_transaction().unwrap();
        let mut insert = plain.prepare_cached("INSERT INTO plain VALUES (?)").unwrap();
        batch.iter().for_each(|payload| _ = insert.execute([payload]).unwrap());
        transaction.commit().unwrap();
    };
    let (mut drafts, mut starts) = (Drafts::of(&sql), (10_000..).step_by(BATCH));
    for (work, with_trees) in [
        ("Sealing in SQL, 256 to a transaction", false),
        ("The same, each with a tested tree", true),
    ] {
        drafts.with_trees = with_trees;
        let mut seal = || {
            seconds(|| {
                starts
                    .by_ref()
                    .take(ROUND / BATCH)
                    .for_each(|start| drafts.seal(&sql, start..start + BATCH))
            })
        };
        let [ours, theirs] =
            medians(7, [&mut seal, &mut || seconds(|| payloads.chunks(BATCH).for_each(insert))])
                .map(|time| PerSecond(ROUND as f64 / time));
        row(
            6,
            (work, ours),
            ("The same bytes, no triggers", theirs),
            if with_trees { Unset } else { AtLeast(0.2) },
        );
    }
}

pub(crate) fn counting(history: &Project) {
    let sql = Connection::open(history.ledger()).unwrap();
    let count = |status: &str, time: &str| {
        let query = format!(
            "SELECT count(*) FROM standard_code_deliveries GROUP BY substr({time}, 1, 10), {status}"
        );
        let mut counted = 0;
        let took = seconds(|| counted = sql.all::<i64>(&query).iter().sum());
        counted as f64 / took
    };
    let [ours, theirs] = medians(
        5,
        [&mut || count("receipt_status", "created_at"), &mut || {
            count(
                "json_extract(payload_json, '$.receipt_status')",
                "json_extract(payload_json, '$.created_at')",
            )
        }],
    )
    .map(PerSecond);
    row(
        7,
        ("Counting 100,000 receipts by status and day", ours),
        ("Through `json_extract`", theirs),
        AtLeast(20.0),
    );
}
