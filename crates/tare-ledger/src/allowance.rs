//! Figures that stand in for what cannot be measured, and how a ledger puts them in its place.

use std::collections::BTreeSet;
use std::str::FromStr;

use serde::Deserialize;
use tare_stream::amount::Amount;
use tare_stream::{Item, Load, Mode, Unit, Warning};

use crate::{
    Account, Costs, Extent, Gap, Ledger, Row, RowSource, StandsFor, Stream, UnitChoice, WholeNumber,
};

/// An `[allowance.NAME]` of a budget, or an `--allow`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Allowance {
    /// A server's name, the subject of a warning such as `plugin:NAME@MARKET`, or `hook:NAME`.
    #[serde(skip)]
    pub name: String,
    pub client: Option<String>,
    pub unit: Option<Unit>,
    /// What holds where `unit` is not given.
    #[serde(skip)]
    pub units: UnitChoice,
    /// Ties it to a plugin as it stood, or to a hook as it stood, whatever the hook's name.
    pub fingerprint: Option<String>,
    pub fully_loaded: WholeNumber,
    pub per_request: Option<WholeNumber>,
    pub tools: Option<WholeNumber>,
    pub why: Option<String>,
}

impl Allowance {
    pub fn unit_for(&self, account: &Account) -> Unit {
        self.unit.unwrap_or_else(|| self.units.of(account))
    }

    /// Whether it is for what a warning says was not measured.
    pub fn settles(&self, warning: &Warning) -> bool {
        warning.subject.as_ref() == Some(&self.name)
            && (self.fingerprint.is_none() || self.fingerprint == warning.fingerprint)
    }

    pub fn is_tied_to_hook(&self) -> bool {
        self.fingerprint.is_some() && self.name.starts_with(HOOK)
    }

    pub fn is_for_hook(&self, item: &Item) -> bool {
        match &self.fingerprint {
            Some(_) => self.fingerprint == item.fingerprint,
            None => item.is_hook() && self.name == hook_subject(item),
        }
    }

    /// Whether the stream has what it is for, measured or not.
    pub fn matches_in(&self, stream: &Stream) -> bool {
        stream.accounts.values().filter(|account| account.is_meant(&self.client)).any(|account| {
            account.places_of(self).is_some()
                || account.warnings.iter().any(|warning| self.settles(warning))
                || account.servers.iter().any(|server| server.name == self.key())
        })
    }

    /// Whether both streams have what it is for, and that is not the same in the two.
    pub fn is_for_something_changed(&self, streams: [&Stream; 2]) -> bool {
        let [before, now] = streams.map(|stream| {
            let accounts = || stream.accounts.values().filter(|it| it.is_meant(&self.client));
            let hooks = accounts().flat_map(|it| &it.items).filter(|it| self.is_for_hook(it));
            let others = accounts().flat_map(|it| &it.warnings).filter(|it| self.settles(it));
            let all = hooks.map(|it| &it.fingerprint).chain(others.map(|it| &it.fingerprint));
            BTreeSet::from_iter(all.flatten())
        });
        !now.is_empty() && !before.is_empty() && before != now
    }

    /// What the [`keys`] of the items that it is for have in common.
    pub(crate) fn key(&self) -> &str {
        self.fingerprint.as_ref().filter(|_| self.is_tied_to_hook()).unwrap_or(&self.name)
    }
}

impl FromStr for Allowance {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // A line that was copied from a Markdown report has these, to keep it from being a link.
        let text = text.replace('\u{2060}', "");
        let (name, size) = text.rsplit_once('=').ok_or("expected NAME=N, or NAME=N:TOOLS")?;
        let (size, tools) = size.split_once(':').map_or((size, None), |it| (it.0, Some(it.1)));
        let tools = tools.map(str::parse).transpose()?;
        Ok(Self { name: name.to_owned(), fully_loaded: size.parse()?, tools, ..Self::default() })
    }
}

/// How the name of a plugin's allowance begins.
pub const PLUGIN: &str = "plugin:";
/// The same for a hook.
const HOOK: &str = "hook:";

/// The ways in which an allowance can name an item, or the server or plugin that it belongs to.
pub(crate) fn keys(item: &Item) -> impl Iterator<Item = String> {
    let plugin = item.plugin.as_ref().map(|id| format!("{PLUGIN}{id}"));
    let hook = item.is_hook().then(|| hook_subject(item));
    [item.server.clone(), plugin, hook, item.fingerprint.clone()].into_iter().flatten()
}

pub fn is_unrun_hook(item: &Item) -> bool {
    item.is_hook() && item.unseen_chars.is_some()
}

