//! VS Code's instruction files, skills and agents.

use indexmap::IndexMap;
use tare_setup::Lists;
use tare_setup::files::{ClientFile, members, stem, string_or_strings};
use tare_setup::listing::{Listing, sent_path};
use tare_stream::{ItemKind, Trigger};

use super::{USER_PROMPTS, VsCode};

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

impl Lists for VsCode {
    fn list(&self, listing: &mut Listing) {
        let (cx, is_on) = (&self.cx, |key| !self.settings.is_off(key));
        if is_on("/github.copilot.chat.codeGeneration.useInstructionFiles") {
            listing.add_whole(self.files(&[".github/copilot-instructions.md"]));
        }
        if is_on("/chat.useAgentsMdFile") {
            listing.add_whole(self.files(&["AGENTS.md"]));
        }
        if *self.settings.get("/chat.useNestedAgentsMdFiles") == true {
            listing.add_nested(&["AGENTS.md"], |_, text| text);
        }
        let reads_claudes = is_on("/chat.useClaudeMdFile");
        if reads_claudes {
            listing.add_whole(self.files(&[
                "~/.claude/CLAUDE.md",
                "CLAUDE.md",
                ".claude/CLAUDE.md",
            ]));
        }
        self.usual(&RULES).iter().for_each(|folder| add_rules(listing, folder));
        listing.add_whole(cx.in_project("CLAUDE.local.md").personal(cx).filter(|_| reads_claudes));
        let profile = cx.files(USER_PROMPTS);
        self.added(&RULES).iter().chain(&profile).for_each(|folder| add_rules(listing, folder));
        if is_on("/chat.useAgentSkills") {
            add_skills(listing, &[self.usual(&SKILLS), self.added(&SKILLS)].concat());
        }
        add_agents(listing, &[self.usual(&AGENTS), self.added(&AGENTS)].concat(), ".md");
        add_agents(listing, &profile, ".agent.md");
    }
}

impl VsCode {
    /// Each name in the home folder, or else in the project and, if a setting says so, in the
    /// folders above it in its repository.
    fn files(&self, names: &[&str]) -> Vec<ClientFile> {
        let looks_up = *self.settings.get("/chat.useCustomizationsInParentRepositories") == true;
        let files = |name: &&str| match looks_up && !name.starts_with('~') {
            true => self.cx.downward(self.cx.root(), &[name]).into_iter().rev().collect(),
            false => self.cx.files(&[name]),
        };
        names.iter().flat_map(files).collect()
    }

    /// Those of the usual folders that the setting leaves on.
    fn usual(&self, folders: &Folders) -> Vec<ClientFile> {
        let switches = self.settings.merged(folders.setting);
        let usual = folders.usual.iter().copied();
        self.files(&Vec::from_iter(usual.filter(|place| switches[place] != false)))
    }

    /// The folders that the setting adds. Those of a project's setting may not lead out of it.
    fn added(&self, folders: &Folders) -> Vec<ClientFile> {
        let (cx, mut switches) = (&self.cx, IndexMap::new());
        for layer in self.settings.weakest_first() {
            let table = layer.value.pointer(folders.setting).into_iter().flat_map(members);
            switches.extend(table.map(|(place, is_on)| (place.as_str(), (is_on, &layer.file))));
        }
        switches.retain(|place, (is_on, _)| **is_on == true && !folders.usual.contains(place));
        let projects = || vec![cx.in_project("")];
        switches
            .into_iter()
            .flat_map(|(place, (_, owner))| owner.globbed(cx, place, projects()))
            .collect()
    }
}

/// A rule for every file is sent whole. Any other leaves an entry in an index.
fn add_rules(listing: &mut Listing, place: &ClientFile) {
    let is_claudes = place.path.ends_with(".claude/rules");
    let ending = if is_claudes { ".md" } else { ".instructions.md" };
    let itself = place.ends_with(ending).then(|| place.clone());
    for rule in listing.pages(place.below(listing.cx, ending).into_iter().chain(itself)) {
        let key = if is_claudes { "paths" } else { "applyTo" };
        let pattern = Vec::from_iter(string_or_strings(&rule.fields[key])).join(", ");
        let has = |wanted: &[&str]| pattern.split(',').any(|glob| wanted.contains(&glob.trim()));
        if is_claudes && pattern.is_empty() || has(&["**", "**/*", "*"]) {
            listing.add_memory(&rule.file, &rule.body);
        } else {
            let path = sent_path(listing.cx, &rule.file.path);
            let fields =
                [("description", rule.description()), ("file", &path), ("applyTo", &pattern)];
            let item = listing.add_memory(&rule.file, &element("instruction", fields));
            let trigger = if pattern.is_empty() { Trigger::Call } else { Trigger::Touch };
            item.set_on_use(trigger, rule.body);
            item.reason = Some("only its entry in the index is in every request".to_owned());
        }
    }
}

fn add_skills(listing: &mut Listing, folders: &[ClientFile]) {
    for skill in listing.skills_in(folders) {
        let (name, path) = (skill.skill_name(), sent_path(listing.cx, &skill.file.path));
        let fields = [("name", name), ("description", skill.description()), ("file", &path)];
        skill.exclude_if_manual(listing.add_skill(name, &skill, &element("skill", fields)));
    }
    listing.keep_first_of_each_name(ItemKind::Skill);
}

fn add_agents(listing: &mut Listing, folders: &[ClientFile], ending: &str) {
    for agent in listing.pages_in(folders, ending) {
        let name = agent.field("name").unwrap_or(stem(&agent.file.path).trim_end_matches(".agent"));
        let (description, hint) = (agent.description(), agent.field("argument-hint").unwrap_or(""));
        let fields = [("name", name), ("description", description), ("argumentHint", hint)];
        let item = listing.add_agent(name, &agent, description, &element("agent", fields));
        agent.exclude_if_manual(item);
    }
}

/// An entry in the index, with a line for each field that is not empty.
fn element(tag: &str, fields: [(&str, &str); 3]) -> String {
    let filled = fields.iter().filter(|(_, text)| !text.is_empty());
    let lines = filled.map(|(key, text)| format!("<{key}>{text}</{key}>\n"));
    format!("<{tag}>\n{}</{tag}>", String::from_iter(lines))
}
