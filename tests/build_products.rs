//! A build cache, or what an earlier check has made, never answers for other code.

use std::{path::Path, process::Command};

use crate::support::{Project, Run, tool};

const MAKEFILE: &str = "test: target/app\n\tgrep -q good target/app\n\
    target/app: src/lib.txt\n\tmkdir -p target/; cp src/lib.txt target/app\n";

fn made_with_make() -> Project {
    let project = Project::with_checks(&[("test", "make test")]);
    project.write("Makefile", MAKEFILE).write("../broken", "bad, and long ago\n").commit();
    project.sh("touch -d 2020-01-01 ~/broken");
    project
}

#[test]
#[ignore = "needs make"]
fn make_sees_older_content_that_is_moved_into_place() {
    for (built, moved) in [
        ("stillgreen verify", "mv ~/broken src/lib.txt"),
        ("stillgreen verify; stillgreen finish", "cp -p ~/broken src/lib.txt"),
        ("make test", "mv ~/broken src/lib.txt"),
        ("mv ~/broken src/old; stillgreen verify", "ln -sf old src/lib.txt"),
        // The bytes are those of the last job again, but others were built by hand meanwhile.
        (
            "cp ~/broken src/lib.txt; says_no stillgreen verify; echo good > src/lib.txt; make test",
            "mv ~/broken src/lib.txt",
        ),
    ] {
        let project = made_with_make();
        project.sh(&format!("{built}; {moved}; make test"));
        project.stillgreen("verify").is("failed");
    }
}

#[test]
#[ignore = "needs make"]
fn make_sees_a_deleted_source_a_link_to_another_folder_and_a_backup_put_back() {
    let makefile = "test: target/app\n\tgrep -q good target/app\n\
        target/app: $(wildcard now/*.txt)\n\tmkdir -p target/; cat $^ > target/app\n";
    for steps in [
        "stillgreen verify; rm src/lib.txt",
        "stillgreen verify; ln -sfn old now",
        "echo bad > src/lib.txt; git commit -qam bad; sed -i.bak s/bad/good/ src/lib.txt; make test; sleep 0.1; mv src/lib.txt.bak src/lib.txt",
    ] {
        let project = made_with_make();
        project.write("Makefile", makefile).write("src/more.txt", "").write("old/lib.txt", "bad\n");
        project.sh("ln -s src now; git add -A; git commit -qm more; sleep 0.1");
        project.sh(&format!("{steps}; make test"));
        project.stillgreen("verify").is("failed");
    }
}

#[test]
#[ignore = "needs make, and the release of format 1 from .ci/install-tools"]
fn a_stale_cache_that_an_earlier_release_ran_on_is_not_trusted() {
    let project = made_with_make();
    let old = tool("format-1/stillgreen");
    project.sh(&format!("{0} verify; mv ~/broken src/lib.txt; {0} verify", old.display()));
    project.stillgreen("verify").is("failed");
}

