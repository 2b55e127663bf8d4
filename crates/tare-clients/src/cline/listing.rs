//! Cline's rules, skills and agents.

use std::collections::HashMap;

use serde_json::json;
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::places::{file_name, stem};
use tare_setup::listing::Listing;
use tare_setup::listing::page::Page;
use tare_stream::{Item, ItemKind, js};

const RULE_ENDINGS: [&str; 3] = [".md", ".markdown", ".txt"];
const PROJECT_SKILLS: [&str; 4] =
    [".clinerules/skills", ".cline/skills", ".claude/skills", ".agents/skills"];

pub fn list(listing: &mut Listing) {
    add_rules(listing);
    for name in [".cursorrules", ".windsurfrules"] {
        listing.skip(&listing.in_project(name), "only Cline's VS Code extension reads it");
    }
    add_skills(listing);
    add_agents(listing);
}

/// Each place is a file or a folder. Of two rules with one name, the later is sent.
fn add_rules(listing: &mut Listing) {
    let mut places =
        Vec::from([".clinerules", ".cline/rules"].map(|name| listing.in_project(name)));
    places.extend(listing.of_user(&[
        "$CLINE_DIR/rules",
        "~/Cline/Rules",
        "~/Documents/Cline/Rules",
    ]));

    let mut everywhere = listing.of_user(&["~/.agents/AGENTS.md"]);
    everywhere.push(listing.in_project("AGENTS.md"));
    for file in everywhere {
        add_rule(listing, file);
    }
    let mut by_name = HashMap::new();
    for place in places {
        let mut files = listing.children(&place);
        files.retain(|file| RULE_ENDINGS.iter().any(|it| file_name(&file.path).ends_with(it)));
        for file in files.into_iter().chain([place]) {
            let Some(rule) = add_rule(listing, file) else { continue };
            let at = listing.items.len() - 1;
            let name = rule.field("name").unwrap_or(stem(&rule.file.path));
            if let Some(earlier) = by_name.insert(name.trim().to_lowercase(), at) {
                listing.items[earlier].exclude("a later rule has the same name");
            }
        }
    }
}

fn add_rule(listing: &mut Listing, file: ClientFile) -> Option<Page> {
    let rule = listing.page(file)?;
    let item = listing.add_memory(&rule.file, js::trim(&rule.body));
    // The client sends a rule that has `paths` all the same.
    exclude_if_unused(&rule, item);
    Some(rule)
}

fn exclude_if_unused(page: &Page, item: &mut Item) {
    page.exclude_unless_yaml(item);
    if js::trim(&page.body).is_empty() {
        item.exclude("it has nothing after its front matter");
    } else if page.fields["disabled"].as_bool().unwrap_or(page.fields["enabled"] == false) {
        item.exclude("its front matter turns it off");
    }
}

/// A skill leaves only its name, in the description of the tool that loads it.
fn add_skills(listing: &mut Listing) {
    let mut folders = Vec::from(PROJECT_SKILLS.map(|name| listing.in_project(name)));
    folders.extend(listing.of_user(&["$CLINE_DIR/skills", "~/.agents/skills"]));
    let mut by_name = HashMap::new();
    for folder in folders {
        for skill in listing.skills_in(&folder) {
            let name = skill.field("name").unwrap_or(skill.folder_name()).trim();
            exclude_if_unused(&skill, listing.add_skill(name, &skill, name));
            if let Some(earlier) = by_name.insert(name.to_lowercase(), listing.items.len() - 1) {
                listing.items[earlier].exclude("a later skill has the same name");
            }
        }
    }
}

/// Each agent is a tool of its own.
fn add_agents(listing: &mut Listing) {
    let mut folders = vec![listing.in_project(".cline/agents")];
    folders.extend(listing.of_user(&["$CLINE_DIR/agents"]));
    let mut files = Vec::from_iter(folders.iter().flat_map(|folder| listing.children(folder)));
    files.retain(|file| [".yaml", ".yml"].iter().any(|it| file_name(&file.path).ends_with(it)));
    for file in files {
        let Some(agent) = listing.page(file) else { continue };
        let name = agent.field("name").unwrap_or(stem(&agent.file.path)).trim();
        let description = agent.field("description").unwrap_or_default().trim();
        let item = listing.add_agent(
            name,
            &agent.file,
            description,
            &agent.body,
            &as_tool(name, description),
        );
        exclude_if_unused(&agent, item);
        if agent.field("name").and(agent.field("description")).is_none() {
            item.exclude("its front matter needs a `name` and a `description`");
        }
    }
    listing.keep_first_of_each_name(ItemKind::Agent);
    if listing.cx.headless {
        listing.exclude_all(ItemKind::Agent, "Cline has no subagents in a run without a terminal");
    }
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
