//! The `session-split` command.

fn main() -> std::process::ExitCode {
    session_split::FILTER.main()
}
