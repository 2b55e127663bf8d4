//! Qwen Code's instruction files and rules, its skills, among which it lists commands, and its agents.

use std::collections::HashSet;

use tare_setup::files::{
    ClientFile, Layer, Settings, Syntax, env_file, file_name, folder_of, markdown,
    string_or_strings, way_down,
};
use tare_setup::listing::{
    ImportOutcome, ImportStyle, Listing, Page, Refuses, imports, included_folders, own_prompt,
    xml_escaped,
};
use tare_setup::{Lists, OwnRules};
use tare_stream::text::utf16_len;
use tare_stream::{ItemKind, Part, Scope, Trigger, js};

use super::{Qwen, RELEASES};

const NAMES: [&str; 2] = ["QWEN.md", "AGENTS.md"];
/// It says in which language to answer.
pub const LANGUAGE_FILE: &str = "output-language.md";

impl Lists for Qwen {
    fn list(&self, listing: &mut Listing) {
        let cx = &self.cx;
        add_instruction_files(listing, &self.settings);
        add_skills(listing, self);
        add_agents(listing);
        let why = "the settings remove the tool that would list it";
        listing.exclude_all_if(self.lacks_tool("agent"), ItemKind::Agent, why);
        for manifest in cx.files(&["$QWEN_HOME/extensions/*/qwen-extension.json"]) {
            let name = file_name(folder_of(&manifest.path));
            let message = format!(
                "{name}: an extension's servers, skills and instruction files are not counted"
            );
            cx.warn_to_probe(format!("extension:{name}"), message);
        }
    }
}

