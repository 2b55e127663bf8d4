//! What a command line adds to the client's own files: `--agent`, `--headless`, `--try` and
//! `--plugin-dir`.

use std::path::PathBuf;

use anyhow::{bail, ensure};
use tare_setup::{Client, Context};
use tare_stream::ClientRecord;

use super::ClientFlags;

/// The largest file of `--try`. Ten thousand deny rules take a tenth of this.
const MAX_TRY_BYTES: u64 = 4 << 20;

/// The flags that stand for flags of the client's own.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Additions {
    pub agent: Option<String>,
    pub headless: bool,
    pub try_files: Vec<PathBuf>,
    pub plugin_dirs: Vec<PathBuf>,
}

impl Additions {
    /// `real` makes a path whole, so that later filters find it from any folder.
    pub fn new(flags: &ClientFlags, real: impl Fn(PathBuf) -> PathBuf) -> anyhow::Result<Self> {
        let mut additions =
            Self { agent: flags.agent.clone(), headless: flags.headless, ..Self::default() };
        for given in &flags.try_files {
            let file = real(given.clone());
            ensure!(file.exists(), "--try: there is no file {}", given.display());
            ensure!(
                file.is_file(),
                "--try: {} is not a regular file; it is read more than once, so save it to a file first",
                given.display()
            );
            ensure!(
                file.metadata().is_ok_and(|found| found.len() <= MAX_TRY_BYTES),
                "--try: {} is larger than the limit of {} MiB; is it a file of settings?",
                given.display(),
                MAX_TRY_BYTES >> 20
            );
            additions.try_files.push(file);
        }
        for given in &flags.plugin_dirs {
            let folder = real(given.clone());
            ensure!(folder.is_dir(), "--plugin-dir: {} is not a folder", given.display());
            additions.plugin_dirs.push(folder);
        }
        Ok(additions)
    }

    /// Those that are for `client` when it is measured along with others. A file of settings is
    /// in one client's terms, so it goes to the first client that reads its format.
    pub fn for_client(&self, client: &Client, measured: &[&Client]) -> Self {
        let is_for_it = |file: &&PathBuf| {
            let first = measured.iter().find(|other| other.can_try(file));
            first.is_some_and(|first| first.id == client.id)
        };
        Self {
            agent: self.agent.clone(),
            headless: self.headless,
            try_files: self.try_files.iter().filter(is_for_it).cloned().collect(),
            plugin_dirs: if client.takes_plugin_dirs {
                self.plugin_dirs.clone()
            } else {
                Vec::new()
            },
        }
    }

    /// Refuses a file or folder that none of the clients would look at.
    pub fn check_used_by(&self, measured: &[&Client]) -> anyhow::Result<()> {
        let titles = Vec::from_iter(measured.iter().map(|client| client.title)).join(" or ");
        let is_idle = |file: &&PathBuf| !measured.iter().any(|client| client.can_try(file));
        if let Some(file) = self.try_files.iter().find(is_idle) {
            bail!(
                "--try: {} is not in a format in which {titles} keeps its settings; name the \
                 file's client with --client. A name that ends in .toml is read as TOML, and any \
                 other as JSON",
                file.display()
            );
        }
        ensure!(
            self.agent.is_none() || measured.iter().all(|client| client.takes_agent),
            "--agent applies only to Claude Code; give --client claude-code"
        );
        ensure!(
            self.plugin_dirs.is_empty() || measured.iter().any(|client| client.takes_plugin_dirs),
            "--plugin-dir does not apply to {titles}; name the plugin's client with --client"
        );
        Ok(())
    }

    /// Those of a stream's record. Ours must agree, unless the record was written by hand.
    pub fn adopt(&self, client: &Client, record: &ClientRecord) -> anyhow::Result<Self> {
        let paths = |said: &[String]| said.iter().map(PathBuf::from).collect();
        let said = Self {
            agent: record.agent.clone(),
            headless: record.headless,
            try_files: paths(&record.try_files),
            plugin_dirs: paths(&record.plugin_dirs),
        };
        let ours = self.for_client(client, &[client]);
        if record.project.is_none() && said == Self::default() {
            return Ok(ours);
        }
        let is_new = |ours: &[PathBuf], said: &[PathBuf]| ours.iter().any(|it| !said.contains(it));
        for (flag, is_late) in [
            ("--agent", ours.agent.is_some() && ours.agent != said.agent),
            ("--headless", ours.headless && !said.headless),
            ("--plugin-dir", is_new(&ours.plugin_dirs, &said.plugin_dirs)),
        ] {
            ensure!(!is_late, "{}", too_late(flag));
        }
        Ok(said)
    }
}

/// A file of `--try` that was not applied would look like settings that change nothing.
pub(super) fn check_applied(cx: &Context) -> anyhow::Result<()> {
    let is_tried = |path: &String| cx.try_files.iter().any(|file| file == path);
    let mut faults = cx.settings_faults.iter().filter(|fault| fault.floor);
    match faults.find(|fault| fault.path.as_ref().is_some_and(is_tried)) {
        Some(fault) => bail!("--try: {}", fault.message),
        None => Ok(()),
    }
}

/// The error for a flag that would have changed the items that are already in the stream.
pub(super) fn too_late(flag: &str) -> String {
    format!(
        "{flag} comes too late for this stream, which was made without it; give it to the first filter"
    )
}
