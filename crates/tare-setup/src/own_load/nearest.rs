//! Picks the recorded release and model that stand in for those that were asked for.

use std::cmp::Reverse;

use indexmap::IndexSet;
use tare_tokens::models::Claude;

use super::{RecordedRow, STAND_IN_MARGIN};
use crate::release::Version;

/// The id under which a table keeps what the client sends to a model that it does not know.
pub(super) const UNKNOWN_MODEL: &str = "other";

/// The release whose number is closest, or else the newest. `recorded` has the oldest first.
pub(super) fn release(
    recorded: impl Iterator<Item = &'static str>,
    wanted: Option<&str>,
) -> &'static str {
    let mut recorded: Vec<_> = recorded.collect();
    recorded.dedup();
    let wanted = wanted.and_then(place_in_time).unwrap_or(u64::MAX);
    let distance = |release: &&str| place_in_time(release).unwrap_or(0).abs_diff(wanted);
    recorded.into_iter().rev().min_by_key(distance).unwrap_or_default()
}

/// Two releases, and by how many percent, rounded up, the load of an empty set-up differed.
pub struct Drift(pub &'static str, pub &'static str, pub u64);

/// How far off one release's load may be for another: the most that was measured between any two
/// that are no further apart than the next pair. A release that is not known may be any.
pub(super) fn drift(measured: &[Drift], from: &str, to: Option<&str>) -> u64 {
    let apart = to.map_or(u64::MAX, |to| distance(from, to));
    let spans = || measured.iter().map(|Drift(a, b, percent)| (distance(a, b), *percent));
    let next = spans().map(|(span, _)| span).filter(|span| *span >= apart).min();
    let most = spans().filter(|(span, _)| *span <= next.unwrap_or(u64::MAX)).map(|it| it.1).max();
    match (apart, next) {
        (0, _) => 0,
        (_, Some(_)) => most.unwrap_or(0),
        (_, None) => most.unwrap_or(0).max(STAND_IN_MARGIN),
    }
}

/// How far apart two releases are. It only serves to compare with other such distances.
pub(super) fn distance(a: &str, b: &str) -> u64 {
    place_in_time(a).zip(place_in_time(b)).map_or(u64::MAX, |(a, b)| a.abs_diff(b))
}

fn place_in_time(version: &str) -> Option<u64> {
    let Version(major, minor, patch) = Version::parse(version)?;
    Some([major, minor, patch].into_iter().fold(0, |place, it| place << 20 | u64::from(it)))
}

/// The recorded model to use, and whether it is the one that was asked for.
///
/// The very release that was recorded takes a model that is not on record for an unknown one. A
/// later release may well know it, so there its nearest relative is the better guess.
pub(super) fn model(
    rows: &[RecordedRow],
    wanted: Option<&str>,
    is_same_release: bool,
) -> (&'static str, bool) {
    let lists: IndexSet<_> = rows.iter().map(|row| row.models).collect();
    let ids: IndexSet<_> =
        lists.iter().flat_map(|list| list.split(',')).filter(|id| *id != "*").collect();
    let first = ids.first().copied().unwrap_or_default();
    let Some(wanted) = wanted else { return (first, true) };
    let claude = Claude::named(wanted);
    let is_same = |id: &str| match claude {
        Some(_) => Claude::named(id) == claude,
        None => without_provider(id) == without_provider(wanted),
    };
    if let Some(id) = ids.iter().find(|id| is_same(id)) {
        return (id, true);
    }
    let relative = match claude {
        Some(claude) => nearest_claude(&ids, claude),
        None => nearest_by_name(&ids, wanted),
    };
    let unknown = ids.get(UNKNOWN_MODEL).copied();
    let choice = if is_same_release { unknown.or(relative) } else { relative.or(unknown) };
    (choice.unwrap_or(first), false)
}

fn without_provider(id: &str) -> &str {
    id.rsplit('/').next().unwrap_or(id)
}

/// Of the same family if there is one, and then of the closest version.
fn nearest_claude(ids: &IndexSet<&'static str>, wanted: Claude) -> Option<&'static str> {
    let number = |model: Claude| u32::from(model.version.0) * 10 + u32::from(model.version.1);
    let claudes = ids.iter().filter_map(|id| Some((*id, Claude::named(id)?)));
    let distance = |it: Claude| (it.family != wanted.family, number(it).abs_diff(number(wanted)));
    claudes.min_by_key(|(_, it)| distance(*it)).map(|(id, _)| id)
}

/// The id that begins most like `wanted`, if any shares its first word.
fn nearest_by_name(ids: &IndexSet<&'static str>, wanted: &str) -> Option<&'static str> {
    let wanted = without_provider(wanted);
    let shared = |id: &str| {
        without_provider(id).bytes().zip(wanted.bytes()).take_while(|(a, b)| a == b).count()
    };
    let first_word = wanted.find('-').unwrap_or(wanted.len());
    ids.iter().copied().filter(|id| shared(id) >= first_word).min_by_key(|id| Reverse(shared(id)))
}
