//! The extension inside a process that has locks and signal settings of its own.

use crate::support::{Outcome, Project, Run, extension};

/// Runs `setup`, then a check from start to live report, then `ending`, all in one Python process.
fn in_a_host(project: &Project, setup: &str, ending: &str) -> Outcome {
    let script = format!(
        r#"import fcntl, os, signal, sqlite3, sys
db = sqlite3.connect('../host.db', isolation_level=None)
db.enable_load_extension(True)
db.load_extension(sys.argv[1])
def one(query, *values): return db.execute(query, values).fetchall()[0][0]
{setup}
one('SELECT stillgreen_init()')
run = one('SELECT stillgreen_open_run(?)', '.')
one('SELECT stillgreen_checkpoint(?)', run)
one('SELECT stillgreen_end_job(?, 0, NULL, NULL)', one('SELECT stillgreen_start_check(?, ?)', run, 'test'))
one('SELECT stillgreen_record(?, ?)', run, '{{"operation_key": "key"}}')
print(one('SELECT status FROM stillgreen_reports'))
{ending}"#
    );
    project.command("/usr/bin/python3").args(["-c", &script]).arg(extension()).run()
}

#[test]
#[ignore = "needs Debian's Python"]
fn the_host_keeps_its_locks() {
    let project = Project::with_checks(&[("test", "true")]);
    project.write("untracked.db", "rows").write("README", "edited").sh("ln src/lib.txt ~/link");
    let lock = "names = ['untracked.db', 'README', '../link', 'src', '.git/HEAD']
held = [os.open(name, os.O_RDONLY) for name in names]
for descriptor in held: fcntl.lockf(descriptor, fcntl.LOCK_SH)";
    let list_dropped =
        "locks = [open(f'/proc/self/fdinfo/{descriptor}').read() for descriptor in held]
print([name for name, info in zip(names, locks) if 'POSIX' not in info])";
    assert_eq!(in_a_host(&project, lock, list_dropped).line(), "passed\n[]");
}

#[test]
#[ignore = "needs Debian's Python"]
fn the_host_ignores_sigchld() {
    let ignore = "signal.signal(signal.SIGCHLD, signal.SIG_IGN)";
    let project = Project::with_checks(&[("test", "true")]);
    project.write("README", "edited").sh("git switch -q --detach");
    assert_eq!(in_a_host(&project, ignore, "").line(), "passed");

    // With no exit code to wait for, a death must still not pass for an empty answer.
    super::git::wrap(&project, "case $* in *ls-files*) kill -9 $$; esac");
    let setup = format!("{ignore}; os.environ['PATH'] = os.environ['HOME'] + '/bin'");
    in_a_host(&project, &setup, "").exits(1).says("git ls-files failed");
}

#[test]
#[ignore = "needs Debian's Python"]
fn a_git_that_stops_reading_does_not_kill_the_host() {
    let project = Project::with_checks(&[("test", "true")]);
    super::git::wrap(
        project.write("large", vec![b'x'; 2 << 20]),
        "case $* in *fast-import*) exit 128; esac",
    );
    let setup = "signal.signal(signal.SIGPIPE, signal.SIG_DFL); os.environ['PATH'] = os.environ['HOME'] + '/bin'";
    in_a_host(&project, setup, "").exits(1).says("git fast-import failed");
}
