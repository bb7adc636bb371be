//! The shell for a `run` string. As in CI, it stops at a command or a stage of a pipe that fails.

use std::process::{self, Stdio};

use stillgreen_protocol::Command;

const SH: &[&str] = &["sh", "-e", "-c"];
const SH_WITH_PIPEFAIL: &[&str] = &["sh", "-e", "-o", "pipefail", "-c"];
/// With these options, bash reads a script and runs `echo` as dash does.
const BASH: &[&str] = &["bash", "--posix", "-O", "xpg_echo", "-e", "-o", "pipefail", "-c"];

/// The program and the arguments that run a command.
pub(crate) fn arguments(command: &Command) -> Vec<&str> {
    let Command::Script(script) = command else { return command.arguments() };
    // Before 0.5.13, dash has no pipefail.
    let shell = match script.replace("||", "").contains('|') {
        false => SH,
        true if works(SH_WITH_PIPEFAIL) => SH_WITH_PIPEFAIL,
        true => BASH,
    };
    [shell, &[script]].concat()
}

fn works(shell: &[&str]) -> bool {
    let mut command = process::Command::new(shell[0]);
    command.args(&shell[1..]).arg(":").stdin(Stdio::null()).stderr(Stdio::null());
    command.status().is_ok_and(|status| status.success())
}
