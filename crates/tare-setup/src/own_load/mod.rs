//! A client's own load: its prompt, tools and headings, as counts recorded from the real client.
//!
//! A [`Recordings`] holds every recording of one client. [`Recordings::nearest`] picks the
//! [`Recording`] for a release, model and mode, and that turns its rows into `builtin` items, given
//! the [`Facts`] of a set-up. For most clients a [`Scene`] knows the facts, and the client's
//! [`OwnRules`] add what a table cannot hold.
//!
//! `scripts/observe/own_table.py` writes the tables. They are tab-separated, with a header:
//!
//! | Column | Holds |
//! |---|---|
//! | `release` | The client's version. |
//! | `models` | Ids with commas between them, or `*` for all that the release's other rows name. |
//! | `mode` | `terminal`, `headless` or `any`. |
//! | `of`, `name` | The item that the row is a piece of. An item is the sum of its rows. |
//! | `part` | The key of the item's `tokens`: `upfront` or `deferred`. |
//! | `when` | `-` for always, or facts about the set-up: `a,!b\|c` is "a and not b, or c". |
//! | `UNIT`, `UNIT:METHOD` | The count in that unit. |

pub mod folder_tree;
pub mod learned;
pub mod nearest;
pub mod offered;
pub mod row;
mod rules;
pub mod sizes;
#[cfg(test)]
mod tests;

use indexmap::IndexMap;
use tare_stream::{Basis, Item, ItemKind};
use tare_tokens::models::{Tokenizer, tokenizer};

use crate::Context;
pub use learned::{Learning, Past, Settled};
pub use nearest::Drift;
pub use offered::{Offered, OfferedServer};
pub use row::RecordedRow;
pub use rules::{ClientFacts, OwnRules, Scene, remove};

/// How far, in percent, we allow a count to be off when another model, mode or setting stands in.
const STAND_IN_MARGIN: u64 = 25;

/// Every recording of one client. Nothing is parsed until a recording is asked for.
#[derive(Clone, Copy)]
pub struct Recordings {
    /// The table.
    pub text: &'static str,
    /// How much the client's load was measured to change between releases.
    pub drift: &'static [Drift],
    /// The sections that stay when a prompt of the user's takes the place of the client's.
    pub beside_the_prompt: &'static [&'static str],
    /// Settings, as JSON pointers, and variables that change the load in ways not on record.
    pub unrecorded: &'static [&'static str],
}

/// The rows of one release, model and mode.
pub struct Recording {
    /// The release that was recorded.
    pub release: &'static str,
    /// Its rows for one model and mode.
    pub rows: Vec<RecordedRow>,
    columns: Vec<Column>,
    model: &'static str,
    /// Whether that is the model that was asked for.
    knows_model: bool,
    headless: bool,
    drift: &'static [Drift],
    stand_ins: Vec<StandIn>,
}

/// Something that is not on record.
struct StandIn {
    wanted: String,
    used: String,
    /// How far, in percent, that may put the counts off.
    margin: u64,
    /// What a past session must have settled for it not to matter.
    settled_by: Settled,
}

/// What is true of a set-up, in the words of a table's `when` column.
pub trait Facts {
    /// Whether a fact that the table names is true here.
    fn holds(&self, fact: &str) -> bool;
    /// For a fact that holds because a setting takes something away, the reason to show.
    fn why_removed(&self, fact: &str) -> Option<String>;
}

/// A column of counts.
struct Column {
    /// Its place among a row's counts.
    index: usize,
    unit: &'static str,
    method: Option<&'static str>,
}

impl Recordings {
    /// From the text of a table.
    pub const fn new(text: &'static str) -> Self {
        Self { text, drift: &[], beside_the_prompt: &[], unrecorded: &[] }
    }

    /// Adds how much the client's load was measured to change between releases.
    pub const fn drifting(self, drift: &'static [Drift]) -> Self {
        Self { drift, ..self }
    }

    /// The `of` and `name` of every item that any release has.
    pub fn names(&self) -> std::collections::HashSet<(&'static str, &'static str)> {
        self.lines().filter_map(RecordedRow::parse).map(|row| (row.of, row.name)).collect()
    }

