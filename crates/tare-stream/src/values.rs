//! Splits a byte stream into JSON values, however they are laid out and encoded.

use std::io::{BufRead, BufReader, Read};
use std::sync::Arc;

use anyhow::{Context, anyhow, bail};

use crate::record::Place;
use crate::{js, json, text};

/// The largest value, in bytes. A server's whole tool list, escaped, is one value.
const MAX_VALUE_BYTES: usize = 128 << 20;

/// The JSON values of one input: NDJSON, or what `jq .` or an editor made of it.
pub struct Values {
    input: BufReader<Box<dyn Read + Send>>,
    name: Arc<str>,
    line: usize,
    limit: usize,
    deepest: usize,
}

impl Values {
    /// Reads nothing yet. `name` is how errors refer to the input.
    pub fn new(name: &str, input: impl Read + Send + 'static) -> Self {
        let input: Box<dyn Read + Send> = Box::new(text::decoding(input));
        let input = BufReader::with_capacity(64 << 10, input);
        Self { input, name: name.into(), line: 1, limit: MAX_VALUE_BYTES, deepest: usize::MAX }
    }

    /// Allows values of up to this many bytes, in place of the usual limit.
    pub fn limited_to(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    /// Stops reading as soon as a value is nested far beyond [`js::MAX_DEPTH`]. The caller applies
    /// the exact limit, to the parts that it uses.
    pub fn refusing_deep_nesting(self) -> Self {
        Self { deepest: 100 * js::MAX_DEPTH, ..self }
    }

    /// How errors refer to the input.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the next read may have to wait for the writer.
    pub fn may_wait(&self) -> bool {
        self.input.buffer().iter().all(u8::is_ascii_whitespace)
    }

    /// The next value as compact, valid JSON with every spelling kept, and where it starts.
    pub fn next_value(&mut self) -> anyhow::Result<Option<(String, Place)>> {
        let name = Arc::clone(&self.name);
        let cannot_read = || format!("cannot read {name}");
        let mut scan = Scan::default();
        let mut bytes = Vec::new();
        let mut place = Place { input: Arc::clone(&self.name), line: self.line };
        loop {
            let buffer = self.input.fill_buf().with_context(cannot_read)?;
            if buffer.is_empty() {
                break;
            }
            let skipped = if bytes.is_empty() { scan.skip_gap(buffer) } else { 0 };
            let end = scan.find_end(&buffer[skipped..]);
            let used = end.map_or(buffer.len(), |end| skipped + end);
            place.line += count_lines(&buffer[..skipped]);
            self.line += count_lines(&buffer[..used]);
            bytes.extend_from_slice(&buffer[skipped..used]);
            self.input.consume(used);
            if bytes.len() > self.limit {
                bail!("{place}: the record is larger than the limit of {} MiB", self.limit >> 20);
            }
            if scan.depth > self.deepest {
                bail!("{place}: it is nested more than {} levels deep", js::MAX_DEPTH);
            }
            if end.is_some() {
                break;
            }
        }
        if bytes.is_empty() {
            if matches!(scan.within, Within::Slash | Within::Block | Within::BlockStar) {
                bail!("{place}: a comment is never closed");
            }
            return Ok(None);
        }
        let text = String::from_utf8(bytes)
            .map_err(|_| anyhow!("{place}: this is not UTF-8; save the file as UTF-8"))?;
        let relaxed = json::relax(&text).map_err(|error| match error.line {
            1 => anyhow!("{place}:{}: not JSON: {}", error.column, error.message),
            line => anyhow!(
                "{place}: the record that starts here is not JSON: {} at line {}",
                error.message,
                place.line + line - 1
            ),
        })?;
        let spaced = scan.spaced || !relaxed.liberties.is_empty();
        Ok(Some((if spaced { json::compact(&relaxed.json) } else { text }, place)))
    }
}

fn count_lines(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Within {
    #[default]
    Nothing,
    Text,
    Escape,
    Slash,
    Line,
    Block,
    BlockStar,
}

/// Follows just enough of the syntax to find where a value ends. serde_json judges the rest.
#[derive(Default)]
struct Scan {
    within: Within,
    depth: usize,
    spaced: bool,
}

impl Scan {
    /// How many bytes come before the value: white space, comments, commas and byte order marks.
    fn skip_gap(&mut self, bytes: &[u8]) -> usize {
        let in_gap = |scan: &mut Self, byte: u8| {
            scan.in_comment(byte) || byte.is_ascii_whitespace() || b",\xef\xbb\xbf".contains(&byte)
        };
        bytes.iter().take_while(|byte| in_gap(self, **byte)).count()
    }

    /// Takes one byte outside a string, and says whether it belongs to a comment.
    fn in_comment(&mut self, byte: u8) -> bool {
        self.within = match (self.within, byte) {
            (Within::Nothing, b'/') => Within::Slash,
            (Within::Nothing, b'#') | (Within::Slash, b'/') => Within::Line,
            (Within::Slash, b'*') => Within::Block,
            (Within::Line, b'\n') | (Within::BlockStar, b'/') => Within::Nothing,
            (Within::Line, _) => Within::Line,
            (Within::Block | Within::BlockStar, b'*') => Within::BlockStar,
            (Within::Block | Within::BlockStar, _) => Within::Block,
            _ => {
                self.within = Within::Nothing;
                return false;
            }
        };
        true
    }

    /// How many of these bytes complete the value, if they do.
    fn find_end(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut at = 0;
        while at < bytes.len() {
            if self.within == Within::Text {
                at += memchr::memchr3(b'"', b'\\', b'\n', &bytes[at..])?;
            }
            let byte = bytes[at];
            at += 1;
            match (self.within, byte) {
                (Within::Text, b'\\') => self.within = Within::Escape,
                // No string spans lines, so the error is here and there is no need to read on.
                (Within::Text, b'\n') => return Some(at - 1),
                (Within::Text, _) if self.depth == 0 => return Some(at),
                (Within::Text, _) => self.within = Within::Nothing,
                (Within::Escape, _) => self.within = Within::Text,
                _ if self.in_comment(byte) => {}
                (_, b'"') => self.within = Within::Text,
                (_, b'{' | b'[') => self.depth += 1,
                (_, b'}' | b']') if self.depth <= 1 => return Some(at),
                (_, b'}' | b']') => self.depth -= 1,
                (_, b' ' | b'\t' | b'\r' | b'\n') if self.depth == 0 => return Some(at - 1),
                (_, b' ' | b'\t' | b'\r' | b'\n') => self.spaced = true,
                _ => {}
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use std::io::{self, Cursor};

    use super::*;

    /// Hands over a few bytes at a time, as a slow pipe does.
    struct Drip(Cursor<Vec<u8>>, fastrand::Rng);

    impl Read for Drip {
        fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
            let most = self.1.usize(1..8).min(into.len());
            self.0.read(&mut into[..most])
        }
    }

    fn split(bytes: &[u8], seed: u64) -> anyhow::Result<Vec<(String, usize)>> {
        let drip = Drip(Cursor::new(bytes.to_vec()), fastrand::Rng::with_seed(seed));
        let mut values = Values::new("in", drip);
        std::iter::from_fn(|| values.next_value().transpose())
            .map(|value| value.map(|(json, place)| (json, place.line)))
            .collect()
    }

    #[test]
    fn layout_and_encoding_make_no_difference() {
        let text =
            "\u{feff}// }\r\n{\r\n \"a\": \"} \\\"é\", /* \" */\r\n},\r\n\r\n[1.0,]7 \"x\"\n";
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let expected = [(r#"{"a":"} \"é"}"#, 2), ("[1.0]", 6), ("7", 6), ("\"x\"", 6)]
            .map(|(json, line)| (json.to_owned(), line));
        for seed in 0..50 {
            assert_eq!(split(text.as_bytes(), seed).unwrap(), expected);
            assert_eq!(split(&utf16, seed).unwrap(), expected);
        }
    }

    #[test]
    fn a_bad_line_is_named_and_not_quoted() {
        for bad in ["{\"a\":secret}", "{\"a\":\"secret", "{\"secret\":1,", "secret"] {
            let error =
                split(format!("{{}}\n{bad}\n{{}}\n").as_bytes(), 0).unwrap_err().to_string();
            assert!(error.starts_with("in:2:") && !error.contains("secret"), "{error}");
        }
    }

    #[test]
    fn random_bytes_end_in_valid_values_or_an_error() {
        let mut random = fastrand::Rng::with_seed(1);
        for seed in 0..5000 {
            let alphabet = b"{}[]\"\\/*#,:1 \n\xef\xc3";
            let bytes: Vec<u8> =
                (0..random.usize(..12)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            for (json, _) in split(&bytes, seed).unwrap_or_default() {
                assert!(serde_json::from_str::<serde_json::Value>(&json).is_ok(), "{json}");
            }
        }
    }
}
