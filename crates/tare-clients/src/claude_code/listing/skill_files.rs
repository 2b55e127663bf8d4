//! Finds Claude Code's skills and commands, in the order of its listing.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use tare_cli::files::real_path;
use tare_setup::files::places::is_there;
use tare_setup::files::{ClientFile, file_name, members, stem, way_down};
use tare_setup::listing::{IN_SUBFOLDER, Page};
use tare_stream::{Item, ItemKind, Scope, Trigger, js};

use super::page::{ContentFolder, is_conditional, parse_page, read_page};
use super::skill_listing::most_chars;
use super::workflows;
use crate::claude_code::config::{ClaudeCode, is_truthy};
use crate::claude_code::plugins::Plugin;
use crate::claude_code::texts::{cut, identifier};

const SKILL_FILE: &str = "SKILL.md";
/// The folder among the user's skills that holds the account's, and how their names start.
const SYNCED: &str = "synced";
const ACCOUNT_PREFIX: &str = "anthropic-skills:";
const LISTED_LATER: &str = "it has `paths`, so it is listed only once such a file is touched";

/// A skill or a command, before the listing's rules are applied to it.
pub struct Skill {
    pub item: Item,
    /// The name in its front matter, as it would be shown.
    pub alias: Option<String>,
    pub description: String,
    pub when_to_use: Option<String>,
    /// Whether its description is sent without being cleaned, as that of the user's workflow is.
    pub is_verbatim: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum SkillForm {
    Skill,
    Command,
}

struct SkillFinder<'a> {
    setup: &'a ClaudeCode,
    found: Vec<Skill>,
    files_read: HashSet<PathBuf>,
}

pub fn find(setup: &ClaudeCode) -> Vec<Skill> {
    let mut finder = SkillFinder { setup, found: Vec::new(), files_read: HashSet::new() };
    let places = |sort| {
        let own = ContentFolder::managed(setup).into_iter().chain(ContentFolder::user(setup, sort));
        own.chain(ContentFolder::project(setup, sort))
    };
    for place in places("skills") {
        finder.skills_in(&place, &place.folder.path.join("skills"));
    }
    let first_command = finder.found.len();
    for place in places("commands") {
        finder.commands_in(&place, &place.folder.path.join("commands"));
    }
    finder.found[first_command..].sort_by_cached_key(|command| command.item.name.to_lowercase());
    finder.found.extend(workflows::find(setup));
    for plugin in setup.plugins() {
        finder.plugin_commands(plugin);
    }
    for plugin in setup.plugins() {
        finder.plugin_skills(plugin);
    }
    finder.synced();
    setup.cx.reading_for_later(|| finder.subfolders());
    finder.found
}

