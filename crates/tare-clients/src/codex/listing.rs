//! Codex CLI's instruction files, agent roles and skills.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use serde_json::Value;
use tare_setup::Lists;
use tare_setup::files::{
    ClientFile, Trust, file_name, folder_of, members, strings, way_down, yaml,
};
use tare_setup::listing::{Listing, Page, own_prompt, with_its_mark};
use tare_stream::text::{Encoding, utf16_len};
use tare_stream::{Item, ItemKind, Scope, Shortening};

use super::Codex;
use super::config::{CodexPlugin, MANIFESTS, RELEASES, SYNTAX};
use super::own::describes_skills;
use super::servers::shortened;

/// In each folder, only the first that is there is read.
const NAMES: [&str; 2] = ["AGENTS.override.md", "AGENTS.md"];
/// Where a role has its prompt.
const PROMPT_KEY: &str = "developer_instructions";

impl Lists for Codex {
    fn list(&self, listing: &mut Listing) {
        self.cx.warn_of_settings();
        if let Some((text, layer)) = self.settings.find("/developer_instructions") {
            let text = text.as_str().unwrap_or_default();
            listing.add(ItemKind::Memory, "developer_instructions", &layer.file, text);
        }
        self.replace_prompt(listing);
        self.add_user_file(listing);
        self.add_project_files(listing);
        // The client does not send these. Its prompt tells the model to read them.
        listing.add_nested(&NAMES, |_, text| text);
        self.add_memories(listing);
        self.add_roles(listing);
        self.add_skills(listing);
        self.hold_skills_to_budget(listing);
    }
}

impl Codex {
    /// The file, or else the text, that takes the place of the client's prompt.
    fn replace_prompt(&self, listing: &mut Listing) {
        if let Some((Value::String(path), layer)) = self.settings.find("/model_instructions_file") {
            let Some(file) = layer.file.naming(&self.cx, folder_of(&layer.file.path), path) else {
                return;
            };
            // It may be an instruction file as well, and is then sent twice.
            if let Some(read) = file.reach.text(&file.path).ok(&self.cx) {
                listing.add_memory(&file, &read.text).origin =
                    Some("`model_instructions_file`".into());
            }
        } else if let Some((Value::String(text), layer)) = self.settings.find("/instructions") {
            own_prompt::add(listing, "instructions", &layer.file, text);
        }
    }

    /// The summary of what the client has remembered. Of a long one it sends the two ends.
    fn add_memories(&self, listing: &mut Listing) {
        let is_on = *self.settings.get("/features/memories") == true
            && !self.settings.is_off("/memories/use_memories");
        let file = self.cx.of_user("$CODEX_HOME/memories/memory_summary.md").filter(|_| is_on);
        let Some((read, file)) = file.and_then(|it| Some((listing.read(&it)?, it))) else { return };
        let (text, most) = (read.text.trim(), RELEASES.here(&self.cx).memories_bytes);
        let item = listing.add_memory(&file, text);
        item.origin = Some("`features.memories`".to_owned());
        if text.len() > most {
            let start = &text[..text.floor_char_boundary(most / 2)];
            let end = &text[text.ceil_char_boundary(text.len() - most / 2)..];
            let lost = (text.len() - most).div_ceil(4);
            item.set_upfront(format!("{start}…{lost} tokens truncated…{end}"));
            item.cut =
                Some(Shortening { from: utf16_len(text), to: utf16_len(start) + utf16_len(end) });
        }
    }

    fn add_user_file(&self, listing: &mut Listing) {
        let mut found = false;
        for file in self.cx.files(&["$CODEX_HOME/AGENTS.override.md", "$CODEX_HOME/AGENTS.md"]) {
            if found {
                listing.skip(&file, "AGENTS.override.md takes its place");
            } else if let Some(text) = listing.read(&file).map(with_its_mark) {
                found = !listing.add_memory(&file, text.trim()).is_excluded();
            }
        }
    }

