//! What a report links to, and the handoff.

use serde_json::{Value, json};
use stillgreen_protocol::Digest;

use crate::support::{Gateway, Project};

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[test]
fn every_link_of_a_report_leads_somewhere_with_the_right_method_and_scope() {
    let project = Project::with_checks(&[("test", "echo out; echo err >&2")]);
    project.checkpoint();
    project.write("README", "edited\n").write("a b/-[c]..d&e.txt", "new\n").sh("rm src/lib.txt");
    project.stillgreen("verify").is("passed");
    let (report, gateway, read) = (project.report(), project.serve(""), project.token("read"));
    let as_reader = |method, link: &Value| {
        Gateway::send(gateway.request(method, text(link)).bearer_auth(&read).json(&json!({})))
    };
    let (links, last) = (&report["links"], &report["final_checkpoint"]["id"]);
    assert_eq!(links.as_object().unwrap().len(), 6);
    assert_eq!(as_reader("GET", &links["self"]).data()["id"], report["id"]);
    assert_eq!(as_reader("GET", &links["checkpoint"]).data()["checkpoints"][0]["id"], *last);
    assert_eq!(
        as_reader("GET", &links["checkpoint_timeline"]).data()["checkpoints"][1]["id"],
        *last
    );
    let artifacts = report["verifications"][0]["artifacts"].as_array().unwrap();
    let digests: Vec<String> =
        artifacts.iter().map(|it| Digest::of(as_reader("GET", &it["url"]).text()).hex()).collect();
    assert_eq!(digests, ["err\n", "out\n"].map(|it| Digest::of(it).hex()));

    project.write("README", "after the checkpoint");
    let files: Vec<Value> = report["diff"]["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| as_reader("GET", &it["file_url"]).data())
        .collect();
    assert_eq!(
        Value::from_iter(files.iter().map(|it| json!([it["content"], it["diff"]]))),
        json!([
            ["edited\n", "@@ -1 +1 @@\n-read me\n+edited\n"],
            ["new\n", "@@ -0,0 +1 @@\n+new\n"],
            [null, "@@ -1 +0,0 @@\n-good\n"]
        ])
    );

    for name in ["undo", "rewind", "fork"] {
        as_reader("GET", &links[name]).fails(405, "INVALID_ARGUMENT", "method");
        as_reader("POST", &links[name]).fails(403, "POLICY_DENIED", "control");
    }
    let rewind = |expected: &Value| {
        gateway.post(
            text(&links["rewind"]),
            json!({"checkpoint_id": last, "expected_checkpoint_id": expected}),
        )
    };
    let preview = rewind(&Value::Null).data();
    assert_eq!(
        (&preview["applied"], &preview["files"]),
        (&json!(false), &json!([{"path": "README", "difference": "modified"}]))
    );
    project.write("README", "after the preview");
    rewind(&preview["current_checkpoint_id"]).fails(409, "CONFLICT", "no longer at");
    rewind(&rewind(&Value::Null).data()["current_checkpoint_id"]).data();
    assert_eq!(project.read("README"), "edited\n");
    let preview = gateway.post(text(&links["undo"]), "{}").data();
    gateway
        .post(
            text(&links["undo"]),
            json!({"expected_checkpoint_id": preview["current_checkpoint_id"]}),
        )
        .data();
    assert_eq!(project.read("README"), "after the preview");
    let fork = gateway.post(text(&links["fork"]), json!({"checkpoint_id": last})).data();
    assert_eq!(
        project.sh(&format!(
            "cat ~/state/drydocks/{}/README",
            text(&fork["run"]["drydock_branch"]).replace("stillgreen/", "")
        )),
        "edited"
    );
}

#[test]
fn explore_serves_no_ignored_file_no_credential_and_nothing_outside() {
    let project = Project::new();
    project.write("old.env", "KEY=committed-secret").write("local", "local-secret").commit();
    project
        .write("target/out", "built-secret")
        .write(".env", "KEY=new-secret")
        .write("../outside", "outer-secret")
        .write("image", b"\0\x01");
    project.sh(
        "rm old.env; ln -s ../outside link; git rm -q --cached local; echo local >> .gitignore",
    );
    project.stillgreen("verify -- true").is("partial");
    let (gateway, report) = (project.serve(""), project.report());
    let explore = |path: &str| {
        gateway.get(&format!(
            "/api/v1/workspaces/{}/explore?path={path}",
            text(&report["binding"]["drydock_workspace_id"])
        ))
    };
    for path in
        ["target/out", "../outside", "/etc/hostname", ".git/config", "link/x", "README", "", "%00"]
    {
        explore(path).fails(404, "NOT_FOUND", "not among the changed files");
    }
    for (path, why) in [
        (".env", "credential"),
        ("old.env", "credential"),
        ("local", "ignored"),
        ("image", "binary"),
    ] {
        let view = explore(path).data();
        assert!(
            text(&view["withheld"]).contains(why) && !view.to_string().contains("-secret"),
            "{view}"
        );
    }
    assert_eq!(explore("link").data()["content"], "../outside");
}

#[test]
fn the_handoff_is_the_same_report_everywhere_and_text_stays_text() {
    let project = Project::with_checks(&[("test", "echo '``` <b>@you' | cat; exit 3")]);
    project.write("`x` <img> #1.md", "x").stillgreen("verify").is("failed");
    let markdown = project.stillgreen("handoff").line();
    let expected = [
        "## stillgreen: failed",
        "| `test` | ```` echo '``` <b>@you' \\| cat; exit 3 ```` | failed: ",
        "````text\n``` <b>@you\n````",
        "- `` `x` <img> #1.md ``: added (untracked)",
    ];
    assert!(expected.iter().all(|it| markdown.contains(it)), "{markdown}");

    let (gateway, route) =
        (project.serve(""), format!("/api/v1/runs/{}/code-handoff", project.run_id()));
    let timeless = |text: &str| text.split(" Observed ").next().unwrap().to_owned();
    assert_eq!(
        timeless(&gateway.get(&format!("{route}?format=markdown")).text()),
        timeless(&markdown)
    );
    project.write("README", "edited");
    for account in [gateway.get(&route).data(), project.stillgreen("handoff --format json").json()]
    {
        assert_eq!(
            (&account["report"]["id"], text(&account["report"]["status"])),
            (&project.report()["id"], "stale")
        );
    }
    project
        .stillgreen("handoff --format review")
        .says("## stillgreen: stale")
        .says("Result on earlier code");
    project.stillgreen("handoff --format html").refuses("markdown, json, review");
}

#[test]
fn a_huge_review_fits_a_pull_request() {
    let command = format!("true '{}'; exit 1", "`|".repeat(200));
    let names: Vec<String> = (0..64).map(|it| format!("{it:x>64}")).collect();
    let project = Project::new();
    project.write(
        "stillgreen.toml",
        names
            .iter()
            .map(|name| format!("[checks.{name}]\nrun = \"{command}\"\n"))
            .collect::<String>(),
    );
    (0..2000).for_each(|number| _ = project.write(format!("{number:n>100}"), "x"));
    project.stillgreen(&format!("verify --only {}", names[..8].join(","))).is("partial");
    let review = project
        .stillgreen("handoff --format review")
        .says(" more\n")
        .says("checkpoint fork")
        .line();
    assert!((50_000..65_536).contains(&review.len()), "{}", review.len());
}
