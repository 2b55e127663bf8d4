//! Codex CLI's list of skills.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use serde_json::Value;
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::places::{self, folder_of};
use tare_setup::listing::Listing;
use tare_setup::listing::page::Page;
use tare_stream::text::Encoding;
use tare_stream::{Item, ItemKind, Scope};

use super::config::{CodexPlugin, Config};
use super::present::shortened;
use super::table::rules;

/// A folder of skills, and the plugin that brings it.
type Root = (ClientFile, Option<CodexPlugin>);

pub fn list(listing: &mut Listing, config: &Config) {
    let cx = listing.cx;
    let user =
        |place| places::resolve(cx, place).map(|path| ClientFile::own(cx, Scope::User, path));
    let mut before_own = config.in_project(cx, ".codex/skills");
    before_own.reverse();
    before_own.extend(["$CODEX_HOME/skills", "~/.agents/skills"].into_iter().filter_map(user));
    let managed =
        cx.managed_dir.iter().map(|at| ClientFile::own(cx, Scope::Managed, at.join("skills")));
    let plain = |folder: ClientFile| (folder, None);
    let plugins = config.plugins(cx).into_iter();
    let plugins = plugins.map(|plugin| (plugin.part("skills", "skills"), Some(plugin)));
    let last = config.in_project(cx, ".agents/skills").into_iter().map(plain);

    // Paths are given from numbered folders. The built-in skills' folder takes a number too.
    let mut bases = IndexSet::new();
    for folder in before_own {
        add_root(listing, config, plain(folder), &mut bases);
    }
    bases.insert(PathBuf::new());
    for root in managed.map(plain).chain(plugins).chain(last) {
        add_root(listing, config, root, &mut bases);
    }
    if *config.settings.get("/skills/include_instructions") == false {
        listing.exclude_all(ItemKind::Skill, "`skills.include_instructions` is false");
    }
    hold_to_budget(listing, config);
}

fn add_root(listing: &mut Listing, config: &Config, root: Root, bases: &mut IndexSet<PathBuf>) {
    let (folder, plugin) = root;
    let pages = listing.skills_below(&folder, false);
    let prefix = plugin.as_ref().map_or(String::new(), |plugin| format!("{}:", plugin.name));
    // Plugins that have one skill each share the number of their marketplace.
    let base = plugin.filter(|_| pages.len() == 1).map_or(folder.path, |plugin| plugin.market);
    for page in pages {
        let number = bases.get_index_of(&base).unwrap_or(bases.len());
        let file = format!("r{number}/{}", places::way_down(&base, &page.file.path));
        if !add(listing, config, &page, &prefix, &file).is_excluded() {
            bases.insert(base.clone());
        }
    }
}

fn describes(config: &Config) -> bool {
    *config.settings.get("/features/omit_skill_descriptions") == false
}

fn add<'l>(
    listing: &'l mut Listing,
    config: &Config,
    page: &Page,
    prefix: &str,
    file: &str,
) -> &'l Item {
    let one_line = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    let name = format!("{prefix}{}", one_line(page.field("name").unwrap_or(page.folder_name())));
    let description = one_line(page.field("description").unwrap_or_default());
    let shown = shortened(&description, rules(listing.cx).skill_description_chars) + " ";
    let text = format!("- {name}: {}(file: {file})", if describes(config) { &shown } else { "" });

    let switches = config.settings.weakest_first().filter(|layer| layer.file.scope == Scope::User);
    let switches =
        switches.filter_map(|layer| layer.value["skills"]["config"].as_array()).flatten();
    let names_it = |switch: &&Value| {
        switch["name"] == name || switch["path"].as_str().map(Path::new) == Some(&page.file.path)
    };
    let is_off = switches.rev().find(names_it).is_some_and(|switch| switch["enabled"] == false);
    let policy = page.file.at(folder_of(&page.file.path).join("agents/openai.yaml"));
    let policy =
        listing.read(&policy).and_then(|file| tare_setup::files::yaml::parse(&file.text).ok());
    let is_manual = policy.is_some_and(|file| file["policy"]["allow_implicit_invocation"] == false);

    let item = listing.add(ItemKind::Skill, &name, &page.file, &text);
    if matches!(page.encoding, Encoding::Utf8Bom | Encoding::Utf16) {
        item.exclude(
            "Codex CLI finds no front matter after a byte order mark; save it as plain UTF-8",
        );
    } else if description.is_empty() {
        item.exclude("its front matter needs a `description`");
    } else if is_off {
        item.exclude("`skills.config` turns it off");
    } else if is_manual {
        item.exclude("its agents/openai.yaml lets only the user invoke it");
    }
    item
}

/// Skills that do not fit are left out: first the user's, and from the end of the alphabet.
fn hold_to_budget(listing: &mut Listing, config: &Config) {
    let (cx, rules) = (listing.cx, rules(listing.cx));
    let share = cx.context_window.unwrap_or(rules.models[0].window) / 100 * rules.skills_percent;
    let budget = config.settings.get("/skills/max_context_tokens").as_u64().unwrap_or(share);
    let mut skills: Vec<_> =
        listing.items.iter_mut().filter(|item| item.kind == ItemKind::Skill).collect();
    skills.retain(|skill| !skill.is_excluded());
    skills.sort_by_cached_key(|skill| (skill.scope, skill.name.clone()));
    let mut used = rules.own_skills_tokens;
    for skill in skills {
        used += (skill.text["upfront"].len() as u64 + 1).div_ceil(4);
        if used > budget && !describes(config) {
            skill.exclude(format!("the list of skills is full at {budget} tokens"));
        }
    }
    if used > budget && describes(config) {
        listing.cx.warn(cx.warning(format!(
            "Codex CLI shortens the descriptions of skills until their list fits {budget} tokens; \
             they are counted whole"
        )));
    }
}
