//! How Claude Code cleans the text that others give it.

use icu_properties::props::{
    DefaultIgnorableCodePoint, Emoji, ExtendedPictographic, GeneralCategory,
};
use icu_properties::{CodePointMapData, CodePointSetData};
use serde_json::Value;
use tare_setup::servers::tools::filled;
use tare_stream::Shortening;
use tare_stream::text::{utf16_len, utf16_prefix};
use unicode_normalization::UnicodeNormalization;

fn category(character: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(character)
}

/// Format characters, private ones, and those that Unicode has not assigned.
fn has_no_glyph(character: char) -> bool {
    use GeneralCategory::{Format, PrivateUse, Unassigned};
    matches!(category(character), Format | PrivateUse | Unassigned)
}

/// Every string and key of a tool, in NFKC and without characters that have no glyph.
pub fn normalised(value: &Value) -> Value {
    match value {
        Value::String(text) => normalised_text(text).into(),
        Value::Array(items) => items.iter().map(normalised).collect(),
        Value::Object(members) => {
            members.iter().map(|(key, member)| (normalised_text(key), normalised(member))).collect()
        }
        other => other.clone(),
    }
}

fn normalised_text(text: &str) -> String {
    let mut text = text.to_owned();
    // Taking a character out can bring together two that combine.
    while !text.is_ascii() {
        let cleaned: String = text.nfkc().filter(|c| !has_no_glyph(*c)).collect();
        if cleaned == text {
            break;
        }
        text = cleaned;
    }
    text
}

/// A name as it may stand in another: `filler` for each UTF-16 unit that may not.
pub fn identifier(name: &str, filler: char) -> String {
    filled(name, "_-", filler)
}

/// If `text` is longer than `most`, its first `kept` units and the mark.
pub fn cut(text: &str, most: usize, kept: usize, mark: &str) -> (String, Option<Shortening>) {
    match utf16_len(text) {
        from if from > most => {
            (format!("{}{mark}", utf16_prefix(text, kept)), Some(Shortening { from, to: kept }))
        }
        _ => (text.to_owned(), None),
    }
}

/// A server's instructions: hidden characters go, and `<` is escaped unless a digit follows.
pub fn escaped_instructions(text: &str) -> String {
    let text = without_terminal_codes(&text.replace("\r\n", "\n"));
    let visible: String = marked_hidden(&text)
        .filter_map(|(character, hidden)| match character {
            '\n' | '\x0b' | '\x0c' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}' => Some('\n'),
            '\t' => Some('\t'),
            '＜' => Some('<'),
            _ => (!hidden).then_some(character),
        })
        .collect();
    let mut parts = visible.split('<');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |done, part| {
        done + if part.starts_with(|c: char| c.is_ascii_digit()) { "<" } else { "&lt;" } + part
    })
}

/// The description of a plugin's agent: as [`escaped_instructions`], but its `<example>` and
/// `<commentary>` tags stay if each of them is closed, and in the right order.
pub fn escaped_but_for_examples(text: &str) -> String {
    let escaped = escaped_instructions(text);
    let mut parts = escaped.split("&lt;");
    let mut kept = parts.next().unwrap_or_default().to_owned();
    let mut open = Vec::new();
    for part in parts {
        let name = part.strip_prefix('/').unwrap_or(part);
        let tag = ["example>", "commentary>"].into_iter().find(|tag| name.starts_with(tag));
        match tag {
            Some(tag) if name == part => open.push(tag),
            Some(_) if open.pop() != tag => return escaped,
            _ => {}
        }
        kept.extend([if tag.is_some() { "<" } else { "&lt;" }, part]);
    }
    if open.is_empty() { kept } else { escaped }
}

/// A skill's description: each run of hidden characters becomes a space, and tags are escaped.
pub fn escaped_description(text: &str) -> String {
    let (mut line, mut in_run) = (String::with_capacity(text.len()), false);
    for (character, hidden) in marked_hidden(&without_terminal_codes(text)) {
        let is_blank = hidden
            || has_no_glyph(character) && !is_emoji_glue(character)
            || character == '\u{2800}';
        match character {
            _ if is_blank && in_run => {}
            _ if is_blank => line.push(' '),
            '<' => line.push_str("&lt;"),
            '>' => line.push_str("&gt;"),
            _ => line.push(character),
        }
        in_run = is_blank;
    }
    line
}

fn is_emoji_glue(character: char) -> bool {
    matches!(character, '\u{200d}' | '\u{fe0f}')
}

/// Each character, and whether it is hidden. What holds an emoji together is not.
fn marked_hidden(text: &str) -> impl Iterator<Item = (char, bool)> {
    use GeneralCategory::{Control, LineSeparator, ParagraphSeparator, PrivateUse};
    text.char_indices().map(|(at, character)| {
        if character.is_ascii() {
            return (character, character.is_ascii_control());
        }
        let before = text[..at].chars().next_back().unwrap_or_default();
        let after = text[at + character.len_utf8()..].chars().next().unwrap_or_default();
        let is_emoji = |c: char| !c.is_ascii() && CodePointSetData::new::<Emoji>().contains(c);
        let is_picture = |c| CodePointSetData::new::<ExtendedPictographic>().contains(c);
        let hidden = match character {
            '\u{fe0f}' => !is_emoji(before) && after != '\u{20e3}',
            '\u{200d}' => !((is_emoji(before) || before == '\u{fe0f}') && is_picture(after)),
            _ => {
                matches!(
                    category(character),
                    Control | PrivateUse | LineSeparator | ParagraphSeparator
                ) || CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(character)
            }
        };
        (character, hidden)
    })
}

/// Takes out escape sequences such as those for colour.
fn without_terminal_codes(text: &str) -> String {
    let mut parts = text.split('\x1b');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |done, part| {
        let before_last = match part.strip_prefix('[') {
            Some(rest) => rest.trim_start_matches(|c| (' '..='?').contains(&c)),
            None => part.trim_start_matches(|c| (' '..='/').contains(&c)),
        };
        done + before_last.strip_prefix(|c: char| c.is_ascii_graphic()).unwrap_or(before_last)
    })
}
