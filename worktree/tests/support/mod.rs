//! A small repository for a test to change.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use stillgreen_protocol::Digest;
use stillgreen_worktree::{Observer, root_fingerprint};
use tempfile::TempDir;

/// One commit, with the files `a`, `b`, `d/a` and `d/e/a`.
pub(crate) struct Sandbox {
    _folder: TempDir,
    pub root: PathBuf,
    fingerprint: Digest,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        let sandbox = Self { fingerprint: root_fingerprint(&root).unwrap(), _folder: folder, root };
        sandbox.sh("git init -q -b main; git config core.excludesFile ../ignore; mkdir -p d/e; echo 1 | tee a b d/a d/e/a; git add -A; git commit -m first");
        sandbox
    }

    /// Runs a script that must succeed, and returns its output.
    #[track_caller]
    pub(crate) fn sh(&self, script: &str) -> String {
        let mut sh = Command::new("sh");
        sh.env_clear().env("PATH", std::env::var("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        sh.envs(
            ["AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"]
                .map(|it| (format!("GIT_{it}"), "test")),
        );
        let output = sh.args(["-ec", script]).current_dir(&self.root).output().unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub(crate) fn observer(&self, cached: bool) -> Observer {
        Observer::new(
            &self.root,
            self.fingerprint,
            cached.then(|| self.root.with_file_name("cache")),
        )
    }
}

/// Until then, a stamp is too young to be trusted, and no cache would be put to the test.
pub(crate) fn let_stamps_age() {
    std::thread::sleep(Duration::from_millis(45));
}

/// Overflows the queue of whoever watches `directory`.
pub(crate) fn flood(directory: &Path) {
    let capacity: usize = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events")
        .unwrap()
        .trim()
        .parse()
        .unwrap();
    let names = [directory.join("noise"), directory.join("more noise")];
    fs::write(&names[0], "").unwrap();
    for turn in 0..capacity / 2 + 2 {
        fs::rename(&names[turn % 2], &names[1 - turn % 2]).unwrap();
    }
    names.iter().for_each(|name| _ = fs::remove_file(name));
}
