//! Restores that change what git ignores.

use super::{restore, state};
use crate::support::Project;

const SECRET: &str = "made-up value that was always ignored";

/// The worktree has been rewound to before `local.yml` and `data/` were ignored.
fn rewound_past_the_rules() -> (Project, String) {
    let project = Project::passing();
    let before = project.checkpoint();
    project.write(".gitignore", "target/\nlocal.yml\ndata/\n");
    project.write("local.yml", SECRET).write("data/deep/dump", SECRET);
    restore(&project, &format!("rewind {before}")).says("is not stored");
    assert_eq!(project.read(".gitignore"), "target/\n");
    (project, before)
}

#[test]
fn what_a_restore_reveals_is_never_stored_or_deleted() {
    let (project, before) = rewound_past_the_rules();
    project.stillgreen("verify").is("partial").says("data was ignored until a restore");
    restore(&project, "undo");
    project.stillgreen("verify").is("passed");
    restore(&project, "redo");
    project.write("data/later", SECRET).write("README", "edited");
    project.stillgreen("checkpoint create").exits(0).says("local.yml was ignored until a restore");
    restore(&project, &format!("rewind {before}"));
    assert_eq!(project.read("README"), "read me\n");
    assert_eq!(
        ["local.yml", "data/deep/dump", "data/later"].map(|it| project.read(it)),
        [SECRET; 3]
    );
    assert!(!project.has_stored(SECRET));

    let run = project.run_id();
    project.sh(&format!("stillgreen run abandon; stillgreen prune --run {run}"));
    project.stillgreen("verify").is("partial");
    assert!(!project.has_stored(SECRET));
}

#[test]
fn a_revealed_file_that_goes_on_changing_is_no_step_to_undo() {
    let (project, _) = rewound_past_the_rules();
    project.write("data/log", "one more line");
    restore(&project, "undo");
    assert_eq!(project.read(".gitignore"), "target/\nlocal.yml\ndata/\n");
}

#[test]
fn a_restore_that_reveals_what_cannot_be_read_is_taken_back() {
    let project = Project::new();
    let before = project.write("old", "old").checkpoint();
    project.sh("rm old; echo work > new; git add new; echo broken/ >> .gitignore
        git init -q broken; echo damaged > broken/.git/index");
    let present = state(&project);
    project.stillgreen(&format!("checkpoint rewind {before} -y")).refuses("was taken back");
    assert_eq!(state(&project), present);
    project.sh("echo broken/ >> .git/info/exclude");
    restore(&project, "redo");
    assert_eq!(project.read("old"), "old");
    restore(&project, "undo");
    assert_eq!(state(&project), present);
}

#[test]
fn ignoring_or_adding_a_revealed_file_ends_the_gap() {
    let (project, _) = rewound_past_the_rules();
    project.sh("echo local.yml >> .gitignore; echo mine > data/own; git add data/own");
    let checkpoint = project.write("data/own", "edited since").checkpoint();
    assert_eq!(
        project.stillgreen(&format!("checkpoint show {checkpoint} data/own")).line(),
        "edited since"
    );
    project.stillgreen("verify").is("partial").never_says("local.yml");
    assert!(!project.has_stored(SECRET));
    project.sh("git add data");
    project.stillgreen("verify").is("passed");
}

#[test]
fn an_ignored_file_that_a_restore_puts_in_the_index_is_withheld_too() {
    for advice in ["git add -f README", "git rm -f --cached README; echo README >> .gitignore"] {
        let project = Project::passing();
        let before = project.checkpoint();
        project.sh("git rm -q --cached README; echo README >> .gitignore");
        project.write("README", SECRET);
        restore(&project, &format!("rewind {before}")).says("left     README");
        project.stillgreen("verify").is("partial").says("put it in the index");
        for command in ["undo", "redo", &format!("rewind {before}")] {
            restore(&project, command);
            assert_eq!(project.read("README"), SECRET);
        }
        assert!(!project.has_stored(SECRET));
        project.sh(advice);
        project.stillgreen("verify").is("passed");
    }
}

#[test]
fn what_only_a_restore_had_hidden_counts_again_after_the_undo() {
    let project = Project::passing();
    let hiding = project.write(".gitignore", "notes\ninner/\n").checkpoint();
    project
        .write(".gitignore", "")
        .write("notes", "notes")
        .sh("git clone -q . inner; echo work > inner/work");
    restore(&project, &format!("rewind {hiding}"));
    restore(&project, "undo");
    project.stillgreen("verify").is("passed");
}

#[test]
fn a_missing_file_comes_back_though_it_is_ignored_now_and_the_undo_removes_it() {
    let project = Project::new();
    let before = project.write("data/old", "old").checkpoint();
    project.sh("rm data/old; echo data/ >> .gitignore; echo new > data/new");
    let present = state(&project);
    restore(&project, &format!("rewind {before}"));
    assert_eq!(project.read("data/old"), "old");
    restore(&project, "undo");
    assert_eq!(state(&project), present);
}

#[test]
fn a_restore_that_reveals_more_files_than_a_receipt_can_list_is_undone() {
    let project = Project::new();
    let before = project.checkpoint();
    project.write(".gitignore", "*.o\n").write("README", "work");
    project.sh("seq -f src/%g.o 50001 | xargs touch");
    restore(&project, &format!("rewind {before}"));
    restore(&project, "undo");
    assert_eq!(project.sh("cat README; ls src | wc -l"), "work50002");
}

#[test]
fn an_undo_goes_around_an_ignored_file_that_is_in_the_way() {
    let project = Project::new();
    let before = project.write("out/kept", "kept").checkpoint();
    project.sh("rm -r out; echo script > out; echo work > README");
    let rewind = format!("rewind {before} --json");
    let work = restore(&project, &rewind).json()["current_checkpoint_id"].clone();
    project.write("out/target/built", "built");
    restore(&project, "undo").says("out/target/built is in the way").says("in part");
    assert_eq!(project.sh("cat README out/target/built"), "work\nbuilt");
    assert_eq!(project.stillgreen(&format!("checkpoint show {work} out")).line(), "script");
}

#[test]
fn a_restore_that_stops_midway_has_already_protected_the_ignored_files() {
    let project = Project::new();
    let before = project.write("z/last", "last").checkpoint();
    project.write(".gitignore", "target/\nlocal.yml\nz/.still*\n").write("local.yml", SECRET);
    // This folder has the name under which a restore writes each file, so the write fails.
    project.write("z/last", "edited").sh("mkdir z/.stillgreen-restoring");
    project.stillgreen(&format!("checkpoint rewind {before} -y")).refuses("stopped midway");
    assert_eq!(project.read(".gitignore"), "target/\n");
    project.stillgreen("checkpoint create").exits(0).says("local.yml was ignored");
    restore(&project, "undo");
    assert_eq!(project.read("local.yml"), SECRET);
    assert!(!project.has_stored(SECRET));
}
