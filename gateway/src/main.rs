//! The entry point of the `stillgreen` program.

use std::{io, process::ExitCode, sync::Arc};

use signal_hook::consts::SIGCHLD;
use stillgreen_runner::supervisor;
use tracing_subscriber::{
    filter::{Targets, filter_fn},
    prelude::*,
};

/// It leaves the C library's `malloc` alone, since preloaded libraries free what that has
/// allocated.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // A parent may have had SIGCHLD ignored, and then no child's exit status could be had.
    let _ = signal_hook::flag::register(SIGCHLD, Arc::default());
    let arguments: Vec<_> = std::env::args_os().collect();
    if arguments.first().is_some_and(|name| name == supervisor::NAME) {
        return supervisor::main(&arguments[1..]).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    start_logging();
    stillgreen_gateway::cli::main(arguments)
}

/// A mistake in the variable must not stop a hook, so it is only pointed out.
fn start_logging() {
    let Some(filter) = stillgreen_ledger::variable("STILLGREEN_LOG") else { return };
    match filter.to_string_lossy().parse::<Targets>() {
        Ok(targets) => {
            // Other crates may log addresses and headers.
            let ours = filter_fn(|event| event.target().starts_with("stillgreen"));
            let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr);
            tracing_subscriber::registry().with(lines).with(targets).with(ours).init();
        }
        Err(error) => eprintln!("STILLGREEN_LOG is ignored: {error}; set it to info or debug"),
    }
}
