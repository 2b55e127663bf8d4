//! Cuts normalised text into runs of like characters, and says which have a marker at an edge.
//!
//! No piece of the vocabularies crosses from one run into the next, so each can be counted alone.
//! A word always has both markers. Symbols have one on each side where they touch a space, and a
//! single space between two markers is implied by them and costs nothing.

use memchr::{memchr, memchr_iter};

use super::CHARS;
use super::kind::{CAPITAL, DIGIT, LETTER, NUMERAL, SELECTOR, SYMBOL};
use crate::count::memo::{Memo, Slotted};

/// After a lone apostrophe these continue the word before it.
const CONTRACTIONS: [&str; 7] = ["s", "t", "re", "ve", "m", "ll", "d"];

// The kind of a run, as bits. Those above `SPACES` only keep unlike runs apart.
const OPENS: u8 = 1;
const CLOSES: u8 = 2;
const OPENS_AFTER_SPACE: u8 = 4;
const CLOSES_BEFORE_SPACE: u8 = 8;
const SPACES: u8 = 16;
const WORD: u8 = OPENS | CLOSES;
/// Symbols, and the numbers of other scripts.
const MARKS: u8 = OPENS_AFTER_SPACE | CLOSES_BEFORE_SPACE;
const PLAIN: u8 = 32;
const OUTSIDE: u8 = 5 * PLAIN;
/// A byte beyond ASCII, until its character has been looked at.
const UNSEEN: u8 = 6 * PLAIN;

// What is so at one byte, as bits. A run's key is its text, with the space at each end that has a
// marker. A run of one byte with no marker is one token, and needs no key.
const STARTS_KEY: u8 = 1;
const ENDS_KEY: u8 = 2;
const IS_TOKEN: u8 = 4;

/// The text is looked at in blocks of this many bytes, one bit of a word to each.
const BLOCK: usize = 64;

/// Room to work in. The lengths of runs cannot be predicted, so most steps have no branch, and
/// treat all bytes alike so that the compiler can vectorise them.
#[derive(Default)]
pub(super) struct Runs {
    /// The text, after two spaces and before some padding.
    padded: String,
    /// For each byte of that, the kind of its run, and what is so at it.
    kinds: Vec<u8>,
    facts: Vec<u8>,
    /// The first and the last byte of each key.
    bounds: [Vec<u32>; 2],
}

impl Runs {
    /// The tokens of `text`. With `is_opened`, a word's opening marker stands before it. `count`
    /// gives the tokens of a run that the memo lacks, with a space in place of each symbol's marker.
    pub(super) fn count(
        &mut self,
        text: &str,
        is_opened: bool,
        memo: &mut Memo,
        count: impl FnMut(&str) -> usize,
    ) -> usize {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = crate::count::avx2::Avx2::detect() {
            let prefetch = |address| avx2.prefetch(address);
            return avx2.run(
                #[inline(always)]
                || self.count_with(text, is_opened, memo, count, prefetch),
            );
        }
        self.count_with(text, is_opened, memo, count, |_| ())
    }

    #[inline(always)]
    fn count_with(
        &mut self,
        text: &str,
        is_opened: bool,
        memo: &mut Memo,
        mut count: impl FnMut(&str) -> usize,
        prefetch: impl Fn(*const i8),
    ) -> usize {
        self.find_kinds(text);
        let (mut total, first) = (0, self.kinds[2]);
        // Symbols take the marker as their own. Before anything else but a word it is a token.
        if is_opened && first & !MARKS == 0 {
            self.kinds[1] = SPACES;
            let run = self.kinds[2..].iter_mut().take_while(|kind| **kind == first);
            run.for_each(|kind| *kind |= OPENS_AFTER_SPACE);
        } else if is_opened && first & (OPENS | SPACES) == 0 {
            total += 1;
        }
        self.find_facts(text.len());
        total += self.find_keys();

        let (bytes, [firsts, lasts]) = (self.padded.as_bytes(), &self.bounds);
        for (firsts, lasts) in firsts.chunks(BLOCK).zip(lasts.chunks(BLOCK)) {
            // Waiting for the memo's memory would take most of the time, so it is asked for early.
            let (mut places, mut missed) = ([Slotted::NOWHERE; BLOCK], 0_u64);
            for (place, (first, last)) in places.iter_mut().zip(firsts.iter().zip(lasts)) {
                let window = bytes[*first as usize..].first_chunk().expect("it is padded");
                *place = memo.find(window, (last + 1 - first) as usize);
                prefetch(place.address());
            }
            for place in places[..firsts.len()].iter().rev() {
                let tokens = place.count();
                total += tokens as usize;
                missed = missed << 1 | u64::from(tokens == 0);
            }
            while missed != 0 {
                let at = missed.trailing_zeros() as usize;
                let key = firsts[at] as usize..lasts[at] as usize + 1;
                total += memo.get(&bytes[key.start..], key.len(), |_| count(&self.padded[key]));
                missed &= missed - 1;
            }
        }
        total
    }

