//! What one session was sent of the client's own load, beside the table's figures for it.

use std::collections::HashSet;

use indexmap::IndexMap;
use tare_stream::text::utf16_len;
use tare_stream::{Item, ItemKind, Load};

use super::fit::{Key, Sizes, explain};
use super::{LENGTH_MARGIN, Learning, Session, hide_text};
use crate::Context;
use crate::own_load::{RecordedRow, sizes};
use crate::request::Piece;

/// These quote the settings or the state of a folder, so a past session says nothing of them.
const OF_THE_MOMENT: [&str; 7] = [
    "attribution",
    "auto-mode-rules",
    "environment-context",
    "git-status",
    "language",
    "output-style",
    "sandbox",
];

pub struct Witness<'a> {
    pub session: &'a Session,
    pub pieces: IndexMap<Key<'a>, Piece>,
    /// The sizes of those pieces that the client did not shorten.
    pub seen: Sizes<'a>,
    /// What the table has for the session's facts.
    pub explained: Sizes<'a>,
}

impl<'a> Witness<'a> {
    /// `expected` are the items that the table gives for today's settings and `listed` items.
    pub fn new(
        cx: &Context,
        session: &'a Session,
        client: &dyn Learning,
        listed: &[Item],
        expected: &[Item],
    ) -> Self {
        let (table, facts) = (client.recording(), client.facts(listed));
        let pieces = own_pieces(cx, session, expected);
        let whole = pieces.iter().filter(|(key, it)| key.0 != "skill" || !is_shortened(&it.item));
        let seen = whole.map(|(key, it)| (*key, chars(&it.item, is_deferred(it)))).collect();

        // Each item is compared in the form in which the session has it.
        let deferrable = table.rows.iter().filter(|row| row.part == "deferred");
        let deferrable: HashSet<Key> = deferrable.map(|row| (row.of, row.name)).collect();
        let is_counted = |row: &RecordedRow| {
            let key = (row.of, row.name);
            let is_deferred =
                deferrable.contains(&key) && pieces.get(&key).map_or(session.defers(), is_deferred);
            is_learned(key) && (row.part == "deferred") == is_deferred
        };
        let rows = Vec::from_iter(table.rows.iter().filter(|row| is_counted(row)));
        let explained = explain(&rows, &*facts, &client.shown_facts(&session.request), &seen);
        Self { session, pieces, seen, explained }
    }

    /// By how much the table is short for an item that the session has.
    pub fn surplus(&self, key: Key) -> Option<i64> {
        Some(self.seen.get(&key)? - self.explained.get(&key).unwrap_or(&0))
    }

    /// How much of an item it was sent, unless that cannot be compared with today's size.
    pub fn had(&self, item: Key, defers: bool) -> Option<i64> {
        let is_it = |it: &Piece| key(&it.item) == item;
        if !self.pieces.contains_key(&item) && !self.session.pieces.iter().any(is_it) {
            return Some(0);
        }
        self.seen.get(&item).copied().filter(|_| self.session.defers() == defers)
    }

    /// Whether an item is the last section of the prompt that the table has, or comes after that.
    pub fn is_at_end_of_prompt(&self, item: Key) -> bool {
        let mut sections = self.pieces.keys().rev().filter(|key| key.0 == "prompt");
        sections.find(|key| **key == item || self.explained.contains_key(*key)) == Some(&item)
    }

    /// Whether it was sent the client's own prompt, and not one in its place.
    pub fn has_the_prompt(&self, expected: &[Item]) -> bool {
        let sections = expected.iter().filter(|it| key(it).0 == "prompt" && !it.is_excluded());
        let sections = sections.filter(|it| is_learned(key(it)));
        let sign = |it: &Item| if self.seen.contains_key(&key(it)) { 1 } else { -1 };
        sections.map(|it| sign(it) * chars(it, false)).sum::<i64>() >= 0
    }

