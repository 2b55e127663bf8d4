//! `--stand-in`: a saved list that is counted in place of a server that cannot be reached.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context as _, bail, ensure};
use tare_cli::files;
use tare_setup::{Context, Disposition};
use tare_stream::{js, json};

use super::group::{ClientServers, the_servers};
use super::{saved_list, saved_stream};
use crate::capture::Capture;

/// The value of one `--stand-in`.
#[derive(Clone)]
pub struct StandIn {
    pub server: String,
    pub file: PathBuf,
}

impl FromStr for StandIn {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('=') {
            Some((server, file)) if !server.is_empty() && !file.is_empty() => {
                Ok(Self { server: server.to_owned(), file: file.into() })
            }
            _ => Err("it takes SERVER=FILE, such as tickets=tickets.json"),
        }
    }
}

/// Gives each named server its saved list. A name that no server has is an error, unless this
/// run is `one_of_several`: a server may exist in only one of the set-ups that are compared.
pub fn apply(
    all: &[StandIn],
    groups: &mut [ClientServers],
    one_of_several: bool,
) -> anyhow::Result<()> {
    for (index, StandIn { server, file }) in all.iter().enumerate() {
        let is_repeated = all[..index].iter().any(|earlier| earlier.server == *server);
        ensure!(!is_repeated, "--stand-in names {server} twice; give one file for it");
        let bytes = files::read_named(file)
            .with_context(|| format!("--stand-in {server}: cannot read {}", file.display()))?;
        let mut is_used = false;
        for ClientServers { setup, targets, .. } in &mut *groups {
            let Some(target) = targets.iter_mut().find(|it| it.entry.name == *server) else {
                continue;
            };
            is_used = true;
            if !matches!(target.entry.plan, Disposition::Disabled(_)) {
                let capture = read(server, file, bytes.clone(), setup.context());
                target.saved = Some(capture.with_context(|| format!("--stand-in {server}"))?);
                target.stand_in = Some(file.clone());
            }
        }
        if !is_used {
            let message = format!("--stand-in {server} names no server; {}", the_servers(groups));
            match groups.first_mut().filter(|_| one_of_several) {
                Some(first) => first.warnings.push(first.setup.context().warning(message)),
                None => bail!(message),
            }
        }
    }
    Ok(())
}

/// The server's whole list. Anything less would let a budget pass on a part of it.
fn read(server: &str, file: &Path, bytes: Vec<u8>, cx: &Context) -> anyhow::Result<Capture> {
    let mut targets = if saved_stream::is_one(&bytes) {
        saved_stream::read(file, bytes, cx)?.targets
    } else {
        vec![saved_list::read(file, bytes)?]
    };
    if targets.len() > 1 {
        targets.retain(|target| target.entry.name == server);
    }
    let file = file.display();
    ensure!(targets.len() < 2, "{file} holds several lists for {server}; save it for one client");
    let capture = targets.pop().and_then(|target| target.saved);
    let mut capture = capture.with_context(|| format!("{file} holds no list for {server}"))?;
    let Some(tools) = capture.tools.as_ref().filter(|_| capture.status.is_known()) else {
        let why = capture.reason.map(|reason| reason.summary()).unwrap_or_default();
        bail!("{file} does not hold a whole list: {why}");
    };
    for (index, definition) in tools.definitions().iter().enumerate() {
        if let Err(error) = js::parse(definition) {
            bail!("{file}: tool {} cannot be read: {}", index + 1, json::describe(&error));
        }
    }
    capture.note("it was not asked; the list given with --stand-in is counted in its place");
    Ok(capture)
}
