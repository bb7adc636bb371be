//! What must leave no trace: in the repository, in the ledger, or on a terminal.

use std::{os::unix::process::ExitStatusExt, time::Duration};

use rustix::process::Signal;

use crate::support::{Project, Run};

/// Every name, size, mode and change time under the worktree, `.git` included, and every content.
/// Objects count by content alone: listing a sparse index makes git refresh their times.
/// Nor do the times of the worktree's files count, since a changed one may be given the present.
fn fingerprint(project: &Project) -> String {
    project.sh("find . -path './.git/objects/*' -type f -o -path './.git/*' -printf '%p %s %m %C@\\n' -o -type f -printf '%p %s %m %i\\n' -o -printf '%p %m %C@\\n' | sort; find . -type f -print0 | sort -z | xargs -0 cksum")
}

fn run_everything(project: &Project) {
    project.stillgreen("verify -- true").is("passed");
    for command in [
        "status",
        "policy show",
        "run start",
        "job run -- true",
        "job list",
        "run delivery record --operation-key k",
        "run delivery report",
        "run delivery patch",
        "run list",
        "reports",
        "receipts",
        "finish",
        "audit",
        "prune",
    ] {
        project.stillgreen(command).exits(0);
    }
}

#[test]
fn commands_leave_the_repository_as_it_was() {
    for setup in
        [":", "git sparse-checkout init --cone --sparse-index; git sparse-checkout set other"]
    {
        let project = Project::new();
        project.sh(&format!("{setup}; git switch -qc work; echo a > committed; git add committed; git commit -qm a; git gc -q"));
        project.sh("echo b > staged; git add staged; echo c >> README; touch .gitignore; cp committed untracked");
        let before = fingerprint(&project);
        run_everything(&project);
        for delay in 0..12 {
            let mut verify = project.spawn("verify -- true");
            std::thread::sleep(Duration::from_millis(delay * 15));
            verify.kill().unwrap();
            let ended = verify.wait().unwrap();
            assert!(ended.success() || ended.signal() == Some(Signal::KILL.as_raw()), "{ended}");
        }
        assert_eq!(fingerprint(&project), before);
    }
}

#[test]
fn nothing_that_the_repository_configures_is_run() {
    let project = Project::new();
    project.write(".gitattributes", "*.txt filter=trap diff=trap\n").commit();
    project.write(
        "../trap",
        format!("#!/bin/sh\necho $0 $@ >> {}\ncat\n", project.outside("sprung").display()),
    );
    project.sh(
        "chmod +x ~/trap
         for key in core.fsmonitor filter.trap.clean filter.trap.smudge diff.trap.command diff.trap.textconv diff.external core.pager; do
           git config $key ~/trap; git config --global $key ~/trap
         done
         for hook in post-index-change reference-transaction pre-commit post-checkout; do ln -s ~/trap .git/hooks/$hook; done",
    );
    project.write("src/lib.txt", "changed").write("new.txt", "new");
    run_everything(&project);
    project.write("src/lib.txt", "again").stillgreen("status").is("stale");
    assert!(!project.outside("sprung").exists());
    project.try_sh("git diff");
    assert!(project.outside("sprung").exists(), "the trap itself must work");
}

#[test]
#[ignore = "needs git-lfs"]
fn status_with_a_large_modified_lfs_file_uses_no_disk() {
    let project = Project::new();
    project.sh("git lfs install --local; git lfs track '*.bin'; echo small > a.bin; git add -A; git commit -qm lfs");
    project.stillgreen("verify -- true").is("passed");
    project.sh("head -c 200000000 /dev/zero > a.bin");
    let usage = || project.sh("du -sb ~");
    let before = (project.settle(), usage()).1;
    for _ in 0..50 {
        project.stillgreen("status").is("stale");
    }
    assert_eq!(usage(), before);
}

