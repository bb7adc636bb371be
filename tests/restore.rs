//! Undo, redo and rewind.

mod filters;
mod ignored_files;
mod lost_commits;
mod nested;
mod permissions;

use proptest::{prelude::*, test_runner::RngSeed};

use crate::support::{Outcome, Project, Run, eventually, signal};

/// Every file's kind, mode and content, and every entry of the index with its flags.
fn state(project: &Project) -> String {
    project.sh(
        r"find . -name .git -prune -o -name target -prune -o -type l -printf '%p -> %l\n' -o -type f -printf '%p %m ' -exec cksum {} \; | sort
        git ls-files --stage -v; git diff --cached --name-status",
    )
}

#[track_caller]
fn restore(project: &Project, command: &str) -> Outcome {
    project.stillgreen(&format!("checkpoint {command} --yes")).exits(0)
}

fn step() -> impl Strategy<Value = String> {
    let path = || {
        prop::sample::select(&["a", "b c", "d", "d/e", "d/e/f", "src/lib.txt", "-g", "README"][..])
    };
    (0..13usize, path(), path(), 0..3u8).prop_map(|(kind, path, other, text)| {
        let clear = format!("rm -rf -- '{path}'; mkdir -p -- \"$(dirname -- '{path}')\"");
        match kind {
            0..=2 => format!("{clear}; printf 'text {text}\\r\\n\\0' > './{path}'"),
            3 => format!("echo {text} >> './{path}'"),
            4 => format!("rm -rf -- '{path}'"),
            5 => format!("test -f './{path}' && chmod +x './{path}'"),
            6 => format!("{clear}; ln -s -- 'to {other}' './{path}'"),
            7 => format!("git add -A -- '{path}'"),
            8 => "git add -A".into(),
            9 => format!("git rm -rqf --cached -- '{path}'"),
            10 => format!("git add -N -- '{path}'"),
            11 => format!("git update-index --{} -- '{path}'", ["assume-unchanged", "skip-worktree", "chmod=+x"][text as usize]),
            _ => format!("h=$(echo side {text} | git hash-object -w --stdin); printf '0 %s\\t{path}\\n100644 %s 2\\t{path}\\n100755 %s 3\\t{path}\\n' $h $h $h | git update-index --index-info"),
        }
    })
}

/// The files of the steps that change ignore rules and nested repositories.
const FILES: [&str; 9] =
    ["a", "a.log", "d", "d/e", "d/e.log", "n", "n/x", "n/x.log", "src/lib.txt"];

fn step_with_rules_and_repositories() -> impl Strategy<Value = String> {
    let one_of = |all: &'static [&str]| prop::sample::select(all);
    let rules = one_of(&[
        "*.log",
        "a",
        "d",
        "d/",
        "n",
        "n/*",
        "e",
        "x",
        "src",
        "*",
        "!*.log",
        ".gitignore",
    ]);
    let (holders, folders) = (one_of(&[".", ".", ".", "d", "n"]), one_of(&["n", "n", "d", "src"]));
    (0..20u8, one_of(&FILES), rules, holders, folders, 0..3u8).prop_map(
        |(kind, file, rule, holder, folder, text)| {
            let inside = format!("test -e {folder}/.git && git -C {folder}");
            match kind {
                0..=3 => format!("rm -rf {file}; mkdir -p $(dirname {file}); echo {text} > {file}"),
                4 => format!("rm -rf {file}"),
                5..=7 => format!("mkdir -p {holder}; echo '{rule}' >> {holder}/.gitignore"),
                8 => format!("echo '{rule}' > .gitignore"),
                9 => format!("rm {holder}/.gitignore"),
                10 => format!("git init -q {folder}"),
                11 => format!("rm -rf {folder}; git clone -q ~/library {folder}"),
                12 => format!(
                    "rm -rf {folder} .git/modules/{folder}; git submodule -q add -f ~/library {folder}"
                ),
                13 => format!("{inside} add -A && git -C {folder} commit -qm inner"),
                14 => [
                    format!("rm -rf {folder}"),
                    format!("rm -rf {folder}/.git"),
                    format!("git submodule -q deinit -f {folder}"),
                ][text as usize]
                    .clone(),
                15 => "git add -A".into(),
                16 => format!("git add -f {file}"),
                17 => format!("git rm -rqf --cached {}", [file, folder, folder][text as usize]),
                18 => format!("test -f {file} && chmod {} {file}", [600, 640, 755][text as usize]),
                _ => "git commit -qm outer".into(),
            }
        },
    )
}

