//! Codex CLI's instruction files, agent roles and skills.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use serde_json::Value;
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::places::{self, folder_of};
use tare_setup::files::trust::Trust;
use tare_setup::files::values::{members, strings};
use tare_setup::listing::page::Page;
use tare_setup::listing::{Listing, own_prompt, with_its_mark};
use tare_stream::text::{Encoding, utf16_len};
use tare_stream::{Item, ItemKind, Scope, Shortening};

use super::Codex;
use super::config::{CodexPlugin, MANIFESTS, SYNTAX, rules};
use super::servers::shortened;

/// In each folder, only the first that is there is read.
const NAMES: [&str; 2] = ["AGENTS.override.md", "AGENTS.md"];

pub fn list(listing: &mut Listing, setup: &Codex) {
    let key = "developer_instructions";
    if let Some(layer) =
        setup.settings.weakest_first().rfind(|layer| layer.value.get(key).is_some())
    {
        listing.add(
            ItemKind::Memory,
            key,
            &layer.file,
            layer.value[key].as_str().unwrap_or_default(),
        );
    }
    replace_prompt(listing, setup);
    user_file(listing, setup);
    project_files(listing, setup);
    // The client does not send these. Its prompt tells the model to read them.
    listing.add_nested(&NAMES, |_, text| text);
    memories(listing, setup);
    roles(listing, setup);
    skills(listing, setup);
}

/// The file, or else the text, that takes the place of the client's prompt.
fn replace_prompt(listing: &mut Listing, setup: &Codex) {
    if let Some((Value::String(path), layer)) = setup.settings.find("/model_instructions_file") {
        let folder = places::folder_of(&layer.file.path);
        if let Some(path) = places::from_setting(listing.cx, folder, path) {
            // It may be an instruction file as well, and is then sent twice.
            let origin = Some("`model_instructions_file`".to_owned());
            let file = ClientFile { origin, ..layer.file.at(path) };
            if let Some(read) = file.reach.text(&file.path).ok(listing.cx) {
                listing.add_memory(&file, &read.text);
            }
        }
    } else if let Some((Value::String(text), layer)) = setup.settings.find("/instructions") {
        own_prompt::add(listing, "instructions", &layer.file, text);
    }
}

/// The summary of what the client has remembered. Of a long one it sends the two ends.
fn memories(listing: &mut Listing, setup: &Codex) {
    let is_on = *setup.settings.get("/features/memories") == true
        && *setup.settings.get("/memories/use_memories") != false;
    for file in
        listing.of_user(&["$CODEX_HOME/memories/memory_summary.md"]).into_iter().filter(|_| is_on)
    {
        let Some(read) = listing.read(&file) else { continue };
        let (text, most) = (read.text.trim(), rules(listing.cx).memories_bytes);
        let file = ClientFile { origin: Some("`features.memories`".to_owned()), ..file };
        if text.len() <= most {
            listing.add_memory(&file, text);
            continue;
        }
        let start = &text[..text.floor_char_boundary(most / 2)];
        let end = &text[text.ceil_char_boundary(text.len() - most / 2)..];
        let sent = format!("{start}…{} tokens truncated…{end}", (text.len() - most).div_ceil(4));
        let cut = Shortening { from: utf16_len(text), to: utf16_len(start) + utf16_len(end) };
        listing.add_memory(&file, &sent).cut = Some(cut);
    }
}

fn user_file(listing: &mut Listing, setup: &Codex) {
    let mut found = false;
    for path in setup.home.iter().flat_map(|home| NAMES.map(|name| home.join(name))) {
        let file = ClientFile::own(listing.cx, Scope::User, path);
        if found {
            listing.skip(&file, "AGENTS.override.md takes its place");
        } else if let Some(text) = listing.read(&file).map(with_its_mark) {
            found = !listing.add_memory(&file, text.trim()).is_excluded();
        }
    }
}

