//! The counts of short pieces that were seen before. Text repeats its words, so most pieces are
//! worked out only once.
//!
//! The table starts small, so that a short run touches little memory, and grows to a fixed limit.

use memmap2::MmapMut;

const FIRST_BITS: u32 = 9;
/// 8 MB in all.
const MOST_BITS: u32 = 18;
/// A key is a piece of up to this many bytes, then four bits each of length and count.
pub(crate) const LONGEST: usize = 15;
const COUNT_SHIFT: u32 = 60;

/// A piece, as two little-endian words.
#[derive(Clone, Copy)]
struct PackedPiece(u64, u64);

/// By length, the bytes of a window that belong to the piece, and the bits of that length. Any
/// longer piece gets a key that no entry has.
const SHAPES: [(PackedPiece, PackedPiece); LONGEST + 2] = {
    let mut shapes = [(PackedPiece(0, 0), PackedPiece(1, 0)); LONGEST + 2];
    let mut len = 1;
    while len <= LONGEST {
        let mask = !(u128::MAX << (8 * len));
        shapes[len] =
            (PackedPiece(mask as u64, (mask >> 64) as u64), PackedPiece(0, (len as u64) << 56));
        len += 1;
    }
    shapes
};

impl PackedPiece {
    /// Loading 16 bytes and masking them is much quicker than copying `len`.
    #[inline(always)]
    fn of(window: &[u8; 16], len: usize) -> Self {
        let (mask, bits) = SHAPES[len.min(LONGEST + 1)];
        let window = u128::from_le_bytes(*window);
        Self(window as u64 & mask.0 | bits.0, (window >> 64) as u64 & mask.1 | bits.1)
    }

    #[inline(always)]
    fn read(entry: Remembered) -> Self {
        Self(u64::from_le_bytes(entry[0]), u64::from_le_bytes(entry[1]))
    }

    /// The count in `entry` if it is this piece's, or else 0. It has no branch, so that the
    /// processor can wait for the memory of many pieces at once.
    #[inline(always)]
    fn count_in(self, entry: Self) -> u64 {
        let differs = (self.0 ^ entry.0) | (self.1 ^ entry.1) << (64 - COUNT_SHIFT);
        std::hint::select_unpredictable(differs == 0, entry.1 >> COUNT_SHIFT, 0)
    }
}

/// A key with its count, as it lies in memory.
type Remembered = [[u8; 8]; 2];
/// Two entries in one cache line, the newer first.
type Bucket = [Remembered; 2];

/// A piece, and the bucket that would hold it.
#[derive(Clone, Copy)]
pub(crate) struct Slotted<'m> {
    key: PackedPiece,
    bucket: &'m Bucket,
}

impl Slotted<'_> {
    pub(crate) const NOWHERE: Self = Self { key: PackedPiece(0, 0), bucket: &[[[0; 8]; 2]; 2] };

    /// The piece's count, or 0 if it is not known.
    #[inline(always)]
    pub(crate) fn count(self) -> u64 {
        let [newer, older] = self.bucket.map(PackedPiece::read);
        self.key.count_in(newer) | self.key.count_in(older)
    }

    pub(crate) fn address(self) -> *const i8 {
        std::ptr::from_ref(self.bucket).cast()
    }
}

pub(crate) struct Memo {
    table: MmapMut,
    bits: u32,
    most_bits: u32,
    stored: usize,
}

impl Default for Memo {
    fn default() -> Self {
        Self::with_bits(FIRST_BITS, MOST_BITS)
    }
}

impl Memo {
    /// One that stays within a megabyte, and so in the processor's cache. That is quicker where
    /// there are few different pieces.
    pub(crate) fn small() -> Self {
        Self::with_bits(11, 15)
    }

    fn with_bits(bits: u32, most_bits: u32) -> Self {
        let mut table = MmapMut::map_anon(size_of::<Bucket>() << bits).expect("memory for a table");
        // Reads are scattered, so large pages spare the processor many translations. All pages are
        // asked for at once, since one that is first read and then written would fault twice.
        #[cfg(target_os = "linux")]
        for advice in [memmap2::Advice::HugePage, memmap2::Advice::PopulateWrite] {
            _ = table.advise(advice);
        }
        table.fill(0);
        Self { table, bits, most_bits, stored: 0 }
    }

    #[inline(always)]
    fn buckets(&self) -> &[Bucket] {
        self.table.as_chunks().0.as_chunks().0.as_chunks().0
    }

    /// Where the count of the first `len` bytes of `window` would be. Nothing is read yet.
    #[inline(always)]
    pub(crate) fn find(&self, window: &[u8; 16], len: usize) -> Slotted<'_> {
        let key = PackedPiece::of(window, len);
        Slotted { key, bucket: &self.buckets()[self.index(key)] }
    }

    /// What `count` gives for the first `len` bytes of `rest`, which is at least 1.
    #[inline(always)]
    pub(crate) fn get(
        &mut self,
        rest: &[u8],
        len: usize,
        count: impl FnOnce(&[u8]) -> usize,
    ) -> usize {
        if len > LONGEST {
            return count(&rest[..len]);
        }
        let window = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 16];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        match self.find(&window, len).count() {
            0 => {
                let (PackedPiece(low, high), count) =
                    (PackedPiece::of(&window, len), count(&rest[..len]));
                // With its markers, a piece can have more tokens than bytes, and than four bits hold.
                if count < 16 {
                    self.store(PackedPiece(low, high | (count as u64) << COUNT_SHIFT));
                }
                count
            }
            known => known as usize,
        }
    }

    #[inline(always)]
    fn index(&self, key: PackedPiece) -> usize {
        let high = key.1 << (64 - COUNT_SHIFT);
        let mixed = key.0.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (mixed.wrapping_add(high.wrapping_mul(0xC2B2_AE3D_27D4_EB4F)) >> (64 - self.bits)) as usize
    }

    fn store(&mut self, entry: PackedPiece) {
        if self.stored > 1 << self.bits && self.bits < self.most_bits {
            self.grow();
        }
        let index = self.index(entry);
        let bucket: &mut Bucket =
            &mut self.table.as_chunks_mut().0.as_chunks_mut().0.as_chunks_mut().0[index];
        *bucket = [[entry.0, entry.1].map(u64::to_le_bytes), bucket[0]];
        self.stored += 1;
    }

    #[cold]
    fn grow(&mut self) {
        let larger = Self::with_bits(self.most_bits.min(self.bits + 3), self.most_bits);
        let old = std::mem::replace(self, larger);
        for entry in
            old.buckets().iter().flat_map(|&[newer, older]| [older, newer].map(PackedPiece::read))
        {
            if entry.1 != 0 {
                self.store(entry);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_piece_never_gets_the_count_of_another_as_the_table_grows() {
        let count = |piece: &[u8]| 1 + usize::from(piece[0]) % (piece.len() + 3);
        let (mut memo, mut rng) = (Memo::default(), fastrand::Rng::with_seed(1));
        for _ in 0..200_000 {
            let text = [(); 20].map(|()| [0, 1, 16, 255][rng.usize(..4)]);
            let len = rng.usize(1..=20);
            assert_eq!(memo.get(&text[..rng.usize(len..=20)], len, count), count(&text[..len]));
        }
        assert_eq!(memo.bits, MOST_BITS);
    }
}
