//! The patch is real, and leads to the tree that `git add -A && git commit` makes.

use stillgreen_protocol::Digest;

use crate::support::{Project, Sql};

fn tested_tree(project: &Project) -> Option<String> {
    project.sql().one("SELECT tested_tree FROM tested_trees ORDER BY rowid DESC")
}

#[track_caller]
fn agrees_with_git(project: &Project, changes: &str) {
    project.sh(changes);
    let is_in_conflict = !project.sh("git ls-files --unmerged").is_empty();
    project.stillgreen("verify -- true").is(if is_in_conflict { "partial" } else { "passed" });
    let (report, tested) = (project.report(), tested_tree(project).expect("a tested tree"));
    project.sh("stillgreen run delivery patch > ~/patch");
    let patch = std::fs::read(project.outside("patch")).unwrap();
    assert_eq!(
        (&report["diff"]["sha256"], &report["diff"]["bytes"]),
        (&Digest::of(&patch).hex().into(), &patch.len().into())
    );

    let base = report["base_commit"].as_str().unwrap();
    let base = if base.starts_with("0000000") { "--empty" } else { base };
    let applied = project.sh(&format!("export GIT_INDEX_FILE=~/index; git read-tree {base}; test ! -s ~/patch || git apply --cached ~/patch; git write-tree"));
    assert_eq!(applied, tested, "after {changes}");
    assert_eq!(project.commit().sh("git rev-parse HEAD^{tree}"), tested, "after {changes}");
}

#[test]
fn through_every_kind_of_change() {
    for init in ["git init -q", "git init -q --object-format=sha256"] {
        let project = Project::made_by(init);
        project.sh("git switch -qc work");
        for changes in [
            ":",
            "echo a > committed; git add -A; git commit -qm a; echo b > staged; git add staged; echo c >> staged; echo d > new",
            "head -c 3000 /dev/urandom > binary; chmod +x README; ln -s nowhere link; : > empty; printf 'no newline' > bare",
            "rm README; mkdir README; echo a > README/inside; rm -r src; echo b > src; rm link; echo c > link",
            r#"echo a > "$(printf 'new\nline \377"\\')"; echo b > ./-dash; git mv new renamed"#,
            "echo a > intended; git add -N intended; git rm -q --cached staged; mkdir target; echo b > target/forced; git add -f target",
            "git config core.fileMode false; chmod +x bare; echo a > tool; chmod +x tool",
        ] {
            agrees_with_git(&project, changes);
        }
    }
}

#[test]
fn with_no_commit_yet() {
    agrees_with_git(&Project::bare(), "git init -q; mkdir deep; echo a > deep/a");
}

#[test]
fn each_flag_says_where_a_change_is() {
    let project = Project::new();
    project.sh("git switch -qc work; echo a > committed; git add -A; git commit -qm a; echo b > staged; git add staged; echo c >> README; echo d > untracked");
    project.stillgreen("verify -- true").is("passed");
    let flags: Vec<String> = project.sql().all("SELECT path || ' ' || tracked || committed || index_changed || worktree_changed || untracked FROM receipt_files");
    assert_eq!(flags, ["README 10010", "committed 11000", "staged 10100", "untracked 00001"]);
}

#[test]
fn under_line_ending_conversion() {
    let files = r"printf 'a\r\nb\r\n' > crlf.txt; printf 'a\r\nb\n' > mixed.txt; printf 'a\rb\r\n' > lone.txt; printf 'a\0\r\n' > nul.txt; printf 'new\r\n' >> kept.txt";
    for setting in [
        "git config core.autocrlf true",
        "git config core.autocrlf input",
        "echo '* text=auto' > .gitattributes",
        "echo '*.txt text' > .gitattributes",
        "echo '*.txt eol=crlf' > .git/info/attributes",
        "git config core.autocrlf true; echo '*.txt -text' > .gitattributes",
    ] {
        let project = Project::new();
        project.write("kept.txt", "committed with\r\n").commit();
        agrees_with_git(&project, &format!("{setting}; {files}"));
        agrees_with_git(&project, "rm crlf.txt; git checkout -q crlf.txt");
    }
}

#[test]
fn with_a_sparse_checkout_a_clean_submodule_or_a_resolved_conflict() {
    agrees_with_git(
        &Project::new(),
        "git sparse-checkout init --cone --sparse-index; git sparse-checkout set other; echo more >> README",
    );

    let project = Project::new();
    agrees_with_git(&project, "git clone -q . ~/lib; git submodule -q add ~/lib lib");
    agrees_with_git(&project, "git -C lib commit -q --allow-empty -m moved");
    agrees_with_git(&project, "git submodule -q deinit -f lib; echo more >> README");
    agrees_with_git(
        &project,
        "git switch -qc other; echo a > README; git commit -qam a; git switch -q main; echo b > README; git commit -qam b; if git merge -q other; then exit 1; fi; echo both > README",
    );
}

#[test]
#[ignore = "needs git-lfs"]
fn under_lfs() {
    let project = Project::new();
    agrees_with_git(
        &project,
        "git lfs install --local; git lfs track '*.bin'; head -c 5000 /dev/urandom > a.bin; : > empty.bin",
    );
    agrees_with_git(&project, "echo more >> a.bin");
    agrees_with_git(&project, "echo more >> README");
}

#[test]
fn some_worktrees_pass_but_have_no_tested_tree() {
    let filter = "git config filter.upper.clean 'tr a-z A-Z'; echo 'README filter=upper' > .gitattributes; git add --renormalize .; git add -A; git commit -qm filter";
    for (changes, obstacle) in [
        (
            "git clone -q . ~/lib; git submodule -q add ~/lib lib; echo more >> lib/README",
            "lib is a submodule that had uncommitted changes",
        ),
        ("git init -q inner; echo a > inner/a", "inner is a repository, but not a submodule"),
        (
            &format!("{filter}; echo more >> README"),
            "README had changes that only git's filter can convert",
        ),
    ] {
        let project = Project::new();
        project.sh(changes);
        project.stillgreen("verify -- true").is("passed");
        assert_eq!(
            (
                tested_tree(&project),
                &project.sql().one::<String>("SELECT obstacle FROM tested_trees")[..]
            ),
            (None, obstacle)
        );
    }
    agrees_with_git(&Project::new(), &format!("{filter}; echo more >> src/lib.txt"));
}

#[test]
fn an_empty_file_outside_a_sparse_index_is_no_intent_to_add() {
    let project = Project::passing();
    project
        .write("other/empty", "")
        .commit()
        .sh("git sparse-checkout init --cone --sparse-index; git sparse-checkout set src");
    assert_eq!(project.stillgreen("verify --json").json()["diff"]["index_count"], 0);
}

#[test]
fn a_filtered_file_that_git_is_told_not_to_look_at_counts_only_once_it_is_edited() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let project = Project::passing();
        project.sh("git config filter.upper.clean 'tr a-z A-Z'; git config filter.upper.smudge 'tr A-Z a-z'");
        project.write(".gitattributes", "*.x filter=upper\n").write("file.x", "aaa\n").commit();
        project.sh(&format!(
            "git update-index {flag} file.x; stillgreen verify; stillgreen attest --commit HEAD"
        ));
        project.write("file.x", "bbb\n").stillgreen("verify").is("passed");
        project.stillgreen("attest").refuses("filter");
    }
}
