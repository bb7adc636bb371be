//! Each of these comes before any write, which the proxy's log shows.

use serde_json::{Value, json};

use super::stage::{Published, Stage};
use crate::support::Run;

#[test]
#[ignore = "needs Gitea from .ci/install-tools"]
fn without_its_own_unspent_approval() {
    let stage = Stage::new();
    let (project, issue) = (&stage.project, stage.begin_work());
    let other = stage.plan(&format!("deliver --issue {issue} --title Other"));
    let ours = stage.plan("deliver --title Ours");
    stage.run().refuses("has no approval");
    project.stillgreen("approve").refuses("only a person");
    project.at_a_terminal("approve", "no").refuses("nothing was done");
    project
        .invocation("approve")
        .env("STILLGREEN_TOKEN", project.token("control"))
        .run()
        .refuses("cannot approve");
    stage.as_approver(&format!("approve {}", other.join(" "))).exits(0);
    stage.run().refuses(&format!("pr.create {:.12} has no approval", ours[1]));
    assert_eq!(stage.proxy.writes(), [""; 0]);

    stage.publish("deliver --title Ours").results_in("verified");
    stage.publish("comment --body First").results_in("verified");
    stage.proxy.set(|_| None);
    stage.run().refuses("spent its approval");
    stage.plan(&format!(
        "correction --comment {} --body Second",
        stage.list("/issues/2/comments")[0]["id"]
    ));
    for options in ["", "--correction", "--ordinary-patch"] {
        stage.as_approver(&format!("approve {options}")).exits(0);
        stage.run().refuses("lacks `correction` or `ordinary_patch`");
    }
    stage.prepare("pr-patch --body New");
    stage.as_owner("PATCH", "/pulls/2", json!({"body": "A reviewer's note on #1"}));
    stage.run().results_in("rejected").says("edited the body since");
    assert_eq!(stage.proxy.writes(), [""; 0]);
}

#[test]
#[ignore = "needs Gitea from .ci/install-tools"]
fn what_cannot_be_planned() {
    let stage = Stage::new();
    let (project, issue) = (&stage.project, stage.begin_work());
    let plan = |options: &str| {
        project.stillgreen(&format!("publish plan deliver --issue {issue} {options}"))
    };
    for (message, cause) in [
        ("Fixes #9", "closing keyword"),
        ("quick [skip ci]", "CI-skip"),
        ("use token=abcdef123", "credential"),
        ("bell \x07", "control character"),
        ("", "no subject"),
    ] {
        project.sh(&format!("git commit -q --amend --allow-empty-message -m '{message}'"));
        plan("").refuses(cause);
    }
    project.sh("git commit -q --amend -m safe");
    project.write("../long", "word ".repeat(14_000));
    plan("--body-file ~/long").refuses("at most 64 KiB");
    plan("--body 'also closes #9'").refuses("closing keyword");
    plan(&format!("--body {}", stage.gitea.bot)).refuses("holds a credential");
    plan("--branch main").refuses("cannot publish the branch");
    project.stillgreen("publish plan deliver --issue 99").refuses("404");
    let elsewhere = project
        .invocation("publish plan push --issue 1")
        .env("STILLGREEN_FORGE_URL", &stage.gitea.url)
        .run();
    elsewhere.refuses("no token is configured for this forge");

    project.write("tested", "x").write("README", "again").stillgreen("verify").is("passed");
    project.sh("git commit -qam 'only the tracked files'");
    plan("").refuses("it leaves out tested");
    project.commit();
    plan("").exits(0);
    plan("--branch another").refuses("no other hold on the branch or the Issue");
    stage.as_approver("publish abandon").exits(0);
    plan("--branch another").exits(0);
    assert_eq!(stage.proxy.writes(), [""; 0]);
}

#[test]
#[ignore = "needs Gitea from .ci/install-tools"]
fn what_has_changed_since_the_approval() {
    let stage = Stage::new();
    let project = &stage.project;
    let rejected_after = |options: &str, cause: &str, change: &dyn Fn(u64)| {
        let issue = stage.begin_work();
        stage.prepare(&format!("deliver --issue {issue} {options}"));
        change(issue);
        stage.run().results_in("rejected").says(cause);
        stage.run().refuses("spent its approval");
        assert_eq!(stage.proxy.writes(), [""; 0]);
    };
    // That the forge shows the wanted state already makes no difference.
    rejected_after("", "the Issue's body has changed", &|issue| {
        stage.as_owner("PATCH", &format!("/issues/{issue}"), json!({"body": "do something else"}));
        stage.push_directly("HEAD");
    });
    rejected_after("--lease 2s", "has expired", &|_| {
        std::thread::sleep(std::time::Duration::from_secs(2))
    });
    rejected_after("", "no fast-forward", &|_| {
        stage.push_directly(
            "$(git commit-tree -p main -m theirs main^{tree}):$(git symbolic-ref HEAD)",
        )
    });
    rejected_after("", "a check has failed on it since", &|_| {
        project.write("../broken", "").stillgreen("verify").is("failed");
        project.sh("rm ~/broken");
    });
    rejected_after("", "the actor has changed", &|_| stage.configure(&stage.gitea.owner, "60s"));
    rejected_after("", "the repository has changed", &|_| {
        stage.as_owner("DELETE", "", Value::Null);
        stage.create_repository();
    });
}