/// Writes a secret at each of `FILES` that is ignored, and names those files.
fn hide_secrets(project: &Project) -> String {
    project.sh(&format!(
        r#"for file in {}; do
          folder=$(dirname $file); judged=$file
          if [ $folder != . ] && [ -e $folder/.git ]; then judged=$folder; fi
          if [ -d $folder ] && [ ! -d $file ] && git check-ignore -q $judged; then echo always ignored > $file; echo $file; fi
        done"#,
        FILES.join(" ")
    ))
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` choose a longer or another run.
fn seeded(cases: u32) -> ProptestConfig {
    proptest::test_runner::contextualize_config(ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        max_shrink_iters: 30,
        ..ProptestConfig::default()
    })
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn every_restore_is_undone_and_redone_and_no_ignored_file_is_stored(
        rounds in prop::collection::vec(prop::collection::vec(step_with_rules_and_repositories(), 1..8), 4),
        visits in prop::collection::vec(0..4usize, 3),
    ) {
        let project = Project::new();
        project.sh("git init -q ~/library; cd ~/library; echo x > x; echo e > e; git add .; git commit -qm library");
        let checkpoints: Vec<String> = rounds.iter().map(|steps| {
            project.try_sh(&format!("set +e; {}", steps.join("\n")));
            project.checkpoint()
        }).collect();
        for checkpoint in visits.iter().map(|at| &checkpoints[*at]) {
            let (secrets, before) = (hide_secrets(&project), state(&project));
            let rewind = project.stillgreen(&format!("checkpoint rewind {checkpoint} --yes"));
            let after = state(&project);
            if rewind.code != Some(0) {
                rewind.refuses("is in the way");
                prop_assert_eq!(after, before);
                continue;
            }
            project.checkpoint();
            for (command, expected) in [("undo", &before), ("redo", &after)] {
                let outcome = restore(&project, command);
                prop_assert_eq!(&state(&project), expected, "after {}\n{}", rewind, outcome);
            }
            for file in secrets.lines() {
                prop_assert_eq!(project.read(file), "always ignored\n");
            }
            prop_assert!(!project.has_stored("always ignored"), "{}\n{}", secrets, rewind);
        }
        project.sh("stillgreen audit");
    }

    #[test]
    fn every_state_comes_back_exactly(
        rounds in prop::collection::vec(prop::collection::vec(step(), 1..9), 4),
        visits in prop::collection::vec(0..4usize, 4),
    ) {
        let project = Project::new();
        project.write("target/output", "ignored").write("src/target/output", "ignored");
        let ignored = || project.sh("stat -c '%i %s %y' target/output src/target/output");
        let untouched = ignored();
        let states: Vec<(String, String)> = rounds.iter().map(|steps| {
            project.try_sh(&format!("set +e; umask 022; {}", steps.join("\n")));
            (project.checkpoint(), state(&project))
        }).collect();
        project.sh("git prune");
        for (checkpoint, saved) in visits.iter().map(|at| &states[*at]) {
            let before = state(&project);
            for (command, expected) in [(&*format!("rewind {checkpoint}"), saved), ("undo", &before), ("redo", saved)] {
                project.sh(&format!("umask 022; stillgreen checkpoint {command} --yes"));
                prop_assert_eq!(&state(&project), expected, "after {}", command);
            }
        }
        prop_assert_eq!(ignored(), untouched);
        project.sh("git fsck --no-dangling; stillgreen audit");
    }
}

#[test]
fn a_restore_previews_asks_and_makes_the_pass_stale_without_moving_the_branch() {
    let project = Project::passing();
    let tested = project.checkpoint();
    project.write("src/lib.txt", "bad").write("new", "new").commit().sh("chmod 600 src/lib.txt");
    let head = project.sh("git rev-parse HEAD");
    let rewind = format!("checkpoint rewind {tested}");
    project.stillgreen(&rewind).says("modified src/lib.txt").says("deleted  new").refuses("--yes");
    project.at_a_terminal(&rewind, "no").refuses("nothing was done");
    assert_eq!(project.read("new"), "new");
    project.at_a_terminal(&rewind, "yes").exits(0);
    assert_eq!(
        project.sh("cat src/lib.txt; stat -c %a src/lib.txt; git rev-parse HEAD"),
        format!("good\n600\n{head}")
    );
    project.stillgreen("status").is("stale").says("a restore");
    project.stillgreen("checkpoint list").says("before rewind").says("passed");
    project.stillgreen("checkpoint rewind checkpoint-none --yes").refuses("no checkpoint");
}

#[test]
fn undo_steps_back_through_edits_and_a_new_edit_ends_the_way_forward() {
    let project = Project::new();
    project.stillgreen("run start").exits(0);
    project.stillgreen("checkpoint undo -y").refuses("nothing to undo");
    project.write("README", "one").checkpoint();
    project.write("README", "two");
    for (command, text) in
        [("undo", "one"), ("undo", "read me\n"), ("redo", "one"), ("redo", "two"), ("undo", "one")]
    {
        project.stillgreen(&format!("checkpoint {command} -y")).exits(0);
        assert_eq!(project.read("README"), text);
    }
    project.write("README", "three").stillgreen("checkpoint redo -y").refuses("nothing to redo");
}

#[test]
fn no_file_that_either_state_ignores_is_touched() {
    let project = Project::new();
    let before = project.write("data/old", "old").checkpoint();
    project
        .write(".gitignore", "data/\n")
        .write("data/old", "edited")
        .write("data/new", "new")
        .write("target/kept", "kept");
    for command in [&*format!("rewind {before}"), "undo", "redo"] {
        restore(&project, command);
        assert_eq!(
            ["data/old", "data/new", "target/kept"].map(|it| project.read(it)),
            ["edited", "new", "kept"]
        );
    }
}

#[test]
fn no_symlink_is_followed_out_of_the_worktree() {
    let project = Project::new();
    let before = project.checkpoint();
    project
        .write("../outside/lib.txt", "outside")
        .sh("rm -r src README; ln -s ../outside src; ln -s ../outside/lib.txt README");
    project.stillgreen(&format!("checkpoint rewind {before} -y")).exits(0);
    assert_eq!(
        ["src/lib.txt", "README", "../outside/lib.txt"].map(|it| project.read(it)),
        ["good\n", "read me\n", "outside"]
    );

    project.sh("git rm -rq src; ln -s ../outside src; echo src >> .gitignore");
    project.stillgreen(&format!("checkpoint rewind {before} -y")).exits(0).says("left ");
    assert_eq!(project.read("../outside/lib.txt"), "outside");
}

#[test]
fn what_cannot_be_done_or_undone_is_refused_before_anything_is_touched() {
    for (change, cause) in [
        (
            "rm notes; mkdir -p notes/target; echo x > notes/target/x",
            "notes/target/x is in the way",
        ),
        ("touch .git/index.lock", "at work in this worktree"),
    ] {
        let project = Project::new();
        let before = project.write("notes", "notes").checkpoint();
        project.write("README", "edited").sh(change);
        let untouched = state(&project);
        project.stillgreen(&format!("checkpoint rewind {before} -y")).refuses(cause);
        assert_eq!((state(&project), project.count("restores")), (untouched, 0));
    }
    let project = Project::new();
    let before = project.write("notes", "notes").write("a", "a").checkpoint();
    project.write("notes", "later").write("a", "later");
    project.tamper("DELETE FROM objects WHERE sha256 = stillgreen_sha256('notes')");
    project
        .stillgreen(&format!("checkpoint rewind {before} -y"))
        .refuses("notes is no longer stored");
    assert_eq!(project.read("a"), "later");
}

#[test]
fn a_rewind_goes_around_a_credential() {
    for change in [
        ":",
        "git add .env; git stash -q; git stash apply -q",
        "git add .env; rm .env",
        "git add .env; git commit -qm env; echo MORE=2 >> .env",
    ] {
        let project = Project::new();
        let before = project.checkpoint();
        project.write(".env", "KEY=1").sh(change);
        let on_disk = || project.sh("cat .env || git show :.env");
        let credential = on_disk();
        project.write("README", "edited");
        restore(&project, &format!("rewind {before}")).says("cannot be stored first");
        assert_eq!((on_disk(), project.read("README")), (credential, "read me\n".into()));
    }
}

#[test]
fn the_advice_for_a_tracked_credential_works() {
    let project = Project::passing();
    project.write(".env", "KEY=1").commit().write(".env", "KEY=2");
    project.stillgreen("verify").is("partial").says("`git rm -f --cached` it");
    project.sh("echo .env >> .gitignore; git rm -f --cached .env");
    project.stillgreen("verify").is("passed");
    assert_eq!(project.read(".env"), "KEY=2");
}

#[test]
fn a_missing_file_that_git_would_ignore_now_is_named() {
    let project = Project::new();
    let before = project.write("notes", "notes").checkpoint();
    project.sh("rm notes; echo notes >> .git/info/exclude");
    let outcome = restore(&project, &format!("rewind {before} --json")).json();
    assert_eq!(outcome["not_restored"][0], "notes: it is missing, and git would ignore it now");
    assert_eq!(project.stillgreen(&format!("checkpoint show {before} notes")).line(), "notes");
}

#[test]
fn a_folder_that_was_empty_stays_and_a_newer_one_goes() {
    let project = Project::new();
    project.sh("mkdir -p uploads/small");
    let before = project.checkpoint();
    project.write("uploads/small/a", "a").write("uploads/large/b", "b");
    restore(&project, &format!("rewind {before}"));
    assert_eq!(project.sh("find uploads"), "uploads\nuploads/small");
}

#[test]
fn an_undo_goes_around_a_credential() {
    let project = Project::new();
    project.checkpoint();
    project.write("README", "edited").write(".env", "KEY=1").sh("git add -A");
    restore(&project, "undo").says("cannot restore .env").says("in part");
    assert_eq!(project.sh("cat README .env; git show :.env"), "read me\nKEY=1KEY=1");
}

#[test]
fn converted_files_and_submodules_come_back_and_no_filter_or_hook_runs() {
    let project = Project::new();
    project.sh(r"git clone -q . ../inner; git submodule -q add ../inner sub; printf '* text eol=crlf\n*.x filter=spy\n' > .gitattributes
        git add -A; git commit -qm sub; rm README; git checkout -q README; echo x > a.x; echo edited > sub/README");
    let (before, saved) = (project.checkpoint(), state(&project));
    project.sh(r"echo other > README; rm a.x; git -C sub checkout -q README; git add README
        git config filter.spy.clean 'touch ~/ran; cat'; git config filter.spy.smudge 'touch ~/ran; cat'
        printf '#!/bin/sh\ntouch ~/ran' > .git/hooks/post-index-change; chmod +x .git/hooks/*");
    project.stillgreen(&format!("checkpoint rewind {before} -y")).exits(0);
    assert!(!project.outside("ran").exists());
    assert_eq!((state(&project), project.read("README")), (saved, "read me\r\n".into()));
}

#[test]
fn a_restore_that_is_killed_midway_can_be_finished_or_undone() {
    for (command, text) in [("redo", "old"), ("undo", "new")] {
        let project = Project::new();
        let fill = |text: &str| {
            (0..1500).for_each(|number| _ = project.write(format!("many/{number:04}"), text))
        };
        fill("old");
        let before = project.checkpoint();
        fill("new");
        let mut restore = project.spawn(&format!("checkpoint rewind {before} -y"));
        while project.read("many/0000") != "old" {
            assert!(restore.try_wait().unwrap().is_none());
        }
        signal(&restore, rustix::process::Signal::KILL);
        restore.wait().unwrap();
        assert_eq!(project.read("many/1499"), "new");
        eventually("its lock is free", || {
            project.command("flock").args(["-n", ".", "true"]).run().code == Some(0)
        });
        project.stillgreen("checkpoint list").says("cut short");
        project.stillgreen(&format!("checkpoint {command} -y")).exits(0);
        assert_eq!(
            project.sh("ls -A many | wc -l; cat many/*"),
            format!("1500\n{}", text.repeat(1500))
        );
    }
}

#[test]
#[ignore = "needs unshare, and the right to mount"]
fn a_full_disk_leaves_no_partial_file_and_the_restore_can_be_undone() {
    let project = Project::new();
    let script = "mkdir ~/small; mount -t tmpfs -o size=4m tmpfs ~/small; git clone -q . ~/small/project; cd ~/small/project
        head -c 2M /dev/urandom > large; before=$(stillgreen checkpoint create)
        rm large; echo mine > notes; head -c 3M /dev/zero > ../filler
        stillgreen checkpoint rewind $before --yes || echo exit $?
        git status --porcelain; stillgreen checkpoint undo --yes >&2; git status --porcelain; cat notes";
    let outcome = project.command("unshare").args(["-rm", "sh", "-ec", script]).run();
    let outcome = outcome.says("cannot write large: No space left").says("free some space");
    assert_eq!(outcome.line(), "exit 2\n?? notes\nmine");
}

#[test]
fn a_finished_runs_checkpoints_outlive_pruning_until_they_are_given_up() {
    let project = Project::passing();
    let (run, clean) = (project.run_id(), project.checkpoint());
    let draft = project.write("draft", "draft").checkpoint();
    project.sh(&format!(
        "stillgreen checkpoint rewind {clean} -y; stillgreen run abandon; stillgreen prune"
    ));
    project.stillgreen(&format!("checkpoint rewind {draft} -y")).exits(0);
    assert_eq!(project.read("draft"), "draft");
    project.sh(&format!("stillgreen run abandon; rm draft; stillgreen prune --run {run}"));
    project.stillgreen(&format!("checkpoint rewind {draft} -y")).refuses("pruned");
}

#[test]
fn a_private_file_comes_back_private_also_from_inside_its_directory() {
    let project = Project::new();
    project.checkpoint();
    project.write("notes/own", "private").sh("chmod 600 notes/own; cd notes; stillgreen checkpoint undo -y; stillgreen checkpoint redo -y");
    assert_eq!(project.sh("stat -c %a notes/own"), "600");
}

#[test]
fn the_preview_warns_of_a_merge_under_way_and_undo_brings_its_conflict_back() {
    let project = Project::new();
    project.sh("git checkout -qb other; echo a > README; git commit -qam a; git checkout -q main; echo b > README; git commit -qam b");
    let before = project.checkpoint();
    project.try_sh("git merge other").exits(1);
    let conflict = state(&project);
    project
        .stillgreen(&format!("checkpoint rewind {before} -y"))
        .exits(0)
        .says("`git merge --abort`");
    project.stillgreen("checkpoint undo -y").exits(0);
    assert_eq!(state(&project), conflict);
}

#[test]
fn a_change_of_index_flags_alone_is_checkpointed_and_undone() {
    let project = Project::new();
    let plain = project.checkpoint();
    project.sh("git update-index --skip-worktree README");
    for (command, expected) in [(&*format!("rewind {plain}"), "H README"), ("undo", "S README")] {
        assert_eq!(
            project.sh(&format!("stillgreen checkpoint {command} -y >&2; git ls-files -v README")),
            expected
        );
    }
}

#[test]
fn a_rewind_after_finish_starts_a_run_only_once_it_is_confirmed() {
    let project = Project::passing();
    let earlier = project.checkpoint();
    project.write("README", "later").sh("stillgreen verify; stillgreen finish");
    let rewind = format!("checkpoint rewind {earlier}");
    project.stillgreen(&rewind).refuses("that was a preview").says("modified README");
    project.at_a_terminal(&rewind, "no").refuses("nothing was done");
    project.stillgreen("status").is("passed");
    assert_eq!(project.count("runs"), 1);

    project.at_a_terminal(&rewind, "yes").exits(0);
    assert_eq!(project.read("README"), "read me\n");
    project.stillgreen("checkpoint undo --yes").exits(0);
    assert_eq!(project.read("README"), "later");
    project.stillgreen("audit").exits(0);
}
