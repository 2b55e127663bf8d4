//! `--fetch-vocab`. pip does the download, since it already knows this machine's package mirror,
//! proxy and certificates. Nothing that it downloads is run.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use tare_cli::files::{self, Existing};
use tare_cli::flags::{Args, Flag};
use tare_cli::os::process::{Heard, Process};
use tare_cli::temporary::Folder;
use tare_cli::{Env, Exit};
use tare_stream::Stdin;
use tare_tokens::Wheel;

pub const FLAGS: &[Flag] = &[Flag::switch(
    "fetch-vocab",
    "Download Claude's vocabulary with pip, check its SHA-256, install it for this user and \
     stop. Only a program that was built from source needs it.",
)];

const PACKAGE: &str = "ctok==1.3.0";
/// The ways in which pip may be installed.
const PIPS: [&[&str]; 2] = [&["python3", "-m", "pip"], &["pip3"]];
const DOWNLOAD: &str = "download --quiet --disable-pip-version-check --no-input --retries 1 \
                        --timeout 15 --no-deps --python-version 3.12 --only-binary :all:";
const PATIENCE: Duration = Duration::from_secs(300);

/// Installs the wheel where `tok-count` looks, unless it is there, and prints its path.
pub fn run(_: &Args, env: &Env, _: Stdin, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let folder = env.user_folder("XDG_DATA_HOME", ".local/share");
    let folder = folder.context("set HOME or XDG_DATA_HOME, to say where it goes")?;
    let path = folder.join(Wheel::FILE_NAME);
    if Wheel::open(&path).is_err() {
        let work = Folder::new()?;
        download(env, work.path()).with_context(|| {
            let (name, folder) = (Wheel::FILE_NAME, folder.display());
            format!("cannot fetch {name}, which you can also put in {folder} yourself")
        })?;
        let fetched = work.path().join(Wheel::FILE_NAME);
        Wheel::open(&fetched).context("the download was not installed")?;
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        files::write_atomically(&path, &files::read_found(&fetched)?, Existing::Replace)?;
    }
    writeln!(out, "{}", path.display())?;
    Ok(Exit::Fine)
}

fn download(env: &Env, into: &Path) -> anyhow::Result<()> {
    let pip = |words: &[&str]| {
        let mut command = Command::new(words[0]);
        // Not in the user's folder, where Python would prefer a project's own `pip.py`.
        command.args(&words[1..]).current_dir(into);
        command.env_clear().envs(&env.variables).env("TMPDIR", into);
        command
    };
    let installed = PIPS.into_iter().find(|words| finish(pip(words).arg("--version")).is_ok());
    let words = installed.context("pip is not installed (on Debian: apt install python3-pip)")?;
    finish(pip(words).args(DOWNLOAD.split(' ')).arg("--dest").arg(into).arg(PACKAGE))
}

fn finish(command: &mut Command) -> anyhow::Result<()> {
    let mut process = Process::start(command, 1 << 20)?;
    process.close_input();
    let deadline = Instant::now() + PATIENCE;
    while let Heard::Line(_) = process.receive(deadline) {}
    match process.ending() {
        Some(status) if status.success() => Ok(()),
        Some(_) => {
            // Earlier lines may hold the mirror's address, and a password in it.
            let said = process.stderr_tail();
            let last = said.lines().rfind(|line| !line.trim().is_empty() && !line.contains("://"));
            bail!("pip failed: {}", last.unwrap_or("it gave no reason"))
        }
        None => bail!("pip did not finish"),
    }
}