    /// The release that is used when no version is known.
    pub fn newest_release(&self) -> Option<&'static str> {
        Some(self.text.lines().next_back()?.split_once('\t')?.0)
    }

    /// The recording that is nearest to what is asked for. With no version it is the newest, and
    /// with no model it is the first that the release names.
    pub fn nearest(&self, version: Option<&str>, model: Option<&str>, headless: bool) -> Recording {
        let mut stand_ins = Vec::new();
        let mut stands_in = |wanted: String, used: &str, margin| {
            let (used, settled_by) = (used.to_owned(), Settled::Release);
            stand_ins.push(StandIn { wanted, used, margin, settled_by });
        };
        let releases = self.lines().filter_map(|line| Some(line.split_once('\t')?.0));
        let release = nearest::release(releases, version);
        let other_release = version.filter(|version| *version != release);
        if let Some(version) = other_release {
            let margin = nearest::drift(self.drift, release, Some(version));
            stands_in(format!("release {version}"), release, margin);
        }

        let lines = self.lines().filter_map(|line| line.strip_prefix(release)?.strip_prefix('\t'));
        let mut rows: Vec<RecordedRow> =
            lines.filter_map(RecordedRow::parse_after_release).collect();
        let (recorded, knows_model) = nearest::model(&rows, model, other_release.is_none());
        if let Some(model) = model.filter(|_| !knows_model) {
            let stand_in = match recorded {
                nearest::UNKNOWN_MODEL => "a model that the client does not know",
                id => id,
            };
            stands_in(format!("the model {model}"), stand_in, STAND_IN_MARGIN);
        }
        rows.retain(|row| row.is_for(recorded));

        let modes = [("headless", "a headless run"), ("terminal", "a run on a terminal")];
        let (wanted, other) = if headless { (modes[0], modes[1]) } else { (modes[1], modes[0]) };
        if rows.iter().all(|row| row.mode == other.0) {
            stands_in(wanted.1.to_owned(), other.1, STAND_IN_MARGIN);
        } else {
            rows.retain(|row| row.mode != other.0);
        }
        let (columns, drift, model) = (self.columns(tokenizer(model)), self.drift, recorded);
        Recording { release, rows, columns, model, knows_model, headless, drift, stand_ins }
    }

    fn lines(&self) -> impl Iterator<Item = &'static str> {
        self.text.lines().skip(1)
    }

    /// The columns of counts, less the one for Claude's other tokenizer.
    fn columns(&self, wanted: Tokenizer) -> Vec<Column> {
        let headings = self.text.lines().next().unwrap_or_default().split('\t').skip(row::KEYS);
        let columns = headings.enumerate().map(|(index, heading)| match heading.split_once(':') {
            Some((unit, method)) => Column { index, unit, method: Some(method) },
            None => Column { index, unit: heading, method: None },
        });
        columns
            .filter(|it| it.method.and_then(Tokenizer::of_method).is_none_or(|of| of == wanted))
            .collect()
    }
}

impl Recording {
    /// The items that the facts bring, and as excluded ones, those that a setting takes away.
    /// [`Self::finish`] comes after any change to their counts.
    pub fn items(&self, client: &str, facts: &dyn Facts) -> Vec<Item> {
        let mut items = self.recorded_items(client, |fact| facts.holds(fact));
        let without_removals = |fact: &str| facts.holds(fact) && facts.why_removed(fact).is_none();
        for mut item in self.recorded_items(client, without_removals) {
            let is_sent = items.iter().any(|sent| sent.of == item.of && sent.name == item.name);
            let rows = self.rows.iter().filter(|row| row.is_of(&item) && !is_sent);
            let why = rows.flat_map(|row| row.removed_by()).find_map(|it| facts.why_removed(it));
            if let Some(why) = why {
                item.exclude(why);
                items.push(item);
            }
        }
        items
    }

    /// The items that are sent, given which facts hold.
    pub fn recorded_items(&self, client: &str, holds: impl Fn(&str) -> bool) -> Vec<Item> {
        let mut items = IndexMap::new();
        for row in self.rows.iter().filter(|row| row.is_sent(&holds)) {
            let item = items.entry((row.of, row.name)).or_insert_with(|| self.item(client, row));
            let (counts, tokens) = (row.counts(), item.tokens.entry(row.part.into()).or_default());
            for column in &self.columns {
                *tokens.entry(column.unit.into()).or_default() += counts[column.index];
            }
        }
        items.into_values().collect()
    }

    /// The item that a row is a piece of, with no counts yet.
    fn item(&self, client: &str, row: &RecordedRow) -> Item {
        let methods =
            self.columns.iter().filter_map(|it| Some((it.unit.into(), it.method?.into())));
        Item {
            of: Some(row.of.into()),
            basis: Some(Basis::Observed),
            methods: methods.collect(),
            ..Item::new(ItemKind::Builtin, client, row.name)
        }
    }

    /// If this recording stands in for another, makes the counts estimates and warns of it.
    pub fn finish(&mut self, cx: &Context, items: &mut [Item]) {
        // A repository is measured for no one release, and so that only its own changes show.
        let is_unknown = cx.version.is_none() && !cx.project_only;
        let unknown = is_unknown.then(|| nearest::drift(self.drift, self.release, None));
        self.stand_ins.retain(|it| it.settled_by > cx.settled);
        let margin = self.margin().max(unknown.unwrap_or(0));
        items.iter_mut().for_each(|item| sizes::widen(item, margin));
        cx.warn_all(self.caveat(cx.client.title).map(|caveat| cx.warning(caveat)));
        if let Some(margin) = unknown {
            cx.remark(format!(
                "the installed release of {} was not found, so its own prompt and tools are those \
                 of {}, give or take {margin}%; name it with --client-version",
                cx.client.title, self.release
            ));
        }
    }

    /// How far, in percent, its counts may be off.
    pub fn margin(&self) -> u64 {
        self.stand_ins.iter().map(|it| it.margin).max().unwrap_or(0)
    }

    /// Another model's rows, still counted with this model's tokenizer.
    pub fn with_rows_of(self, other: Self) -> Self {
        Self { rows: other.rows, ..self }
    }

    /// Notes that the recording is not quite of `wanted`, but of `recorded`.
    pub fn stands_in_for(&mut self, wanted: String, recorded: String) {
        let (margin, settled_by) = (STAND_IN_MARGIN, Settled::Settings);
        self.stand_ins.push(StandIn { wanted, used: recorded, margin, settled_by });
    }

    /// The warning that says what was not on record, if anything was not.
    fn caveat(&self, title: &str) -> Option<String> {
        let (wanted, used): (Vec<&str>, Vec<&str>) =
            self.stand_ins.iter().map(|it| (&*it.wanted, &*it.used)).unzip();
        (!wanted.is_empty()).then(|| {
            format!(
                "{title}'s own prompt and tools are not on record for {}, so those of {} are \
                 counted, give or take {}%; --probe measures the real ones",
                wanted.join(" and "),
                used.join(" and "),
                self.margin()
            )
        })
    }
}
