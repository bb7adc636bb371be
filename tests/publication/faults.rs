//! At most once, whatever the network does and whenever the process dies.

use std::{collections::HashSet, os::unix::process::ExitStatusExt};

use rustix::process::Signal;

use super::{
    proxy::{Fault, is_write},
    stage::{Published, Stage},
};
use crate::support::{Sql, eventually};

fn last_result(stage: &Stage) -> String {
    stage.project.sql().one("SELECT result FROM attempt_states ORDER BY attempt_number DESC")
}

/// Makes the next piece of work for an operation, and returns its plan.
fn next_plan(stage: &Stage, operation: &str, round: usize) -> String {
    stage.proxy.set(|_| None);
    if operation == "push" {
        return format!("push --issue {}", stage.begin_work());
    }
    if operation == "deliver" {
        let issue = stage.begin_work();
        stage.push_directly("HEAD");
        return format!("deliver --issue {issue}");
    }
    let head = stage.project.sh("git branch --show-current");
    let pull = stage.list("/pulls?state=open").iter().find(|it| it["head"]["ref"] == head).unwrap()
        ["number"]
        .clone();
    match operation {
        "correction" => format!(
            "correction --body 'text {round}' --comment {}",
            stage.list(&format!("/issues/{pull}/comments")).last().unwrap()["id"]
        ),
        "comment" => {
            stage.work(&format!("round {round}"));
            stage.push_directly("HEAD");
            format!("comment --body 'text {round}'")
        }
        _ => format!("{operation} --body 'text {round}'"),
    }
}

fn assert_nothing_was_made_twice(stage: &Stage) {
    let pulls = stage.list("/pulls?state=all&limit=50");
    assert_eq!(
        pulls.iter().map(|it| it["head"]["ref"].to_string()).collect::<HashSet<_>>().len(),
        pulls.len()
    );
    let comments = stage.list("/issues/comments?limit=50");
    assert_eq!(
        comments
            .iter()
            .map(|it| it["body"].as_str().unwrap().lines().next())
            .collect::<HashSet<_>>()
            .len(),
        comments.len()
    );
    stage.project.stillgreen("audit").exits(0);
}

/// It may leave an attempt unsettled, but it must not break down.
fn reconcile(stage: &Stage) {
    let outcome = stage.project.stillgreen("publish reconcile");
    assert!(matches!(outcome.code, Some(0 | 1)), "{outcome}");
}

/// While an attempt is uncertain, not even a new approval leads to a write.
fn assert_only_reads_follow(stage: &Stage) {
    stage.proxy.set(|_| None);
    stage.as_approver("approve --correction --ordinary-patch").exits(0);
    stage.run().refuses("no unsettled attempt");
    reconcile(stage);
    assert_eq!(stage.proxy.writes(), [""; 0]);
}

#[test]
#[ignore = "needs Gitea from .ci/install-tools"]
fn every_operation_under_every_fault_at_its_write() {
    let stage = Stage::new();
    let faults =
        [Fault::Refuse, Fault::KillBefore, Fault::DropReply, Fault::ErrorAfter, Fault::KillAfter];
    for operation in ["push", "deliver", "pr-patch", "comment", "correction"] {
        for (round, fault) in faults.into_iter().enumerate() {
            stage.prepare(&next_plan(&stage, operation, round + 10 * operation.len()));
            // After the write the forge is out of reach, so only `reconcile` can learn of it.
            let mut has_written = false;
            stage.proxy.set(move |request| match is_write(request) {
                true => Some(fault).inspect(|_| has_written = true),
                false => has_written.then_some(Fault::Refuse),
            });
            let was_killed = matches!(fault, Fault::KillBefore | Fault::KillAfter);
            let code = stage.spawn_run().wait().unwrap().code();
            assert_eq!(code, (!was_killed).then_some(1), "{operation} {fault:?}");
            assert_eq!(
                (stage.proxy.writes().len(), &*last_result(&stage)),
                (1, "uncertain"),
                "{operation} {fault:?}"
            );
            assert_only_reads_follow(&stage);
            let was_written = !matches!(fault, Fault::Refuse | Fault::KillBefore);
            assert_eq!(
                last_result(&stage),
                if was_written { "verified" } else { "uncertain" },
                "{operation} {fault:?}"
            );
            if !was_written {
                stage.project.stillgreen("publish abandon").refuses("only a person");
                stage.as_approver("publish abandon").exits(0).says("abandoned by an approver");
            }
        }
    }
    assert_nothing_was_made_twice(&stage);
}

