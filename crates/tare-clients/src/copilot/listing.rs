//! Copilot CLI's instruction files and rules, its skills, among which it lists commands, and its agents.

use std::collections::HashSet;

use tare_setup::files::client_file::ClientFile;
use tare_setup::files::front_matter::Parsed;
use tare_setup::files::places::{self, file_name, stem, way_down};
use tare_setup::files::settings::Settings;
use tare_setup::files::values::string_or_strings;
use tare_setup::listing::imports::{self, ImportOutcome};
use tare_setup::listing::page::Page;
use tare_setup::listing::{Listing, xml_escaped};
use tare_stream::text::utf16_len;
use tare_stream::{Item, ItemKind, Scope, Shortening, Trigger};

use super::{RELEASES, in_project};

/// The variable that names further folders with a `.github/instructions`.
pub const MORE_FOLDERS: &str = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS";
/// The reason on the item of a rule that is only a row in a table.
pub const ONLY_A_ROW: &str = "only its row in the table of rules is in every request";

const FILES: [&str; 4] = [".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"];
const RULES: &str = ".github/instructions";

pub fn list(listing: &mut Listing, settings: &Settings) {
    instruction_files(listing, settings);
    skills_and_agents(listing, settings);
    super::config::warn_of_plugins(listing.cx, settings);
}

fn instruction_files(listing: &mut Listing, settings: &Settings) {
    let cx = listing.cx;
    add_files(listing, settings);
    let mut folders = listing.of_user(&["$COPILOT_HOME/instructions"]);
    let mut nested = in_project(cx, settings, RULES).into_iter();
    folders.extend(nested.next());
    folders.iter().for_each(|folder| add_rules(listing, folder, ".instructions.md", "applyTo"));
    let more = cx.client_variable(MORE_FOLDERS).into_iter().flat_map(|list| list.split(','));
    let more = more.map(|at| ClientFile::own(cx, Scope::User, cx.project.join(at).join(RULES)));
    for folder in nested.chain(more) {
        add_rules(listing, &folder, ".instructions.md", "applyTo");
    }
    for folder in in_project(cx, settings, ".claude/rules") {
        add_rules(listing, &folder, ".md", "paths");
    }
}

fn add_files(listing: &mut Listing, settings: &Settings) {
    let cx = listing.cx;
    let mut files = listing.of_user(&["$COPILOT_HOME/copilot-instructions.md"]);
    files.extend(FILES.iter().flat_map(|name| in_project(cx, settings, name)));
    let (depth, refuses) = (RELEASES.here(cx).import_depth, imports::Refuses::Any);
    let style = imports::ImportStyle { depth, refuses, write: import };
    let mut texts = HashSet::new();
    for file in files {
        let Some(text) = listing.read(&file).map(|read| read.text) else { continue };
        let item = match file_name(&file.path) {
            "GEMINI.md" => listing.add_memory(&file, &text),
            _ => listing.add_memory(&file, &imports::expand(cx, &style, &file, &text)),
        };
        if !texts.insert(text) {
            item.exclude("another file has the same text");
        }
    }
    listing.add_nested(&["AGENTS.md"], |_, text| text);
    for file in in_project(cx, settings, ".claude/CLAUDE.md") {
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
        ImportOutcome::Outside | ImportOutcome::Missing | ImportOutcome::Folder => {
            format!("@{target}")
        }
    }
}

