//! The `verdict` command.

fn main() -> std::process::ExitCode {
    tare_stream::exit::main(&verdict::COMMAND, |args| verdict::run(args, std::io::stdout().lock()))
}
