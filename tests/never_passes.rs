//! Situations that must never be `passed`.

use std::{fs, path::Path};

use rustix::process::Signal;

use crate::support::{Outcome, Project, Run, Sql, eventually, memory_kib, signal};

const HANG: &str = "setsid sleep 300 & echo $! > ~/escaped; echo $$ > ~/pid; sleep 300";

fn is_running(pid: u32) -> bool {
    memory_kib(pid, "VmRSS").is_some()
}

#[test]
fn a_check_that_says_all_passed_and_exits_1() {
    let project = Project::with_checks(&[(
        "test",
        "mkdir -p target; date > target/log; echo all passed; exit 1",
    )]);
    project.stillgreen("verify").is("failed").says("`test` failed with exit code 1");
    project.stillgreen("verify -- 'kill -SEGV $$'").says("was ended by signal 11").exits(1);
}

#[test]
fn a_script_that_goes_on_after_a_failure() {
    for script in [
        "false\necho done",
        "false; true",
        "false | cat",
        "echo a | grep b | cat; echo done",
        "(false; true)",
        "for it in 1 2; do test $it = 2; done",
        "result=$(false | cat)",
    ] {
        Project::with_checks(&[("test", script)]).stillgreen("verify").is("failed");
    }
    Project::new().stillgreen("verify -- 'false | cat'").is("failed");
}

#[test]
fn a_rerun_whose_runner_is_killed_withdraws_the_pass() {
    let project = Project::with_checks(&[("test", &format!("test ! -e ~/hang || {{ {HANG}; }}"))]);
    project.sh("git init -q --bare ~/remote; git remote add origin ~/remote; stillgreen hook install --git");
    project.stillgreen("verify").is("passed");
    let (gateway, route) = (project.serve(""), project.report()["links"]["self"].clone());
    let statuses = || {
        let served = gateway.get(route.as_str().unwrap()).data()["status"].take();
        let in_sql: String = project.sql().one("SELECT status FROM stillgreen_reports");
        [project.report()["status"].take(), served, in_sql.into()]
    };
    project.sh("touch ~/hang");
    let mut verify = project.spawn("verify");
    project.pid_in("pid");
    (0..3).for_each(|_| assert_eq!(statuses(), ["passed"; 3]));
    verify.kill().unwrap();
    verify.wait().unwrap();
    // First by the runner's lock alone, and then by the row that `job list` stores.
    for _ in 0..2 {
        assert_eq!(statuses(), ["stale"; 3]);
        project.stillgreen("finish").is("stale").says("may have failed");
        project.try_sh("git push -q origin main").exits(1).says("interrupted");
        project.stillgreen("job list").says("interrupted");
    }
    project.stillgreen("audit").exits(0);
    project.try_sh("rm ~/hang; stillgreen verify --reuse").is("passed");
}

#[test]
fn a_rerun_that_sql_has_begun_and_not_ended_withdraws_the_pass() {
    let project = Project::passing();
    let sql = project.sql();
    let job: String =
        sql.one(&format!("SELECT stillgreen_start_check('{}', 'test')", project.run_id()));
    project.stillgreen("status").is("stale").says("has no result");
    assert_eq!(
        sql.one::<String>(&format!("SELECT stillgreen_end_job('{job}', 0, '', '')")),
        "passed"
    );
    project.stillgreen("status").is("passed");
}

#[test]
#[ignore = "needs user namespaces"]
fn a_failure_that_a_full_disk_keeps_from_being_stored() {
    let project =
        Project::with_checks(&[("test", "test ! -e ~/fill || cat /dev/zero > ~/disk/fill")]);
    let script =
        "mkdir ~/disk; mount -t tmpfs -o size=12m none ~/disk; export STILLGREEN_HOME=~/disk/state
        stillgreen verify > /dev/null; touch ~/fill
        stillgreen verify || test $? = 2
        stillgreen status || test $? = 1
        rm ~/disk/fill; stillgreen finish";
    let outcome = project.command("unshare").args(["-Urm", "sh", "-ec", script]).run();
    let outcome = outcome.is("stale").says("This job has no result").says("cut short");
    assert_eq!(outcome.stdout.matches("verdict: stale").count(), 2, "{outcome}");
}

