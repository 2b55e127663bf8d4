//! Claude Code's listing of agents.

use serde_json::Value;
use tare_setup::files::{Parsed, stem, string_or_strings};
use tare_setup::listing::{Names, Page};
use tare_stream::text::{Encoding, utf16_len};
use tare_stream::{Item, ItemKind, Trigger};

use super::page::{ContentFolder, read_page};
use crate::claude_code::config::ClaudeCode;
use crate::claude_code::releases::{
    CHECKS_AGENT_HOOKS, ESCAPES_INSTRUCTIONS, RANKS_AGENTS_BY_TRUST, SKIPS_NODE_MODULES,
};
use crate::claude_code::texts::escaped_but_for_examples;

const FOLDER: &str = "agents";

pub fn list(setup: &ClaudeCode) -> Vec<Item> {
    let mut items = Vec::from_iter(find(setup).into_iter().map(|(item, _)| item));
    for item in &mut items {
        setup.why_unlisted(&item.name).into_iter().for_each(|why| item.exclude(why));
    }
    items.sort_by(|a, b| a.name.cmp(&b.name));
    items
}

/// Each agent's file, the strongest first. Its item is excluded if the client does not load it.
pub fn find(setup: &ClaudeCode) -> Vec<(Item, Page)> {
    let by_trust = setup.rule(&RANKS_AGENTS_BY_TRUST) && setup.is_below_accepted(&setup.cx.project);
    let (near, far): (Vec<_>, Vec<_>) = ContentFolder::project(setup, FOLDER)
        .into_iter()
        .partition(|place| !by_trust || setup.is_below_accepted(&place.folder.path));
    let strongest_first = ContentFolder::managed(setup)
        .into_iter()
        .chain(near)
        .chain(ContentFolder::user(setup, FOLDER))
        .chain(far)
        .chain(setup.plugins().iter().map(ContentFolder::of_plugin));
    let (mut found, mut names) = (Vec::new(), Names::default());
    for place in strongest_first {
        let mut files = place.markdown_files_of(&setup.cx, FOLDER);
        // Outside a plugin, of two with one name the later path wins, compared as text.
        if place.plugin.is_none() {
            files.sort_by(|a, b| b.0.as_os_str().cmp(a.0.as_os_str()));
        }
        for (file, folders) in files {
            let Some(page) = read_page(setup, place.folder.at(file)) else { continue };
            let mut item = item(setup, &place, folders, &page);
            if !item.is_excluded() {
                names.admit(&setup.cx, &mut item);
            }
            found.push((item, page));
        }
    }
    found
}

fn item(setup: &ClaudeCode, place: &ContentFolder, folders: Vec<String>, page: &Page) -> Item {
    let is_vendored = folders.iter().any(|folder| folder == "node_modules");
    let name = page.text("name").unwrap_or_else(|| stem(&page.file.path).to_owned());
    let (name, description) = match place.plugin {
        Some(plugin) => {
            let keys = ["description", "when_to_use", "when-to-use"];
            let name = place.prefix() + &[folders, vec![name]].concat().join(":");
            let escapes = setup.rule(&ESCAPES_INSTRUCTIONS);
            let clean = |text: String| if escapes { escaped_but_for_examples(&text) } else { text };
            let description = keys.iter().find_map(|key| page.scalar(key)).map(clean);
            (name, Ok(description.unwrap_or_else(|| format!("Agent from {} plugin", plugin.name))))
        }
        None if is_vendored && setup.rule(&SKIPS_NODE_MODULES) => {
            (name, Err("it is below a node_modules folder"))
        }
        None => (name, own_description(setup, page)),
    };
    let mut item = page.file.item(&setup.cx, ItemKind::Agent, &name);
    match description {
        Ok(description) => {
            item.description_chars = Some(utf16_len(&description));
            item.set_on_use(Trigger::Call, page.body.trim());
            let tools = tools(setup, &page.fields);
            item.set_upfront(format!("- {name}: {description} (Tools: {tools})"));
        }
        Err(why) => item.exclude(why),
    }
    item
}

/// Outside a plugin the client fills in nothing, and skips a file that lacks anything.
fn own_description(setup: &ClaudeCode, page: &Page) -> Result<String, &'static str> {
    let has_bad_hooks = !page.fields["hooks"].is_null() && !page.fields["hooks"].is_object();
    match (page.parsed, page.field("name"), page.field("description")) {
        _ if page.encoding == Encoding::Utf16 => Err("the file is UTF-16; save it as UTF-8"),
        (Parsed::Absent, ..) => {
            Err("it has no front matter: the first line must be ---, and another must follow")
        }
        (Parsed::OverLimit, ..) => Err("its front matter was not read, so its cost is unknown"),
        (Parsed::Broken, ..) => Err("its front matter is not YAML"),
        (_, None, _) => Err("its front matter has no `name` that is text"),
        (_, Some(name), _) if name.starts_with('-') || name.contains(':') => {
            Err("its name has a colon, or starts with a dash")
        }
        (_, _, None) => Err("its front matter has no `description` that is text"),
        _ if has_bad_hooks && setup.rule(&CHECKS_AGENT_HOOKS) => Err("its `hooks` are malformed"),
        (_, _, Some(description)) => Ok(description.replace("\\n", "\n")),
    }
}

/// Whether the agent keeps notes of its own.
pub fn has_memory(setup: &ClaudeCode, fields: &Value) -> bool {
    ["user", "project", "local"].iter().any(|scope| fields["memory"] == *scope)
        && super::auto_memory::is_on(setup)
}

/// An agent's `tools` and `disallowedTools`. An empty `allowed` stands for every tool.
pub struct ToolLists {
    pub allowed: Vec<String>,
    pub denied: Vec<String>,
}

impl ToolLists {
    pub fn of(setup: &ClaudeCode, fields: &Value) -> Self {
        let mut allowed = tool_list(fields.get("tools"));
        if let Some(allowed) = allowed.as_mut().filter(|_| has_memory(setup, fields)) {
            for tool in ["Write", "Edit", "Read"] {
                if !allowed.iter().any(|name| name == tool) {
                    allowed.push(tool.to_owned());
                }
            }
        }
        let denied = tool_list(fields.get("disallowedTools")).unwrap_or_default();
        Self { allowed: allowed.unwrap_or_default(), denied }
    }
}

fn tools(setup: &ClaudeCode, fields: &Value) -> String {
    let ToolLists { allowed, denied } = ToolLists::of(setup, fields);
    let left = Vec::from_iter(allowed.iter().filter(|tool| !denied.contains(tool)).cloned());
    match (&allowed[..], &denied[..]) {
        ([], []) => "All tools".to_owned(),
        ([], _) => format!("All tools except {}", denied.join(", ")),
        _ if left.is_empty() => "None".to_owned(),
        _ => left.join(", "),
    }
}

/// Names are parted by commas or spaces, except within parentheses. `None` is every tool.
fn tool_list(field: Option<&Value>) -> Option<Vec<String>> {
    let mut names = Vec::new();
    for list in string_or_strings(field?) {
        let mut in_parentheses = false;
        let parts = list.split(|character| {
            in_parentheses = character == '(' || (in_parentheses && character != ')');
            !in_parentheses && [',', ' '].contains(&character)
        });
        names.extend(parts.map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned));
    }
    names.iter().all(|name| name != "*").then_some(names)
}
