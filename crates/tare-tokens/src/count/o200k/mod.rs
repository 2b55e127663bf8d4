//! OpenAI's o200k_base, counted from tables that are part of the binary.
//!
//! Text is cut into pieces a batch at a time. The batch is looked up in the memo, and only the
//! pieces that the memo lacks are merged into tokens.

mod class;
mod merge;
mod slot;
mod split;
#[cfg(target_arch = "x86_64")]
mod vector;

pub(crate) use {merge::rank, slot::NO_RANK};

use std::ops::Range;

use crate::count::memo::{Memo, Slotted};

/// Counts o200k_base tokens. Text that spells a special token is ordinary text.
///
/// ```
/// assert_eq!(tare_tokens::O200k::default().count("hello, world"), 3);
/// ```
#[derive(Default)]
pub struct O200k {
    memo: Memo,
    batch: Box<Batch>,
    is_plain: bool,
}

impl O200k {
    /// One that uses no vector instructions, whatever the processor has. It counts the same.
    pub fn plain() -> Self {
        Self { is_plain: true, ..Self::default() }
    }

    /// The number of tokens in `text`.
    pub fn count(&mut self, text: &str) -> u64 {
        let (mut total, mut start) = (0, 0);
        while start + WINDOW <= text.len() {
            total += self.count_known(text, start);
            let Batch { bounds, len, missed, misses } = &*self.batch;
            for &at in &missed[..*misses] {
                let (from, to) = (bounds[usize::from(at)], bounds[usize::from(at) + 1]);
                total += self.memo.get(&text.as_bytes()[from..], to - from, merge::count) as u64;
            }
            start = bounds[len - 1];
        }
        self.each_piece(&text[start..], |_, tokens| total += tokens as u64);
        total
    }

    /// Fills the batch from `start` on, and gives the tokens of the pieces that the memo has.
    fn count_known(&mut self, text: &str, start: usize) -> u64 {
        if !self.is_plain {
            #[cfg(target_arch = "x86_64")]
            if let Some(avx2) = super::avx2::Avx2::detect() {
                return avx2.count(&mut self.batch, text, start, &self.memo);
            }
        }
        self.batch.cut(text, start);
        self.batch.look_up(text, &self.memo, |_| ())
    }

    /// Calls `visit` with the bytes of each piece of `text`, and the number of its tokens.
    #[inline]
    pub(crate) fn each_piece(&mut self, text: &str, mut visit: impl FnMut(Range<usize>, usize)) {
        let mut start = 0;
        while start < text.len() {
            let end = split::piece_end(text, start);
            visit(start..end, self.memo.get(&text.as_bytes()[start..], end - start, merge::count));
            start = end;
        }
    }
}

/// The most pieces in a batch.
const BATCH: usize = 512;
/// Every piece of a batch starts at least 16 bytes before the end of the text, as the memo needs.
/// Those that start in the first 64 bytes of a window do.
const WINDOW: usize = 64 + 16;

/// Pieces that follow one another.
struct Batch {
    /// Where the first starts, and where each ends.
    bounds: [usize; BATCH],
    len: usize,
    /// Those that the memo lacks, by their place in `bounds`.
    missed: [u16; BATCH],
    misses: usize,
}

impl Default for Batch {
    fn default() -> Self {
        Self { bounds: [0; BATCH], len: 0, missed: [0; BATCH], misses: 0 }
    }
}

impl Batch {
    fn cut(&mut self, text: &str, mut start: usize) {
        self.begin(start);
        while self.window(text, start).is_some() {
            start = split::piece_end(text, start);
            self.push(start);
        }
    }

    #[inline(always)]
    fn begin(&mut self, start: usize) {
        self.len = 0;
        self.push(start);
    }

    #[inline(always)]
    fn push(&mut self, bound: usize) {
        self.bounds[self.len] = bound;
        self.len += 1;
    }

    /// The bytes from `start` on, if the batch has room for all pieces that could start in them.
    #[inline(always)]
    fn window<'t>(&self, text: &'t str, start: usize) -> Option<&'t [u8; 64]> {
        let bytes = text.as_bytes().get(start..start + WINDOW)?;
        bytes.first_chunk().filter(|_| self.len + 64 <= BATCH)
    }

    /// Gives the tokens of the pieces that `memo` has, and notes the others. Waiting for the
    /// memo's memory would take most of the time, so `prefetch` is told of each place beforehand.
    #[inline(always)]
    fn look_up(&mut self, text: &str, memo: &Memo, prefetch: impl Fn(*const i8)) -> u64 {
        let mut places = [Slotted::NOWHERE; BATCH];
        for (place, &[from, to]) in places.iter_mut().zip(self.bounds[..self.len].array_windows()) {
            *place =
                memo.find(text.as_bytes()[from..].first_chunk().expect("see WINDOW"), to - from);
            prefetch(place.address());
        }
        let (mut total, mut misses) = (0, 0);
        for (at, place) in places[..self.len - 1].iter().enumerate() {
            let tokens = place.count();
            total += tokens;
            self.missed[misses % BATCH] = at as u16;
            misses += usize::from(tokens == 0);
        }
        self.misses = misses;
        total
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Compares the pieces themselves, since two ways to cut can give the same count by chance.
    #[test]
    fn vector_instructions_cut_where_the_plain_code_does() {
        let parts = [
            "a", "ll", "s", "B", "1", "234", " ", " ", "   ", "\t", "\x0b", "\n", "\r\n", "/", "!",
            "'", "\0", "\x1f", "\x7f", "@[`{:", "é", "É", "\u{a0}", "ſ", "٣", "文", "\u{301}",
        ];
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut fast, mut plain) = (O200k::default(), O200k::plain());
        for _ in 0..50_000 {
            // A few parts at a time, so that long runs and rare neighbours come up.
            let few: Vec<_> = (0..rng.usize(1..9)).filter_map(|_| rng.choice(parts)).collect();
            let text: String = (0..160).map(|_| few[rng.usize(..few.len())]).collect();
            let [ours, theirs] = [&mut fast, &mut plain].map(|o200k| {
                o200k.count_known(&text, 0);
                o200k.batch.bounds[..o200k.batch.len].to_vec()
            });
            let both = ours.len().min(theirs.len());
            assert_eq!(ours[..both], theirs[..both], "{text:?}");
            assert_eq!(fast.count(&text), plain.count(&text), "{text:?}");
        }
    }
}
