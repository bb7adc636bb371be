//! Puts the gate into git's pre-push hook, or takes it out. A hook that is there goes on working.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use stillgreen_ledger::{Kind, Result, files::replace_file};
use stillgreen_worktree::Repository;

use super::own_command;

const BEGIN: &str = "# >>> stillgreen\n";
const END: &str = "# <<< stillgreen\n";
const SHEBANG: &str = "#!/bin/sh\n";
/// Hook managers go by a hook's name, so one that must make way keeps it, in this folder.
const ASIDE: &str = "before-stillgreen";
const CHAIN: &str = "earlier=\"$(dirname \"$0\")/before-stillgreen/pre-push\"\n\
    [ ! -x \"$earlier\" ] || exec \"$earlier\" \"$@\"\n";

/// Returns the file, and whether it changed.
pub fn configure_git(repository: &Repository, is_wanted: bool) -> Result<(PathBuf, bool)> {
    let path = repository.hooks_folder()?.join("pre-push");
    let aside = path.with_file_name(ASIDE).join("pre-push");
    let script = fs::read_to_string(&path).unwrap_or_default();
    let without_gate = script
        .split_once(BEGIN)
        .and_then(|(start, rest)| Some(format!("{start}{}", rest.split_once(END)?.1)));
    match (without_gate, is_wanted) {
        (Some(_), true) if path.metadata()?.permissions().mode() & 0o100 == 0 => {
            fs::set_permissions(&path, PermissionsExt::from_mode(0o755))?
        }
        (Some(_), true) | (None, false) => return Ok((path, false)),
        (Some(rest), false) if rest == SHEBANG => fs::remove_file(&path)?,
        (Some(rest), false) if rest == format!("{SHEBANG}{CHAIN}") => {
            match aside.symlink_metadata() {
                Ok(_) => relocate(&aside, &path, |target| {
                    target.strip_prefix("..").unwrap_or(target).into()
                })?,
                Err(_) => fs::remove_file(&path)?,
            }
            let _ = fs::remove_dir(path.with_file_name(ASIDE));
        }
        (Some(rest), false) => replace_file(&path, &rest, 0o755)?,
        (None, true) => {
            let gate = format!(
                "{BEGIN}{}{END}",
                include_str!("gate.sh")
                    .replace("stillgreen hook", &format!("{} hook", own_command()?))
            );
            let is_shell = |line: &str| {
                line.starts_with("#!")
                    && line
                        .split(['/', ' '])
                        .any(|it| ["sh", "bash", "dash", "ksh", "zsh"].contains(&it))
            };
            let new = match (path.symlink_metadata(), script.split_once('\n')) {
                (Err(_), _) => format!("{SHEBANG}{gate}"),

                (Ok(file), Some((first, rest)))
                    if file.is_file()
                        && file.permissions().mode() & 0o100 != 0
                        && is_shell(first) =>
                {
                    format!("{first}\n{gate}{rest}")
                }
                _ if aside.symlink_metadata().is_ok() => {
                    return Err(Kind::Precondition
                        .because(format!("{} is in the way", aside.display()))
                        .hint("move it elsewhere"));
                }
                _ => {
                    fs::create_dir_all(path.with_file_name(ASIDE))?;
                    relocate(&path, &aside, |target| Path::new("..").join(target))?;
                    format!("{SHEBANG}{gate}{CHAIN}")
                }
            };
            replace_file(&path, &new, 0o755)?;
        }
    }
    Ok((path, true))
}

/// A symlink must lead to the same file from its new folder.
fn relocate(from: &Path, to: &Path, retarget: fn(&Path) -> PathBuf) -> std::io::Result<()> {
    let Ok(target) = fs::read_link(from) else { return fs::rename(from, to) };
    let _ = fs::remove_file(to);
    std::os::unix::fs::symlink(retarget(&target), to)?;
    fs::remove_file(from)
}
