//! OpenCode's instruction files, skills and agents.

use std::path::Path;

use tare_setup::files::{Layer, Settings, strings};
use tare_setup::listing::{Listing, Page, own_prompt};
use tare_setup::{Context, Lists, host_of};
use tare_stream::ItemKind;

use super::OpenCode;
use super::config::{
    Agents, Permissions, RELEASES, default_agent, is_on, own_folders, project_folders, read_agents,
};

const NAMES: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "CONTEXT.md"];
/// The client's own agents, by whether it lists them. An entry with such a name adjusts one.
const LISTED_AGENTS: [&str; 2] = ["general", "explore"];
const UNLISTED_AGENTS: [&str; 5] = ["build", "plan", "compaction", "title", "summary"];

impl Lists for OpenCode {
    fn list(&self, listing: &mut Listing) {
        let (cx, settings) = (&self.cx, &self.settings);
        cx.warn_of_settings();
        let agents = read_agents(listing, settings, &own_folders(cx));
        let permissions = Permissions::new(settings, &agents);
        let names = Vec::from_iter(
            NAMES.into_iter().filter(|it| *it != "CLAUDE.md" || reads_claudes(cx, "PROMPT")),
        );
        add_usual_files(listing, &names);
        for layer in settings.weakest_first() {
            strings(layer.value.get("instructions"))
                .for_each(|it| add_named_files(listing, layer, it));
        }
        listing.add_nested(&names, |_, text| text);
        add_skills(listing, settings, &permissions);
        add_agents(listing, &agents, &permissions);
        let first = default_agent(settings);
        if let Some((file, agent)) = agents.get(first)
            && let Some(prompt) = agent["prompt"].as_str().filter(|prompt| !prompt.is_empty())
        {
            own_prompt::add(listing, first, file, prompt);
        }
    }
}

fn reads_claudes(cx: &Context, part: &str) -> bool {
    !is_on(cx, "OPENCODE_DISABLE_CLAUDE_CODE")
        && !is_on(cx, &format!("OPENCODE_DISABLE_CLAUDE_CODE_{part}"))
}

fn add_usual_files(listing: &mut Listing, names: &[&str]) {
    let cx = listing.cx;
    let mut places = match cx.client_variable("OPENCODE_CONFIG_DIR") {
        Some(_) => vec!["$OPENCODE_CONFIG_DIR/AGENTS.md"],
        None => vec!["$XDG_CONFIG_HOME/opencode/AGENTS.md"],
    };
    places.extend(names.contains(&"CLAUDE.md").then_some("~/.claude/CLAUDE.md"));
    listing.add_whole(cx.files(&places).into_iter().next());
    // The first name that any folder has is the one read in all of them.
    let folders = project_folders(cx);
    if let Some(name) =
        names.iter().find(|name| folders.iter().any(|it| it.path.join(name).exists()))
    {
        listing.add_whole(folders.iter().map(|folder| folder.join(name)));
    }
}

/// One entry of `instructions`. A relative one is tried in each folder of the project.
fn add_named_files(listing: &mut Listing, layer: &Layer, pattern: &str) {
    let cx = listing.cx;
    if pattern.starts_with("https://") || pattern.starts_with("http://") {
        let host = host_of(pattern).unwrap_or_default();
        let message =
            format!("`instructions` names a page on {host}, which is not fetched or counted");
        return cx.warn(cx.file_warning(&layer.file.path, &message).making_a_floor());
    }
    let mut folders = project_folders(cx);
    // Outside a repository the client goes on up, and `**` would search the whole disk.
    folders.retain(|folder| !pattern.contains("**") || folder.path.starts_with(cx.root()));
    folders.iter().for_each(|folder| _ = cx.warn_if_ignored(&folder.path.join(pattern)));
    listing.add_whole(layer.file.globbed(cx, pattern, folders));
}

fn add_skills(listing: &mut Listing, settings: &Settings, permissions: &Permissions) {
    let cx = listing.cx;
    let mut names = vec![".claude/skills", ".agents/skills"];
    names.retain(|name| !name.starts_with(".claude") || reads_claudes(cx, "SKILLS"));
    names.retain(|_| !is_on(cx, "OPENCODE_DISABLE_EXTERNAL_SKILLS"));
    let tops = cx.of_user("~").into_iter().chain(project_folders(cx));
    let mut folders = Vec::from_iter(tops.flat_map(|top| names.iter().map(move |it| top.join(it))));
    folders.extend(own_folders(cx).iter().flat_map(|at| ["skill", "skills"].map(|it| at.join(it))));
    for layer in settings.weakest_first() {
        for path in strings(layer.value.pointer("/skills/paths")) {
            let is_projects = !path.starts_with('~') && Path::new(path).is_relative();
            let owner = if is_projects { &cx.in_project("") } else { &layer.file };
            folders.extend(owner.naming(cx, &cx.project, path));
        }
    }
    for folder in folders {
        let is_borrowed = names.iter().any(|name| folder.path.ends_with(name));
        for page in listing.skills_below(&folder, is_borrowed) {
            let is_denied = permissions.deny("skill", page.skill_name());
            listing
                .add_named_skill(&page)
                .exclude_if(is_denied, "the permission `skill` denies it");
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
        let page = Page::of_settings(file.clone(), agent.clone(), "prompt");
        let item = listing.add_agent(name, &page, description, &format!("- {name}: {description}"));
        item.exclude_if(agent["disable"] == true, "it sets `disable`");
        item.exclude_if(agent["mode"] == "primary", "a primary agent is not listed");
        item.exclude_if(permissions.deny("task", name), "the permission `task` denies it");
    }
}
