//! The gateway under concurrency, slow clients and overload.

use std::{
    io::{ErrorKind, Read, Write},
    net::TcpStream,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
};

use serde_json::json;

use crate::support::{Gateway, Project, Sql, eventually, memory_kib};

fn report_route(project: &Project) -> String {
    format!("/api/v1/runs/{}/standard-code-delivery", project.run_id())
}

#[test]
fn ten_thousand_writes_each_seen_at_once_under_read_load() {
    let project = Project::passing();
    let (gateway, route) = (project.serve(""), report_route(&project));
    project.sh("ln src/lib.txt ~/link; mkdir empty");
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                while !done.load(Relaxed) {
                    gateway.get(&route).text();
                }
            });
        }
        let wrong = (0..10_000).find(|turn| {
            let is_good = turn % 2 == 1;
            // Mostly in place. A new name makes the gateway ask git, which is slower.
            match (turn / 2 % 500, is_good) {
                (0, false) => drop(project.write("empty/new", "")),
                (0, true) => std::fs::remove_file(project.root.join("empty/new")).unwrap(),
                (pair, _) => drop(project.write(
                    if pair % 2 == 0 { "src/lib.txt" } else { "../link" },
                    if is_good { "good\n" } else { "evil\n" },
                )),
            }
            let reply = gateway.get(&route);
            !reply.1.contains(if is_good { r#""status":"passed""# } else { r#""status":"stale""# })
        });
        done.store(true, Relaxed);
        assert_eq!(wrong, None);
    });
}

#[test]
fn sixty_four_posts_with_one_key_seal_one_receipt() {
    let project = Project::passing();
    let (gateway, route) = (project.serve(""), report_route(&project));
    let replies: Vec<_> = thread::scope(|scope| {
        let posts: Vec<_> = (0..64)
            .map(|_| scope.spawn(|| gateway.post(&route, json!({"operation_key": "one"})).data()))
            .collect();
        posts.into_iter().map(|it| it.join().unwrap()).collect()
    });
    assert_eq!(replies.iter().filter(|it| it["replayed"] == false).count(), 1);
    assert!(
        replies
            .iter()
            .all(|it| it["report"]["receipt_sha256"] == replies[0]["report"]["receipt_sha256"])
    );
    assert_eq!(project.count("standard_code_deliveries"), 2);
}

/// Sends a request, and reads no more than its status.
fn stalled(gateway: &Gateway, request_line: &str, rest: &str) -> (TcpStream, u16) {
    let mut stream = TcpStream::connect(gateway.address()).unwrap();
    write!(
        stream,
        "{request_line} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {}\r\n{rest}",
        gateway.token
    )
    .unwrap();
    let mut status = [0; 12];
    stream.read_exact(&mut status).unwrap();
    (stream, str::from_utf8(&status[9..]).unwrap().parse().unwrap())
}

#[test]
fn slow_and_vanished_clients_hold_little_memory_and_no_transaction() {
    let project = Project::with_checks(&[("test", "true")]);
    for number in 0..200 {
        project.write(format!("new/{number}"), "");
    }
    project.stillgreen("verify").is("passed");
    project.copy_receipt(300);
    let total: u64 =
        project.sql().one::<i64>("SELECT sum(length(payload_json)) FROM standard_code_deliveries")
            as u64;
    let (gateway, route) = (project.serve(""), report_route(&project));
    let heap = || memory_kib(gateway.child.id(), "RssAnon").unwrap() << 10;

    let readers: Vec<_> =
        (0..64).map(|_| stalled(&gateway, "GET /api/v1/receipts", "\r\n")).collect();
    assert!(readers.iter().all(|(_, status)| *status == 200));
    gateway.get("/api/v1/receipts").fails(429, "RESOURCE_EXHAUSTED", "bulk reads");
    gateway.post(&route, json!({"operation_key": "meanwhile"})).data();
    assert_eq!(gateway.get(&route).data()["status"], "passed");
    // A checkpoint can empty the WAL only while no reader holds an older snapshot.
    eventually("the WAL can be emptied", || {
        project.sql().one::<i64>("PRAGMA wal_checkpoint(TRUNCATE)") == 0
    });
    assert!(heap() < total * 64 / 8, "{} bytes for 64 readers of {total}", heap());

    drop(readers);
    eventually("their places are free again", || gateway.get("/api/v1/receipts?limit=1").0 == 200);
}

#[test]
fn connections_that_say_nothing_are_limited_and_then_dropped() {
    let project = Project::passing();
    let (gateway, route) = (project.serve("--max-connections 3"), report_route(&project));
    let mut silent = [(); 2].map(|()| TcpStream::connect(gateway.address()).unwrap());
    write!(silent[1], "GET /healthz HT").unwrap();
    thread::scope(|scope| {
        let unfinished = scope
            .spawn(|| stalled(&gateway, &format!("POST {route}"), "content-length: 99\r\n\r\n{").1);
        thread::sleep(std::time::Duration::from_secs(1));
        gateway.get(&route).fails(503, "UNAVAILABLE", "too many connections");
        assert_eq!(unfinished.join().unwrap(), 400);
    });
    for connection in &mut silent {
        connection.set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
        let end = connection.read_to_end(&mut Vec::new()).map_err(|error| error.kind());
        assert!(matches!(end, Ok(_) | Err(ErrorKind::ConnectionReset)), "still open: {end:?}");
    }
    eventually("there is room again", || gateway.get(&route).0 == 200);
}

#[test]
fn a_ledger_that_stays_locked_gets_refusals_and_reads_go_on() {
    let project = Project::passing();
    let (gateway, route) = (project.serve(""), report_route(&project));
    let sql = project.sql();
    sql.execute_batch("BEGIN IMMEDIATE").unwrap();
    let mutate = route.replace("standard-code-delivery", "mutate");
    let statuses: Vec<u16> = thread::scope(|scope| {
        let posts: Vec<_> = (0..280)
            .map(|_| scope.spawn(|| stalled(&gateway, &format!("POST {mutate}"), "\r\n").1))
            .collect();
        assert_eq!(gateway.get(&route).data()["status"], "passed");
        posts.into_iter().map(|it| it.join().unwrap()).collect()
    });
    assert!(
        statuses.iter().all(|it| [429, 503].contains(it)) && statuses.contains(&429),
        "{statuses:?}"
    );
}
