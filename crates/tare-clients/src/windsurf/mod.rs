//! Windsurf, now Devin Desktop, from its documentation and users' reports up to October 2026. Its
//! default agent is Devin CLI's, which also takes up other clients' files.

use tare_setup::client::{Location, Readers, ServerFormat};
use tare_setup::deferral::Cap;
use tare_setup::files::places::stem;
use tare_setup::listing::Listing;
use tare_setup::listing::page::Page;
use tare_setup::listing::rules::{self, Applies};
use tare_setup::servers::dialect::Form;
use tare_setup::servers::draft::Draft;
use tare_setup::servers::policy::ToolKeys;
use tare_setup::{Client, Setup, opened};
use tare_stream::text::{utf16_len, utf16_prefix};
use tare_stream::{Basis, Item, ItemKind, Shortening};

use crate::{cursor, vscode, zed};

const FORMAT: ServerFormat =
    ServerFormat { forms: &[Form::Env, Form::File], ..ServerFormat::USUAL };
const CLAUDES: ServerFormat = ServerFormat { forms: &[Form::Braced], ..ServerFormat::USUAL };
const ZEDS: ServerFormat = zed::FORMAT;
const OPENCODES: ServerFormat = ServerFormat { table: "/mcp", forms: &[Form::NoDollar], ..ZEDS };
/// Each client's name under `read_config_from`, and how the paths of its files of servers end.
const IMPORTED_SERVERS: [(&str, &str); 7] = [
    ("claude", ".claude.json"),
    ("claude", ".mcp.json"),
    ("cursor", ".cursor/mcp.json"),
    ("opencode", "opencode.json"),
    ("vscode", ".vscode/mcp.json"),
    ("zed", ".zed/settings.json"),
    ("zed", "zed/settings.json"),
];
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
        (Location::User(&["~/.config/zed/settings.json"]), Readers::Several, ZEDS),
        (Location::Project(".zed/settings.json"), Readers::Several, ZEDS),
        (Location::Project(".vscode/mcp.json"), Readers::Several, vscode::OWN),
        (Location::User(&["~/.config/opencode/opencode.json"]), Readers::Several, OPENCODES),
        (Location::Project("opencode.json"), Readers::Several, OPENCODES),
        (Location::User(&["~/.claude.json"]), Readers::Several, CLAUDES),
        (Location::Project(".mcp.json"), Readers::Several, CLAUDES),
        (Location::Project(".cursor/mcp.json"), Readers::Several, cursor::FORMAT),
        (Location::User(&["~/.codeium/windsurf/mcp_config.json"]), Readers::ThisClient, FORMAT),
        (Location::User(DEVIN_FILES), Readers::ThisClient, FORMAT),
        (Location::Project(".devin/mcp_config.json"), Readers::ThisClient, FORMAT),
    ],
    settings: &[
        Location::User(&["$XDG_CONFIG_HOME/devin/config.json", "$APPDATA/devin/config.json"]),
        Location::Project(".devin/config.json"),
    ],
    signs: &[
        Location::User(&[GLOBAL_RULES]),
        Location::Downward(&RULE_FOLDERS),
        Location::Downward(&[".devin/skills", ".windsurf/skills"]),
    ],
    weak_signs: &[".windsurfrules"],
    tool_keys: ToolKeys { deny: Some("disabledTools"), ..ToolKeys::NONE },
    cap: Some(Cap {
        tools: 100,
        basis: Basis::Documented,
        beyond: "its older agent, Cascade, leaves some out",
    }),
    unseen: &["memories, and a team's allowlist"],
    ..Client::NO_RECORD
};

opened!(Windsurf);

impl Setup for Windsurf {
    fn adapt(&self, draft: &mut Draft) {
        draft.disable_if("disabled", true);
        draft.disable_if("enabled", false);
        let owner = IMPORTED_SERVERS.iter().find(|row| draft.file.path.ends_with(row.1));
        if let Some((client, _)) = owner.filter(|row| !self.imports(row.0)) {
            draft.disable(format!("`read_config_from.{client}` is false"));
        }
        draft.rename("environment", "env");
        draft.rename("serverUrl", "url");
        draft.rename("transport", "type");
    }

    fn list(&self, listing: &mut Listing) {
        listing.add_whole(&[GLOBAL_RULES], &[]);
        cut(&mut listing.items, GLOBAL_RULES_CHARS);
        let first_rule = listing.items.len();
        let is_used = |name: &&str| self.cx.project.join(name).exists();
        rules::add(
            listing,
            RULE_FOLDERS.into_iter().find(is_used).unwrap_or(RULE_FOLDERS[1]),
            ".md",
            applies,
        );
        cut(&mut listing.items[first_rule..], RULE_CHARS);
        listing.add_whole(
            &["$XDG_CONFIG_HOME/devin/AGENTS.md"],
            &["AGENTS.md", "AGENT.md", ".windsurfrules"],
        );
        if let Some(file) = listing.in_project("AGENTS.local.md").personal(&self.cx) {
            listing.memory(&file);
        }
        listing.add_nested(&["AGENTS.md"], |_, text| text);
        if self.imports("cursor") {
            for ending in [".mdc", ".md"] {
                rules::add(listing, cursor::RULES, ending, cursor::applies);
            }
        }

        let project = [".devin/skills", ".windsurf/skills", ".agents/skills"];
        let mut folders = Vec::from(project.map(|name| listing.in_project(name)));
        folders.extend(listing.of_user(&[
            "$XDG_CONFIG_HOME/devin/skills",
            "~/.codeium/windsurf/skills",
            "~/.agents/skills",
        ]));
        let mut skills =
            Vec::from_iter(folders.iter().flat_map(|folder| listing.skills_in(folder)));
        if self.imports("claude") {
            listing.add_whole(&["~/.claude/CLAUDE.md"], &["CLAUDE.md"]);
            skills.extend(listing.skills_below(&listing.in_project(".claude/skills"), false));
            let commands = listing.below(&listing.in_project(".claude/commands"), ".md");
            skills.extend(commands.into_iter().filter_map(|file| listing.page(file)));
        }
        for skill in skills {
            let by_place = Some(stem(&skill.file.path)).filter(|name| *name != "SKILL");
            let name = skill.field("name").or(by_place).unwrap_or(skill.folder_name());
            let text = format!("- {name}: {}", skill.field("description").unwrap_or_default());
            skill.exclude_if_manual(listing.add_skill(name, &skill, &text));
        }
        listing.keep_first_of_each_name(ItemKind::Skill);
    }
}

impl Windsurf {
    /// Whether it takes up the files of the client that its settings call so.
    fn imports(&self, client: &str) -> bool {
        *self.settings.get(&format!("/read_config_from/{client}")) != false
    }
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
