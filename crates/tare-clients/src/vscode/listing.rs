//! VS Code's instruction files, skills and agents.

use std::path::Path;

use indexmap::IndexMap;
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::places::{self, file_name};
use tare_setup::files::settings::Settings;
use tare_setup::files::values::{members, string_or_strings};
use tare_setup::listing::globs::matching;
use tare_setup::listing::page::Page;
use tare_setup::listing::{Listing, sent_path};
use tare_stream::{ItemKind, Trigger};

use super::{USER_PROMPTS, is_off};

/// The usual folders of one kind of file, and the setting that adds others or turns these off.
struct Folders {
    setting: &'static str,
    usual: &'static [&'static str],
}

const RULES: Folders = Folders {
    setting: "/chat.instructionsFilesLocations",
    usual: &["~/.copilot/instructions", ".github/instructions", "~/.claude/rules", ".claude/rules"],
};
const SKILLS: Folders = Folders {
    setting: "/chat.agentSkillsLocations",
    usual: &[
        ".github/skills",
        ".agents/skills",
        ".claude/skills",
        "~/.copilot/skills",
        "~/.agents/skills",
        "~/.claude/skills",
    ],
};
const AGENTS: Folders = Folders {
    setting: "/chat.agentFilesLocations",
    usual: &[".github/agents", ".claude/agents", "~/.copilot/agents", "~/.claude/agents"],
};

pub fn list(listing: &mut Listing, settings: &Settings) {
    let is_on = |key| !is_off(settings, key);
    if is_on("github.copilot.chat.codeGeneration.useInstructionFiles") {
        add_whole(listing, settings, ".github/copilot-instructions.md");
    }
    if is_on("chat.useAgentsMdFile") {
        add_whole(listing, settings, "AGENTS.md");
    }
    if *settings.get("/chat.useNestedAgentsMdFiles") == true {
        listing.add_nested(&["AGENTS.md"], |_, text| text);
    }
    if is_on("chat.useClaudeMdFile") {
        listing.add_whole(&["~/.claude/CLAUDE.md"], &[]);
        add_whole(listing, settings, "CLAUDE.md");
        add_whole(listing, settings, ".claude/CLAUDE.md");
    }
    for folder in RULES.usual(listing, settings) {
        add_rules(listing, &folder);
    }
    let local = listing.in_project("CLAUDE.local.md").personal(listing.cx);
    if let Some(file) = local.filter(|_| is_on("chat.useClaudeMdFile")) {
        listing.memory(&file);
    }
    let profile = listing.of_user(USER_PROMPTS);
    for folder in RULES.added(listing, settings).iter().chain(&profile) {
        add_rules(listing, folder);
    }
    if is_on("chat.useAgentSkills") {
        SKILLS.all(listing, settings).iter().for_each(|folder| add_skills(listing, folder));
        listing.keep_first_of_each_name(ItemKind::Skill);
    }
    for folder in AGENTS.all(listing, settings) {
        add_agents(listing, &folder, ".md");
    }
    profile.iter().for_each(|folder| add_agents(listing, folder, ".agent.md"));
}

/// `name` in the project and, if a setting says so, in the folders above it in its repository.
fn in_workspace(listing: &Listing, settings: &Settings, name: &str) -> Vec<ClientFile> {
    let (cx, looks_up) =
        (listing.cx, *settings.get("/chat.useCustomizationsInParentRepositories") == true);
    let folders = places::folders_down(cx, if looks_up { cx.root() } else { &cx.project });
    folders.into_iter().rev().map(|folder| ClientFile::project(cx, folder, name, false)).collect()
}

fn add_whole(listing: &mut Listing, settings: &Settings, name: &str) {
    for file in in_workspace(listing, settings, name) {
        listing.memory(&file);
    }
}

impl Folders {
    /// Those of the usual folders that the setting leaves on.
    fn usual(&self, listing: &Listing, settings: &Settings) -> Vec<ClientFile> {
        let switches = settings.merged(self.setting);
        let folder = |place: &&str| match place.starts_with('~') {
            true => listing.of_user(&[place]),
            false => in_workspace(listing, settings, place),
        };
        self.usual.iter().filter(|place| switches[**place] != false).flat_map(folder).collect()
    }

