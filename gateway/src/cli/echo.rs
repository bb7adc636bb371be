//! Shows checks while they run.

use std::{
    io::Write,
    sync::{Arc, atomic::AtomicBool},
};

use indicatif::ProgressBar;
use parking_lot::Mutex;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use stillgreen_ledger::{Job, Result};
use stillgreen_protocol::{Status, Stream, printable, printable_output};
use stillgreen_runner::{Listener, Runner};
use stillgreen_worktree::RepoPath;

use super::{
    Context,
    terminal::{READING, bold, dim, in_colour_of, progress},
};

/// Runs `work` with jobs shown on the terminal. Ctrl-C cancels the job; a second one exits at once.
pub(super) fn with_runner<T>(
    context: &Context,
    work: impl FnOnce(&Runner) -> Result<T>,
) -> Result<T> {
    let stop = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register_conditional_shutdown(SIGINT, 2, Arc::clone(&stop))?;
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, Arc::clone(&stop))?;
    }
    let listener = Echo { json: context.json, waiting: Mutex::new(Some(progress(READING))) };
    work(&Runner { home: &context.home, listener: &listener, stop: &stop })
}

struct Echo {
    json: bool,
    /// Shown while no job runs.
    waiting: Mutex<Option<ProgressBar>>,
}

impl Listener for Echo {
    fn started(&self, job: &Job) {
        self.waiting.lock().take();
        let name = job.check_name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
        note!("{}", bold(format!("» {name}{}", printable(&job.command))));
    }

    fn output(&self, stream: Stream, bytes: &[u8]) {
        let text = printable_output(bytes);
        let _ = match stream {
            Stream::Stdout if !self.json => std::io::stdout().write_all(text.as_bytes()),
            _ => std::io::stderr().write_all(text.as_bytes()),
        };
    }

    fn exited(&self) {
        *self.waiting.lock() = Some(progress(READING));
    }

    fn disturbed(&self, path: &RepoPath) {
        note!(
            "{} {path} changed, so this job will not count",
            in_colour_of(Status::Stale, "stale:")
        );
    }

    fn notice(&self, text: &str) {
        let print = || note!("{}", dim(format!("» {}", printable(text))));
        self.waiting.lock().as_ref().map_or_else(print, |bar| bar.suspend(print));
    }
}
