//! Turns off the hooks that git's configuration defines, which `core.hooksPath` does not reach.

use std::{ffi::OsString, os::unix::ffi::OsStringExt, process::Command};

use super::{Git, fields};
use crate::Result;

/// The subcommands that git is known to run no hook for.
pub(super) const HOOKLESS: &[&str] = &[
    "cat-file",
    "check-attr",
    "check-ignore",
    "check-ref-format",
    "config",
    "diff-index",
    "diff-tree",
    "fast-import",
    "for-each-ref",
    "ls-files",
    "ls-tree",
    "merge-base",
    "remote",
    "rev-list",
    "rev-parse",
    "symbolic-ref",
    "version",
];

/// The events that a checkout, a fetch, a push or a change of the index or of a ref raises.
const HOOK_EVENTS: &[&str] =
    &["post-checkout", "post-index-change", "pre-auto-gc", "pre-push", "reference-transaction"];

/// Adds options to `git`, which has no subcommand yet. `config` is `git config` in the same place.
///
/// Git 2.54 turns a hook off only by its name. Later versions also do so by its event, which covers
/// the settings that only a new worktree includes.
pub(super) fn disable(git: &mut Command, config: Git) -> Result<()> {
    let query = ["-z", "--name-only", "--get-regexp", r"^hook\..+\.event$"];
    let keys = query.into_iter().fold(config, Git::argument).ask(b"")?.unwrap_or_default();
    let named = fields(&keys).filter_map(|key| key.strip_suffix(b".event").map(Vec::from));
    let events = HOOK_EVENTS.iter().map(|event| format!("hook.{event}").into_bytes());
    for section in named.chain(events) {
        // Unlike `-c`, this option takes a name that holds an equals sign.
        let option = [b"--config-env=", &section[..], b".enabled=STILLGREEN_FALSE"].concat();
        git.arg(OsString::from_vec(option));
    }
    git.env("STILLGREEN_FALSE", "false");
    Ok(())
}
