//! Every other command and route, on a small repository and on one made from a source tarball.

use serde_json::json;

use crate::{
    http::report_route,
    inputs,
    measure::{Figure::Seconds, medians, seconds, time},
    support::{Project, Sql},
};

pub(crate) fn time_all(tarball: Option<&String>) {
    let large = tarball.map(|tarball| {
        let project = Project::bare();
        project.sh(&format!("tar -xf '{tarball}' --strip-components 1; rm -f .gitignore; git init -q; git add -Af; git commit -qm source; git repack -adq"));
        project
    });
    let projects: Vec<Project> = [inputs::repository(200)].into_iter().chain(large).collect();
    let columns: Vec<_> = projects.iter().map(timings).collect();
    let sizes: Vec<String> =
        projects.iter().map(|it| it.sh("git ls-files | wc -l") + " files").collect();
    println!("| Work | {} |\n|---|{}", sizes.join(" | "), "---|".repeat(sizes.len()));
    for (at, (work, _)) in columns[0].iter().enumerate() {
        println!(
            "| {work} | {} |",
            columns.iter().map(|it| Seconds(it[at].1).to_string()).collect::<Vec<_>>().join(" | ")
        );
    }
}

fn timings(project: &Project) -> Vec<(&'static str, f64)> {
    let mut timings = Vec::new();
    let mut note = |work, rounds, measure: &mut dyn FnMut() -> f64| {
        timings.push((work, medians(rounds, [measure])[0]))
    };
    let run = |script: &str| time(project.command("sh").args(["-c", script]));
    let after_an_edit = |measure: &dyn Fn() -> f64| {
        project.sh("git ls-files | grep '[.][cr]s*$' | head -n 12 | while read -r file; do date +%N >> $file; done; sleep 0.1");
        measure()
    };
    project
        .set_checks(&[("test", "true")])
        .sh("git add stillgreen.toml; git commit -qm policy; git checkout -qb work; sync; sleep 1");

    note("The first `verify`", 1, &mut || run("stillgreen verify"));
    note("`verify`, 12 files changed", 3, &mut || after_an_edit(&|| run("stillgreen verify")));
    note("`status`", 9, &mut || run("stillgreen status"));
    note("`handoff`", 5, &mut || run("stillgreen handoff"));
    let stop =
        format!("echo '{}' | stillgreen hook stop --agent claude", json!({"cwd": project.root}));
    note("The stop hook, passed", 5, &mut || run(&stop));
    note("`attest`", 1, &mut || run("stillgreen attest"));
    let sql = project.sql();
    note("`stillgreen_reports`", 3, &mut || {
        seconds(|| assert_eq!(sql.one::<String>("SELECT status FROM stillgreen_reports"), "passed"))
    });

    let (gateway, report, id) = (project.serve(""), project.report(), project.run_id());
    let file = report["diff"]["files"][0]["file_url"].as_str().unwrap();
    let page = [
        "/api/v1/overview".into(),
        format!("/api/v1/runs/{id}/code-handoff"),
        format!("/api/v1/runs/{id}/workspace-checkpoints"),
        format!("/api/v1/runs/{id}/jobs"),
    ];
    note("`GET` a live report", 9, &mut || seconds(|| _ = gateway.get(&report_route(&id)).text()));
    note("All that a Run's page reads", 9, &mut || {
        seconds(|| page.iter().for_each(|route| _ = gateway.get(route).text()))
    });
    note("`GET` a file's diff", 9, &mut || seconds(|| _ = gateway.get(file).text()));
    note("`GET` a live report after an edit", 3, &mut || {
        after_an_edit(&|| seconds(|| _ = gateway.get(&report_route(&id)).text()))
    });
    drop(gateway);

    note("`status`, stale", 5, &mut || run("stillgreen status; test $? = 1"));
    note("The stop hook, stale", 3, &mut || run(&stop));
    note("`checkpoint create`", 3, &mut || after_an_edit(&|| run("stillgreen checkpoint create")));
    let rewind = format!("stillgreen checkpoint rewind {} --yes", report["final_checkpoint"]["id"]);
    note("`checkpoint rewind`", 3, &mut || after_an_edit(&|| run(&rewind)));
    let head = project.sh("git commit -qam work; git rev-parse HEAD");
    let push =
        format!("echo work {head} refs/heads/work {:040} | stillgreen hook pre-push origin", 0);
    note("The pre-push hook", 5, &mut || run(&push));
    note("A job that prints 16 MiB", 1, &mut || {
        run("stillgreen job run -- sh -c 'seq 9000000 | head -c 16777216'")
    });
    let job: String = sql.one("SELECT id FROM jobs ORDER BY rowid DESC");
    note("`job output` of that", 3, &mut || run(&format!("stillgreen job output {job}")));
    project.stillgreen("verify").is("passed");
    note("`finish`", 1, &mut || run("stillgreen finish"));
    note("`prune`", 1, &mut || run("stillgreen prune"));
    timings
}
