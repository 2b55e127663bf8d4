//! What must stay although nothing may have called it: whatever a text names, and plugins that work
//! unasked.
//!
//! Instruction files always stay, and so do skills, since a hidden one can still be typed. An agent
//! or a plugin may go, so its needs are marked as its own, with `by`. `tare-plan` follows them.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use indexmap::IndexMap;
use serde_json::Value;
use tare_setup::Evidence;
use tare_setup::files::places::{folder_of, is_there};
use tare_setup::files::values::string_or_strings;
use tare_stream::{Item, ItemKind, Need, Needed, Usage, word};

use crate::claude_code::config::ClaudeCode;
use crate::claude_code::listing::page::parse_page;
use crate::claude_code::plugins::Plugin;
use crate::claude_code::plugins::checks::Dependency;
use crate::claude_code::transcript;

/// The part of the client's prompt that explains its automatic memory.
const MEMORY_PROMPT: &str = "memory";

/// No more of one skill's further pages are read.
const MOST_PAGES: usize = 200;

/// What a plugin can have that works without a call: its key in the manifest, its usual file, and
/// its name in a sentence.
const WORKS_UNASKED: [(&str, &str, &str); 8] = [
    ("hooks", "hooks/hooks.json", "hooks"),
    ("lspServers", ".lsp.json", "a language server"),
    ("monitors", "monitors", "monitors"),
    ("outputStyles", "output-styles", "output styles"),
    ("settings", "settings.json", "settings"),
    ("themes", "themes", "themes"),
    ("workflows", "workflows", "workflows"),
    ("bin", "bin", "programs"),
];

struct NeedFinder<'a> {
    setup: &'a ClaudeCode,
    /// What a text can name, by each word that does.
    by_name: HashMap<String, Vec<Named<'a>>>,
    /// The plugin or agent whose text is being read, if that may go.
    by: Option<String>,
    /// The first reason for each need, by whose need it is and what is needed.
    found: IndexMap<(Option<String>, Needed, String), String>,
}

#[derive(Clone, Copy)]
struct Named<'a> {
    of: Needed,
    /// As a `need` record has it.
    name: &'a str,
    plugin: Option<&'a str>,
}

fn by_name<'a>(setup: &'a ClaudeCode, items: &'a [Item]) -> HashMap<String, Vec<Named<'a>>> {
    let mut all: HashMap<String, Vec<Named>> = HashMap::new();
    let mut add = |word: &str, of, name, plugin| {
        all.entry(word.to_owned()).or_default().push(Named { of, name, plugin });
    };
    for item in items {
        let Some(of) = Evidence::sort_of(item).filter(|of| *of != Needed::Prompt) else { continue };
        let name = item.sent_name.as_deref().unwrap_or(&item.name);
        for word in [&*item.name].into_iter().chain(item.name.rsplit_once(':').map(|it| it.1)) {
            add(word, of, name, item.plugin.as_deref());
        }
    }
    let offered = &setup.cx.offered;
    for (name, sent_name) in &offered.tool_names {
        add(name, Needed::Tool, sent_name, None);
    }
    // People write "Linear" for `plugin:kit:linear`, and "Drive" for `claude.ai Google Drive`.
    let connectors = BTreeSet::from_iter(items.iter().flat_map(|item| &item.server));
    for server in offered.servers.keys().chain(connectors) {
        let mut parts = server.rsplit([':', ' ', '/', '.']);
        let last = parts.next().unwrap_or_default().to_lowercase();
        let last = last
            .strip_prefix("claude_ai_")
            .map_or(&*last, |it| it.rsplit('_').next().unwrap_or(it));
        let plain = last.split(['-', '_']).filter(|part| !["mcp", "server"].contains(part));
        for word in BTreeSet::from([last.to_owned(), Vec::from_iter(plain).join("-")]) {
            add(&word, Needed::Server, server, None);
        }
    }
    all
}

