//! Text as people save it, as JavaScript measures it, and as a terminal may be shown it.

use std::borrow::Cow;
use std::fmt::Write;
use std::io::Read;

/// How a file was encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Plain UTF-8.
    Utf8,
    /// UTF-8 after a byte order mark.
    Utf8Bom,
    /// UTF-16, after the mark of either byte order.
    Utf16,
    /// Not Unicode. Each bad sequence became U+FFFD, as it does in the clients.
    Invalid,
}

/// Decodes a whole file.
pub fn decode(bytes: &[u8]) -> (String, Encoding) {
    let (text, found, damaged) = encoding_rs::UTF_8.decode(bytes);
    let encoding = if found != encoding_rs::UTF_8 {
        Encoding::Utf16
    } else if damaged {
        Encoding::Invalid
    } else if bytes.starts_with("\u{feff}".as_bytes()) {
        Encoding::Utf8Bom
    } else {
        Encoding::Utf8
    };
    (text.into_owned(), encoding)
}

/// Decodes as it is read: UTF-16 becomes UTF-8, and anything else passes unchanged.
pub fn decoding(raw: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).build(raw)
}

/// The length that JavaScript gives a string.
pub fn utf16_len(text: &str) -> usize {
    if text.is_ascii() {
        return text.len();
    }
    text.chars().map(char::len_utf16).sum()
}

/// The longest start of `text` that has at most `units` UTF-16 units.
pub fn utf16_prefix(text: &str, units: usize) -> &str {
    let mut used = 0;
    for (at, character) in text.char_indices() {
        used += character.len_utf16();
        if used > units {
            return &text[..at];
        }
    }
    text
}

/// Spells out the characters that a terminal would obey, or that reorder what it shows.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_obeyed) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_obeyed(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    Cow::Owned(shown)
}

/// Escapes, in compact JSON, the control characters that JSON lets stand. The value is unchanged.
pub fn printable_json(json: &str) -> Cow<'_, str> {
    let plain = json.is_ascii() && !json.contains('\x7f');
    if plain || !json.contains(is_obeyed) {
        return Cow::Borrowed(json);
    }
    let mut shown = String::with_capacity(json.len());
    for character in json.chars() {
        if character >= ' ' && is_obeyed(character) {
            let _ = write!(shown, "\\u{:04x}", u32::from(character));
        } else {
            shown.push(character);
        }
    }
    Cow::Owned(shown)
}

fn is_obeyed(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The line and the column, both from 1, of the byte at `offset`.
pub fn position(text: &str, offset: usize) -> (usize, usize) {
    let mut lines = text[..text.floor_char_boundary(offset)].rsplit('\n');
    let column = lines.next().unwrap_or_default().chars().count() + 1;
    (lines.count() + 1, column)
}

/// Writes 12345 as `12,345`.
pub fn grouped(number: u64) -> String {
    let digits = number.to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// Writes -1234 as `-1,234`.
pub fn signed(number: i64) -> String {
    format!("{}{}", if number < 0 { "-" } else { "" }, grouped(number.unsigned_abs()))
}

/// Writes a change with its sign: `+1,234`.
pub fn with_sign(number: i64) -> String {
    format!("{}{}", if number > 0 { "+" } else { "" }, signed(number))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unicode_encoding_gives_the_same_text() {
        assert_eq!(decode(b"{\xc3\xa9"), ("{é".into(), Encoding::Utf8));
        assert_eq!(decode(b"\xef\xbb\xbf{\xc3\xa9"), ("{é".into(), Encoding::Utf8Bom));
        for bytes in [&b"\xff\xfe{\0\xe9\0"[..], b"\xfe\xff\0{\0\xe9"] {
            assert_eq!(decode(bytes), ("{é".into(), Encoding::Utf16));
        }
        assert_eq!(decode(b"{\xe9"), ("{\u{fffd}".into(), Encoding::Invalid));
    }

    #[test]
    fn a_prefix_never_splits_a_character() {
        assert_eq!(utf16_len("a😀é"), 4);
        assert_eq!(utf16_prefix("a😀é", 2), "a");
        assert_eq!(utf16_prefix("a😀é", 3), "a😀");
    }

    #[test]
    fn control_characters_are_spelt_out() {
        assert_eq!(printable("a\x1b[2J\n\u{202e}é"), "a\\u{1b}[2J\\n\\u{202e}é");
        assert_eq!(printable_json("\"\u{9b}2J\x7fé\""), "\"\\u009b2J\\u007fé\"");
    }
}
