//! What a check will execute, and in what environment.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    ffi::OsString,
    fs, io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process,
};

use stillgreen_ledger::{Home, Result, environment_secrets};
use stillgreen_protocol::{Check, Command, Digest, Hasher};
use stillgreen_worktree::{RepoPath, Repository, is_withheld_variable};

use crate::{plan::Task, shell};

/// These differ from one shell or terminal to the next, and say nothing about a check.
const PASSING_VARIABLES: &[&str] = &[
    "_",
    "COLUMNS",
    "LINES",
    "OLDPWD",
    "SHLVL",
    "SSH_AUTH_SOCK",
    "SSH_CLIENT",
    "SSH_CONNECTION",
    "SSH_TTY",
    "TERM_SESSION_ID",
    "TMUX",
    "TMUX_PANE",
    "WINDOWID",
    "XDG_SESSION_ID",
];

/// A check, ready to be started.
pub(crate) struct Program<'a> {
    pub arguments: Vec<&'a str>,
    pub directory: PathBuf,
    pub environment: BTreeMap<OsString, OsString>,
    pub executable_sha256: Digest,
    /// The digest is keyed, so that no secret can be guessed from it.
    pub environment_sha256: Digest,
}

impl<'a> Program<'a> {
    pub(crate) fn of(check: &'a Check, root: &Path, home: &Home) -> Result<Self> {
        let directory: PathBuf = root.join(&check.dir).components().collect();
        // Inside a git hook, `GIT_DIR` would aim a test's own `git init` at the user's repository;
        // and with one of stillgreen's credentials, a check could approve its own work.
        let inherited = env::vars_os().filter(|(name, _)| !is_withheld_variable(name));
        let environment: BTreeMap<_, _> =
            inherited.chain([("PWD".into(), directory.clone().into())]).collect();

        let mut surroundings = Hasher::default();
        for (name, value) in &environment {
            if !PASSING_VARIABLES.iter().any(|passing| name == *passing) {
                surroundings.add_sized(name.as_encoded_bytes());
                surroundings.add_sized(value.as_encoded_bytes());
            }
        }
        add_installed_programs(&mut surroundings, &check.run, root, &directory);
        let arguments = shell::arguments(&check.run);
        Ok(Self {
            executable_sha256: executable_digest(arguments[0], &directory),
            environment_sha256: home.keyed_digest("environment", &surroundings.finish().0)?,
            arguments,
            directory,
            environment,
        })
    }
}

/// Adds the change time of each folder on the path, which installing a program moves, and of each
/// program outside the worktree that the command names.
fn add_installed_programs(hasher: &mut Hasher, command: &Command, root: &Path, directory: &Path) {
    let search = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&search).filter(|folder| folder.is_absolute());
    let is_a_separator = |it: char| it.is_whitespace() || ";&|()<>`'\"".contains(it);
    let words: BTreeSet<&str> =
        command.arguments().into_iter().flat_map(|it| it.split(is_a_separator)).collect();
    let named = words.into_iter().filter_map(|word| find(word, directory));
    for path in folders.chain(named.filter(|program| !program.starts_with(root))) {
        let changed = path.metadata().map_or((0, 0), |it| (it.ctime(), it.ctime_nsec()));
        hasher.add([changed.0.to_be_bytes(), changed.1.to_be_bytes()].concat());
    }
}

fn executable_digest(program: &str, directory: &Path) -> Digest {
    let mut hasher = Hasher::default();
    if let Some(file) = find(program, directory).and_then(|it| fs::File::open(it).ok()) {
        // A program that may be run but not read gets the digest of nothing.
        let _ = io::copy(&mut io::BufReader::with_capacity(256 << 10, file), &mut hasher);
    }
    hasher.finish()
}

fn find(program: &str, directory: &Path) -> Option<PathBuf> {
    let search = env::var_os("PATH").unwrap_or("/usr/bin:/bin".into());
    which::which_in(program, Some(search), directory).ok()
}

/// Says what is missing, if some task could not even start.
pub(crate) fn missing_dependency(
    repository: &Repository,
    tasks: &[Task],
) -> Result<Option<String>> {
    for (position, Task { check, .. }) in tasks.iter().enumerate() {
        let directory = repository.root.join(&check.dir);
        let (what, path) = match absent_program(&check.run, &directory) {
            _ if !directory.is_dir() => {
                (format!("the directory {} does not exist", check.dir), Some(check.dir.clone()))
            }
            Some(program) => (
                format!("the program {program} is not installed, or not executable"),
                program.contains('/').then(|| format!("{}/{program}", check.dir)),
            ),
            None => continue,
        };
        // An earlier check may be about to build it.
        let product = path.filter(|it| position > 0 && !it.contains("..") && !it.contains("//"));
        if repository.ignored(product.map(RepoPath::new).iter())?.is_empty() {
            return Ok(Some(environment_secrets().redact(&what)));
        }
    }
    Ok(None)
}

fn absent_program<'a>(command: &'a Command, directory: &Path) -> Option<&'a str> {
    let first = shell::arguments(command)[0];
    match command {
        _ if find(first, directory).is_none() => Some(first),
        Command::Arguments(_) => None,
        // A script is sure to need a program only if it begins with that plain word and has no way
        // round it.
        Command::Script(script) if script.contains("||") || script.contains("()") => None,
        Command::Script(script) => {
            let is_plain =
                |word: &&str| word.chars().all(|it| it.is_alphanumeric() || "-_./+".contains(it));
            let is_known_to_sh = |word: &str| {
                let mut sh = process::Command::new("sh");
                let answer = sh
                    .args(["-c", r#"command -v -- "$1""#, "sh", word])
                    .current_dir(directory)
                    .output();
                answer.is_ok_and(|it| it.status.success())
            };
            let word = script.split_whitespace().next().filter(is_plain);
            word.filter(|it| {
                find(it, directory).is_none() && (it.contains('/') || !is_known_to_sh(it))
            })
        }
    }
}
