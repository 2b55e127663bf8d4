//! What a client's servers offer, as far as it changes the client's own load.

use indexmap::IndexMap;
use serde::Deserialize;
use tare_stream::{Item, Load, Record, Status};

/// A tally of the server records and items that came before the listing.
#[derive(Clone, Debug, Default)]
pub struct Offered {
    /// The tools that are sent and are not pinned to load up front.
    pub deferrable_tools: usize,
    /// Their names, as the model sees them.
    pub deferrable_names: Vec<String>,
    /// Each tool's name as it is served, and as the model sees it.
    pub tool_names: Vec<(String, String)>,
    /// The servers whose instructions are sent.
    pub instructions: usize,
    /// Whether any server has resources.
    pub resources: bool,
    /// The servers that answered, by name.
    pub servers: IndexMap<String, OfferedServer>,
}

/// What is sent of one server.
#[derive(Clone, Copy, Debug, Default)]
pub struct OfferedServer {
    /// How many of its tools are sent.
    pub tools: usize,
    /// Those of its tools that are not pinned to load up front.
    pub deferrable_tools: usize,
    /// Whether its instructions are sent.
    pub has_instructions: bool,
    /// Whether it offers resources.
    pub has_resources: bool,
}

/// The few fields that the tally needs, so that no text is parsed for it.
#[derive(Deserialize)]
struct Glance {
    #[serde(default)]
    name: String,
    server: Option<String>,
    status: Option<Status>,
    load: Option<Load>,
    sent_name: Option<String>,
    #[serde(default)]
    pinned: bool,
    #[serde(default)]
    offers: Vec<String>,
}

impl Offered {
    /// The kinds of record that it counts.
    pub const KINDS: [&str; 3] = ["server", "tool", "instructions"];

    /// Counts one record of this client.
    pub fn note(&mut self, record: &Record) -> anyhow::Result<()> {
        self.add(record.kind(), record.view()?);
        Ok(())
    }

    /// Counts a tool or instructions that no record before the listing has.
    pub fn note_item(&mut self, item: &Item) {
        let Item { name, server, load, sent_name, pinned, .. } = item.clone();
        let glance = Glance { name, server, status: None, load, sent_name, pinned, offers: vec![] };
        self.add(&tare_stream::word(&item.kind), glance);
    }

    fn add(&mut self, kind: &str, glance: Glance) {
        let Glance { name, server, status, load, sent_name, pinned, offers } = glance;
        if load == Some(Load::Excluded) || !status.is_none_or(has_answered) {
            return;
        }
        let server = self.servers.entry(server.unwrap_or_else(|| name.clone())).or_default();
        match kind {
            "server" => {
                server.has_resources = offers.iter().any(|offer| offer == "resources");
                self.resources |= server.has_resources;
            }
            "tool" => {
                server.tools += 1;
                self.tool_names.extend(sent_name.clone().map(|sent| (name, sent)));
                server.deferrable_tools += usize::from(!pinned);
                self.deferrable_tools += usize::from(!pinned);
                self.deferrable_names.extend(sent_name.filter(|_| !pinned));
            }
            _ => {
                server.has_instructions = true;
                self.instructions += 1;
            }
        }
    }
}

fn has_answered(status: Status) -> bool {
    matches!(status, Status::Measured | Status::Dynamic | Status::Incomplete)
}