    /// The folders that the setting adds. Those of a project's setting may not lead out of it.
    fn added(&self, listing: &mut Listing, settings: &Settings) -> Vec<ClientFile> {
        let mut switches = IndexMap::new();
        for layer in settings.weakest_first() {
            let table = layer.value.pointer(self.setting).into_iter().flat_map(members);
            switches.extend(table.map(|(place, is_on)| (place.as_str(), (is_on, &layer.file))));
        }
        switches.retain(|place, (is_on, _)| **is_on == true && !self.usual.contains(place));
        let mut found = Vec::new();
        for (place, (_, owner)) in switches {
            let (top, pattern) = match place.strip_prefix("~/") {
                Some(rest) => (listing.cx.home.clone().map(|home| owner.at(home)), rest),
                None if Path::new(place).is_absolute() => (Some(owner.at("/".into())), place),
                None => (Some(listing.in_project("")), place),
            };
            found.extend(top.into_iter().flat_map(|top| matching(listing, top, pattern)));
        }
        found
    }

    fn all(&self, listing: &mut Listing, settings: &Settings) -> Vec<ClientFile> {
        [self.usual(listing, settings), self.added(listing, settings)].concat()
    }
}

/// A rule for every file is sent whole. Any other leaves an entry in an index.
fn add_rules(listing: &mut Listing, place: &ClientFile) {
    let is_claudes = place.path.ends_with(".claude/rules");
    let ending = if is_claudes { ".md" } else { ".instructions.md" };
    let mut files = listing.below(place, ending);
    files.extend(file_name(&place.path).ends_with(ending).then(|| place.clone()));
    for file in files {
        let Some(rule) = listing.page(file) else { continue };
        let key = if is_claudes { "paths" } else { "applyTo" };
        let pattern = Vec::from_iter(string_or_strings(&rule.fields[key])).join(", ");
        let has = |wanted: &[&str]| pattern.split(',').any(|glob| wanted.contains(&glob.trim()));
        if is_claudes && pattern.is_empty() || has(&["**", "**/*", "*"]) {
            listing.add_memory(&rule.file, &rule.body);
        } else {
            let description = rule.field("description").unwrap_or_default();
            let path = sent_path(listing.cx, &rule.file.path);
            let fields = [("description", description), ("file", &path), ("applyTo", &pattern)];
            let item = listing.add_memory(&rule.file, &element("instruction", fields));
            let trigger = if pattern.is_empty() { Trigger::Call } else { Trigger::Touch };
            item.set_on_use(trigger, rule.body);
            item.reason = Some("only its entry in the index is in every request".to_owned());
        }
    }
}

fn add_skills(listing: &mut Listing, folder: &ClientFile) {
    for skill in listing.skills_in(folder) {
        let name = skill.field("name").unwrap_or(skill.folder_name());
        let description = skill.field("description").unwrap_or_default();
        let path = sent_path(listing.cx, &skill.file.path);
        let text =
            element("skill", [("name", name), ("description", description), ("file", &path)]);
        let item = listing.add_skill(name, &skill, &text);
        skill.exclude_if_manual(item);
    }
}

fn add_agents(listing: &mut Listing, folder: &ClientFile, ending: &str) {
    let mut files = listing.children(folder);
    files.retain(|file| file_name(&file.path).ends_with(ending));
    let agents: Vec<Page> = files.into_iter().filter_map(|file| listing.page(file)).collect();
    for agent in agents {
        let stem = places::stem(&agent.file.path).trim_end_matches(".agent");
        let name = agent.field("name").unwrap_or(stem);
        let [description, hint] =
            ["description", "argument-hint"].map(|key| agent.field(key).unwrap_or_default());
        let fields = [("name", name), ("description", description), ("argumentHint", hint)];
        let item = listing.add_agent(
            name,
            &agent.file,
            description,
            &agent.body,
            &element("agent", fields),
        );
        agent.exclude_if_manual(item);
    }
}

/// An entry in the index, with a line for each field that is not empty.
fn element(tag: &str, fields: [(&str, &str); 3]) -> String {
    let filled = fields.iter().filter(|(_, text)| !text.is_empty());
    let lines = filled.map(|(key, text)| format!("<{key}>{text}</{key}>\n"));
    format!("<{tag}>\n{}</{tag}>", String::from_iter(lines))
}
