//! Restores with submodules and other repositories inside the worktree.

use super::{restore, state};
use crate::support::Project;

/// Rewinds, and proves that undo and redo lead to exactly the two states.
#[track_caller]
fn rewind_undo_and_redo(project: &Project, checkpoint: &str) -> crate::support::Outcome {
    let before = state(project);
    let outcome = restore(project, &format!("rewind {checkpoint}"));
    let after = state(project);
    for (command, expected) in [("undo", before), ("redo", after)] {
        restore(project, command);
        assert_eq!(state(project), expected, "after {command}");
    }
    outcome
}

#[test]
fn a_repository_that_has_been_deleted_gives_back_its_uncommitted_files() {
    for (add, delete) in [
        ("git clone -q . inner", "rm -rf inner"),
        ("git clone -q . ~/lib; git submodule -q add ~/lib inner", "git rm -qf inner"),
    ] {
        let project = Project::new();
        project.sh(add);
        let before = project.write("README", "work").write("inner/draft", "draft").checkpoint();
        project.write("README", "later").sh(delete);
        rewind_undo_and_redo(&project, &before).says("the repository inner: it has been deleted");
        assert_eq!(["README", "inner/draft"].map(|it| project.read(it)), ["work", "draft"]);
    }
}

#[test]
fn a_newer_repository_keeps_its_files() {
    let project = Project::new();
    let before = project.checkpoint();
    project.write("README", "later").sh("git clone -q . inner; echo draft > inner/draft");
    rewind_undo_and_redo(&project, &before).says("left     inner");
    assert_eq!(project.sh("cat README inner/README inner/draft"), "read me\nread me\ndraft");
}

#[test]
fn a_repository_that_a_restore_reveals_is_not_stored() {
    let project = Project::passing();
    let before = project.checkpoint();
    project.sh("echo vendor/ >> .gitignore; git clone -q . vendor/inner");
    project.write("vendor/inner/README", "an ignored edit");
    rewind_undo_and_redo(&project, &before);
    project.stillgreen("verify").is("partial").says("vendor was ignored until a restore");
    assert!(!project.has_stored("an ignored edit"));
    project.sh("git add vendor");
    project.stillgreen("verify").is("passed");
}

#[test]
fn an_ignored_file_is_withheld_when_its_folder_turns_into_a_repository() {
    let project = Project::new();
    project.sh(
        "git init -q inner; cd inner; echo a > a; echo b > local; git add .; git commit -qm own",
    );
    let before = project.checkpoint();
    project.sh("mv inner/.git ~/own; echo local >> .gitignore; git add inner; mv ~/own inner/.git");
    project.write("inner/local", "an ignored edit");
    rewind_undo_and_redo(&project, &before);
    assert!(!project.has_stored("an ignored edit"));
}

#[test]
fn a_folder_that_has_become_a_repository_gets_its_files_back() {
    let project = Project::new();
    let before = project.write("src/notes", "notes").checkpoint();
    project.sh("git rm -rq --cached src; cd src; rm notes; echo bad > lib.txt; git init -q; git add .; git commit -qm own");
    rewind_undo_and_redo(&project, &before);
    assert_eq!(project.sh("cat src/lib.txt src/notes"), "good\nnotes");
}