fn add_instruction_files(listing: &mut Listing, settings: &Settings) {
    let cx = listing.cx;
    let named = Vec::from_iter(string_or_strings(settings.get("/context/fileName")));
    let names = if named.is_empty() { &NAMES[..] } else { &named[..] };
    // It looks one folder further up than the top of the repository, or else of the home folder.
    let top = cx.repository().or(cx.home.as_deref()).map_or(cx.root(), folder_of);
    let mut folders = cx.files(&["$QWEN_HOME"]);
    // A name that an untrusted project chooses must not reach the user's other files.
    if let Some((_, layer)) = settings.find("/context/fileName") {
        folders.iter_mut().for_each(|folder| folder.reach = layer.file.reach.clone());
    }
    folders.extend(cx.downward(top, &[""]));
    if *settings.get("/context/loadFromIncludeDirectories") == true {
        folders.extend(included_folders(cx, settings));
    }
    let mut files =
        Vec::from_iter(names.iter().flat_map(|it| folders.iter().map(|at| at.join(it))));
    let own = cx.in_folder(cx.root(), ".qwen");
    files.extend(cx.repository().and_then(|_| own.join("QWEN.local.md").personal(cx)));
    // The one in the home folder is the client's own, and counts among its own load.
    if cx.home.as_ref() != Some(&cx.project) {
        files.push(cx.in_project(".qwen").join(LANGUAGE_FILE));
    }

    let style = ImportStyle {
        depth: RELEASES.here(cx).import_depth,
        refuses: Refuses::OnTheWay,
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
    add_rules(listing, &[cx.files(&["$QWEN_HOME/rules"]), vec![own.join("rules")]].concat());
    let env_file = env_file::nearest(cx, ".qwen", cx.reads_project(), "~");
    own_prompt::add_named_by(listing, "QWEN_SYSTEM_MD", ".qwen", env_file);
    for item in listing.items.iter_mut().filter(|item| item.scope != Some(Scope::User)) {
        item.exclude_if(!cx.reads_project(), "the folder is marked as untrusted");
    }
}

fn add_rules(listing: &mut Listing, folders: &[ClientFile]) {
    for rule in listing.pages_below(folders, ".md") {
        let text = markdown::cut_comments(&rule.body.replace("\r\n", "\n")).replace("<!--", "");
        if string_or_strings(&rule.fields["paths"]).any(|glob| !glob.is_empty()) {
            let why = "it loads only for the files that its `paths` name";
            listing.add_later(&rule.file, Trigger::Touch, js::trim(&text), why);
        } else {
            listing.add_memory(&rule.file, js::trim(&text));
        }
    }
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

fn add_skills(listing: &mut Listing, setup: &Qwen) {
    let (cx, settings) = (&setup.cx, &setup.settings);
    let usual =
        cx.files(&[".qwen/skills", ".agents/skills", "$QWEN_HOME/skills", "~/.agents/skills"]);
    let skills = listing.skills_in(&[usual, settings.files(cx, "/skills/directories")].concat());
    let (first, disabled) = (listing.items.len(), Disabled::of(settings));
    skills.iter().for_each(|skill| add_skill(listing, skill, &disabled));
    for folder in cx.files(&[".qwen/commands", "$QWEN_HOME/commands"]) {
        add_commands(listing, &folder);
    }
    listing.keep_first_of_each_name(ItemKind::Skill);

    let own = setup.scene(&[]).into_iter().flat_map(|scene| scene.recorded_with(""));
    let own = own.filter(|it| it.of == Some(Part::Skill) && !disabled.has(&it.name, "bundled"));
    let own = own.map(|skill| skill.tokens["upfront"]["utf16"] as usize);
    let sizes = listing.sent(ItemKind::Skill).map(|it| utf16_len(&it.text["upfront"]) + "\n".len());
    if sizes.chain(own).sum::<usize>() > RELEASES.here(cx).skills_chars {
        for (item, skill) in listing.items[first..].iter_mut().zip(&skills) {
            let first_line = skill.description().lines().next().unwrap_or_default();
            item.set_upfront(entry(skill, js::trim(first_line)));
        }
    }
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
    let name = skill.skill_name();
    let parts = ["description", "when_to_use"].into_iter().filter_map(|key| skill.field(key));
    let text = entry(skill, &Vec::from_iter(parts).join(" — "));
    let item = listing.add_skill(name, skill, &text);
    skill.exclude_if_manual(item);
    skill.exclude_unless_described(item);
    item.exclude_if(disabled.has(name, level(skill)), "the settings under `skills` turn it off");
    if skill.fields["paths"].get(0).is_some() {
        item.exclude_until_used("it is listed only once a file that its `paths` name is used");
    }
}

/// A command is Markdown or TOML, and is named by its path.
fn add_commands(listing: &mut Listing, folder: &ClientFile) {
    let cx = listing.cx;
    for file in folder.below(cx, "") {
        let of_toml = |it: Layer| Page::of_settings(it.file, it.value, "prompt");
        let page = match file.path.extension().and_then(|ending| ending.to_str()) {
            Some("md") => listing.page(file),
            Some("toml") => file.load(cx, Syntax::TOML).map(of_toml),
            _ => None,
        };
        let Some(page) = page else { continue };
        let name = way_down(&folder.path, &page.file.path.with_extension("")).replace('/', ":");
        let fallback = format!("Custom command from {}", file_name(&page.file.path));
        let description = page.fields["description"].as_str().unwrap_or(&fallback);
        let [shown, description] = [&name, description].map(xml_escaped);
        let text = format!(
            "<skill>\n<name>\n{shown}\n</name>\n<description>\n{description}\n</description>\n</skill>"
        );
        page.exclude_if_manual(listing.add_skill(&name, &page, &text));
    }
}

fn add_agents(listing: &mut Listing) {
    let (cx, least) = (listing.cx, RELEASES.here(listing.cx).agent_prompt_chars);
    for agent in listing.pages_in(&cx.files(&[".qwen/agents", "$QWEN_HOME/agents"]), ".md") {
        let (name, description) = (agent.name(), agent.description());
        let text = format!("- **{name}**: {description}");
        let item = listing.add_agent(name, &agent, description, &text);
        agent.exclude_unless_described(item);
        let why = format!("its prompt needs at least {least} characters");
        item.exclude_if(utf16_len(js::trim(&agent.body)) < least, why);
    }
    listing.keep_first_of_each_name(ItemKind::Agent);
}