#[test]
fn secrets_that_the_check_prints() {
    let secrets = [
        "plain-looking-value",
        "hunter2hunter2",
        "own-credential",
        concat!("ghp", "_0123456789abcdefghijABCDEFGHIJ012345"),
    ];
    let check = r#"echo "$DEPLOY_TOKEN"; echo "$DATABASE_URL" >&2; echo "own: $STILLGREEN_FORGE_TOKEN."
        printf plain-look; sleep 0.1; printf 'ing-value\n'; printf hunter2; sleep 0.1; echo hunter2; echo $INNOCENT"#;
    let project = Project::with_checks(&[("test", check)]);
    let in_environment = |arguments: &str| {
        let mut command = project.invocation(arguments);
        command
            .env("DEPLOY_TOKEN", secrets[0])
            .env("DATABASE_URL", format!("postgres://app:{}@db/app", secrets[1]));
        command.env("STILLGREEN_FORGE_TOKEN", secrets[2]).env("INNOCENT", secrets[3]).run()
    };
    let typed = in_environment("job run -- true $DEPLOY_TOKEN $DATABASE_URL").exits(0);
    let verify = in_environment("verify").is("passed").says("[REDACTED:secret]").says("own: .");
    let gateway = project.serve("");
    let mut shown = format!(
        "{typed}{verify}{}",
        gateway.get(&format!("/api/v1/runs/{}/jobs", project.run_id())).text()
    );
    let report = project.report();
    let artifacts = report["verifications"][0]["artifacts"].as_array().unwrap();
    assert_eq!(artifacts.len(), 2);
    for artifact in artifacts {
        assert_eq!(artifact["redacted"], true);
        shown += &gateway.get(artifact["url"].as_str().unwrap()).text();
    }
    for secret in secrets {
        assert!(!project.has_stored(secret) && !shown.contains(secret), "{secret} leaked");
    }
    assert!(project.has_stored("postgres://"), "the search itself must work");
}

#[test]
fn an_uncommitted_credential() {
    let key = format!("-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n", "c2VjcmV0LXZhbHVl".repeat(4));
    for (name, content, then) in [
        (".env", "PASSWORD=c2VjcmV0LXZhbHVl", ":"),
        ("config/.env.production", "PASSWORD=c2VjcmV0LXZhbHVl", "git add -A"),
        (".env", "PASSWORD=c2VjcmV0LXZhbHVl", "git add -A; rm .env"),
        ("notes.txt", &key, ":"),
    ] {
        let project = Project::new();
        project.write(name, content).sh(then);
        project
            .stillgreen("verify -- true")
            .is("partial")
            .says(&format!("partial: {name} is a credential"))
            .says(".gitignore");
        project.stillgreen("run delivery patch").exits(0).never_says("c2VjcmV0");
        assert!(!project.has_stored("c2VjcmV0"));
    }
}

#[test]
fn uncovered_text_is_cleaned_and_never_refused() {
    let project = Project::passing();
    let items = [
        "two\nlines",
        "\x1b[31mred\x1b[0m",
        "use token=abc here",
        "see /home/someone/notes and ~/more",
        " ",
        "two lines",
        &"x".repeat(9000),
    ];
    let mut record = project.command("stillgreen");
    record.args(["run", "delivery", "record", "--json", "--operation-key", "k"]);
    let report = record.args(items.iter().flat_map(|it| ["--uncovered", it])).run().exits(0).json()
        ["report"]
        .take();
    let summaries: Vec<&str> = report["uncovered_items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["summary"].as_str().unwrap())
        .collect();
    let expected = [
        "two lines",
        "red",
        "use [REDACTED:secret] here",
        "see [REDACTED:host-path] and [REDACTED:host-path]",
        "uncovered item details omitted",
    ];
    assert_eq!(
        (&summaries[..5], summaries[5].len(), &report["status"]),
        (&expected[..], 512, &"partial".into())
    );
}

#[test]
fn terminal_escapes_in_names_and_output_are_shown_as_text() {
    let project = Project::with_checks(&[(
        "test",
        r"printf '\033]0;title\007\033[2Jgone\rover\033(B\033[m!\n'",
    )]);
    // Colour is forced so that nothing strips escapes on the way out.
    let shown = |arguments: &str| {
        project
            .invocation(arguments)
            .env("CLICOLOR_FORCE", "1")
            .run()
            .never_says("\x1b]")
            .never_says("\x1b[2J")
            .never_says("\r")
    };
    shown("verify").says(r"\u{1b}[2Jgone");
    shown("job output test").says(r"\u{1b}]0;title").says("over!");
    project.write("evil\x1b[2J\npassed: name", "");
    shown("status").exits(1).says(r"evil\u{1b}[2J\npassed: name");
    shown("job run -- true \"$(printf '\\033[2J')\"").says(r"\u{1b}[2J");
}

#[test]
fn uncommitted_work_passes_only_through_a_private_folder() {
    let project = Project::passing();
    let git = project.sh("command -v git");
    project.write("../bin/git", format!("#!/bin/sh\ncase $* in *fast-import*) stat -c %a \"$GIT_DIR\" > ~/mode; esac\nexec {git} \"$@\"\n"));
    project
        .write("README", "unpublished")
        .sh("chmod +x ~/bin/git; umask 022; PATH=~/bin:$PATH stillgreen verify");
    assert_eq!(project.read("../mode"), "700\n");
}
