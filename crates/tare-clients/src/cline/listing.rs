//! Cline's rules, skills and agents.

use std::collections::HashMap;

use serde_json::json;
use tare_setup::files::ClientFile;
use tare_setup::listing::{Listing, Page};
use tare_setup::{Context, Lists};
use tare_stream::{Item, ItemKind, js};

use super::Cline;

/// Each is a file or a folder.
const RULES: [&str; 5] =
    [".clinerules", ".cline/rules", "$CLINE_DIR/rules", "~/Cline/Rules", "~/Documents/Cline/Rules"];
const SKILLS: [&str; 6] = [
    ".clinerules/skills",
    ".cline/skills",
    ".claude/skills",
    ".agents/skills",
    "$CLINE_DIR/skills",
    "~/.agents/skills",
];

impl Lists for Cline {
    fn list(&self, listing: &mut Listing) {
        let cx = &self.cx;
        for rule in listing.pages(cx.files(&["~/.agents/AGENTS.md", "AGENTS.md"])) {
            add_rule(listing, &rule);
        }
        let mut by_name = HashMap::new();
        let with_children =
            |it: ClientFile| [children(cx, &it, &[".md", ".markdown", ".txt"]), vec![it]];
        for rule in listing.pages(cx.files(&RULES).into_iter().flat_map(with_children).flatten()) {
            add_rule(listing, &rule);
            replace_earlier(listing, &mut by_name, rule.name(), "a later rule has the same name");
        }
        for file in cx.files(&[".cursorrules", ".windsurfrules"]) {
            listing.skip(&file, "only Cline's VS Code extension reads it");
        }

        // A skill leaves only its name, in the description of the tool that loads it.
        by_name.clear();
        for skill in listing.skills_in(&cx.files(&SKILLS)) {
            let name = skill.skill_name().trim();
            exclude_if_unused(&skill, listing.add_skill(name, &skill, name));
            replace_earlier(listing, &mut by_name, name, "a later skill has the same name");
        }

        // Each agent is a tool of its own.
        let folders = cx.files(&[".cline/agents", "$CLINE_DIR/agents"]);
        for agent in
            listing.pages(folders.iter().flat_map(|it| children(cx, it, &[".yaml", ".yml"])))
        {
            let (name, description) = (agent.name().trim(), agent.description().trim());
            let item = listing.add_agent(name, &agent, description, &as_tool(name, description));
            exclude_if_unused(&agent, item);
            agent.exclude_unless_described(item);
        }
        listing.keep_first_of_each_name(ItemKind::Agent);
        let why = "Cline has no subagents in a run without a terminal";
        listing.exclude_all_if(cx.headless, ItemKind::Agent, why);
    }
}

fn children(cx: &Context, folder: &ClientFile, endings: &[&str]) -> Vec<ClientFile> {
    let is_wanted = |file: &ClientFile| endings.iter().any(|ending| file.ends_with(ending));
    folder.children(cx).into_iter().filter(is_wanted).collect()
}

/// Gives the newest item its name, in any case of letters, and excludes the one that had it.
fn replace_earlier(listing: &mut Listing, had: &mut HashMap<String, usize>, name: &str, why: &str) {
    if let Some(earlier) = had.insert(name.trim().to_lowercase(), listing.items.len() - 1) {
        listing.items[earlier].exclude(why);
    }
}

/// The client sends a rule that has `paths` all the same.
fn add_rule(listing: &mut Listing, rule: &Page) {
    exclude_if_unused(rule, listing.add_memory(&rule.file, js::trim(&rule.body)));
}

fn exclude_if_unused(page: &Page, item: &mut Item) {
    page.exclude_unless_yaml(item);
    item.exclude_if(js::trim(&page.body).is_empty(), "it has nothing after its front matter");
    let is_off = page.fields["disabled"].as_bool().unwrap_or(page.fields["enabled"] == false);
    item.exclude_if(is_off, "its front matter turns it off");
}

fn as_tool(name: &str, description: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let task = "Task for the subagent to perform";
    let prompt = json!({"type": "string", "minLength": 1, "description": task});
    js::stringify(&json!({
        "name": format!("subagent_{}", Vec::from_iter(words).join("_").to_lowercase()),
        "description": format!("Use the \"{name}\" subagent: {description}"),
        "input_schema": {
            "type": "object",
            "properties": {"prompt": prompt},
            "required": ["prompt"],
            "additionalProperties": false,
        },
    }))
}
