//! The same work at one size and at ten times that size.

use crate::{
    command_line::stillgreen,
    http::{get, lines, report_route},
    in_sql, inputs,
    measure::{
        Figure::{self, *},
        medians, seconds,
    },
    support::{Project, Sql, memory_kib},
};

type Figures = Vec<(&'static str, Figure)>;
type Measure = fn(usize) -> Figures;

pub(crate) fn at_ten_times_the_size() {
    println!("| Size | Work | At that size | At ten times |\n|---|---|---|---|");
    let axes: [(&str, usize, Measure); 3] =
        [("files", 20_000, files), ("receipts", 100_000, receipts), ("jobs in a Run", 500, jobs)];
    for (unit, size, measure) in axes {
        for ((work, usual), (_, large)) in measure(size).into_iter().zip(measure(10 * size)) {
            println!("| {size} {unit} | {work} | {usual} | {large} |");
        }
    }
}

fn status(project: &Project) -> (&'static str, Figure) {
    ("`status`", Seconds(medians(21, [&mut || stillgreen(project, "status")])[0]))
}

/// As GNU time reports it.
fn time_and_memory(project: &Project, command: &str) -> [Figure; 2] {
    let report = project.sh(&format!(
        "/usr/bin/time -o ~/time -f '%e %M' stillgreen {command} > /dev/null; cat ~/time"
    ));
    let (time, memory) = report.split_once(' ').unwrap();
    [Seconds(time.parse().unwrap()), Mebibytes(memory.parse::<f64>().unwrap() / 1024.0)]
}

fn files(count: usize) -> Figures {
    let project = inputs::verified(count);
    let status = status(&project);
    inputs::edit(&project, 12, "again");
    let [time, memory] = time_and_memory(&project, "verify");
    vec![status, ("`verify`", time), ("Its memory", memory)]
}

fn receipts(count: usize) -> Figures {
    let history = inputs::history(count);
    let worktree = history.at("../tree0");
    worktree.sh("stillgreen verify; sleep 0.1");
    let (gateway, route) = (history.serve(""), report_route(&worktree.run_id()));
    let mut read_all =
        || seconds(|| assert_eq!(lines(get(&gateway, "/api/v1/receipts")), count + 1));
    let first_scan = in_sql::scan(&history);
    let [bulk, scan] = medians(3, [&mut read_all, &mut || in_sql::scan(&history)]);
    let heap = memory_kib(gateway.child.id(), "RssAnon").unwrap() as f64 / 1024.0;
    let [one] = medians(101, [&mut || seconds(|| _ = gateway.get(&route).text())]);
    let [time, memory] = time_and_memory(&history, "audit");
    vec![
        status(&worktree),
        ("`GET` a live report", Seconds(one)),
        ("A first scan and hash", Seconds(first_scan)),
        ("A later one", Seconds(scan)),
        ("`GET /receipts`", Seconds(bulk)),
        ("Its heap", Mebibytes(heap)),
        ("`audit`", time),
        ("Its memory", memory),
    ]
}

fn jobs(count: usize) -> Figures {
    let project = inputs::verified(200);
    let (sql, run) = (project.sql(), project.run_id());
    for _ in 1..count {
        let job: String = sql.one(&format!("SELECT stillgreen_start_check('{run}', 'test')"));
        sql.one::<String>(&format!("SELECT stillgreen_end_job('{job}', 0, NULL, NULL)"));
    }
    let median = |command| Seconds(medians(5, [&mut || stillgreen(&project, command)])[0]);
    vec![
        status(&project),
        ("`verify --reuse`", median("verify --reuse")),
        ("`job list`", median("job list")),
    ]
}
