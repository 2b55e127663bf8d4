//! Windsurf, now Devin Desktop, from its documentation and users' reports up to October 2026.

use tare_setup::client::{Location, Readers, ServerFormat};
use tare_setup::deferral::Cap;
use tare_setup::listing::Listing;
use tare_setup::listing::page::Page;
use tare_setup::listing::rules::{self, Sent};
use tare_setup::servers::dialect::Form;
use tare_setup::servers::draft::Draft;
use tare_setup::servers::policy::ToolKeys;
use tare_setup::{Client, Setup, opened};
use tare_stream::text::{utf16_len, utf16_prefix};
use tare_stream::{Basis, Item, Shortening};

const FORMAT: ServerFormat =
    ServerFormat { forms: &[Form::Env, Form::File], ..ServerFormat::USUAL };
const DEVIN_FILES: &[&str] =
    &["$XDG_CONFIG_HOME/devin/mcp_config.json", "$APPDATA/devin/mcp_config.json"];
const GLOBAL_RULES: &str = "~/.codeium/windsurf/memories/global_rules.md";
const GLOBAL_RULES_CHARS: usize = 6000;
const RULE_CHARS: usize = 12_000;
/// The second is read only where the first is missing.
const RULE_FOLDERS: [&str; 2] = [".devin/rules", ".windsurf/rules"];

pub(crate) static WINDSURF: Client = Client {
    id: "windsurf",
    title: "Windsurf",
    files: &[
        (Location::User(&["~/.codeium/windsurf/mcp_config.json"]), Readers::ThisClient, FORMAT),
        (Location::User(DEVIN_FILES), Readers::ThisClient, FORMAT),
        (Location::Project(".devin/mcp_config.json"), Readers::ThisClient, FORMAT),
    ],
    signs: &[Location::User(&[GLOBAL_RULES]), Location::Downward(&RULE_FOLDERS)],
    weak_signs: &[".windsurfrules"],
    tool_keys: ToolKeys { deny: Some("disabledTools"), ..ToolKeys::NONE },
    cap: Some(Cap { tools: 100, basis: Basis::Documented, beyond: "it leaves some out" }),
    unseen: &["memories, skills, and a team's allowlist"],
    ..Client::NO_RECORD
};

opened!(Windsurf);

impl Setup for Windsurf {
    fn adapt(&self, draft: &mut Draft) {
        draft.disable_if("disabled", true);
        draft.rename("serverUrl", "url");
        draft.rename("transport", "type");
    }

    fn list(&self, listing: &mut Listing) {
        listing.add_whole(&[GLOBAL_RULES], &[]);
        cut(&mut listing.items, GLOBAL_RULES_CHARS);
        let first_rule = listing.items.len();
        let folders = RULE_FOLDERS.map(|name| listing.in_project(name));
        if let Some(folder) = folders.iter().find(|folder| folder.path.exists()) {
            rules::add(listing, folder, ".md", sent);
        }
        cut(&mut listing.items[first_rule..], RULE_CHARS);
        listing.add_whole(&[], &["AGENTS.md", ".windsurfrules"]);
    }
}

fn sent(rule: &Page) -> Sent {
    match rule.field("trigger") {
        Some("glob" | "manual") => Sent::Nothing,
        Some("model_decision") => Sent::Description,
        _ => Sent::Body,
    }
}

fn cut(items: &mut [Item], chars: usize) {
    for item in items {
        if let Some(text) = item.text.get_mut("upfront").filter(|text| utf16_len(text) > chars) {
            item.cut = Some(Shortening { from: utf16_len(text), to: chars });
            text.truncate(utf16_prefix(text, chars).len());
        }
    }
}
