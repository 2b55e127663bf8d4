//! What must stay, and whether the transcripts are enough to say that the rest may go.

use std::collections::HashSet;

use tare_cli::wording::counted;
use tare_ledger::Account;
use tare_stream::{Evidence, Item, ItemKind, Need, Needed, Server, Usage, word};

use crate::levers::claude_code::COMPANIONS;
use crate::levers::{Change, edit};

/// With less history than this, that something was not called means nothing.
const LEAST_REQUESTS: u64 = 20;
const LEAST_SESSIONS: u64 = 5;
const LEAST_DAYS: u64 = 7;
/// One stray request long ago does not make a day's work a history.
const LEAST_DAYS_IN_USE: u64 = 3;

/// The record of a client's past requests, if there are enough to call anything unused.
pub fn history(account: &Account) -> Option<&Usage> {
    account.requests().filter(|requests| is_enough(requests))
}

#[derive(Clone)]
pub(crate) struct Uses<'a> {
    pub history: Option<&'a Usage>,
    pub evidence: Evidence,
    /// The plugins of which something is used, or may be.
    in_use: HashSet<&'a str>,
    /// The plugins of which any part may be at work without a call: those with hooks and the
    /// like, and those that another depends on.
    needed_whole: HashSet<&'a str>,
    /// The needs that count only once the plugin or agent that has them is known to stay.
    pending: Vec<&'a Need>,
    account: &'a Account,
}

impl<'a> Uses<'a> {
    pub fn of(account: &'a Account) -> Self {
        let needs = account.needs.iter();
        let mut uses = Self {
            history: history(account),
            evidence: Evidence::new(account.usage.values(), &account.needs),
            in_use: HashSet::new(),
            needed_whole: HashSet::new(),
            pending: needs.filter(|it| it.by.is_some() || it.of == Needed::Plugin).collect(),
            account,
        };
        uses.keep_needs_of(&HashSet::new());
        uses
    }

    /// Adds what the wanted plugins and agents need, and those that are `staying` although they are
    /// not wanted. Says whether that is anything new.
    pub fn keep_needs_of(&mut self, staying: &HashSet<String>) -> bool {
        let (account, known) = (self.account, self.pending.len());
        // What adds nothing to the request is never cut.
        let can_go = HashSet::<String>::from_iter(account.sent().flat_map(owners));
        loop {
            for ((sort, name), of, companions) in COMPANIONS {
                let part =
                    Item { of: Some(word(sort).into()), ..Item::new(ItemKind::Builtin, "", name) };
                if self.evidence.wants(&part) {
                    companions.iter().for_each(|name| _ = self.evidence.add(*of, name));
                }
            }
            let items = account.items.iter().filter(|item| self.evidence.wants(item));
            // Of a server that was not measured, the tools that are used may be the ones not seen.
            let may_be_used =
                |it: &&Server| !it.status.is_known() || self.evidence.wants_server(it);
            let servers = account.servers.iter().filter(may_be_used).map(|server| &server.plugin);
            let in_use = items.map(|item| &item.plugin).chain(servers).flatten();
            self.in_use = in_use.map(String::as_str).collect();

            let wanted = account.sent().filter(|item| self.wants(item)).flat_map(owners);
            let wanted = HashSet::<String>::from_iter(wanted);
            let stays = |by: &String| {
                wanted.contains(by)
                    || staying.contains(by)
                    || !can_go.contains(by)
                    || self.wants_plugin(by)
            };
            let (due, pending): (Vec<&Need>, _) =
                self.pending.iter().partition(|need| need.by.as_ref().is_none_or(stays));
            self.pending = pending;
            if due.is_empty() {
                return self.pending.len() < known;
            }
            for need in due {
                self.evidence.add(need.of, &need.name);
                self.needed_whole.extend((need.of == Needed::Plugin).then_some(&*need.name));
            }
        }
    }

    /// Whether an item was used, is needed or is to be kept.
    pub fn wants(&self, item: &Item) -> bool {
        self.evidence.wants(item) || self.is_needed_whole(&item.plugin)
    }

    /// Whether a server is wanted for anything other than one of its tools.
    pub fn wants_server(&self, server: &Server) -> bool {
        self.evidence.wants_server(server) || self.is_needed_whole(&server.plugin)
    }

    pub fn wants_plugin(&self, id: &str) -> bool {
        self.in_use.contains(id) || self.needed_whole.contains(id) || self.evidence.wants_plugin(id)
    }

    fn is_needed_whole(&self, plugin: &Option<String>) -> bool {
        plugin.as_deref().is_some_and(|id| self.needed_whole.contains(id))
    }
}

/// What the `by` of a need calls an item's plugin, and the item itself if it is an agent.
pub(crate) fn owners(item: &Item) -> impl Iterator<Item = String> {
    let agent = (item.kind == ItemKind::Agent).then(|| format!("agent {}", item.name));
    item.plugin.clone().into_iter().chain(agent)
}

/// Whether an item is a tool, an agent or a skill.
pub(crate) fn is_callable(item: &Item) -> bool {
    Evidence::sort_of(item).is_some_and(|of| of != Needed::Prompt)
}

/// Tells whether enough transcripts show that an item was never called on, and that nothing needs
/// it. A tool that the client cannot do without is never unused.
pub fn unused(account: &Account) -> impl Fn(&Item) -> bool {
    let uses = Uses::of(account);
    move |item| {
        let can_go = item.kind != ItemKind::Builtin || edit(Change::Drop(item), account).is_some();
        uses.history.is_some() && is_callable(item) && can_go && !uses.wants(item)
    }
}

/// A user who chooses a short period has said that its days are enough.
fn least_days(requests: &Usage) -> u64 {
    requests.history.days_asked.map_or(LEAST_DAYS, |asked| asked.min(LEAST_DAYS))
}

fn least_days_in_use(requests: &Usage) -> u64 {
    least_days(requests).min(LEAST_DAYS_IN_USE)
}

fn is_enough(requests: &Usage) -> bool {
    let history = &requests.history;
    requests.count >= LEAST_REQUESTS
        && history.sessions.is_none_or(|sessions| sessions >= LEAST_SESSIONS)
        && history.days.is_none_or(|days| days >= least_days(requests))
        && history.days_in_use.is_none_or(|days| days >= least_days_in_use(requests))
}

/// Writes `412 requests in 38 sessions over 30 days`.
pub fn extent(requests: &Usage) -> String {
    let mut text = counted(requests.count, "request");
    text.extend(requests.history.sessions.map(|it| format!(" in {}", counted(it, "session"))));
    text.extend(requests.history.days.map(|days| format!(" over {}", counted(days, "day"))));
    text
}

/// Says that these requests are too few.
pub fn too_little(requests: &Usage) -> String {
    format!(
        "the transcripts have only {}, which is too little to call anything unused; that takes \
         {LEAST_REQUESTS} requests, {LEAST_SESSIONS} sessions and {}, with requests on {} of them",
        extent(requests),
        counted(least_days(requests), "day"),
        least_days_in_use(requests)
    )
}