impl SkillFinder<'_> {
    /// The account's skills, of which the client keeps copies. It lists them even under a key.
    fn synced(&mut self) {
        let (setup, account) = (self.setup, &self.setup.state()["oauthAccount"]);
        let ids = account["organizationUuid"].as_str().zip(account["accountUuid"].as_str());
        let Some(((organisation, user), own)) = ids.zip(ContentFolder::user(setup, "skills"))
        else {
            return;
        };
        let folder =
            own.folder.path.join("skills").join(SYNCED).join(format!("{organisation}_{user}"));
        let place = ContentFolder::of(ClientFile { scope: Scope::Account, ..own.folder });
        // The settings that a project shares have no say.
        let mut layers =
            setup.settings.strongest_first().filter(|it| it.file.scope != Scope::Project);
        let is_off = layers.any(|layer| layer.value["syncClaudeAiSkills"] == false);
        for child in place.folder.reach.children(&setup.cx, &folder) {
            let Some(page) = self.read(&place, &child.join(SKILL_FILE)) else { continue };
            self.add(&place, SkillForm::Skill, ACCOUNT_PREFIX, file_name(&child), &page);
            if let Some(skill) = self.found.last_mut() {
                skill.item.exclude_if(is_off, "the setting syncClaudeAiSkills is false");
            }
        }
    }

    /// A subfolder's skills are named by their folder, as the client names them in a clash.
    fn subfolders(&mut self) {
        let (setup, cx) = (self.setup, &self.setup.cx);
        let folders = cx.subfolders_with(&[".claude/skills"]).into_iter();
        for folder in folders.filter(|_| !setup.takes_only_plugins_for("skills")) {
            let own = setup.in_project(&cx.project, "").at(folder.join(".claude"));
            let first = self.found.len();
            self.skills_in(&ContentFolder::of(own), &folder.join(".claude/skills"));
            for skill in &mut self.found[first..] {
                skill.item.name = format!("{}:{}", way_down(&cx.project, &folder), skill.item.name);
                skill.item.exclude_until_used(IN_SUBFOLDER);
            }
        }
    }

    fn skills_in(&mut self, place: &ContentFolder, folder: &Path) {
        for child in place.folder.reach.children(&self.setup.cx, folder) {
            let name = child.file_name().unwrap_or_default().to_string_lossy();
            let file = child.join(SKILL_FILE);
            if !is_there(&file) {
                self.explain_misplaced(place, &child);
            } else if let Some(page) = self.read(place, &file) {
                let name =
                    if place.plugin.is_some() { identifier(&name, '-') } else { name.into_owned() };
                self.add(place, SkillForm::Skill, "", &name, &page);
            }
        }
    }

    /// People want to know why a skill is missing, so near misses are listed as excluded.
    fn explain_misplaced(&mut self, place: &ContentFolder, child: &Path) {
        if child.join(".claude-plugin").exists() || child.ends_with(SYNCED) {
            return;
        }
        let cx = &self.setup.cx;
        let (files, _) = cx.catching_warnings(|| place.markdown_files(cx, child));
        for (file, folders) in files {
            let is_loose = file == child && child.extension().is_some_and(|ending| ending == "md");
            if is_loose || is_skill_file(&file) {
                let name = folders.last().cloned().unwrap_or_else(|| stem(child).to_owned());
                let mut item = place.folder.at(file).item(cx, ItemKind::Skill, &name);
                item.exclude(
                    "a skill must be at skills/NAME/SKILL.md, at that depth and in those capitals",
                );
                let (alias, description, when_to_use) = Default::default();
                self.found.push(Skill {
                    item,
                    alias,
                    description,
                    when_to_use,
                    is_verbatim: false,
                });
            }
        }
    }

    fn commands_in(&mut self, place: &ContentFolder, path: &Path) {
        let files = place.markdown_files(&self.setup.cx, path);
        let skill_files = files.iter().map(|(file, _)| file).filter(|file| is_skill_file(file));
        let skill_folders: HashSet<_> = skill_files.map(|file| file.parent()).collect();
        for (file, folders) in &files {
            // A folder with a skill file is one command, and its other files are that command's own.
            let (name, folders) = match folders.split_last() {
                Some((folder, above)) if is_skill_file(file) => (folder.clone(), above),
                Some(_) if skill_folders.contains(&file.parent()) => continue,
                _ => (stem(file).to_owned(), &folders[..]),
            };
            if let Some(page) = self.read(place, file) {
                let folders = String::from_iter(folders.iter().map(|folder| format!("{folder}:")));
                self.add(place, SkillForm::Command, &folders, &name, &page);
            }
        }
    }

    fn plugin_commands(&mut self, plugin: &Plugin) {
        let place = ContentFolder::of_plugin(plugin);
        for path in place.paths_of("commands") {
            self.commands_in(&place, &path);
        }
        for (name, command) in members(&plugin.manifest["commands"]) {
            let file = command["source"].as_str().and_then(|path| plugin.inside(path));
            let page = match &file {
                Some(file) => read_page(self.setup, place.folder.at(file.to_owned())),
                None => command["content"]
                    .as_str()
                    .map(|text| parse_page(self.setup, plugin.root.clone(), text)),
            };
            let Some(mut page) = page else { continue };
            if let Some(description) = command.get("description") {
                page.fields["description"] = description.clone();
            }
            self.add(&place, SkillForm::Command, "", name, &page);
        }
    }

    fn plugin_skills(&mut self, plugin: &Plugin) {
        let place = ContentFolder::of_plugin(plugin);
        for folder in plugin.skill_paths() {
            let file = folder.join(SKILL_FILE);
            if !file.is_file() {
                self.skills_in(&place, &folder);
            } else if let Some(page) = self.read(&place, &file) {
                let name = page.text("name").unwrap_or_else(|| stem(&folder).to_owned());
                self.add(&place, SkillForm::Skill, "", &identifier(&name, '-'), &page);
            }
        }
    }

    /// A file that several links or paths lead to is listed once.
    fn read(&mut self, place: &ContentFolder, file: &Path) -> Option<Page> {
        let is_new = self.files_read.insert(real_path(file));
        is_new.then(|| read_page(self.setup, place.folder.at(file.to_owned())))?
    }

    /// `group` comes between a plugin's name and the skill's own.
    fn add(
        &mut self,
        place: &ContentFolder,
        form: SkillForm,
        group: &str,
        name: &str,
        page: &Page,
    ) {
        let prefix = place.prefix() + group;
        let mut item = page.file.item(&self.setup.cx, ItemKind::Skill, &format!("{prefix}{name}"));
        item.set_on_use(Trigger::Call, js::trim(&page.body));
        let when_to_use = page.text("when_to_use");
        let stated = page.scalar("description");
        if page.text("disable-model-invocation").is_some_and(|switch| is_truthy(&switch)) {
            item.exclude_until_used(
                "it has disable-model-invocation, so only the user can call it",
            );
        }
        let is_listed_later = !item.is_excluded()
            && place.plugin.is_none()
            && form == SkillForm::Skill
            && is_conditional(page);
        match place.plugin {
            Some(_) if stated.is_none() && when_to_use.is_none() => {
                item.exclude_until_used("a plugin's entry is listed only if it has a description")
            }
            None if is_listed_later => item.exclude_until_used(LISTED_LATER),
            None if form == SkillForm::Skill && name == SYNCED && group.is_empty() => {
                item.exclude("the folder name `synced` is reserved")
            }
            _ => {}
        }
        let has_alias = form == SkillForm::Skill || place.plugin.is_some();
        let in_full = |it: String| format!("{prefix}{}", it.strip_prefix(&prefix).unwrap_or(&it));
        let alias = page.text("name").filter(|_| has_alias).map(in_full);
        let description = stated.unwrap_or_else(|| first_line(&page.body, form));
        let skill = Skill { item, alias, description, when_to_use, is_verbatim: false };
        let entry = is_listed_later.then(|| self.later_entry(&skill, page));
        self.found.extend([skill].into_iter().chain(entry));
    }

    /// A skill's body waits for a call, but its entry loads by itself, and so is an item of its own.
    fn later_entry(&self, skill: &Skill, page: &Page) -> Skill {
        let (name, most) = (&skill.item.name, most_chars(self.setup));
        let parts =
            Vec::from_iter([&skill.description].into_iter().chain(&skill.when_to_use).cloned());
        let text = cut(&parts.join(" - "), most, most.saturating_sub(1), "…").0;
        let mut item = page.file.item(&self.setup.cx, ItemKind::Injected, name);
        item.of = Some("skill-entry".into());
        item.set_on_use(Trigger::Touch, format!("- {name}: {text}"));
        item.exclude_until_used(LISTED_LATER);
        let (alias, description, when_to_use) = Default::default();
        Skill { item, alias, description, when_to_use, is_verbatim: false }
    }
}

fn is_skill_file(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.eq_ignore_ascii_case(SKILL_FILE))
}

/// What stands in for a missing description.
fn first_line(body: &str, form: SkillForm) -> String {
    let Some(line) = body.split('\n').map(js::trim).find(|line| !line.is_empty()) else {
        return if form == SkillForm::Skill { "Skill" } else { "Custom command" }.to_owned();
    };
    let after_marks = line.trim_start_matches('#');
    let is_heading = after_marks != line && after_marks.starts_with(js::is_space);
    cut(if is_heading { js::trim(after_marks) } else { line }, 100, 97, "...").0
}
