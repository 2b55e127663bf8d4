//! One client's ledger, sorted for finding cuts, and the cut for each thing in it.

use std::borrow::Cow;
use std::collections::HashSet;

use indexmap::IndexMap;
use serde_json::json;
use tare_ledger::{Costs, Ledger, Row, Which, converted, count, is_tokens};
use tare_stream::amount::Amount;
use tare_stream::{Item, ItemKind, Load, Mode, Scope, Server, Shortening, Status};

use crate::cut::{Cut, Topic};
use crate::edit::Edit;
use crate::levers::{self, Change};
use crate::uses::Uses;

pub struct Survey<'a> {
    pub ledger: &'a Ledger<'a>,
    pub uses: Uses<'a>,
    pub servers: IndexMap<&'a str, Vec<&'a Row<'a>>>,
    /// The records of those servers, and one for each connector, which has none in the stream.
    pub records: Vec<Cow<'a, Server>>,
    pub plugins: IndexMap<&'a str, Vec<&'a Row<'a>>>,
    /// Whether cuts are sized as they will be once tools are deferred.
    pub will_defer: bool,
    /// The names of the items that are not sent, perhaps because another has their name.
    hidden: HashSet<&'a str>,
    /// Whether a skill has lost its description for lack of room, and so would get it back.
    is_listing_full: bool,
}

