//! Works out which servers to measure, and for which clients.

mod group;
mod saved_list;
mod saved_stream;
pub mod selection;
pub mod stand_in;
mod upstream;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use anyhow::{Context as _, bail, ensure};
use tare_cli::files;
use tare_clients::Options;
use tare_setup::{Client, Launch, Program};
use tare_stream::{Stdin, UNKNOWN_CLIENT, Writer};

use crate::flags::CommandLine;
use group::unnamed;
pub use group::{ClientServers, Target, the_servers};
use upstream::Upstream;

/// The groups so far.
struct AllServers<'a> {
    options: &'a Options,
    all: Vec<ClientServers>,
}

impl AllServers<'_> {
    fn of(&mut self, client: &'static Client) -> anyhow::Result<&mut ClientServers> {
        let found = self.all.iter().position(|group| group.setup.context().client.id == client.id);
        let index = found.unwrap_or(self.all.len());
        if found.is_none() {
            self.all.push(ClientServers::new(self.options.open(client)?));
        }
        Ok(&mut self.all[index])
    }
}

/// Every server to measure. Records from stdin, other than `launch`, are passed on to `out`.
pub fn gather(
    command_line: &CommandLine,
    stdin: &Stdin,
    out: &mut Writer<impl Write>,
) -> anyhow::Result<Vec<ClientServers>> {
    let options = &command_line.options;
    let Upstream { groups, launches, was_captured } = if command_line.flags.reads_stdin {
        Upstream::read(options, stdin, out)?
    } else {
        Upstream::default()
    };
    let client = match &groups[..] {
        [only] => only.setup.context().client,
        _ => options.client.unwrap_or(tare_clients::unknown()),
    };
    let mut groups = AllServers { options, all: groups };
    if !(command_line.flags.names_servers() || was_captured) && launches.is_empty() {
        add_configured(&mut groups)?;
    }
    let is_for_several = options.clients.len() > 1 && command_line.flags.names_servers();
    ensure!(
        !(is_for_several && command_line.flags.saved.contains(&"-".into())),
        "--from - can be read for only one --client; save it to a file first"
    );
    for &client in if is_for_several { &options.clients } else { std::slice::from_ref(&client) } {
        for file in &command_line.flags.configs {
            let owner = Some(tare_clients::owner_of(file))
                .filter(|it| it.id != UNKNOWN_CLIENT && !is_for_several);
            add_config(groups.of(options.client.or(owner).unwrap_or(client))?, file)?;
        }
        add_given(command_line, stdin, client, &mut groups)?;
    }
    for record in &launches {
        let group = groups.of(upstream::client_of(record)?.unwrap_or(client))?;
        group.add(upstream::entry_of(record, group.setup.context())?);
    }
    Ok(groups.all)
}

fn add_configured(groups: &mut AllServers) -> anyhow::Result<()> {
    if groups.all.is_empty() {
        groups.all.extend(groups.options.setups()?.into_iter().map(ClientServers::new));
    }
    for group in &mut groups.all {
        group.add_entries(group.setup.servers());
    }
    Ok(())
}

fn add_config(group: &mut ClientServers, file: &Path) -> anyhow::Result<()> {
    let found = file.metadata().with_context(|| format!("cannot read {}", file.display()))?;
    ensure!(!found.is_dir(), "--config takes a file, and {} is a folder", file.display());
    group.add_entries(group.setup.servers_in(file));
    Ok(())
}

/// The servers of `--from`, `--url` and the command, which are those that `--name` can name.
fn add_given(
    command_line: &CommandLine,
    stdin: &Stdin,
    client: &'static Client,
    groups: &mut AllServers,
) -> anyhow::Result<()> {
    let mut given = Vec::new();
    for file in &command_line.flags.saved {
        given.extend(read_saved(file, stdin, groups.of(client)?)?);
    }
    if let Some(remote) = &command_line.flags.remote {
        given.push(unnamed(Launch::Remote(remote.clone())).into());
    }
    if let Some((command, args)) = command_line.flags.command.clone() {
        // It was typed here, so its paths are from here whatever --project says.
        let cwd = command_line.asking.env.working_folder()?.to_owned();
        let program = Program { command, args, env: BTreeMap::new(), inherits: None, cwd };
        given.push(unnamed(Launch::Stdio(program)).into());
    }
    match (&command_line.flags.name, &mut given[..]) {
        (None, _) => {}
        (Some(name), [only]) => only.entry.name.clone_from(name),
        (Some(_), all) => bail!(
            "--name names the one server of --url, --from or a command, and there are {}; to \
             pick a configured server use --server",
            all.len()
        ),
    }
    for target in given {
        groups.of(client)?.add(target);
    }
    Ok(())
}

fn read_saved(
    file: &Path,
    stdin: &Stdin,
    group: &mut ClientServers,
) -> anyhow::Result<Vec<Target>> {
    let (file, bytes) = match file.to_str() {
        Some("-") => (Path::new("stdin"), files::read_whole(stdin.clone(), 0)),
        _ => (file, files::read_named(file)),
    };
    let bytes = bytes.with_context(|| format!("cannot read {}", file.display()))?;
    if saved_stream::is_one(&bytes) {
        let saved = saved_stream::read(file, bytes, group.setup.context())?;
        group.warnings.extend(saved.gaps);
        Ok(saved.targets)
    } else {
        Ok(vec![saved_list::read(file, bytes)?])
    }
}
