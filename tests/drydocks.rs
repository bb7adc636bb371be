//! Worktrees that are made for a Run.

use crate::support::Project;

#[test]
fn a_drydock_is_judged_by_itself_and_removed_only_when_nothing_is_lost() {
    let project = Project::passing();
    let drydock = project.drydock("run start --drydock");
    drydock.write("src/lib.txt", "bad").stillgreen("verify").is("failed");
    project.stillgreen("status").is("passed");
    project.stillgreen(&format!("run clean {}", drydock.run_id())).exits(1).says("is open");
    drydock.stillgreen("run abandon").exits(0);
    for (script, cause) in [
        ("true", "src/lib.txt has changes"),
        ("git update-index --assume-unchanged src/lib.txt", "src/lib.txt has changes"),
        (
            "git update-index --no-assume-unchanged src/lib.txt; git commit -qam work; git checkout -q --detach",
            "on no branch",
        ),
        ("git checkout -q -; git init -q target/inner", "target/inner is a repository"),
        ("rm -r target/inner; touch target/output", "ignored files, such as target/"),
    ] {
        drydock.sh(script);
        project.stillgreen("run clean").exits(1).says(cause);
    }
    drydock.sh("git worktree lock .");
    project.stillgreen("run clean --discard-ignored").exits(1).says("locked");
    drydock.sh("git worktree unlock .");
    let branch = drydock.sh("git branch --show-current");
    project
        .stillgreen("run clean --discard-ignored")
        .exits(0)
        .says(&format!("its commits are on {branch}"));
    assert!(!drydock.root.exists());
    assert_eq!(project.sh(&format!("git show {branch}:src/lib.txt")), "bad");

    project.drydock("run start --drydock").stillgreen("run abandon").exits(0);
    project.stillgreen("run clean").exits(0);
    assert_eq!(
        project.sh("git branch --list 'stillgreen/*' | wc -l; git worktree list | wc -l"),
        "1\n1"
    );
}

#[test]
fn a_drydock_is_kept_for_a_file_that_git_does_not_list() {
    let project = Project::new();
    project.sh("git clone -q . ~/lib; git submodule -q add ~/lib lib; git commit -qm lib");
    let drydock = project.drydock("run start --drydock");
    drydock.stillgreen("run abandon").exits(0);
    for (setting, file) in [
        (":", "lib/notes"),
        (":", "lib/.git/notes"),
        (":", "src/.git/notes"),
        (":", "new/.git"),
        ("git config core.ignorecase true", "readme"),
        ("git sparse-checkout init --cone; git sparse-checkout set other", "src/lib.txt"),
    ] {
        drydock.sh(setting);
        drydock.write(file, "work");
        project
            .stillgreen("run clean --discard-ignored")
            .exits(1)
            .says(file.split('/').next().unwrap());
        assert_eq!(drydock.read(file), "work");
        drydock.sh(&format!("rm {file}; rm -rf lib/.git"));
    }
    drydock.sh("git sparse-checkout disable; git submodule -q update --init
        git -C lib commit -q --allow-empty -m work; git submodule -q deinit -f lib");
    project.stillgreen("run clean").exits(1).says("a submodule's commits");
    drydock.sh("rm -r \"$(git rev-parse --git-dir)/modules\"");
    project.stillgreen("run clean").exits(0);
    assert!(!drydock.root.exists());
}

#[test]
fn a_fork_holds_the_checkpoint_and_leaves_the_worktree_alone() {
    let project = Project::passing();
    project.sh("echo committed > a; git add a; git commit -qm a; echo staged > b; git add b; echo edited > b; ln -s a c; rm README");
    let state = "git rev-parse HEAD; git status --porcelain; git diff; readlink c";
    let (checkpoint, expected) = (project.checkpoint(), project.sh(state));
    project.write("b", "later").commit();
    project.stillgreen(&format!("checkpoint fork {checkpoint}")).refuses("--yes");
    let fork = project.drydock(&format!("checkpoint fork {checkpoint} --yes"));
    assert_eq!((fork.sh(state), project.read("b")), (expected, "later".into()));
    assert_ne!(fork.run_id(), project.run_id());
    fork.stillgreen("verify").is("passed").says("4 files changed");
    let incomplete = project.write(".env", "KEY=1").checkpoint();
    project.stillgreen(&format!("checkpoint fork {incomplete} -y")).exits(0).says("left out: .env");
}

#[test]
fn a_drydock_that_cannot_be_started_leaves_nothing_behind() {
    let project = Project::new();
    project.set_checks(&[("test", "true")]).stillgreen("verify").is("passed");
    project.stillgreen("run start --drydock").refuses("commit an accepted stillgreen.toml");
    project.stillgreen("run start --drydock --base nowhere").refuses("nowhere is none");
    let checkpoint = project.write("notes", "notes").checkpoint();
    project.tamper("DELETE FROM objects WHERE sha256 = stillgreen_sha256('notes')");
    project
        .stillgreen(&format!("checkpoint fork {checkpoint} -y"))
        .refuses("notes is no longer stored");
    assert_eq!(
        project.sh("git branch | wc -l; git worktree list | wc -l; ls ~/state/drydocks"),
        "1\n1"
    );
}

#[test]
fn a_drydock_is_kept_for_work_that_git_status_does_not_show() {
    let project = Project::new();
    project.sh("git config filter.strip.clean 'sed /output/d'; echo 'notebook filter=strip' > .gitattributes
        echo code > notebook; git add -A; git commit -qm notebook
        git checkout -qb other; echo theirs > both; git add both; git commit -qm theirs; git checkout -q main");
    let drydock = project.drydock("run start --drydock");
    drydock.write("both", "ours").commit().stillgreen("run abandon").exits(0);
    for (script, cause, remedy) in [
        (
            "echo output >> notebook; git add notebook",
            "notebook holds bytes",
            "rm notebook; git checkout -q notebook",
        ),
        (
            "echo work > README; git merge --autostash other || git checkout --ours both; git add both",
            "a merge is under way",
            "git merge --abort; git checkout -q README",
        ),
        ("git bisect start", "a bisection is under way", "git bisect reset"),
        (
            "git update-ref refs/worktree/saved $(git commit-tree -m saved HEAD^{tree})",
            "refs/worktree/saved",
            "git branch saved refs/worktree/saved",
        ),
        (
            "git checkout -q --detach; git commit -q --allow-empty -m trial; git checkout -q -",
            "only its reflog holds",
            "git reflog expire --expire=all HEAD",
        ),
    ] {
        drydock.sh(script);
        project.stillgreen("run clean").exits(1).says(cause);
        drydock.sh(remedy);
    }
    project.stillgreen("run clean").exits(0);
    assert!(!drydock.root.exists());
}

#[test]
fn an_amend_keeps_nothing_and_a_reset_keeps_the_branch() {
    for (script, branches) in [
        (
            "git commit -q --amend -m better; git rebase -qf --committer-date-is-author-date HEAD~; git branch merged",
            "0",
        ),
        ("git reset -q --hard HEAD~", "1"),
    ] {
        let project = Project::new();
        let drydock = project.drydock("run start --drydock");
        drydock.write("work", "work").commit().sh(&format!("{script}; stillgreen run abandon"));
        project.stillgreen("run clean").exits(0);
        assert!(!drydock.root.exists());
        assert_eq!(project.sh("git branch --list 'stillgreen/*' | wc -l"), branches);
    }
}
