//! The lines of a transcript that hold the user's items one by one.

use std::io;

use indexmap::IndexMap;
use serde_json::Value;
use tare_request::{Block, Request};
use tare_setup::files::values::string_or_strings;
use tare_stream::{Item, ItemKind, Load, Status};

use crate::claude_code::hooks::EVENTS;
use crate::claude_code::request::lists::entry_name;
use crate::claude_code::request::notes::{STYLE, hook_name};
use crate::claude_code::transcript::lines::Lines;

/// Each prompt runs its hooks again. No set-up has more than this many, so the rest are repeats.
const MOST_HOOKS: usize = 100;
/// The key of each list of servers that had not connected.
const ABSENT: [(&str, Status); 3] = [
    ("pendingMcpServers", Status::Incomplete),
    ("needsAuthMcpServers", Status::AuthRequired),
    ("failedMcpServers", Status::Failed),
];

/// Whether an attachment of this type is worth reading.
pub fn holds_items(kind: &str, hook_event: Option<&str>) -> bool {
    match kind {
        "hook_success" | "hook_additional_context" => {
            hook_event.is_some_and(|it| EVENTS.contains(&it))
        }
        "deferred_tools_delta"
        | "agent_listing_delta"
        | "mcp_instructions_delta"
        | "skill_listing"
        | "instructions"
        | "output_style_instructions"
        | "prompt_snapshot" => true,
        _ => false,
    }
}

#[derive(Default)]
pub struct Attachments {
    /// A file's name is its path, and a tool's is the one that is sent.
    pub items: Vec<Item>,
    pub absent_servers: Option<Vec<(String, Status)>>,
    /// The system prompt and the tools, from the latest snapshot that has them.
    pub system: Vec<String>,
    pub tools: Vec<Value>,
}

#[derive(Default)]
struct Gathering {
    items: IndexMap<(ItemKind, String), Item>,
    /// By event, the hooks that have been seen.
    hooks: IndexMap<String, Vec<String>>,
    rest: Attachments,
}

impl Attachments {
    pub fn read(lines: &mut Lines, places: impl Iterator<Item = u64>) -> io::Result<Self> {
        let mut gathering = Gathering::default();
        for at in places {
            gathering.add(&lines.value_at(at)?["attachment"]);
        }
        Ok(Self { items: gathering.items.into_values().collect(), ..gathering.rest })
    }

    /// Whether the request's messages show an item of each kind that the attachments hold.
    pub fn are_in(&self, request: &Request) -> bool {
        fn shows(blocks: &[Block], wanted: &str) -> bool {
            blocks.iter().any(|block| match block {
                Block::Text(text) => text.contains(wanted),
                Block::Result { blocks, .. } => shows(blocks, wanted),
                _ => false,
            })
        }
        let latest: IndexMap<_, _> = self.items.iter().map(|item| (item.kind, item)).collect();
        let mut texts = latest.values().flat_map(|item| item.text.values());
        texts.all(|text| request.messages.iter().any(|message| shows(&message.blocks, text)))
    }

    /// What a request holds and these attachments do not.
    pub fn missing(&self) -> Vec<&'static str> {
        let has_files = self.items.iter().any(|item| item.kind == ItemKind::Memory);
        let parts = [
            (self.system.is_empty(), "the system prompt"),
            (self.tools.is_empty(), "the definitions of the tools that were loaded"),
            (self.system.is_empty() && !has_files, "the instruction files"),
            (true, "the client's words around the user's items"),
        ];
        parts.into_iter().filter_map(|(is_missing, part)| is_missing.then_some(part)).collect()
    }
}

