//! The runner's side of a supervised command: its output, its timeout and its end.

use std::{
    io::{self, ErrorKind, Read, Write},
    os::{
        fd::{AsFd, OwnedFd},
        unix::net::UnixStream,
    },
    process::Stdio,
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    process::{Pid, Signal},
};
use stillgreen_ledger::{Collector, JobEnd, Output, now};
use stillgreen_protocol::{Check, JobState, Stream, redact::Secrets};

use crate::{Listener, program::Program, supervisor};

const TICK: Duration = Duration::from_millis(25);
/// The most that a pipe can hold. More than this after the end comes from a process that escaped.
const LARGEST_PIPE: usize = 1 << 20;

/// `should_stop` is asked on every tick.
pub(crate) fn run(
    check: &Check,
    program: &Program,
    secrets: &Secrets,
    listener: &dyn Listener,
    should_stop: impl FnMut() -> bool,
) -> io::Result<JobEnd> {
    let (socket, theirs) = UnixStream::pair()?;
    socket.set_read_timeout(Some(TICK))?;
    let mut child = supervisor::command()
        .args(&program.arguments)
        .current_dir(&program.directory)
        .env_clear()
        .envs(&program.environment)
        .stdin(OwnedFd::from(theirs))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|error| {
            io::Error::other(format!("cannot start the check in {}: {error}", check.dir))
        })?;
    let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).expect("both are piped");

    let collector = || Collector::new(check.max_output, secrets);
    let ended = AtomicBool::new(false);
    let end = thread::scope(|scope| {
        let stdout = scope.spawn(|| collect(stdout, Stream::Stdout, collector(), listener, &ended));
        let stderr = scope.spawn(|| collect(stderr, Stream::Stderr, collector(), listener, &ended));
        let end = await_end(socket, check, should_stop);
        ended.store(true, Ordering::Relaxed);
        let [stdout, stderr] =
            [stdout, stderr].map(|it| it.join().expect("collecting does not panic"));
        JobEnd { stdout, stderr, ..end }
    });
    child.wait()?;
    Ok(end)
}

fn await_end(
    mut socket: UnixStream,
    check: &Check,
    mut should_stop: impl FnMut() -> bool,
) -> JobEnd {
    let deadline = Instant::now() + check.timeout.0;
    let mut stopped = None;
    let mut report = Vec::new();
    while socket.read_to_end(&mut report).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    {
        let cancelled = should_stop().then_some(JobState::Cancelled);
        let reason = cancelled.or((Instant::now() >= deadline).then_some(JobState::TimedOut));
        if stopped.is_none() && reason.is_some() {
            stopped = reason;
            let _ = socket.write_all(b"!");
        }
    }
    let report = String::from_utf8_lossy(&report);
    let mut words = report.split(' ');
    let pid = words.next().and_then(|it| it.parse().ok()).and_then(Pid::from_raw);
    let (Some(Ok(code)), Some(Ok(tree_reaped))) =
        (words.next().map(str::parse), words.next().map(str::parse))
    else {
        // The supervisor itself was killed.
        pid.into_iter().for_each(|check| supervisor::signal(check, Signal::KILL));
        return JobEnd::unobserved(JobState::Killed);
    };
    let state = stopped.unwrap_or(if code == 0 { JobState::Completed } else { JobState::Failed });
    JobEnd { exit_code: Some(code), tree_reaped, ended_at: now(), ..JobEnd::unobserved(state) }
}

fn collect(
    mut pipe: impl Read + AsFd,
    stream: Stream,
    mut collector: Collector,
    listener: &dyn Listener,
    ended: &AtomicBool,
) -> Output {
    let tick = Timespec::try_from(TICK).expect("it is short");
    let mut buffer = vec![0; 64 << 10];
    let mut read_after_end = 0;
    while read_after_end <= LARGEST_PIPE {
        let has_ended = ended.load(Ordering::Relaxed);
        match poll(&mut [PollFd::new(&pipe, PollFlags::IN)], Some(&tick)) {
            Ok(0) if has_ended => break,
            Ok(0) | Err(_) => continue,
            Ok(_) => {}
        }
        let Ok(length @ 1..) = pipe.read(&mut buffer) else { break };
        read_after_end += if has_ended { length } else { 0 };
        listener.output(stream, &collector.push(&buffer[..length]));
    }
    let (output, mut rest) = collector.finish();
    if !rest.is_empty() && !rest.ends_with(b"\n") {
        // Whatever is printed next starts on a line of its own.
        rest.push(b'\n');
    }
    listener.output(stream, &rest);
    output
}
