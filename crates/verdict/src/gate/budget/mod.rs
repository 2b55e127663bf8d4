//! The budget file. `man/context-tare-budget.5` specifies it.

mod allow;
mod checks;
pub mod edit;
mod extend;
mod file_edits;
mod guard;
mod history;

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use indexmap::IndexMap;
use serde::Deserialize;
use tare_cli::files;
use tare_stream::{Unit, text};

use crate::gate::REVISION;
use crate::gate::counted_as::CountedAs;
use crate::gate::judge::Gate;
use crate::gate::limit::{Limit, Measure};
use crate::gate::rule::Rule;
use crate::ledger::allowance::Allowance;
use crate::ledger::size::Size;
use crate::ledger::units::UnitChoice;

/// The version of the budget format.
const FORMAT: u64 = 1;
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

impl Budget {
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let bytes = files::read_named(path).with_context(|| {
            format!("cannot read the budget {} (--init writes one)", path.display())
        })?;
        let budget = Self::parse(path, text::decode(&bytes).0)?;
        if budget.limit.is_empty()
            && budget.rule.is_empty()
            && budget.allowance.is_empty()
            && budget.history.is_empty()
        {
            bail!(
                "{} holds nothing; add a [limit.NAME], or remove it and use --init",
                path.display()
            );
        }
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
        if let Some(format) = format.filter(|format| *format != FORMAT) {
            bail!(
                "{shown} has format {format}, and this release reads {FORMAT}; upgrade context-tare"
            );
        }
        if let Some(revision) = revision.filter(|it| !(1..=REVISION).contains(it)) {
            bail!(
                "{shown} has revision {revision}, and this release knows 1 to {REVISION}; upgrade \
                 context-tare"
            );
        }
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

    /// The gate of the flags, put on this budget's terms.
    fn gate<'a>(&'a self, of_flags: Gate<'a>) -> Gate<'a> {
        let counted_as = Some(&self.counted).filter(|_| !self.is_outdated());
        Gate { units: &self.units, with_tied: true, counted_as, ..of_flags }
    }

    /// Whether `verdict` has recorded a limit, or a `rule.NAME` or an `allowance.NAME`.
    pub fn has_history(&self, name: &str) -> bool {
        self.last_entry(name).is_some()
    }

    fn last_entry(&self, name: &str) -> Option<&history::HistoryEntry> {
        self.history.get(name)?.last()
    }

    /// Each client whose whole request has a limit, and how that client was counted.
    fn held_whole(&self) -> impl Iterator<Item = (&String, &CountedAs)> {
        let is_on = |limit: &Limit, id: &String| {
            limit.measure == Measure::WholeRequest
                && limit.client.as_ref().is_none_or(|it| it == id)
        };
        self.counted.iter().filter(move |(id, _)| self.limit.values().any(|it| is_on(it, id)))
    }

    /// The release at which each client's whole request is to be measured.
    pub fn client_versions(&self) -> impl Iterator<Item = (String, String)> {
        self.held_whole().filter_map(|(id, it)| Some((id.clone(), it.client_version.clone()?)))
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
