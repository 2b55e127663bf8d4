//! A vocabulary as a trie, and the cheapest way to cover marked text with it.

use anyhow::{Result, anyhow, ensure};
use yada::{DoubleArray, builder::DoubleArrayBuilder};

/// Every piece is shorter than this, so the tiling need not look further ahead.
const REACH: usize = 256;

/// The byte strings that cost one token each.
pub(super) struct Pieces(DoubleArray<Vec<u8>>);

impl Pieces {
    pub(super) fn compile(mut pieces: Vec<Vec<u8>>) -> Result<Self> {
        ensure!(pieces.iter().all(|piece| piece.len() < REACH), "a piece is too long");
        pieces.sort_unstable();
        pieces.dedup();
        let keys: Vec<_> = pieces.iter().map(|piece| (piece, 0)).collect();
        let table = DoubleArrayBuilder::build(&keys).map_err(|error| anyhow!("{error}"))?;
        Self::from_table(table).ok_or_else(|| anyhow!("the compiled table is not valid"))
    }

    pub(super) fn from_table(table: Vec<u8>) -> Option<Self> {
        DoubleArray::new(table).ok().map(Self)
    }

    pub(super) fn table(&self) -> &[u8] {
        &self.0.0
    }

    /// The fewest pieces and single bytes that make up `marked`.
    pub(super) fn tile(&self, marked: &[u8]) -> usize {
        // The cheapest known way to reach each of the next positions, as a ring.
        let mut best = [u32::MAX; REACH];
        let (mut cost, mut whole) = (0, u32::MAX);
        for at in 0..marked.len() {
            cost += 1;
            // From here there is no cheaper way to the end than one that is known.
            if cost < whole {
                for (_, len) in self.0.common_prefix_search(&marked[at..]) {
                    let end = &mut best[(at + len) % REACH];
                    *end = cost.min(*end);
                    whole = if at + len == marked.len() { cost } else { whole };
                }
            }
            // One piece would have been found at the start.
            if whole <= 2 {
                return whole as usize;
            }
            cost = cost.min(std::mem::replace(&mut best[(at + 1) % REACH], u32::MAX));
        }
        cost as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cheapest_tiling_beats_the_longest_first_piece() {
        let pieces = Pieces::compile(["abc", "ab", "cdef"].map(Vec::from).into()).unwrap();
        assert_eq!(pieces.tile(b"abcdef"), 2);
        assert_eq!(pieces.tile(b"abcde"), 3);
        assert_eq!(pieces.tile(&b"abcdefx".repeat(1000)), 3000);
        assert_eq!(pieces.tile(b""), 0);
    }
}
