//! Runs git and the user's build commands to their end.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail};
use tare_cli::Env;
use tare_cli::os::process::{Process, Unfinished};

const PATIENCE: Duration = Duration::from_secs(30 * 60);
const MOST_BYTES: usize = 256 << 20;

/// A program that will start in `folder`, with these variables and no others.
pub fn command(program: impl AsRef<OsStr>, folder: &Path, env: &Env) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).env_clear().envs(&env.variables);
    command
}

/// What it printed, without the last line feed. If it fails, the error is the end of its stderr.
pub fn output(command: &mut Command) -> anyhow::Result<String> {
    let mut process = Process::start(command, MOST_BYTES)
        .with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let deadline = Instant::now() + PATIENCE;
    let mut printed = process.output(MOST_BYTES, deadline).map_err(|why| match why {
        Unfinished::TooLong => anyhow!("it printed over {} MiB", MOST_BYTES >> 20),
        Unfinished::Late => anyhow!("it took over {} minutes", PATIENCE.as_secs() / 60),
    })?;
    let status = process.ending_by(deadline).context("it did not end")?;
    if !status.success() {
        let said = process.stderr_tail();
        bail!("{}", said.trim().lines().last().map_or(status.to_string(), str::to_owned));
    }
    printed.pop_if(|last| *last == b'\n');
    Ok(String::from_utf8_lossy(&printed).into_owned())
}