#[test]
#[ignore = "needs make"]
fn a_build_by_hand_in_another_worktree_does_not_answer_from_cargos_shared_folder() {
    let project = made_with_make();
    project.write("Makefile", MAKEFILE.replace("target/", "$(CARGO_TARGET_DIR)/")).commit();
    project.sh("git worktree add -q ../other; echo bad > src/lib.txt; export CARGO_TARGET_DIR=~/shared
        says_no stillgreen verify; sleep 0.1; touch ../other/src/lib.txt; make -C ../other test; says_no stillgreen verify");
}

#[test]
#[ignore = "needs make"]
fn make_sees_the_change_in_a_build_folder_that_worktrees_share() {
    let project = made_with_make();
    project.write(".gitignore", "target\n").commit();
    project.sh("git worktree add -q ../other; mkdir ~/shared; ln -s ~/shared target; ln -s ~/shared ../other/target");
    let other = project.at("../other");
    other.write("src/lib.txt", "bad\n");
    for _ in 0..2 {
        project.stillgreen("verify").is("passed");
        other.stillgreen("verify").is("failed");
    }
}

#[test]
fn cargo_sees_older_content_that_is_moved_into_place() {
    let project = Project::with_checks(&[("test", "cargo test --offline")]);
    let test = |sum| format!("#[test] fn adds() {{ assert_eq!(2 + 2, {sum}) }}");
    project.write("../broken", test(5)).write("src/lib.rs", test(4));
    project
        .write("Cargo.toml", "[package]\nname = 'sum'\nedition = '2024'\n[lib]\ndoctest = false");
    let verify = || -> Command {
        let toolchain = Path::new(env!("CARGO")).parent().unwrap();
        let mut command = project.command(env!("CARGO_BIN_EXE_stillgreen"));
        command.env("PATH", format!("{}:{}", toolchain.display(), std::env::var("PATH").unwrap()));
        command.arg("verify");
        command
    };
    verify().run().is("passed");
    project.sh("mv ~/broken src/lib.rs");
    verify().run().is("failed");
}

#[test]
#[ignore = "needs /usr/bin/python3"]
fn python_sees_an_edit_that_keeps_the_size_and_the_second() {
    let check = "/usr/bin/python3 -c 'import limit; assert limit.N == 10' && true";
    for built in ["stillgreen verify", check] {
        let project = Project::with_checks(&[("test", check)]);
        project.write(".gitignore", "__pycache__/").write("limit.py", "N = 10").commit();
        let edit = "touch -r limit.py ~/time; printf 'N = 99' > limit.py; touch -r ~/time limit.py";
        project.sh(&format!("touch limit.py; {built}; {edit}; {check}"));
        project.stillgreen("verify").is("failed");
    }
}

#[test]
fn a_file_whose_time_tells_of_its_change_keeps_that_time() {
    let project = Project::passing();
    let times = || project.sh("stat -c %y README src/lib.txt");
    let before = project.write("README", "a longer text").sh("stat -c %y README src/lib.txt");
    project.stillgreen("verify").is("passed");
    assert_eq!(times(), before);
}

/// `test` fails on this content's own build, and would pass on the stashed content's.
fn with_another_revisions_build() -> Project {
    let project = Project::with_checks(&[
        ("build", "mkdir -p target; cp src/lib.txt target/app"),
        ("test", "grep -q good target/app"),
    ]);
    project.write("src/lib.txt", "bad, really\n").stillgreen("verify").is("partial");
    project
}

#[test]
fn no_check_is_skipped_whose_products_a_later_one_may_read() {
    for meanwhile in ["stillgreen verify", "cp src/lib.txt target/app"] {
        for command in
            ["verify --reuse", "verify --only test", "verify -- 'grep -q good target/app'"]
        {
            let project = with_another_revisions_build();
            project.sh(&format!("git stash -q; {meanwhile}; git stash pop -q"));
            project
                .stillgreen(command)
                .is("partial")
                .says("build runs again")
                .says("`test` failed");
        }
    }
}

#[test]
fn a_pass_on_another_revisions_build_is_not_cited_later() {
    for command in ["verify --reuse", "verify --only build", "verify -- true"] {
        let project = with_another_revisions_build();
        project.sh(
            "git stash -q; stillgreen verify; git stash pop -q; stillgreen job run --check test",
        );
        project.stillgreen(command).is("partial").says("`test` failed");
    }
}

#[test]
fn a_pass_is_reused_only_with_the_same_programs_and_environment() {
    let project = Project::with_checks(&[("test", "true; tool")]);
    let install = |folder: &str, code: u8| {
        project.write(format!("../{folder}/tool"), format!("#!/bin/sh\nexit ${{CODE:-{code}}}\n"));
        project.sh(&format!("chmod +x ~/{folder}/tool"));
    };
    let reuse = |setting: &str| {
        project.try_sh(&format!("PATH=~/bin:$PATH; {setting} stillgreen verify --reuse"))
    };
    install("bin", 0);
    install("other", 1);
    for setting in ["PATH=~/other:$PATH", "CODE=1"] {
        reuse("").is("passed");
        reuse("cd src; SHLVL=7").is("passed").says("has passed on this revision already");
        reuse(setting).is("failed");
    }
    reuse("").is("passed");
    install("bin", 1);
    reuse("").is("failed");
}

#[test]
fn content_that_has_passed_is_not_run_again_and_no_ad_hoc_command_hides_that() {
    let project = Project::with_checks(&[("lint", "true"), ("test", "grep -q good src/lib.txt")]);
    project.stillgreen("verify").is("passed");
    project.write("src/lib.txt", "bad\n").stillgreen("verify").is("partial");
    project.write("src/lib.txt", "good\n").stillgreen("status").is("stale").says("verify --reuse");
    project.stillgreen("verify --reuse").is("passed");
    assert_eq!(project.count("jobs"), 4);
    project.stillgreen("verify -- echo").is("passed");
    project.stillgreen("verify -- false").is("partial").says("`false` failed").never_says("no job");
    project.stillgreen("verify --reuse").is("passed");
    assert_eq!(project.count("jobs"), 6);
}
