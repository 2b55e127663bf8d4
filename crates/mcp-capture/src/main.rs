//! The `mcp-capture` command.

fn main() -> std::process::ExitCode {
    mcp_capture::FILTER.main()
}
