//! Finds the values that a job may print and that must not be stored.

use std::{
    collections::{HashSet, VecDeque},
    fs, io,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use stillgreen_protocol::{
    Check,
    redact::{Secrets, is_dotenv, is_value_file},
};
use stillgreen_worktree::{Repository, Symlink, read_bytes, sparing_locks};

/// Deep enough for a monorepo's `packages/@scope/name`.
const PACKAGE_DEPTH: usize = 3;
/// These bound the time that the search adds to a job in a huge worktree.
const MOST_ENTRIES: usize = 10_000;
const MOST_FILES: usize = 256;
const LARGEST_FILE: u64 = 64 << 10;
/// What is in these was downloaded or built, and there is much of it.
const SKIPPED_FOLDERS: [&str; 9] =
    [".git", "node_modules", "target", "vendor", ".venv", "venv", ".tox", ".cache", "__pycache__"];

/// The values that must not be stored with a job of this check: those in the environment, and those
/// in the dotenv and password files that it may load, whether git ignores them or not.
pub fn job_secrets(repository: &Repository, check: Option<&Check>) -> Secrets {
    let folder = Path::new(check.map_or(".", |check| &check.dir));
    let files = sparing_locks(|| io::Result::Ok(secret_files(&repository.root, folder)));
    let Files { dotenv, values } = files.unwrap_or_default();
    // Packages often link to one shared file. What cannot be read here, a check cannot load either.
    let read = |path: &PathBuf| read_bytes(path, Symlink::Follow, LARGEST_FILE);
    environment_secrets()
        .with_dotenv_files(dotenv.iter().flat_map(read))
        .with_value_files(values.iter().flat_map(read))
}

/// The secrets in this process's environment, which its jobs inherit.
pub fn environment_secrets() -> &'static Secrets {
    static SECRETS: LazyLock<Secrets> = LazyLock::new(|| {
        let variables: Vec<_> = std::env::vars_os().collect();
        Secrets::of_environment(
            variables
                .iter()
                .map(|(name, value)| (name.as_encoded_bytes(), value.as_encoded_bytes())),
        )
    });
    &SECRETS
}

#[derive(Default)]
struct Files {
    dotenv: Vec<PathBuf>,
    /// The files that may each be one secret.
    values: Vec<PathBuf>,
}

/// Nearest first: the check's folder and those above it, and then the folders below these.
fn secret_files(root: &Path, check_folder: &Path) -> Files {
    let mut queue: VecDeque<_> = check_folder.ancestors().map(|it| (root.join(it), 0)).collect();
    let (mut files, mut seen, mut entries_read) = (Files::default(), HashSet::new(), 0);
    while let Some((folder, depth)) = queue.pop_front() {
        if (depth > 0 && entries_read > MOST_ENTRIES) || !seen.insert(folder.clone()) {
            continue;
        }
        let folder_name = folder.file_name().unwrap_or_default().to_string_lossy();
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            entries_read += 1;
            let name = entry.file_name();
            let name = name.to_string_lossy();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if depth < PACKAGE_DEPTH && !SKIPPED_FOLDERS.contains(&&*name) {
                    queue.push_back((entry.path(), depth + 1));
                }
            } else if files.dotenv.len() < MOST_FILES && is_dotenv(&name) {
                files.dotenv.push(entry.path());
            } else if files.values.len() < MOST_FILES && is_value_file(&folder_name, &name) {
                files.values.push(entry.path());
            }
        }
    }
    files
}