    /// Adds the surplus to an item, or gives it the very text if today's facts do not change that.
    pub fn correct(&self, item: &mut Item, key: Key) {
        let (real, surplus) = (&self.pieces[&key], self.surplus(key).unwrap_or(0));
        let part = if is_deferred(real) { "deferred" } else { "upfront" };
        if part == "upfront" && self.session.defers() {
            item.tokens.shift_remove("deferred");
        }
        let Some(before) = item.tokens.get(part).map(|counts| counts["utf16"] as i64) else {
            let mut name = real.item.clone();
            hide_text(&mut name, std::slice::from_ref(item));
            return item.tokens.extend(name.tokens.shift_remove_entry(part));
        };
        if surplus == 0 || item.cut.is_some() {
            return;
        }
        let is_plain = item.tokens.len() == 1 && item.ranges.is_empty() && !real.is_private;
        if is_plain && before + surplus == self.seen[&key] {
            (item.text, item.separators) = (real.item.text.clone(), real.item.separators);
            (item.tokens, item.methods) = Default::default();
            return;
        }
        sizes::change(item, part, |unit, count| {
            let more = surplus * count.value as i64 / before.max(1);
            let doubt = if unit == "utf16" { 0 } else { more.unsigned_abs() * LENGTH_MARGIN / 100 };
            sizes::wider(count.map(|it| it.saturating_add_signed(more)), doubt)
        });
    }
}

/// A session's pieces of the client's own load, less the paths that `expected` has in an item of
/// their own.
fn own_pieces<'a>(
    cx: &Context,
    session: &'a Session,
    expected: &[Item],
) -> IndexMap<Key<'a>, Piece> {
    let built =
        expected.iter().filter(|it| key(it).0 == "prompt").filter_map(|it| it.text.get("upfront"));
    let mut quoted = Vec::from_iter(built.flat_map(|text| text.lines()));
    // The client's own skills stand together, so one among them is a new one.
    let is_own_skill = |it: &Piece| key(&it.item).0 == "skill";
    let first = session.pieces.iter().position(is_own_skill).unwrap_or(0);
    let own_skills = first..session.pieces.iter().rposition(is_own_skill).unwrap_or(0);

    let mut pieces = IndexMap::new();
    for (place, whole) in session.pieces.iter().enumerate() {
        let key = match whole.item.kind {
            ItemKind::Builtin if is_learned(key(&whole.item)) => key(&whole.item),
            ItemKind::Skill if own_skills.contains(&place) => ("skill", &*whole.item.name),
            _ => continue,
        };
        let mut piece = whole.clone();
        (piece.item.kind, piece.item.of) = (ItemKind::Builtin, Some(key.0.into()));
        if let Some(text) = piece.item.text.get_mut("upfront").filter(|_| key.0 == "prompt") {
            if let Some(folder) = session.request.folder.as_ref().filter(|it| it.parent().is_some())
            {
                *text = text.replace(&*folder.to_string_lossy(), &cx.project.to_string_lossy());
            }
            let mut take =
                |line| text.find(line).map(|at| text.replace_range(at..at + str::len(line), ""));
            quoted.retain(|line| take(line).is_none());
        }
        pieces.insert(key, piece);
    }
    pieces
}

fn is_shortened(skill: &Item) -> bool {
    skill.text.values().any(|text| text.ends_with('…') || !text.contains(": "))
}

pub fn is_deferred(piece: &Piece) -> bool {
    piece.item.load == Some(Load::Deferred)
}

pub fn key(item: &Item) -> Key<'_> {
    (item.of.as_deref().unwrap_or_default(), &item.name)
}

/// The client's words around the user's items depend on those, and the rules for them stay.
pub fn is_learned((of, name): Key) -> bool {
    matches!(of, "tool" | "agent" | "skill") || of == "prompt" && !OF_THE_MOMENT.contains(&name)
}

/// What an item adds to every request, by its counts or else its text.
pub fn chars(item: &Item, is_deferred: bool) -> i64 {
    let of_part = |part: &str| {
        let written = || Some(utf16_len(item.text.get(part)?) as u64 + item.separators);
        item.tokens.get(part).and_then(|counts| counts.get("utf16")).copied().or_else(written)
    };
    of_part("deferred").filter(|_| is_deferred).or_else(|| of_part("upfront")).unwrap_or(0) as i64
}
