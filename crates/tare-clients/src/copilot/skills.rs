//! Copilot CLI's skills, among which it lists Claude Code's commands, and its agents.

use std::collections::HashSet;

use tare_setup::files::client_file::ClientFile;
use tare_setup::files::front_matter::Parsed;
use tare_setup::files::places::{self, file_name, stem};
use tare_setup::files::settings::Settings;
use tare_setup::listing::page::Page;
use tare_setup::listing::{Listing, xml_escaped};
use tare_stream::text::utf16_len;
use tare_stream::{Item, ItemKind, Scope, Shortening};

use super::{RELEASES, in_project};

pub const DISABLED: &str = "/disabledSkills";

const PROJECT_SKILLS: [&str; 3] = [".github/skills", ".agents/skills", ".claude/skills"];
const USER_SKILLS: [&str; 2] = ["$COPILOT_HOME/skills", "~/.agents/skills"];
/// How many lines of its body describe a skill that has no description.
const DESCRIBING_LINES: usize = 3;

pub fn list(listing: &mut Listing, settings: &Settings) {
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
    let item = listing.add(ItemKind::Skill, &name, &page.file, &text);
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
        let item = listing.add_agent(name, &agent.file, description, &text);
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
