//! Reads YAML into JSON values, as a JavaScript client does, within limits on size and depth.

use std::collections::HashMap;

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};
use serde_json::{Map, Value};
use tare_stream::js;

/// How many bytes anchors and aliases may copy. A few lines could otherwise stand for gigabytes.
const MAX_COPIED_BYTES: usize = 1 << 20;

/// Why a text gave no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// It does not parse.
    NotYaml,
    /// It may well be YAML, and a client may read it.
    OverLimit,
}

/// The first document of `text`.
pub fn parse(text: &str) -> Result<Value, Refusal> {
    let parser = Parser::new_from_str(text);
    let mut builder = Builder { parser, anchors: HashMap::new(), size: 0, copied: 0 };
    let mut document = None;
    loop {
        match builder.next()? {
            Event::StreamEnd => return Ok(document.unwrap_or_default()),
            Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd => {}
            event => _ = document.get_or_insert(builder.value(event, 0)?),
        }
    }
}

struct Builder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// Each anchored value, with its size.
    anchors: HashMap<usize, (Value, usize)>,
    /// Roughly how many bytes the values so far take.
    size: usize,
    copied: usize,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<Event<'a>, Refusal> {
        Ok(self.parser.next_event().and_then(Result::ok).ok_or(Refusal::NotYaml)?.0)
    }

    fn value(&mut self, event: Event<'a>, depth: usize) -> Result<Value, Refusal> {
        let size_before = self.size;
        self.size += size_of::<Value>();
        let (anchor, value) = match event {
            _ if depth > js::MAX_DEPTH => return Err(Refusal::OverLimit),
            Event::Alias(anchor) => {
                let size = self.anchors.get(&anchor).ok_or(Refusal::NotYaml)?.1;
                self.size += size;
                self.allow_copy(size)?;
                return Ok(self.anchors[&anchor].0.clone());
            }
            Event::Scalar(text, style, anchor, tag) => {
                self.size += text.len();
                let typed = style == ScalarStyle::Plain && tag.is_none();
                (
                    anchor,
                    typed.then(|| plain_scalar(&text)).flatten().unwrap_or_else(|| text.into()),
                )
            }
            Event::SequenceStart(anchor, _) => (anchor, self.sequence(depth)?),
            Event::MappingStart(anchor, _) => (anchor, self.mapping(depth)?),
            _ => return Err(Refusal::NotYaml),
        };
        if anchor != 0 {
            self.allow_copy(self.size - size_before)?;
            self.anchors.insert(anchor, (value.clone(), self.size - size_before));
        }
        Ok(value)
    }

    fn allow_copy(&mut self, size: usize) -> Result<(), Refusal> {
        self.copied += size;
        if self.copied <= MAX_COPIED_BYTES { Ok(()) } else { Err(Refusal::OverLimit) }
    }

    fn sequence(&mut self, depth: usize) -> Result<Value, Refusal> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(items.into()),
                event => items.push(self.value(event, depth + 1)?),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<Value, Refusal> {
        let mut members = Map::new();
        loop {
            let key = match self.next()? {
                Event::MappingEnd => return Ok(members.into()),
                event => js::to_string(&self.value(event, depth + 1)?),
            };
            let event = self.next()?;
            members.insert(key, self.value(event, depth + 1)?);
        }
    }
}

/// What an unquoted scalar is in YAML 1.2's core schema, if it is not a string.
fn plain_scalar(text: &str) -> Option<Value> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Value::Null),
        "true" | "True" | "TRUE" => Some(true.into()),
        "false" | "False" | "FALSE" => Some(false.into()),
        _ if text.starts_with("0x") => u64::from_str_radix(&text[2..], 16).ok().map(Value::from),
        _ if text.starts_with("0o") => u64::from_str_radix(&text[2..], 8).ok().map(Value::from),
        _ if !text.contains(|c: char| c.is_ascii_digit()) => None,
        _ => text
            .parse::<i64>()
            .map(Value::from)
            .or_else(|_| text.parse::<f64>().map(Value::from))
            .ok(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn scalars_are_typed_as_in_yaml_1_2() {
        let text = "a: yes\nb: true\nc: '1'\nd: 1.5\ne:\nf: &x [inf]\ng: *x\nb: 7";
        let typed =
            json!({"a": "yes", "b": 7, "c": "1", "d": 1.5, "e": null, "f": ["inf"], "g": ["inf"]});
        assert_eq!(parse(text), Ok(typed));
    }

    #[test]
    fn an_alias_bomb_and_deep_nesting_are_refused() {
        let level = |n: usize| format!("k{n}: &k{n} [{}]\n", format!("*k{},", n - 1).repeat(9));
        let bomb: String = (1..30).map(level).collect();
        assert_eq!(parse(&format!("k0: &k0 ha\n{bomb}")), Err(Refusal::OverLimit));
        assert_eq!(parse(&"- ".repeat(50_000)), Err(Refusal::OverLimit));
    }
}
