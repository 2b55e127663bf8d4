//! Puts each text that Claude Code sends down to its cause.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tare_request::{Request, one_or_many};
use tare_setup::files::values::string_or_strings;
use tare_setup::request::OwnParts;
use tare_setup::transcript::loose::Loose;
use tare_setup::transcript::{Event, Label, Part, Size};
use tare_stream::{Api, Cause, Scope};

use super::attachments;
use super::line::{Block, Entry};
use crate::claude_code::CLAUDE_CODE;
use crate::claude_code::request::{is_of_account, unwrapped};
use crate::claude_code::servers::tools::server_part;

/// The client's words in a note whose text is not recorded come to no more than this.
const LONGEST_WORDING: u64 = 700;
/// The attachments that show the model a file, or something else that the user pointed at.
const SHOWN: [&str; 7] = [
    "file",
    "directory",
    "edited_text_file",
    "selected_lines_in_ide",
    "diagnostics",
    "mcp_resource",
    "plan_file_reference",
];

static OWN: LazyLock<OwnParts> = LazyLock::new(|| OwnParts::of(&CLAUDE_CODE));

pub fn result(tool: &str) -> Label {
    sourced(Label::new(Cause::Result, "", tool))
}

pub fn loaded(of: &str, name: &str) -> Label {
    sourced(Label::new(Cause::Loaded, of, name))
}

pub fn reminder(name: &str) -> Label {
    Label::new(Cause::Client, "reminder", name)
}

/// Adds the server, plugin and scope that a name shows. A server is spelt as in its tools' names.
fn sourced(mut label: Label) -> Label {
    let name = label.name.as_deref().unwrap_or_default();
    label.server = match label.of.as_deref() {
        Some("instructions") => Some(server_part(name)),
        Some("skill" | "agent") => {
            label.plugin = name.split_once(':').map(|(plugin, _)| plugin.to_owned());
            None
        }
        _ => name.strip_prefix("mcp__").and_then(|it| Some(it.split_once("__")?.0.to_owned())),
    };
    let in_plugin =
        label.server.as_ref().and_then(|it| it.strip_prefix("plugin_")?.split_once('_'));
    label.plugin = label.plugin.or(in_plugin.map(|(plugin, _)| plugin.to_owned()));
    label.scope = match label.server.as_deref().is_some_and(is_of_account) {
        true => Some(Scope::Account),
        false => label.plugin.as_ref().map(|_| Scope::Plugin).or(label.scope),
    };
    label
}

/// Whose a text in a message of the user's is. `skill` is one that was just called for.
pub fn speaker(entry: &Entry, text: &str, skill: Option<&str>) -> Label {
    let folder = text.strip_prefix("Base directory for this skill: ");
    let folder = folder.and_then(|it| it.lines().next()?.rsplit(['/', '\\']).next());
    let is_meta = entry.is_meta == Some(true);
    let starts = |starts: &[&str]| starts.iter().any(|it| text.starts_with(it));
    if entry.is_compact_summary == Some(true) {
        Label::new(Cause::Summary, "", "")
    } else if starts(&["<task-notification>"]) {
        result(if text.contains("<summary>Background command") { "Bash" } else { "Agent" })
    } else if starts(&["<bash-stdout>"]) {
        result("Bash")
    } else if starts(&["<command-", "<local-command-"]) {
        reminder("command")
    } else if starts(&["<fork-", "<system-reminder>", "[Request interrupted"]) {
        reminder("other")
    } else if let Some(name) = skill.or(folder).filter(|_| is_meta) {
        loaded("skill", name)
    } else if is_meta {
        reminder("other")
    } else {
        Label::new(Cause::Typed, "", "")
    }
}

