//! What has changed since a baseline.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use indexmap::IndexMap;
use tare_cli::wording::shell_word;
use tare_ledger::{
    ALLOWANCE, Costs, Extent, Gap, Identity, Ledger, Row, Stream, Uncertainty, Which, converted,
    how_to_allow,
};
use tare_stream::amount::{Amount, difference};
use tare_stream::{Load, Mode, Trigger, Unit, word};

use super::change::{self};
use super::snapshot::{BaselineKey, Counted, OVERHEAD, Snapshot, is_own_load};
use crate::gate::{Baseline, Change, Way};

/// One client, now and in the baseline.
pub struct Comparison {
    pub client: String,
    pub changes: Vec<Change>,
    /// Each total that both sides have.
    pub(super) growth: IndexMap<Which, Growth>,
    /// Something that only the baseline lacks, and what to do about it.
    pub(super) closed_gap: Option<String>,
    pub unit: Unit,
}

/// The growth of one total, in the report's unit.
pub(super) struct Growth {
    /// The total in the baseline.
    pub before: Amount,
    pub by: Amount<i64>,
    /// Why `by` is a range, and what would narrow it.
    pub why_a_range: Option<String>,
    /// Why the total may have grown by more than was measured.
    pub shortfall: Option<String>,
    /// Whether a limit on the increase holds it. None holds the body of a skill or an agent.
    pub is_held: bool,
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
        let pair = Pair::new(before, &now, ledger, rows);
        Ok(Comparison {
            client: ledger.account.id.clone(),
            changes: pair.changes(),
            growth: totals.map(|which| (which, pair.growth(which))).collect(),
            closed_gap: closed_gap(before, &now),
            unit: ledger.unit,
        })
    }
}

