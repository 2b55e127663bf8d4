//! The hooks that add text to the request: those for SessionStart and UserPromptSubmit.
//!
//! `sources` finds where hooks are defined. Each becomes an item here, with a fingerprint of the
//! files that its command names. `launch` says how the client starts one, and `output` what it
//! sends of the result. `mods` is for plugins whose hooks run inside the client.

mod launch;
pub mod mods;
mod named_files;
pub mod output;
mod sources;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use regex::Regex;
use serde_json::Value;
use tare_setup::files::{fingerprint, members, strings, way_down};
use tare_setup::{Hook, HookPermit};
use tare_stream::{Item, js};

use self::sources::HookTable;
use super::config::ClaudeCode;

const SESSION_START: &str = "SessionStart";
const SUBAGENT_START: &str = "SubagentStart";
/// The events whose hooks add to the fixed load.
pub const EVENTS: [&str; 2] = [SESSION_START, "UserPromptSubmit"];
/// Each type of hook that can add text, and the key that it must have.
const TYPES: [(&str, &str); 3] = [("command", "command"), ("http", "url"), ("mcp_tool", "tool")];
/// The keys that decide what a hook prints.
const DEFINING_KEYS: [&str; 7] = ["type", "command", "args", "url", "server", "tool", "input"];

/// One hook as it is written.
struct Definition<'a> {
    event: &'static str,
    fields: &'a Value,
    source: &'a HookTable<'a>,
}

pub fn find(setup: &ClaudeCode, permit: Option<&HookPermit>) -> Vec<Hook> {
    let sources = sources::all(setup);
    let (mut hooks, mut seen, mut names) = (Vec::new(), HashSet::new(), HashMap::new());
    for definition in sources.iter().flat_map(|source| definitions(setup, source)) {
        if !definition.is_whole() {
            let note = format!(
                "a {} hook has an unknown `type` or lacks its `command`, so Claude Code skips it",
                definition.event
            );
            setup.cx.warn(setup.cx.file_warning(&definition.source.file.path, &note));
            continue;
        }
        // The client runs a hook once, however many files of settings have it.
        if !seen.insert(definition.identity()) {
            continue;
        }
        let mut item = definition.item(setup);
        let namesakes: &mut usize = names.entry(item.name.clone()).or_default();
        *namesakes += 1;
        if *namesakes > 1 {
            item.name += &format!(" #{namesakes}");
        }
        if let Some(why) = sources::why_off(setup, definition.source) {
            item.unseen_chars = None;
            item.exclude(why);
        }
        let permit = permit.filter(|_| !item.is_excluded());
        let launch = permit.and_then(|permit| launch::of(setup, &definition, &item.name, permit));
        let command = definition.command();
        let files = named_files::of_command(setup, definition.source, &command).into_keys();
        let command = definition.fields["statusMessage"].as_str().map_or(command, str::to_owned);
        hooks.push(Hook { item, files: files.collect(), command, launch });
    }
    hooks
}

/// The hooks of one source that can add text before a new session's first request. One that has
/// `if` never runs then, since that is a condition on a tool call.
fn definitions<'a>(
    setup: &'a ClaudeCode,
    source: &'a HookTable<'a>,
) -> impl Iterator<Item = Definition<'a>> {
    let (events, started) = match setup.subagent() {
        Some((subagent, _)) => (&[SUBAGENT_START][..], subagent.name.as_str()),
        None => (&EVENTS[..], "startup"),
    };
    events.iter().flat_map(move |&event| {
        let groups = source.events[event].as_array().into_iter().flatten();
        let groups =
            groups.filter(move |it| !event.ends_with("Start") || fits(&it["matcher"], started));
        let hooks = groups.filter_map(|group| group["hooks"].as_array()).flatten();
        let only_judges = |hook: &Value| hook["type"] == "prompt" || hook["type"] == "agent";
        let hooks = hooks.filter(move |hook| !only_judges(hook) && hook["if"].is_null());
        hooks.map(move |fields| Definition { event, fields, source })
    })
}

/// A matcher is a list of words or else a regular expression. One that we cannot read may fit.
fn fits(matcher: &Value, started: &str) -> bool {
    let is_plain = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "_-|, ".contains(c));
    match matcher.as_str() {
        None | Some("" | "*") => true,
        Some(list) if is_plain(list) => list.split(['|', ',']).any(|it| it.trim() == started),
        Some(pattern) => Regex::new(pattern).map_or(true, |pattern| pattern.is_match(started)),
    }
}

impl Definition<'_> {
    fn is_whole(&self) -> bool {
        TYPES.iter().any(|(kind, key)| self.fields["type"] == *kind && self.fields[key].is_string())
    }

    fn identity(&self) -> Vec<String> {
        let values = DEFINING_KEYS.iter().map(|key| self.fields[key].to_string());
        let plugin = self.source.file.plugin.clone().unwrap_or_default();
        values.chain([self.event.to_owned(), plugin]).collect()
    }

    fn command(&self) -> String {
        let words =
            self.fields["command"].as_str().into_iter().chain(strings(self.fields.get("args")));
        Vec::from_iter(words).join(" ")
    }

    fn item(&self, setup: &ClaudeCode) -> Item {
        let command = self.command();
        let named = named_files::of_command(setup, self.source, &command);
        let name = format!("{} {}", self.event, self.label(setup, &command, named.keys().next()));
        let texts = || named.values().chain([&command]);
        let shared = setup.settings.weakest_first().filter(|layer| layer.is_in_repository());
        let variables = shared.flat_map(|layer| members(&layer.value["env"]));
        let used = variables.filter(|(name, _)| texts().any(|text| text.contains(*name)));
        let parts = self.identity().into_iter().chain(named.values().cloned());
        Item {
            unseen_chars: Some(output::most_chars(self.event)),
            fingerprint: Some(fingerprint(parts.chain(used.map(|it| js::to_string(it.1))))),
            ..self.source.file.injected(&setup.cx, "hook", &name, String::new())
        }
    }

    /// Its script, or else its program. The rest of a command line may hold a secret.
    fn label(&self, setup: &ClaudeCode, command: &str, script: Option<&PathBuf>) -> String {
        let plugin = self.source.plugin;
        let script = script.map(|path| match plugin {
            Some(plugin) if path.starts_with(&plugin.root.path) => {
                way_down(&plugin.root.path, path)
            }
            _ => setup.cx.portable_name(path),
        });
        let program = || {
            let first = command.split_whitespace().next()?.trim_matches(['"', '\'']);
            let name = Some(first).filter(|word| !word.contains('='))?.rsplit('/').next()?;
            name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c)).then(|| name.to_owned())
        };
        let label = script.or_else(program).unwrap_or_else(|| js::to_string(&self.fields["type"]));
        plugin.map_or(label.clone(), |plugin| format!("{}:{label}", plugin.name))
    }
}
