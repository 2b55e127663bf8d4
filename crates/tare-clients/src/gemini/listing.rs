//! Gemini CLI's instruction files, skills and agents.

use serde_json::Value;
use tare_setup::Context;
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::front_matter::Parsed;
use tare_setup::files::places::{self, file_name, folder_of};
use tare_setup::files::settings::Layer;
use tare_setup::files::trust::Trust;
use tare_setup::files::values::{members, string_or_strings};
use tare_setup::listing::page::Page;
use tare_setup::listing::{Listing, imports, included_folders, own_prompt};
use tare_stream::{ItemKind, Scope};

use super::Gemini;
use super::config::rules;

pub fn list(listing: &mut Listing, setup: &Gemini) {
    let extensions = setup.extensions();
    instruction_files(listing, setup, &extensions);
    skills(listing, setup, &extensions);
    agents(listing, setup, &extensions);
    replace_prompt(listing, setup);
    for item in &mut listing.items {
        if setup.trust == Trust::Refused && item.scope == Some(Scope::Project) {
            item.exclude("the folder is marked as untrusted");
        }
    }
}

/// A prompt of the user's own has the lists of skills and agents only where it asks for them.
fn replace_prompt(listing: &mut Listing, setup: &Gemini) {
    let env_file = setup.env_file();
    let prompt = own_prompt::add_named_by(listing, "GEMINI_SYSTEM_MD", ".gemini", env_file);
    for (kind, mark) in [(ItemKind::Skill, "${AgentSkills}"), (ItemKind::Agent, "${SubAgents}")] {
        if prompt.as_ref().is_some_and(|prompt| !prompt.contains(mark)) {
            listing.exclude_all(kind, &format!("your own prompt has no {mark}"));
        }
    }
}

fn beside(manifest: &Layer, name: &str) -> ClientFile {
    manifest.file.at(folder_of(&manifest.file.path).join(name))
}

fn instruction_files(listing: &mut Listing, setup: &Gemini, extensions: &[Layer]) {
    let cx = listing.cx;
    let mut names = Vec::from_iter(string_or_strings(setup.settings.get("/context/fileName")));
    names.push("GEMINI.md");
    let root = match setup.settings.get("/context/memoryBoundaryMarkers") {
        Value::Null => cx.root(),
        markers => places::marked_root(cx, &Vec::from_iter(string_or_strings(markers))),
    };
    let trusted = setup.trust == Trust::Given;
    let project = places::folders_down(cx, root)
        .into_iter()
        .map(|at| ClientFile::project(cx, at, "", trusted));
    let folders =
        setup.home.iter().cloned().chain(project).chain(included_folders(cx, &setup.settings));
    let mut files: Vec<_> =
        folders.flat_map(|folder| names.iter().map(move |name| folder.join(name))).collect();
    for manifest in extensions {
        let named = Vec::from_iter(string_or_strings(&manifest.value["contextFileName"]));
        let is_named = manifest.value["contextFileName"].is_array()
            || named.iter().any(|name| !name.is_empty());
        let names = if is_named { named } else { vec!["GEMINI.md"] };
        files.extend(names.into_iter().map(|name| beside(manifest, name)));
    }
    let projects = setup.state("projects.json");
    if let (Some(home), Some(id)) =
        (&setup.home, projects["projects"][&*cx.project.to_string_lossy()].as_str())
    {
        files.push(ClientFile {
            scope: Scope::Local,
            ..home.join(&format!("tmp/{id}/memory/MEMORY.md"))
        });
    }
    let (depth, refuses) = (rules(cx).import_depth, imports::Refuses::Imported);
    let style = imports::ImportStyle { depth, refuses, write: imports::as_comments };
    for file in files {
        if let Some(read) = listing.read(&file) {
            let text = imports::expand(cx, &style, &file, &read.text);
            listing.add_memory(&file, text.trim());
        }
    }
    for name in &names {
        listing.add_nested(&[name], |file, text| imports::expand(cx, &style, file, &text));
    }
}