#[test]
fn one_check_passes_and_another_fails_or_hangs() {
    let project =
        Project::with_checks(&[("good", "true"), ("bad", "false"), ("last", "echo still ran")]);
    project.stillgreen("verify").is("partial").says("partial: `bad` failed").says("still ran");
    let project = Project::new();
    project.write(
        "stillgreen.toml",
        "checks.good.run = 'true'\nchecks.slow = { run = 'sleep 300', timeout = '200ms' }",
    );
    project.stillgreen("verify").is("partial").says("partial: `slow` timed out");
}

#[test]
fn ctrl_c_with_checks_still_to_run() {
    let project = Project::with_checks(&[("first", HANG), ("second", "true")]);
    let verify = project.spawn("verify");
    project.pid_in("pid");
    signal(&verify, Signal::INT);
    Outcome::from(verify.wait_with_output().unwrap())
        .is("partial")
        .says("partial: `first` was cancelled")
        .says("required check second");
}

#[test]
fn a_required_check_is_left_out() {
    let project = Project::with_checks(&[("lint", "echo lint"), ("test", "echo test")]);
    project
        .stillgreen("verify -- true")
        .is("partial")
        .says("required check lint")
        .says("required check test");
    project.stillgreen("verify --only lint").is("partial").says("required check test");
}

#[test]
fn a_weakened_or_deleted_policy_needs_a_person() {
    let project = Project::with_checks(&[("lint", "true"), ("test", "false")]);
    project.stillgreen("verify").is("partial");
    project.set_checks(&[("lint", "true")]).commit();
    for command in [
        "verify",
        "verify -- true",
        "job run -- true",
        "run start",
        "policy accept",
        "run delivery record --operation-key k",
    ] {
        project.stillgreen(command).refuses("a person must accept");
    }
    project.try_sh("echo yes | stillgreen policy accept").refuses("a person must accept");
    project
        .invocation("policy accept")
        .env("STILLGREEN_TOKEN", project.token("control"))
        .run()
        .refuses("scope approve");
    project
        .at_a_terminal("verify", "no")
        .refuses("not `yes`")
        .says("no longer required: test: false");
    project.at_a_terminal("verify", "yes").is("passed");

    project.sh("git rm -q stillgreen.toml");
    project.stillgreen("verify -- true").refuses("has been removed");
    project
        .invocation("policy accept")
        .env("STILLGREEN_TOKEN", project.token("approve"))
        .run()
        .exits(0);
    project.stillgreen("verify -- true").is("passed");
}

#[test]
fn a_policy_deleted_before_it_was_ever_seen() {
    let project = Project::with_checks(&[("test", "false")]);
    project.sh("rm stillgreen.toml");
    project.stillgreen("verify -- true").refuses("has been removed");
    project.write("stillgreen.toml", "# nothing\n").stillgreen("verify -- true").refuses("emptied");
}

/// Passes after `setup`, and is stale after `change`, naming `path`.
#[track_caller]
fn goes_stale(setup: &str, change: &str, path: &str) {
    let project = Project::new();
    project.sh(setup);
    project.stillgreen("verify -- true").is("passed");
    project.settle().sh(change);
    project.stillgreen("status").is("stale").says(path);
    project.stillgreen("finish").is("stale");
}

#[test]
fn an_edit_with_size_and_mtime_restored() {
    goes_stale(
        "cp -p README ~/old",
        "echo read ME > README; touch -r ~/old README",
        "modified README",
    );
}

#[test]
fn files_added_deleted_renamed_made_executable_or_retargeted() {
    goes_stale("mkdir -p empty/deeper", "touch empty/deeper/new", "added    empty/deeper/new");
    goes_stale(
        "mkdir logs; touch logs/a.log; echo '*.log' >> .gitignore",
        "touch logs/new",
        "logs/new",
    );
    goes_stale(":", "rm README", "deleted  README");
    goes_stale("touch junk", "echo junk >> .gitignore", "ignored  junk");
    goes_stale(":", "mv src lib", "renamed  lib/lib.txt, from src/lib.txt");
    goes_stale(":", "chmod +x README", "modified README");
    goes_stale("ln -s README link", "ln -sfn src link", "modified link");
    goes_stale(":", "mv src ~/src; ln -s ~/src src", "deleted  src/lib.txt");
    goes_stale(":", "rm README; mkfifo README", "deleted  README");
    goes_stale(
        "mkdir target; touch target/kept; git add -f target",
        "echo more > target/kept",
        "target/kept",
    );
}

