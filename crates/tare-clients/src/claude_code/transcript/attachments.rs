//! The lines of a transcript that hold the user's items one by one.

use std::io;

use indexmap::IndexMap;
use serde_json::Value;
use tare_request::{HookRun, Request, one_or_many};
use tare_setup::files::values::string_or_strings;
use tare_setup::transcript::Lines;
use tare_stream::{Item, ItemKind, Load, Scope, Status};

use crate::claude_code::hooks::EVENTS;
use crate::claude_code::request::lists::entry_name;
use crate::claude_code::request::notes::{STYLE, hook_name};

/// Each prompt runs its hooks again. No set-up has more than this many, so the rest are repeats.
const MOST_HOOKS: usize = 100;
/// The key of each list of servers that had not connected.
const ABSENT: [(&str, Status); 3] = [
    ("pendingMcpServers", Status::Incomplete),
    ("needsAuthMcpServers", Status::AuthRequired),
    ("failedMcpServers", Status::Failed),
];

/// The types of the attachments that hold the fixed load.
const FIXED: [&str; 6] = [
    "deferred_tools_delta",
    "agent_listing_delta",
    "mcp_instructions_delta",
    "skill_listing",
    "instructions",
    "output_style_instructions",
];

/// Whether an attachment of this type is worth reading for a request's items.
pub fn holds_items(kind: &str, hook_event: Option<&str>) -> bool {
    let is_hook = ["hook_success", "hook_additional_context"].contains(&kind);
    FIXED.contains(&kind) || is_hook && hook_event.is_some_and(|it| EVENTS.contains(&it))
}

/// What a series of attachments holds.
#[derive(Default)]
pub struct Attachments {
    /// A file's name is its path, and a tool's is the one that is sent.
    pub items: IndexMap<(ItemKind, String), Item>,
    pub absent_servers: Option<Vec<(String, Status)>>,
    /// The first run of each hook.
    pub hooks: Vec<HookRun>,
    /// By event, the hooks whose text has been taken.
    heard: IndexMap<String, Vec<String>>,
}

impl Attachments {
    pub fn read(lines: &mut Lines, places: impl Iterator<Item = u64>) -> io::Result<Self> {
        let mut all = Self::default();
        for at in places {
            let attachment = &lines.value_at(at)?["attachment"];
            all.items
                .extend(items(attachment).into_iter().map(|it| ((it.kind, it.name.clone()), it)));
            all.note_servers(attachment);
            all.add_hook(attachment);
        }
        Ok(all)
    }

    /// Whether the request's messages show an item of each kind that the attachments hold.
    pub fn are_in(&self, request: &Request) -> bool {
        let latest: IndexMap<_, _> = self.items.values().map(|item| (item.kind, item)).collect();
        let mut texts = latest.values().flat_map(|item| item.text.values());
        texts.all(|text| {
            request.messages.iter().flat_map(|it| &it.blocks).any(|it| it.has_text(text))
        })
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
        self.absent_servers = Some(ABSENT.iter().flat_map(of_list).collect());
    }

    /// A hook is known by its command, so that only the first of its runs is kept.
    fn add_hook(&mut self, attachment: &Value) {
        let Some(event) = attachment["hookEvent"].as_str() else { return };
        if let Some(command) = attachment["command"].as_str()
            && self.hooks.len() < MOST_HOOKS
            && !self.hooks.iter().any(|it| it.event == event && it.command == command)
        {
            let stdout = attachment["stdout"].as_str().unwrap_or_default().to_owned();
            self.hooks.push(HookRun { event: event.into(), command: command.into(), stdout });
        }
        let what =
            if attachment["type"] == "hook_success" { "success" } else { "additional context" };
        let heading = format!("{} hook {what}: ", attachment["hookName"].as_str().unwrap_or(event));
        for (place, text) in string_or_strings(&attachment["content"]).enumerate() {
            let hook = format!("{} {place}", attachment["command"]);
            let heard = self.heard.entry(event.to_owned()).or_default();
            if !text.is_empty() && heard.len() < MOST_HOOKS && !heard.contains(&hook) {
                heard.push(hook);
                let name = hook_name(event, heard.len());
                let heading = if place == 0 { &*heading } else { "" };
                let item = item(ItemKind::Injected, "hook", &name, &format!("{heading}{text}"));
                self.items.insert((item.kind, name), item);
            }
        }
    }
}

