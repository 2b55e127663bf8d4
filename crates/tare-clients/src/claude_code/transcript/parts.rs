//! Puts each text that Claude Code sends down to its cause.

use std::sync::LazyLock;

use tare_request::Request;
use tare_setup::request::OwnParts;
use tare_setup::transcript::{Event, Json, Label, Part, Size};
use tare_stream::{Api, Cause, Scope};

use super::attachments;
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
pub fn speaker(entry: Json, text: &str, skill: Option<&str>) -> Label {
    let folder = text.strip_prefix("Base directory for this skill: ");
    let folder = folder.and_then(|it| it.lines().next()?.rsplit(['/', '\\']).next());
    // The client wrote it in the user's name.
    let is_meta = entry.get("isMeta").is_true();
    let starts = |starts: &[&str]| starts.iter().any(|it| text.starts_with(it));
    if entry.get("isCompactSummary").is_true() {
        Label::of(Cause::Summary)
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
        Label::of(Cause::Typed)
    }
}

/// Sends the blocks of a message or a result.
pub fn of_content(content: Json, label: &Label, take: &mut dyn FnMut(Event)) {
    for block in content.all() {
        take(Event::Sent(
            match (block.block_text(), block.text_of("type"), block.text_of("tool_name")) {
                (Some(text), ..) => label.clone().text(text),
                (_, Some("tool_reference"), Some(name)) => loads(name),
                (_, Some("image"), _) => label.clone().sized(Size::IMAGE),
                _ => label.clone().sized(Size::Unknown { likely: 3_000, most: 500_000 }),
            },
        ));
    }
}

fn loads(tool: &str) -> Part {
    loaded("tool", tool).sized(Size::Loads(tool.to_owned()))
}

fn loaded_up_front(tool: Json) -> Option<Part> {
    let name = tool.text_of("name").filter(|_| !tool.get("defer_loading").is_true())?;
    let cause = if name.starts_with("mcp__") { Cause::Added } else { Cause::Client };
    Some(sourced(Label::new(cause, "tool", name)).sized(Size::Tool(tool.source().into())))
}

fn prompt(system: Vec<String>) -> impl Iterator<Item = Part> {
    let items = OWN.cut(Request { system, ..Request::empty(Api::Anthropic) });
    items.into_iter().map(Part::of_item).map(|part| sourced(part.label).sized(part.size))
}

/// Sends the tools and the system prompt. `agent` is the name and the text of the user's subagent.
pub fn of_shape(shape: Json, agent: Option<(&str, &str)>, take: &mut dyn FnMut(Event)) {
    for tool in shape.get("tools").all().filter(|it| it.get("defer_loading").is_true()) {
        take(Event::Defined {
            name: tool.text_of("name").unwrap_or_default(),
            json: tool.source(),
        });
    }
    let mut parts = Vec::from_iter(shape.get("tools").all().filter_map(loaded_up_front));
    let texts = shape.get("system").all().filter_map(Json::block_text);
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
pub fn of_snapshot(snapshot: Json, take: &mut dyn FnMut(Event)) {
    let (system, Some(tools)) = attachments::snapshot(snapshot) else { return };
    let tools = tools.into_iter().filter_map(loaded_up_front);
    take(Event::Head { parts: tools.chain(prompt(system)).collect(), is_late: true });
}

/// Sends an attachment. `rendered` is what was sent for it, if this release records that.
pub fn of_attachment(attachment: Json, rendered: Option<Json>, take: &mut dyn FnMut(Event)) {
    let kind = attachment.text_of("type").unwrap_or_default();
    let mut parts = held_by(kind, attachment);
    let wording = match kind {
        _ if SHOWN.contains(&kind) => {
            let path = ["filename", "path"].iter().find_map(|key| attachment.text_of(key));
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
            let shown = if wording.cause == Cause::Loaded { attachment.source().len() } else { 0 };
            let (likely, most) = (shown as u64 / 4, LONGEST_WORDING + shown as u64);
            parts.push(wording.sized(Size::Unknown { likely, most }));
        }
        return parts.into_iter().for_each(send);
    };
    let (mut words, mut others) = (String::new(), 0);
    for block in rendered.all().flat_map(|it| it.get("content").all()) {
        match block.block_text() {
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
fn held_by(kind: &str, attachment: Json) -> Vec<Part> {
    let text = |value: Json| value.text().unwrap_or_default().trim().to_owned();
    let event = attachment.text_of("hookEvent").unwrap_or_default();
    match kind {
        "hook_success" if !["SessionStart", "UserPromptSubmit"].contains(&event) => Vec::new(),
        "hook_success" | "hook_additional_context" => {
            let texts = attachment.get("content").texts().filter(|it| !it.is_empty());
            texts.map(|it| Label::new(Cause::Added, "hook", event).text(it.trim())).collect()
        }
        "nested_memory" => {
            let label = loaded("memory", &text(attachment.get("path")));
            vec![label.text(text(attachment.get("content").get("content")))]
        }
        "invoked_skills" => {
            Vec::from_iter(attachment.get("skills").all().map(|skill| {
                // The note that ends a shortened skill is sent in other words.
                let body = text(skill.get("content"));
                loaded("skill", &text(skill.get("name")))
                    .text(body.split("\n\n[... ").next().unwrap_or(""))
            }))
        }
        "queued_command" => {
            let prompts =
                attachment.get("prompt").all().map(|it| it.block_text().unwrap_or_default().trim());
            prompts.map(|it| speaker(Json::default(), it, None).text(it)).collect()
        }
        _ => {
            let surfaced = Vec::from_iter(attachment.get("surfacedNames").texts());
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
                    _ => !attachment.get("builtInTypes").exists() && OWN.has(of, name),
                };
                label.cause = if is_own { Cause::Client } else { label.cause };
                sourced(label).sized(size)
            });
            items.chain(surfaced.iter().map(|name| loads(name))).collect()
        }
    }
}
