//! Runs git so that it writes nothing and starts nothing that a repository configures.

use std::{
    ffi::{OsStr, OsString},
    io::{self, Write},
    os::unix::{net::UnixStream, process::CommandExt},
    path::{Path, PathBuf},
    process::{ChildStdout, Command},
    thread,
};

use stillgreen_protocol::redact::Secrets;

use super::{hooks, process::Process};
use crate::{Error, Result};

/// Whether a variable must not reach another program: it points git at one repository, as those
/// that git sets for its hooks do, or it is one of stillgreen's own credentials.
pub fn is_withheld_variable(name: &OsStr) -> bool {
    const NAMES: &[&str] = &[
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_CONFIG",
        "GIT_CONFIG_PARAMETERS",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_NAMESPACE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_QUARANTINE_PATH",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
        "STILLGREEN_FORGE_TOKEN",
        "STILLGREEN_TOKEN",
    ];
    NAMES.iter().any(|known| name == *known)
}

/// The beginnings of the names of git's variables that say how to reach a remote.
const NETWORK_VARIABLES: &[&str] = &[
    "GIT_ALLOW_PROTOCOL",
    "GIT_ASKPASS",
    "GIT_HTTP_",
    "GIT_NO_LAZY_FETCH",
    "GIT_PROXY_",
    "GIT_SSH",
    "GIT_SSL_",
];

/// What git may do on the network.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Network {
    Nothing,
    /// Git may reach a URL among its arguments.
    NamedRemote,
    /// Git may fetch what a partial clone lacks, in the way that the user's own git would.
    MissingObjects,
}

pub(crate) struct Git {
    directory: PathBuf,
    subcommand: String,
    arguments: Vec<OsString>,
    variables: Vec<(String, OsString)>,
    network: Network,
}

impl Git {
    /// `arguments` begins with the subcommand.
    pub(crate) fn new(directory: &Path, arguments: &[&str]) -> Self {
        // A checkout cannot do without any of its blobs.
        let is_a_checkout = arguments.starts_with(&["worktree", "add"]);
        Self {
            directory: directory.to_owned(),
            subcommand: arguments[0].to_owned(),
            arguments: arguments[1..].iter().map(Into::into).collect(),
            variables: Vec::new(),
            network: if is_a_checkout { Network::MissingObjects } else { Network::Nothing },
        }
    }

