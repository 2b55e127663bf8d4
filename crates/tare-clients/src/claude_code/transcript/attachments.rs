//! The lines of a transcript that hold the user's items one by one.

use std::io;

use indexmap::IndexMap;
use tare_request::{HookRun, Request};
use tare_setup::transcript::{Json, Lines};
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

/// Whether an attachment is worth reading for a request's items.
pub fn holds_items(attachment: Json) -> bool {
    let (kind, hook_event) =
        (attachment.text_of("type").unwrap_or_default(), attachment.text_of("hookEvent"));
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
            let attachment = lines.json_at(at)?.get("attachment");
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
            let blocks = request.messages.iter().flat_map(|it| &it.blocks);
            blocks.flat_map(|block| block.texts()).any(|it| it.contains(text))
        })
    }

    fn note_servers(&mut self, attachment: Json) {
        if ABSENT.iter().all(|(key, _)| !attachment.get(key).exists()) {
            return;
        }
        let of_list = |(key, status): (&str, Status)| {
            let names = attachment.get(key).all().filter_map(|it| it.text().or(it.text_of("name")));
            names.map(move |name| (name.to_owned(), status))
        };
        self.absent_servers = Some(ABSENT.into_iter().flat_map(of_list).collect());
    }

    /// A hook is known by its command, so that only the first of its runs is kept.
    fn add_hook(&mut self, attachment: Json) {
        let Some(event) = attachment.text_of("hookEvent") else { return };
        if let Some(command) = attachment.text_of("command")
            && self.hooks.len() < MOST_HOOKS
            && !self.hooks.iter().any(|it| it.event == event && it.command == command)
        {
            let stdout = attachment.text_of("stdout").unwrap_or_default().to_owned();
            self.hooks.push(HookRun { event: event.into(), command: command.into(), stdout });
        }
        let what = if attachment.text_of("type") == Some("hook_success") {
            "success"
        } else {
            "additional context"
        };
        let heading = format!("{} hook {what}: ", attachment.text_of("hookName").unwrap_or(event));
        for (place, text) in attachment.get("content").texts().enumerate() {
            let hook = format!("{} {place}", attachment.get("command").source());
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
pub fn items(attachment: Json) -> Vec<Item> {
    let pairs = |names, texts| attachment.get(names).texts().zip(attachment.get(texts).texts());
    let lines = |names, texts, kind| {
        let entry = |(name, text): (&str, &str)| item(kind, "", name, text.trim_end_matches('\n'));
        Vec::from_iter(pairs(names, texts).map(entry))
    };
    match attachment.text_of("type").unwrap_or_default() {
        "deferred_tools_delta" => lines("addedNames", "addedLines", ItemKind::Tool),
        "mcp_instructions_delta" => lines("addedNames", "addedBlocks", ItemKind::Instructions),
        "agent_listing_delta" => {
            Vec::from_iter(pairs("addedTypes", "addedLines").map(|(name, line)| {
                match attachment.get("builtInTypes").texts().any(|it| it == name) {
                    true => item(ItemKind::Builtin, "agent", name, line),
                    false => item(ItemKind::Agent, "", name, line),
                }
            }))
        }
        "skill_listing" => skills(attachment),
        "instructions" => Vec::from_iter(attachment.get("files").all().filter_map(|file| {
            let scope = match file.text_of("type") {
                Some("User") => Scope::User,
                Some("Project") => Scope::Project,
                Some("Managed") => Scope::Managed,
                _ => Scope::Local,
            };
            let item = item(ItemKind::Memory, "", file.text_of("path")?, file.text_of("content")?);
            Some(Item { scope: Some(scope), ..item })
        })),
        "output_style_instructions" => {
            let style = attachment
                .get("style")
                .text_of("name")
                .zip(attachment.get("style").text_of("prompt"));
            let sent = |(name, text)| {
                item(ItemKind::Injected, "style", name, &format!("{STYLE}{name}\n{text}"))
            };
            Vec::from_iter(style.map(sent))
        }
        _ => Vec::new(),
    }
}

/// The listing is one text, and the names show where each of its entries starts.
fn skills(attachment: Json) -> Vec<Item> {
    let listing = attachment.text_of("content").unwrap_or_default();
    let mut names = attachment.get("names").texts().peekable();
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
pub fn snapshot(snapshot: Json<'_>) -> (Vec<String>, Option<Vec<Json<'_>>>) {
    let parts = snapshot.get("systemPrompt").texts();
    let prompt = Vec::from_iter(parts.filter(|it| !it.starts_with("__SYSTEM_PROMPT"))).join("\n\n");
    let system = snapshot.get("cliPrefix").texts().map(str::to_owned).chain([prompt]);
    let tools = snapshot.get("tools").all().map(|it| it.get("schema").object().unwrap_or(it));
    (system.collect(), snapshot.get("tools").is_list().then(|| tools.collect()))
}
