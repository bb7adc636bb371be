use std::io::Write;

fn main() {
    let code = stillgreen_gateway::cli::main();
    let _ = std::io::stdout().flush();
    // With no exit handlers: the allocator's would spend time on memory that is about to go anyway.
    signal_hook::low_level::exit(code);
}