impl Gathering {
    fn add(&mut self, attachment: &Value) {
        let pairs = |names, texts| {
            string_or_strings(&attachment[names]).zip(string_or_strings(&attachment[texts]))
        };
        match attachment["type"].as_str().unwrap_or_default() {
            "deferred_tools_delta" => {
                for (name, line) in pairs("addedNames", "addedLines") {
                    let tool = self.item(ItemKind::Tool, name);
                    tool.set_deferred(line);
                    tool.load = Some(Load::Deferred);
                }
                self.note_servers(attachment);
            }
            "agent_listing_delta" => {
                for (name, line) in pairs("addedTypes", "addedLines") {
                    let agent = self.item(ItemKind::Agent, name);
                    agent.set_upfront(line);
                }
                for name in string_or_strings(&attachment["builtInTypes"]) {
                    let agent = self.item(ItemKind::Agent, name);
                    (agent.kind, agent.of) = (ItemKind::Builtin, Some("agent".to_owned()));
                }
            }
            "mcp_instructions_delta" => {
                pairs("addedNames", "addedBlocks").for_each(|(name, block)| {
                    self.item(ItemKind::Instructions, name)
                        .set_upfront(block.trim_end_matches('\n'));
                })
            }
            "skill_listing" => self.add_skills(attachment),
            "instructions" => {
                for file in attachment["files"].as_array().into_iter().flatten() {
                    if let Some((path, text)) = file["path"].as_str().zip(file["content"].as_str())
                    {
                        self.item(ItemKind::Memory, path).set_upfront(text);
                    }
                }
            }
            "output_style_instructions" => {
                let style = &attachment["style"];
                if let Some((name, text)) = style["name"].as_str().zip(style["prompt"].as_str()) {
                    self.injected("style", name, &format!("{STYLE}{name}\n{text}"));
                }
            }
            "prompt_snapshot" => self.add_snapshot(attachment),
            _ => self.add_hook(attachment),
        }
    }

    fn item(&mut self, kind: ItemKind, name: &str) -> &mut Item {
        self.items.entry((kind, name.to_owned())).or_insert_with(|| Item::new(kind, "", name))
    }

    fn injected(&mut self, of: &str, name: &str, text: &str) {
        let item = self.item(ItemKind::Injected, name);
        item.of = Some(of.to_owned());
        item.set_upfront(text);
    }

    fn note_servers(&mut self, attachment: &Value) {
        if ABSENT.iter().all(|(key, _)| attachment.get(key).is_none()) {
            return;
        }
        let of_list = |(key, status): &(&str, Status)| {
            let status = *status;
            let servers = attachment[key].as_array().into_iter().flatten();
            servers.filter_map(move |it| {
                Some((it.get("name").unwrap_or(it).as_str()?.to_owned(), status))
            })
        };
        self.rest.absent_servers = Some(ABSENT.iter().flat_map(of_list).collect());
    }

    /// The listing is one text, and the names show where each of its entries starts.
    fn add_skills(&mut self, attachment: &Value) {
        let listing = attachment["content"].as_str().unwrap_or_default();
        let mut names = string_or_strings(&attachment["names"]).peekable();
        let has_names = names.peek().is_some();
        let (mut starts, mut at) = (Vec::new(), 0);
        for line in listing.split('\n') {
            let named = entry_name(line);
            let is_next = |name: &&str| !has_names || names.next_if_eq(name).is_some();
            starts.extend(named.filter(is_next).map(|name| (name, at)));
            at += line.len() + 1;
        }
        let ends = starts.iter().skip(1).map(|(_, next)| next - 1).chain([listing.len()]);
        for ((name, start), end) in starts.iter().zip(ends) {
            self.item(ItemKind::Skill, name).set_upfront(&listing[*start..end]);
        }
    }

    fn add_snapshot(&mut self, snapshot: &Value) {
        let parts = string_or_strings(&snapshot["systemPrompt"])
            .filter(|it| !it.starts_with("__SYSTEM_PROMPT"));
        let prompt = parts.collect::<Vec<_>>().join("\n\n");
        self.rest.system =
            string_or_strings(&snapshot["cliPrefix"]).map(str::to_owned).chain([prompt]).collect();
        if let Some(tools) = snapshot["tools"].as_array() {
            self.rest.tools =
                tools.iter().map(|it| it.get("schema").unwrap_or(it).clone()).collect();
        }
    }

    /// A hook is known by its command, so that only the first of its runs is kept.
    fn add_hook(&mut self, attachment: &Value) {
        let event = attachment["hookEvent"].as_str().unwrap_or_default();
        let what =
            if attachment["type"] == "hook_success" { "success" } else { "additional context" };
        let heading = format!("{} hook {what}: ", attachment["hookName"].as_str().unwrap_or(event));
        for (place, text) in string_or_strings(&attachment["content"]).enumerate() {
            let hook = format!("{} {place}", attachment["command"]);
            let seen = self.hooks.entry(event.to_owned()).or_default();
            if !text.is_empty() && seen.len() < MOST_HOOKS && !seen.contains(&hook) {
                seen.push(hook);
                let name = hook_name(event, seen.len());
                let heading = if place == 0 { &*heading } else { "" };
                self.injected("hook", &name, &format!("{heading}{text}"));
            }
        }
    }
}
