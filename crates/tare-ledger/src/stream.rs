//! Reads a stream into one account for each client.

use std::collections::HashSet;

use anyhow::bail;
use indexmap::{IndexMap, IndexSet};
use serde::de::IgnoredAny;
use tare_stream::amount::LARGEST;
use tare_stream::{
    ClientRecord, Counts, Item, ItemKind, Load, Need, Owner, Posture, Reader, Record,
    RequestRecord, Server, Texts, Usage, Warning,
};

use crate::account::ONE_AT_A_TIME;
use crate::{Account, names_of};

/// A whole input, sorted by client and without its texts.
#[derive(Default)]
pub struct Stream {
    pub accounts: IndexMap<String, Account>,
    /// The warnings that name no client.
    pub warnings: IndexSet<Warning>,
    /// The records that NDJSON output repeats: all but items and frames.
    pub passed_on: Vec<Record>,
    /// The filters that it has been through.
    pub filters: HashSet<String>,
    /// Whether any record lay outside a `begin` and an `end`.
    pub partial: bool,
}

impl Stream {
    /// Reads to the end. A stream that was cut short, or that contradicts itself, is an error.
    pub fn read(reader: Reader, keep_text: &KeepText) -> anyhow::Result<Self> {
        Self::read_but(reader, keep_text, |_| Ok(false))
    }

    /// The same, without the records that `takes` takes for itself.
    pub fn read_but(
        mut reader: Reader,
        keep_text: &KeepText,
        mut takes: impl FnMut(&Record) -> anyhow::Result<bool>,
    ) -> anyhow::Result<Self> {
        let mut stream = Self::default();
        while let Some(record) = reader.next_record()? {
            if !takes(&record)? {
                stream.take(record, keep_text)?;
            }
        }
        stream.partial = reader.is_partial();
        for account in stream.accounts.values_mut() {
            account.warnings.extend(stream.warnings.iter().cloned());
            account.complete()?;
        }
        Ok(stream)
    }

    /// Whether it has any item of the user's, or a real request that shows there to be none.
    pub fn has_items(&self) -> bool {
        self.accounts.values().any(|it| !it.items.is_empty() || it.request.is_some())
    }

    /// Whether a client may be in the stream only because one is assumed where none is set up.
    pub fn may_be_assumed(&self, account: &Account) -> bool {
        self.accounts.len() == 1 && account.items.is_empty() && account.servers.is_empty()
    }

