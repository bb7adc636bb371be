//! A restore opens no file to anyone new.

use super::restore;
use crate::support::Project;

#[test]
fn files_and_folders_come_back_with_their_permissions() {
    let project = Project::new();
    let empty = project.checkpoint();
    project.sh(
        "mkdir -p own/deep; echo a > own/deep/a; echo b > shared; echo c > tool; echo d > fixed
        chmod 700 own; chmod 750 own/deep tool; chmod 640 shared; chmod 444 fixed",
    );
    let modes = || project.sh("stat -c %a own own/deep shared tool fixed | xargs");
    restore(&project, &format!("rewind {empty}"));
    project.sh("umask 000; stillgreen checkpoint undo -y");
    assert_eq!(modes(), "700 750 640 750 444");
}

#[test]
fn so_do_committed_files() {
    let project = Project::new();
    project.sh("chmod 640 README; chmod 700 src");
    let before = project.checkpoint();
    project.sh("rm -r README src");
    restore(&project, &format!("rewind {before}"));
    assert_eq!(project.sh("stat -c %a README src | xargs"), "640 700");
}

#[test]
fn what_the_user_has_closed_since_stays_closed() {
    let project = Project::new();
    project.sh("chmod 755 src; chmod 644 README; mv src/lib.txt src/old.txt");
    let before = project.checkpoint();
    project.sh("mv src/old.txt src/new.txt; echo more >> README; chmod 700 src; chmod 640 README");
    restore(&project, &format!("rewind {before}"));
    assert_eq!(project.sh("stat -c %a README src | xargs"), "640 700");
}

#[test]
fn a_file_is_closed_if_the_folder_that_guarded_it_is_open_now() {
    let project = Project::new();
    project.sh("mkdir -m 700 own; echo a > own/a; chmod 644 own/a");
    let before = project.checkpoint();
    project.sh("rm -r own; mkdir -m 755 own");
    restore(&project, &format!("rewind {before}"));
    assert_eq!(project.sh("stat -c %a own/a"), "600");
}

#[test]
fn an_undo_opens_again_what_the_restore_closed() {
    let project = Project::new();
    project.sh("chmod 600 README");
    let before = project.checkpoint();
    project.sh("echo more >> README; chmod 664 README");
    for (command, mode) in [(&*format!("rewind {before}"), "600"), ("undo", "664"), ("redo", "600")]
    {
        restore(&project, command);
        assert_eq!(project.sh("stat -c %a README"), mode, "after {command}");
    }
}

#[test]
#[ignore = "needs root, to give a file to another user"]
fn a_file_keeps_its_owner_and_comes_back_in_its_group() {
    let project = Project::new();
    project.sh("echo a > notes; chown 4321:4322 README notes; chmod 640 README notes");
    let before = project.checkpoint();
    project.sh("rm notes; echo more >> README");
    restore(&project, &format!("rewind {before}"));
    assert_eq!(
        project.sh("stat -c '%u:%g %a' README; stat -c '%g %a' notes"),
        "4321:4322 640\n4322 640"
    );
}

#[test]
#[ignore = "needs the release that wrote format 1"]
fn what_a_checkpoint_has_no_mode_for_comes_back_private() {
    let project = Project::new();
    project.sh("mkdir -m 700 own; echo notes > own/notes; chmod 640 own/notes");
    let released = crate::support::tool("format-1/stillgreen");
    let before = project.sh(&format!("{} checkpoint create", released.display()));
    project.sh(&format!("rm -r own; umask 022; stillgreen checkpoint rewind {before} --yes"));
    assert_eq!(project.sh("stat -c %a own own/notes"), "700\n600");
}
