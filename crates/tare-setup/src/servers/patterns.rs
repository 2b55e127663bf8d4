//! Matches names against wildcard patterns, however many of both there are.

use std::collections::{HashMap, HashSet};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use indexmap::IndexMap;
use wildmatch::WildMatchPattern;

/// Whether `text` fits a pattern in which `*` is any run of characters and `?` is any one.
pub fn fits(pattern: &str, text: &str) -> bool {
    wildmatch::WildMatch::new(pattern).matches(text)
}

/// Patterns in order of strength, in which `*` is any run of characters and `ONE` is any one.
///
/// A name can fit a pattern only if it holds each of its literal pieces. So each pattern is filed
/// under its rarest piece, and a name is tried only on the patterns whose piece it holds.
#[derive(Clone, Default)]
pub struct Patterns<const ONE: char> {
    by_piece: Vec<Vec<(usize, WildMatchPattern<'*', ONE>)>>,
    finder: Option<AhoCorasick>,
}

impl<const ONE: char> Patterns<ONE> {
    /// Prepares patterns to be tried in this order.
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Self {
        let mut distinct = IndexMap::new();
        for (rank, pattern) in patterns.into_iter().enumerate() {
            distinct.entry(pattern).or_insert(rank);
        }
        let pieces = |pattern: &'a str| pattern.split(['*', ONE]).filter(|piece| !piece.is_empty());
        let mut uses: HashMap<&str, usize> = HashMap::new();
        for piece in distinct.keys().flat_map(|pattern| pieces(pattern)) {
            *uses.entry(piece).or_default() += 1;
        }
        let mut filed: IndexMap<&str, Vec<_>> = IndexMap::new();
        for (pattern, rank) in distinct {
            let rarest = pieces(pattern).min_by_key(|piece| uses[piece]).unwrap_or_default();
            filed.entry(rarest).or_default().push((rank, WildMatchPattern::new(pattern)));
        }
        let mut builder = AhoCorasick::builder();
        let finder = builder.kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(filed.keys()).ok();
        Self { by_piece: filed.into_values().collect(), finder }
    }

    /// The position of the first pattern that `name` fits.
    pub fn first_fit(&self, name: &str) -> Option<usize> {
        let held: HashSet<usize> = match &self.finder {
            Some(finder) => {
                finder.find_overlapping_iter(name).map(|it| it.pattern().as_usize()).collect()
            }
            None => (0..self.by_piece.len()).collect(),
        };
        let first_of = |piece: usize| self.by_piece[piece].iter().find(|(_, it)| it.matches(name));
        held.into_iter().filter_map(first_of).map(|(rank, _)| *rank).min()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_fit_is_the_one_that_trying_each_in_turn_finds() {
        let mut random = fastrand::Rng::with_seed(21);
        let mut word = |letters: &[char]| -> String {
            (0..random.usize(..6)).map(|_| letters[random.usize(..letters.len())]).collect()
        };
        for _ in 0..500 {
            let patterns = Vec::from_iter((0..8).map(|_| word(&['a', 'b', 'é', '*', '?'])));
            let set = Patterns::<'?'>::new(patterns.iter().map(String::as_str));
            for name in (0..10).map(|_| word(&['a', 'b', 'é'])) {
                let wanted = patterns.iter().position(|pattern| fits(pattern, &name));
                assert_eq!(set.first_fit(&name), wanted, "{name:?} in {patterns:?}");
            }
        }
    }
}
