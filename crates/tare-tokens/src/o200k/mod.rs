//! OpenAI's o200k_base, counted from tables that are part of the binary.

mod class;
mod merge;
mod slot;
mod split;

pub(crate) use {merge::rank, slot::NO_RANK};

use std::ops::Range;

const MEMO_BITS: u32 = 13;
/// A memo entry is a piece of up to this many bytes, then four bits each of length and count.
const MEMO_PIECE: usize = 15;
const COUNT_SHIFT: u32 = 124;

/// Counts o200k_base tokens. Text that spells a special token is ordinary text.
///
/// ```
/// assert_eq!(tare_tokens::O200k::default().count("hello, world"), 3);
/// ```
pub struct O200k {
    /// Recent pieces. Small enough to stay in the processor's cache, which the vocabulary is not.
    memo: Box<[u128]>,
}

impl Default for O200k {
    fn default() -> Self {
        let memo = vec![0; 1 << MEMO_BITS].into();
        Self { memo }
    }
}

impl O200k {
    /// The number of tokens in `text`.
    pub fn count(&mut self, text: &str) -> u64 {
        let mut total = 0;
        self.each_piece(text, |_, tokens| total += tokens as u64);
        total
    }

    /// Calls `visit` with the bytes of each piece of `text`, and the number of its tokens.
    #[inline]
    pub(crate) fn each_piece(&mut self, text: &str, mut visit: impl FnMut(Range<usize>, usize)) {
        let mut start = 0;
        while start < text.len() {
            let end = split::piece_end(text, start);
            visit(start..end, self.piece(&text.as_bytes()[start..], end - start));
            start = end;
        }
    }

    /// The count of the first `len` bytes of `rest`.
    #[inline(always)]
    fn piece(&mut self, rest: &[u8], len: usize) -> usize {
        if len > MEMO_PIECE {
            return merge::count(&rest[..len]);
        }
        // Loading 16 bytes and masking them is much quicker than copying `len`.
        let window = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 16];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        let key = u128::from_le_bytes(window) & !(u128::MAX << (8 * len)) | (len as u128) << 120;
        let folded = key as u64 ^ ((key >> 64) as u64).rotate_left(29);
        let index = folded.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - MEMO_BITS);
        let entry = &mut self.memo[index as usize];
        if *entry % (1 << COUNT_SHIFT) != key {
            *entry = key | (merge::count(&rest[..len]) as u128) << COUNT_SHIFT;
        }
        (*entry >> COUNT_SHIFT) as usize
    }
}
