//! Zed, from its documentation, its source and users' settings files, read in December 2026.

use tare_setup::client::{Location, Readers, ServerFormat};
use tare_setup::files::syntax::Syntax;
use tare_setup::files::values::members;
use tare_setup::listing::Listing;
use tare_setup::servers::draft::Draft;
use tare_setup::servers::handshake::{Handshake, Paging, StatedVersion};
use tare_setup::servers::policy::NameList;
use tare_setup::servers::present::as_served;
use tare_setup::servers::tools::exclude_instructions;
use tare_setup::{Client, Served, ServerEntry, Setup, opened};
use tare_stream::{Item, ItemKind};

pub const FORMAT: ServerFormat =
    ServerFormat { table: "/context_servers", syntax: Syntax::JSONC, ..ServerFormat::USUAL };
const SETTINGS: &[&str] = &[
    "$XDG_CONFIG_HOME/zed/settings.json",
    "~/.config/zed/settings.json",
    "$APPDATA/Zed/settings.json",
];
const USER_RULES: &[&str] = &["$XDG_CONFIG_HOME/zed/AGENTS.md", "$APPDATA/Zed/AGENTS.md"];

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

/// From its source.
const HANDSHAKE: Handshake = Handshake {
    name: "Zed",
    version: StatedVersion::Fixed("0.1.0"),
    paging: Paging::FirstPage,
    ..Handshake::NO_RECORD
};

pub(crate) static ZED: Client = Client {
    id: "zed",
    title: "Zed",
    files: &[
        (Location::User(SETTINGS), Readers::ThisClient, FORMAT),
        (Location::Project(".zed/settings.json"), Readers::ThisClient, FORMAT),
    ],
    settings: &[Location::User(SETTINGS)],
    try_syntax: Some(Syntax::JSONC),
    signs: &[Location::User(USER_RULES)],
    weak_signs: &[".rules"],
    holds_other_settings: true,
    unseen: &["default rules in the rules library"],
    handshake: HANDSHAKE,
    ..Client::NO_RECORD
};

opened!(Zed);

impl Setup for Zed {
    fn adapt(&self, draft: &mut Draft) {
        draft.disable_if("enabled", false);
        if let Some(older) = draft.settings["command"].as_object().cloned() {
            older.into_iter().for_each(|(key, value)| draft.set(&key, value));
            draft.rename("path", "command");
        }
        if draft.settings["command"].is_null() && draft.settings["url"].is_null() {
            draft.give_up("an extension starts it, and its command is in no file; measure it with mcp-capture -- COMMAND");
        }
        let agent = self.settings.get("/agent");
        let name = agent["default_profile"].as_str().unwrap_or("write");
        let profile = &agent["profiles"][name];
        let by_default = matches!(name, "write" | "ask");
        let enables_all = profile["enable_all_context_servers"].as_bool().unwrap_or(by_default);
        let switched = |on: bool| {
            let switches = members(&profile["context_servers"][&draft.name]["tools"]);
            let names = switches
                .filter(|(_, switch)| (**switch != false) == on)
                .map(|(name, _)| name.clone());
            NameList {
                names: names.collect(),
                reason: "the default profile does not enable it".to_owned(),
            }
        };
        draft.policy.denied = Some(switched(false));
        draft.policy.allowed = (!enables_all).then(|| switched(true));
    }

    /// Its type for a server's greeting has no field for instructions.
    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        let mut items = as_served(&self.cx, entry, served, str::to_owned);
        exclude_instructions(&self.cx, &mut items);
        items
    }

    fn list(&self, listing: &mut Listing) {
        listing.add_whole(USER_RULES, &[]);
        let files = PROJECT_RULES.map(|name| listing.in_project(name));
        let mut found = files.iter().filter(|file| file.path.is_file());
        if let Some(first) = found.next() {
            listing.memory(first);
        }
        found.for_each(|other| {
            listing.skip(other, "Zed reads only the first rules file that it finds")
        });
        add_skills(listing);
    }
}

fn add_skills(listing: &mut Listing) {
    let mut folders = vec![listing.in_project(".agents/skills")];
    folders.extend(listing.of_user(&["~/.agents/skills"]));
    let mut used = 0;
    for skill in Vec::from_iter(folders.iter().flat_map(|folder| listing.skills_in(folder))) {
        let item = listing.add_tagged_skill(&skill);
        skill.exclude_if_manual(item);
        if !item.is_excluded() {
            used += item.name.len() + skill.field("description").map_or(0, str::len);
            if used > SKILLS_BYTES {
                item.exclude("Zed's list of skills is full at 50 KB");
            }
        }
    }
    listing.keep_first_of_each_name(ItemKind::Skill);
}
