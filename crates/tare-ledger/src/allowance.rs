//! Figures that stand in for what cannot be measured, and how a ledger puts them in its place.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::str::FromStr;

use serde::Deserialize;
use tare_stream::amount::Amount;
use tare_stream::{Item, Load, Mode, Unit, Warning};

use crate::account::Account;
use crate::gap::Gap;
use crate::rows::{Costs, Extent, Row, RowSource, StandsFor};
use crate::size::WholeNumber;
use crate::stream::Stream;
use crate::units::UnitChoice;

/// An `[allowance.NAME]` of a budget, or an `--allow`.
#[derive(Clone, Debug, Deserialize)]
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
    fn new(name: String, size: u64) -> Self {
        Self {
            name,
            client: None,
            unit: None,
            units: UnitChoice::default(),
            fingerprint: None,
            fully_loaded: WholeNumber(size),
            per_request: None,
            tools: None,
            why: None,
        }
    }

    pub fn applies_to(&self, account: &Account) -> bool {
        self.client.as_ref().is_none_or(|id| *id == account.id)
    }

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
        stream.accounts.values().filter(|account| self.applies_to(account)).any(|account| {
            account.has_item_for(self.key())
                || account.warnings.iter().any(|warning| self.settles(warning))
                || account.servers.iter().any(|server| server.name == self.key())
        })
    }

    /// Whether both streams have what it is for, and that is not the same in the two.
    pub fn is_for_something_changed(&self, streams: [&Stream; 2]) -> bool {
        let [before, now] = streams.map(|stream| {
            let accounts = || stream.accounts.values().filter(|it| self.applies_to(it));
            let hooks = accounts().flat_map(|it| &it.items).filter(|it| self.is_for_hook(it));
            let others = accounts().flat_map(|it| &it.warnings).filter(|it| self.settles(it));
            let all = hooks.map(|it| &it.fingerprint).chain(others.map(|it| &it.fingerprint));
            BTreeSet::from_iter(all.flatten())
        });
        !now.is_empty() && !before.is_empty() && before != now
    }

    /// What the [`keys`] of the items that it is for have in common.
    pub fn key(&self) -> &str {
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
        Ok(Self { tools, ..Self::new(name.to_owned(), size.parse::<WholeNumber>()?.0) })
    }
}

/// How the name of a plugin's allowance begins.
pub const PLUGIN: &str = "plugin:";
/// The same for the code that a plugin runs inside the client.
pub const MOD: &str = "mod:";
/// The same for a hook.
pub const HOOK: &str = "hook:";

/// The ways in which an allowance can name an item, or the server or plugin that it belongs to.
pub fn keys(item: &Item) -> impl Iterator<Item = String> {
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

/// Finds the rows of items that an allowance is for, without a search for each allowance.
#[derive(Default)]
pub(crate) struct RowIndex(OnceCell<HashMap<String, Vec<usize>>>);

impl RowIndex {
    /// Where in `rows` they are. Every call must be given the same rows of items.
    pub fn find(&self, rows: &[Row], allowance: &Allowance) -> &[usize] {
        let index = self.0.get_or_init(|| {
            let mut index: HashMap<String, Vec<usize>> = HashMap::new();
            for (at, row) in rows.iter().enumerate() {
                for key in row.item().into_iter().flat_map(keys) {
                    index.entry(key).or_default().push(at);
                }
            }
            index
        });
        index.get(allowance.key()).map_or(&[], Vec::as_slice)
    }
}

/// Deals with what one ledger could not measure.
pub(crate) struct Unmeasured<'a> {
    account: &'a Account,
    unit: Unit,
    allowances: Vec<&'a Allowance>,
    /// How the client loads the tools of a server that is not pinned.
    load: Load,
    pub index: RowIndex,
}

impl<'a> Unmeasured<'a> {
    pub fn new(
        account: &'a Account,
        unit: Unit,
        crosses: Option<bool>,
        allowances: impl Iterator<Item = &'a Allowance>,
    ) -> Self {
        let load = match (account.posture.as_ref().map(|posture| posture.mode), crosses) {
            (None | Some(Mode::DefersAll), _) | (_, Some(true)) => Load::Deferred,
            (Some(Mode::LoadsUpfront | Mode::NoDeferralOnRecord | Mode::ClientUnknown), _)
            | (_, Some(false)) => Load::Upfront,
            _ => Load::Unknown,
        };
        let allowances = allowances.filter(|it| it.applies_to(account)).collect();
        Self { account, unit, allowances, load, index: RowIndex::default() }
    }

