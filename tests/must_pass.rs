//! Situations that must be `passed`: people turn off a gate that cries wolf.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

use crate::support::{Outcome, Project, Run, memory_kib};

/// Passes, stays so once the cache has settled, and can be finished.
#[track_caller]
fn passes(project: &Project) {
    project.stillgreen("verify -- true").is("passed");
    project.settle().stillgreen("status").is("passed");
    project.stillgreen("finish").is("passed");
}

#[test]
fn the_check_writes_to_ignored_directories() {
    let writes = "for it in target node_modules src/__pycache__; do mkdir -p $it; date +%N > $it/out; done; touch scratch; rm scratch";
    let project = Project::with_checks(&[("test", writes)]);
    project
        .write(".gitignore", "target/\nnode_modules/\n__pycache__\n")
        .write("target/.env", "A=1");
    project.stillgreen("verify").is("passed");
    project.sh(writes);
    project.stillgreen("status").is("passed");
    assert_eq!(project.count("jobs"), 1);
}

#[test]
fn what_changes_nothing_after_a_pass() {
    let project = Project::passing();
    project.sh("git clone -q . ~/remote; git -C ~/remote commit -q --allow-empty -m news; git remote add origin ~/remote");
    for change in [
        "touch README src src/lib.txt; git status",
        "git gc -q",
        "git fetch -q",
        "chmod g+w README",
        "echo edited > README; says_no stillgreen status; echo read me > README",
        "cp README ~/copy; mv ~/copy README",
        "git update-index --index-version 4; git tag v1; git branch other; mkdir empty",
        "echo edited > README; git stash -q",
        "rm -r $STILLGREEN_HOME/cache",
        "for it in $STILLGREEN_HOME/cache/*; do echo garbage >> $it; done",
    ] {
        project.settle().sh(change);
        project.stillgreen("status").is("passed");
    }
}

#[test]
fn symlinks_submodules_and_a_nested_repository_with_no_commit() {
    let project = Project::new();
    project.sh("ln -s nowhere dangling; ln -s loop loop; ln -s src directory; ln -s / everything; mkfifo pipe");
    passes(&project);
    project
        .sh("git clone -q . ~/lib; git submodule -q add ~/lib lib; git add -A; git commit -qm lib");
    passes(&project);
    project.sh("git init -q inner; echo a > inner/a; git init -q hollow; echo dirty >> lib/README; mkdir -p fake/.git");
    passes(&project);
}

#[test]
fn unusual_names() {
    let project = Project::new();
    let shown = [
        "with space",
        "naïve/日本語.txt",
        "-rf",
        "[...slug].tsx",
        "a..b",
        "100%&<x>#?",
        "quo\"te'",
    ];
    let redacted: [&[u8]; 5] =
        [b":colon/a:b", b"new\nline", b"bad\xff", b"back\\slash", b" padded"];
    for name in shown.map(str::as_bytes).into_iter().chain(redacted) {
        project.write(OsStr::from_bytes(name), "content");
    }
    project.sh("mkdir ':(glob)empty'");
    passes(&project);
    let diff = project.report()["diff"].take();
    assert_eq!([&diff["changed_count"], &diff["redacted_count"]], [12, 5]);
    assert!(
        shown.iter().all(|name| diff["files"]
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["path"] == *name))
    );
}

#[test]
fn what_only_looks_like_a_credential_or_like_build_output() {
    let project = Project::new();
    project
        .write(".env.example", "API_TOKEN=put-yours-here\n")
        .write("src/lexer.rs", "let token = lexer.next_token();\nconst HEAD: &str = \"-----BEGIN RSA PRIVATE KEY-----\";\n")
        .write("src/bin/tool.rs", "fn main() {}\n")
        .write("src/task-management-overview-page.tsx", "")
        .write("large.bin", vec![7; 50 << 20]);
    passes(&project);
    assert_eq!(
        [&project.report()["diff"]["untracked_count"], &project.report()["diff"]["redacted_count"]],
        [5, 0]
    );
}

#[test]
fn a_credential_that_is_committed() {
    let project = Project::new();
    project.sh("git switch -qc work");
    project.write(".env", "PASSWORD=committed-on-purpose\n").commit();
    passes(&project);
    assert!(!project.has_stored("committed-on-purpose"));
}