/// The name by which an allowance names a hook.
pub fn hook_subject(item: &Item) -> String {
    format!("{HOOK}{}", item.name)
}

impl<'a> Ledger<'a> {
    /// What was measured of the thing that an allowance is for.
    pub fn rows_for(&self, allowance: &Allowance) -> impl Iterator<Item = &Row<'a>> + use<'_, 'a> {
        self.account.places_of(allowance).into_iter().flatten().map(|&at| &self.rows[at])
    }

    /// Adds a row for each thing that was not measured and has an allowance, and a gap for the rest.
    pub(crate) fn fill_in(&mut self, allowances: &[&'a Allowance]) {
        let (account, all) = (self.account, || allowances.iter().copied());
        let usual = match (account.mode(), self.crosses()) {
            (None | Some(Mode::DefersAll), _) | (_, Some(true)) => Load::Deferred,
            (Some(Mode::LoadsUpfront | Mode::NoDeferralOnRecord | Mode::ClientUnknown), _)
            | (_, Some(false)) => Load::Upfront,
            _ => Load::Unknown,
        };
        // A real request shows what a server adds to it, whether or not the server answered us.
        let servers = account.servers.iter().filter(|_| account.request.is_none());
        for server in servers.filter(|server| !server.status.is_known()) {
            let load = if server.pinned { Load::Upfront } else { usual };
            let allowance = all().find(|it| it.name == server.name);
            self.settle(Gap::of_server(server), allowance, StandsFor::Server, load);
        }
        for warning in account.warnings.iter().filter(|warning| warning.floor) {
            // A size that somebody gave is better than the allowance that `--init` wrote.
            let fitting = all().filter(|it| it.settles(warning));
            let allowance = fitting.min_by_key(|it| it.fingerprint.is_some());
            self.settle(Gap::of_warning(warning), allowance, StandsFor::Anything, usual);
        }
        let unit = self.unit;
        all().filter(|it| it.unit_for(account) == unit).for_each(|it| self.size_hooks(it));
    }

    /// Gives the hooks that an allowance is for that size in place of their range.
    ///
    /// An allowance with a fingerprint counts in full even if its hook is smaller, or is gone.
    /// The ceilings were raised to make room for it, and nothing else may use that room.
    fn size_hooks(&mut self, allowance: &'a Allowance) {
        let mut counts = allowance.is_tied_to_hook();
        for &at in self.account.places_of(allowance).into_iter().flatten() {
            let row = &mut self.rows[at];
            if row.item().is_some_and(|it| is_unrun_hook(it) && allowance.is_for_hook(it)) {
                row.costs = Costs::both(Amount::exact(row.costs.fully_loaded.low));
                counts = true;
            }
        }
        if counts {
            self.allow(allowance, StandsFor::Hook, Load::Upfront);
        }
    }

    /// No unit converts into another, so an allowance closes a gap only in its own.
    fn settle(&mut self, gap: Gap, allowance: Option<&'a Allowance>, of: StandsFor, load: Load) {
        let Some(allowance) = allowance else { return self.gaps.push(gap) };
        let (theirs, ours) = (allowance.unit_for(self.account), self.unit);
        if theirs == ours {
            return self.allow(allowance, of, load);
        }
        let settle = format!("its allowance is in {theirs}, so use that unit and not {ours}");
        self.gaps.push(Gap { settle: Some(settle), ..gap });
    }

    /// An allowance is for the whole of a thing, of which a part may have been measured.
    fn allow(&mut self, allowance: &'a Allowance, of: StandsFor, load: Load) {
        if self.rows.iter().rev().map_while(Row::allowance).any(|it| std::ptr::eq(it, allowance)) {
            return;
        }
        let seen: Costs = self.rows_for(allowance).map(|row| row.costs).sum();
        let rest = |WholeNumber(whole), seen: Amount| {
            let whole = whole * if self.unit == Unit::Chars4 { 4 } else { 1 };
            Amount::exact(whole.saturating_sub(seen.value))
        };
        let in_full = allowance.fully_loaded;
        let loaded = rest(in_full, seen.per_request);
        let deferred = rest(allowance.per_request.unwrap_or(in_full), seen.per_request);
        let per_request = match load {
            Load::Upfront => loaded,
            Load::Deferred => deferred,
            _ => loaded.or(deferred),
        };
        self.rows.push(Row {
            source: RowSource::Allowance(allowance, of),
            load: if per_request.range().is_some() { Load::Unknown } else { Load::Upfront },
            costs: Costs { per_request, fully_loaded: rest(in_full, seen.fully_loaded) },
            extent: Extent::All,
            trigger: None,
        });
    }
}
