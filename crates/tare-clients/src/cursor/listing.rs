//! Cursor's rules, skills and agents.

use tare_setup::Lists;
use tare_setup::files::string_or_strings;
use tare_setup::listing::{Applies, IN_SUBFOLDER, Listing, Page, rules, sent_path};
use tare_stream::{Item, ItemKind};

use super::Cursor;

pub const RULES: &str = ".cursor/rules";
const NESTED_SKILLS: [&str; 2] = [".cursor/skills", ".agents/skills"];

impl Lists for Cursor {
    fn list(&self, listing: &mut Listing) {
        let cx = &self.cx;
        // The folder `sort` in each of `owners`: in the project, and then in the home folder.
        let folders = |owners: &[&str], sort| {
            let names = ["", "~/"]
                .iter()
                .flat_map(|top| owners.iter().map(move |it| format!("{top}{it}/{sort}")));
            Vec::from_iter(names.flat_map(|name| cx.files(&[&name])))
        };
        listing.add_whole(cx.files(&["AGENTS.md", "CLAUDE.md", ".cursorrules"]));
        rules::add(listing, RULES, ".mdc", applies);
        for file in cx.in_project(RULES).below(cx, ".md") {
            listing.skip(&file, "Cursor reads only .mdc files in this folder");
        }
        listing.add_nested(&["AGENTS.md"], |_, text| text);
        for folder in folders(&[".cursor", ".agents", ".claude", ".codex"], "skills") {
            for skill in listing.skills_below(&folder, false) {
                add_skill(listing, &skill);
            }
        }
        listing.keep_first_of_each_name(ItemKind::Skill);
        cx.reading_for_later(|| {
            for folder in listing.subfolders(&NESTED_SKILLS) {
                for skill in NESTED_SKILLS
                    .map(|it| listing.skills_below(&folder.join(it), false))
                    .iter()
                    .flatten()
                {
                    add_skill(listing, skill).exclude_until_used(IN_SUBFOLDER);
                }
            }
        });
        let agents =
            listing.pages_below(&folders(&[".cursor", ".claude", ".codex"], "agents"), ".md");
        agents.iter().for_each(|agent| add_agent(listing, agent.name(), agent));
        listing.keep_first_of_each_name(ItemKind::Agent);
    }
}

pub fn add_agent(listing: &mut Listing, name: &str, agent: &Page) {
    listing.add_agent(
        name,
        agent,
        agent.description(),
        &format!("- {name}: {}", agent.description()),
    );
}

fn add_skill<'l>(listing: &'l mut Listing, skill: &Page) -> &'l mut Item {
    let path = sent_path(listing.cx, &skill.file.path);
    let text = format!("<agent_skill fullPath=\"{path}\">{}</agent_skill>", skill.description());
    let item = listing.add_skill(skill.skill_name(), skill, &text);
    skill.exclude_if_manual(item);
    // `globs` is the older name.
    let mut paths =
        ["paths", "globs"].into_iter().flat_map(|key| string_or_strings(&skill.fields[key]));
    if paths.any(|glob| !glob.is_empty()) {
        item.exclude_until_used("it is listed only once a file that its `paths` name is used");
    }
    item
}

pub fn applies(rule: &Page) -> Applies {
    let has_globs = rule.field("globs").is_some() || rule.fields["globs"].get(0).is_some();
    // A bare `*.ts` is not YAML. In such front matter a comment is read as part of its value.
    let always = rule.text("alwaysApply").unwrap_or_default();
    match () {
        () if always.split_whitespace().next() == Some("true") => Applies::Always,
        () if has_globs => Applies::ToFiles,
        () if rule.field("description").is_some() => Applies::ByDescription,
        () => Applies::ByName,
    }
}
