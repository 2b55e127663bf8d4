//! Cursor's rules, skills and agents.

use tare_setup::Lists;
use tare_setup::files::string_or_strings;
use tare_setup::listing::{Applies, Listing, Page, rules, sent_path};
use tare_stream::ItemKind;

use super::Cursor;

pub const RULES: &str = ".cursor/rules";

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
            listing.skills_below(&folder, false).iter().for_each(|skill| add_skill(listing, skill));
        }
        listing.keep_first_of_each_name(ItemKind::Skill);
        for agent in
            listing.pages_below(&folders(&[".cursor", ".claude", ".codex"], "agents"), ".md")
        {
            let (name, description) = (agent.name(), agent.description());
            listing.add_agent(name, &agent, description, &format!("- {name}: {description}"));
        }
        listing.keep_first_of_each_name(ItemKind::Agent);
    }
}

fn add_skill(listing: &mut Listing, skill: &Page) {
    let path = sent_path(listing.cx, &skill.file.path);
    let text = format!("<agent_skill fullPath=\"{path}\">{}</agent_skill>", skill.description());
    let item = listing.add_skill(skill.skill_name(), skill, &text);
    skill.exclude_if_manual(item);
    if string_or_strings(&skill.fields["paths"]).next().is_some() {
        item.exclude_until_used("it is listed only once a file that its `paths` name is used");
    }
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
