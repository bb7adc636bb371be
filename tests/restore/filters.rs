//! Files whose bytes are not those of their blob, and secrets that only git has.

use serde_json::json;

use super::{restore, state};
use crate::support::Project;

#[test]
fn a_committed_file_that_git_converts_comes_back() {
    let project = Project::new();
    project.sh(r"git config filter.upper.clean 'tr a-z A-Z'; git config filter.upper.smudge 'tr A-Z a-z'
        printf 'wide working-tree-encoding=UTF-16LE-BOM\nstamped ident\nlower filter=upper\n' > .gitattributes
        printf '\377\376h\0\n\0' > wide; echo '$Id$' > stamped; echo text > lower
        git add -A; git commit -qm converted; rm stamped; git checkout -q stamped");
    let (before, saved) = (project.checkpoint(), state(&project));
    project.sh("rm wide stamped lower; echo edited > README");
    assert_eq!(
        restore(&project, &format!("rewind {before} --json")).json()["not_restored"],
        json!([])
    );
    assert_eq!(state(&project), saved);
}

#[test]
#[ignore = "needs git-lfs"]
fn an_undo_outlives_the_pruning_of_the_lfs_store() {
    let project = Project::new();
    project
        .sh("git init -q --bare ~/origin; git remote add origin ~/origin; git lfs install --local
        git lfs track '*.bin'; git add -A; git commit -qm lfs; git push -qu origin main");
    let before = project.checkpoint();
    project.write("data.bin", "measurements").commit();
    restore(&project, &format!("rewind {before}"));
    project.sh("git reset -q --hard origin/main; git lfs prune; test -z \"$(find .git/lfs/objects -type f)\"");
    restore(&project, "undo");
    assert_eq!(project.read("data.bin"), "measurements");
}

#[test]
#[ignore = "needs git-crypt"]
fn a_file_that_git_crypt_encrypts_is_never_stored_shown_or_replaced() {
    let project = Project::passing();
    let unencrypted = project.checkpoint();
    project.sh("git-crypt init; echo 'prod.yml filter=git-crypt' > .gitattributes");
    let before = project.write("prod.yml", "plain-text\n").commit().checkpoint();
    project.stillgreen("verify").is("passed");
    project.write("prod.yml", "plain-text, edited\n").write("README", "edited");
    project.stillgreen("verify").is("partial").says("prod.yml is a secret");
    project.stillgreen("run delivery patch").exits(0).never_says("plain-text");
    for checkpoint in [&before, &project.checkpoint()] {
        project.stillgreen(&format!("checkpoint show {checkpoint} prod.yml")).refuses("encrypts");
    }
    restore(&project, &format!("rewind {before}")).says("cannot restore prod.yml");
    assert_eq!(project.sh("cat README prod.yml"), "read me\nplain-text, edited");
    project.commit().stillgreen("verify").is("passed");
    restore(&project, &format!("rewind {unencrypted}")).says("cannot restore .gitattributes");
    assert!(!project.has_stored("plain-text"));
}

#[test]
fn neither_the_patch_nor_show_prints_a_credential_out_of_git() {
    let project = Project::with_checks(&[("test", "true")]);
    project.write(".env", "KEY=old-value").write("local", "own-value").commit();
    project.sh("stillgreen run abandon || :; stillgreen run start --base HEAD");
    let before = project.checkpoint();
    project.stillgreen(&format!("checkpoint show {before} .env")).refuses("is a credential");
    project.sh("git rm -q --cached .env local; printf '.env\nlocal\n' >> .gitignore");
    project.write("api.env", "KEY=new-value").commit().stillgreen("verify").is("passed");
    let patch = project.stillgreen("run delivery patch").exits(0);
    patch.never_says("-value").says("\".env\" is left out").says("+local");
    project.sh("stillgreen run delivery patch | git apply --reverse --check; stillgreen audit");
}