    /// Notes the bounds of the keys, and gives the number of tokens that need none.
    #[inline(always)]
    fn find_keys(&mut self) -> usize {
        let blocks = self.facts.as_chunks::<BLOCK>().0;
        for (bounds, bit) in self.bounds.iter_mut().zip([STARTS_KEY, ENDS_KEY]) {
            bounds.clear();
            for (block, base) in blocks.iter().zip((0..).step_by(BLOCK)) {
                let mut mask = mask(block, bit);
                let len = bounds.len() + mask.count_ones() as usize;
                // Writing more than were found costs less than a branch for each.
                while bounds.len() < len {
                    let mut next = [0; 16];
                    for at in &mut next {
                        *at = base + mask.trailing_zeros();
                        mask &= mask.wrapping_sub(1);
                    }
                    bounds.extend_from_slice(&next);
                }
                bounds.truncate(len);
            }
        }
        let tokens = |block: &[u8; BLOCK]| block.iter().map(|fact| fact / IS_TOKEN).sum::<u8>();
        blocks.iter().map(|block| usize::from(tokens(block))).sum()
    }

    #[inline(always)]
    fn find_kinds(&mut self, text: &str) {
        let of_ascii = |byte: u8| {
            let when = |is: bool, kind: u8| u8::from(is).wrapping_neg() & kind;
            let kind = when(byte.is_ascii_alphabetic(), WORD)
                | when(byte == b' ', SPACES)
                | when(byte.is_ascii_digit(), 2 * PLAIN)
                | when(byte == b'\n', 3 * PLAIN)
                | when(byte == b'\t', 4 * PLAIN)
                | when(!byte.is_ascii(), UNSEEN);
            kind | when(kind == 0, MARKS)
        };
        self.padded.clear();
        self.padded.extend(["  ", text, "                "]);
        self.kinds.clear();
        self.kinds.resize(text.len() + 4, OUTSIDE);
        for (kind, byte) in self.kinds[2..].iter_mut().zip(text.as_bytes()) {
            *kind = of_ascii(*byte);
        }

        let (mut at, mut has_numbers) = (0, false);
        while let Some(skipped) = memchr(UNSEEN, &self.kinds[at..]) {
            at += skipped;
            while self.padded.as_bytes()[at] >= 0x80 {
                let (class, next) = CHARS.at(&self.padded, at);
                has_numbers |= class & (DIGIT | NUMERAL) != 0;
                self.kinds[at..next].fill(match class {
                    LETTER | CAPITAL => WORD,
                    SYMBOL | SELECTOR | DIGIT | NUMERAL => MARKS,
                    _ => PLAIN,
                });
                at = next;
            }
        }
        if has_numbers {
            (1..=text.len()).for_each(|end| self.refine(end + 2));
        } else {
            let is_before_word = |at: &usize| CHARS.at(text, at + 1).0 & (LETTER | CAPITAL) != 0;
            memchr_iter(b'\'', text.as_bytes())
                .filter(is_before_word)
                .for_each(|at| self.refine(at + 3));
        }
    }

