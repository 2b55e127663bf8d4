//! What the API does to text before its tokenizer sees it.

use super::{CHARS, Tokenizer, kind};
use std::borrow::Cow;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// Composes `text` (NFC), drops controls and private-use characters, and folds odd spaces.
/// The older tokenizer also straightens curly quotes.
pub(super) fn normalize(text: &str, tokenizer: Tokenizer) -> Cow<'_, str> {
    let (mut normal, mut rest) = (String::new(), text);
    while let Some(odd) = first_odd(rest.as_bytes()) {
        // The character before may be composed with it.
        let start = odd.saturating_sub(1);
        let end = rest[odd..].bytes().position(is_tame).map_or(rest.len(), |len| odd + len);
        normal.reserve(rest.len());
        normal += &rest[..start];
        push_normal(&rest[start..end], tokenizer, &mut normal);
        rest = &rest[end..];
    }
    if rest.len() == text.len() { text.into() } else { (normal + rest).into() }
}

/// Whether the byte is a character that is left as it is, and is never composed with the one before.
fn is_tame(byte: u8) -> bool {
    matches!(byte, b' '..=b'~' | b'\n' | b'\t')
}

/// Where the first byte is that is not tame. In normalised text, that is the first beyond ASCII.
pub(super) fn first_odd(bytes: &[u8]) -> Option<usize> {
    // Without an early exit in a block, so that the compiler can vectorise it.
    let is_all_tame = |block: &&[u8; 16]| block.iter().fold(true, |all, byte| all & is_tame(*byte));
    let skipped = 16 * bytes.as_chunks().0.iter().take_while(is_all_tame).count();
    Some(skipped + bytes[skipped..].iter().position(|byte| !is_tame(*byte))?)
}

fn push_normal(text: &str, tokenizer: Tokenizer, normal: &mut String) {
    let push = |c| match (c, CHARS.of(c)) {
        (_, kind::DROPPED) => {}
        (_, kind::SPACE) => normal.push(' '),
        ('‘' | '’', _) if tokenizer == Tokenizer::Older => normal.push('\''),
        ('“' | '”', _) if tokenizer == Tokenizer::Older => normal.push('"'),
        // Thai SARA AM is composed too, which NFC does not do.
        ('\u{E32}', _) if normal.ends_with('\u{E4D}') => {
            normal.pop();
            normal.push('\u{E33}');
        }
        _ => normal.push(c),
    };
    match is_nfc_quick(text.chars()) {
        IsNormalized::Yes => text.chars().for_each(push),
        _ => text.nfc().for_each(push),
    }
}
