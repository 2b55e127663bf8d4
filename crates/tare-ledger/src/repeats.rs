//! Which parts of their schemas a server's tools share. It is noted while the stream is read.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;

/// Anything shorter is the ordinary likeness of tools that do related things.
const SHORTEST_BYTES: usize = 200;

/// Finds the repeats as the tools go by, so that their text need not be kept.
#[derive(Default)]
pub struct Repeats {
    seen: HashSet<u64>,
    /// By server and tool, the share of its text that an earlier tool has too.
    pub shares: IndexMap<(String, String), f64>,
}

/// The names of a tool's parameters, as served.
#[derive(Deserialize)]
pub struct ServedParameters {
    #[serde(rename = "inputSchema")]
    schema: ServedSchema,
}

#[derive(Deserialize)]
struct ServedSchema {
    #[serde(default)]
    properties: IndexMap<String, serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
struct SentTool<'a> {
    #[serde(borrow)]
    input_schema: &'a RawValue,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SchemaParts<'a> {
    #[serde(borrow)]
    properties: IndexMap<String, &'a RawValue>,
    #[serde(borrow, rename = "$defs", alias = "definitions")]
    definitions: IndexMap<String, &'a RawValue>,
}

impl Repeats {
    /// Notes a tool that is sent as `text`.
    pub fn see(&mut self, server: &str, tool: &str, text: &str, served: Option<&ServedParameters>) {
        let Ok(SentTool { input_schema }) = serde_json::from_str(text) else { return };
        let SchemaParts { mut properties, definitions } =
            serde_json::from_str(input_schema.get()).unwrap_or_default();
        // A parameter that the client adds to every tool is not the server's to trim.
        properties
            .retain(|name, _| served.is_none_or(|tool| tool.schema.properties.contains_key(name)));
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let large = |part: &RawValue| {
            let part = part.get();
            (part.len() >= SHORTEST_BYTES).then(|| (hasher.hash_one((server, part)), part.len()))
        };
        let whole = large(input_schema);
        let parts = properties.values().chain(definitions.values()).filter_map(|part| large(part));
        let parts: Vec<(u64, usize)> = parts.collect();
        let is_repeat = |part: &&(u64, usize)| self.seen.contains(&part.0);
        let repeated = match whole.iter().find(is_repeat) {
            Some((_, length)) => *length,
            None => parts.iter().filter(is_repeat).map(|(_, length)| length).sum(),
        };
        self.seen.extend(whole.iter().chain(&parts).map(|(hash, _)| hash));
        if repeated > 0 {
            let share = repeated as f64 / text.len() as f64;
            self.shares.insert((server.to_owned(), tool.to_owned()), share);
        }
    }
}