    /// Corrects a run of marks, if one ends at `to`, for any number in it and for an apostrophe
    /// before a word.
    fn refine(&mut self, to: usize) {
        let Self { padded: text, kinds, .. } = self;
        if kinds[to - 1] != MARKS || kinds[to] == MARKS {
            return;
        }
        let from = to - kinds[..to].iter().rev().take_while(|kind| **kind == MARKS).count();
        let leads_word = kinds[to] == WORD && text[..to].ends_with('\'');
        // Circled letters make words, but are symbols to an apostrophe after them.
        let mut closes = text[..from].ends_with(|c| matches!(c, 'Ⓐ'..='ⓩ'));
        let (mut start, mut first_opens, mut contraction) = (from, None, None);
        while start < to {
            // A lone apostrophe before a word never takes the place of a space.
            if leads_word && start == to - 1 {
                let end = CHARS.skip(text, to, LETTER | CAPITAL);
                contraction =
                    (!closes && CONTRACTIONS.contains(&&text[to..end])).then_some(start..end);
                break;
            }
            let class = CHARS.at(text, start).0;
            let is_number = class & (DIGIT | NUMERAL) != 0;
            let like = if is_number { DIGIT | NUMERAL | SELECTOR } else { SYMBOL | SELECTOR };
            let end = CHARS.skip(text, start, like);
            // A number is marked as symbols are, unless it mixes kinds.
            let opens = !is_number || CHARS.skip(text, start, class) == end;
            closes = opens || text[..end].ends_with(|c| CHARS.of(c) == SELECTOR);
            first_opens.get_or_insert(opens);
            start = end;
        }
        kinds[from..to].fill(first_opens.map_or(PLAIN, |opens| {
            (OPENS_AFTER_SPACE * u8::from(opens)) | (CLOSES_BEFORE_SPACE * u8::from(closes))
        }));
        if let Some(contraction) = contraction {
            // Two contractions in a row are two runs.
            let kind = if kinds[contraction.start - 1] == CLOSES { CLOSES | PLAIN } else { CLOSES };
            kinds[contraction].fill(kind);
        }
    }

    #[inline(always)]
    fn find_facts(&mut self, len: usize) {
        let fact = |&[before, kind, after, beyond]: &[u8; 4]| {
            let has = |kind: u8, bits: u8| kind & bits != 0;
            let (starts, ends) = (kind != before, kind != after);
            let opens = has(kind, OPENS_AFTER_SPACE) & (before == SPACES);
            let closes = has(kind, CLOSES_BEFORE_SPACE) & (after == SPACES) & (beyond != SPACES);
            let has_key = !(starts & ends) | opens | closes | (kind == WORD);
            let is_lone_space = starts & ends & (kind == SPACES);
            let is_implied = is_lone_space
                & has(before, CLOSES | CLOSES_BEFORE_SPACE)
                & has(after, OPENS | OPENS_AFTER_SPACE);
            let starts_next = (kind == SPACES) & has(after, OPENS_AFTER_SPACE);
            let ends_last = is_lone_space & has(before, CLOSES_BEFORE_SPACE);
            (STARTS_KEY * u8::from(starts & has_key & !opens | starts_next))
                | (ENDS_KEY * u8::from(ends & has_key & !closes | ends_last))
                | (IS_TOKEN * u8::from(!has_key & !is_implied))
        };
        let [a, b, c, d] = [0, 1, 2, 3].map(|from| &self.kinds[from..from + len + 1]);
        self.facts.clear();
        self.facts.resize(len + 2 + BLOCK, 0);
        let facts = &mut self.facts[1..len + 2];
        for at in 0..len + 1 {
            facts[at] = fact(&[a[at], b[at], c[at], d[at]]);
        }
        // The space before the text only stands for a marker.
        self.facts[1] &= STARTS_KEY;
    }
}

/// A bit for each of the facts that has `bit`.
#[inline(always)]
fn mask(facts: &[u8; BLOCK], bit: u8) -> u64 {
    // The product has the lowest bit of each of the eight bytes in its top byte.
    let gather = |eight: &[u8; 8]| {
        ((u64::from_le_bytes(*eight) >> bit.ilog2()) & (u64::MAX / 255))
            .wrapping_mul(0x0102_0408_1020_4080)
            >> 56
    };
    facts.as_chunks().0.iter().rev().fold(0, |mask, eight| mask << 8 | gather(eight))
}
