//! Writes for people: in colour on a terminal, and plain elsewhere.

use std::{error::Error as _, fmt::Display, io::Write, time::Duration};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use stillgreen_ledger::Error;
use stillgreen_protocol::{Status, printable_output};

/// Prints a line on standard output. A reader that has gone away, as `head` does, is no error.
macro_rules! say {
    ($($text:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(anstream::stdout(), $($text)*);
    }};
}

/// Prints a line on standard error.
macro_rules! note {
    ($($text:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(anstream::stderr(), $($text)*);
    }};
}

fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub(super) fn bold(text: impl Display) -> String {
    paint(Style::new().bold(), text)
}

pub(super) fn dim(text: impl Display) -> String {
    paint(Style::new().dimmed(), text)
}

pub(super) fn in_colour_of(status: Status, text: impl Display) -> String {
    let colour = match status {
        Status::Passed => AnsiColor::Green,
        Status::Failed => AnsiColor::Red,
        Status::Blocked => AnsiColor::Magenta,
        Status::Partial | Status::Stale | Status::NotRun => AnsiColor::Yellow,
    };
    paint(colour.on_default().bold(), text)
}

pub(super) fn complain(error: &Error) {
    note!(
        "{} {}",
        in_colour_of(Status::Failed, "error:"),
        printable_output(error.message.as_bytes())
    );
    if let Some(hint) = &error.hint {
        note!("{} {}", bold("next:"), printable_output(hint.to_string().as_bytes()));
    }
    let causes = std::iter::successors(error.source(), |cause| (*cause).source());
    causes.for_each(|cause| tracing::debug!("caused by: {cause:?}"));
}

/// Writes output that is the point of the command, so a full disk must not pass unnoticed.
pub(super) fn emit(bytes: &[u8]) -> std::io::Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

pub(super) const READING: &str = "Reading the worktree";

pub(super) fn with_progress<T>(doing: &'static str, work: impl FnOnce() -> T) -> T {
    let _shown = progress(doing);
    work()
}

/// Shown on a terminal only, and only once the work has taken a second.
pub(super) fn progress(doing: &'static str) -> ProgressBar {
    let show = move |state: &indicatif::ProgressState, line: &mut dyn std::fmt::Write| {
        let _ = match (state.elapsed().as_secs(), state.len()) {
            (0, _) => Ok(()),
            (seconds, None) => write!(line, "{doing}… {seconds}s"),
            (_, Some(_)) => {
                let bar = "█".repeat((state.fraction() * 30.0) as usize);
                write!(line, "{doing} {bar:░<30} {:.0}%", state.fraction() * 100.0)
            }
        };
    };
    let style =
        ProgressStyle::with_template("{line}").expect("a valid template").with_key("line", show);
    let bar =
        ProgressBar::no_length().with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    bar
}
