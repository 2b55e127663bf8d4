//! The stream on standard input.

use std::io::Write;

use anyhow::{anyhow, bail};
use serde_json::{Map, Value};
use tare_cli::wording::nearest;
use tare_clients::Options;
use tare_setup::{Client, Context, Launch, ServerEntry};
use tare_stream::{ClientRecord, Input, Reader, Record, Server, Stdin, Writer};

use super::group::{ClientServers, unnamed};
use crate::flags::COMMAND;

#[derive(Default)]
pub struct Upstream {
    /// The clients that earlier stages resolved.
    pub groups: Vec<ClientServers>,
    pub launches: Vec<Record>,
    /// Whether an earlier stage was `mcp-capture`, so that servers would be counted twice.
    pub was_captured: bool,
}

impl Upstream {
    /// Reads it all, and passes on every record but `launch`, which may hold secrets.
    pub fn read(
        options: &Options,
        stdin: &Stdin,
        out: &mut Writer<impl Write>,
    ) -> anyhow::Result<Self> {
        let mut upstream = Self::default();
        let mut reader = Reader::new(vec![Input::Stdin(stdin.clone())]);
        while let Some(record) = reader.next_for(out)? {
            match record.kind() {
                "launch" => {
                    upstream.launches.push(record);
                    continue;
                }
                "begin" => upstream.was_captured |= record.is_by(COMMAND.name)?,
                "client" => upstream.adopt(options, &record.view()?)?,
                "server" => {
                    let Server { client, name, .. } = record.view()?;
                    if let Some(group) = upstream.group(&client) {
                        group.names.insert(name);
                    }
                }
                // Passed on, it would be a server that is not measured, and its secrets in the stream.
                kind if is_misspelt_launch(kind) => {
                    bail!("{}: unknown kind `{kind}`; did you mean `launch`?", record.place())
                }
                _ => {}
            }
            out.write(&record)?;
        }
        Ok(upstream)
    }

    fn adopt(&mut self, options: &Options, record: &ClientRecord) -> anyhow::Result<()> {
        // Trust that comes in a stream never starts a program.
        let setup = options.adopt(&ClientRecord { trust: false, ..record.clone() })?;
        if setup.context().client.id == record.client && self.group(&record.client).is_none() {
            self.groups.push(ClientServers { in_stream: true, ..ClientServers::new(setup) });
        }
        Ok(())
    }

    fn group(&mut self, client: &str) -> Option<&mut ClientServers> {
        self.groups.iter_mut().find(|group| group.setup.context().client.id == client)
    }
}

fn is_misspelt_launch(kind: &str) -> bool {
    nearest(&kind.to_lowercase(), ["launch"]).is_some()
}

/// The client that a `launch` record names, if it names one.
pub fn client_of(record: &Record) -> anyhow::Result<Option<&'static Client>> {
    let find = |id: String| {
        tare_clients::by_id(&id).ok_or_else(|| anyhow!("{}: unknown client {id}", record.place()))
    };
    record.get("client")?.map(find).transpose()
}

/// The server that a `launch` record describes.
pub fn entry_of(record: &Record, cx: &Context) -> anyhow::Result<ServerEntry> {
    let settings: Map<String, Value> = record.view()?;
    let launch = Launch::from_entry(&settings, &cx.project)
        .map_err(|why| anyhow!("{}: bad `launch` record: {why}", record.place()))?;
    let entry = unnamed(launch);
    let name = record.get::<String>("name")?.filter(|name| !name.is_empty());
    Ok(ServerEntry { name: name.unwrap_or(entry.name), ..entry }
        .with_settings(cx.client, settings.into()))
}
