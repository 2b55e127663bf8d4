//! Windsurf's rules, skills and agents, and those that it takes up from other clients.

use tare_setup::Lists;
use tare_setup::files::{ClientFile, stem};
use tare_setup::listing::{Applies, Listing, Page, rules};
use tare_stream::text::{utf16_len, utf16_prefix};
use tare_stream::{Item, ItemKind, Shortening};

use super::{GLOBAL_RULES, RULE_FOLDERS, Windsurf};
use crate::cursor;

const GLOBAL_RULES_CHARS: usize = 6000;
const RULE_CHARS: usize = 12_000;
const SKILLS: [&str; 6] = [
    ".devin/skills",
    ".windsurf/skills",
    ".agents/skills",
    "$XDG_CONFIG_HOME/devin/skills",
    "~/.codeium/windsurf/skills",
    "~/.agents/skills",
];

impl Lists for Windsurf {
    fn list(&self, listing: &mut Listing) {
        let cx = &self.cx;
        listing.add_whole(cx.files(&[GLOBAL_RULES]));
        cut(&mut listing.items, GLOBAL_RULES_CHARS);
        let first_rule = listing.items.len();
        let folder = RULE_FOLDERS.into_iter().find(|name| cx.project.join(name).exists());
        rules::add(listing, folder.unwrap_or(RULE_FOLDERS[1]), ".md", applies);
        cut(&mut listing.items[first_rule..], RULE_CHARS);
        let whole = ["$XDG_CONFIG_HOME/devin/AGENTS.md", "AGENTS.md", "AGENT.md", ".windsurfrules"];
        listing.add_whole(cx.files(&whole));
        listing.add_whole(cx.in_project("AGENTS.local.md").personal(cx));
        listing.add_nested(&["AGENTS.md"], |_, text| text);
        if self.imports("cursor") {
            for ending in [".mdc", ".md"] {
                rules::add(listing, cursor::RULES, ending, cursor::applies);
            }
        }

        let mut skills = listing.skills_in(&cx.files(&SKILLS));
        if self.imports("claude") {
            listing.add_whole(cx.files(&["~/.claude/CLAUDE.md", "CLAUDE.md"]));
            skills.extend(listing.skills_below(&cx.in_project(".claude/skills"), false));
            skills.extend(listing.pages_below(&[cx.in_project(".claude/commands")], ".md"));
        }
        for skill in skills {
            let name = name_of(&skill, "SKILL");
            let text = format!("- {name}: {}", skill.description());
            skill.exclude_if_manual(listing.add_skill(name, &skill, &text));
        }
        listing.keep_first_of_each_name(ItemKind::Skill);

        // An agent is a Markdown file, or a folder with an `AGENT.md`.
        for folder in
            cx.files(&[".devin/agents", ".agents/agents", "$XDG_CONFIG_HOME/devin/agents"])
        {
            let page = |it: ClientFile| if it.ends_with(".md") { it } else { it.join("AGENT.md") };
            for agent in listing.pages(folder.children(cx).into_iter().map(page)) {
                cursor::add_agent(listing, name_of(&agent, "AGENT"), &agent);
            }
        }
        listing.keep_first_of_each_name(ItemKind::Agent);
    }
}

/// Without a `name`, a file with the `usual` name is called after its folder.
fn name_of<'p>(page: &'p Page, usual: &str) -> &'p str {
    if stem(&page.file.path) == usual { page.skill_name() } else { page.name() }
}

fn applies(rule: &Page) -> Applies {
    match rule.field("trigger") {
        Some("glob") => Applies::ToFiles,
        Some("manual") => Applies::ByName,
        Some("model_decision") => Applies::ByDescription,
        _ => Applies::Always,
    }
}

fn cut(items: &mut [Item], chars: usize) {
    for item in items {
        for text in item.text.values_mut().filter(|text| utf16_len(text) > chars) {
            item.cut = Some(Shortening { from: utf16_len(text), to: chars });
            text.truncate(utf16_prefix(text, chars).len());
        }
    }
}
