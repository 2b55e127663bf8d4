//! JSON as JavaScript reads and writes it, since that is what most clients send.
//!
//! Numbers are doubles, keys that look like array indexes come first, the last of two equal keys
//! wins in the place of the first, and a string may hold half of a surrogate pair.

use std::fmt::{self, Write};

use indexmap::IndexMap;
use serde::de::{Deserialize, Deserializer, Error as _, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

/// The deepest nesting of arrays and objects that is accepted.
pub const MAX_DEPTH: usize = 100;

/// `JSON.stringify(JSON.parse(json))`.
pub fn restringify(json: &str) -> serde_json::Result<String> {
    rewrite(json, Halves::Escape)
}

/// `JSON.parse(json)`, except that half of a surrogate pair becomes U+FFFD.
pub fn parse(json: &str) -> serde_json::Result<Value> {
    match serde_json::from_str(json) {
        Ok(value) if depth(&value) <= MAX_DEPTH => Ok(value),
        _ => serde_json::from_str(&rewrite(json, Halves::Replace)?),
    }
}

/// `JSON.stringify(value)`.
pub fn stringify(value: &Value) -> String {
    let mut out = String::new();
    write_value(value, &mut out);
    out
}

/// `String(value)`.
pub fn to_string(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            let part = |item: &Value| if item.is_null() { String::new() } else { to_string(item) };
            items.iter().map(part).collect::<Vec<_>>().join(",")
        }
        Value::Object(_) => "[object Object]".to_owned(),
        other => stringify(other),
    }
}

/// Whether JavaScript's `trim` and `\s` take a character for white space.
pub fn is_space(character: char) -> bool {
    character == '\u{feff}' || (character.is_whitespace() && character != '\u{85}')
}

/// `text.trim()`.
pub fn trim(text: &str) -> &str {
    text.trim_matches(is_space)
}