#[test]
fn kinds_of_repository() {
    let unborn = Project::bare();
    unborn.sh("git init -q; echo a > staged; git add staged; echo b > untracked");
    passes(&unborn);
    assert_eq!(unborn.report()["base_commit"], "0".repeat(40));

    let project = Project::new();
    project.commit().sh("git clone -q --depth 1 file://$PWD ../shallow; git switch -q --detach");
    passes(project.write("new", "new"));
    passes(project.at("../shallow").write("new", "new"));

    let sha256 = Project::made_by("git init -q --object-format=sha256");
    passes(sha256.write("new", "new"));
    assert_eq!(sha256.report()["head_commit"].as_str().unwrap().len(), 64);

    for (kind, set) in [("--cone --sparse-index", "other"), ("--no-cone", "/README")] {
        let project = Project::new();
        project.sh(&format!(
            "git sparse-checkout init {kind}; git sparse-checkout set {set}; test ! -e src"
        ));
        passes(project.write("README", "edited"));
        assert_eq!(project.report()["diff"]["changed_count"], 1);
    }

    let crlf = Project::new();
    crlf.sh("git config core.autocrlf true; rm README src/lib.txt; git checkout -q .; grep -q \"$(printf '\\r')\" README");
    passes(&crlf);
    assert_eq!(
        (&crlf.report()["diff"]["changed_count"], crlf.count("object_links")),
        (&0.into(), 0)
    );
}

#[test]
#[ignore = "needs git 2.45"]
fn reftable() {
    let project = Project::made_by("git init -q --ref-format=reftable");
    passes(&project);
    project.commit().stillgreen("status").is("stale");
}

#[test]
#[ignore = "needs git-lfs"]
fn lfs() {
    let project = Project::new();
    project.sh("git lfs install --local; git lfs track '*.bin'; head -c 100000 /dev/urandom > a.bin; git add -A; git commit -qm lfs");
    passes(&project);
    assert_eq!(
        (&project.report()["diff"]["changed_count"], project.count("object_links")),
        (&0.into(), 0)
    );
    passes(project.write("a.bin", "changed"));
}

#[test]
fn from_a_subdirectory_through_a_symlink_or_inside_a_git_hook() {
    let project =
        Project::with_checks(&[("test", "test -e README && test -z \"$GIT_DIR$GIT_INDEX_FILE\"")]);
    project.at("src").stillgreen("verify").is("passed");
    project.at("src").stillgreen("job run -- test -e lib.txt").exits(0);
    project.try_sh("ln -s $PWD ~/link; cd ~/link/src; stillgreen status").is("passed");
    project.write(".git/hooks/pre-commit", "#!/bin/sh\nGIT_DIR=$PWD/.git exec stillgreen verify\n");
    project
        .write("README", "edited")
        .try_sh("chmod +x .git/hooks/pre-commit; git commit -qam hooked")
        .exits(0)
        .says("passed: ");
    assert_eq!(project.count("runs"), 1);
}

#[test]
fn the_first_run_creates_a_lock_file_or_formats_the_code() {
    for settles in [
        "test -e Cargo.lock || echo locked > Cargo.lock",
        "grep -q tidy README || echo tidy >> README",
    ] {
        let project = Project::with_checks(&[("first", "true"), ("test", settles)]);
        project.stillgreen("verify").is("passed").says("once more");
    }
}

#[test]
fn the_check_touches_links_or_rewrites_a_source_file() {
    let project = Project::with_checks(&[(
        "test",
        "touch README src; mkdir target; ln src/lib.txt target/; chmod g+w README; git status",
    )]);
    project.stillgreen("verify").is("passed").never_says("once more");

    let project = Project::new();
    let regenerate = "rm -r src; mkdir src; echo good > src/lib.txt; echo read me > README";
    project.write(
        "stillgreen.toml",
        format!("checks.test = {{ run = '{regenerate}', rewrites = ['src/**', 'README'] }}"),
    );
    project.stillgreen("verify").is("passed").never_says("once more");
}

#[test]
fn a_later_check_runs_what_an_earlier_one_builds() {
    let project = Project::with_checks(&[
        ("build", "mkdir -p target; cp /bin/true target/app"),
        ("test", "target/app"),
    ]);
    project.stillgreen("verify").is("passed");
}

#[test]
fn two_worktrees_with_different_accepted_policies() {
    let project = Project::passing();
    project.sh("git worktree add -q ../other");
    let other = project.at("../other");
    other.set_checks(&[("other", "true")]).at_a_terminal("policy accept", "yes").exits(0);
    for worktree in [&other, &project, &other] {
        worktree.stillgreen("verify").is("passed");
    }
    project.stillgreen("status").is("passed");
}

