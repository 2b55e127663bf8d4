//! A server's tools as Copilot CLI sends them, and the heading that they get when it defers them.

use std::collections::HashMap;

use serde_json::{Value, json};
use tare_setup::files::settings::Settings;
use tare_setup::servers::present::{instructions_item, tool_item};
use tare_setup::servers::tools::{filled, shortened};
use tare_setup::{Context, Served, ServedTool, ServerEntry};
use tare_stream::Item;
use tare_tokens::models::Claude;

use super::{RELEASES, schema};

pub fn present(cx: &Context, _: &Settings, entry: &ServerEntry, served: &Served) -> Vec<Item> {
    let names = sent_names(cx, &entry.name, &served.tools);
    let prefix = format!("{}-", entry.name);
    let has_prefix = names.iter().flatten().all(|name| name.starts_with(&prefix));
    let mut items = Vec::new();
    for (tool, name) in served.tools.iter().zip(&names) {
        let mut item = declaration(cx, entry, tool, name.as_ref().unwrap_or(&tool.name));
        match name {
            Some(name) if has_prefix => item.set_deferred(format!("- {}", &name[prefix.len()..])),
            Some(name) => item.set_deferred(format!("- {name}")),
            None => item.exclude("another tool is sent under the same name"),
        }
        item.pinned = entry.policy.pinned == Some(true);
        entry.policy.apply_lists(&mut item);
        items.push(item);
    }

    // No instructions are sent while the tools are loaded.
    let mut heading = instructions_item(cx, entry, "");
    let tools = if has_prefix { format!("Tools prefixed with `{prefix}`") } else { "Tools".into() };
    heading.set_deferred(format!("{} MCP server{}. {tools}:", entry.name, summary(cx, served)));
    if items.iter().all(|tool| tool.pinned || tool.is_excluded()) {
        heading.exclude("Copilot CLI sends a server's instructions only over its deferred tools");
    }
    items.push(heading);
    items
}

fn declaration(cx: &Context, entry: &ServerEntry, tool: &ServedTool, name: &str) -> Item {
    let mut item = tool_item(cx, entry, tool, name, "", &Value::Null);
    // The client is not written in JavaScript, so numbers and the order of keys are not changed.
    let served: Value = serde_json::from_str(tool.definition.get()).unwrap_or_default();
    let is_claude = cx.model.as_deref().is_none_or(|model| Claude::named(model).is_some());
    let schema = schema::as_sent(&served["inputSchema"], is_claude);
    let sent = json!({"name": name, "description": tool.description(), "input_schema": schema});
    item.set_upfront(sent.to_string());
    item
}

/// The start of the first paragraph of the instructions, on one line.
fn summary(cx: &Context, served: &Served) -> String {
    let lines = served.instructions.as_deref().unwrap_or_default().trim().lines();
    let words = lines.take_while(|line| !line.trim().is_empty()).flat_map(str::split_whitespace);
    match Vec::from_iter(words).join(" ") {
        text if text.is_empty() => text,
        text => format!(" - {}", shortened(&text, RELEASES.here(cx).summary_chars, "...")),
    }
}

/// The name of each tool. Of tools whose whole names are equal, only the last in sorted order has
/// one. Names that become equal by being cut are numbered.
fn sent_names(cx: &Context, server: &str, tools: &[ServedTool]) -> Vec<Option<String>> {
    let whole = |at: usize| format!("{}-{}", identifier(server), identifier(&tools[at].name));
    let mut order = Vec::from_iter(0..tools.len());
    order.sort_by_key(|at| &tools[*at].name);
    let winners: HashMap<String, usize> = order.iter().map(|at| (whole(*at), *at)).collect();

    let most = RELEASES.here(cx).name_chars;
    let (mut names, mut uses) = (vec![None; tools.len()], HashMap::<String, usize>::new());
    for at in order.into_iter().filter(|at| winners[&whole(*at)] == *at) {
        let name = format!("{:.most$}", whole(at));
        let count = uses.entry(name.clone()).or_default();
        *count += 1;
        let number = if *count > 1 { count.to_string() } else { String::new() };
        names[at] = Some(format!("{name:.*}{number}", most - number.len()));
    }
    names
}

fn identifier(name: &str) -> String {
    let encoded = (!name.is_ascii()).then(|| idna::punycode::encode_str(name)).flatten();
    filled(&encoded.map_or(name.to_owned(), |encoded| format!("xn--{encoded}")), "_-", '-')
}
