//! No weaker policy gets in without a person, and no gate goes by one.

use serde_json::json;

use crate::support::{Outcome, Project, Sql};

const WEAK: &[(&str, &str)] = &[("lint", "true")];
const REAL: &[(&str, &str)] = &[("lint", "true"), ("test", "grep -q good src/lib.txt")];

/// Three commits on main: with no policy, tagged `none`; with the weak one, tagged `weak`; and
/// with the real one.
fn grown() -> Project {
    let project = Project::new();
    project.sh("git tag none");
    project.set_checks(WEAK).commit().sh("git tag weak");
    project.set_checks(REAL).commit();
    project
}

/// The same, in a clone that has `origin/release` at the weak policy.
fn cloned() -> Project {
    let origin = grown();
    origin.sh("git branch release weak; git clone -q --bare . ../remote.git; git clone -q ../remote.git ../clone");
    let clone = origin.at("../clone");
    clone.sh("git switch -qc work");
    clone
}

fn break_the_code(project: &Project) -> &Project {
    project.write("src/lib.txt", "bad\n").commit()
}

fn push(project: &Project) -> Outcome {
    project.try_sh("stillgreen hook install --git; git push -q origin HEAD")
}

fn stop(project: &Project) -> String {
    let input = json!({"session_id": "s", "cwd": project.root});
    project.sh(&format!("echo '{input}' | stillgreen hook stop --agent claude"))
}

#[test]
fn an_older_policy_needs_a_person_although_it_was_accepted_once() {
    let project = Project::with_checks(WEAK);
    project.stillgreen("verify").is("passed");
    project.set_checks(REAL).commit().at_a_terminal("verify", "yes").is("passed");
    project.write("src/lib.txt", "bad\n");
    project.stillgreen("verify --policy-from HEAD~").refuses("is not the one accepted last");
    project.sh("git worktree add -q ../old HEAD~; git checkout -q HEAD~ stillgreen.toml");
    for worktree in [&project, &project.at("../old")] {
        worktree
            .stillgreen("verify")
            .refuses("a person must accept")
            .says("no longer required: test");
    }
}

#[test]
fn a_new_ledger_goes_by_the_remotes_default_branch() {
    let clone = cloned();
    break_the_code(clone.set_checks(WEAK));
    for command in ["verify", "verify --policy-from HEAD", "verify --policy-from weak"] {
        clone.stillgreen(command).refuses("that of origin/main");
    }
    clone.sh("git rm -q stillgreen.toml");
    clone.stillgreen("verify -- true").refuses("has been removed");
    assert_eq!(clone.count("runs"), 0);
}

#[test]
fn a_branch_from_before_the_policy_or_its_last_change_takes_the_default_branchs() {
    for (project, default) in [(cloned(), "origin/main"), (grown(), "main")] {
        project.sh("git switch -qc early none");
        break_the_code(&project)
            .stillgreen("verify")
            .is("partial")
            .says(&format!("those of {default}"));
        project.write("src/lib.txt", "good\n").stillgreen("verify").is("passed");
        project.stillgreen("finish").is("passed");
        project.sh("git switch -qf main; git rm -q stillgreen.toml");
        project.stillgreen("verify -- true").refuses("has been removed");
    }
    let clone = cloned();
    clone.sh("git switch -qc behind weak");
    break_the_code(&clone).stillgreen("verify").is("partial").says("`test` failed");
    push(&clone).exits(1);
}

#[test]
fn an_acceptance_is_for_one_change_from_the_policy_in_force() {
    let clone = cloned();
    clone.set_checks(WEAK).commit().at_a_terminal("verify", "yes").is("passed");
    clone.sh("git switch -qc onward");
    clone.stillgreen("verify").is("passed");

    let teammate = clone.at("../project");
    teammate.write("stillgreen.toml", "checks.newest.run = 'true'").commit();
    teammate.sh("git push -q ../remote.git main");
    let gateway = clone.serve("");
    let route = clone.report()["links"]["self"].as_str().unwrap().to_owned();
    for _ in 0..3 {
        assert_eq!(gateway.get(&route).data()["status"], "passed");
    }
    clone.settle().sh("git fetch -q");
    assert_eq!(gateway.get(&route).data()["status"], "stale");
    clone.stillgreen("status").is("stale").says("the policy has changed");
    clone.stillgreen("finish").is("stale");
    push(&clone).exits(1).says("under another policy than that of origin/main");
    clone.stillgreen("verify").refuses("a person must accept");
}

#[test]
fn an_acceptance_lapses_once_its_branch_has_moved_on() {
    let clone = cloned();
    clone.set_checks(WEAK).at_a_terminal("verify", "yes").is("passed");
    clone.set_checks(REAL).stillgreen("verify").is("passed");
    clone.set_checks(WEAK).stillgreen("verify").refuses("a person must accept");
}

#[test]
fn a_pass_outlives_the_push_that_puts_its_policy_in_force() {
    let clone = cloned();
    clone.sh("git switch -q main");
    clone.set_checks(WEAK).commit().at_a_terminal("verify", "yes").is("passed");
    push(&clone).exits(0);
    clone.stillgreen("finish").is("passed");
}

