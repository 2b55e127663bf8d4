//! Finds where pieces end, 64 bytes at a time, on a processor that has AVX2.
//!
//! Each class of ASCII character becomes a mask with one bit for each byte, and the pattern of
//! [`super::split`] becomes arithmetic on the masks. Other characters and contractions are left to
//! that module, which is also what this one is tested against.

use std::arch::x86_64::*;

use super::{Batch, split};
use crate::count::avx2::Avx2;
use crate::count::memo::Memo;

impl Avx2 {
    /// [`Batch::cut`] and [`Batch::look_up`], with these instructions.
    #[allow(unsafe_code, reason = "it is the only way to call code for one kind of processor")]
    pub(super) fn count(self, batch: &mut Batch, text: &str, start: usize, memo: &Memo) -> u64 {
        // SAFETY: `self` exists only if `detect` found every feature that `count` enables.
        unsafe { count(batch, text, start, memo) }
    }
}

#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
fn count(batch: &mut Batch, text: &str, mut start: usize, memo: &Memo) -> u64 {
    batch.begin(start);
    while let Some(window) = batch.window(text, start) {
        // Text in another script is not worth classifying.
        let mut ends = if window[1].is_ascii() { Classes::of(window).ends() } else { 0 };
        if ends == 0 {
            start = split::piece_end(text, start);
            batch.push(start);
            continue;
        }
        let (found, last) = (ends.count_ones() as usize, ends.ilog2() as usize);
        // Writing more than were found costs less than a branch for each.
        for group in
            batch.bounds[batch.len..][..found.max(16).next_multiple_of(8)].as_chunks_mut::<8>().0
        {
            for end in group {
                *end = start + ends.trailing_zeros() as usize;
                ends &= ends.wrapping_sub(1);
            }
        }
        batch.len += found;
        start += last;
    }
    batch.look_up(text, memo, |address| _mm_prefetch::<_MM_HINT_T0>(address))
}

/// Bit `i` of each mask is about byte `i` of a window.
struct Classes {
    upper: u64,
    lower: u64,
    digit: u64,
    space: u64,
    /// Tabs, form feeds and newlines.
    control_space: u64,
    newline: u64,
    slash: u64,
    apostrophe: u64,
    beyond_ascii: u64,
}

impl Classes {
    #[target_feature(enable = "avx2")]
    #[inline]
    fn of(window: &[u8; 64]) -> Self {
        let word = |at: usize| i64::from_le_bytes(window.as_chunks().0[at]);
        let half = |at| _mm256_setr_epi64x(word(at), word(at + 1), word(at + 2), word(at + 3));
        let (first, second) = (half(0), half(4));
        let mask = |first, second| {
            let [low, high] = [_mm256_movemask_epi8(first), _mm256_movemask_epi8(second)];
            u64::from(low as u32) | u64::from(high as u32) << 32
        };
        let equal = |byte: u8| {
            let byte = _mm256_set1_epi8(byte as i8);
            mask(_mm256_cmpeq_epi8(first, byte), _mm256_cmpeq_epi8(second, byte))
        };
        // Shifts the range to the bottom of the signed bytes, where one comparison finds it.
        let within = |from: u8, to: u8| {
            let shift = _mm256_set1_epi8((0x80 - from) as i8);
            let limit = _mm256_set1_epi8((0x80 + to - from + 1) as i8);
            let test = |bytes| _mm256_cmpgt_epi8(limit, _mm256_add_epi8(bytes, shift));
            mask(test(first), test(second))
        };
        Self {
            upper: within(b'A', b'Z'),
            lower: within(b'a', b'z'),
            digit: within(b'0', b'9'),
            space: equal(b' '),
            control_space: within(b'\t', b'\r'),
            newline: equal(b'\n') | equal(b'\r'),
            slash: equal(b'/'),
            apostrophe: equal(b'\''),
            beyond_ascii: mask(first, second),
        }
    }

    /// Where the first pieces end, given that one starts at bit 0. Shifting a mask left by one
    /// gives the bytes that follow its members.
    #[inline(always)]
    fn ends(self) -> u64 {
        let Self { upper, lower, digit, space, newline, .. } = self;
        let letter = upper | lower;
        let white = space | self.control_space;
        let blank = white & !newline;
        let contraction = self.apostrophe & letter << 1 & (letter | self.beyond_ascii) >> 1;
        let stops = self.beyond_ascii | contraction | 1 << 62;
        // The bytes before the first that this method cannot judge.
        let known = !stops & (stops - 1);

        // Newlines and slashes that follow a run of symbols belong to it. Adding a bit to a run of
        // ones clears the run from there on.
        let symbol = !(letter | digit | white);
        let (trailing, first_trailing) = (newline | self.slash, newline & symbol << 1);
        let tail = (trailing.wrapping_add(first_trailing) ^ trailing | first_trailing) & trailing;
        let (symbol, newline, white_run) = (symbol & !tail, newline & !tail, white & !tail);

        // One blank, or one symbol that no space took, leads the word after it.
        let symbols = symbol & !(symbol << 1) & !(space << 1);
        let words = letter & !(letter << 1) & !((blank | symbols) << 1) | upper & lower << 1;

        let mut numbers = digit & !(digit << 1);
        let (mut next, fourth) = (numbers, digit & digit << 1 & digit << 2);
        while next != 0 {
            next = next << 3 & fourth;
            numbers |= next;
        }

        // White space ends a piece after its last newline, and before its last blank.
        // Only the known blanks are added to, or the carry of a long indent would leave the mask.
        let known_blank = blank & known;
        let mut indents = known_blank & newline << 1;
        let mut empty_lines = (known_blank + indents) & !known_blank & (newline | !known);
        while empty_lines != 0 {
            let before = indents & !empty_lines & (empty_lines - 1);
            indents ^= 1 << before.ilog2();
            empty_lines &= empty_lines - 1;
        }
        let spaces = white_run & !(white_run << 1) | indents | blank & (!white & known) >> 1;

        (symbols | words | numbers | spaces) & known & !1
    }
}