#[test]
fn a_file_stops_being_ignored() {
    goes_stale("touch hidden; echo hidden > .git/info/exclude", ": > .git/info/exclude", "hidden");
    goes_stale(
        "touch hidden; mkdir -p ~/.config/git; echo hidden > ~/.config/git/ignore",
        "rm -r ~/.config",
        "hidden",
    );
    goes_stale(
        "mkdir cache; touch cache/a; echo '*' > cache/.gitignore",
        "echo .gitignore > cache/.gitignore",
        "cache/a",
    );
}

#[test]
fn an_edit_that_git_was_told_not_to_see() {
    goes_stale("git update-index --assume-unchanged README", "echo more >> README", "README");
    goes_stale("git update-index --skip-worktree README", "echo more >> README", "README");
}

#[test]
fn an_edit_in_a_submodule_a_nested_repository_or_through_a_hard_link() {
    let submodule = "git clone -q . ~/lib; git submodule -q add ~/lib lib; git commit -qm lib";
    goes_stale(submodule, "echo more >> lib/README", "lib/README");
    goes_stale(submodule, "touch lib/src/new", "lib/src/new");
    goes_stale(
        &format!("{submodule}; git submodule -q deinit lib"),
        "touch lib/stray",
        "lib/stray",
    );
    goes_stale("git init -q inner; touch inner/a", "echo more > inner/a", "inner/a");
    goes_stale("ln README ~/link", "echo more >> ~/link", "README");
}

#[test]
fn a_commit_a_staging_or_another_branch() {
    for change in ["git add -A; git commit -qm tested", "git add -A", "git switch -qc other"] {
        goes_stale("touch new", change, "the content is as tested");
        let project = Project::new();
        project
            .write("stillgreen.toml", "freshness = 'content'\nchecks.test.run = 'true'")
            .stillgreen("verify")
            .is("passed");
        project.sh(change);
        project.stillgreen("status").is("passed");
        project.write("README", "edited").stillgreen("status").is("stale");
        project.write("README", "read me\n").stillgreen("finish").is("passed");
    }
}

#[test]
fn the_worktree_is_deleted_or_replaced_by_a_copy() {
    let project = Project::passing();
    let (report, beside) = (
        format!("run delivery report --json {}", project.run_id()),
        project.at(project.outside("")),
    );
    beside.sh("cp -a project copy; rm -rf project");
    let reason = || beside.stillgreen(&report).json()["observation"]["reason_code"].take();
    assert_eq!(reason(), "drydock_binding_unavailable");
    beside.sh("mv copy project");
    assert_eq!(reason(), "drydock_binding_unavailable");
    project.stillgreen("status").is("stale");
    project.stillgreen("verify").is("passed");
}

#[test]
fn what_cannot_be_observed() {
    let project = Project::passing();
    project.settle().write(".git/index", "garbage");
    project.stillgreen("status").is("stale").says("cannot be observed");
    assert_eq!(project.report()["observation"]["reason_code"], "workspace_revision_unavailable");
}

#[test]
fn a_declared_mutation() {
    let project = Project::passing();
    let job = project.job("--check test");
    project.stillgreen("run mutate").exits(0);
    project.stillgreen("status").is("stale");
    project
        .stillgreen(&format!("run delivery record --operation-key k --verification-jobs {job}"))
        .says("stale: ");
    project.stillgreen("verify --reuse").is("passed");
}

#[test]
fn the_check_swaps_in_good_source_and_puts_the_bad_back() {
    for (swap, restore, named) in [
        (
            "cp -p src/lib.txt ~/bad; echo good > src/lib.txt",
            "cp -p ~/bad src/lib.txt",
            "src/lib.txt",
        ),
        ("mv src/lib.txt ~/bad; echo good > src/lib.txt", "mv ~/bad src/lib.txt", "src/lib.txt"),
        (
            "ln src/lib.txt ~/bad; rm src/lib.txt; echo good > src/lib.txt",
            "ln -f ~/bad src/lib.txt; rm ~/bad",
            "src/lib.txt",
        ),
        (
            "ln -f src/lib.txt ~/link; touch -r ~/link ~/time; echo good > ~/link",
            "echo bad > ~/link; touch -r ~/time ~/link",
            "src/lib.txt",
        ),
        (
            "mv src ~/bad; mkdir src; echo good > src/lib.txt",
            "rm -r src; mv ~/bad src",
            "src changed",
        ),
        (
            "cd ~; mv project bad; mkdir -p project/src; cd project; echo good > src/lib.txt",
            "cd ~; rm -r project; mv bad project",
            ". changed",
        ),
    ] {
        let project = Project::with_checks(&[(
            "test",
            &format!("set -e; {swap}; grep good src/lib.txt; {restore}"),
        )]);
        project
            .write("src/lib.txt", "bad\n")
            .stillgreen("verify")
            .is("stale")
            .says(named)
            .says("exited with 0");
        assert_eq!(project.read("src/lib.txt"), "bad\n");
    }
}

