use std::io::Write;

/// It leaves the C library's `malloc` alone, since preloaded libraries free what that has allocated.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    // A parent may have had SIGCHLD ignored, and then no child's exit status could be had.
    let _ = signal_hook::flag::register(signal_hook::consts::SIGCHLD, std::sync::Arc::default());
    let code = stillgreen_gateway::cli::main();
    let _ = std::io::stdout().flush();
    // With no exit handlers: the allocator's would spend time on memory that is about to go anyway.
    signal_hook::low_level::exit(code);
}
