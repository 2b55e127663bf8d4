//! Finds how the facts of a past session differed from today's, from the sizes of its items.
//!
//! A transcript records few of its settings. But a fact changes several items by amounts that the
//! table has, and a release is unlikely to change them all by nearly the same.

use std::collections::{BTreeMap, HashMap};

use crate::own_load::{Facts, RecordedRow};

/// An item's `of` and `name`.
pub type Key<'a> = (&'a str, &'a str);
/// What each item adds to every request, in UTF-16 units.
pub type Sizes<'a> = HashMap<Key<'a>, i64>;

/// A fact explains a difference if it leaves at most one part in this many of it.
const LEFT_OVER: i64 = 5;
/// The same where it only changes the size of one item, as any release may do.
const LEFT_OVER_OF_ONE: i64 = 50;

/// The sizes that the table's rows give for the facts under which `seen` was sent. Those that are
/// `known` are not guessed.
pub fn explain<'a>(
    all: &[&RecordedRow],
    today: &dyn Facts,
    known: &[(&'static str, bool)],
    seen: &Sizes<'a>,
) -> Sizes<'a> {
    let mut rows: BTreeMap<&str, Vec<&RecordedRow>> = BTreeMap::new();
    for &row in all {
        for fact in row.facts() {
            let naming = rows.entry(fact).or_default();
            if !naming.last().is_some_and(|last| std::ptr::eq(*last, row)) {
                naming.push(row);
            }
        }
    }
    let mut holds: HashMap<&str, bool> = rows.keys().map(|it| (*it, today.holds(it))).collect();
    holds.extend(known.iter().copied());
    rows.retain(|fact, _| known.iter().all(|(other, _)| other != fact));
    let mut expected = Sizes::new();
    for row in all.iter().filter(|row| row.is_sent(|fact| holds[fact])) {
        *expected.entry((row.of, row.name)).or_default() += row.chars();
    }
    let size = |sizes: &Sizes, key: &Key| sizes.get(key).copied().unwrap_or(0);
    loop {
        let turned = rows.iter().filter_map(|(fact, rows)| {
            let mut changes = Sizes::new();
            for row in rows {
                let after = row.is_sent(|other| holds[other] != (other == *fact));
                let change = i64::from(after) - i64::from(row.is_sent(|other| holds[other]));
                *changes.entry((row.of, row.name)).or_default() += change * row.chars();
            }
            let (mut before, mut after, mut signs) = (0, 0, 0);
            // A fact cannot have removed an item that is there. One that is missing either way may
            // have been denied, whatever its size.
            for (key, change) in changes.iter().filter(|(_, change)| **change != 0) {
                let (is, was) = (size(&expected, key), size(seen, key));
                let would_be = is + change;
                if was > 0 && would_be == 0 {
                    return None;
                } else if was > 0 || is == 0 || would_be == 0 {
                    (before, after) = (before + (was - is).abs(), after + (was - would_be).abs());
                    signs += if is == 0 || would_be == 0 { 2 } else { 1 };
                }
            }
            let left_over = if signs > 1 { LEFT_OVER } else { LEFT_OVER_OF_ONE };
            (after * left_over < before).then_some((before - after, *fact, changes))
        });
        let Some((_, fact, changes)) = turned.max_by_key(|(gain, ..)| *gain) else {
            return expected;
        };
        // Each fact is turned once at most, so that the search ends.
        rows.remove(fact);
        holds.insert(fact, !holds[fact]);
        for (key, change) in changes {
            *expected.entry(key).or_default() += change;
        }
    }
}
