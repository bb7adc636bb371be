//! The process between stillgreen and a check. It adopts every descendant that the check leaves,
//! and kills them all when the check ends or when stillgreen dies.
//!
//! Its standard input is a socket to the runner. It sends the check's process id, and later its
//! exit code and whether the tree was reaped. A byte asks it to stop the check politely; the end of
//! the stream, to stop it at once.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    io::{self, Read, Write},
    os::{
        fd::AsFd,
        unix::{net::UnixStream, process::CommandExt},
    },
    process::{Command, Stdio},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use rustix::{
    io::Errno,
    process::{self, Pid, Signal, WaitOptions},
};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::sys;

/// The program is a supervisor when it is started under this name, which `pkill stillgreen` spares.
pub const NAME: &str = "check-supervisor";

const GRACE: Duration = Duration::from_secs(2);
const REAPING_LIMIT: Duration = Duration::from_secs(10);

/// This very binary, even if a build has replaced its file.
pub(crate) fn command() -> Command {
    let mut command = Command::new(sys::OWN_PROGRAM);
    command.arg0(NAME);
    command
}

pub fn main(arguments: &[OsString]) -> io::Result<()> {
    let mut runner = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    // Signals for stillgreen's terminal or process group must not end the supervisor first.
    process::setsid()?;
    sys::adopt_orphans()?;
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::default())?;
    }
    let (program, arguments) = arguments.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let check =
        match Command::new(program).args(arguments).stdin(Stdio::null()).process_group(0).spawn() {
            Ok(child) => Pid::from_child(&child),
            Err(error) => {
                eprintln!("cannot start {}: {error}", program.display());
                return runner.write_all(b"0 127 true");
            }
        };
    // If the runner is gone already, the thread below learns of it.
    let _ = write!(runner, "{} ", check.as_raw_pid());

    let mut requests = runner.try_clone()?;
    thread::spawn(move || {
        if matches!(requests.read(&mut [0]), Ok(1)) {
            signal(check, Signal::TERM);
            let _ = requests.set_read_timeout(Some(GRACE)).and_then(|()| requests.read(&mut [0]));
        }
        signal(check, Signal::KILL);
    });
    let status = loop {
        match process::wait(WaitOptions::empty()) {
            Ok(Some((pid, status))) if pid == check => break status,
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
    };
    report_leftovers();
    let _ = process::kill_process_group(check, Signal::KILL);
    let code = status.exit_status().or(status.terminating_signal().map(|it| -it)).unwrap_or(-1);
    write!(runner, "{code} {}", reap_everything())
}

pub(crate) fn signal(check: Pid, signal: Signal) {
    let _ = process::kill_process_group(check, signal);
    // It may have left its group.
    if process::getpgid(Some(check)).is_ok_and(|group| group != check) {
        let _ = process::kill_process(check, signal);
    }
}

/// A build daemon that is gone after each check would otherwise be a riddle.
fn report_leftovers() {
    if process::wait(WaitOptions::NOHANG).is_err() {
        return;
    }
    let names: BTreeSet<String> =
        sys::children().filter(|it| !it.has_ended).map(|it| it.name).collect();
    if !names.is_empty() {
        let names = Vec::from_iter(names).join(", ");
        let _ = writeln!(io::stderr(), "[stillgreen ended what the check left running: {names}]");
    }
}

/// Killing a child makes its children ours, so this goes on until none is left.
fn reap_everything() -> bool {
    let deadline = Instant::now() + REAPING_LIMIT;
    while Instant::now() < deadline {
        match process::wait(WaitOptions::NOHANG) {
            Err(Errno::CHILD) => return true,
            Ok(None) => {
                sys::children()
                    .for_each(|child| _ = process::kill_process(child.pid, Signal::KILL));
                thread::sleep(Duration::from_millis(1));
            }
            _ => {}
        }
    }
    false
}
