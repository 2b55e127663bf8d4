//! OpenCode's instruction files, skills and agents.

use std::path::Path;

use tare_setup::Context;
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::places;
use tare_setup::files::settings::Layer;
use tare_setup::files::values::strings;
use tare_setup::listing::globs::matching;
use tare_setup::listing::{Listing, own_prompt};
use tare_stream::{ItemKind, Scope};

use super::OpenCode;
use super::config::{
    Agents, Permissions, RELEASES, default_agent, is_on, project_folders, read_agents,
};

/// The client's own agents, by whether it lists them. An entry with such a name adjusts one.
const LISTED_AGENTS: [&str; 2] = ["general", "explore"];
const UNLISTED_AGENTS: [&str; 5] = ["build", "plan", "compaction", "title", "summary"];

pub fn list(listing: &mut Listing, setup: &OpenCode) {
    let agents = read_agents(listing, &setup.settings, &setup.folders);
    let permissions = Permissions::new(&setup.settings, &agents);
    usual_files(listing);
    for layer in setup.settings.weakest_first() {
        for pattern in strings(layer.value.get("instructions")) {
            named_files(listing, layer, pattern);
        }
    }
    let nested = ["AGENTS.md", "CLAUDE.md", "CONTEXT.md"].into_iter();
    let nested = nested.filter(|name| *name != "CLAUDE.md" || reads_claudes(listing.cx, "PROMPT"));
    listing.add_nested(&Vec::from_iter(nested), |_, text| text);
    skills(listing, setup, &permissions);
    add_agents(listing, &agents, &permissions);
    let first = default_agent(&setup.settings);
    if let Some((file, agent)) = agents.get(first)
        && let Some(prompt) = agent["prompt"].as_str().filter(|prompt| !prompt.is_empty())
    {
        own_prompt::add(listing, first, file, prompt);
    }
}

fn reads_claudes(cx: &Context, part: &str) -> bool {
    !is_on(cx, "OPENCODE_DISABLE_CLAUDE_CODE")
        && !is_on(cx, &format!("OPENCODE_DISABLE_CLAUDE_CODE_{part}"))
}

fn usual_files(listing: &mut Listing) {
    let cx = listing.cx;
    let wanted = |name: &&str| !name.ends_with("CLAUDE.md") || reads_claudes(cx, "PROMPT");
    let moved = cx.client_variable("OPENCODE_CONFIG_DIR").is_some();
    let own = if moved {
        "$OPENCODE_CONFIG_DIR/AGENTS.md"
    } else {
        "$XDG_CONFIG_HOME/opencode/AGENTS.md"
    };
    let places = Vec::from_iter([own, "~/.claude/CLAUDE.md"].into_iter().filter(wanted));
    if let Some(path) = places::existing(cx, &places).into_iter().next() {
        listing.memory(&ClientFile::own(cx, Scope::User, path));
    }
    // The first name that any folder has is the one read in all of them.
    let folders = project_folders(cx);
    let is_used = |name: &&str| folders.iter().any(|folder| folder.path.join(name).exists());
    if let Some(name) =
        ["AGENTS.md", "CLAUDE.md", "CONTEXT.md"].into_iter().filter(wanted).find(is_used)
    {
        for folder in &folders {
            listing.memory(&folder.join(name));
        }
    }
}

/// One entry of `instructions`. A relative one is tried in each folder of the project.
fn named_files(listing: &mut Listing, layer: &Layer, pattern: &str) {
    let cx = listing.cx;
    if pattern.starts_with("https://") || pattern.starts_with("http://") {
        let host = tare_setup::host_of(pattern).unwrap_or_default();
        let message =
            format!("`instructions` names a page on {host}, which is not fetched or counted");
        listing.cx.warn(cx.file_warning(&layer.file.path, &message).making_a_floor());
        return;
    }
    let (folders, pattern) = match pattern.strip_prefix("~/") {
        Some(rest) => (Vec::from_iter(cx.home.clone().map(|home| layer.file.at(home))), rest),
        None if Path::new(pattern).is_absolute() => (vec![layer.file.at("/".into())], pattern),
        None => {
            let mut folders = project_folders(cx);
            // Outside a repository the client goes on up, and `**` would search the whole disk.
            folders.retain(|folder| !pattern.contains("**") || folder.path.starts_with(cx.root()));
            (folders, pattern)
        }
    };
    for folder in folders {
        cx.warn_if_ignored(&folder.path.join(pattern));
        for file in matching(listing, folder, pattern) {
            listing.memory(&file);
        }
    }
}

fn skills(listing: &mut Listing, setup: &OpenCode, permissions: &Permissions) {
    let cx = listing.cx;
    let mut names = vec![".claude/skills", ".agents/skills"];
    names.retain(|name| !name.starts_with(".claude") || reads_claudes(cx, "SKILLS"));
    names.retain(|_| !is_on(cx, "OPENCODE_DISABLE_EXTERNAL_SKILLS"));
    let home = cx.home.clone().map(|home| ClientFile::own(cx, Scope::User, home));
    let tops = home.into_iter().chain(project_folders(cx));
    let mut folders: Vec<_> =
        tops.flat_map(|top| names.iter().map(move |name| top.join(name))).collect();
    folders
        .extend(setup.folders.iter().flat_map(|at| ["skill", "skills"].map(|name| at.join(name))));
    for layer in setup.settings.weakest_first() {
        for path in strings(layer.value.pointer("/skills/paths")) {
            let is_projects = !path.starts_with('~') && Path::new(path).is_relative();
            let owner = if is_projects {
                &ClientFile::project(cx, &cx.project, "", false)
            } else {
                &layer.file
            };
            folders.extend(places::from_setting(cx, &cx.project, path).map(|path| owner.at(path)));
        }
    }
    for folder in folders {
        let is_borrowed = names.iter().any(|name| folder.path.ends_with(name));
        for page in listing.skills_below(&folder, is_borrowed) {
            let item = listing.add_tagged_skill(&page);
            if permissions.deny("skill", &item.name) {
                item.exclude("the permission `skill` denies it");
            }
        }
    }
    listing.keep_last_of_each_name(ItemKind::Skill);
}

fn add_agents(listing: &mut Listing, agents: &Agents, permissions: &Permissions) {
    let fallback = RELEASES.here(listing.cx).default_agent_description;
    for (name, (file, agent)) in agents {
        let is_unlisted = UNLISTED_AGENTS.contains(&&**name);
        let is_built_in = is_unlisted || LISTED_AGENTS.contains(&&**name);
        if is_built_in && agent["description"].is_null() || is_unlisted && agent["mode"].is_null() {
            continue;
        }
        let description = agent["description"].as_str().unwrap_or(fallback);
        let prompt = agent["prompt"].as_str().unwrap_or_default();
        let item =
            listing.add_agent(name, file, description, prompt, &format!("- {name}: {description}"));
        if agent["disable"] == true {
            item.exclude("it sets `disable`");
        } else if agent["mode"] == "primary" {
            item.exclude("a primary agent is not listed");
        } else if permissions.deny("task", name) {
            item.exclude("the permission `task` denies it");
        }
    }
}
