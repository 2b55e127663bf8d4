//! What has changed since a baseline.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use tare_stream::amount::Amount;
use tare_stream::{Load, Mode, Trigger, Unit, word};

use super::Baseline;
use super::change::{self, Change, Way};
use super::gaps::{Gaps, silent_before};
use super::growth::{Growth, end_to_end};
use super::snapshot::{BaselineKey, Counted, OVERHEAD, Snapshot, is_own_load};
use crate::ledger::book::Ledger;
use crate::ledger::gap::Uncertainty;
use crate::ledger::rows::{ALLOWANCE, Costs, Extent, Row, Which};
use crate::ledger::stream::Stream;

/// One client, now and in the baseline.
pub struct Comparison {
    pub client: String,
    pub changes: Vec<Change>,
    /// Each total that both sides have.
    pub(super) growth: Vec<(Which, Growth)>,
    pub(super) gaps: Gaps,
    /// Whether either side has a file that loads by itself.
    pub(super) has_automatic: bool,
    pub unit: Unit,
}

impl Baseline {
    /// The differences for one client, or why there can be none.
    pub fn compare(&self, ledger: &Ledger, stream: &Stream) -> Result<Comparison, String> {
        if let Some(why) = &ledger.unusable {
            return Err(why.clone());
        }
        let before = self.clients.get(&ledger.account.id);
        let is_whole = match before {
            Some(before) => before.counted.builtin,
            None => self.builtin && ledger.is_whole() && !stream.may_be_assumed(ledger.account),
        };
        let mut now = Snapshot::of(ledger, is_whole);
        let nothing = || Snapshot::empty(now.counted.clone());
        let before = &before.map_or_else(nothing, |before| before.renamed_as_in(&now));
        refuse_other_counts(&before.counted, &now.counted)?;

        let rows = ledger.rows_in(Which::WholeRequest).chain(&ledger.on_use);
        let rows = BTreeMap::from_iter(rows.map(|row| (BaselineKey::of(row), row)));
        // A real request does not show how large a deferred tool is, which is no saving.
        for (key, _) in rows.iter().filter(|(_, row)| row.extent == Extent::NameOnly) {
            if let Some(((_, old), (_, new))) = before.items.get(key).zip(now.items.get_mut(key)) {
                new.fully_loaded = old.fully_loaded;
            }
        }
        let totals = Which::BOTH.into_iter().chain(is_whole.then_some(Which::WholeRequest));
        let totals = totals.chain([Which::Automatic, Which::OnUse]);
        let loads_alike = mode(&before.counted) == mode(&now.counted);
        let gaps = Gaps::between(before, &now, &self.untouched, loads_alike);
        let pair = Pair::new(before, &now, ledger, rows, &gaps);
        Ok(Comparison {
            client: ledger.account.id.clone(),
            changes: pair.changes(),
            has_automatic: pair.keys.keys().any(|key| key.trigger == Some(Trigger::Touch)),
            growth: totals.map(|which| (which, pair.growth(which))).collect(),
            unit: ledger.unit,
            gaps,
        })
    }
}

/// The two snapshots of one client.
struct Pair<'a> {
    before: &'a Snapshot,
    now: &'a Snapshot,
    unit: Unit,
    /// Today's rows, which know why they are ranges.
    rows: BTreeMap<BaselineKey, &'a Row<'a>>,
    /// Every item of either side, and whether it is missing only for want of a measurement.
    keys: BTreeMap<&'a BaselineKey, bool>,
    /// The servers that could not be measured in the baseline.
    were_silent: BTreeSet<&'a String>,
    /// Where it cannot be told whether tools are deferred: whether the change may decide that.
    may_flip: bool,
}

impl<'a> Pair<'a> {
    fn new(
        before: &'a Snapshot,
        now: &'a Snapshot,
        ledger: &'a Ledger,
        rows: BTreeMap<BaselineKey, &'a Row<'a>>,
        gaps: &Gaps,
    ) -> Self {
        let account = ledger.account;
        let silent = account.servers.iter().filter(|server| !server.status.is_known());
        let left_out = account.warnings.iter().flat_map(|warning| &warning.left_out);
        let silent: BTreeSet<&String> = silent.map(|server| &server.name).chain(left_out).collect();
        let all_is_in_doubt =
            ledger.gaps.iter().any(|gap| gap.server.is_none() && gaps.may_have_grown(gap));
        let is_narrowed = account.warnings.iter().any(|it| !it.left_out_scopes.is_empty());
        let is_unmeasured = |key: &BaselineKey| {
            let in_doubt = match &key.server {
                _ if is_own_load(&key.of) => !ledger.builtin_gaps.is_empty(),
                Some(server) => all_is_in_doubt || silent.contains(server),
                None => all_is_in_doubt || is_narrowed,
            };
            let is_missing = now.items.get(key).is_none_or(|(_, costs)| *costs == Costs::default());
            in_doubt && is_missing && before.items.contains_key(key)
        };
        let keys = before.items.keys().chain(now.items.keys());
        let keys = keys.map(|key| (key, is_unmeasured(key))).collect();
        let were_silent = before.gaps.iter().filter_map(|gap| gap.server.as_ref()).collect();
        let [was, is] = [before, now].map(|it| it.items.iter().filter(|it| it.0.server.is_some()));
        let may_flip = mode(&before.counted) != mode(&now.counted)
            || (now.counted.mode == Some(Mode::Threshold) && was.ne(is));
        Self { before, now, unit: ledger.unit, rows, keys, were_silent, may_flip }
    }

