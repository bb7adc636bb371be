//! The pre-push gate, with real pushes to a bare repository.

use crate::support::{Outcome, Project};

/// Gated, on a branch, with `main` on the remote.
fn gated(project: Project) -> Project {
    project.sh("git init -q --bare ../remote.git; git remote add origin ~/remote.git; git push -q origin main; git checkout -qb work");
    project.stillgreen("hook install --git").exits(0);
    project
}

fn with_policy() -> Project {
    gated(Project::with_checks(&[("test", "test ! -e ~/broken")]))
}

fn push(project: &Project, arguments: &str) -> Outcome {
    project.try_sh(&format!("git push -q origin {arguments}"))
}

fn is_pushed_without_a_second_run(project: &Project) {
    project
        .write("src/lib.txt", "edited\r\n")
        .write("src/new", "new\r\n")
        .stillgreen("verify")
        .is("passed");
    push(project.commit(), "work").exits(0);
    assert_eq!(project.count("jobs"), 1);
}

#[test]
fn what_was_tested_and_then_committed_is_allowed() {
    for setup in [
        "true",
        "git config core.autocrlf true",
        "mkdir far; touch far/x; git add -A; git commit -qm far; git sparse-checkout init --cone; git sparse-checkout set src",
        "git clone -q . ../inner; git submodule -q add ~/inner sub",
    ] {
        let project = with_policy();
        project.sh(setup);
        is_pushed_without_a_second_run(&project);
    }
}

#[test]
#[ignore = "needs git-lfs"]
fn also_under_lfs_whose_own_hook_still_uploads() {
    let project = Project::with_checks(&[("test", "true")]);
    project.sh("git lfs install --local; git lfs track src/new");
    let project = gated(project);
    is_pushed_without_a_second_run(&project);
    assert_eq!(project.sh("find ../remote.git/lfs/objects -type f | wc -l"), "1");
}

#[test]
fn what_was_not_tested_is_refused_with_the_reason() {
    for (script, cause) in [
        ("git commit -q --allow-empty -m x", "nothing has been verified"),
        (
            "echo a > README; touch tested; stillgreen verify; git commit -qam x",
            "it leaves out tested",
        ),
        ("stillgreen verify; echo a > README; git commit -qam x", "its README differs"),
        (
            "git clone -q . ../inner; git submodule -q add ~/inner sub; echo x > sub/README; stillgreen verify; git commit -qam x",
            "sub is a submodule that had uncommitted",
        ),
        (
            "echo a > README; stillgreen verify; git commit -qam x; touch ~/broken; says_no stillgreen verify",
            "has failed on it since",
        ),
        ("mkdir far; touch far/x; git add -A; git commit -qm x; git sparse-checkout init --cone; git sparse-checkout set src; stillgreen verify
    git sparse-checkout disable; touch ~/broken; says_no stillgreen verify", "has failed on it since"),
(
            "echo a > README; git commit -qam x; says_no stillgreen verify -- true",
            "the latest receipt is partial",
        ),
    ] {
        let project = with_policy();
        project.sh(script);
        push(&project, "work").exits(1).says("refs/heads/work").says(cause);
        assert_eq!(project.sh("git ls-remote origin work"), "");
    }
    let project = gated(Project::new());
    project.write("README", "edited").commit().stillgreen("verify -- true").is("passed");
    push(&project, "work").exits(1).says("ad hoc command");
}

#[test]
fn each_ref_is_judged_by_its_own_tip() {
    let project = with_policy();
    project.write("README", "tested").stillgreen("verify").is("passed");
    project.commit().sh("git tag -am good good; git worktree add -q ../linked");
    let linked = project.at("../linked");
    linked.write("README", "untested").commit().sh(
        "git tag -am bad bad; touch ~/broken; says_no stillgreen verify; git notes add -m note",
    );
    for (from, refs, code) in [
        (&project, "linked", 1),
        (&linked, "HEAD", 1),
        (&project, "bad", 1),
        (&project, "good linked", 1),
        (&linked, "good work", 0),
        (&linked, "refs/notes/commits main:refs/heads/old", 0),
        (&linked, ":old", 0),
    ] {
        push(from, refs).exits(code);
    }
    linked.write(
        "stillgreen.toml",
        format!("push_exempt = ['wip/*']\n{}", project.read("stillgreen.toml")),
    );
    push(&linked, "HEAD:refs/heads/wip/a/b").exits(1);
    linked.at_a_terminal("policy accept", "yes").exits(0).says("without evidence: wip/*");
    push(&linked, "HEAD").exits(1);
    push(&linked, "HEAD:refs/heads/wip/a/b").exits(0);
    push(&linked, "HEAD:main").exits(1);
}

#[test]
fn a_hook_that_is_there_keeps_its_input_its_say_and_its_bytes() {
    for (folder, theirs) in [
        (
            ".git/hooks",
            "#!/usr/bin/env bash\nset -eu\n{ echo \"$1\"; cut -d' ' -f3; } > ~/seen; test ! -e ~/veto\n",
        ),
        (
            "target/hooks",
            "#!/usr/bin/env perl\nopen F, \">$ENV{HOME}/seen\"; print F \"$ARGV[0]\\n\", (split ' ', <STDIN>)[2], \"\\n\"; exit(-e \"$ENV{HOME}/veto\" ? 1 : 0);\n",
        ),
    ] {
        let project = Project::with_checks(&[("test", "true")]);
        project
            .write(format!("{folder}/pre-push"), theirs)
            .sh(&format!("chmod +x {folder}/pre-push; git config core.hooksPath {folder}"));
        let project = gated(project);
        project.stillgreen("hook install --git").says("already in");
        push(project.write("README", "edited").commit(), "work")
            .exits(1)
            .says("stillgreen refuses");
        project.sh("stillgreen verify; touch ~/veto");
        push(&project, "work").exits(1).never_says("stillgreen");
        project.sh("rm ~/veto; git push -q origin work; stillgreen hook uninstall --git");
        assert_eq!(project.read(project.outside("seen")), "origin\nrefs/heads/work\n");
        assert_eq!(
            (
                project.read(format!("{folder}/pre-push")),
                project.sh(&format!("ls {folder} | grep -c stillgreen || :"))
            ),
            (theirs.into(), "0".into())
        );
    }
}

#[test]
fn a_symlinked_hook_keeps_its_name_and_a_disabled_gate_is_enabled() {
    let project = Project::with_checks(&[("test", "true")]);
    project
        .write("../dispatch", "#!/bin/sh\nbasename \"$0\" >> ~/seen\n")
        .sh("chmod +x ~/dispatch; ln -s ../../../dispatch .git/hooks/pre-push");
    let project = gated(project);
    project.sh("chmod -x .git/hooks/pre-push; stillgreen hook install --git");
    push(project.write("README", "edited").commit(), "work").exits(1);
    project.sh("stillgreen verify; git push -q origin work; stillgreen hook uninstall --git");
    assert_eq!(
        project.sh("cat ~/seen; readlink .git/hooks/pre-push"),
        "pre-push\npre-push\n../../../dispatch"
    );
}