/// The members of an object in the order in which JavaScript walks them.
pub fn entries(object: &serde_json::Map<String, Value>) -> Vec<(&String, &Value)> {
    let mut members: Vec<_> = object.iter().collect();
    members.sort_by_key(|(key, _)| key_order(key.as_bytes()));
    members
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn write_value(value: &Value, out: &mut String) {
    match value {
        Value::Number(number) => write_number(number.as_f64().unwrap_or(f64::NAN), out),
        Value::Array(items) => {
            out.push('[');
            for item in items {
                write_value(item, out);
                out.push(',');
            }
            close(']', out);
        }
        Value::Object(object) => {
            out.push('{');
            for (key, member) in entries(object) {
                write_text(key, out);
                out.push(':');
                write_value(member, out);
                out.push(',');
            }
            close('}', out);
        }
        Value::String(text) => write_text(text, out),
        Value::Null | Value::Bool(_) => out.push_str(&value.to_string()),
    }
}

/// What to do with half of a surrogate pair.
#[derive(Clone, Copy)]
enum Halves {
    Escape,
    Replace,
}

fn rewrite(json: &str, halves: Halves) -> serde_json::Result<String> {
    let mut out = String::with_capacity(json.len());
    write_raw(serde_json::from_str(json)?, halves, 0, &mut out)?;
    Ok(out)
}

fn write_raw(
    raw: &RawValue,
    halves: Halves,
    level: usize,
    out: &mut String,
) -> serde_json::Result<()> {
    let json = raw.get();
    match json.as_bytes().first() {
        Some(b'[' | b'{') if level == MAX_DEPTH => {
            let message = format!("it is nested more than {MAX_DEPTH} levels deep");
            return Err(serde_json::Error::custom(message));
        }
        Some(b'[') => {
            out.push('[');
            for item in serde_json::from_str::<Vec<&RawValue>>(json)? {
                write_raw(item, halves, level + 1, out)?;
                out.push(',');
            }
            close(']', out);
        }
        Some(b'{') => {
            let mut members: IndexMap<Wtf8, &RawValue> = serde_json::from_str(json)?;
            members.sort_by(|a, _, b, _| key_order(&a.0).cmp(&key_order(&b.0)));
            out.push('{');
            for (key, member) in members {
                key.write(halves, out);
                out.push(':');
                write_raw(member, halves, level + 1, out)?;
                out.push(',');
            }
            close('}', out);
        }
        Some(b'"') if json.contains('\\') => serde_json::from_str::<Wtf8>(json)?.write(halves, out),
        Some(b'-' | b'0'..=b'9') => write_number(json.parse().unwrap_or(f64::NAN), out),
        _ => out.push_str(json),
    }
    Ok(())
}

fn close(bracket: char, out: &mut String) {
    if out.ends_with(',') {
        out.pop();
    }
    out.push(bracket);
}

fn write_number(number: f64, out: &mut String) {
    if number.is_finite() {
        out.push_str(ryu_js::Buffer::new().format_finite(number));
    } else {
        out.push_str("null");
    }
}

fn write_text(text: &str, out: &mut String) {
    // serde_json escapes exactly the characters that JavaScript does.
    out.push_str(&serde_json::to_string(text).unwrap_or_default());
}

/// An array index sorts by its value; every other key sorts after them, and ties.
fn key_order(key: &[u8]) -> u32 {
    let canonical =
        key.iter().all(u8::is_ascii_digit) && (key.len() == 1 || !key.starts_with(b"0"));
    let index = || str::from_utf8(key).ok()?.parse().ok();
    canonical.then(index).flatten().unwrap_or(u32::MAX)
}

/// A JSON string as UTF-8 in which surrogates are allowed.
#[derive(PartialEq, Eq, Hash)]
struct Wtf8(Vec<u8>);

impl Wtf8 {
    fn write(&self, halves: Halves, out: &mut String) {
        out.push('"');
        let mut rest = &self.0[..];
        while let Some(chunk) = rest.utf8_chunks().next() {
            let quoted = serde_json::to_string(chunk.valid()).unwrap_or_default();
            out.push_str(&quoted[1..quoted.len() - 1]);
            let [_, high, low, after @ ..] = &rest[chunk.valid().len()..] else { break };
            let unit = match halves {
                Halves::Escape => 0xd000 | u16::from(high & 0x3f) << 6 | u16::from(low & 0x3f),
                Halves::Replace => 0xfffd,
            };
            let _ = write!(out, "\\u{unit:04x}");
            rest = after;
        }
        out.push('"');
    }
}

impl<'de> Deserialize<'de> for Wtf8 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;
        impl Visitor<'_> for Bytes {
            type Value = Wtf8;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("a string")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Wtf8, E> {
                Ok(Wtf8(bytes.to_vec()))
            }
        }
        deserializer.deserialize_bytes(Bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    // Each right-hand side is what Node prints for JSON.stringify(JSON.parse(left)).
    const FROM_NODE: [(&str, &str); 4] = [
        (
            "[1.0, -0, 1e21, 1e20, 1E-7, 0.000001, 9007199254740993, 1e999]",
            "[1,0,1e+21,100000000000000000000,1e-7,0.000001,9007199254740992,null]",
        ),
        (
            r#"{"b":1,"10":2,"2":3,"01":4,"4294967295":5,"-1":6,"b":7,"":[]}"#,
            r#"{"2":3,"10":2,"b":7,"01":4,"4294967295":5,"-1":6,"":[]}"#,
        ),
        (r#""\u00e9\/\u001F\ud83d\ude00\u007f\n""#, "\"é/\\u001f😀\x7f\\n\""),
        (r#"[",", {}, [[]]]"#, r#"[",",{},[[]]]"#),
    ];

    #[test]
    fn text_and_values_are_written_as_node_writes_them() {
        for (given, written) in FROM_NODE {
            assert_eq!(restringify(given).unwrap(), written);
            assert_eq!(stringify(&parse(given).unwrap()), written);
        }
    }

    #[test]
    fn half_a_surrogate_pair_survives() {
        let json = r#"{"\uDC00":"a\uD83Db\ud83d\n"}"#;
        assert_eq!(restringify(json).unwrap(), r#"{"\udc00":"a\ud83db\ud83d\n"}"#);
        assert_eq!(parse(json).unwrap()["\u{fffd}"], "a\u{fffd}b\u{fffd}\n");
    }

    #[test]
    fn deep_nesting_is_refused() {
        let nested = |levels| "[".repeat(levels) + &"]".repeat(levels);
        assert!(parse(&nested(MAX_DEPTH)).is_ok());
        for levels in [MAX_DEPTH + 1, 20_000] {
            assert!(parse(&nested(levels)).unwrap_err().to_string().contains("nested"));
        }
    }
}
