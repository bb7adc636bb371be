//! After any crash the ledger is sound, and holds every receipt that was acknowledged.

use std::{os::unix::process::ExitStatusExt, time::Instant};

use proptest::{
    prelude::RngExt,
    test_runner::{RngAlgorithm, TestRng},
};
use rustix::process::Signal;

use crate::support::{Project, Run, Sql};

fn assert_whole(project: &Project, acknowledged: &[String]) {
    assert!(!acknowledged.is_empty());
    project.stillgreen("audit").exits(0);
    let sql = project.sql();
    let stored: Vec<String> = sql.all("SELECT receipt_sha256 FROM standard_code_deliveries");
    assert!(acknowledged.iter().all(|digest| stored.contains(digest)));
    assert_eq!(
        sql.all::<String>("SELECT id FROM standard_code_deliveries ORDER BY rowid"),
        sql.all::<String>("SELECT subject_id FROM events WHERE type = 'standard_code.delivery_recorded' ORDER BY position")
    );
    assert_eq!(sql.one::<String>("PRAGMA integrity_check"), "ok");
}

fn digest_in(output: &[u8]) -> Option<String> {
    Some(
        serde_json::from_slice::<serde_json::Value>(output).ok()?["report"]["receipt_sha256"]
            .as_str()?
            .to_owned(),
    )
}

#[test]
fn two_hundred_kills_at_random_moments_of_concurrent_recording() {
    let project = Project::with_checks(&[("test", "true")]);
    project.sh(
        "for it in 0 1 2 3; do git worktree add -q ../w$it; (cd ../w$it; stillgreen verify); done",
    );
    let work = |number: u8| {
        let worktree = project.at(format!("../w{number}"));
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[number; 32]);
        let record = |key: usize| {
            worktree
                .write("README", format!("{number} {key}"))
                .spawn(&format!("run delivery record --json --operation-key {key}"))
        };
        let (mut acknowledged, mut kills, mut key) = (Vec::new(), 0, 0);
        let mut usual = std::time::Duration::ZERO;
        while kills < 50 {
            let (began, mut child) = (Instant::now(), record(key));
            // Now and then one runs to its end, to learn how long that takes under the present load.
            if key % 8 == 0 {
                assert!(child.wait().unwrap().success());
                usual = began.elapsed();
            } else {
                // The writes come last.
                std::thread::sleep(usual.mul_f64(random.random_range(0.5..1.1)));
                child.kill().unwrap();
            }
            let output = child.wait_with_output().unwrap();
            let was_killed = output.status.signal() == Some(Signal::KILL.as_raw());
            assert!(was_killed || output.status.success(), "{output:?}");
            kills += usize::from(was_killed);
            acknowledged.extend(digest_in(&output.stdout));
            key += 1;
        }
        acknowledged
    };
    let acknowledged: Vec<String> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..4).map(|number| scope.spawn(move || work(number))).collect();
        workers.into_iter().flat_map(|it| it.join().unwrap()).collect()
    });
    assert_whole(&project, &acknowledged);
}

#[test]
#[ignore = "needs unshare, and the right to mount"]
fn a_full_disk() {
    let project = Project::with_checks(&[("test", "true")]);
    let script =
        "mkdir ~/small; mount -t tmpfs -o size=3m tmpfs ~/small; export STILLGREEN_HOME=~/small
        stillgreen run start > /dev/null
        for it in $(seq 40); do
          head -c 150000 /dev/urandom > README
          stillgreen run delivery record --json --operation-key $it || test $? -le 2
        done
        mount -o remount,size=30m ~/small; stillgreen verify > /dev/null; cp -a ~/small ~/state";
    let outcome = project
        .command("unshare")
        .args(["-rm", "sh", "-ec", script])
        .run()
        .exits(0)
        .says("free some space");
    let acknowledged: Vec<String> =
        outcome.stdout.lines().filter_map(|line| digest_in(line.as_bytes())).collect();
    assert!((1..40).contains(&acknowledged.len()));
    assert_whole(&project, &acknowledged);
}
