mod browser;
mod gateway;
mod outcome;
mod project;
mod sql;

use std::time::{Duration, Instant};

pub(crate) use gateway::Gateway;
pub(crate) use outcome::{Outcome, Run};
pub(crate) use project::Project;
pub(crate) use sql::{Sql, extension, loaded};

/// Waits for something that another process is about to do.
#[track_caller]
pub(crate) fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub(crate) fn signal(child: &std::process::Child, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_child(child), signal).unwrap();
}

/// One line of a process's `/proc` status, such as `VmHWM`, in KiB.
pub(crate) fn memory_kib(pid: u32, field: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find(|line| line.starts_with(field))?.split_whitespace().nth(1)?.parse().ok()
}

/// Something that `.ci/install-tools` installs.
pub(crate) fn tool(path: &str) -> std::path::PathBuf {
    std::path::Path::new(
        &std::env::var("STILLGREEN_TOOLS").unwrap_or("/var/tmp/stillgreen-tools".into()),
    )
    .join(path)
}