    /// Adds a row for each server that was not measured and has an allowance. Gives the others.
    pub fn for_servers(&self, rows: &mut Vec<Row<'a>>) -> Vec<Gap> {
        let silent = self.account.servers.iter().filter(|server| !server.status.is_known());
        let gaps = silent.filter_map(|server| {
            let load = if server.pinned { Load::Upfront } else { self.load };
            let allowance = self.allowances.iter().copied().find(|it| it.name == server.name);
            self.settle(Gap::of_server(server), allowance, StandsFor::Server, load, rows)
        });
        gaps.collect()
    }

    /// The same for each warning that says that something is missing.
    pub fn for_warnings(&self, rows: &mut Vec<Row<'a>>) -> Vec<Gap> {
        let gaps =
            self.account.warnings.iter().filter(|warning| warning.floor).filter_map(|warning| {
                // A size that somebody gave is better than the allowance that `--init` wrote.
                let fitting = self.allowances.iter().copied().filter(|it| it.settles(warning));
                let allowance = fitting.min_by_key(|it| it.fingerprint.is_some());
                self.settle(
                    Gap::of_warning(warning),
                    allowance,
                    StandsFor::Anything,
                    self.load,
                    rows,
                )
            });
        gaps.collect()
    }

    /// Gives each hook with an allowance that size in place of its range.
    ///
    /// An allowance with a fingerprint counts in full even if its hook is smaller, or is gone.
    /// The ceilings were raised to make room for it, and nothing else may use that room.
    pub fn for_hooks(&self, rows: &mut Vec<Row<'a>>) {
        for allowance in self.allowances.iter().filter(|it| self.is_in_unit(it)) {
            let mut counts = allowance.is_tied_to_hook();
            for &at in self.index.find(rows, allowance) {
                let row = &mut rows[at];
                if row.item().is_some_and(|it| is_unrun_hook(it) && allowance.is_for_hook(it)) {
                    let seen = Amount::exact(row.costs.fully_loaded.low);
                    row.costs = Costs { per_request: seen, fully_loaded: seen };
                    counts = true;
                }
            }
            if counts {
                self.add(allowance, StandsFor::Hook, Load::Upfront, rows);
            }
        }
    }

    /// Gives the gap back unless the allowance closes it.
    fn settle(
        &self,
        gap: Gap,
        allowance: Option<&'a Allowance>,
        stands_for: StandsFor,
        load: Load,
        rows: &mut Vec<Row<'a>>,
    ) -> Option<Gap> {
        let Some(allowance) = allowance else { return Some(gap) };
        if !self.is_in_unit(allowance) {
            let (theirs, ours) = (allowance.unit_for(self.account), self.unit);
            let settle = format!("its allowance is in {theirs}, so use that unit and not {ours}");
            return Some(Gap { settle: Some(settle), ..gap });
        }
        self.add(allowance, stands_for, load, rows);
        None
    }

    /// No unit converts into another, so an allowance says nothing in any but its own.
    fn is_in_unit(&self, allowance: &Allowance) -> bool {
        allowance.unit_for(self.account) == self.unit
    }

    /// An allowance is for the whole of a thing, of which a part may have been measured.
    fn add(&self, allowance: &'a Allowance, of: StandsFor, load: Load, rows: &mut Vec<Row<'a>>) {
        if rows.iter().rev().map_while(Row::allowance).any(|it| std::ptr::eq(it, allowance)) {
            return;
        }
        let seen: Costs = self.index.find(rows, allowance).iter().map(|&at| rows[at].costs).sum();
        let rest = |whole: u64, seen: Amount| {
            let whole = whole * if self.unit == Unit::Chars4 { 4 } else { 1 };
            Amount::exact(whole.saturating_sub(seen.value))
        };
        let in_full = allowance.fully_loaded;
        let [loaded, deferred] = [in_full, allowance.per_request.unwrap_or(in_full)]
            .map(|size| rest(size.0, seen.per_request));
        let per_request = match load {
            Load::Upfront => loaded,
            Load::Deferred => deferred,
            _ => loaded.or(deferred),
        };
        rows.push(Row {
            source: RowSource::Allowance(allowance, of),
            load: if per_request.range().is_some() { Load::Unknown } else { Load::Upfront },
            costs: Costs { per_request, fully_loaded: rest(in_full.0, seen.fully_loaded) },
            extent: Extent::All,
            trigger: None,
        });
    }
}