/// The two snapshots of one client.
struct Pair<'a> {
    before: &'a Snapshot,
    now: &'a Snapshot,
    ledger: &'a Ledger<'a>,
    /// Today's rows, which know why they are ranges.
    rows: BTreeMap<BaselineKey, &'a Row<'a>>,
    /// Every item of either side, and whether it is missing only for want of a measurement.
    keys: BTreeMap<&'a BaselineKey, bool>,
    /// What is missing from both sides, and is known to be as it was.
    settled_gaps: HashSet<&'a Gap>,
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
    ) -> Self {
        let account = ledger.account;
        // A plugin that has not changed still costs more once its tools are sent in full.
        let loads_alike = mode(&before.counted) == mode(&now.counted);
        let were: HashSet<_> = before.gaps.iter().map(|it| (it.name(), &it.unchanging)).collect();
        let is_as_it_was = |gap: &Gap| {
            let is_vouched_for = gap.unchanging.is_some() || account.untouched.contains(gap.name());
            loads_alike && is_vouched_for && were.contains(&(gap.name(), &gap.unchanging))
        };
        let silent = account.servers.iter().filter(|server| !server.status.is_known());
        let left_out = account.warnings.iter().flat_map(|warning| &warning.left_out);
        let silent: BTreeSet<&String> = silent.map(|server| &server.name).chain(left_out).collect();
        let all_is_in_doubt =
            ledger.gaps.iter().any(|gap| gap.server.is_none() && !is_as_it_was(gap));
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
        let may_flip = !loads_alike || (now.counted.mode == Some(Mode::Threshold) && was.ne(is));
        let settled_gaps = now.gaps.iter().filter(|it| is_as_it_was(it)).collect();
        Self { before, now, ledger, rows, keys, settled_gaps, were_silent, may_flip }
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
        let flip = Change { from, to, ..Change::of_whole(&counted.client, "mode", Way::Flipped) };
        let flip = Some(flip).filter(|it| it.from != it.to);
        // An item's fixed text and its later text make one change.
        let mut items: BTreeMap<BaselineKey, Change> = BTreeMap::new();
        for (key, is_unmeasured) in &self.keys {
            let [was, is] = self.sides(key);
            if was == is {
                continue;
            }
            let is_known = !is_unmeasured && self.was_silent(key).is_none();
            let change = change::of_item(counted, key, [was, is], is_known);
            match items.entry(BaselineKey { trigger: None, ..(*key).clone() }) {
                Entry::Occupied(mut fixed) => fixed.get_mut().absorb(change),
                Entry::Vacant(free) => _ = free.insert(change),
            }
        }
        flip.into_iter().chain(items.into_values().filter(|it| !it.is_nil())).collect()
    }

    /// Only what changed is added up, so that the range of something that is as it was does not count.
    fn growth(&self, which: Which) -> Growth {
        let steps = self.steps(which);
        let sum = |end: fn(&Amount<i64>) -> i64| {
            steps.iter().map(|it| end(&it.0)).fold(0, i64::saturating_add)
        };
        let by =
            Amount { value: sum(|it| it.value), low: sum(|it| it.low), high: sum(|it| it.high) };
        let (before, in_unit) = (self.before.sum(which), |sum| converted(sum, self.ledger.unit));
        let by = by.map(|by| {
            difference(in_unit(before.value.saturating_add_signed(by)), in_unit(before.value))
        });
        // The least certain step, of those that may be growth first.
        let ranges = steps.into_iter().rev().filter(|(by, _)| by.low != by.high);
        let widest = ranges.max_by_key(|(by, _)| (by.high > 0, by.high.abs_diff(by.low)));
        let gap = self.ledger.gaps_in(which).find(|gap| !self.settled_gaps.contains(gap));
        let is_held = match which {
            Which::Automatic => self.keys.keys().any(|key| key.trigger == Some(Trigger::Touch)),
            _ => which != Which::OnUse,
        };
        let (why_a_range, shortfall) = (widest.map(|(_, why)| why), gap.map(Gap::sentence));
        Growth { before: before.map(in_unit), by, why_a_range, shortfall, is_held }
    }

    /// What each item that changed adds to a total, and why that would be a range.
    fn steps(&self, which: Which) -> Vec<(Amount<i64>, String)> {
        let mut steps = Vec::new();
        let allowances = self.keys.keys().filter(|key| key.of == ALLOWANCE);
        let allowed: BTreeSet<&String> = allowances.filter_map(|key| key.server.as_ref()).collect();
        // By how much the baseline's allowances for servers exceed what those servers cost now.
        let mut spare = 0;
        for server in allowed.iter().copied() {
            let sum = |side: &Snapshot| side.of_server(server).map(|(_, it)| it.1.get(which)).sum();
            let [old, new]: [Amount; 2] = [self.before, self.now].map(sum);
            if self.before.of_server(server).any(|(key, _)| key.of == ALLOWANCE) {
                spare += old.low.saturating_sub(new.high);
            }
            let why = format!("the size of server {server} is a range; {RAISE}");
            steps.extend((old != new).then(|| (without_saving(old, new), why)));
        }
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
                steps.push(self.step(key, old, new));
            }
        }
        steps
    }

    fn step(&self, key: &BaselineKey, old: Amount, new: Amount) -> (Amount<i64>, String) {
        if let Some(server) = self.was_silent(key) {
            return (Amount { low: 0, ..without_saving(old, new) }, silent_before(server));
        }
        let cause = self.rows.get(key).and_then(|row| Uncertainty::of(row, self.ledger.unit));
        let change = match cause {
            _ if key.of == ALLOWANCE => without_saving(old, new),
            _ if key.of == OVERHEAD => end_to_end(old, new),
            Some(cause) if cause.is_systematic() => end_to_end(old, new),
            Some(Uncertainty::Deferral) if !self.may_flip => end_to_end(old, new),
            _ => new.less(old),
        };
        let earlier =
            || format!("the earlier size of {} is only known as a range; {RAISE}", key.label());
        (change, cause.map_or_else(earlier, Uncertainty::sentence))
    }
}

const RAISE: &str = "raise the limit to the higher figure";

/// The change between two figures that are off in the same direction.
fn end_to_end(old: Amount, new: Amount) -> Amount<i64> {
    let [value, low, high] = [(new.value, old.value), (new.low, old.low), (new.high, old.high)]
        .map(|(new, old)| difference(new, old));
    Amount { value, low: value.min(low).min(high), high: value.max(low).max(high) }
}

/// An allowance is no measurement: going to one or from one may cost, but never saves.
fn without_saving(old: Amount, new: Amount) -> Amount<i64> {
    new.less(old).map(|change| change.max(0))
}

/// Something that only the baseline lacks, and what to do about it.
fn closed_gap(before: &Snapshot, now: &Snapshot) -> Option<String> {
    let names: HashSet<&String> = now.gaps.iter().map(Gap::name).collect();
    let gap = before.gaps.iter().find(|gap| !names.contains(gap.name()))?;
    Some(match (&gap.server, &gap.unchanging) {
        (Some(server), _) => silent_before(server),
        (_, Some(Identity { subject, .. })) => format!(
            "{subject} was not measured before, and may have been larger; {}, or allow the increase",
            how_to_allow(subject)
        ),
        _ => format!("the earlier total is only a lower bound ({}); allow the increase", gap.why),
    })
}

/// Only `--against` makes a baseline that lacks a server.
fn silent_before(server: &str) -> String {
    let word = shell_word(server);
    format!(
        "server {server} could not be measured in the earlier revision; build it there with \
         --prepare COMMAND, or give the size that it had with --allow {word}=N"
    )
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
