//! Zed's rules and skills.

use tare_setup::Lists;
use tare_setup::listing::Listing;
use tare_stream::ItemKind;

use super::{USER_RULES, Zed};

/// Only the first of these that exists is read.
const PROJECT_RULES: [&str; 9] = [
    ".rules",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
    ".github/copilot-instructions.md",
    "AGENT.md",
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
];

/// The most that the names and descriptions of its skills may take together.
const SKILLS_BYTES: usize = 50 << 10;

impl Lists for Zed {
    fn list(&self, listing: &mut Listing) {
        let cx = &self.cx;
        listing.add_whole(cx.files(USER_RULES));
        let why = |_: &str| "Zed reads only the first rules file that it finds".to_owned();
        listing.add_first(cx.files(&PROJECT_RULES), why);
        let mut used = 0;
        for skill in listing.skills_in(&cx.files(&[".agents/skills", "~/.agents/skills"])) {
            let item = listing.add_named_skill(&skill);
            skill.exclude_if_manual(item);
            if !item.is_excluded() {
                used += item.name.len() + skill.description().len();
                item.exclude_if(used > SKILLS_BYTES, "Zed's list of skills is full at 50 KB");
            }
        }
        listing.keep_first_of_each_name(ItemKind::Skill);
    }
}
