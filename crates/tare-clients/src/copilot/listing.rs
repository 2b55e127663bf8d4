//! Copilot CLI's instruction files and rules, its skills, among which it lists commands, and its agents.

use std::collections::HashSet;

use tare_setup::files::{
    ClientFile, Parsed, Settings, file_name, members, stem, string_or_strings, way_down,
};
use tare_setup::listing::{
    ImportOutcome, ImportStyle, Listing, Page, Refuses, imports, xml_escaped,
};
use tare_setup::servers::underscored;
use tare_setup::{Context, Lists};
use tare_stream::text::utf16_len;
use tare_stream::{Item, ItemKind, Scope, Shortening, Trigger};

use super::{Copilot, RELEASES};

/// The variable that names further folders with a `.github/instructions`.
pub const MORE_FOLDERS: &str = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS";
/// The reason on the item of a rule that is only a row in a table.
pub const ONLY_A_ROW: &str = "only its row in the table of rules is in every request";
pub const DISABLED: &str = "/disabledSkills";

const FILES: [&str; 4] = [".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"];
const RULES: &str = ".github/instructions";
const PROJECT_SKILLS: [&str; 3] = [".github/skills", ".agents/skills", ".claude/skills"];
/// How many lines of its body describe a skill that has no description.
const DESCRIBING_LINES: usize = 3;

impl Lists for Copilot {
    fn list(&self, listing: &mut Listing) {
        let cx = &self.cx;
        add_files(listing);
        let more = cx.client_variable(MORE_FOLDERS).into_iter().flat_map(|list| list.split(','));
        let more = more.map(|at| ClientFile::own(cx, Scope::User, cx.project.join(at).join(RULES)));
        let folders = [cx.files(&["$COPILOT_HOME/instructions"]), in_project(cx, RULES)].concat();
        for folder in folders.into_iter().chain(more) {
            add_rules(listing, &folder, ".instructions.md", "applyTo");
        }
        for folder in in_project(cx, ".claude/rules") {
            add_rules(listing, &folder, ".md", "paths");
        }
        add_skills(listing, &self.settings);
        add_agents(listing);
        let plugins = self.repositorys_settings().merged("/enabledPlugins");
        for (name, _) in members(&plugins).filter(|(_, is_on)| **is_on == true) {
            let message = format!(
                "the repository enables the plugin {name}, and what it adds is not counted"
            );
            cx.warn_to_probe(format!("plugin:{name}"), message);
        }
    }
}

/// `name` in each folder from the repository's top down to the project.
fn in_project(cx: &Context, name: &str) -> Vec<ClientFile> {
    cx.downward(cx.root(), &[name])
}

fn nearest_first(cx: &Context, names: &[&str]) -> Vec<ClientFile> {
    names.iter().flat_map(|name| in_project(cx, name).into_iter().rev()).collect()
}

fn add_files(listing: &mut Listing) {
    let cx = listing.cx;
    let mut files = cx.files(&["$COPILOT_HOME/copilot-instructions.md"]);
    files.extend(FILES.iter().flat_map(|name| in_project(cx, name)));
    let depth = RELEASES.here(cx).import_depth;
    let style = ImportStyle { depth, refuses: Refuses::Any, write: import };
    let mut texts = HashSet::new();
    for file in files {
        let Some(text) = listing.read(&file).map(|read| read.text) else { continue };
        let item = match file_name(&file.path) {
            "GEMINI.md" => listing.add_memory(&file, &text),
            _ => listing.add_memory(&file, &imports::expand(cx, &style, &file, &text)),
        };
        item.exclude_if(!texts.insert(text), "another file has the same text");
    }
    listing.add_nested(&["AGENTS.md"], |_, text| text);
    for file in in_project(cx, ".claude/CLAUDE.md") {
        listing.skip(&file, "Copilot CLI reads a CLAUDE.md only outside the .claude folder");
    }
}

fn import(target: &str, path: &str, outcome: ImportOutcome) -> String {
    let start = format!("@{target}\n\n<imported_custom_instruction source=\"{path}\"");
    match outcome {
        ImportOutcome::Text(text) => {
            format!("{start}>\n{}\n</imported_custom_instruction>", text.trim_end())
        }
        ImportOutcome::Repeated => format!("{start} skipped=\"already-loaded\" />"),
        _ => format!("@{target}"),
    }
}

/// A rule for every file is sent whole, front matter and all. Any other is a row in a table.
fn add_rules(listing: &mut Listing, folder: &ClientFile, ending: &str, key: &str) {
    for file in folder.below(listing.cx, ending) {
        let Some(read) = listing.read(&file) else { continue };
        let rule = listing.parse(file, &read);
        let globs = Vec::from_iter(string_or_strings(&rule.fields[key]).flat_map(globs));
        let item = match globs[..] {
            _ if read.text.trim().is_empty() => listing.add_memory(&rule.file, ""),
            [] | ["*" | "**" | "**/*"] => listing.add_memory(&rule.file, &read.text),
            _ => {
                let item = listing.add_memory(&rule.file, &row(listing, &rule, &globs));
                item.set_on_use(Trigger::Touch, read.text);
                item.reason = Some(ONLY_A_ROW.to_owned());
                item
            }
        };
        let mut barred = string_or_strings(&rule.fields["excludeAgent"]);
        let is_barred = barred.any(|agent| matches!(agent, "coding-agent" | "cloud-agent"));
        item.exclude_if(is_barred, "its `excludeAgent` keeps it from Copilot CLI");
    }
}

