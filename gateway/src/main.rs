fn main() -> std::process::ExitCode {
    stillgreen_gateway::cli::main()
}