/// Sends the blocks of a message or a result.
pub fn of_content(content: &Loose<Block>, label: &Label, take: &mut dyn FnMut(Event)) {
    for block in content.all() {
        let text = block.text().or_else(|| block.one()?.text.text());
        let kind = block.one().and_then(|it| it.kind.text());
        take(Event::Sent(match (text, kind, block.one().and_then(|it| it.name.text())) {
            (Some(text), ..) => label.clone().text(text),
            (_, Some("tool_reference"), Some(name)) => loads(name),
            (_, Some("image"), _) => label.clone().sized(Size::IMAGE),
            _ => label.clone().sized(Size::Unknown { likely: 3_000, most: 500_000 }),
        }));
    }
}

fn loads(tool: &str) -> Part {
    loaded("tool", tool).sized(Size::Loads(tool.to_owned()))
}

fn tool(name: &str, size: Size) -> Part {
    let cause = if name.starts_with("mcp__") { Cause::Added } else { Cause::Client };
    sourced(Label::new(cause, "tool", name)).sized(size)
}

fn prompt(system: Vec<String>) -> impl Iterator<Item = Part> {
    let items = OWN.cut(Request { system, ..Request::empty(Api::Anthropic) });
    items.into_iter().map(Part::of_item).map(|part| sourced(part.label).sized(part.size))
}

/// Sends the tools and the system prompt. `agent` is the name and the text of the user's subagent.
pub fn of_shape(json: &str, agent: Option<(&str, &str)>, take: &mut dyn FnMut(Event)) {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Shape<'a> {
        #[serde(borrow)]
        system: Loose<'a, Block<'a>>,
        tools: Vec<&'a RawValue>,
    }
    #[derive(Deserialize)]
    struct Tool {
        name: String,
        defer_loading: Option<bool>,
    }
    let Ok(shape) = serde_json::from_str::<Shape>(json) else { return };
    let mut parts = Vec::new();
    for json in shape.tools.iter().map(|it| it.get()) {
        match serde_json::from_str(json) {
            Ok(Tool { name, defer_loading: Some(true) }) => {
                take(Event::Defined { name: &name, json })
            }
            Ok(Tool { name, .. }) => parts.push(tool(&name, Size::Tool(json.to_owned()))),
            Err(_) => {}
        }
    }
    let texts = shape.system.all().iter().filter_map(|it| it.text().or(it.one()?.text.text()));
    let mut system = Vec::from_iter(texts.map(str::to_owned));
    if let Some((name, own)) = agent
        && let Some(text) = system.iter_mut().find(|text| text.contains(own))
    {
        *text = text.replacen(own, "", 1);
        parts.push(sourced(Label::new(Cause::Added, "agent", name)).text(own));
    }
    parts.extend(prompt(system));
    take(Event::Head { parts, is_late: false });
}

/// Releases without shapes record the tools and the prompt only after the first request.
pub fn of_snapshot(snapshot: &Value, take: &mut dyn FnMut(Event)) {
    let (system, Some(tools)) = attachments::snapshot(snapshot) else { return };
    let loaded = tools.iter().filter(|it| it["defer_loading"] != true);
    let tools =
        loaded.filter_map(|it| Some(tool(it["name"].as_str()?, Size::Tool(it.to_string()))));
    take(Event::Head { parts: tools.chain(prompt(system)).collect(), is_late: true });
}

