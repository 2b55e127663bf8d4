//! Cline, as its command-line program 3.0.76 was seen to behave. Its extension for VS Code reads
//! the same file of servers, and was not run.

mod entry;
mod listing;
mod request;

use std::collections::HashSet;

use serde_json::Value;
use tare_setup::client::{Location, Readers, ServerFormat};
use tare_setup::deferral::posture;
use tare_setup::files::places::file_name;
use tare_setup::files::settings::Settings;
use tare_setup::files::syntax::{Stance, Syntax};
use tare_setup::own_load::{OwnRules, Recordings, remove};
use tare_setup::release::{Claim, Dated, Version, npm_version};
use tare_setup::servers::dialect::Form;
use tare_setup::servers::draft::Draft;
use tare_setup::servers::handshake::{Handshake, Paging, StatedVersion};
use tare_setup::servers::present::{instructions_item, tool_item};
use tare_setup::servers::tools::{exclude_app_tools, exclude_instructions, keep_last_of_each_name};
use tare_setup::{Client, Context, Served, ServedTool, ServerEntry};
use tare_stream::{Basis, Item, ItemKind, Mode, js};

/// Its own folder, then where its extension for VS Code used to keep the file.
const FILES: &[&str] = &[
    "$CLINE_MCP_SETTINGS_PATH",
    "$XDG_CONFIG_HOME/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
    "~/Library/Application Support/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
    "$APPDATA/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
];

const SYNTAX: Syntax = Syntax {
    byte_order_mark: Stance::Refuses,
    utf16: Stance::Refuses,
    comments: Stance::Refuses,
    trailing_commas: Stance::Refuses,
    numbers: Stance::Refuses,
    ..Syntax::JSON
};

/// The longest name of a tool, release by release.
const NAME_CHARS: Dated<usize> = Dated(&[Claim(Version(3, 0, 76), 64, Basis::Observed)]);

const DISABLED_TOOLS: &str = "/disabledTools";

const OWN_RULES: OwnRules = OwnRules {
    recorded_as: |model| match model.contains("gpt") || model.contains("codex") {
        true => "gpt-5.4",
        false => "other",
    },
    around_item: |_, item| match item.kind {
        ItemKind::Memory => format!("\n\n## {}\n", file_name(item.name.as_ref())),
        ItemKind::Skill => ", ".to_owned(),
        _ => String::new(),
    },
    complete: |scene, items| {
        let disabled = Vec::from_iter(scene.settings.strings(DISABLED_TOOLS));
        remove(items, "tool", "`disabledTools` lists it", |name| disabled.contains(&name));
    },
    ..OwnRules::NONE
};

/// Observed in 3.0.76.
const HANDSHAKE: Handshake = Handshake {
    name: "@cline/core",
    version: StatedVersion::Fixed("0.0.0"),
    revision: "2024-11-05",
    paging: Paging::FirstPage,
    ..Handshake::NO_RECORD
};

pub(crate) static CLINE: Client = Client {
    id: "cline",
    title: "Cline",
    installed_version: |cx| npm_version(cx, "cline", "cline"),
    variables: &["CLINE_DIR", "CLINE_DATA_DIR", "CLINE_MCP_SETTINGS_PATH"],
    files: &[(
        Location::User(FILES),
        Readers::ThisClient,
        ServerFormat {
            syntax: SYNTAX,
            forms: &[Form::Env],
            spoiling_key: entry::refused_key,
            ..ServerFormat::USUAL
        },
    )],
    settings: &[Location::User(&["$CLINE_DATA_DIR/settings/global-settings.json"])],
    try_syntax: Some(Syntax::JSONC),
    signs: (&[], &[".clinerules", ".cline/rules"]),
    adapt,
    present,
    list: listing::list,
    posture: |cx, _| {
        posture(cx, Mode::LoadsUpfront, NAME_CHARS.basis_here(cx), "Cline sends every tool in full")
    },
    own_load: Some(Recordings::new(include_str!("own.tsv"))),
    own_rules: OWN_RULES,
    unseen: &["plugins, and the rules of other clients that only its VS Code extension reads"],
    turn_off: (
        Some("set \"disabled\": true on {server} in cline_mcp_settings.json"),
        Some("add \"{server}__{tool}\" to disabledTools in Cline's global-settings.json"),
    ),
    requests: Some(&request::REQUESTS),
    handshake: HANDSHAKE,
    ..Client::NO_RECORD
};

fn adapt(_: &Context, _: &Settings, draft: &mut Draft) {
    draft.disable_if("disabled", true);
    if let Some(Value::Object(transport)) = draft.take("transport") {
        transport.into_iter().for_each(|(key, value)| draft.set(&key, value));
    }
    if draft.settings["type"].is_null() {
        draft.rename("transportType", "type");
    }
    if draft.settings["type"].is_null()
        && draft.settings["command"].is_null()
        && draft.settings["url"].is_string()
    {
        draft.set("type", "sse");
    }
}

fn present(cx: &Context, settings: &Settings, entry: &ServerEntry, served: &Served) -> Vec<Item> {
    let disabled: HashSet<&str> = settings.strings(DISABLED_TOOLS).collect();
    let item = |tool: &ServedTool| {
        let name = sent_name(cx, &entry.name, &tool.name);
        let description = match js::trim(tool.description()) {
            "" => &format!("Execute MCP tool \"{}\" from server \"{}\".", tool.name, entry.name),
            description => description,
        };
        let mut schema = tool.schema().as_object().cloned().unwrap_or_default();
        schema.shift_remove("$schema");
        if !schema.contains_key("type") {
            schema.shift_insert(0, "type".to_owned(), "object".into());
        }
        let mut item = tool_item(cx, entry, tool, &name, description, &schema.into());
        if disabled.contains(&*name) {
            item.exclude("`disabledTools` lists it");
        }
        item
    };
    let mut items: Vec<Item> = served.tools.iter().map(item).collect();
    exclude_app_tools(served, &mut items);
    keep_last_of_each_name(items.iter_mut());
    items.extend(served.instructions.iter().map(|text| instructions_item(cx, entry, text)));
    exclude_instructions(cx, &mut items);
    items
}

/// A name that is too long, or has other characters than an API takes, ends in a hash.
fn sent_name(cx: &Context, server: &str, tool: &str) -> String {
    let (name, most) = (format!("{server}__{tool}"), *NAME_CHARS.here(cx));
    let is_odd = |c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c);
    if name.len() <= most && !name.contains(is_odd) {
        return name;
    }
    let letters = Vec::from_iter(name.chars());
    let runs = letters.chunk_by(|a, b| is_odd(*a) && is_odd(*b));
    let plain = runs.map(|run| if is_odd(run[0]) { '_' } else { run[0] });
    let hash = format!("_{:.8}", sha1_smol::Sha1::from(&name).digest().to_string());
    plain.take(most - hash.len()).chain(hash.chars()).collect()
}
