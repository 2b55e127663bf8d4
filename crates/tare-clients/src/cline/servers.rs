//! What Cline asks of a server's entry, whose file it checks as a whole, and how it sends tools.

use std::collections::HashSet;

use serde_json::Value;
use tare_setup::files::{is_list_of, is_table_of};
use tare_setup::servers::{Draft, Registry, exclude_instructions, instructions_item, tool_item};
use tare_setup::{Claim, Context, Dated, Served, ServerEntry, Servers, Version, posture};
use tare_stream::{Basis, Item, Mode, Posture, js};

use super::{Cline, DISABLED_TOOLS};

/// The longest name of a tool, release by release.
const NAME_CHARS: Dated<usize> = Dated(&[Claim(Version(3, 0, 76), 64, Basis::Observed)]);

/// A key, and whether a value is right for it.
type KeyCheck = (&'static str, fn(&Value) -> bool);

const COMMON: &[KeyCheck] = &[
    ("disabled", Value::is_boolean),
    ("metadata", Value::is_object),
    ("oauth", Value::is_object),
    ("oauthClient", Value::is_object),
];
const TYPES: &[KeyCheck] =
    &[("type", is_transport), ("transportType", |value| is_transport(value) || value == "http")];
/// In this and the next, the first key has to be there.
const PROGRAM: &[KeyCheck] = &[
    ("command", has_text),
    ("args", |value| is_list_of(value, Value::is_string)),
    ("cwd", has_text),
    ("env", |value| is_table_of(value, Value::is_string)),
];
const REMOTE: &[KeyCheck] = &[
    ("url", |value| value.as_str().is_some_and(|url| url.contains(':'))),
    ("headers", |value| is_table_of(value, Value::is_string)),
];

impl Servers for Cline {
    fn adapt(&self, draft: &mut Draft) {
        draft.disable_by("disabled", true);
        if let Some(Value::Object(transport)) = draft.take("transport") {
            transport.into_iter().for_each(|(key, value)| draft.set(&key, value));
        }
        if !draft.has("type") {
            draft.rename("transportType", "type");
        }
        if !draft.has("type") && !draft.has("command") && draft.settings["url"].is_string() {
            draft.set("type", "sse");
        }
    }

    /// A key that is wrong or missing. The transport may be described in the entry or in `transport`.
    fn spoiling_key(&self, entry: &Value) -> Option<&'static str> {
        let nested = &entry["transport"];
        let in_nested = match is_transport(&nested["type"]) {
            true => in_transport(nested, &nested["type"]),
            false => Some("transport"),
        };
        let kind = entry.get("type").unwrap_or(&entry["transportType"]);
        let in_flat = broken(entry, TYPES).or_else(|| in_transport(entry, kind));
        let in_both = if nested.is_null() { in_flat } else { in_flat.and(in_nested) };
        broken(entry, COMMON).or(in_both)
    }

    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        let (cx, server) = (&self.cx, &entry.name);
        let disabled: HashSet<&str> = self.settings.strings(DISABLED_TOOLS).collect();
        let mut items = served.tool_items(entry, |tool| {
            let name = sent_name(cx, server, &tool.name);
            let description = match js::trim(tool.description()) {
                "" => &format!("Execute MCP tool \"{}\" from server \"{server}\".", tool.name),
                description => description,
            };
            let mut schema = tool.schema().as_object().cloned().unwrap_or_default();
            schema.shift_remove("$schema");
            if !schema.contains_key("type") {
                schema.shift_insert(0, "type".to_owned(), "object".into());
            }
            let mut item = tool_item(cx, entry, tool, &name, description, &schema.into());
            item.exclude_if(disabled.contains(&*name), "`disabledTools` lists it");
            item
        });
        served.exclude_app_tools(&mut items);
        Registry::default().add(entry, &mut items);
        items.extend(served.instructions.iter().map(|text| instructions_item(cx, entry, text)));
        exclude_instructions(cx, &mut items);
        items
    }

    fn deferral(&self) -> Posture {
        let basis = NAME_CHARS.basis_here(&self.cx);
        posture(&self.cx, Mode::LoadsUpfront, basis, "Cline sends every tool in full")
    }
}

fn in_transport(fields: &Value, kind: &Value) -> Option<&'static str> {
    let [as_program, as_remote] = [PROGRAM, REMOTE].map(|rules| match fields.get(rules[0].0) {
        Some(_) => broken(fields, rules),
        None => Some(rules[0].0),
    });
    match kind.as_str() {
        Some("stdio") => as_program,
        Some(_) => as_remote,
        None if fields.get("url").is_some() => as_program.and(as_remote),
        None => as_program,
    }
}

fn broken(fields: &Value, rules: &[KeyCheck]) -> Option<&'static str> {
    let is_broken = |(key, fits): &&KeyCheck| fields.get(key).is_some_and(|value| !fits(value));
    rules.iter().find(is_broken).map(|(key, _)| *key)
}

fn is_transport(value: &Value) -> bool {
    matches!(value.as_str(), Some("stdio" | "sse" | "streamableHttp"))
}

fn has_text(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.is_empty())
}

/// A name that is too long, or has other characters than an API takes, ends in a hash.
fn sent_name(cx: &Context, server: &str, tool: &str) -> String {
    let (name, most) = (format!("{server}__{tool}"), *NAME_CHARS.here(cx));
    let is_odd = |c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c);
    if name.len() <= most && !name.contains(is_odd) {
        return name;
    }
    let letters = Vec::from_iter(name.chars());
    let runs = letters.chunk_by(|a, b| is_odd(*a) && is_odd(*b));
    let plain = runs.map(|run| if is_odd(run[0]) { '_' } else { run[0] });
    let hash = format!("_{:.8}", sha1_smol::Sha1::from(&name).digest().to_string());
    plain.take(most - hash.len()).chain(hash.chars()).collect()
}
