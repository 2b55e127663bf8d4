//! Qwen Code's instruction files and rules, its skills, among which it lists commands, and its agents.

use std::collections::HashSet;

use tare_setup::files::client_file::ClientFile;
use tare_setup::files::env_file;
use tare_setup::files::places::{self, file_name, folder_of, way_down};
use tare_setup::files::settings::Settings;
use tare_setup::files::syntax::Syntax;
use tare_setup::files::trust::Trust;
use tare_setup::files::values::{string_or_strings, strings};
use tare_setup::listing::imports::{self, ImportOutcome};
use tare_setup::listing::page::Page;
use tare_setup::listing::{Listing, included_folders, own_prompt, xml_escaped};
use tare_setup::own_load;
use tare_stream::text::utf16_len;
use tare_stream::{Item, ItemKind, Part, Scope, Trigger, js};

use super::{RELEASES, trust};

const NAMES: [&str; 2] = ["QWEN.md", "AGENTS.md"];
/// It says in which language to answer.
pub const LANGUAGE_FILE: &str = "output-language.md";

pub fn list(listing: &mut Listing, settings: &Settings) {
    instruction_files(listing, settings);
    skills_and_agents(listing, settings);
    warn_of_extensions(listing);
}

fn instruction_files(listing: &mut Listing, settings: &Settings) {
    let cx = listing.cx;
    let named = Vec::from_iter(string_or_strings(settings.get("/context/fileName")));
    let names = if named.is_empty() { &NAMES[..] } else { &named[..] };
    // It looks one folder further up than the top of the repository, or else of the home folder.
    let top = cx.repository().or(cx.home.as_deref()).map_or(cx.root(), folder_of);
    let project = places::folders_down(cx, top).into_iter();
    let mut folders = listing.of_user(&["$QWEN_HOME"]);
    // A name that an untrusted project chooses must not reach the user's other files.
    if let Some((_, layer)) = settings.find("/context/fileName") {
        folders.iter_mut().for_each(|folder| folder.reach = layer.file.reach.clone());
    }
    folders.extend(project.map(|folder| ClientFile::project(cx, folder, "", false)));
    if *settings.get("/context/loadFromIncludeDirectories") == true {
        folders.extend(included_folders(cx, settings));
    }
    let mut files = Vec::new();
    for name in names {
        files.extend(folders.iter().map(|folder| folder.join(name)));
    }
    let own = ClientFile::project(cx, cx.root(), ".qwen", false);
    files.extend(cx.repository().and_then(|_| own.join("QWEN.local.md").personal(cx)));
    // The one in the home folder is the client's own, and counts among its own load.
    if cx.home.as_ref() != Some(&cx.project) {
        files.push(listing.in_project(".qwen").join(LANGUAGE_FILE));
    }

    let style = imports::ImportStyle {
        depth: RELEASES.here(cx).import_depth,
        refuses: imports::Refuses::OnTheWay,
        write: |target, path, outcome| match outcome {
            ImportOutcome::Missing => format!("@{target}"),
            outcome => imports::as_comments(target, path, outcome),
        },
    };
    for file in files {
        if let Some(read) = listing.read(&file) {
            listing.add_memory(&file, js::trim(&imports::expand(cx, &style, &file, &read.text)));
        }
    }
    for folder in listing.of_user(&["$QWEN_HOME/rules"]).into_iter().chain([own.join("rules")]) {
        add_rules(listing, &folder);
    }
    let is_refused = trust(cx, settings) == Trust::Refused;
    let env_file = env_file::nearest(cx, ".qwen", !is_refused, cx.home.clone());
    own_prompt::add_named_by(listing, "QWEN_SYSTEM_MD", ".qwen", env_file);
    if is_refused {
        let projects = listing.items.iter_mut().filter(|item| item.scope != Some(Scope::User));
        projects.for_each(|item| item.exclude("the folder is marked as untrusted"));
    }
}