fn skills(listing: &mut Listing, setup: &Gemini, extensions: &[Layer]) {
    let cx = listing.cx;
    let names = [".gemini/skills", ".agents/skills"];
    let mut folders: Vec<_> =
        extensions.iter().map(|manifest| beside(manifest, "skills")).collect();
    if let Some(home) = places::resolve(cx, "$GEMINI_CLI_HOME") {
        folders.extend(names.map(|name| ClientFile::own(cx, Scope::User, home.join(name))));
    }
    folders.extend(names.map(|name| setup.in_project(name)));
    let disabled: Vec<_> =
        setup.settings.strings("/skills/disabled").map(str::to_lowercase).collect();
    for folder in folders {
        let mut inner = listing.children(&folder);
        inner.retain(|child| !file_name(&child.path).starts_with('.'));
        for folder in [folder].into_iter().chain(inner) {
            let Some(page) = listing.page(folder.join("SKILL.md")) else { continue };
            let item = listing.add_tagged_skill(&page);
            if disabled.contains(&item.name.to_lowercase()) {
                item.exclude("`skills.disabled` lists it");
            }
        }
    }
    listing.keep_last_of_each_name(ItemKind::Skill);
    if *setup.settings.get("/skills/enabled") == false {
        listing.exclude_all(ItemKind::Skill, "`skills.enabled` is false");
    }
}

fn agents(listing: &mut Listing, setup: &Gemini, extensions: &[Layer]) {
    let cx = listing.cx;
    let mut folders: Vec<_> =
        extensions.iter().map(|manifest| beside(manifest, "agents")).collect();
    folders.extend(setup.home.iter().map(|home| home.join("agents")));
    folders.push(setup.in_project(".gemini/agents"));
    let approvals = setup.state("acknowledgments/agents.json");
    let approvals = &approvals[&*cx.project.to_string_lossy()];
    let overrides = setup.settings.merged("/agents/overrides");
    for folder in folders {
        for file in listing.children(&folder) {
            let file_name = file_name(&file.path).to_owned();
            let Some(stem) = file_name.strip_suffix(".md").filter(|stem| !stem.starts_with('_'))
            else {
                continue;
            };
            let Some(page) = listing.page(file) else { continue };
            let name = page.field("name").unwrap_or(stem);
            let description = page.field("description").unwrap_or_default();
            let text = format!(
                "  <subagent>\n    <name>{name}</name>\n    <description>{description}</description>\n  </subagent>"
            );
            let item = listing.add_agent(name, &page.file, description, &page.body, &text);
            let needs_approval = page.file.scope == Scope::Project && !cx.trust && !cx.project_only;
            if let Some(fault) = fault(cx, &page) {
                item.exclude(fault);
            } else if overrides[name]["enabled"] == false {
                item.exclude("`agents.overrides` turns it off");
            } else if needs_approval && approvals.get(name).is_none() {
                item.exclude("it is not yet acknowledged in Gemini CLI; pass --trust to count it");
            }
        }
    }
    listing.keep_last_of_each_name(ItemKind::Agent);
    if *setup.settings.get("/experimental/enableAgents") == false {
        listing.exclude_all(ItemKind::Agent, "`experimental.enableAgents` is false");
    }
}

fn fault(cx: &Context, agent: &Page) -> Option<String> {
    let is_slug = |name: &str| name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_'));
    if agent.parsed == Parsed::Repaired {
        Some("its front matter is not valid YAML; quote any value that has a colon".to_owned())
    } else if agent.fields["kind"] == "remote" {
        None
    } else if !agent.field("name").is_some_and(is_slug) || agent.field("description").is_none() {
        Some("it needs a `description`, and a `name` of small letters, digits, - and _".to_owned())
    } else {
        let (key, _) =
            members(&agent.fields).find(|(key, _)| !rules(cx).agent_keys.contains(&&***key))?;
        Some(format!("Gemini CLI refuses the key `{key}` in its front matter"))
    }
}