/// `kept` is what the user asked to keep, whose needs count too.
pub fn find(setup: &ClaudeCode, items: &[Item], usage: &[Usage], kept: &[Need]) -> Vec<Need> {
    let mut finder =
        NeedFinder { setup, by_name: by_name(setup, items), by: None, found: IndexMap::new() };
    setup.plugins().iter().for_each(|plugin| finder.of_plugin(plugin));
    for layer in setup.settings.weakest_first() {
        finder.of_settings(&layer.value);
    }
    finder.of_memory();
    finder.of_aliases(items, &Evidence::new(usage, kept));
    for item in items {
        finder.by = match item.kind {
            ItemKind::Agent => Some(format!("agent {}", item.name)),
            ItemKind::Skill => item.plugin.clone(),
            _ => None,
        };
        match item.kind {
            ItemKind::Agent | ItemKind::Skill => finder.of_file(item),
            ItemKind::Memory | ItemKind::Injected => {
                item.text.values().for_each(|it| finder.of_text(item, it))
            }
            _ => {}
        }
    }
    let client = setup.cx.client.id;
    let need = |((by, of, name), why)| Need { client: client.to_owned(), of, name, why, by };
    finder.found.into_iter().map(need).collect()
}

impl NeedFinder<'_> {
    fn need(&mut self, of: Needed, name: &str, why: impl FnOnce() -> String) {
        self.found.entry((self.by.clone(), of, name.to_owned())).or_insert_with(why);
    }

    fn of_plugin(&mut self, plugin: &Plugin) {
        let path = |file: &str| plugin.root.path.join(file);
        let has = |(key, file, _): &&(&str, &str, &str)| {
            plugin.declared(key).next().is_some() || is_there(&path(file))
        };
        if let Some((.., what)) = WORKS_UNASKED.iter().find(has) {
            self.need(Needed::Plugin, &plugin.id, || format!("it has {what}"));
        }
        for file in ["settings.json", "hooks/hooks.json"] {
            if let Some(json) = plugin.root.reach.json(&path(file)).quietly() {
                self.of_settings(&json.object.into());
            }
        }
        plugin.declared("settings").for_each(|settings| self.of_settings(settings));
        let entries = plugin.declared("dependencies").filter_map(Value::as_array).flatten();
        for dependency in entries.filter_map(|entry| Dependency::read(plugin, entry)) {
            let why = format!("the plugin {} depends on it", plugin.id);
            self.found.insert((Some(plugin.id.clone()), Needed::Plugin, dependency.id), why);
        }
    }

    fn of_settings(&mut self, settings: &Value) {
        if let Some(agent) = settings["agent"].as_str() {
            self.need(Needed::Agent, agent, || "it is the main agent".to_owned());
        }
        if settings["ultracode"] == true {
            self.need(Needed::Tool, "Workflow", || "the setting ultracode needs it".to_owned());
        }
        let events = settings["hooks"].as_object().into_iter().flat_map(|events| events.values());
        let groups = events.filter_map(Value::as_array).flatten();
        for hook in groups.filter_map(|group| group["hooks"].as_array()).flatten() {
            if let Some(server) = hook["server"].as_str() {
                self.need(Needed::Server, server, || "a hook calls it".to_owned());
            }
        }
    }

    /// The automatic memory is in use if the client has ever saved one, in any project.
    fn of_memory(&mut self) {
        let cx = &self.setup.cx;
        let children = |folder: &Path| cx.own_files().children_quietly(folder);
        let mut projects = transcript::folders(cx).into_iter().flat_map(|folder| children(&folder));
        if self.setup.setting("/autoMemoryDirectory").is_some()
            || projects.any(|project| !children(&project.join("memory")).is_empty())
        {
            self.need(Needed::Prompt, MEMORY_PROMPT, || "memories have been saved".to_owned());
        }
    }

    /// A skill may have been called by the name in its front matter, which the listing shows as
    /// `- FOLDER (NAME): …`.
    fn of_aliases(&mut self, items: &[Item], evidence: &Evidence) {
        for item in items.iter().filter(|item| item.kind == ItemKind::Skill) {
            let head = format!("- {} (", item.name);
            let rest = item.text.get("upfront").and_then(|text| text.strip_prefix(&head));
            let Some((alias, _)) = rest.and_then(|rest| rest.split_once(')')) else { continue };
            if evidence.wants(&Item::new(ItemKind::Skill, &item.client, alias)) {
                self.need(Needed::Skill, &item.name, || format!("it is called as {alias}"));
            }
        }
    }

    fn of_file(&mut self, item: &Item) {
        // The listing has read this file already, so it lies within reach.
        let Some(path) = item.path.as_deref().map(Path::new) else { return };
        let Some(file) = self.setup.cx.own_files().text(path).quietly() else { return };
        let place = self.setup.in_project(&self.setup.cx.project, "").at(path.to_owned());
        let fields = parse_page(self.setup, place, &file.text).fields;
        let why = || format!("the {} {} names it", word(&item.kind), item.name);
        for (key, of) in [
            ("skills", Needed::Skill),
            ("agent", Needed::Agent),
            ("mcpServers", Needed::Server),
            ("tools", Needed::Tool),
            ("allowed-tools", Needed::Tool),
        ] {
            for name in string_or_strings(&fields[key]).flat_map(|list| list.split([',', ' '])) {
                let name = name.trim();
                let is_known = of == Needed::Server || self.by_name.contains_key(name);
                if is_known && !name.is_empty() {
                    self.need(of, name, why);
                }
            }
        }
        if !fields["memory"].is_null() {
            self.need(Needed::Prompt, MEMORY_PROMPT, why);
        }
        self.of_text(item, &file.text);
        // A skill's folder holds the further pages that it sends the model to.
        if path.ends_with("SKILL.md") {
            let (cx, files) = (&self.setup.cx, self.setup.cx.own_files());
            let (pages, _) = cx.catching_warnings(|| files.files_below(cx, folder_of(path), ".md"));
            for page in pages.iter().filter(|page| *page != path).take(MOST_PAGES) {
                files.text(page).quietly().into_iter().for_each(|it| self.of_text(item, &it.text));
            }
        }
    }

    /// Adds what a text of `item` names.
    fn of_text(&mut self, item: &Item, text: &str) {
        let why = || format!("the {} {} names it", word(&item.kind), item.name);
        // Instructions are about everything, so there an agent's name may be a mere word too.
        let is_about_work = item.kind != ItemKind::Memory;
        // Other plugins may have something of its name, which it does not thereby mention.
        let own_name = item.name.rsplit(':').next();
        for (name, is_marked) in words(text) {
            match name.strip_prefix("mcp__").map(|rest| rest.split_once("__")) {
                Some(Some(_)) => self.need(Needed::Tool, name, why),
                Some(None) => self.need(Needed::Tool, &format!("{name}__*"), why),
                None => {}
            }
            let named = |word: &str| self.by_name.get(word).into_iter().flatten().copied();
            let servers =
                Vec::from_iter(named(&name.to_lowercase()).filter(|it| it.of == Needed::Server));
            let mut others = Vec::from_iter(named(name).filter(|it| it.of != Needed::Server));
            others.retain(|other| {
                Some(name) != own_name || Some(other.of) != Evidence::sort_of(item)
            });
            // Within a plugin, a bare name is that plugin's if it has one.
            let is_sibling =
                |it: &Named| it.plugin.is_some() && it.plugin == item.plugin.as_deref();
            if others.iter().any(is_sibling) {
                others.retain(|other| other.plugin.is_none() || is_sibling(other));
            }
            // Skills and tools have names such as `run` and `Workflow`, which prose has too.
            let is_prose = name.chars().skip(1).all(|letter| letter.is_lowercase());
            others.retain(|it| it.of == Needed::Agent && is_about_work || is_marked || !is_prose);
            servers.iter().chain(&others).for_each(|other| self.need(other.of, other.name, why));
        }
    }
}

/// The words of a text, each with whether it is set apart as a name: after a slash or a quote, or
/// beside the word "skill", "tool" or "agent".
fn words(text: &str) -> Vec<(&str, bool)> {
    let is_part = |letter: char| letter.is_alphanumeric() || "_-:*".contains(letter);
    let mut words: Vec<(&str, bool)> = Vec::new();
    let mut is_quoted = false;
    for piece in text.split_inclusive(|letter| !is_part(letter)) {
        let whole = piece.trim_end_matches(|letter| !is_part(letter));
        let word = whole.trim_start_matches(['*', '_']).trim_end_matches(':');
        let word = if word.ends_with("_*") { word } else { word.trim_end_matches(['*', '_', ':']) };
        if !word.is_empty() {
            words.push((word, is_quoted || whole.starts_with('*')));
        }
        is_quoted = piece.ends_with(['/', '`', '"', '\'', '(']);
    }
    let is_label =
        |word: &str| ["skill", "tool", "agent"].iter().any(|it| word.eq_ignore_ascii_case(it));
    for at in 1..words.len() {
        words[at].1 |= is_label(words[at - 1].0);
        words[at - 1].1 |= is_label(words[at].0);
    }
    words
}