    pub(crate) fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name.to_owned(), value.as_ref().to_owned()));
        self
    }

    pub(crate) fn argument(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.arguments.push(argument.as_ref().to_owned());
        self
    }

    pub(crate) fn network(self, network: Network) -> Self {
        Self { network, ..self }
    }

    pub(crate) fn output(self) -> Result<Vec<u8>> {
        self.feed(b"")
    }

    /// The first line of output, or `None` when git answers no by exiting with 1.
    pub(crate) fn answer(self) -> Result<Option<String>> {
        let output = self.ask(b"")?;
        Ok(output.map(|bytes| String::from_utf8_lossy(&bytes).lines().next().unwrap_or("").into()))
    }

    pub(crate) fn feed(self, input: &[u8]) -> Result<Vec<u8>> {
        let mut output = Vec::new();
        self.stream(|stdin| Ok(stdin.write_all(input)?), &mut output)?;
        Ok(output)
    }

    /// Like [`Git::feed`], with `None` when git answers no by exiting with 1.
    pub(crate) fn ask(self, input: &[u8]) -> Result<Option<Vec<u8>>> {
        let mut output = Vec::new();
        let yes = self.run(|stdin| Ok(stdin.write_all(input)?), &mut output, true)?;
        Ok(yes.then_some(output))
    }

    pub(crate) fn stream(
        self,
        input: impl FnOnce(&mut dyn Write) -> Result<()>,
        output: &mut (dyn Write + Send),
    ) -> Result<()> {
        self.run(input, output, false).map(drop)
    }

    fn run(
        self,
        input: impl FnOnce(&mut dyn Write) -> Result<()>,
        output: &mut (dyn Write + Send),
        may_say_no: bool,
    ) -> Result<bool> {
        let (process, stdin, mut stdout) = self.spawn()?;
        let (written, copied) = thread::scope(|scope| {
            let copier = scope.spawn(move || io::copy(&mut stdout, output));
            let mut stdin = io::BufWriter::new(stdin);
            let written = input(&mut stdin).and_then(|()| Ok(stdin.flush()?));
            drop(stdin);
            (written, copier.join().expect("copying does not panic"))
        });
        let exit = process.wait();
        copied?;
        match (written, exit.code) {
            (written, Some(0)) => written.map(|()| true),
            (Ok(()), Some(1)) if may_say_no => Ok(false),
            // A broken pipe is only the echo of git's own failure.
            (Ok(()) | Err(Error::Io(_)), _) => Err(exit.into()),
            (Err(error), _) => Err(error),
        }
    }

    pub(super) fn spawn(self) -> Result<(Process, UnixStream, ChildStdout)> {
        let mut command = Process::command();
        self.set_environment(&mut command);
        command.arg("-C").arg(&self.directory);
        command.args(["--no-optional-locks", "--no-replace-objects"]);
        // Before 2.36, git takes any other value of `core.fsmonitor` for a command, even `false`.
        command.args(["-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"]);
        command.args(["-c", "core.untrackedCache=false"]);
        command.args(["-c", "core.trustctime=true", "-c", "core.checkStat=default"]);
        if self.network != Network::Nothing {
            command.args(["-c", "maintenance.auto=false"]);
        }
        if self.network == Network::MissingObjects || !hooks::HOOKLESS.contains(&&*self.subcommand)
        {
            let config = Self::new(&self.directory, &["config"]);
            hooks::disable(&mut command, Self { variables: self.variables.clone(), ..config })?;
        }
        // Ctrl-C is for the check, and the checkpoint that follows it must still be taken. A fetch
        // stays in our group, since ssh may need the terminal.
        if self.network != Network::MissingObjects {
            command.process_group(0);
        }
        command.arg(&self.subcommand).args(&self.arguments);
        let words = || {
            format!("in {}: git {} {:?}", self.directory.display(), self.subcommand, self.arguments)
        };
        tracing::debug!("{}", Secrets::default().redact(&words()));
        Process::start(command, self.subcommand)
    }

    /// Of git's variables, only those that say where the user's configuration is are always kept.
    fn set_environment(&self, command: &mut Command) {
        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy();
            let is_setup = text.starts_with("GIT_CONFIG_") || text == "GIT_EXEC_PATH";
            let is_for_fetching = self.network == Network::MissingObjects
                && NETWORK_VARIABLES.iter().any(|start| text.starts_with(start));
            let is_kept = is_setup || is_for_fetching || !text.starts_with("GIT_");
            if is_withheld_variable(&name) || !is_kept {
                command.env_remove(name);
            }
        }
        command.envs([("LC_ALL", "C"), ("GIT_TERMINAL_PROMPT", "0")]);
        if self.network == Network::Nothing {
            // An older git does not know the first, and is left with no protocol to fetch by.
            command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "")]);
        }
        command.envs(self.variables.iter().cloned());
    }
}

/// The error for output that this program cannot parse.
pub(crate) fn unknown_form(subcommand: &str) -> Error {
    Error::Git { command: subcommand.into(), message: "its output has an unknown form".into() }
}

/// The fields of output that was asked for with `-z`.
pub(crate) fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output
        .split_inclusive(|byte| *byte == 0)
        .map(|field| field.strip_suffix(b"\0").unwrap_or(field))
}

pub(crate) fn nul_terminated(fields: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    let mut input = Vec::new();
    for field in fields {
        input.extend_from_slice(field.as_ref());
        input.push(0);
    }
    input
}