    /// The filter that finds servers, or else the one that lists all other items, if it was left
    /// out of the pipe. Nothing can be told of a stream that was written by hand.
    pub fn lacks_source(&self, of_servers: bool) -> Option<&'static str> {
        let [wanted, other] = match of_servers {
            true => ["mcp-capture", "agent-listing"],
            false => ["agent-listing", "mcp-capture"],
        };
        let ran = |filter| self.filters.contains(filter);
        (!ran(wanted) && (ran(other) || ran("request-split"))).then_some(wanted)
    }

    /// Takes out what servers said when they failed. It may hold a secret that we did not know.
    pub fn withhold_what_servers_said(&mut self) {
        for server in self.accounts.values_mut().flat_map(|account| &mut account.servers) {
            server.reason = server.own_reason().map(Into::into);
        }
    }

    fn account(&mut self, id: &str) -> &mut Account {
        self.accounts.entry(id.to_owned()).or_insert_with(|| Account::new(id))
    }

    fn take(&mut self, mut record: Record, keep_text: &KeepText) -> anyhow::Result<()> {
        record.refuse_launch()?;
        match record.kind() {
            "begin" => {
                self.filters.extend(record.get::<String>("by")?);
                return Ok(());
            }
            "end" => return Ok(()),
            "total" | "cost" | "check" => {
                bail!("{}: this is verdict's own output; give it its input", record.place())
            }
            "client" => {
                let mut client: ClientRecord = record.view()?;
                let account = self.account(&client.client);
                account.is_trusted |= std::mem::take(&mut client.trust);
                account.joined |= set_once(&mut account.client, client, &record)?;
            }
            "posture" => {
                let posture: Posture = record.view()?;
                let account = self.account(&posture.client);
                account.joined |= set_once(&mut account.posture, posture, &record)?;
            }
            "request" => {
                let request: RequestRecord = record.view()?;
                refuse_huge(request.billed.iter(), &record)?;
                let account = self.account(&request.client);
                account.joined |= set_once(&mut account.request, request, &record)?;
            }
            "server" => {
                record.remove("text");
                let server: Server = record.view()?;
                refuse_huge(server.tokens.values().flat_map(|units| units.values()), &record)?;
                self.account(&server.client).servers.push(server);
            }
            // Several filters may read one broken file, and say the same of it.
            "warning" => self.warn(Warning { by: None, ..record.view()? }),
            "need" => {
                let need: Need = record.view()?;
                self.account(&need.client).needs.push(need);
            }
            "usage" => {
                let usage: Usage = record.view()?;
                self.account(&usage.client).usage.insert((usage.of, usage.name.clone()), usage);
            }
            kind if ItemKind::of(kind).is_some() => return self.take_item(record, keep_text),
            _ => self.take_unknown(&record),
        }
        self.passed_on.push(record);
        Ok(())
    }

    /// A later release may have kinds of item that this one cannot add up. They are no zero.
    fn take_unknown(&mut self, record: &Record) {
        let has = |field| matches!(record.get::<IgnoredAny>(field), Ok(Some(_)));
        let is_excluded = matches!(record.get("load"), Ok(Some(Load::Excluded)));
        if is_excluded || !["load", "tokens", "ranges"].into_iter().any(has) {
            return;
        }
        let message = format!(
            "records of the kind `{}` add load, and this release does not know that kind; \
             upgrade context-tare",
            record.kind()
        );
        let client = record.get("client").ok().flatten();
        self.warn(Warning { client, message, floor: true, ..Warning::default() });
    }

    fn warn(&mut self, warning: Warning) {
        match &warning.client {
            Some(client) => self.account(client).warnings.insert(warning),
            None => self.warnings.insert(warning),
        };
    }

    fn take_item(&mut self, mut record: Record, keep_text: &KeepText) -> anyhow::Result<()> {
        // No total needs the text, so one that cannot be read is no error.
        let texts = record.get::<Texts>("text").ok().flatten().unwrap_or_default();
        record.remove("text");
        let mut item: Item = record.view()?;
        let counts = item.tokens.values().chain(item.split.values()).flat_map(IndexMap::values);
        let highs = item.ranges.values().flat_map(IndexMap::values).map(|range| &range.high);
        refuse_huge(counts.chain(highs), &record)?;
        let account = self.account(&item.client);
        if let Some((server, text)) = item.server.as_ref().zip(texts.get("upfront"))
            && item.kind == ItemKind::Tool
            && !item.is_excluded()
        {
            account.repeats.see(server, &item, text);
        }
        item.definition = None;
        match keep_text.covers(&item) {
            true => item.text = texts,
            false => item.properties = Counts::new(),
        }
        match item.kind.owner() {
            Owner::User => account.items.push(item),
            Owner::Client => account.builtin.push(item),
            Owner::Conversation => account.messages.push(item),
        }
        Ok(())
    }
}

/// Fills `slot`, and says whether it held the same already.
fn set_once<T: PartialEq>(slot: &mut Option<T>, new: T, record: &Record) -> anyhow::Result<bool> {
    if slot.as_ref().is_some_and(|old| *old != new) {
        let (place, kind) = (record.place(), record.kind());
        bail!("{place}: this `{kind}` contradicts an earlier one of its client; {ONE_AT_A_TIME}");
    }
    Ok(slot.replace(new).is_some())
}

fn refuse_huge<'a>(
    mut counts: impl Iterator<Item = &'a u64>,
    record: &Record,
) -> anyhow::Result<()> {
    if counts.any(|count| *count > LARGEST) {
        bail!("{}: a count above a trillion cannot be right; run tok-count again", record.place());
    }
    Ok(())
}

/// The items whose text a report will show.
#[derive(Clone, Debug, Default)]
pub enum KeepText {
    /// None of them.
    #[default]
    None,
    /// Those that a user may mean by this name.
    Named(String),
    /// All of them.
    All,
}

impl KeepText {
    pub fn covers(&self, item: &Item) -> bool {
        // What the user typed is never shown, whoever wrote the stream.
        item.kind != ItemKind::Message
            && match self {
                Self::None => false,
                Self::Named(name) => names_of(item).any(|known| known == *name),
                Self::All => true,
            }
    }
}