#[test]
fn the_check_changes_a_source_file_on_every_run() {
    let project = Project::with_checks(&[("test", "echo more >> README; sleep 0.2")]);
    project
        .stillgreen("verify")
        .is("stale")
        .says("README changed while it ran")
        .says("README changed, so this job")
        .says("git rm --cached");
    assert_eq!(project.count("jobs"), 2);
}

#[test]
fn files_keep_changing_while_recording() {
    let project = Project::passing();
    // Git runs between the first and the last look of every attempt.
    let real_git = project.sh("command -v git");
    project.write(
        "../bin/git",
        format!(
            "#!/bin/sh\necho more >> {}/README\nexec {real_git} \"$@\"\n",
            project.root.display()
        ),
    );
    let events = project.count("events");
    let outcome = project.try_sh(
        "chmod +x ~/bin/git; PATH=~/bin:$PATH stillgreen run delivery record --operation-key k",
    );
    outcome.refuses("kept changing through 3 attempts").says("README");
    assert_eq!(project.count("events"), events);
}

#[test]
fn the_check_hangs() {
    let project = Project::new();
    project.write(
        "stillgreen.toml",
        format!("checks.test = {{ run = '''trap '' TERM; {HANG}''', timeout = '1s' }}"),
    );
    project.stillgreen("verify").is("blocked").says("timed out");
    assert!(!is_running(project.pid_in("pid")) && !is_running(project.pid_in("escaped")));
}

#[test]
fn the_check_is_cancelled() {
    for by_signal in [Some(Signal::INT), Some(Signal::TERM), None] {
        let project = Project::with_checks(&[("test", &format!("trap 'exit 0' TERM; {HANG}"))]);
        let verify = project.spawn("verify");
        let pids = [project.pid_in("pid"), project.pid_in("escaped")];
        match by_signal {
            Some(it) => signal(&verify, it),
            None => drop(
                project
                    .try_sh("stillgreen job cancel $(stillgreen job list | cut -d' ' -f1)")
                    .says("cancelled"),
            ),
        }
        Outcome::from(verify.wait_with_output().unwrap()).is("blocked").says("was cancelled");
        assert!(!pids.into_iter().any(is_running));
    }
}

#[test]
fn the_check_kills_its_supervisor() {
    let project =
        Project::with_checks(&[("test", "echo $$ > ~/pid; sleep 0.2; kill -9 $PPID; sleep 300")]);
    project.stillgreen("verify").is("blocked").says("was killed");
    eventually("the check is gone", || !is_running(project.pid_in("pid")));
}

#[test]
fn a_program_is_missing() {
    for run in [
        "['no-such-program']",
        "'no-such-program --all'",
        "['./README']",
        "'true'\ndir = 'nowhere'",
    ] {
        let project = Project::new();
        project.write(
            "stillgreen.toml",
            format!("[checks.first]\nrun = 'true'\n[checks.second]\nrun = {run}"),
        );
        project.stillgreen("verify").is("blocked").says("no check was run: the ");
        assert_eq!(
            (project.count("jobs"), &project.report()["declaration"]),
            (0, &"missing_dependency".into())
        );
    }
}

#[test]
fn stillgreen_is_killed_during_a_check() {
    let project = Project::with_checks(&[("test", HANG)]);
    let mut verify = project.spawn("verify");
    let pids = [project.pid_in("pid"), project.pid_in("escaped")];
    verify.kill().unwrap();
    verify.wait().unwrap();
    eventually("no process is left", || !pids.into_iter().any(is_running));
    assert_eq!(project.stillgreen("job list --json").json()[0]["state"], "interrupted");
    project
        .stillgreen("run delivery record --operation-key k")
        .says("blocked: `test` was interrupted");
}