    fn add_project_files(&self, listing: &mut Listing) {
        let limit = self.settings.get("/project_doc_max_bytes").as_u64();
        let mut room = limit.unwrap_or(RELEASES.here(&self.cx).project_doc_bytes) as usize;
        let fallbacks = strings(Some(self.settings.get("/project_doc_fallback_filenames")));
        let names: Vec<_> = NAMES.into_iter().chain(fallbacks).collect();
        for folder in self.in_project("") {
            let mut files =
                names.iter().map(|name| folder.join(name)).filter(|file| file.path.is_file());
            let Some(file) = files.next() else { continue };
            if self.cx.project_trust() == Trust::Refused {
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

    fn add_roles(&self, listing: &mut Listing) {
        let cx = &self.cx;
        for layer in self.settings.weakest_first() {
            let roles = members(&layer.value["agents"]);
            for (name, role) in roles.filter(|role| role.1["description"].is_string()) {
                add_role(listing, name, &layer.file, role);
            }
        }
        let folders =
            [cx.files(&["$CODEX_HOME/agents"]), self.in_project(".codex/agents")].concat();
        for file in folders.iter().flat_map(|folder| folder.below(cx, ".toml")) {
            let Some(role) = listing.read(&file).and_then(|it| file.parse(cx, &it, SYNTAX)) else {
                continue;
            };
            if !role.file.approved {
                cx.warn_of_untrusted(&role.file);
            } else if let Some(name) = role.value["name"].as_str() {
                let lacks_one =
                    ["description", PROMPT_KEY].iter().any(|it| !role.value[it].is_string());
                let why = "it needs a `description` and `developer_instructions`";
                add_role(listing, name, &role.file, &role.value).exclude_if(lacks_one, why);
            }
        }
        listing.keep_last_of_each_name(ItemKind::Agent);
    }

    fn add_skills(&self, listing: &mut Listing) {
        let cx = &self.cx;
        // Paths are given from numbered folders. The built-in skills' folder takes a number too.
        let mut bases = IndexSet::new();
        let users = cx.files(&["$CODEX_HOME/skills", "~/.agents/skills"]);
        for folder in self.in_project(".codex/skills").into_iter().rev().chain(users) {
            self.add_skills_of(listing, folder, None, &mut bases);
        }
        bases.insert(PathBuf::new());
        let plain = |folder| (folder, None);
        let plugins = self.plugins().into_iter().map(|it| (it.part("skills", "skills"), Some(it)));
        let last = self.in_project(".agents/skills").into_iter().map(plain);
        for (folder, plugin) in
            cx.managed("skills").map(plain).into_iter().chain(plugins).chain(last)
        {
            self.add_skills_of(listing, folder, plugin, &mut bases);
        }
        let is_off = self.settings.is_off("/skills/include_instructions");
        listing.exclude_all_if(is_off, ItemKind::Skill, "`skills.include_instructions` is false");
    }

    fn add_skills_of(
        &self,
        listing: &mut Listing,
        folder: ClientFile,
        plugin: Option<CodexPlugin>,
        bases: &mut IndexSet<PathBuf>,
    ) {
        let pages = listing.skills_below(&folder, false);
        let plugin_name = plugin.as_ref().map(|plugin| plugin.name.clone());
        // Plugins that have one skill each share the number of their marketplace.
        let base = plugin.filter(|_| pages.len() == 1).map_or(folder.path, |plugin| plugin.market);
        for page in pages {
            let owner = plugin_name.clone().or_else(|| enclosing_plugin(&page.file));
            let name = owner.map_or(String::new(), |it| it + ":") + &one_line(page.skill_name());
            let number = bases.get_index_of(&base).unwrap_or(bases.len());
            let file = format!("r{number}/{}", way_down(&base, &page.file.path));
            if self.add_skill(listing, &page, &name, &file) {
                bases.insert(base.clone());
            }
        }
    }

    /// Says whether the skill is listed.
    fn add_skill(&self, listing: &mut Listing, page: &Page, name: &str, file: &str) -> bool {
        let description = one_line(page.description());
        let shown = shortened(&description, RELEASES.here(&self.cx).skill_description_chars) + " ";
        let shown = if describes_skills(&self.cx, &self.settings) { &shown } else { "" };

        let users = self.settings.weakest_first().filter(|layer| layer.file.scope == Scope::User);
        let mut switches = users.filter_map(|it| it.value["skills"]["config"].as_array()).flatten();
        let names_it = |switch: &&Value| {
            switch["name"] == name
                || switch["path"].as_str().map(Path::new) == Some(&page.file.path)
        };
        let is_off = switches.rfind(names_it).is_some_and(|switch| switch["enabled"] == false);
        let policy = page.file.at(folder_of(&page.file.path).join("agents/openai.yaml"));
        let policy = listing.read(&policy).and_then(|file| yaml::parse(&file.text).ok());

        let item = listing.add_skill(name, page, &format!("- {name}: {shown}(file: {file})"));
        let why = "Codex CLI finds no front matter after a byte order mark; save it as plain UTF-8";
        item.exclude_if(matches!(page.encoding, Encoding::Utf8Bom | Encoding::Utf16), why);
        item.exclude_if(description.is_empty(), "its front matter needs a `description`");
        item.exclude_if(is_off, "`skills.config` turns it off");
        if policy.is_some_and(|file| file["policy"]["allow_implicit_invocation"] == false) {
            item.exclude_until_used("its agents/openai.yaml lets only the user invoke it");
        }
        !item.is_excluded()
    }

    /// Skills that do not fit are left out: first the user's, and from the end of the alphabet.
    fn hold_skills_to_budget(&self, listing: &mut Listing) {
        let (cx, rules) = (&self.cx, RELEASES.here(&self.cx));
        let share =
            cx.context_window.unwrap_or(rules.models[0].window) / 100 * rules.skills_percent;
        let budget = self.settings.get("/skills/max_context_tokens").as_u64().unwrap_or(share);
        let mut skills = Vec::from_iter(listing.sent(ItemKind::Skill));
        skills.sort_by_cached_key(|skill| (skill.scope, skill.name.clone()));
        let (mut used, describes) = (rules.own_skills_tokens, describes_skills(cx, &self.settings));
        let why = format!("the list of skills is full at {budget} tokens");
        for skill in skills {
            used += (skill.text["upfront"].len() as u64 + 1).div_ceil(4);
            skill.exclude_if(used > budget && !describes, &why);
        }
        if used > budget && describes {
            cx.remark(format!(
                "Codex CLI shortens the descriptions of skills until their list fits {budget} \
                 tokens; they are counted whole"
            ));
        }
    }
}

fn add_role<'l>(to: &'l mut Listing, name: &str, file: &ClientFile, role: &Value) -> &'l mut Item {
    let page = Page::of_settings(file.clone(), role.clone(), PROMPT_KEY);
    let description = page.description().trim();
    let item = to.add_agent(name, &page, description, &format!("{name}: {{\n{description}\n}}"));
    item.set_deferred("");
    item
}

fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// A skill takes the name of the nearest plugin above it, even if that is not installed.
fn enclosing_plugin(skill: &ClientFile) -> Option<String> {
    skill.path.ancestors().skip(1).find_map(|folder| {
        let manifest =
            MANIFESTS.iter().find_map(|name| skill.reach.json(&folder.join(name)).quietly())?;
        let name = manifest.object.get("name").and_then(Value::as_str);
        Some(name.filter(|name| !name.trim().is_empty()).unwrap_or(file_name(folder)).to_owned())
    })
}
