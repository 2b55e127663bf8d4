//! A client's own load: its prompt, tools and headings, as counts recorded from the real client.
//!
//! A [`Recordings`] holds every recording of one client. [`Recordings::nearest`] picks the
//! [`Recording`] for a release, model and mode, and that turns its rows into `builtin` items, given
//! the [`Facts`] of a set-up. For most clients `scene` knows the facts, and applies the client's
//! [`OwnRules`] for what a table cannot hold.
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
pub mod nearest;
pub mod offered;
pub mod row;
pub mod scene;
#[cfg(test)]
mod tests;

use indexmap::IndexMap;
use tare_stream::{Basis, Item, ItemKind, Range};
use tare_tokens::models::{Tokenizer, tokenizer};

use crate::Context;
pub use offered::Offered;
pub use row::RecordedRow;
pub use scene::{OwnRules, Scene, items, recording, remove};

/// How far, in percent, we allow a count to be off when another recording stands in.
const STAND_IN_MARGIN: u64 = 25;

/// Every recording of one client. Nothing is parsed until a recording is asked for.
#[derive(Clone, Copy)]
pub struct Recordings(&'static str);

/// The rows of one release, model and mode.
pub struct Recording {
    pub release: &'static str,
    pub rows: Vec<RecordedRow>,
    columns: Vec<Column>,
    /// For each thing that is not on record, what was asked for and what stands in for it.
    stand_ins: Vec<(String, String)>,
}

/// What is true of a set-up, in the words of a table's `when` column.
pub trait Facts {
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
    pub const fn new(text: &'static str) -> Self {
        Self(text)
    }

    /// The `of` and `name` of every item that any release has.
    pub fn names(&self) -> std::collections::HashSet<(&'static str, &'static str)> {
        self.lines().filter_map(RecordedRow::parse).map(|row| (row.of, row.name)).collect()
    }

    /// The release that is used when no version is known.
    pub fn newest_release(&self) -> Option<&'static str> {
        Some(self.0.lines().next_back()?.split_once('\t')?.0)
    }

    /// The recording that is nearest to what is asked for. With no version it is the newest, and
    /// with no model it is the first that the release names.
    pub fn nearest(&self, version: Option<&str>, model: Option<&str>, headless: bool) -> Recording {
        let mut stand_ins = Vec::new();
        let releases = self.lines().filter_map(|line| Some(line.split_once('\t')?.0));
        let release = nearest::release(releases, version);
        if let Some(version) = version.filter(|version| *version != release) {
            stand_ins.push((format!("release {version}"), release.to_owned()));
        }

        let lines = self.lines().filter_map(|line| line.strip_prefix(release)?.strip_prefix('\t'));
        let mut rows: Vec<RecordedRow> =
            lines.filter_map(RecordedRow::parse_after_release).collect();
        let (recorded, is_same) = nearest::model(&rows, model, stand_ins.is_empty());
        if let Some(model) = model.filter(|_| !is_same) {
            let stand_in = match recorded {
                nearest::UNKNOWN_MODEL => "a model that the client does not know",
                id => id,
            };
            stand_ins.push((format!("the model {model}"), stand_in.to_owned()));
        }
        rows.retain(|row| row.is_for(recorded));

        let modes = [("headless", "a headless run"), ("terminal", "a run on a terminal")];
        let (wanted, other) = if headless { (modes[0], modes[1]) } else { (modes[1], modes[0]) };
        if rows.iter().all(|row| row.mode == other.0) {
            stand_ins.push((wanted.1.to_owned(), other.1.to_owned()));
        } else {
            rows.retain(|row| row.mode != other.0);
        }
        Recording { release, rows, columns: self.columns(tokenizer(model)), stand_ins }
    }

    fn lines(&self) -> impl Iterator<Item = &'static str> {
        self.0.lines().skip(1)
    }

    /// The columns of counts, less the one for Claude's other tokenizer.
    fn columns(&self, wanted: Tokenizer) -> Vec<Column> {
        let headings = self.0.lines().next().unwrap_or_default().split('\t').skip(row::KEYS);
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
    pub fn finish(&self, cx: &Context, items: &mut [Item]) {
        items.iter_mut().for_each(|item| self.allow_for_stand_ins(item));
        cx.warn_all(self.caveat(cx.client.title).map(|caveat| cx.warning(caveat)));
    }

    fn allow_for_stand_ins(&self, item: &mut Item) {
        if self.stand_ins.is_empty() {
            return;
        }
        item.basis = Some(Basis::Inferred);
        for (part, counts) in &item.tokens {
            let ranges = item.ranges.entry(part.clone()).or_default();
            for (unit, &count) in counts {
                let range = ranges.entry(unit.clone()).or_insert(Range { low: count, high: count });
                let margin = count * STAND_IN_MARGIN / 100;
                *range = Range { low: range.low.saturating_sub(margin), high: range.high + margin };
            }
        }
    }

    /// How far, in percent, its counts may be off.
    pub fn margin(&self) -> u64 {
        if self.stand_ins.is_empty() { 0 } else { STAND_IN_MARGIN }
    }

    /// Another model's rows, still counted with this model's tokenizer.
    pub fn with_rows_of(self, other: Self) -> Self {
        Self { rows: other.rows, ..self }
    }

    /// Notes that the recording is not quite of `wanted`, but of `recorded`.
    pub fn stands_in_for(&mut self, wanted: String, recorded: String) {
        self.stand_ins.push((wanted, recorded));
    }

    /// The warning that says what was not on record, if anything was not.
    fn caveat(&self, title: &str) -> Option<String> {
        let (wanted, used): (Vec<&str>, Vec<&str>) =
            self.stand_ins.iter().map(|(wanted, used)| (&**wanted, &**used)).unzip();
        (!wanted.is_empty()).then(|| {
            format!(
                "{title}'s own prompt and tools are not on record for {}, so those of {} are \
                 counted, give or take {STAND_IN_MARGIN}%; --probe measures the real ones",
                wanted.join(" and "),
                used.join(" and ")
            )
        })
    }
}