fn project_files(listing: &mut Listing, setup: &Codex) {
    let limit = setup.settings.get("/project_doc_max_bytes").as_u64();
    let mut room = limit.unwrap_or(rules(listing.cx).project_doc_bytes) as usize;
    let fallbacks = strings(Some(setup.settings.get("/project_doc_fallback_filenames")));
    let names: Vec<_> = NAMES.into_iter().chain(fallbacks).collect();
    for folder in setup.in_project("") {
        let mut files =
            names.iter().map(|name| folder.join(name)).filter(|file| file.path.is_file());
        let Some(file) = files.next() else { continue };
        if setup.trust == Trust::Refused {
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

fn roles(listing: &mut Listing, setup: &Codex) {
    let cx = listing.cx;
    let mut folders = Vec::from_iter(
        setup.home.iter().map(|home| ClientFile::own(cx, Scope::User, home.join("agents"))),
    );
    folders.extend(setup.in_project(".codex/agents"));
    for layer in setup.settings.weakest_first() {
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
                setup.trust.warn_of(cx, &[role]);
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
    let prompt = role["developer_instructions"].as_str().unwrap_or_default();
    let item = listing.add_agent(
        name,
        file,
        description,
        prompt,
        &format!("{name}: {{\n{description}\n}}"),
    );
    item.set_deferred("");
    item
}

/// A folder of skills, and the plugin that brings it.
type Root = (ClientFile, Option<CodexPlugin>);

fn skills(listing: &mut Listing, setup: &Codex) {
    let cx = listing.cx;
    let user =
        |place| places::resolve(cx, place).map(|path| ClientFile::own(cx, Scope::User, path));
    let mut before_own = setup.in_project(".codex/skills");
    before_own.reverse();
    before_own.extend(["$CODEX_HOME/skills", "~/.agents/skills"].into_iter().filter_map(user));
    let managed =
        cx.managed_dir.iter().map(|at| ClientFile::own(cx, Scope::Managed, at.join("skills")));
    let plain = |folder: ClientFile| (folder, None);
    let plugins = setup.plugins().into_iter();
    let plugins = plugins.map(|plugin| (plugin.part("skills", "skills"), Some(plugin)));
    let last = setup.in_project(".agents/skills").into_iter().map(plain);

    // Paths are given from numbered folders. The built-in skills' folder takes a number too.
    let mut bases = IndexSet::new();
    for folder in before_own {
        add_skill_root(listing, setup, plain(folder), &mut bases);
    }
    bases.insert(PathBuf::new());
    for root in managed.map(plain).chain(plugins).chain(last) {
        add_skill_root(listing, setup, root, &mut bases);
    }
    if *setup.settings.get("/skills/include_instructions") == false {
        listing.exclude_all(ItemKind::Skill, "`skills.include_instructions` is false");
    }
    hold_to_budget(listing, setup);
}

fn add_skill_root(listing: &mut Listing, setup: &Codex, root: Root, bases: &mut IndexSet<PathBuf>) {
    let (folder, plugin) = root;
    let pages = listing.skills_below(&folder, false);
    let plugin_name = plugin.as_ref().map(|plugin| plugin.name.clone());
    // Plugins that have one skill each share the number of their marketplace.
    let base = plugin.filter(|_| pages.len() == 1).map_or(folder.path, |plugin| plugin.market);
    for page in pages {
        let owner = plugin_name.clone().or_else(|| enclosing_plugin(&page.file));
        let prefix = owner.map_or(String::new(), |name| name + ":");
        let number = bases.get_index_of(&base).unwrap_or(bases.len());
        let file = format!("r{number}/{}", places::way_down(&base, &page.file.path));
        if !add_skill(listing, setup, &page, &prefix, &file).is_excluded() {
            bases.insert(base.clone());
        }
    }
}

/// A skill takes the name of the nearest plugin above it, even if that is not installed.
fn enclosing_plugin(skill: &ClientFile) -> Option<String> {
    skill.path.ancestors().skip(1).find_map(|folder| {
        let manifest =
            MANIFESTS.iter().find_map(|name| skill.reach.json(&folder.join(name)).quietly())?;
        let name = manifest
            .object
            .get("name")
            .and_then(Value::as_str)
            .filter(|name| !name.trim().is_empty());
        Some(name.unwrap_or(places::file_name(folder)).to_owned())
    })
}

fn describes(setup: &Codex) -> bool {
    super::own::describes_skills(&setup.cx, &setup.settings)
}

fn add_skill<'l>(
    listing: &'l mut Listing,
    setup: &Codex,
    page: &Page,
    prefix: &str,
    file: &str,
) -> &'l Item {
    let one_line = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    let name = format!("{prefix}{}", one_line(page.field("name").unwrap_or(page.folder_name())));
    let description = one_line(page.field("description").unwrap_or_default());
    let shown = shortened(&description, rules(listing.cx).skill_description_chars) + " ";
    let text = format!("- {name}: {}(file: {file})", if describes(setup) { &shown } else { "" });

    let switches = setup.settings.weakest_first().filter(|layer| layer.file.scope == Scope::User);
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

    let item = listing.add_skill(&name, page, &text);
    if matches!(page.encoding, Encoding::Utf8Bom | Encoding::Utf16) {
        item.exclude(
            "Codex CLI finds no front matter after a byte order mark; save it as plain UTF-8",
        );
    } else if description.is_empty() {
        item.exclude("its front matter needs a `description`");
    } else if is_off {
        item.exclude("`skills.config` turns it off");
    } else if is_manual {
        item.exclude_until_used("its agents/openai.yaml lets only the user invoke it");
    }
    item
}

/// Skills that do not fit are left out: first the user's, and from the end of the alphabet.
fn hold_to_budget(listing: &mut Listing, setup: &Codex) {
    let (cx, rules) = (listing.cx, rules(listing.cx));
    let share = cx.context_window.unwrap_or(rules.models[0].window) / 100 * rules.skills_percent;
    let budget = setup.settings.get("/skills/max_context_tokens").as_u64().unwrap_or(share);
    let mut skills: Vec<_> =
        listing.items.iter_mut().filter(|item| item.kind == ItemKind::Skill).collect();
    skills.retain(|skill| !skill.is_excluded());
    skills.sort_by_cached_key(|skill| (skill.scope, skill.name.clone()));
    let mut used = rules.own_skills_tokens;
    for skill in skills {
        used += (skill.text["upfront"].len() as u64 + 1).div_ceil(4);
        if used > budget && !describes(setup) {
            skill.exclude(format!("the list of skills is full at {budget} tokens"));
        }
    }
    if used > budget && describes(setup) {
        listing.cx.warn(cx.warning(format!(
            "Codex CLI shortens the descriptions of skills until their list fits {budget} tokens; \
             they are counted whole"
        )));
    }
}