fn add_rules(listing: &mut Listing, folder: &ClientFile) {
    for file in listing.below(folder, ".md") {
        let Some(rule) = listing.page(file) else { continue };
        let text = without_comments(&rule.body.replace("\r\n", "\n"));
        if string_or_strings(&rule.fields["paths"]).any(|glob| !glob.is_empty()) {
            let why = "it loads only for the files that its `paths` name";
            listing.add_later(&rule.file, Trigger::Touch, js::trim(&text), why);
        } else {
            listing.add_memory(&rule.file, js::trim(&text));
        }
    }
}

fn without_comments(text: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some((before, comment)) = rest.split_once("<!--") {
        let Some((_, after)) = comment.split_once("-->") else { break };
        kept += before;
        rest = after;
    }
    kept + &rest.replace("<!--", "")
}

/// The skills that the settings turn off.
pub struct Disabled {
    names: HashSet<String>,
    levels: HashSet<String>,
}

impl Disabled {
    pub fn of(settings: &Settings) -> Self {
        let set = |key| HashSet::<String>::from_iter(settings.strings(key).map(str::to_lowercase));
        let mut names = &set("/skills/defaultDisabled") - &set("/skills/enabled");
        names.extend(set("/skills/disabled"));
        Self { names, levels: set("/skills/disabledLevels") }
    }

    pub fn has(&self, name: &str, level: &str) -> bool {
        self.levels.contains(level) || self.names.contains(&name.to_lowercase())
    }
}

fn skills_and_agents(listing: &mut Listing, settings: &Settings) {
    let cx = listing.cx;
    let mut folders =
        Vec::from([".qwen/skills", ".agents/skills"].map(|name| listing.in_project(name)));
    folders.extend(listing.of_user(&["$QWEN_HOME/skills", "~/.agents/skills"]));
    for layer in settings.weakest_first() {
        let named = strings(layer.value.pointer("/skills/directories"));
        let paths = named.filter_map(|path| places::from_setting(cx, &cx.project, path));
        folders.extend(paths.map(|path| layer.file.at(path)));
    }
    let skills = Vec::from_iter(folders.iter().flat_map(|folder| listing.skills_in(folder)));
    let (first, disabled) = (listing.items.len(), Disabled::of(settings));
    skills.iter().for_each(|skill| add_skill(listing, skill, &disabled));
    for folder in in_project_and_home(listing, "commands") {
        add_commands(listing, &folder);
    }
    listing.keep_first_of_each_name(ItemKind::Skill);

    let sent = listing.items[first..].iter().filter(|item| !item.is_excluded());
    let size: usize = sent.map(|item| utf16_len(&item.text["upfront"]) + "\n".len()).sum();
    if size + own_skills_chars(listing, &disabled) > RELEASES.here(cx).skills_chars {
        for (item, skill) in listing.items[first..].iter_mut().zip(&skills) {
            let description = skill.field("description").unwrap_or_default();
            item.set_upfront(entry(
                skill,
                js::trim(description.lines().next().unwrap_or_default()),
            ));
        }
    }
    for folder in in_project_and_home(listing, "agents") {
        add_agents(listing, &folder);
    }
    listing.keep_first_of_each_name(ItemKind::Agent);
}

fn in_project_and_home(listing: &Listing, name: &str) -> Vec<ClientFile> {
    let mut folders = vec![listing.in_project(&format!(".qwen/{name}"))];
    folders.extend(listing.of_user(&[&format!("$QWEN_HOME/{name}")]));
    folders
}

fn own_skills_chars(listing: &Listing, disabled: &Disabled) -> usize {
    let recording = own_load::recording(listing.cx);
    let own = recording.iter().flat_map(|it| it.recorded_items(listing.cx.client.id, |_| false));
    let is_sent = |it: &Item| it.of == Some(Part::Skill) && !disabled.has(&it.name, "bundled");
    own.filter(is_sent).map(|skill| skill.tokens["upfront"]["utf16"] as usize).sum()
}