#[test]
#[ignore = "needs Gitea from .ci/install-tools"]
fn a_kill_at_each_request_of_a_delivery() {
    let stage = Stage::new();
    for step in 0.. {
        let plan = format!("deliver --issue {}", stage.begin_work());
        stage.prepare(&plan);
        let mut requests = 0..;
        stage.proxy.set(move |_| (requests.next() == Some(step)).then_some(Fault::KillAfter));
        let ended = stage.spawn_run().wait().unwrap();
        if ended.success() {
            assert!(step > 15);
            break;
        }
        assert_eq!(ended.signal(), Some(Signal::KILL.as_raw()), "at step {step}");
        let before = stage.proxy.writes();
        reconcile(&stage);
        assert_eq!(stage.proxy.writes(), before);
        if last_result(&stage) == "uncertain" {
            assert_eq!(before, [""; 0], "a write that happened must be found, at step {step}");
            stage.as_approver("publish abandon").exits(0);
        }
        stage.publish(&plan).exits(0);
        assert_eq!(before.len() + stage.proxy.writes().len(), 2, "at step {step}");
    }
    assert_nothing_was_made_twice(&stage);
}

#[test]
#[ignore = "needs Gitea from .ci/install-tools"]
fn a_push_that_verifies_and_a_late_or_unproved_pull_request_give_partial() {
    let stage = Stage::new();
    stage.prepare(&format!("deliver --issue {}", stage.begin_work()));
    stage.proxy.set(|request| request.ends_with("/files").then_some(Fault::ShortPage));
    let outcome = stage.run().results_in("partial").says("came incomplete").json();
    assert_eq!(
        [0, 1].map(|at| outcome["attempts"][at]["result"].clone()),
        ["verified", "uncertain"]
    );
    assert_only_reads_follow(&stage);
    assert_eq!(
        stage.project.sql().all::<String>("SELECT result FROM attempt_states"),
        ["verified", "verified"]
    );

    stage.publish("comment --body Once").results_in("verified");
    stage.prepare("comment --body Once");
    stage.proxy.set(|request| request.ends_with("/comments").then_some(Fault::ShortPage));
    stage.run().results_in("rejected").says("came incomplete");
    assert_eq!(stage.proxy.writes(), [""; 0]);

    stage.prepare(&next_plan(&stage, "deliver", 0));
    stage.configure(&stage.gitea.bot, "4s");
    stage.proxy.set(|request| is_write(request).then_some(Fault::Delay));
    stage.run().results_in("partial").says("may yet arrive");
    assert_only_reads_follow(&stage);
    assert_eq!(last_result(&stage), "uncertain");
    stage.proxy.release();
    eventually("the late write is found", || {
        stage.project.stillgreen("publish reconcile").code == Some(0)
    });
    assert_eq!(last_result(&stage), "verified");
    assert_nothing_was_made_twice(&stage);
}

#[test]
#[ignore = "needs Gitea from .ci/install-tools"]
fn eight_processes_racing_on_one_approval_make_one_write() {
    let stage = Stage::new();
    stage.deliver();
    stage.prepare("comment --body Once");
    let racers: Vec<_> = (0..8).map(|_| stage.spawn_run()).collect();
    let mut codes: Vec<_> = racers.into_iter().map(|mut it| it.wait().unwrap().code()).collect();
    codes.sort();
    assert_eq!(codes, [0, 2, 2, 2, 2, 2, 2, 2].map(Some));
    assert_eq!((stage.proxy.writes().len(), stage.list("/issues/2/comments").len()), (1, 1));
}
