//! Something that one edit takes out of the request, and the most that this saves.

use std::collections::HashSet;

use indexmap::IndexMap;
use tare_setup::{Edit, Merge, Remedy, join_settings};
use tare_stream::{Item, ItemKind, Load, Mode, Server, Shortening, Status};

use super::record::{Advice, Topic};
use crate::ledger::book::Ledger;
use crate::ledger::rows::{Costs, Row, Which};

pub struct Removal<'a> {
    pub name: &'a str,
    pub rows: Vec<&'a Row<'a>>,
    pub edit: Edit,
    /// Whether something else may take the room that it leaves.
    is_replaceable: bool,
}

/// Finds the edit for each thing that is to go.
pub struct Remover<'a> {
    ledger: &'a Ledger<'a>,
    pub servers: IndexMap<&'a str, Vec<&'a Row<'a>>>,
    pub plugins: IndexMap<&'a str, Vec<&'a Row<'a>>>,
    /// The names of the items that are not sent, perhaps because another has their name.
    hidden: HashSet<&'a str>,
    /// Whether a skill has lost its description for lack of room, and so would get it back.
    is_listing_full: bool,
}

impl<'a> Remover<'a> {
    pub fn new(ledger: &'a Ledger<'a>) -> Self {
        let by = |key: fn(&'a Row<'a>) -> Option<&'a str>| {
            let mut groups: IndexMap<&str, Vec<&Row>> = IndexMap::new();
            for (name, row) in ledger.rows.iter().filter_map(|row| Some((key(row)?, row))) {
                groups.entry(name).or_default().push(row);
            }
            groups
        };
        let mut sent = ledger.rows_in(Which::WholeRequest).filter_map(Row::item);
        let excluded = ledger.account.items.iter().filter(|item| item.is_excluded());
        Self {
            ledger,
            servers: by(Row::server),
            plugins: by(|row| row.item()?.plugin.as_deref()),
            hidden: excluded.map(known_as).collect(),
            is_listing_full: sent.any(has_only_its_name),
        }
    }

    pub fn plugin(&self, id: &'a str) -> Option<Removal<'a>> {
        let (rows, account) = (self.plugins.get(id)?, self.ledger.account);
        let edit = account.edit(Remedy::DisablePlugin(id))?;
        let mut removal = self.whole(id, rows, edit);
        // Another plugin may have the same server, which the client then starts.
        removal.is_replaceable |= rows.iter().any(|row| row.server().is_some())
            && account.servers.iter().any(|server| server.status == Status::Disabled);
        Some(removal)
    }

    pub fn server(&self, server: &'a Server) -> Option<Removal<'a>> {
        let remedy = Remedy::DisableServer { name: &server.name, scope: server.scope };
        let edit = self.ledger.account.edit(remedy)?;
        Some(self.whole(&server.name, self.servers.get(&*server.name)?, edit))
    }

    pub fn item(&self, row: &'a Row<'a>) -> Option<Removal<'a>> {
        let item = row.item()?;
        Some(self.of(&item.name, vec![row], self.ledger.account.edit(Remedy::Drop(item))?))
    }

    /// Those of some rows that settings can take out, under one name.
    pub fn items(
        &self,
        name: &'a str,
        rows: impl Iterator<Item = &'a Row<'a>>,
    ) -> Option<Removal<'a>> {
        let each = rows.filter_map(|row| Some((row, self.item(row)?.edit.merge()?.clone())));
        let (rows, merges): (Vec<&Row>, Vec<Merge>) = each.unzip();
        let settings = join_settings(merges.iter().map(|merge| &merge.settings));
        Some(self.of(name, rows, Edit::Merge(Merge { settings, ..merges.into_iter().next()? })))
    }

    fn whole(&self, name: &'a str, rows: &[&'a Row<'a>], edit: Edit) -> Removal<'a> {
        let mut removal = self.of(name, rows.to_vec(), edit);
        let mut items = rows.iter().filter_map(|row| row.item());
        removal.is_replaceable |= items.any(|item| self.hidden.contains(known_as(item)));
        removal
    }

    fn of(&self, name: &'a str, rows: Vec<&'a Row<'a>>, edit: Edit) -> Removal<'a> {
        let mode = self.ledger.account.posture.as_ref().map(|posture| posture.mode);
        // With fewer tools the client may stop deferring the rest.
        let may_flip = |row: &Row| mode == Some(Mode::Threshold) && row.load != Load::Upfront;
        let frees_room = |row: &Row| self.is_listing_full && row.is(ItemKind::Skill);
        let is_replaceable = rows.iter().any(|row| may_flip(row) || frees_room(row));
        Removal { name, rows, edit, is_replaceable }
    }
}

impl Removal<'_> {
    /// What its rows cost.
    pub fn costs(&self, ledger: &Ledger) -> Costs {
        ledger.costs(self.rows.iter().copied())
    }

    pub fn advice(&self, ledger: &Ledger, topic: Topic, message: String) -> Advice {
        let advice = Advice::new(ledger, topic, self.name, self.costs(ledger));
        Advice { at_most: self.is_replaceable, ..advice.saying(message, &self.edit) }
    }
}

fn known_as(item: &Item) -> &str {
    item.sent_name.as_ref().unwrap_or(&item.name)
}

/// Whether the client had no room for an entry's description.
pub fn has_only_its_name(item: &Item) -> bool {
    matches!(item.cut, Some(Shortening { to: 0, .. }))
}