fn level(skill: &Page) -> &'static str {
    if skill.file.scope == Scope::Project { "project" } else { "user" }
}

fn entry(skill: &Page, description: &str) -> String {
    let [name, description] =
        [skill.field("name").unwrap_or_default(), description].map(xml_escaped);
    format!(
        "<skill>\n<name>\n{name}\n</name>\n<description>\n{description} ({0})\n</description>\n\
         <location>\n{0}\n</location>\n</skill>",
        level(skill)
    )
}

fn add_skill(listing: &mut Listing, skill: &Page, disabled: &Disabled) {
    let name = skill.field("name").unwrap_or(skill.folder_name());
    let parts = ["description", "when_to_use"].into_iter().filter_map(|key| skill.field(key));
    let text = entry(skill, &Vec::from_iter(parts).join(" — "));
    let item = listing.add_skill(name, skill, &text);
    skill.exclude_if_manual(item);
    if skill.field("name").and(skill.field("description")).is_none() {
        item.exclude("its front matter needs a `name` and a `description`");
    } else if disabled.has(name, level(skill)) {
        item.exclude("the settings under `skills` turn it off");
    } else if skill.fields["paths"].get(0).is_some() {
        item.exclude_until_used("it is listed only once a file that its `paths` name is used");
    }
}

/// A command is Markdown or TOML, and is named by its path.
fn add_commands(listing: &mut Listing, folder: &ClientFile) {
    for file in listing.below(folder, "") {
        let fields = match file.path.extension().and_then(|ending| ending.to_str()) {
            Some("md") => listing.page(file.clone()).map(|mut page| {
                page.fields["prompt"] = page.body.into();
                page.fields
            }),
            Some("toml") => {
                let toml = Syntax { toml: true, ..Syntax::JSONC };
                file.clone().load(listing.cx, toml).map(|layer| layer.value)
            }
            _ => None,
        };
        let Some(fields) = fields else { continue };
        let name = way_down(&folder.path, &file.path.with_extension("")).replace('/', ":");
        let fallback = format!("Custom command from {}", file_name(&file.path));
        let description = fields["description"].as_str().unwrap_or(&fallback);
        let [shown, description] = [&name, description].map(xml_escaped);
        let text = format!(
            "<skill>\n<name>\n{shown}\n</name>\n<description>\n{description}\n</description>\n</skill>"
        );
        let item = listing.add(ItemKind::Skill, &name, &file, &text);
        item.set_on_use(Trigger::Call, fields["prompt"].as_str().unwrap_or_default().trim());
        if fields["disable-model-invocation"] == true {
            item.exclude_until_used("it sets `disable-model-invocation`");
        }
    }
}

fn add_agents(listing: &mut Listing, folder: &ClientFile) {
    let least = RELEASES.here(listing.cx).agent_prompt_chars;
    let mut files = listing.children(folder);
    files.retain(|file| file_name(&file.path).ends_with(".md"));
    for file in files {
        let Some(agent) = listing.page(file) else { continue };
        let name = agent.field("name").unwrap_or(places::stem(&agent.file.path));
        let description = agent.field("description").unwrap_or_default();
        let text = format!("- **{name}**: {description}");
        let item = listing.add_agent(name, &agent.file, description, &agent.body, &text);
        if agent.field("name").and(agent.field("description")).is_none() {
            item.exclude("its front matter needs a `name` and a `description`");
        } else if utf16_len(js::trim(&agent.body)) < least {
            item.exclude(format!("its prompt needs at least {least} characters"));
        }
    }
}

fn warn_of_extensions(listing: &Listing) {
    let cx = listing.cx;
    for manifest in places::existing(cx, &["$QWEN_HOME/extensions/*/qwen-extension.json"]) {
        let name = file_name(places::folder_of(&manifest));
        cx.warn(cx.not_measured(
            format!("extension:{name}"),
            format!("{name}: an extension's servers, skills and instruction files are not counted"),
            "measure a real request with: context-tare --client qwen --probe",
        ));
    }
}
