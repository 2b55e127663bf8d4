//! The budget file. `man/context-tare-budget.5` specifies it.

mod allow;
mod checks;
pub mod edit;
pub mod extend;
mod file_edits;
mod history;

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use indexmap::IndexMap;
use serde::Deserialize;
use tare_cli::files;
use tare_ledger::{Account, Allowance, Ledger, Size, UnitChoice, WholeNumber};
use tare_stream::amount::Amount;
use tare_stream::{Unit, text};

use crate::gate::{FORMAT, Limit, Measure, REVISION, Rule, refuse_later_file};

const HEADROOM: Size = Size::Percent(5.0);
const SLACK: Size = Size::Percent(20.0);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    format: Option<u64>,
    revision: Option<u32>,
    pub unit: Option<Unit>,
    headroom: Option<Size>,
    slack: Option<Size>,
    counted: IndexMap<String, CountedAs>,
    limit: IndexMap<String, Limit>,
    rule: IndexMap<String, Rule>,
    allowance: IndexMap<String, Allowance>,
    history: IndexMap<String, Vec<history::HistoryEntry>>,
    #[serde(skip)]
    pub path: PathBuf,
    /// The unit of whatever names none.
    #[serde(skip)]
    pub units: UnitChoice,
    #[serde(skip)]
    text: String,
}

/// A `[counted.CLIENT]` of a budget.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct CountedAs {
    unit: Option<Unit>,
    method: Option<String>,
    model: Option<String>,
    client_version: Option<String>,
    /// The client's own load at that release, in `unit`.
    builtin: Option<WholeNumber>,
}

impl CountedAs {
    /// The release that the budget is for and the one that was measured, if they differ.
    fn other_release<'a>(&'a self, account: &'a Account) -> Option<(&'a str, &'a str)> {
        self.client_version.as_deref().zip(account.release()).filter(|(was, now)| was != now)
    }
}

impl Budget {
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let bytes = files::read_named(path).with_context(|| {
            format!("cannot read the budget {} (--init writes one)", path.display())
        })?;
        let budget = Self::parse(path, text::decode(&bytes).0)?;
        let Self { limit, rule, allowance, history, .. } = &budget;
        ensure!(
            limit.len() + rule.len() + allowance.len() + history.len() > 0,
            "{} holds nothing; add a [limit.NAME], or remove it and use --init",
            path.display()
        );
        Ok(budget)
    }

    fn parse(path: &Path, text: String) -> anyhow::Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: Option<u64>,
            revision: Option<u32>,
        }

        let shown = path.display();
        // The parser's own report would quote the line.
        let placed = |error: toml_edit::de::Error| {
            let place = error.span().map(|span| text::position(&text, span.start));
            let place = place.map(|(line, column)| format!(":{line}:{column}"));
            anyhow!("{shown}{}: {}", place.unwrap_or_default(), error.message())
        };
        // Read first, since a later format may have keys that this release would refuse.
        let Version { format, revision } = toml_edit::de::from_str(&text).map_err(placed)?;
        refuse_later_file(&shown.to_string(), format.unwrap_or(FORMAT), revision.unwrap_or(1))?;
        let mut budget: Self = toml_edit::de::from_str(&text).map_err(placed)?;
        for (name, limit) in &mut budget.limit {
            if let Some(fault) = limit.fault() {
                bail!("{shown}: in [limit.{name}], {fault}");
            }
            limit.unit = limit.unit.or(budget.unit);
        }
        for rule in budget.rule.values_mut() {
            rule.unit = rule.unit.or(budget.unit);
        }
        let counted = budget.counted.iter().filter_map(|(id, it)| Some((id.clone(), it.unit?)));
        budget.units = UnitChoice {
            for_all: budget.unit,
            by_client: counted.collect(),
            ignores_model: budget.revision() == 1,
        };
        for (name, allowance) in &mut budget.allowance {
            allowance.name = name.clone();
            allowance.units = budget.units.clone();
            allowance.unit = allowance.unit.or(budget.unit);
        }
        Ok(Self { path: path.to_owned(), text, ..budget })
    }

    /// This budget as `document` now has it, with the line ends that it had.
    fn rewritten(&self, document: &toml_edit::DocumentMut) -> anyhow::Result<Self> {
        let mut text = document.to_string();
        if self.text.contains("\r\n") {
            text = text.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        Self::parse(&self.path, text)
    }

    /// The revision of our counting that it was written for.
    fn revision(&self) -> u32 {
        self.revision.unwrap_or(1)
    }

    /// Whether our counting has changed since it was written.
    fn is_outdated(&self) -> bool {
        self.revision() < REVISION
    }

    /// A limit on the whole request is for one release of the client. If the stream is of another,
    /// the own load that the budget records takes the place of the stream's. One that an earlier
    /// revision counted cannot, since every budget is judged on today's counting.
    pub fn own_load_for(&self, limit: &Limit, ledger: &Ledger) -> Result<Option<Amount>, String> {
        let id = &ledger.account.id;
        if limit.measure == Measure::WholeRequest
            && ledger.is_whole()
            && !self.is_outdated()
            && let Some((was, now)) =
                self.counted.get(id).and_then(|it| it.other_release(ledger.account))
        {
            return self.outdated_own_load(ledger).map(Some).ok_or(format!(
                "it is for release {was} of the client, and {now} was measured; measure with \
                 --client-version {id}={was}, or move the budget to {now} with --update"
            ));
        }
        Ok(None)
    }

    /// The client's own load as this budget records it, if our counting or the client's release has
    /// changed since. Otherwise a change in that load comes from the repository's settings.
    fn outdated_own_load(&self, ledger: &Ledger) -> Option<Amount> {
        let counted = self.counted.get(&ledger.account.id)?;
        let has_changed = self.is_outdated() || counted.other_release(ledger.account).is_some();
        let recorded = counted.builtin.filter(|_| has_changed && counted.unit == Some(ledger.unit));
        recorded.map(|size| Amount::exact(size.0))
    }

    /// Whether `verdict` has recorded a limit, or a `rule.NAME` or an `allowance.NAME`.
    pub fn has_history(&self, name: &str) -> bool {
        self.last_entry(name).is_some()
    }

    fn last_entry(&self, name: &str) -> Option<&history::HistoryEntry> {
        self.history.get(name)?.last()
    }

    /// Each client whose whole request has a limit, and the release that the limit is for.
    pub fn client_versions(&self) -> impl Iterator<Item = (&String, &String)> {
        let limits = || self.limit.values().filter(|it| it.measure == Measure::WholeRequest);
        let is_held = move |id| limits().any(|it| it.client.as_ref().is_none_or(|it| it == id));
        let held = self.counted.iter().filter(move |(id, _)| is_held(*id));
        held.filter_map(|(id, counted)| Some((id, counted.client_version.as_ref()?)))
    }

    /// Every unit that it names.
    pub fn named_units(&self) -> impl Iterator<Item = Unit> {
        let limits = self.limit.values().map(|limit| limit.unit);
        let rules = self.rule.values().map(|rule| rule.unit);
        let allowances = self.allowance.values().map(|allowance| allowance.unit);
        let counted = self.counted.values().map(|counted| counted.unit);
        limits.chain(rules).chain(allowances).chain(counted).flatten()
    }

    pub fn allowances(&self) -> impl Iterator<Item = Allowance> {
        self.allowance.values().cloned()
    }
}
