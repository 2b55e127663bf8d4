//! Cursor, from its documentation and its announcement of January 2026.

use tare_setup::client::{Location, Readers, ServerFormat};
use tare_setup::deferral::posture;
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::places::stem;
use tare_setup::files::values::string_or_strings;
use tare_setup::listing::page::Page;
use tare_setup::listing::rules::{self, Applies};
use tare_setup::listing::{Listing, sent_path};
use tare_setup::servers::dialect::Form;
use tare_setup::servers::handshake::{Handshake, StatedVersion};
use tare_setup::{Client, Setup, opened};
use tare_stream::{Basis, ItemKind, Mode, Posture};

pub const RULES: &str = ".cursor/rules";

pub const FORMAT: ServerFormat =
    ServerFormat { forms: &[Form::Env, Form::Folders, Form::EnvFile], ..ServerFormat::USUAL };

/// From the logs in public reports.
const HANDSHAKE: Handshake = Handshake {
    name: "cursor-vscode",
    version: StatedVersion::Fixed("1.0.0"),
    capabilities: r#"{"roots":{"listChanged":false}}"#,
    ..Handshake::NO_RECORD
};

pub(crate) static CURSOR: Client = Client {
    id: "cursor",
    title: "Cursor",
    files: &[
        (Location::User(&["~/.cursor/mcp.json"]), Readers::ThisClient, FORMAT),
        (Location::Downward(&[".cursor/mcp.json"]), Readers::ThisClient, FORMAT),
    ],
    signs: &[Location::Downward(&[RULES, ".cursor/skills", ".cursor/agents"])],
    weak_signs: &[".cursorrules"],
    unseen: &["user and team rules, plugins, and servers that are switched off in the app"],
    handshake: HANDSHAKE,
    ..Client::NO_RECORD
};

opened!(Cursor);

impl Setup for Cursor {
    fn list(&self, listing: &mut Listing) {
        listing.add_whole(&[], &["AGENTS.md", "CLAUDE.md", ".cursorrules"]);
        rules::add(listing, RULES, ".mdc", applies);
        for file in listing.below(&listing.in_project(RULES), ".md") {
            listing.skip(&file, "Cursor reads only .mdc files in this folder");
        }
        listing.add_nested(&["AGENTS.md"], |_, text| text);
        for folder in folders(listing, &[".cursor", ".agents", ".claude", ".codex"], "skills") {
            listing.skills_below(&folder, false).iter().for_each(|skill| add_skill(listing, skill));
        }
        listing.keep_first_of_each_name(ItemKind::Skill);
        for folder in folders(listing, &[".cursor", ".claude", ".codex"], "agents") {
            for file in listing.below(&folder, ".md") {
                let Some(agent) = listing.page(file) else { continue };
                let name = agent.field("name").unwrap_or(stem(&agent.file.path));
                let description = agent.field("description").unwrap_or_default();
                let text = format!("- {name}: {description}");
                listing.add_agent(name, &agent.file, description, &agent.body, &text);
            }
        }
        listing.keep_first_of_each_name(ItemKind::Agent);
    }

    fn deferral(&self) -> Posture {
        let reason = "Cursor sends the names of tools, and reads the rest when it needs it";
        posture(&self.cx, Mode::DefersAll, Basis::Documented, reason)
    }
}

/// The folder `sort` in each of `owners`: in the project, and then in the home folder.
fn folders(listing: &Listing, owners: &[&str], sort: &str) -> Vec<ClientFile> {
    let project = owners.iter().map(|owner| listing.in_project(owner).join(sort));
    let user = owners.iter().flat_map(|owner| listing.of_user(&[&format!("~/{owner}/{sort}")]));
    project.chain(user).collect()
}

fn add_skill(listing: &mut Listing, skill: &Page) {
    let path = sent_path(listing.cx, &skill.file.path);
    let description = skill.field("description").unwrap_or_default();
    let text = format!("<agent_skill fullPath=\"{path}\">{description}</agent_skill>");
    let item = listing.add_skill(skill.field("name").unwrap_or(skill.folder_name()), skill, &text);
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
