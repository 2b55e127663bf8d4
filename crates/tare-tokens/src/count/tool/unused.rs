//! Definitions in a tool's schema that nothing refers to, and what they cost.

use serde_json::{Map, Value};
use tare_stream::js;

use super::{SCHEMA_FIELDS, ShownTool};
use crate::models::Scale;
use crate::{Counter, Tally};

const TABLES: [&str; 2] = ["$defs", "definitions"];

impl Counter {
    /// Counts the tool that is sent as `text` again without its unused definitions. `tally`, which
    /// has its counts in full, gains their paths and the difference.
    pub fn add_unused(&mut self, tally: &mut Tally, text: &str, scale: Scale) {
        let Some((paths, less)) = without_unused(text) else { return };
        let (Some(tool), mut counts) = (ShownTool::parse(&less), Tally::default()) else {
            return;
        };
        self.add_tool(&mut counts, &less, &tool, scale);
        for unit in self.units(scale) {
            let [full, less] = [&*tally, &counts].map(|it| it.tokens["upfront"][unit.name()]);
            tally.set_split("unused", unit, full.saturating_sub(less));
        }
        tally.unused = paths;
    }
}

/// The paths of a tool's unused definitions, and its text without them, if it has any.
fn without_unused(text: &str) -> Option<(Vec<String>, String)> {
    TABLES.iter().find(|table| text.contains(**table))?;
    let mut sent = js::parse(text).ok()?;
    let tool = if sent["function"].is_object() { &mut sent["function"] } else { &mut sent };
    let field = SCHEMA_FIELDS.into_iter().find(|field| tool[field].is_object())?;
    let schema = tool[field].as_object_mut()?;
    let paths = remove_unused(schema)?;
    (!paths.is_empty()).then(|| (paths, js::stringify(&sent)))
}

/// `None` if the schema has a reference that is no plain path, which could lead anywhere.
fn remove_unused(schema: &mut Map<String, Value>) -> Option<Vec<String>> {
    let outside = schema.iter().filter(|(key, _)| !TABLES.contains(&key.as_str()));
    let mut unread = Vec::from_iter(outside.map(|(key, value)| (key.as_str(), value)));
    let mut used = std::collections::HashSet::new();
    while let Some((key, value)) = unread.pop() {
        match (key, value) {
            ("$ref" | "$dynamicRef", Value::String(target)) if target != "#" => {
                let path = target.strip_prefix("#/").filter(|path| !path.contains('%'))?;
                let mut steps = path.split('/').map(|it| it.replace("~1", "/").replace("~0", "~"));
                let (table, name) = (steps.next()?, steps.next()?);
                let definition = schema.get(&table).and_then(|table| table.get(&name));
                if used.insert((table, name)) {
                    unread.extend(definition.map(|definition| ("", definition)));
                }
            }
            (_, Value::Object(members)) => {
                unread.extend(members.iter().map(|(key, it)| (&**key, it)))
            }
            (_, Value::Array(entries)) => unread.extend(entries.iter().map(|entry| ("", entry))),
            _ => {}
        }
    }
    let mut paths = Vec::new();
    for table in TABLES {
        let Some(Value::Object(definitions)) = schema.get_mut(table) else { continue };
        let known = paths.len();
        definitions.retain(|name, _| {
            let is_used = used.contains(&(table.to_owned(), name.clone()));
            paths.extend((!is_used).then(|| format!("{table}/{name}")));
            is_used
        });
        if definitions.is_empty() && paths.len() > known {
            schema.shift_remove(table);
        }
    }
    Some(paths)
}
