//! Which parts of their schemas a server's tools share. It is noted while the stream is read.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;
use tare_stream::Item;

/// Anything shorter is the ordinary likeness of tools that do related things.
const SHORTEST_BYTES: usize = 200;

/// Finds the repeats as the tools go by, so that their text need not be kept.
#[derive(Default)]
pub struct Repeats {
    /// The first tool that had each part.
    seen: HashMap<u64, String>,
    /// By server and tool, the parts that an earlier tool has too.
    pub found: IndexMap<(String, String), Vec<Repeat>>,
}

pub struct Repeat {
    /// `properties/NAME` or `$defs/NAME`; empty for the whole schema.
    pub path: String,
    /// Its share of the tool's text.
    pub share: f64,
    /// The first tool that has it.
    pub first: String,
}

/// A tool as it is served, or as it is sent.
#[derive(Deserialize)]
struct Tool<'a> {
    #[serde(borrow, alias = "inputSchema")]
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
    pub(crate) fn see(&mut self, server: &str, tool: &Item, text: &str) {
        let schema_of =
            |text| serde_json::from_str(text).ok().map(|it: Tool| it.input_schema.get());
        let parts_of = |schema| serde_json::from_str::<SchemaParts>(schema).ok();
        let Some(schema) = schema_of(text) else { return };
        let SchemaParts { mut properties, mut definitions } = parts_of(schema).unwrap_or_default();
        // A parameter that the client adds to every tool is not the server's to trim.
        let served = tool.definition.as_ref().and_then(|it| parts_of(schema_of(it.get())?));
        properties
            .retain(|name, _| served.as_ref().is_none_or(|it| it.properties.contains_key(name)));
        // Those are found and counted apart.
        definitions.retain(|name, _| {
            !tool.unused.iter().any(|it| it.split_once('/').is_some_and(|it| it.1 == name))
        });
        let tables = [("properties", &properties), ("$defs", &definitions)];
        let parts = tables.into_iter().flat_map(|(table, parts)| {
            parts.iter().map(move |(name, part)| (format!("{table}/{name}"), part.get()))
        });
        let whole = tool.unused.is_empty().then(|| (String::new(), schema));
        let mut found: Vec<Repeat> = Vec::new();
        for (path, part) in whole.into_iter().chain(parts).filter(|it| it.1.len() >= SHORTEST_BYTES)
        {
            let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((server, part));
            let first = self.seen.entry(hash).or_insert_with(|| tool.name.clone()).clone();
            if first != tool.name && found.first().is_none_or(|it| !it.path.is_empty()) {
                found.push(Repeat { path, share: part.len() as f64 / text.len() as f64, first });
            }
        }
        if !found.is_empty() {
            self.found.insert((server.to_owned(), tool.name.clone()), found);
        }
    }
}
