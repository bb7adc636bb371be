use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::Arc,
};

use rustix::pty;
use serde_json::Value;
use tempfile::TempDir;

use super::{Outcome, Run, eventually};

const GIT_CONFIG: &str = "[user]\nname = Test\nemail = test@example.invalid\n\
    [init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n[gc]\nauto = 0\n\
    [maintenance]\nauto = false\n";

/// A git repository, with a home directory and a ledger of its own beside it.
#[derive(Clone)]
pub(crate) struct Project {
    sandbox: Arc<TempDir>,
    pub root: PathBuf,
    /// The name of `STILLGREEN_HOME`.
    home: &'static str,
}

impl Project {
    /// An empty directory.
    pub(crate) fn bare() -> Self {
        let sandbox = Arc::new(TempDir::new().unwrap());
        let project = Self {
            root: sandbox.path().canonicalize().unwrap().join("project"),
            sandbox,
            home: "state",
        };
        fs::create_dir(&project.root).unwrap();
        fs::write(project.outside(".gitconfig"), GIT_CONFIG).unwrap();
        project
    }

    /// One commit, with `src/lib.txt`, `README` and an ignored `target/`.
    pub(crate) fn new() -> Self {
        Self::made_by("git init -q")
    }

    pub(crate) fn made_by(init: &str) -> Self {
        let project = Self::bare();
        project.sh(init);
        project
            .write("src/lib.txt", "good\n")
            .write("README", "read me\n")
            .write(".gitignore", "target/\n");
        project.commit();
        project
    }

    /// Like [`Project::new`], with a committed policy of these checks.
    pub(crate) fn with_checks(checks: &[(&str, &str)]) -> Self {
        let project = Self::new();
        project.set_checks(checks).commit();
        project
    }

    /// A project whose sole check has just passed.
    pub(crate) fn passing() -> Self {
        let project = Self::with_checks(&[("test", "grep -q good src/lib.txt")]);
        project.stillgreen("verify").is("passed");
        project
    }

    pub(crate) fn set_checks(&self, checks: &[(&str, &str)]) -> &Self {
        let tables =
            checks.iter().map(|(name, run)| format!("[checks.{name}]\nrun = '''{run}'''\n"));
        self.write("stillgreen.toml", tables.collect::<String>())
    }

    /// Another directory of the same sandbox, with the same ledger.
    pub(crate) fn at(&self, path: impl AsRef<Path>) -> Self {
        Self { root: self.root.join(path), ..self.clone() }
    }

    /// The same directory, with another ledger.
    pub(crate) fn with_home(&self, home: &'static str) -> Self {
        Self { home, ..self.clone() }
    }

    pub(crate) fn outside(&self, name: &str) -> PathBuf {
        self.sandbox.path().join(name)
    }

    pub(crate) fn ledger(&self) -> PathBuf {
        self.outside(self.home).join("ledger.db")
    }

    pub(crate) fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub(crate) fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// In a cleared environment, with `stillgreen` on the path.
    pub(crate) fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let built = Path::new(env!("CARGO_BIN_EXE_stillgreen")).parent().unwrap();
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .env_clear()
            .env("PATH", format!("{}:{}", built.display(), std::env::var("PATH").unwrap()))
            .env("HOME", self.sandbox.path())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("TMPDIR", self.sandbox.path())
            .env("STILLGREEN_HOME", self.outside(self.home))
            .stdin(Stdio::null());
        command
    }

    /// A shell command line that is given to `stillgreen`.
    pub(crate) fn invocation(&self, arguments: &str) -> Command {
        let mut command = self.command("sh");
        command.args(["-c", &format!("exec stillgreen {arguments}")]);
        command
    }

    pub(crate) fn stillgreen(&self, arguments: &str) -> Outcome {
        self.invocation(arguments).run()
    }

    pub(crate) fn spawn(&self, arguments: &str) -> Child {
        self.invocation(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// With a terminal as standard input, at which `typed` has been typed.
    pub(crate) fn at_a_terminal(&self, arguments: &str, typed: &str) -> Outcome {
        self.at_a_terminal_with(&format!("exec stillgreen {arguments}"), typed)
    }

    pub(crate) fn at_a_terminal_with(&self, script: &str, typed: &str) -> Outcome {
        let keyboard = pty::openpt(
            pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY | pty::OpenptFlags::CLOEXEC,
        )
        .unwrap();
        pty::unlockpt(&keyboard).unwrap();
        let flags = pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY | pty::OpenptFlags::CLOEXEC;
        let terminal = pty::ioctl_tiocgptpeer(&keyboard, flags).unwrap();
        let mut keyboard = fs::File::from(keyboard);
        writeln!(keyboard, "{typed}").unwrap();
        self.command("sh").args(["-c", script]).stdin(terminal).run()
    }

    /// `says_no COMMAND` requires exit code 1. `sh -e` never stops at `! COMMAND`, and a crash fits it.
    pub(crate) fn try_sh(&self, script: &str) -> Outcome {
        let says_no = r#"says_no() { code=0; "$@" || code=$?; test "$code" = 1; }"#;
        self.command("sh").args(["-ec", &format!("{says_no}\n{script}")]).run()
    }

    /// Runs a script that must succeed, and returns its output.
    #[track_caller]
    pub(crate) fn sh(&self, script: &str) -> String {
        self.try_sh(script).line()
    }

    pub(crate) fn commit(&self) -> &Self {
        self.sh("git add -A && git commit -q --allow-empty -m change");
        self
    }

    pub(crate) fn report(&self) -> Value {
        self.stillgreen("status --json").json()
    }

    pub(crate) fn run_id(&self) -> String {
        self.stillgreen("run show --json").json()["id"].as_str().unwrap().to_owned()
    }

    pub(crate) fn job(&self, arguments: &str) -> String {
        self.stillgreen(&format!("job run --json {arguments}")).json()["id"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    pub(crate) fn checkpoint(&self) -> String {
        self.stillgreen("checkpoint create").line()
    }

    /// The worktree of the Run that a command starts.
    pub(crate) fn drydock(&self, arguments: &str) -> Self {
        self.at(self.stillgreen(&format!("{arguments} --json")).exits(0).json()["root"]
            .as_str()
            .unwrap())
    }

    pub(crate) fn token(&self, scope: &str) -> String {
        self.at_a_terminal(&format!("token create --scope {scope}"), "yes").line()
    }

    /// The process id that a check writes to a file in the home directory.
    pub(crate) fn pid_in(&self, name: &str) -> u32 {
        let read = || fs::read_to_string(self.outside(name)).ok()?.trim().parse().ok();
        eventually("the check has started", || read().is_some());
        read().unwrap()
    }

    /// Lets stamps settle, and has the cache note them, so that the cache is really relied on.
    pub(crate) fn settle(&self) -> &Self {
        std::thread::sleep(std::time::Duration::from_millis(60));
        self.stillgreen("status");
        self
    }
}