fn item(kind: ItemKind, of: &str, name: &str, text: &str) -> Item {
    let of = (!of.is_empty()).then(|| of.into());
    let mut item = Item { of, ..Item::new(kind, "", name) };
    if kind == ItemKind::Tool {
        item.set_deferred(text);
        item.load = Some(Load::Deferred);
    } else {
        item.set_upfront(text);
    }
    item
}

/// The items in one attachment, apart from hooks, in the order in which they are sent.
pub fn items(attachment: &Value) -> Vec<Item> {
    let pairs = |names, texts| {
        string_or_strings(&attachment[names]).zip(string_or_strings(&attachment[texts]))
    };
    let lines = |names, texts, kind| {
        let entry = |(name, text): (&str, &str)| item(kind, "", name, text.trim_end_matches('\n'));
        Vec::from_iter(pairs(names, texts).map(entry))
    };
    match attachment["type"].as_str().unwrap_or_default() {
        "deferred_tools_delta" => lines("addedNames", "addedLines", ItemKind::Tool),
        "mcp_instructions_delta" => lines("addedNames", "addedBlocks", ItemKind::Instructions),
        "agent_listing_delta" => {
            Vec::from_iter(pairs("addedTypes", "addedLines").map(|(name, line)| {
                match string_or_strings(&attachment["builtInTypes"]).any(|it| it == name) {
                    true => item(ItemKind::Builtin, "agent", name, line),
                    false => item(ItemKind::Agent, "", name, line),
                }
            }))
        }
        "skill_listing" => skills(attachment),
        "instructions" => {
            Vec::from_iter(one_or_many(&attachment["files"]).iter().filter_map(|file| {
                let scope = match file["type"].as_str() {
                    Some("User") => Scope::User,
                    Some("Project") => Scope::Project,
                    Some("Managed") => Scope::Managed,
                    _ => Scope::Local,
                };
                let item =
                    item(ItemKind::Memory, "", file["path"].as_str()?, file["content"].as_str()?);
                Some(Item { scope: Some(scope), ..item })
            }))
        }
        "output_style_instructions" => {
            let style =
                attachment["style"]["name"].as_str().zip(attachment["style"]["prompt"].as_str());
            let sent = |(name, text)| {
                item(ItemKind::Injected, "style", name, &format!("{STYLE}{name}\n{text}"))
            };
            Vec::from_iter(style.map(sent))
        }
        _ => Vec::new(),
    }
}

/// The listing is one text, and the names show where each of its entries starts.
fn skills(attachment: &Value) -> Vec<Item> {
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
    let entries = starts.iter().zip(ends);
    entries
        .map(|((name, start), end)| item(ItemKind::Skill, "", name, &listing[*start..end]))
        .collect()
}

/// The system prompt in a snapshot, and its tools if it has them.
pub fn snapshot(snapshot: &Value) -> (Vec<String>, Option<Vec<&Value>>) {
    let parts = string_or_strings(&snapshot["systemPrompt"]);
    let prompt = Vec::from_iter(parts.filter(|it| !it.starts_with("__SYSTEM_PROMPT"))).join("\n\n");
    let system = string_or_strings(&snapshot["cliPrefix"]).map(str::to_owned).chain([prompt]);
    let tools = snapshot["tools"].as_array();
    (
        system.collect(),
        tools.map(|all| all.iter().map(|it| it.get("schema").unwrap_or(it)).collect()),
    )
}
