//! A running git, and how it ended.

use std::{
    io::{self, Read},
    os::{fd::OwnedFd, unix::net::UnixStream},
    process::{Child, ChildStdout, Command, Stdio},
    thread::{self, JoinHandle},
};

use stillgreen_protocol::printable;

use crate::{Error, Result, guest::is_guest};

/// A host that ignores SIGCHLD, or reaps every child itself, leaves its guest no exit code to wait
/// for. So a guest has a shell run git, and add the code to git's complaints.
const REPORTING_SCRIPT: &str = r#"git "$@"; printf '\0%d' "$?" >&2"#;
/// The shell's exit code for a program that it cannot find.
const NOT_FOUND: i32 = 127;

pub(super) struct Process {
    child: Child,
    subcommand: String,
    complaint: JoinHandle<Vec<u8>>,
}

pub(super) struct Exit {
    /// `None` if git was killed, or its end is unknown.
    pub code: Option<i32>,
    subcommand: String,
    complaint: String,
}

impl Process {
    /// Git with no arguments yet.
    pub(super) fn command() -> Command {
        if !is_guest() {
            return Command::new("git");
        }
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", REPORTING_SCRIPT, "sh"]);
        shell
    }

    pub(super) fn start(
        mut command: Command,
        subcommand: String,
    ) -> Result<(Self, UnixStream, ChildStdout)> {
        // Writing to the pipe of a dead git would raise SIGPIPE, which kills some hosts.
        let (stdin, gits_end) = UnixStream::pair()?;
        command.stdin(OwnedFd::from(gits_end)).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(Error::GitMissing)?;
        let (stdout, mut stderr) =
            child.stdout.take().zip(child.stderr.take()).expect("both are piped");
        let complaint = thread::spawn(move || {
            let mut complaint = Vec::new();
            let _ = stderr.read_to_end(&mut complaint);
            complaint
        });
        Ok((Self { child, subcommand, complaint }, stdin, stdout))
    }

    /// Call it once git's input and output are closed.
    pub(super) fn wait(mut self) -> Exit {
        let complaint = self.complaint.join().expect("reading does not panic");
        let complaint = String::from_utf8_lossy(&complaint);
        let waited = self.child.wait().ok().and_then(|status| status.code());
        let (complaint, code) = match complaint.rsplit_once('\0') {
            _ if !is_guest() => (&*complaint, waited),
            Some((complaint, reported)) => (complaint, reported.parse().ok()),
            None => (&*complaint, None),
        };
        Exit { code, subcommand: self.subcommand, complaint: complaint.to_owned() }
    }
}

impl From<Exit> for Error {
    fn from(Exit { code, subcommand, complaint }: Exit) -> Self {
        let lines = complaint.lines().map(str::trim).filter(|line| !line.is_empty());
        let complaint = printable(&lines.take(4).collect::<Vec<_>>().join(" "));
        let message = match code {
            Some(NOT_FOUND) if is_guest() => return Self::GitMissing(io::Error::other(complaint)),
            _ if !complaint.is_empty() => complaint,
            Some(code) => format!("it exited with {code} and gave no answer"),
            None => "it was killed".into(),
        };
        Self::Git { command: subcommand, message }
    }
}
