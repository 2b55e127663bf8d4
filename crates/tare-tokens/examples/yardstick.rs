//! For `scripts/bench`: the least that a program on tiktoken-rs can do to count a file.

use std::io::Write;

fn main() -> std::io::Result<()> {
    let text = std::fs::read_to_string(std::env::args_os().nth(1).unwrap_or_default())?;
    // The singleton is never dropped, which spares it the time that freeing its tables takes.
    let count = tiktoken_rs::o200k_base_singleton().count_ordinary(&text);
    writeln!(std::io::stdout(), "{count}")
}