impl<'a> Survey<'a> {
    pub fn of(ledger: &'a Ledger<'a>) -> Self {
        let by = |key: fn(&'a Row<'a>) -> Option<&'a str>| {
            let mut groups: IndexMap<&str, Vec<&Row>> = IndexMap::new();
            for (name, row) in ledger.rows.iter().filter_map(|row| Some((key(row)?, row))) {
                groups.entry(name).or_default().push(row);
            }
            groups
        };
        let mut sent = ledger.rows_in(Which::WholeRequest).filter_map(Row::item);
        let excluded = ledger.account.items.iter().filter(|item| item.is_excluded());
        let servers = by(Row::server);
        let mut records = Vec::from_iter(ledger.account.servers.iter().map(Cow::Borrowed));
        for (name, rows) in &servers {
            let scope = rows[0].item().and_then(|item| item.scope);
            if scope == Some(Scope::Account) && records.iter().all(|it| it.name != *name) {
                let record = json!({"name": name, "scope": scope, "status": Status::Measured});
                records.extend(serde_json::from_value(record).map(Cow::Owned));
            }
        }
        Self {
            ledger,
            records,
            will_defer: false,
            uses: Uses::of(ledger.account),
            servers,
            plugins: by(|row| row.item()?.plugin.as_deref()),
            hidden: excluded.map(known_as).collect(),
            is_listing_full: sent.any(has_only_its_name),
        }
    }

    /// How the user makes a change. `None` if no way is known, or none would take effect.
    pub fn edit(&self, change: Change) -> Option<Edit> {
        levers::edit(change, self.ledger.account)
    }

    /// Each of the user's items that is sent.
    pub fn items(&self) -> impl Iterator<Item = (&'a Row<'a>, &'a Item)> + use<'a> {
        self.ledger.rows.iter().filter_map(|row| Some((row, row.item()?)))
    }

    pub fn is_wanted(&self, row: &Row) -> bool {
        row.item().is_some_and(|item| self.uses.wants(item))
    }

    pub fn rows_of(&self, server: &Server) -> &[&'a Row<'a>] {
        self.servers.get(&*server.name).map_or(&[], |rows| rows)
    }

    /// Whether a server or any of its tools is wanted.
    pub fn wants_server(&self, server: &Server) -> bool {
        self.uses.wants_server(server) || self.rows_of(server).iter().any(|it| self.is_wanted(it))
    }

    pub fn is_deferred(&self, row: &Row) -> bool {
        row.load == Load::Deferred || self.once_deferred(row).is_some()
    }

    /// What a tool will cost, if it is loaded now and is going to be deferred.
    fn once_deferred(&self, row: &Row) -> Option<Amount> {
        let tool = row.item().filter(|it| self.will_defer && it.is_any_tool() && !it.pinned)?;
        count(tool, "deferred", self.ledger.unit)
    }

    /// So many tokens, roughly, in the ledger's unit.
    pub fn tokens(&self, tokens: u64) -> u64 {
        if is_tokens(self.ledger.unit) { tokens } else { tokens * 4 }
    }

    pub fn cut_plugin(&self, topic: Topic, id: &str) -> Option<Cut> {
        let rows = self.plugins.get(id)?;
        let mut cut = self.cut_whole(topic, id, rows, self.edit(Change::DisablePlugin(id))?);
        // Another plugin may have the same server, which the client then starts.
        cut.at_most |= rows.iter().any(|row| row.server().is_some())
            && self.ledger.account.servers.iter().any(|server| server.status == Status::Disabled);
        Some(cut.saying(format!("plugin {id}")))
    }

    pub fn cut_server(&self, topic: Topic, server: &Server) -> Option<Cut> {
        let (name, edit) = (&*server.name, self.edit(Change::DisableServer(server))?);
        let cut = self.cut_whole(topic, name, self.servers.get(name)?, edit);
        let noun = if server.scope == Some(Scope::Account) { "connector" } else { "server" };
        Some(cut.saying(format!("{noun} {name}")))
    }

    pub fn cut_item(&self, topic: Topic, row: &Row) -> Option<Cut> {
        let item = row.item()?;
        let cut = self.cut_rows(topic, &item.name, &[row], self.edit(Change::Drop(item))?);
        Some(cut.saying(tare_ledger::describe(item)))
    }

    /// Those of a server's tools that settings can take out.
    pub fn cut_tools(&self, topic: Topic, server: &str, tools: &[&Row]) -> Option<Cut> {
        let each = tools.iter().filter_map(|row| Some((*row, self.cut_item(topic, row)?)));
        let (rows, cuts): (Vec<&Row>, Vec<Cut>) = each.filter(|it| it.1.merge().is_some()).unzip();
        let edit = (!cuts.is_empty()).then(|| Cut::join(&cuts).edit)?;
        let names = rows.iter().map(|row| row.label()).collect();
        Some(Cut { names, ..self.cut_rows(topic, server, &rows, edit) })
    }

    pub fn cut_whole(&self, topic: Topic, name: &str, rows: &[&Row], edit: Edit) -> Cut {
        let mut cut = self.cut_rows(topic, name, rows, edit);
        let mut items = rows.iter().filter_map(|row| row.item());
        cut.at_most |= items.any(|item| self.hidden.contains(known_as(item)));
        cut
    }

    /// Its figure is an upper bound if something else may take the room that the rows leave.
    fn cut_rows(&self, topic: Topic, name: &str, rows: &[&Row], edit: Edit) -> Cut {
        let mode = self.ledger.account.posture.as_ref().map(|posture| posture.mode);
        // With fewer tools the client may stop deferring the rest.
        let may_flip = |row: &Row| mode == Some(Mode::Threshold) && row.load != Load::Upfront;
        let frees_room = |row: &Row| self.is_listing_full && row.is(ItemKind::Skill);
        let at_most = rows.iter().any(|row| may_flip(row) || frees_room(row));
        let each = rows.iter().map(|row| self.once_deferred(row).unwrap_or(row.costs.per_request));
        let per_request = each.sum::<Amount>().map(|sum| converted(sum, self.ledger.unit));
        let costs = Costs { per_request, ..self.ledger.costs(rows.iter().copied()) };
        Cut { at_most, ..Cut::new(topic, name, costs, edit) }
    }
}

/// The name that the model sees.
pub fn known_as(item: &Item) -> &str {
    item.sent_name.as_ref().unwrap_or(&item.name)
}

/// Whether the client had no room for an entry's description.
pub fn has_only_its_name(item: &Item) -> bool {
    matches!(item.cut, Some(Shortening { to: 0, .. }))
}
