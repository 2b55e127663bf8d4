//! Codex CLI's instruction files and agent roles.

use serde_json::Value;
use tare_setup::Context;
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::places;
use tare_setup::files::trust::Trust;
use tare_setup::files::values::{members, strings};
use tare_setup::listing::{Listing, own_prompt, with_its_mark};
use tare_stream::text::utf16_len;
use tare_stream::{Item, ItemKind, Scope, Shortening};

use super::config::Config;
use super::skills;
use super::table::{SYNTAX, rules};

/// In each folder, only the first that is there is read.
const NAMES: [&str; 2] = ["AGENTS.override.md", "AGENTS.md"];

pub fn list(cx: &Context, config: &Config) -> Vec<Item> {
    let mut listing = Listing::new(cx);
    let key = "developer_instructions";
    if let Some(layer) =
        config.settings.weakest_first().rfind(|layer| layer.value.get(key).is_some())
    {
        listing.add(
            ItemKind::Memory,
            key,
            &layer.file,
            layer.value[key].as_str().unwrap_or_default(),
        );
    }
    replace_prompt(&mut listing, config);
    user_file(&mut listing, config);
    project_files(&mut listing, config);
    roles(&mut listing, config);
    skills::list(&mut listing, config);
    listing.items
}

/// The file, or else the text, that takes the place of the client's prompt.
fn replace_prompt(listing: &mut Listing, config: &Config) {
    if let Some((Value::String(path), layer)) = config.settings.find("/model_instructions_file") {
        let folder = places::folder_of(&layer.file.path);
        if let Some(path) = places::from_setting(listing.cx, folder, path) {
            listing.memory(&layer.file.at(path));
        }
    } else if let Some((Value::String(text), layer)) = config.settings.find("/instructions") {
        own_prompt::add(listing, "instructions", &layer.file, text);
    }
}

fn user_file(listing: &mut Listing, config: &Config) {
    let mut found = false;
    for path in config.home.iter().flat_map(|home| NAMES.map(|name| home.join(name))) {
        let file = ClientFile::own(listing.cx, Scope::User, path);
        if found {
            listing.skip(&file, "AGENTS.override.md takes its place");
        } else if let Some(text) = listing.read(&file).map(with_its_mark) {
            found = !listing.add_memory(&file, text.trim()).is_excluded();
        }
    }
}

fn project_files(listing: &mut Listing, config: &Config) {
    let limit = config.settings.get("/project_doc_max_bytes").as_u64();
    let mut room = limit.unwrap_or(rules(listing.cx).project_doc_bytes) as usize;
    let fallbacks = strings(Some(config.settings.get("/project_doc_fallback_filenames")));
    let names: Vec<_> = NAMES.into_iter().chain(fallbacks).collect();
    for folder in config.in_project(listing.cx, "") {
        let mut files =
            names.iter().map(|name| folder.join(name)).filter(|file| file.path.is_file());
        let Some(file) = files.next() else { continue };
        if config.trust == Trust::Refused {
            listing.skip(&file, "the project is marked as untrusted");
        } else if room == 0 {
            listing.skip(&file, "the files above it use up `project_doc_max_bytes`");
        } else if let Some(text) = listing.read(&file).map(with_its_mark) {
            let kept = if text.trim().is_empty() { 0 } else { text.len().min(room) };
            let sent = String::from_utf8_lossy(&text.as_bytes()[..kept]);
            let cut = Shortening { from: utf16_len(&text), to: utf16_len(&sent) };
            listing.add_memory(&file, &sent).cut = (text.len() > room).then_some(cut);
            room -= kept;
        }
        for other in files.filter(|other| other.path != file.path) {
            listing.skip(&other, "only the first instruction file of a folder is read");
        }
    }
}

fn roles(listing: &mut Listing, config: &Config) {
    let cx = listing.cx;
    let mut folders = Vec::from_iter(
        config.home.iter().map(|home| ClientFile::own(cx, Scope::User, home.join("agents"))),
    );
    folders.extend(config.in_project(cx, ".codex/agents"));
    for layer in config.settings.weakest_first() {
        for (name, role) in
            members(&layer.value["agents"]).filter(|role| role.1["description"].is_string())
        {
            add_role(listing, name, &layer.file, role);
        }
    }
    for folder in folders {
        for file in listing.below(&folder, ".toml") {
            let Some(text) = listing.read(&file) else { continue };
            let Some(role) = file.parse(cx, &text, SYNTAX) else { continue };
            if !role.file.approved {
                config.trust.warn_of(cx, &[role]);
                continue;
            }
            let Some(name) = role.value["name"].as_str() else { continue };
            let item = add_role(listing, name, &role.file, &role.value);
            if !["description", "developer_instructions"]
                .iter()
                .all(|key| role.value[key].is_string())
            {
                item.exclude("it needs a `description` and `developer_instructions`");
            }
        }
    }
    listing.keep_last_of_each_name(ItemKind::Agent);
}

fn add_role<'l>(
    listing: &'l mut Listing,
    name: &str,
    file: &ClientFile,
    role: &Value,
) -> &'l mut Item {
    let description = role["description"].as_str().unwrap_or_default().trim();
    let item =
        listing.add_agent(name, file, description, &format!("{name}: {{\n{description}\n}}"));
    item.set_deferred("");
    item
}
