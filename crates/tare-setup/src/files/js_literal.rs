//! Reads a JavaScript literal without running any code: objects, lists, strings and plain words.

use serde_json::{Map, Value};
use tare_stream::js;

/// What is left of a script.
pub struct Script<'a>(pub &'a str);

impl<'a> Script<'a> {
    /// Takes this keyword, name or sign, if it comes next.
    pub fn take(&mut self, token: &str) -> Option<()> {
        self.skip_gap();
        self.0 = self.0.strip_prefix(token)?;
        Some(())
    }

    /// Takes a literal. There is none where a value would have to be computed.
    pub fn literal(&mut self) -> Option<Value> {
        self.value(0)
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        if depth > js::MAX_DEPTH {
            None
        } else if self.take("{").is_some() {
            let members = self.parts("}", |script| {
                let key = script.string().or_else(|| Some(script.word()?.to_owned()))?;
                script.take(":")?;
                Some((key, script.value(depth + 1)?))
            });
            members.map(|members| Map::from_iter(members).into())
        } else if self.take("[").is_some() {
            self.parts("]", |script| script.value(depth + 1)).map(Value::Array)
        } else if self.0.starts_with(['"', '\'', '`']) {
            self.string().map(Value::String)
        } else {
            let word = self.word()?;
            let is_number = word.starts_with(|c: char| c.is_ascii_digit() || "-.".contains(c));
            word.parse().ok().or(is_number.then_some(Value::Null))
        }
    }

    /// What stands between commas, up to the closing sign.
    fn parts<T>(&mut self, close: &str, part: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut parts = Vec::new();
        while self.take(close).is_none() {
            parts.push(part(self)?);
            if self.take(",").is_none() {
                self.take(close)?;
                break;
            }
        }
        Some(parts)
    }

    fn word(&mut self) -> Option<&'a str> {
        let is_part = |c: char| c.is_alphanumeric() || "_$.-".contains(c);
        let (word, rest) = self.0.split_at(self.0.find(|c| !is_part(c)).unwrap_or(self.0.len()));
        self.0 = rest;
        Some(word).filter(|word| !word.is_empty())
    }

    fn string(&mut self) -> Option<String> {
        let quote = self.0.chars().next().filter(|c| "\"'`".contains(*c))?;
        self.0 = &self.0[1..];
        let mut units: Vec<u16> = Vec::new();
        loop {
            match self.character()? {
                end if end == quote => return Some(String::from_utf16_lossy(&units)),
                '$' if quote == '`' && self.0.starts_with('{') => return None,
                '\n' if quote != '`' => return None,
                '\\' => self.escape(&mut units)?,
                plain => units.extend(plain.encode_utf16(&mut [0; 2]).iter()),
            }
        }
    }

    fn escape(&mut self, units: &mut Vec<u16>) -> Option<()> {
        let code = match self.character()? {
            '\n' => return Some(()),
            'u' if self.0.starts_with('{') => {
                let (digits, rest) = self.0[1..].split_once('}')?;
                self.0 = rest;
                u32::from_str_radix(digits, 16).ok()?
            }
            letter @ ('u' | 'x') => {
                let (digits, rest) = self.0.split_at_checked(if letter == 'u' { 4 } else { 2 })?;
                self.0 = rest;
                u32::from_str_radix(digits, 16).ok()?
            }
            '0' => 0,
            // The control characters 8 to 13 have these letters, in this order.
            letter => "btnvfr".find(letter).map_or(letter.into(), |at| 8 + at as u32),
        };
        match u16::try_from(code) {
            Ok(unit) => units.push(unit),
            Err(_) => units.extend(char::from_u32(code)?.encode_utf16(&mut [0; 2]).iter()),
        }
        Some(())
    }

    /// The next character. CRLF is one line feed.
    fn character(&mut self) -> Option<char> {
        let mut rest = if self.0.starts_with("\r\n") { &self.0[1..] } else { self.0 }.chars();
        let next = rest.next()?;
        self.0 = rest.as_str();
        Some(next)
    }

    fn skip_gap(&mut self) {
        loop {
            self.0 = self.0.trim_start_matches(js::is_space);
            let end = match self.0.get(..2) {
                Some("//" | "#!") => "\n",
                Some("/*") => "*/",
                _ => return,
            };
            self.0 = self.0[2..].split_once(end).unwrap_or_default().1;
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn literals_are_read_as_javascript_reads_them() {
        let text = r#"/* c */ { a: 'x\'\n\x41\u00e9\u{1F600}\ud83d\ude00', "b": [1, -2.5, true,], // c
                      c: `two
lines`, } more"#;
        let wanted = json!({"a": "x'\nAé😀😀", "b": [1, -2.5, true], "c": "two\nlines"});
        assert_eq!(Script(text).literal(), Some(wanted));
    }

    #[test]
    fn what_must_be_computed_is_no_literal() {
        let deep = "[".repeat(100_000);
        for text in ["{a: 'x' + 'y'}", "{a: `${1}`}", "{a: b}", "{...a}", "{a: 'x", "{a}", &deep] {
            assert_eq!(Script(text).literal(), None, "{text:.20}");
        }
    }
}
