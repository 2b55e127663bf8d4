//! `--try FILE`: measures the set-up with the file and without it, and reports the difference.

use std::io::Write;

use tare_cli::flags::Args;
use tare_cli::{Env, Exit};
use tare_stream::Stdin;
use verdict::Job;

use crate::Measurement;

/// Whether the command line asks for both sides. With a baseline, that is the other side. A stream
/// on standard input and a saved request were made with their own settings.
pub fn is_asked(args: &Args) -> bool {
    let has_one_side = ["baseline", "last", "request"].into_iter().any(|flag| args.has(flag));
    args.has("try") && !has_one_side && args.operands.is_empty()
}

pub fn run(args: &Args, env: &Env, stdin: Stdin, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let job = Job::without_baseline_file(&args.for_command(&verdict::COMMAND), env)?;
    let with = Measurement::for_job(&job, args, env, stdin)?.repeatable()?;
    let mut without = with.again();
    without.client.try_files.clear();
    // This side first, so that a mistake in the file is found at once.
    let after = with.stream()?;
    job.judge(after, Some(without.stream()?), out)
}