/// A rule for every file is sent whole, front matter and all. Any other is a row in a table.
fn add_rules(listing: &mut Listing, folder: &ClientFile, ending: &str, key: &str) {
    for file in listing.below(folder, ending) {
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
        if barred.any(|agent| matches!(agent, "coding-agent" | "cloud-agent")) {
            item.exclude("its `excludeAgent` keeps it from Copilot CLI");
        }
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

pub const DISABLED: &str = "/disabledSkills";

const PROJECT_SKILLS: [&str; 3] = [".github/skills", ".agents/skills", ".claude/skills"];
const USER_SKILLS: [&str; 2] = ["$COPILOT_HOME/skills", "~/.agents/skills"];
/// How many lines of its body describe a skill that has no description.
const DESCRIBING_LINES: usize = 3;

fn skills_and_agents(listing: &mut Listing, settings: &Settings) {
    let cx = listing.cx;
    let nearest_first = |name: &str| in_project(cx, settings, name).into_iter().rev();
    let project = PROJECT_SKILLS.into_iter().flat_map(nearest_first).map(|it| (it, "project"));
    let user = listing.of_user(&USER_SKILLS).into_iter().map(|it| (it, "user"));
    let named = settings.strings("/skillDirectories");
    let named = named.filter_map(|path| places::from_setting(cx, &cx.project, path));
    let named = named.map(|path| (ClientFile::own(cx, Scope::User, path), "custom"));
    for (folder, location) in project.chain(user).chain(named) {
        for skill in listing.outermost_skills(&folder) {
            let item = add_skill(listing, &skill, skill.folder_name(), location);
            if skill.parsed == Parsed::Absent {
                item.exclude("it has no front matter: the first line must be just ---");
            }
        }
    }
    for folder in nearest_first(".claude/commands") {
        let mut files = listing.children(&folder);
        files.retain(|file| file_name(&file.path).ends_with(".md"));
        for command in Vec::from_iter(files.into_iter().filter_map(|file| listing.page(file))) {
            add_skill(listing, &command, stem(&command.file.path), "project");
        }
    }
    listing.keep_first_of_each_name(ItemKind::Skill);
    fit_skills(listing, settings);

    let mut folders = listing.of_user(&["$COPILOT_HOME/agents"]);
    folders.extend([".github/agents", ".claude/agents"].into_iter().flat_map(nearest_first));
    add_agents(listing, &folders);
}

fn add_skill<'l>(
    listing: &'l mut Listing,
    page: &Page,
    default_name: &str,
    location: &str,
) -> &'l mut Item {
    let most = RELEASES.here(listing.cx).skill_description_chars;
    let name = page.field("name").unwrap_or(default_name).trim().replace(' ', "-");
    let description =
        page.field("description").map(|it| it.trim().to_owned()).unwrap_or_else(|| {
            let lines = page.body.lines().map(str::trim);
            let prose = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
            Vec::from_iter(prose.take(DESCRIBING_LINES)).join(" ").chars().take(most).collect()
        });
    let text = format!(
        "<skill>\n  <name>{name}</name>\n  <description>{}</description>\n  \
         <location>{location}</location>\n</skill>",
        xml_escaped(&description)
    );
    let item = listing.add_skill(&name, page, &text);
    page.exclude_unless_yaml(item);
    page.exclude_if_manual(item);
    if name.contains(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c)) {
        item.exclude("its name may hold only letters, digits, spaces, `_`, `.` and `-`");
    } else if description.chars().count() > most {
        item.exclude(format!("its description is longer than {most} characters"));
    }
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
fn add_agents(listing: &mut Listing, folders: &[ClientFile]) {
    let mut ids = HashSet::new();
    for file in Vec::from_iter(folders.iter().flat_map(|folder| listing.below(folder, ".md"))) {
        let Some(agent) = listing.page(file) else { continue };
        let id = stem(&agent.file.path).trim_end_matches(".agent");
        let name = agent.field("name").unwrap_or(id);
        let description = agent.field("description").unwrap_or_default().trim();
        let text = format!("- **{name}**: {description}");
        let item = listing.add_agent(name, &agent.file, description, &agent.body, &text);
        agent.exclude_unless_yaml(item);
        agent.exclude_if_manual(item);
        if description.is_empty() {
            item.exclude("its front matter needs a `description`");
        } else if agent.fields["infer"] == false {
            item.exclude("it sets `infer` to false");
        } else if !item.is_excluded() && !ids.insert(id.to_owned()) {
            item.exclude("another agent's file has the same name");
        }
    }
}
