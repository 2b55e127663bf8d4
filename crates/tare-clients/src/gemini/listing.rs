//! Gemini CLI's instruction files, skills and agents.

use tare_setup::files::{
    ClientFile, Layer, Parsed, Trust, file_name, folder_of, members, places, string_or_strings,
};
use tare_setup::listing::{
    ImportStyle, Listing, Page, Refuses, imports, included_folders, own_prompt,
};
use tare_setup::{Context, Lists};
use tare_stream::{ItemKind, Scope};

use super::Gemini;
use super::config::RELEASES;

impl Lists for Gemini {
    fn list(&self, listing: &mut Listing) {
        self.cx.warn_of_settings();
        let (extensions, trust) = (self.extensions(), self.cx.project_trust());
        let beside = |name| Vec::from_iter(extensions.iter().map(|it| beside(it, name)));
        self.add_instruction_files(listing, &extensions);
        self.add_skills(listing, beside("skills"));
        self.add_agents(listing, beside("agents"));

        // A prompt of the user's own has the lists of skills and agents only where it asks for them.
        let env_file = self.env_file(trust);
        let prompt = own_prompt::add_named_by(listing, "GEMINI_SYSTEM_MD", ".gemini", env_file);
        for (kind, mark) in [(ItemKind::Skill, "${AgentSkills}"), (ItemKind::Agent, "${SubAgents}")]
        {
            let lacks_it = prompt.as_ref().is_some_and(|prompt| !prompt.contains(mark));
            listing.exclude_all_if(lacks_it, kind, &format!("your own prompt has no {mark}"));
        }
        for item in listing.items.iter_mut().filter(|item| item.scope == Some(Scope::Project)) {
            item.exclude_if(trust == Trust::Refused, "the folder is marked as untrusted");
        }
    }
}

fn beside(manifest: &Layer, name: &str) -> ClientFile {
    manifest.file.at(folder_of(&manifest.file.path).join(name))
}

impl Gemini {
    fn add_instruction_files(&self, listing: &mut Listing, extensions: &[Layer]) {
        let (cx, settings) = (&self.cx, &self.settings);
        let mut names = Vec::from_iter(string_or_strings(settings.get("/context/fileName")));
        names.push("GEMINI.md");
        let root = places::marked_root(cx, settings.get("/context/memoryBoundaryMarkers"));
        let mut files = Vec::from_iter(names.iter().filter_map(|name| self.of_user(name)));
        files.extend(cx.downward(root, &names));
        for folder in included_folders(cx, settings) {
            files.extend(names.iter().map(|name| folder.join(name)));
        }
        for manifest in extensions {
            let named = Vec::from_iter(string_or_strings(&manifest.value["contextFileName"]));
            let is_named = manifest.value["contextFileName"].is_array()
                || named.iter().any(|name| !name.is_empty());
            let names = if is_named { named } else { vec!["GEMINI.md"] };
            files.extend(names.into_iter().map(|name| beside(manifest, name)));
        }
        let projects = self.state("projects.json");
        let id = projects["projects"][&*cx.project.to_string_lossy()].as_str();
        let memory = id.and_then(|id| self.of_user(&format!("tmp/{id}/memory/MEMORY.md")));
        files.extend(memory.map(|file| ClientFile { scope: Scope::Local, ..file }));

        let depth = RELEASES.here(cx).import_depth;
        let style = ImportStyle { depth, refuses: Refuses::Imported, write: imports::as_comments };
        for file in files {
            if let Some(read) = listing.read(&file) {
                listing.add_memory(&file, imports::expand(cx, &style, &file, &read.text).trim());
            }
        }
        for name in &names {
            listing.add_nested(&[name], |file, text| imports::expand(cx, &style, file, &text));
        }
    }

    fn add_skills(&self, listing: &mut Listing, mut folders: Vec<ClientFile>) {
        folders.extend(self.cx.files(&[
            "$GEMINI_CLI_HOME/.gemini/skills",
            "$GEMINI_CLI_HOME/.agents/skills",
            ".gemini/skills",
            ".agents/skills",
        ]));
        let disabled =
            Vec::from_iter(self.settings.strings("/skills/disabled").map(str::to_lowercase));
        for folder in folders {
            let mut inner = folder.children(&self.cx);
            inner.retain(|child| !file_name(&child.path).starts_with('.'));
            for page in listing.pages([folder].iter().chain(&inner).map(|it| it.join("SKILL.md"))) {
                let item = listing.add_named_skill(&page);
                let is_disabled = disabled.contains(&item.name.to_lowercase());
                item.exclude_if(is_disabled, "`skills.disabled` lists it");
            }
        }
        listing.keep_last_of_each_name(ItemKind::Skill);
        let is_off = self.settings.is_off("/skills/enabled");
        listing.exclude_all_if(is_off, ItemKind::Skill, "`skills.enabled` is false");
    }

    fn add_agents(&self, listing: &mut Listing, mut folders: Vec<ClientFile>) {
        let cx = &self.cx;
        folders.extend(cx.files(&["$GEMINI_CLI_HOME/.gemini/agents", ".gemini/agents"]));
        let approvals = self.state("acknowledgments/agents.json");
        let approvals = &approvals[&*cx.project.to_string_lossy()];
        let overrides = self.settings.merged("/agents/overrides");
        let is_agent =
            |it: &ClientFile| it.ends_with(".md") && !file_name(&it.path).starts_with('_');
        for page in listing.pages(folders.iter().flat_map(|it| it.children(cx)).filter(is_agent)) {
            let (name, description) = (page.name(), page.description());
            let text = format!(
                "  <subagent>\n    <name>{name}</name>\n    <description>{description}</description>\n  </subagent>"
            );
            let item = listing.add_agent(name, &page, description, &text);
            fault(cx, &page).into_iter().for_each(|fault| item.exclude(fault));
            item.exclude_if(overrides[name]["enabled"] == false, "`agents.overrides` turns it off");
            let needs_approval = page.file.scope == Scope::Project && !cx.trust && !cx.project_only;
            let why = "it is not yet acknowledged in Gemini CLI; pass --trust to count it";
            item.exclude_if(needs_approval && approvals.get(name).is_none(), why);
        }
        listing.keep_last_of_each_name(ItemKind::Agent);
        let is_off = self.settings.is_off("/experimental/enableAgents");
        listing.exclude_all_if(is_off, ItemKind::Agent, "`experimental.enableAgents` is false");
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
        let (key, _) = members(&agent.fields)
            .find(|(key, _)| !RELEASES.here(cx).agent_keys.contains(&&***key))?;
        Some(format!("Gemini CLI refuses the key `{key}` in its front matter"))
    }
}
