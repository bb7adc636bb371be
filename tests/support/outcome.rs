use std::process::{Command, Output};

use serde_json::Value;

/// How a command ended.
#[derive(Debug)]
pub(crate) struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub(crate) trait Run {
    fn run(&mut self) -> Outcome;
}

impl Run for Command {
    fn run(&mut self) -> Outcome {
        self.output().unwrap_or_else(|error| panic!("cannot start {self:?}: {error}")).into()
    }
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Outcome {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "expected {text:?} in {self}"
        );
        self
    }

    #[track_caller]
    pub(crate) fn never_says(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "expected no {text:?} in {self}"
        );
        self
    }

    /// The report for people has this status, and the exit code agrees.
    #[track_caller]
    pub(crate) fn is(self, status: &str) -> Self {
        let verdict = format!("{status}: ");
        assert!(
            self.stdout.lines().any(|line| line.starts_with(&verdict)),
            "expected {status} in {self}"
        );
        self.exits(i32::from(status != "passed"))
    }

    /// The command could not do its job, and said why.
    #[track_caller]
    pub(crate) fn refuses(self, cause: &str) -> Self {
        assert!(!cause.is_empty(), "any error would fit an empty cause");
        assert!(self.stderr.contains(cause), "expected the cause {cause:?} in {self}");
        self.exits(2)
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self}"))
    }

    /// The output of a command that must have succeeded.
    #[track_caller]
    pub(crate) fn line(self) -> String {
        self.exits(0).stdout.trim_end().to_owned()
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            f,
            "exit {:?}\n--- stdout\n{:.3000}\n--- stderr\n{:.3000}",
            self.code, self.stdout, self.stderr
        )
    }
}
