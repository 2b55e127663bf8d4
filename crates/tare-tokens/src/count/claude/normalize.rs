//! What the API does to text before its tokenizer sees it.

use super::{CHARS, Tokenizer, kind};
use std::borrow::Cow;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

const SARA_AA: char = '\u{E32}';

/// Composes `text` (NFC), drops controls and private-use characters, and folds odd spaces.
/// The older tokenizer also straightens curly quotes.
pub(super) fn normalize(text: &str, tokenizer: Tokenizer) -> Cow<'_, str> {
    // `normal` stands for the text up to `done`. Most texts need no change, and so no copy.
    let (mut normal, mut done, mut end) = (String::new(), 0, 0);
    while let Some(odd) = first_odd(&text.as_bytes()[end..]).map(|it| end + it) {
        end = text[odd..].bytes().position(is_tame).map_or(text.len(), |len| odd + len);
        // The character before may be composed with it.
        let start = odd.saturating_sub(1);
        let stretch = text[start..end].chars();
        let is_composed = is_nfc_quick(stretch.clone()) == IsNormalized::Yes;
        let is_kept = |c| c != SARA_AA && seen_as(c, tokenizer) == Some(c);
        if is_composed && stretch.clone().all(is_kept) {
            continue;
        }
        normal.reserve(text.len() - done);
        normal += &text[done..start];
        match is_composed {
            true => stretch.for_each(|c| push(c, tokenizer, &mut normal)),
            false => stretch.nfc().for_each(|c| push(c, tokenizer, &mut normal)),
        }
        done = end;
    }
    if done == 0 { text.into() } else { (normal + &text[done..]).into() }
}

/// Whether the byte is a character that is left as it is, and is never composed with the one before.
fn is_tame(byte: u8) -> bool {
    (b' '..=b'~').contains(&byte) | (byte == b'\n') | (byte == b'\t')
}

/// Where the first byte is that is not tame.
fn first_odd(bytes: &[u8]) -> Option<usize> {
    // Without an early exit in a block, so that the compiler can vectorise it.
    let (blocks, rest) = bytes.as_chunks::<16>();
    for (number, block) in blocks.iter().enumerate() {
        let mut odd = [0; 16];
        for (odd, byte) in odd.iter_mut().zip(block) {
            *odd = u8::from(!is_tame(*byte)).wrapping_neg();
        }
        let odd = u128::from_le_bytes(odd);
        if odd != 0 {
            return Some(16 * number + odd.trailing_zeros() as usize / 8);
        }
    }
    Some(16 * blocks.len() + rest.iter().position(|byte| !is_tame(*byte))?)
}

fn seen_as(c: char, tokenizer: Tokenizer) -> Option<char> {
    match (c, CHARS.of(c)) {
        (_, kind::DROPPED) => None,
        (_, kind::SPACE) => Some(' '),
        ('‘' | '’', _) if tokenizer == Tokenizer::Older => Some('\''),
        ('“' | '”', _) if tokenizer == Tokenizer::Older => Some('"'),
        _ => Some(c),
    }
}

fn push(c: char, tokenizer: Tokenizer, normal: &mut String) {
    // Thai SARA AM is composed too, which NFC does not do.
    if c == SARA_AA && normal.ends_with('\u{E4D}') {
        normal.pop();
        normal.push('\u{E33}');
    } else {
        normal.extend(seen_as(c, tokenizer));
    }
}
