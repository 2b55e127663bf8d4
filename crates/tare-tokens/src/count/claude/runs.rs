//! Cuts normalised text into runs of like characters, and says which have a marker at an edge.
//!
//! No piece of the vocabularies crosses from one run into the next, so each can be counted alone.
//! A word always has both markers. Symbols have one on each side where they touch a space, and a
//! single space between two markers is implied by them and costs nothing.

use super::CHARS;
use super::kind::{CAPITAL, DIGIT, LETTER, NUMERAL, SELECTOR, SYMBOL};
use super::normalize::first_odd;
use crate::count::memo::Memo;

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

// What is so at one byte, as bits.
/// A run starts here.
const STARTS: u8 = 1;
/// The memo is needed for its count.
const IS_LOOKED_UP: u8 = 2;
/// It opens after a space.
const TAKES_SPACE_BEFORE: u8 = 4;
/// It is the space at which the run before it closes.
const IS_TAKEN_SPACE: u8 = 8;
/// It is one byte with no marker, and so one token.
const IS_TOKEN: u8 = 16;

/// The text is looked at in blocks of this many bytes, one bit of a word to each.
const BLOCK: usize = 64;
const EACH_BYTE: u128 = u128::MAX / 255;

/// Room to work in. The lengths of runs cannot be predicted, so most steps have no branch, and
/// treat all bytes alike so that the compiler can vectorise them.
#[derive(Default)]
pub(super) struct Runs {
    /// The text, after one space and before some padding.
    padded: String,
    /// For each byte of that, the kind of its run, and what is so at it.
    kinds: Vec<u8>,
    facts: Vec<u8>,
}

impl Runs {
    /// The tokens of `text`. With `is_opened`, a word's opening marker stands before it. `count`
    /// gives the tokens of a run that the memo lacks, with a space in place of each symbol's marker.
    pub(super) fn count(
        &mut self,
        text: &str,
        is_opened: bool,
        memo: &mut Memo,
        mut count: impl FnMut(&str) -> usize,
    ) -> usize {
        self.find_kinds(text);
        let (mut total, first) = (0, self.kinds[1]);
        // Symbols take the marker as their own. Before anything else but a word it is a token.
        if is_opened && first & !MARKS == 0 {
            self.kinds[0] = SPACES;
            let run = self.kinds[1..].iter_mut().take_while(|kind| **kind == first);
            run.for_each(|kind| *kind |= OPENS_AFTER_SPACE);
        } else if is_opened && first & (OPENS | SPACES) == 0 {
            total += 1;
        }
        self.find_facts(text.len());

        let (bytes, facts) = (self.padded.as_bytes(), &self.facts[..]);
        let key = |start: usize, end: usize| {
            let from = start - usize::from(facts[start] & TAKES_SPACE_BEFORE != 0);
            from..end + usize::from(facts[end] & IS_TAKEN_SPACE != 0)
        };
        let sixteen =
            |of: &'_ [u8], at: usize| *of[at..].first_chunk::<16>().expect("it is padded");
        for base in (1..=text.len()).step_by(BLOCK) {
            let block = facts[base..].first_chunk::<BLOCK>().expect("it is padded");
            total += usize::from(block.iter().map(|fact| fact / IS_TOKEN).sum::<u8>());
            let (mut starts, mut missed) = (mask(block, IS_LOOKED_UP), 0);
            while starts != 0 {
                let start = base + starts.trailing_zeros() as usize;
                // A run with no end in sight gets a length that the memo has no entry for.
                let later = u128::from_le_bytes(sixteen(facts, start + 1)) & EACH_BYTE;
                let key = key(start, start + 1 + later.trailing_zeros() as usize / 8);
                let tokens = memo.find(&sixteen(bytes, key.start), key.len()).count();
                missed |= starts & starts.wrapping_neg() & u64::from(tokens == 0).wrapping_neg();
                total += tokens as usize;
                starts &= starts - 1;
            }
            while missed != 0 {
                let start = base + missed.trailing_zeros() as usize;
                let more = facts[start + 1..].iter().take_while(|fact| *fact & STARTS == 0).count();
                let key = key(start, start + 1 + more);
                total += memo.get(&bytes[key.start..], key.len(), |_| count(&self.padded[key]));
                missed &= missed - 1;
            }
        }
        total
    }