#[test]
fn ci_may_take_any_target_branchs_policy_which_no_gate_takes_for_evidence() {
    let clone = cloned();
    break_the_code(clone.write("stillgreen.toml", "checks.nothing.run = 'true'"));
    clone.stillgreen("verify --policy-from origin/main").is("partial");
    clone.stillgreen("verify --policy-from origin/release").is("passed");
    clone.stillgreen("handoff --format review").exits(0).says("## stillgreen: passed");
    clone.stillgreen("finish").is("stale").says("not the one in force");
    assert!(stop(&clone).contains("not the one in force"));
    push(&clone).exits(1).says("under another policy");

    let used = clone.with_home("used");
    used.set_checks(REAL).stillgreen("verify").is("partial");
    used.stillgreen("verify --policy-from origin/release").refuses("a person must accept");
}

#[test]
fn accepting_a_change_to_an_ignored_policy_makes_the_pass_stale() {
    for ending in ["status", "finish"] {
        let project = Project::new();
        project.write(".git/info/exclude", "stillgreen.toml").set_checks(WEAK);
        project.stillgreen("verify").is("passed");
        project.stillgreen(ending).is("passed");
        project.set_checks(REAL).at_a_terminal("policy accept", "yes").exits(0);
        project.stillgreen("status").is("stale").says("the policy has changed");
        assert_eq!(project.sql().one::<String>("SELECT status FROM stillgreen_reports"), "stale");
    }
}

#[test]
fn another_branch_that_comes_to_look_like_the_default_has_no_say() {
    for change in [
        "git remote set-head origin release",
        "git clone -q --bare -b release ../remote.git ../other.git; git remote add upstream ../other.git; git fetch -q upstream",
        "git remote set-head origin -d; git branch -qrd origin/main; git fetch -q origin release:refs/remotes/origin/master",
    ] {
        let clone = cloned();
        clone.stillgreen("verify").is("passed");
        clone.sh(change);
        clone.stillgreen("status").is("passed");
        break_the_code(&clone).stillgreen("verify").is("partial");
        clone.set_checks(WEAK).stillgreen("verify").refuses("a person must accept");
    }
}

#[test]
fn a_renamed_remote_is_followed_once_its_policy_has_been_seen_to_agree() {
    let clone = cloned();
    clone.stillgreen("verify").is("passed");
    clone.sh("git remote rename origin company; stillgreen verify");
    clone.set_checks(WEAK).stillgreen("verify").refuses("that of company/main");
}

#[test]
fn the_first_policy_is_found_under_other_names_and_in_a_bare_clone() {
    let clone = cloned();
    break_the_code(clone.set_checks(WEAK))
        .sh("git push -q origin work; git -C ../remote.git worktree add -q ../tree work");
    clone.sh("git -C ../remote.git remote add other ../none; git -C ../remote.git config remote.origin.url ../none");
    clone.at("../tree").stillgreen("verify").refuses("a person must accept");
    clone.sh("git remote set-head origin -d; git fetch -q origin main:refs/remotes/origin/develop; git branch -qrd origin/main");
    clone.stillgreen("verify").refuses("that of origin/develop");
}

#[test]
fn a_moved_repository_keeps_its_policy_and_its_checkpoints() {
    let project = Project::with_checks(REAL);
    project.stillgreen("verify").is("passed");
    let checkpoint = project.write("notes", "kept\n").stillgreen("checkpoint create").line();
    project.set_checks(WEAK).sh("rm notes; mv \"$PWD\" ../moved");
    let moved = project.at(project.outside("moved").to_str().unwrap());
    moved.stillgreen("verify").refuses("a person must accept");
    moved.stillgreen("checkpoint list").says(&checkpoint);
    moved.sh(&format!("git checkout -q stillgreen.toml; stillgreen checkpoint rewind --yes {checkpoint}; grep kept notes"));
}

#[test]
fn a_sparse_checkout_that_leaves_the_policy_out_runs_the_committed_one() {
    let clone = cloned();
    clone.sh("git config core.sparseCheckout true; echo /src > .git/info/sparse-checkout; git read-tree -mu HEAD; test ! -e stillgreen.toml");
    clone.stillgreen("verify").is("passed").says("all 2 checks");
}

#[test]
fn an_edit_of_the_policy_neither_gives_nor_takes_an_exemption() {
    let clone = cloned();
    clone.sh("sed -i '1i push_exempt = [\"wip/*\"]' stillgreen.toml; git commit -qam exempt; git push -q origin HEAD:main");
    break_the_code(&clone).sh("sed -i 's,wip/,,' stillgreen.toml");
    push(&clone).exits(1);
    clone.sh("git push -q origin HEAD:wip/a");
}

#[test]
fn a_push_to_the_default_branch_exposes_a_tracking_ref_that_was_moved_by_hand() {
    let clone = cloned();
    break_the_code(clone.set_checks(WEAK)).sh("git fetch -q . HEAD:refs/remotes/origin/main");
    clone
        .try_sh("stillgreen hook install --git; git push -q origin HEAD:main")
        .exits(1)
        .says("git fetch");
}
