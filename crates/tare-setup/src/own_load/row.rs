//! One line of a table: a piece of an item, and when it is sent.

use tare_stream::Item;

/// How many columns come before the counts.
pub(super) const KEYS: usize = 7;

/// One line of a table of a client's own load.
pub struct RecordedRow {
    pub(super) models: &'static str,
    pub(super) mode: &'static str,
    /// The `of` of the item that it belongs to.
    pub of: &'static str,
    /// That item's name.
    pub name: &'static str,
    /// Which of the item's texts it counts.
    pub part: &'static str,
    when: &'static str,
    counts: &'static str,
}

impl RecordedRow {
    pub(super) fn parse(line: &'static str) -> Option<Self> {
        Self::parse_after_release(line.split_once('\t')?.1)
    }

    pub(super) fn parse_after_release(line: &'static str) -> Option<Self> {
        let mut fields = line.splitn(KEYS, '\t');
        Some(Self {
            models: fields.next()?,
            mode: fields.next()?,
            of: fields.next()?,
            name: fields.next()?,
            part: fields.next()?,
            when: fields.next()?,
            counts: fields.next()?,
        })
    }

    pub(super) fn is_for(&self, model: &str) -> bool {
        self.models == "*" || self.models.split(',').any(|id| id == model)
    }

    pub(super) fn is_of(&self, item: &Item) -> bool {
        item.of.as_deref() == Some(self.of) && item.name == self.name
    }

    /// Whether its conditions are met, given which facts hold.
    pub fn is_sent(&self, holds: impl Fn(&str) -> bool) -> bool {
        let is_true = |term: &str| match term.strip_prefix('!') {
            Some(fact) => !holds(fact),
            None => holds(term),
        };
        self.when == "-" || self.when.split('|').any(|way| way.split(',').all(is_true))
    }

    /// The facts that its condition names.
    pub fn facts(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.when.split(['|', ',']).map(|term| term.trim_start_matches('!'))
    }

    /// The facts that can keep it out of a request.
    pub fn removed_by(&self) -> impl Iterator<Item = &'static str> {
        self.when.split(['|', ',']).filter_map(|term| term.strip_prefix('!'))
    }

    /// Its size in UTF-16 units, which is the first of the counts.
    pub(super) fn chars(&self) -> i64 {
        self.counts.split('\t').next().and_then(|it| it.parse().ok()).unwrap_or(0)
    }

    pub(super) fn counts(&self) -> Vec<u64> {
        let number = |field: &str| field.parse().expect("the tables are written by a script");
        self.counts.split('\t').map(number).collect()
    }
}