/// Sends an attachment. `rendered` is what was sent for it, if this release records that.
pub fn of_attachment(
    attachment: &Value,
    rendered: Option<&Loose<Block>>,
    take: &mut dyn FnMut(Event),
) {
    let kind = attachment["type"].as_str().unwrap_or_default();
    let mut parts = held_by(kind, attachment);
    let wording = match kind {
        _ if SHOWN.contains(&kind) => {
            let path = ["filename", "path"].iter().find_map(|key| attachment[key].as_str());
            loaded("file", path.unwrap_or(kind))
        }
        "session_context" => Label::new(Cause::Client, "prompt", "git-status"),
        "environment" | "model" | "date" => Label::new(Cause::Client, "prompt", "environment"),
        _ if parts.is_empty() => reminder(kind),
        _ => Label::new(Cause::Client, "frame", kind),
    };
    let mut send = |part| take(Event::Sent(part));
    let Some(rendered) = rendered else {
        // Most hooks say nothing to the model.
        if !(parts.is_empty() && kind.starts_with("hook_")) {
            let shown =
                if wording.cause == Cause::Loaded { attachment.to_string().len() } else { 0 };
            let (likely, most) = (shown as u64 / 4, LONGEST_WORDING + shown as u64);
            parts.push(wording.sized(Size::Unknown { likely, most }));
        }
        return parts.into_iter().for_each(send);
    };
    let (mut words, mut others) = (String::new(), 0);
    for block in rendered.all().iter().filter_map(Loose::one).flat_map(|it| it.content.all()) {
        match block.text().or_else(|| block.one()?.text.text()) {
            Some(text) => words += unwrapped(text).unwrap_or(text),
            None => others += 1,
        }
    }
    (0..others).for_each(|_| send(wording.clone().sized(Size::IMAGE)));
    if words.is_empty() {
        return;
    }
    // Each item is taken out of what was sent, and what is left is the client's wording.
    let (mut left, mut rest) = (String::new(), &*words);
    for part in parts {
        let Size::Text(text) = &part.size else {
            send(part);
            continue;
        };
        if let Some((before, after)) = rest.split_once(&**text) {
            (left, rest) = (left + before, after);
            send(part);
        }
    }
    send(wording.text(left + rest));
}

/// The texts in an attachment that are not the client's wording, in the order of their sending.
fn held_by(kind: &str, attachment: &Value) -> Vec<Part> {
    let text = |value: &Value| value.as_str().unwrap_or_default().trim().to_owned();
    let event = attachment["hookEvent"].as_str().unwrap_or_default();
    match kind {
        "hook_success" if !["SessionStart", "UserPromptSubmit"].contains(&event) => Vec::new(),
        "hook_success" | "hook_additional_context" => {
            let texts = string_or_strings(&attachment["content"]).filter(|it| !it.is_empty());
            texts.map(|it| Label::new(Cause::Added, "hook", event).text(it.trim())).collect()
        }
        "nested_memory" => {
            let label = loaded("memory", &text(&attachment["path"]));
            vec![label.text(text(&attachment["content"]["content"]))]
        }
        "invoked_skills" => {
            Vec::from_iter(one_or_many(&attachment["skills"]).iter().map(|skill| {
                // The note that ends a shortened skill is sent in other words.
                let body = text(&skill["content"]);
                loaded("skill", &text(&skill["name"]))
                    .text(body.split("\n\n[... ").next().unwrap_or(""))
            }))
        }
        "queued_command" => {
            let prompts = one_or_many(&attachment["prompt"]).iter();
            let prompts = prompts.map(|it| text(it.get("text").unwrap_or(it)));
            prompts.map(|it| speaker(&Entry::default(), &it, None).text(it)).collect()
        }
        _ => {
            let surfaced = Vec::from_iter(string_or_strings(&attachment["surfacedNames"]));
            // The client's own skills end their list.
            let mut own_skills = false;
            let items = attachments::items(attachment).into_iter().map(Part::of_item);
            let items =
                items.filter(|it| !surfaced.contains(&it.label.name.as_deref().unwrap_or("")));
            let items = items.map(|Part { mut label, size }| {
                let [of, name] = [&label.of, &label.name].map(|it| it.as_deref().unwrap_or(""));
                own_skills |= of == "skill" && OWN.has(of, name);
                let is_own = match of {
                    "tool" => !name.starts_with("mcp__"),
                    "skill" => own_skills && !name.contains(':'),
                    _ => attachment.get("builtInTypes").is_none() && OWN.has(of, name),
                };
                label.cause = if is_own { Cause::Client } else { label.cause };
                sourced(label).sized(size)
            });
            items.chain(surfaced.iter().map(|name| loads(name))).collect()
        }
    }
}