#[test]
fn a_policy_change_arrives_by_a_pull_and_the_base_follows() {
    let remote = Project::with_checks(&[("test", "true")]);
    remote.sh("git clone -q . ../clone; cd ../clone; git switch -qc work");
    let clone = remote.at("../clone");
    clone.write("mine", "mine").commit().stillgreen("verify").is("passed");
    remote.set_checks(&[("renamed", "true")]).write("theirs", "theirs").commit();
    clone.sh("git pull -q --rebase origin main");
    clone.stillgreen("verify").is("passed").says("renamed");
    let report = clone.report();
    assert_eq!(report["base_commit"], remote.sh("git rev-parse HEAD"));
    assert_eq!(
        [&report["diff"]["changed_count"], &report["binding"]["drydock_generation"]],
        [1, 2]
    );

    clone.stillgreen("finish").is("passed");

    clone
        .set_checks(&[("weaker", "true")])
        .stillgreen("verify --policy-from origin/main")
        .is("passed")
        .says("renamed");
}

#[test]
fn the_base_is_rewritten() {
    let project = Project::passing();
    project.sh("git commit -q --amend -m reworded; git reflog expire --expire=now --all; git gc -q --prune=now");
    project.stillgreen("verify").is("passed");
    assert_eq!(project.report()["base_commit"], project.sh("git rev-parse HEAD"));
}

#[test]
fn the_check_leaves_a_sleeper_holding_its_output() {
    let project = Project::with_checks(&[("test", "setsid sleep 300 & echo $! > ~/pid")]);
    project.stillgreen("verify").is("passed");
    assert_eq!(memory_kib(project.pid_in("pid"), "VmRSS"), None);
}

#[test]
fn the_check_reads_standard_input_or_prints_bytes_that_are_not_utf8() {
    let project = Project::with_checks(&[("test", r"cat; printf 'a\377\000b'")]);
    let (never_closed, _writer) = std::io::pipe().unwrap();
    project.invocation("verify").stdin(never_closed).run().is("passed");
    let job = project.report()["verifications"][0]["job_id"].clone();
    assert_eq!(
        project.invocation(&format!("job output --raw {job}")).output().unwrap().stdout,
        b"a\xff\0b"
    );
}

#[test]
fn five_thousand_changed_files() {
    let project = Project::new();
    for number in 0..5000 {
        project.write(format!("generated/{}/{number}.txt", number % 50), number.to_string());
    }
    passes(&project);
    assert_eq!(project.report()["diff"]["changed_count"], 5000);
}

#[test]
fn eight_at_once_in_eight_worktrees_on_one_new_ledger() {
    let project = Project::with_checks(&[("test", "sleep 0.2")]);
    project.sh(
        "for it in 0 1 2 3 4 5 6 7; do git worktree add -q ../w$it; echo $it > ../w$it/mine; done",
    );
    let running: Vec<_> =
        (0..8).map(|it| project.at(format!("../w{it}")).spawn("verify")).collect();
    for verify in running {
        Outcome::from(verify.wait_with_output().unwrap()).is("passed");
    }
    project.stillgreen("audit").exits(0).says("8 receipts");
}

#[test]
fn a_policy_saved_with_crlf_or_a_byte_order_mark() {
    let project = Project::new();
    let policy = "[checks.test]\nrun = '''\ncd src\ntest -e lib.txt\n'''\n";
    for saved in [
        policy.to_owned(),
        policy.replace('\n', "\r\n"),
        format!("\u{feff}{policy}"),
        format!("# why\n{policy}"),
    ] {
        project.write("stillgreen.toml", saved).stillgreen("verify").is("passed");
    }
}

#[test]
fn a_script_that_handles_its_failures_or_asks_for_its_directory() {
    for script in [
        "false || true; if false; then :; fi",
        r#"test "$(echo 'a\nb' | wc -l)" = 2"#,
        r#"test "${PWD##*/}" = project"#,
    ] {
        Project::with_checks(&[("test", script)]).stillgreen("verify").is("passed");
    }
}

#[test]
fn the_parent_ignores_sigchld() {
    let project = Project::with_checks(&[("test", "true | true")]);
    project.try_sh("exec env --ignore-signal=CHLD stillgreen verify").is("passed");
}

#[test]
#[ignore = "needs faketime"]
fn under_a_preloaded_library_that_frees_what_libc_allocated() {
    let project = Project::with_checks(&[("test", "true")]);
    project.try_sh("faketime '+0 days' stillgreen verify").is("passed");
}
