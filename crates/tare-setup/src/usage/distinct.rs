//! Picks the first of each id from any number of entries, in memory that stays flat.
//!
//! Entries are dealt by the hash of their id into piles, which spill into temporary files. Equal
//! ids meet in one pile, so only one pile's ids are ever held at once.

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash, RandomState};
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use tempfile::SpooledTempFile;

const PILES: usize = 64;
const BUFFER_BYTES: usize = 4 << 10;

/// What is kept of one entry.
pub(crate) type Figures = [u64; 9];

pub(crate) struct Distinct {
    hasher: RandomState,
    piles: Vec<(BufWriter<SpooledTempFile>, usize)>,
    without_id: u64,
}

impl Default for Distinct {
    fn default() -> Self {
        let pile =
            |_| (BufWriter::with_capacity(BUFFER_BYTES, SpooledTempFile::new(BUFFER_BYTES)), 0);
        Self { hasher: RandomState::new(), piles: (0..PILES).map(pile).collect(), without_id: 0 }
    }
}

impl Distinct {
    /// An entry without an id is like no other.
    pub fn add(&mut self, id: Option<impl Hash>, figures: Figures) -> io::Result<()> {
        self.without_id += u64::from(id.is_none());
        let hash = self.hasher.hash_one(id.ok_or(self.without_id));
        let (pile, count) = &mut self.piles[hash as usize % PILES];
        *count += 1;
        [hash].iter().chain(&figures).try_for_each(|number| pile.write_all(&number.to_le_bytes()))
    }

    /// Gives the figures of the first entry of each id, in no fixed order.
    pub fn for_each(self, mut take: impl FnMut(Figures)) -> io::Result<()> {
        for (pile, count) in self.piles {
            let mut pile = pile.into_inner()?;
            pile.rewind()?;
            let (mut pile, mut seen) = (BufReader::new(pile), HashSet::new());
            for _ in 0..count {
                let mut entry = [[0; 8]; 10];
                pile.read_exact(entry.as_flattened_mut())?;
                let [hash, figures @ ..] = entry.map(u64::from_le_bytes);
                if seen.insert(hash) {
                    take(figures);
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_of_each_id_counts_also_once_the_piles_have_spilt() {
        let mut distinct = Distinct::default();
        for round in 1..=3 {
            (0..20_000)
                .for_each(|id| distinct.add(Some(id), [round, 0, 0, 0, 0, 0, 0, 0, 0]).unwrap());
            distinct.add(None::<u64>, [0, 1, 0, 0, 0, 0, 0, 0, 0]).unwrap();
        }
        let mut sums = [0, 0];
        distinct
            .for_each(|[first, second, ..]| sums = [sums[0] + first, sums[1] + second])
            .unwrap();
        assert_eq!(sums, [20_000, 3]);
    }
}
