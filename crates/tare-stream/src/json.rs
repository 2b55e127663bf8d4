//! JSON as people save it: with comments, trailing commas and any layout.

use std::borrow::Cow;
use std::fmt;

use serde::de::IgnoredAny;
use serde_json::Value;

/// Where a text stops being JSON. It never quotes the text, which may hold a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// What is wrong.
    pub message: String,
    /// The line, from 1.
    pub line: usize,
    /// The column, from 1.
    pub column: usize,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "line {}, column {}: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for SyntaxError {}

impl From<serde_json::Error> for SyntaxError {
    fn from(error: serde_json::Error) -> Self {
        Self { message: describe(&error), line: error.line().max(1), column: error.column().max(1) }
    }
}

/// A serde error without its position, and without the value that it would quote.
pub fn describe(error: &serde_json::Error) -> String {
    let text = error.to_string();
    let text = text.rsplit_once(" at line ").map_or(&*text, |(before, _)| before);
    let quotes_input = text.starts_with("invalid ") || text.starts_with("unknown variant");
    match text.rsplit_once(", expected ") {
        Some((_, "u64" | "usize")) => "expected a whole number, 0 or more".to_owned(),
        Some((_, "f64")) => "expected a number".to_owned(),
        Some((_, wanted)) if quotes_input => format!("expected {wanted}"),
        _ => text.to_owned(),
    }
}

/// Something that people write in JSON and a strict reader refuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Liberty {
    /// A `//`, `/* */` or `#` comment.
    Comment,
    /// A comma before `}` or `]`.
    TrailingComma,
}

/// Strict JSON, and what had to be blanked out to get it.
#[derive(Debug)]
pub struct Relaxed<'a> {
    /// Valid JSON in which everything else kept its place and spelling.
    pub json: Cow<'a, str>,
    /// What was blanked out, each kind once.
    pub liberties: Vec<Liberty>,
}

/// Turns JSON with comments and trailing commas into strict JSON.
pub fn relax(text: &str) -> Result<Relaxed<'_>, SyntaxError> {
    let strict_error = match serde_json::from_str::<IgnoredAny>(text) {
        Ok(_) => return Ok(Relaxed { json: Cow::Borrowed(text), liberties: Vec::new() }),
        Err(error) => error,
    };
    let mut bytes = text.as_bytes().to_vec();
    if json_strip_comments::strip_slice(&mut bytes).is_err() {
        return Err(strict_error.into());
    }
    let mut liberties = Vec::new();
    let mut only_commas = true;
    for (new, old) in bytes.iter_mut().zip(text.bytes()).filter(|(new, old)| **new != *old) {
        only_commas &= old == b',';
        if old == b'\n' {
            // Later errors must keep their line numbers.
            *new = old;
        }
    }
    if !only_commas {
        liberties.push(Liberty::Comment);
    }
    let json = String::from_utf8_lossy(&bytes).into_owned();
    serde_json::from_str::<IgnoredAny>(&json)?;
    if has_trailing_comma(text, &json) {
        liberties.push(Liberty::TrailingComma);
    }
    Ok(Relaxed { json: Cow::Owned(json), liberties })
}

/// A blanked comma was a trailing one, rather than part of a comment, if it is still blanked when
/// the closing bracket after it is all that is changed.
fn has_trailing_comma(original: &str, stripped: &str) -> bool {
    let mut without_brackets: Vec<u8> = original
        .bytes()
        .map(|byte| if matches!(byte, b'}' | b']') { b'0' } else { byte })
        .collect();
    json_strip_comments::strip_slice(&mut without_brackets).is_ok()
        && without_brackets.iter().zip(stripped.bytes()).any(|(a, b)| *a == b',' && b != b',')
}

/// Takes the white space out of valid JSON, and changes nothing else.
pub fn compact(json: &str) -> String {
    let mut kept = String::with_capacity(json.len());
    let (mut in_string, mut escaped, mut from) = (false, false, 0);
    for (at, byte) in json.bytes().enumerate() {
        if in_string {
            in_string = escaped || byte != b'"';
            escaped = !escaped && byte == b'\\';
        } else if byte.is_ascii_whitespace() {
            kept.push_str(&json[from..at]);
            from = at + 1;
        } else {
            in_string = byte == b'"';
        }
    }
    kept.push_str(&json[from..]);
    kept
}

/// A text as it is spelt inside a JSON string.
pub fn inside_string(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// Lays settings over others: objects merge key by key, lists add up, and a null changes nothing.
pub fn add_up(under: &mut Value, over: &Value) {
    match (under, over) {
        (Value::Object(under), Value::Object(over)) => {
            for (key, value) in over {
                add_up(under.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(under), Value::Array(over)) => under.extend_from_slice(over),
        (_, Value::Null) => {}
        (under, over) => *under = over.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_in_a_comment_does_not_confuse_the_strings() {
        let relaxed = relax(r#"{/* 9" nail */"args":["x,]",],"url":"http://a//b"}"#).unwrap();
        assert_eq!(compact(&relaxed.json), r#"{"args":["x,]"],"url":"http://a//b"}"#);
        assert_eq!(relaxed.liberties, [Liberty::Comment, Liberty::TrailingComma]);
    }

    #[test]
    fn a_comma_in_a_comment_is_not_a_trailing_comma() {
        assert_eq!(relax("[1 // a,]\n]").unwrap().liberties, [Liberty::Comment]);
        assert_eq!(relax("[1,]").unwrap().liberties, [Liberty::TrailingComma]);
    }

    #[test]
    fn an_error_keeps_its_line_after_a_block_comment() {
        let error = relax("{/* one\ntwo */\n\"key\": secret}").unwrap_err();
        assert_eq!((error.line, error.column), (3, 8));
        assert!(!error.to_string().contains("secret"));
    }

    #[test]
    fn a_type_error_does_not_quote_the_value() {
        let error = serde_json::from_str::<u64>("\"secret\"").unwrap_err();
        assert_eq!(describe(&error), "expected a whole number, 0 or more");
    }

    #[test]
    fn compacting_keeps_spellings_and_strings() {
        assert_eq!(
            compact("{ \"a b\\\\\" :\n 1.0e3, \"\\\" \": 2 }"),
            r#"{"a b\\":1.0e3,"\" ":2}"#
        );
    }
}
