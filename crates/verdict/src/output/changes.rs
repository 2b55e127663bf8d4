//! The parts of a page about what has changed since a baseline.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};
use tare_cli::wording::{grouped, with_sign};
use tare_ledger::{Ledger, Which};
use tare_stream::{known_client, word};

use super::page::{Note, Table, TableLine, Tone, clipped};
use crate::gate::{Change, Comparison};
use crate::report::Report;

/// How the totals and the mode compare with the baseline.
pub fn notes(comparison: &Comparison, ledger: &Ledger) -> Vec<Note> {
    let growth = |(which, words)| {
        let growth = comparison.growth(which)?;
        (which != Which::OnUse || growth != Default::default())
            .then(|| format!("{} {words}", growth.with_signs()))
    };
    let totals = [
        (Which::WholeRequest, "in the whole request"),
        (Which::PerRequest, "in what you added per request"),
        (Which::FullyLoaded, "fully loaded"),
        (Which::OnUse, "on use"),
    ];
    let figures = Vec::from_iter(totals.into_iter().filter_map(growth)).join(", ");
    let text = match (comparison.changes.is_empty(), ledger.is_floor(Which::FullyLoaded)) {
        (_, true) => format!("{figures}, in what was measured"),
        (true, _) => "none".to_owned(),
        _ => figures,
    };
    let flips = comparison.changes.iter().filter(|change| change.of == "mode").map(|flip| {
        let [from, to] = [&flip.from, &flip.to].map(|mode| mode.as_deref().unwrap_or("not known"));
        Note::new("Tool loading", Tone::Caution, format!("has changed from {from} to {to}"))
    });
    let change = Note::new("Change", Tone::Strong, text);
    tried(comparison, ledger).into_iter().chain([change]).chain(flips).collect()
}

/// The size before and after the settings of `--try`.
fn tried(comparison: &Comparison, ledger: &Ledger) -> Option<Note> {
    ledger.account.client.as_ref()?.try_files.first()?;
    let which = [Which::WholeRequest, Which::PerRequest];
    let (which, growth) =
        which.into_iter().find_map(|it| Some((it, comparison.growth(it)?.value)))?;
    let (at_least, after) = match ledger.total(which) {
        total if ledger.is_floor(which) => ("at least ", total.low),
        total => ("", total.value),
    };
    let [before, after] = [after.saturating_add_signed(-growth), after].map(grouped);
    let by = grouped(growth.unsigned_abs());
    let (tone, result) = match growth {
        ..0 => (Tone::Good, format!("save {by}")),
        0 => (Tone::Caution, "save nothing".to_owned()),
        1.. => (Tone::Bad, format!("add {by}")),
    };
    let text = format!(
        "{at_least}{before} before, {after} after: these settings {result} in every request"
    );
    Some(Note::new("Tried", tone, text))
}

/// The changes of every client and start folder.
pub fn of_report<'r>(report: &'r Report) -> impl Iterator<Item = &'r Change> {
    let comparisons = report.clients.iter().filter_map(|client| client.comparison.as_ref());
    comparisons.flat_map(|since| &since.changes).chain(&report.other_changes)
}

/// The changes of one file or server.
struct Source<'a> {
    name: String,
    changes: Vec<&'a Change>,
    /// Per request and when loaded, in the client for which it is most. `None` is not known.
    sizes: [Option<i64>; 2],
}

impl<'a> Source<'a> {
    fn new((name, folder): (String, Option<&String>), changes: Vec<&'a Change>) -> Self {
        let mut by_client: IndexMap<&str, [Option<i64>; 2]> = IndexMap::new();
        for change in &changes {
            let loaded = change.fully_loaded.zip(change.on_use).map(|(all, later)| all + later);
            let sums = by_client.entry(&change.client).or_insert([Some(0); 2]);
            for (sum, size) in sums.iter_mut().zip([change.per_request, loaded]) {
                *sum = sum.zip(size).map(|(sum, size)| sum.saturating_add(size));
            }
        }
        let sizes = by_client.into_values().max_by_key(weight).unwrap_or_default();
        let name = match changes.iter().all(|it| it.name == changes[0].name) {
            // The column is narrow, and would lose the name to the longer label.
            true => changes[0].label().replacen("(built-in ", "(", 1),
            false => name,
        };
        let folder = folder.map(|folder| format!(", in {folder}")).unwrap_or_default();
        Self { name: clipped(name + &folder, 200), changes, sizes }
    }

    /// What has happened to it, and for which clients.
    fn about(&self, name_clients: bool) -> String {
        let way = self.changes[0].change;
        let way = if self.changes.iter().all(|it| it.change == way) {
            word(&way)
        } else {
            "changed".into()
        };
        let is_later = self.changes.iter().any(|it| it.on_use.is_some_and(|size| size != 0));
        let title = |it: &&'a Change| known_client(&it.client).map_or(&*it.client, |it| it.title);
        let clients: IndexSet<&str> = self.changes.iter().map(title).collect();
        let clients = name_clients.then(|| format!(": {}", Vec::from_iter(clients).join(", ")));
        format!("{way}{}{}", if is_later { ", on use" } else { "" }, clients.unwrap_or_default())
    }
}

fn weight(sizes: &[Option<i64>; 2]) -> Option<u64> {
    sizes.iter().map(|size| size.map_or(u64::MAX, i64::unsigned_abs)).max()
}

/// One line for each file or server, with the clients that it affects if there are several.
pub fn table<'a>(changes: impl IntoIterator<Item = &'a Change>, most: usize) -> Table {
    let mut groups: IndexMap<_, Vec<&Change>> = IndexMap::new();
    let mut clients = IndexSet::new();
    for change in changes.into_iter().filter(|change| change.of != "mode") {
        clients.insert(&change.client);
        groups.entry((change.source(), change.folder.as_ref())).or_default().push(change);
    }
    let mut sources = Vec::from_iter(groups.into_iter().map(|(key, all)| Source::new(key, all)));
    sources.sort_by_key(|source| Reverse(weight(&source.sizes)));
    let line = |name: String, about: String, sizes: [Option<i64>; 2]| {
        let tone = match sizes {
            [Some(..=0), Some(..=0)] => Tone::Good,
            [Some(_), Some(_)] => Tone::Caution,
            _ => Tone::Bad,
        };
        let [paid, loaded] = sizes.map(|size| size.map_or("?".to_owned(), with_sign));
        TableLine { cells: [name, about, paid, loaded], tone, bar: None }
    };
    let (shown, rest) = sources.split_at(most.min(sources.len()));
    let shown = shown.iter().map(|it| line(it.name.clone(), it.about(clients.len() > 1), it.sizes));
    let sum =
        |at: usize| rest.iter().try_fold(0_i64, |sum, it| Some(sum.saturating_add(it.sizes[at]?)));
    let rest = (!rest.is_empty())
        .then(|| line(format!("{} more", rest.len()), String::new(), [sum(0), sum(1)]));
    Table {
        heads: ["Changed", "", "Per request", "When loaded"],
        lines: shown.chain(rest).collect(),
    }
}
