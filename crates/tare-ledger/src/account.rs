//! All that a stream says of one client.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use anyhow::bail;
use indexmap::{IndexMap, IndexSet};
use tare_stream::{
    ClientRecord, Evidence, Item, ItemKind, Mode, Need, Needed, Posture, RequestRecord, Server,
    Status, Unit, Usage, Used, Warning, known_client,
};
use tare_tokens::models;

use crate::allowance::keys;
use crate::repeats::Repeats;
use crate::{Allowance, describe};

/// One client's records.
#[derive(Default)]
pub struct Account {
    pub id: String,
    pub client: Option<ClientRecord>,
    /// Whether `--trust` was given, on which joined streams may differ.
    pub is_trusted: bool,
    pub posture: Option<Posture>,
    pub servers: Vec<Server>,
    /// What the user added. An item has its text only if the report is to show it.
    pub items: Vec<Item>,
    /// The client's own load.
    pub builtin: Vec<Item>,
    /// The conversation of a real request.
    pub messages: Vec<Item>,
    /// Set if the items come from a real request, and not from a prediction.
    pub request: Option<RequestRecord>,
    /// The unit that suits the model, if the stream was counted in it.
    unit_of_model: Option<Unit>,
    /// Its own, and those that concern every client.
    pub warnings: IndexSet<Warning>,
    pub usage: HashMap<(Used, Option<String>), Usage>,
    pub needs: Vec<Need>,
    pub repeats: Repeats,
    /// What could not be measured, and a change is known to have left alone: a server by its name,
    /// and a warning by its message. Only `--against` can tell.
    pub untouched: HashSet<String>,
    /// Filled on the first call of [`Self::places_of`].
    by_allowance_key: OnceLock<HashMap<String, Vec<usize>>>,
    /// Whether more than one stream speaks of it.
    pub(crate) joined: bool,
}

impl Account {
    pub(crate) fn new(id: &str) -> Self {
        Self { id: id.to_owned(), ..Self::default() }
    }

    pub fn title(&self) -> &str {
        known_client(&self.id).map_or(&self.id, |client| client.title)
    }

    /// The unit in which the client's users pay, and its window is measured.
    pub fn own_unit(&self) -> Unit {
        self.unit_of_model.unwrap_or_else(|| self.unit_without_model())
    }

    /// The client's usual unit. A budget of revision 1 is in it, whatever the model.
    pub fn unit_without_model(&self) -> Unit {
        known_client(&self.id).map_or(Unit::O200k, |client| client.unit)
    }

    /// The release whose own load is counted: the one in use, or else the newest on record.
    pub fn release(&self) -> Option<&str> {
        self.version().or(self.newest_on_record())
    }

    /// Whether something that names this `client`, or none, is meant for this one.
    pub fn is_meant(&self, client: &Option<String>) -> bool {
        client.as_ref().is_none_or(|id| *id == self.id)
    }

    pub fn mode(&self) -> Option<Mode> {
        self.posture.as_ref().map(|posture| posture.mode)
    }

    pub fn newest_on_record(&self) -> Option<&str> {
        self.client.as_ref()?.newest_on_record.as_deref()
    }

    /// Whether `--server`, `--skip` or `--scope` kept something out of the stream.
    pub fn is_narrowed(&self) -> bool {
        self.warnings.iter().any(|it| !it.left_out.is_empty() || !it.left_out_scopes.is_empty())
    }

    pub fn version(&self) -> Option<&str> {
        self.client.as_ref()?.version.as_deref()
    }

    pub fn model(&self) -> Option<&str> {
        let resolved = self.posture.as_ref().and_then(|posture| posture.model.as_deref());
        let configured = resolved.or_else(|| self.client.as_ref()?.model.as_deref());
        configured.or_else(|| self.request.as_ref()?.model.as_deref())
    }

    pub fn context_window(&self) -> Option<u64> {
        let resolved = self.posture.as_ref().and_then(|posture| posture.context_window);
        resolved.or_else(|| self.client.as_ref()?.context_window).filter(|window| *window > 0)
    }

    /// The requests in the client's transcripts, if those were read.
    pub fn requests(&self) -> Option<&Usage> {
        self.usage.get(&(Used::Requests, None))
    }

    /// How often an item was called on, if the transcripts were read and it can be called on.
    pub fn uses_of(&self, item: &Item) -> Option<u64> {
        self.requests()?;
        let calls_of = |of| self.usage.values().filter(|it| it.of == of).map(|it| it.count).sum();
        let of = match (Evidence::sort_of(item)?, item.kind, &*item.name) {
            // A call of these tools is on record under the agent or skill that it named.
            (Needed::Tool, ItemKind::Builtin, "Agent" | "Task") => {
                return Some(calls_of(Used::Agent));
            }
            (Needed::Tool, ItemKind::Builtin, "Skill") => return Some(calls_of(Used::Skill)),
            (Needed::Tool, ..) => Used::Tool,
            (Needed::Agent, ..) => Used::Agent,
            (Needed::Skill, ..) => Used::Skill,
            _ => return None,
        };
        let usage = |name: &str| self.usage.get(&(of, Some(name.to_owned())));
        Some(Evidence::call_names(item).filter_map(usage).map(|usage| usage.count).sum())
    }

    /// The user's items that the client does not drop.
    pub fn sent(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| !item.is_excluded())
    }

    /// Where among the items that are sent are those that an allowance is for. It is `None` if
    /// there is no such item, sent or not.
    pub(crate) fn places_of(&self, allowance: &Allowance) -> Option<&Vec<usize>> {
        let index = self.by_allowance_key.get_or_init(|| {
            let all = self.items.iter().flat_map(keys);
            let mut index: HashMap<_, _> = all.map(|key| (key, Vec::new())).collect();
            for (at, item) in self.sent().enumerate() {
                keys(item).for_each(|key| index.entry(key).or_default().push(at));
            }
            index
        });
        index.get(allowance.key())
    }

    /// Works out what needs all of the records. Call it once, after the last.
    pub(crate) fn complete(&mut self) -> anyhow::Result<()> {
        // A stream that an earlier release saved has no counts in a newer unit.
        let unit = models::unit(self.model(), self.unit_without_model());
        let lacks = |counts: &IndexMap<String, u64>| {
            !counts.contains_key(unit.name())
                && counts.contains_key(self.unit_without_model().name())
        };
        let is_lacking = self.sent().flat_map(|item| item.tokens.values()).any(lacks);
        self.unit_of_model = Some(unit).filter(|_| !is_lacking);
        if self.joined { self.refuse_overlap() } else { Ok(()) }
    }

    /// Streams may be joined if they hold different things, such as servers and agents. If they
    /// overlap, their sum is nobody's total.
    fn refuse_overlap(&self) -> anyhow::Result<()> {
        let started = self.servers.iter().filter(|server| server.status != Status::Disabled);
        let servers = started.map(|server| format!("server {}", server.name));
        let own = self.builtin.iter().filter(|item| !item.is_excluded());
        let items = self.sent().chain(own).map(describe);
        let mut seen = HashSet::new();
        match servers.chain(items).find(|name| !seen.insert(name.clone())) {
            Some(name) => bail!("{name} of {} is in two streams; {ONE_AT_A_TIME}", self.id),
            None => Ok(()),
        }
    }
}

pub(crate) const ONE_AT_A_TIME: &str = "give verdict one stream of a client at a time";
