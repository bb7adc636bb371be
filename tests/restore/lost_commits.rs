//! What is stored can be had, whatever git has collected since.

use serde_json::json;
use stillgreen_protocol::Digest;

use super::{restore, state};
use crate::support::{Project, Run};

/// A checkpoint whose base commit has been amended away and collected.
fn with_a_lost_base() -> (Project, String) {
    let project = Project::new();
    project.write("doomed", "doomed").write("shared", "first").commit();
    project.sh(
        "rm doomed; echo staged > README; git add README; echo work > README; echo draft > draft",
    );
    let checkpoint = project.checkpoint();
    project
        .sh("git reset -q --hard; rm draft; echo second > shared; git commit -qa --amend -m other
        git reflog expire --expire=now --all; git gc -q --prune=now");
    (project, checkpoint)
}

const STORED: &str = "cat README draft shared; git show :README; test ! -e doomed";

#[test]
fn a_rewind_brings_back_all_that_is_stored_and_can_be_undone() {
    let (project, checkpoint) = with_a_lost_base();
    let before = state(&project);
    restore(&project, &format!("rewind {checkpoint}")).says("git no longer has it").says("in part");
    assert_eq!(project.sh(STORED), "work\ndraft\nsecond\nstaged");
    assert_eq!(restore(&project, "undo --json").json()["not_restored"], json!([]));
    assert_eq!(state(&project), before);
}

#[test]
fn a_fork_lays_all_that_is_stored_over_the_present_commit() {
    let (project, checkpoint) = with_a_lost_base();
    let outcome =
        restore(&project, &format!("fork {checkpoint} --json")).says("git no longer has it");
    let fork = project.at(outcome.json()["root"].as_str().unwrap());
    assert_eq!(fork.sh(STORED), "work\ndraft\nsecond\nstaged");
}

#[test]
fn show_needs_neither_the_base_commit_nor_the_repository() {
    let (project, checkpoint) = with_a_lost_base();
    let show = |path: &str| format!("checkpoint show {checkpoint} {path}");
    assert_eq!(project.stillgreen(&show("draft")).line(), "draft");
    project.stillgreen(&show("shared")).refuses("git no longer has their base commit");
    project.stillgreen(&show("doomed")).refuses("the checkpoint has no file doomed");
    project.sh("rm -rf .git");
    assert_eq!(project.stillgreen(&show("README")).line(), "work");
}

#[test]
fn show_prints_the_very_bytes_or_says_why_not() {
    let project = Project::new();
    project.write("image", b"\0\xff\x1b[2J").write(".env", "KEY=1").write("target/out", "built");
    project.sh("git clone -q . inner; echo draft > inner/draft; ln -s nowhere link");
    let checkpoint = project.checkpoint();
    let show = |path: &str| format!("checkpoint show {checkpoint} {path}");
    assert_eq!(project.invocation(&show("image")).output().unwrap().stdout, b"\0\xff\x1b[2J");
    assert_eq!(
        project.stillgreen(&show("image --json")).json(),
        json!({"checkpoint_id": checkpoint, "path": "image", "mode": "100644", "size": 6,
            "sha256": Digest::of(b"\0\xff\x1b[2J"), "encoding": "base64", "content": "AP8bWzJK"})
    );
    assert_eq!(project.stillgreen(&show("README --json")).json()["content"], "read me\n");
    for (path, content) in [
        ("README", "read me"),
        ("./lib.txt", "good"),
        ("../link", "nowhere"),
        ("inner/draft", "draft"),
        ("inner/README", "read me"),
    ] {
        assert_eq!(project.at("src").stillgreen(&show(path)).line(), content);
    }
    for (path, cause) in [
        (".env", ".env is a credential"),
        ("target/out", "has no file target/out"),
        ("src", "has no file src"),
        ("../outside", "outside the worktree"),
    ] {
        project.stillgreen(&show(path)).refuses(cause);
    }
    project.stillgreen("checkpoint show checkpoint-none README").refuses("no checkpoint");
}

#[test]
fn show_sends_no_command_to_a_terminal() {
    use rustix::pty::{self, OpenptFlags};
    let project = Project::new();
    let checkpoint = project.write("text", "a\x1b[2Jb\n").write("image", b"\0").checkpoint();
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let screen = pty::openpt(flags).unwrap();
    pty::unlockpt(&screen).unwrap();
    let terminal = pty::ioctl_tiocgptpeer(&screen, flags).unwrap();
    let show = |path: &str| {
        let mut command = project.invocation(&format!("checkpoint show {checkpoint} {path}"));
        command.stdout(terminal.try_clone().unwrap()).run()
    };
    show("image").refuses("image is binary");
    show("text").exits(0);
    let mut line = String::new();
    std::io::BufRead::read_line(
        &mut std::io::BufReader::new(std::fs::File::from(screen)),
        &mut line,
    )
    .unwrap();
    assert_eq!(line, "a\\u{1b}[2Jb\r\n");
}

#[test]
fn a_credential_out_of_an_old_commit_does_not_bar_the_undo() {
    let project = Project::new();
    let before = project.write(".env", "KEY=committed").commit().checkpoint();
    project.sh("git rm -q .env; git commit -qm gone; stillgreen run abandon; stillgreen run start");
    let present = state(&project);
    restore(&project, &format!("rewind {before}"));
    restore(&project, "undo");
    assert_eq!(state(&project), present);
    restore(&project, "redo");
    assert_eq!(project.read(".env"), "KEY=committed");
    assert!(!project.has_stored("KEY=committed"));
}

#[test]
fn an_undo_outlives_the_commit_that_held_what_a_rewind_replaced() {
    let project = Project::new();
    let before = project.write("draft", "draft").checkpoint();
    project.sh("stillgreen run abandon; rm draft");
    project.write("new", "new").write("README", "later").commit();
    restore(&project, &format!("rewind {before}"));
    project.sh("git commit -q --amend --allow-empty -m other
        git reflog expire --expire=now --all; git gc -q --prune=now");
    restore(&project, "undo");
    assert_eq!(project.sh("cat new README; test ! -e draft"), "newlater");
}
