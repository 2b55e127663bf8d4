//! A server's tools as Codex CLI sends them: a namespace, described by the server's instructions.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};
use tare_setup::files::values::strings;
use tare_setup::servers::present::{instructions_item, tool_item};
use tare_setup::servers::tools::is_for_apps_only;
use tare_setup::{Context, Served, ServedTool, ServerEntry};
use tare_stream::Item;

use super::schema;
use super::table::{listed, rules};

pub struct Namespaces<'a> {
    pub cx: &'a Context,
    /// The size so far of the lines that deferred servers leave.
    pub summaries_bytes: &'a mut usize,
}

impl Namespaces<'_> {
    fn tool(&self, entry: &ServerEntry, tool: &ServedTool, name: &str) -> Item {
        let limit = entry.settings.get("tool_input_schema_max_bytes").and_then(Value::as_u64);
        let limit = limit.map_or(rules(self.cx).schema_bytes, |bytes| bytes as usize);
        let mut item = tool_item(self.cx, entry, tool, name, tool.description(), tool.schema());
        item.set_deferred("");
        match schema::as_sent(tool.schema(), limit) {
            Some((schema, cut)) => {
                // This client is not written in JavaScript, so keys and numbers keep their form.
                let sent = json!({"name": name, "description": tool.description(), "input_schema": schema});
                item.set_upfront(sent.to_string());
                if cut {
                    let message = format!(
                        "the schema of {} is over {limit} bytes, so Codex CLI strips its \
                         descriptions and then its detail; `tool_input_schema_max_bytes` moves the limit",
                        tool.name
                    );
                    self.cx.warn(self.cx.server_warning(&entry.name, &message));
                }
            }
            None => item.exclude("Codex CLI cannot read its schema"),
        }
        item
    }

    fn heading(&self, entry: &ServerEntry, space: &str, served: &Served) -> Item {
        let instructions = served.instructions.as_deref().unwrap_or_default().trim();
        let fallback = format!("Tools in the {space} namespace.");
        let description = if instructions.is_empty() { &fallback } else { instructions };
        let sent = json!({"name": space, "description": description});
        let mut item = instructions_item(self.cx, entry, &sent.to_string());
        item.set_deferred(match instructions.lines().next() {
            Some(line) => {
                format!("- {space}: {}", shortened(line.trim(), rules(self.cx).summary_chars))
            }
            None => format!("- {space}"),
        });
        item
    }

    /// Applies `omit_tools_from`, which takes a server off the ways that lead to its tools.
    fn expose(&mut self, entry: &ServerEntry, items: &mut [Item]) {
        let omits = |way| strings(entry.settings.get("omit_tools_from")).any(|one| one == way);
        let model = listed(self.cx, self.cx.model.as_deref());
        let code_mode = model.is_some_and(|model| model.code_mode);
        let scripted = code_mode && !omits("code_mode");
        let deferred = model.is_some() && !omits("deferred") && scripted == code_mode;
        for item in &mut *items {
            item.pinned = model.is_some() && !deferred;
            if !deferred && !scripted && omits("direct") {
                item.exclude("`omit_tools_from` leaves no way to call it");
            }
        }
        let Some(heading) = items.last().filter(|heading| !heading.is_excluded()) else { return };
        let (before, room) = (*self.summaries_bytes, rules(self.cx).summaries_bytes);
        if deferred {
            *self.summaries_bytes += heading.text["deferred"].len() + 1;
        } else if scripted {
            let message = "with this model its tools are sent as TypeScript declarations; they \
                           are counted as JSON, which is close and not exact";
            self.cx.warn(self.cx.server_warning(&entry.name, message));
        }
        if before <= room && *self.summaries_bytes > room {
            self.cx.warn(self.cx.warning(format!(
                "Codex CLI shortens the lines that deferred servers leave to {room} bytes in all; \
                 they are counted whole"
            )));
        }
    }

    pub fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        let identity = format!("{0}\0{0}\0", entry.name);
        let mut space = namespace(&entry.name);
        if entry.policy.shares_namespace {
            space += &hash(&identity);
        }
        let mut seen = HashSet::new();
        let mut why_dropped = |tool: &'_ ServedTool| match () {
            () if !seen.insert(tool.name.clone()) => {
                Some("an earlier tool has the same name".to_owned())
            }
            () if is_for_apps_only(&tool.value) => Some("it is visible only to an app".to_owned()),
            () => entry.policy.list_against(&tool.name).map(str::to_owned),
        };
        let tools: Vec<_> = served.tools.iter().map(|tool| (tool, why_dropped(tool))).collect();
        let mut users: HashMap<String, usize> = HashMap::new();
        for (tool, dropped) in &tools {
            *users.entry(identifier(&tool.name)).or_default() += usize::from(dropped.is_none());
        }

        let room = rules(self.cx).name_bytes.saturating_sub(space.len() + "__".len());
        let mut items = Vec::new();
        for (tool, dropped) in tools {
            let mut name = identifier(&tool.name);
            if users[&name] > 1 || name.len() > room {
                let hash = hash(&format!("{identity}\0{0}\0{0}", tool.name));
                name.truncate(room.saturating_sub(hash.len()));
                name += &hash;
            }
            let (mut item, warnings) = self.cx.catching_warnings(|| self.tool(entry, tool, &name));
            self.cx.warn_all(warnings.into_iter().filter(|_| dropped.is_none()));
            item.sent_name = Some(format!("{space}__{name}"));
            dropped.into_iter().for_each(|why| item.exclude(why));
            items.push(item);
        }
        let mut heading = self.heading(entry, &space, served);
        if items.iter().all(Item::is_excluded) {
            heading.exclude("no tool of the server is sent");
        }
        items.push(heading);
        self.expose(entry, &mut items);
        items
    }
}

/// The namespace of a server's tools.
pub fn namespace(server: &str) -> String {
    let name = identifier(server);
    format!("mcp__{}", name.strip_prefix("mcp__").unwrap_or(&name))
}

/// At most `chars` characters, the last three of which are dots if any were cut.
pub fn shortened(text: &str, chars: usize) -> String {
    if text.chars().count() <= chars {
        return text.to_owned();
    }
    text.chars().take(chars - 3).chain("...".chars()).collect()
}

fn identifier(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

fn hash(identity: &str) -> String {
    format!("_{:.12}", sha1_smol::Sha1::from(identity).digest().to_string())
}