    fn sides(&self, key: &BaselineKey) -> [change::Side; 2] {
        [self.before, self.now].map(|side| side.items.get(key).copied())
    }

    /// An item's server, if that could not be measured in the baseline.
    fn was_silent<'k>(&self, key: &'k BaselineKey) -> Option<&'k String> {
        key.server.as_ref().filter(|server| self.were_silent.contains(server))
    }

    fn changes(&self) -> Vec<Change> {
        let counted = &self.now.counted;
        let [from, to] = [&self.before.counted, counted].map(mode);
        let flip = (from != to).then(|| Change {
            from,
            to,
            ..Change::of_whole(&counted.client, "mode", Way::Flipped)
        });
        // An item's fixed text and its later text make one change.
        let mut items: BTreeMap<BaselineKey, Change> = BTreeMap::new();
        for (key, is_unmeasured) in &self.keys {
            let [was, is] = self.sides(key);
            if was == is {
                continue;
            }
            let is_unmeasured = *is_unmeasured || self.was_silent(key).is_some();
            let change = change::of_item(counted, key, was, is, is_unmeasured);
            match items.entry(BaselineKey { trigger: None, ..(*key).clone() }) {
                Entry::Occupied(mut fixed) => fixed.get_mut().absorb(change),
                Entry::Vacant(free) => _ = free.insert(change),
            }
        }
        flip.into_iter().chain(items.into_values().filter(|it| !it.is_nil())).collect()
    }

    fn growth(&self, which: Which) -> Growth {
        let mut growth = Growth::from(self.before.sum(which));
        let allowances = self.keys.keys().filter(|key| key.of == ALLOWANCE);
        let allowed: BTreeSet<&String> = allowances.filter_map(|key| key.server.as_ref()).collect();
        let mut spare = self.unspent_allowances(which);
        for (key, _) in self.keys.iter().filter(|(_, is_unmeasured)| !**is_unmeasured) {
            let is_allowed = key.server.as_ref().is_some_and(|server| allowed.contains(server));
            if is_allowed || !key.counts_in(which) {
                continue;
            }
            let [was, is] = self.sides(key);
            let [mut old, new] =
                [was, is].map(|side| side.map(|it| it.1.get(which)).unwrap_or_default());
            // A server that was not measured had its place under the client's headings too.
            if key.part.as_deref() == Some("frame") {
                let covered = new.value.saturating_sub(old.value).min(spare);
                (old, spare) = (old + Amount::exact(covered), spare - covered);
            }
            let is_undecided =
                which != Which::FullyLoaded && is.is_some_and(|(load, _)| load == Load::Unknown);
            if old != new || (is_undecided && self.may_flip) {
                self.add_change(&mut growth, key, old, new);
            }
        }
        for server in allowed {
            let [old, new] = [self.before, self.now].map(|side| side.sum_of_server(server, which));
            if old != new {
                growth.add(without_saving(old, new), || {
                    format!("the size of server {server} is a range; raise the limit to the higher figure")
                });
            }
        }
        growth
    }

    /// By how much the baseline's allowances for servers exceed what those servers cost now.
    fn unspent_allowances(&self, which: Which) -> u64 {
        let allowances = self.before.items.keys().filter(|key| key.of == ALLOWANCE);
        let unspent = allowances.filter_map(|key| key.server.as_ref()).map(|server| {
            let [old, new] = [self.before, self.now].map(|side| side.sum_of_server(server, which));
            old.low.saturating_sub(new.high)
        });
        unspent.sum()
    }

    fn add_change(&self, growth: &mut Growth, key: &BaselineKey, old: Amount, new: Amount) {
        if let Some(server) = self.was_silent(key) {
            let Amount { value, high, .. } = without_saving(old, new);
            return growth.add(Amount { value, low: 0, high }, || silent_before(server));
        }
        let cause = self.rows.get(key).and_then(|row| Uncertainty::of(row, self.unit));
        let change = match cause {
            _ if key.of == ALLOWANCE => without_saving(old, new),
            _ if key.of == OVERHEAD => end_to_end(old, new),
            Some(cause) if cause.is_systematic() => end_to_end(old, new),
            Some(Uncertainty::Deferral) if !self.may_flip => end_to_end(old, new),
            _ => new.less(old),
        };
        growth.add(change, || match cause {
            Some(cause) => cause.sentence(),
            None => format!(
                "the earlier size of {} is only known as a range; raise the limit to the higher \
                 figure",
                key.label()
            ),
        });
    }
}

/// An allowance is no measurement: going to one or from one may cost, but never saves.
fn without_saving(old: Amount, new: Amount) -> Amount<i64> {
    new.less(old).map(|change| change.max(0))
}

fn refuse_other_counts(before: &Counted, now: &Counted) -> Result<(), String> {
    match before.method.as_ref().zip(now.method.as_ref()) {
        _ if before.unit != now.unit => Err(format!(
            "the baseline is in {0} and this report in {1}; give --unit {0}, or --save it again",
            before.unit, now.unit
        )),
        Some((was, is)) if was != is => Err(format!(
            "the baseline was counted by {was} and today's items by {is}; measure both with the \
             same --model and vocabulary, or --save the baseline again"
        )),
        _ => Ok(()),
    }
}

/// The mode, with the side of any threshold: crossing one is as much a flip as a setting is.
fn mode(counted: &Counted) -> Option<String> {
    let side = match counted.crosses {
        Some(true) => " (crossed)",
        Some(false) => " (not crossed)",
        None => "",
    };
    Some(word(&counted.mode?) + side)
}