    fn find_kinds(&mut self, text: &str) {
        const PADDING: [u8; BLOCK + 20] = [OUTSIDE; BLOCK + 20];
        let of_ascii = |byte: u8| {
            let when = |is: bool, kind: u8| u8::from(is).wrapping_neg() & kind;
            let kind = when(byte.is_ascii_alphabetic(), WORD)
                | when(byte == b' ', SPACES)
                | when(byte.is_ascii_digit(), 2 * PLAIN)
                | when(byte == b'\n', 3 * PLAIN)
                | when(byte == b'\t', 4 * PLAIN);
            kind | when(kind == 0, MARKS)
        };
        self.padded.clear();
        self.padded.extend([" ", text, "                "]);
        self.kinds.clear();
        self.kinds.push(OUTSIDE);
        self.kinds.extend(text.bytes().map(of_ascii));
        self.kinds.extend(PADDING);

        let (mut at, mut has_numbers) = (0, false);
        while let Some(skipped) = first_odd(&self.padded.as_bytes()[at..]) {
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
            (1..=text.len()).for_each(|end| self.refine(end + 1));
        } else {
            let is_before_word =
                |(at, _): &(usize, _)| CHARS.at(text, at + 1).0 & (LETTER | CAPITAL) != 0;
            text.match_indices('\'').filter(is_before_word).for_each(|(at, _)| self.refine(at + 2));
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

    fn find_facts(&mut self, len: usize) {
        let fact = |&[before, kind, after, beyond]: &[u8; 4]| {
            let has = |kind: u8, bits: u8| kind & bits != 0;
            let starts = kind != before;
            let is_lone = starts & (kind != after);
            let opens = has(kind, OPENS_AFTER_SPACE) & (before == SPACES);
            let closes = has(kind, CLOSES_BEFORE_SPACE) & (after == SPACES) & (beyond != SPACES);
            let is_looked_up = starts & (!is_lone | opens | closes | (kind == WORD));
            let is_lone_space = is_lone & (kind == SPACES);
            let is_implied = is_lone_space
                & has(before, CLOSES | CLOSES_BEFORE_SPACE)
                & has(after, OPENS | OPENS_AFTER_SPACE);
            (STARTS * u8::from(starts))
                | (IS_LOOKED_UP * u8::from(is_looked_up))
                | (TAKES_SPACE_BEFORE * u8::from(opens))
                | (IS_TAKEN_SPACE * u8::from(is_lone_space & has(before, CLOSES_BEFORE_SPACE)))
                | (IS_TOKEN * u8::from(is_lone & !is_looked_up & !is_implied))
        };
        let [a, b, c, d] = [0, 1, 2, 3].map(|from| &self.kinds[from..from + len]);
        self.facts.clear();
        self.facts.push(0);
        self.facts.extend((0..len).map(|at| fact(&[a[at], b[at], c[at], d[at]])));
        self.facts.extend([STARTS; BLOCK + 20]);
    }
}

/// A bit for each of the facts that has `bit`.
fn mask(facts: &[u8; BLOCK], bit: u8) -> u64 {
    // The product has the lowest bit of each of the eight bytes in its top byte.
    let gather = |eight: &[u8; 8]| {
        ((u64::from_le_bytes(*eight) / u64::from(bit)) & EACH_BYTE as u64)
            .wrapping_mul(0x0102_0408_1020_4080)
            >> 56
    };
    facts.as_chunks().0.iter().rev().fold(0, |mask, eight| mask << 8 | gather(eight))
}