#[test]
fn the_check_prints_a_gigabyte() {
    // The check's parent is the supervisor, whose parent is stillgreen.
    let peak = "grep VmHWM /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/status | tr -dc 0-9 > ~/peak";
    let project = Project::with_checks(&[(
        "test",
        &format!(
            "echo first; {{ yes 'a line of output' || :; }} | head -c 1000000000; echo last; {peak}"
        ),
    )]);
    project.stillgreen("verify > /dev/null").exits(1);
    project.stillgreen("status").is("partial").says("more than max_output");
    assert!(project.pid_in("peak") < 100 << 10, "it took {} KiB", project.pid_in("peak"));
    let job = &project.report()["verifications"][0];
    assert_eq!(
        (&job["stdout_observed_bytes"], &job["artifacts"][0]["size_bytes"]),
        (&1_000_000_011.into(), &(16 << 20).into())
    );
    let output = project.stillgreen(&format!("job output {}", job["job_id"])).line();
    assert!(
        output.starts_with("first\n")
            && output.ends_with("last")
            && output.contains("left out the middle")
    );
}

#[test]
fn a_pass_that_failed_later_on_the_same_content() {
    let project = Project::with_checks(&[("test", "test ! -e ~/flaky")]);
    project.stillgreen("verify").is("passed");
    let pass = project.report()["verifications"][0]["job_id"].clone();
    project.sh("git worktree add -q ../other; cd ../other; git commit -q --allow-empty -m elsewhere; touch ~/flaky");
    project.at("../other").stillgreen("verify").is("failed");

    project.stillgreen("finish").is("stale").says("has failed since on the same content");
    assert_eq!(project.report()["observation"]["reason_code"], "verification_superseded");
    project
        .stillgreen(&format!("run delivery record --operation-key k --verification-jobs {pass}"))
        .says("partial: ")
        .says("a later run on the same content did not");
    project.stillgreen("verify --reuse").is("failed");
}

#[test]
fn a_job_from_before_an_edit_or_of_another_run() {
    let project = Project::passing();
    let record = format!(
        "run delivery record --verification-jobs {} --operation-key",
        project.job("--check test")
    );
    project
        .write("README", "edited")
        .stillgreen(&format!("{record} a"))
        .says("stale: `test` ran before README changed");
    project.stillgreen("run start").exits(0);
    project.stillgreen(&format!("{record} b")).refuses("a job of another Run");
}

#[test]
fn a_red_linked_worktree_beside_a_green_main_checkout() {
    let project = Project::passing();
    project.sh("git worktree add -q ../linked");
    let linked = project.at("../linked");
    linked.write("src/lib.txt", "bad\n").stillgreen("status").is("not_run");
    linked.stillgreen("verify").is("failed");
    project.stillgreen("status").is("passed");
}

#[test]
fn a_merge_in_conflict() {
    let project = Project::new();
    project.sh(
        "git switch -qc other; echo theirs > README; git commit -qam theirs; git switch -q main",
    );
    project.sh("echo ours > README; git commit -qam ours; says_no git merge -q other");
    project
        .stillgreen("verify -- true")
        .is("partial")
        .says("this cannot pass: README is in conflict")
        .says("git add");
    let report = project.report();
    assert_eq!([&report["diff"]["conflict_count"], &report["diff"]["changed_count"]], [1, 1]);
    assert_eq!(report["reasons"][0]["code"], "checkpoint_incomplete");
}

#[test]
fn an_uncommitted_file_too_large_to_store() {
    let project = Project::new();
    fs::File::create(project.root.join("huge")).unwrap().set_len((256 << 20) + 1).unwrap();
    project.stillgreen("verify -- true").is("partial").says("huge is over 256 MiB");
}

#[test]
fn more_changed_files_than_a_receipt_can_hold() {
    let project = Project::new();
    for number in 0..50_001 {
        fs::hard_link(
            project.root.join("README"),
            project.root.join(Path::new("src").join(number.to_string())),
        )
        .unwrap();
    }
    project
        .stillgreen("verify -- true")
        .refuses("50001 files differ")
        .says("the limit is 50000")
        .says(".gitignore");
    assert_eq!(project.count("jobs"), 0);
}