/// The patterns of a list, in which a comma inside braces parts nothing.
fn globs(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let parts = list.split(move |c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth <= 0
    });
    parts.map(str::trim).filter(|glob| !glob.is_empty())
}

fn row(listing: &Listing, rule: &Page, globs: &[&str]) -> String {
    let description = rule.field("description").filter(|_| rule.parsed == Parsed::Strict);
    let description = description.unwrap_or_default().trim().replace('|', "\\|");
    let path = way_down(listing.cx.root(), &rule.file.path);
    format!("| {} | '{path}' | {description} |", globs.join(", "))
}

fn add_skills(listing: &mut Listing, settings: &Settings) {
    let cx = listing.cx;
    let named = settings.files(cx, "/skillDirectories").into_iter();
    for (location, folders) in [
        ("project", nearest_first(cx, &PROJECT_SKILLS)),
        ("user", cx.files(&["$COPILOT_HOME/skills", "~/.agents/skills"])),
        ("custom", named.map(|it| ClientFile::own(cx, Scope::User, it.path)).collect()),
    ] {
        for skill in Vec::from_iter(folders.iter().flat_map(|it| listing.outermost_skills(it))) {
            let item = add_skill(listing, &skill, skill.skill_name(), location);
            let why = "it has no front matter: the first line must be just ---";
            item.exclude_if(skill.parsed == Parsed::Absent, why);
        }
    }
    for command in listing.pages_in(&nearest_first(cx, &[".claude/commands"]), ".md") {
        add_skill(listing, &command, command.name(), "project");
    }
    listing.keep_first_of_each_name(ItemKind::Skill);
    fit_skills(listing, settings);
}

fn add_skill<'l>(to: &'l mut Listing, page: &Page, name: &str, location: &str) -> &'l mut Item {
    let (name, most) =
        (name.trim().replace(' ', "-"), RELEASES.here(to.cx).skill_description_chars);
    let prose =
        page.body.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#'));
    let description = match page.description() {
        "" => Vec::from_iter(prose.take(DESCRIBING_LINES)).join(" ").chars().take(most).collect(),
        description => description.trim().to_owned(),
    };
    let text = format!(
        "<skill>\n  <name>{name}</name>\n  <description>{}</description>\n  \
         <location>{location}</location>\n</skill>",
        xml_escaped(&description)
    );
    let item = to.add_skill(&name, page, &text);
    page.exclude_unless_yaml(item);
    page.exclude_if_manual(item);
    let why = "its name may hold only letters, digits, spaces, `_`, `.` and `-`";
    item.exclude_if(underscored(&name, ".-") != name, why);
    let why = format!("its description is longer than {most} characters");
    item.exclude_if(description.chars().count() > most, why);
    item
}

/// From the first skill that does not fit the list, each leaves only its name.
fn fit_skills(listing: &mut Listing, settings: &Settings) {
    let disabled: HashSet<&str> = settings.strings(DISABLED).collect();
    let (room, mut used) = (RELEASES.here(listing.cx).skills_chars, 0);
    for skill in listing.items.iter_mut().filter(|item| item.kind == ItemKind::Skill) {
        if disabled.contains(&*skill.name) {
            skill.exclude("`disabledSkills` lists it");
        } else if !skill.is_excluded() {
            let size = utf16_len(&skill.text["upfront"]);
            used += size + "\n".len();
            if used > room {
                skill.cut = Some(Shortening { from: size, to: 0 });
                skill.set_upfront(skill.name.clone());
            }
        }
    }
}

/// Of agents whose files have one name, the first is listed, whatever they call themselves.
fn add_agents(listing: &mut Listing) {
    let (cx, mut ids) = (listing.cx, HashSet::new());
    let projects = nearest_first(cx, &[".github/agents", ".claude/agents"]);
    for agent in
        listing.pages_below(&[cx.files(&["$COPILOT_HOME/agents"]), projects].concat(), ".md")
    {
        let id = stem(&agent.file.path).trim_end_matches(".agent");
        let (name, description) = (agent.field("name").unwrap_or(id), agent.description().trim());
        let text = format!("- **{name}**: {description}");
        let item = listing.add_agent(name, &agent, description, &text);
        agent.exclude_unless_yaml(item);
        agent.exclude_if_manual(item);
        item.exclude_if(description.is_empty(), "its front matter needs a `description`");
        item.exclude_if(agent.fields["infer"] == false, "it sets `infer` to false");
        let is_repeated = !item.is_excluded() && !ids.insert(id.to_owned());
        item.exclude_if(is_repeated, "another agent's file has the same name");
    }
}
