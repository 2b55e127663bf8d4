//! What changes Codex CLI's own prompt and tools.

use std::collections::BTreeSet;

use tare_setup::files::{Settings, Trust, places};
use tare_setup::listing::sent_path;
use tare_setup::own_load::{
    ClientFacts, Drift, Facts, Learning, OfferedServer, Recording, Recordings, Scene, remove,
};
use tare_setup::{Claim, Config, Context, Dated, OwnRules, Version};
use tare_stream::{Basis, Item, ItemKind, Scope};

use super::Codex;
use super::config::{HOME, RELEASES};

pub const TABLE: Recordings = Recordings {
    drift: &[Drift("0.172.0", "0.177.3", 15), Drift("0.163.0", "0.177.3", 15)],
    // It sends these as messages of their own, whatever the prompt is.
    beside_the_prompt: &[
        "skills-instructions",
        "permissions-instructions",
        "collaboration-mode",
        "multi-agent-role",
        "multi-agent-mode",
        "environment-context",
    ],
    unrecorded: &["/profile", "/approval_policy", "/model_provider", "/model_catalog_json"],
    ..Recordings::new(include_str!("own.tsv"))
};

const NO_OWN_SKILLS: &str = "skills.bundled.enabled=false";
const NO_SKILLS: &str = "skills.include_instructions=false";

impl OwnRules for Codex {
    fn recorded_as<'m>(&self, model: &'m str) -> &'m str {
        let row = RELEASES.0.iter().find_map(|release| release.1.row_of(Some(model)));
        row.map_or("other", |row| row.id)
    }

    fn holds(&self, scene: &Scene, fact: &str) -> bool {
        let (cx, settings) = (&self.cx, &self.settings);
        let is_memories = |item: &Item| item.origin.as_deref() == Some("`features.memories`");
        match fact {
            "signed in" => is_signed_in(cx, settings),
            "memories" => scene.sent(ItemKind::Memory).any(is_memories),
            // The words around the list stay for the user's skills, and `complete` removes its own.
            NO_OWN_SKILLS if scene.holds("skills") => false,
            "features.omit_skill_descriptions=false" => {
                let has_no_list = self.holds(scene, NO_OWN_SKILLS) || scene.holds(NO_SKILLS);
                describes_skills(cx, settings) && !has_no_list
            }
            // It writes only where it has an answer on trust, which a terminal asks for at the start.
            // `--trust` leaves its record as it is, and decides only where there is none to read.
            r#"sandbox_mode="read-only""# if settings.get("/sandbox_mode").is_null() => {
                let is_undecided = self.trust_on_record(settings) == Trust::Undecided;
                is_undecided && cx.headless && !(cx.project_only && cx.trust)
            }
            "untrusted" => self.trust_on_record(settings) == Trust::Refused,
            // A script can search the web only through OpenAI.
            r#"web_search="disabled""# => {
                let is_others =
                    settings.get("/model_provider").as_str().is_some_and(|it| it != "openai");
                is_others && self.listed_model().is_some_and(|it| it.code_mode) || scene.holds(fact)
            }
            _ => scene.holds(fact),
        }
    }

    fn around_server(&self, _: &str, _: &OfferedServer) -> String {
        "\n".to_owned()
    }

    fn complete(&self, scene: &mut Scene, items: &mut Vec<Item>) {
        if self.settings.get("/model_instructions_file").is_string() {
            let why = "`model_instructions_file` takes its place";
            remove(items, "prompt", why, |name| !TABLE.beside_the_prompt.contains(&name));
        }
        for setting in [r#"personality="none""#, "features.shell_tool=false"] {
            if scene.holds(setting) {
                scene.note_unrecorded(&format!("`{setting}`"));
            }
        }
        if self.holds(scene, "memories") {
            keep_memory_rules(scene, items);
        }
        if let Some(why) = scene.why_removed(NO_OWN_SKILLS) {
            remove(items, "skill", &why, |_| true);
        }
        let headings = file_headings(scene) + &skill_folders(scene);
        items.extend(scene.text_item("frame", "folders", headings));
        let paths = take_paths(scene.cx, items);
        items.extend(scene.text_item("prompt", "paths", paths));
    }

    fn learning(&self) -> Option<&dyn Learning> {
        Some(self)
    }
}

impl Learning for Codex {
    fn recording(&self) -> Recording {
        self.recording_for(self.cx.model.as_deref()).expect("it has a table")
    }

    fn facts<'a>(&'a self, listed: &'a [Item]) -> Box<dyn Facts + 'a> {
        Box::new(ClientFacts(self, self.scene(listed).expect("it has a table")))
    }

    fn settings_files(&self) -> Vec<std::path::PathBuf> {
        vec![self.cx.project.join(".codex/config.toml")]
    }

    fn has_deny_rules(&self) -> bool {
        false
    }

    fn why_left_out(&self, item: &Item) -> Option<String> {
        let switches: &[&str] = match item.of.as_deref() {
            Some("skill") => &[NO_OWN_SKILLS, NO_SKILLS],
            _ if item.server.is_some() => &["features.apps=false"],
            _ => &[],
        };
        let scene = self.scene(&[])?;
        switches.iter().find_map(|switch| scene.why_removed(switch))
    }
}

/// Whether it runs on a ChatGPT account, as it does for most people, and not on an API key. The
/// file of its sign-in is never opened: one with an account's tokens is far longer than a key.
fn is_signed_in(cx: &Context, settings: &Settings) -> bool {
    const LONGEST_WITH_A_KEY: u64 = 400;
    let saved = places::resolve(cx, "$CODEX_HOME/auth.json").and_then(|file| file.metadata().ok());
    let is_in_keyring =
        settings.get("/cli_auth_credentials_store").as_str().is_some_and(|it| it != "file");
    let has_key = cx.headless && cx.client_variable("CODEX_API_KEY").is_some();
    !has_key && saved.map_or(cx.project_only || is_in_keyring, |it| it.len() > LONGEST_WITH_A_KEY)
}

/// Whether the list of skills has their descriptions.
pub fn describes_skills(cx: &Context, settings: &Settings) -> bool {
    const OMITS: Dated<bool> = Dated(&[
        Claim(Version(0, 172, 0), false, Basis::Observed),
        Claim(Version(0, 177, 3), true, Basis::Observed),
    ]);
    !settings.get("/features/omit_skill_descriptions").as_bool().unwrap_or(*OMITS.here(cx))
}

/// The rules for its memories have no heading, so the table has them in the introduction. They are
/// still sent when a prompt of the user's takes the place of that.
fn keep_memory_rules(scene: &Scene, items: &mut [Item]) {
    let is_it = |item: &Item| item.name == "introduction";
    let introduction = |fact| scene.recorded_with(fact).into_iter().find(is_it);
    if let Some(item) = items.iter_mut().find(|item| is_it(item) && item.is_excluded())
        && let Some(mut rules) = introduction("memories")
    {
        for (unit, count) in introduction("").iter().flat_map(|it| &it.tokens["upfront"]) {
            rules.tokens["upfront"][unit] -= count;
        }
        *item = rules;
    }
}

/// Its prompt quotes two folders many times over. The table has the text without them, and a `path`
/// item for each, whose length is how often it is sent. This gives a line for each time instead.
fn take_paths(cx: &Context, items: &mut Vec<Item>) -> String {
    let lines = |item: Item| {
        // A repository must measure the same on every machine.
        let path = match (&*item.name, cx.project_only) {
            ("project", false) => cx.project.clone(),
            ("project", true) => "/home/user/project".into(),
            (_, false) => places::resolve(cx, HOME)?,
            (_, true) => "/home/user/.codex".into(),
        };
        let times = item.tokens.get("upfront").filter(|_| !item.is_excluded())?["utf16"];
        Some(format!("{}\n", path.display()).repeat(times as usize))
    };
    items.extract_if(.., |item| item.of.as_deref() == Some("path")).filter_map(lines).collect()
}

fn file_headings(scene: &Scene) -> String {
    let is_file = |item: &&Item| {
        item.origin.is_none() && item.path.as_ref().is_some_and(|path| !path.ends_with(".toml"))
    };
    let scopes =
        BTreeSet::from_iter(scene.sent(ItemKind::Memory).filter(is_file).map(|it| it.scope));
    if scopes.is_empty() {
        return String::new();
    }
    let folder = sent_path(scene.cx, &scene.cx.project);
    let has_both = [Scope::User, Scope::Project].iter().all(|it| scopes.contains(&Some(*it)));
    let between = if has_both { "\n--- project-doc ---\n\n" } else { "" };
    format!("# AGENTS.md instructions for {folder}\n\n<INSTRUCTIONS>\n{between}</INSTRUCTIONS>")
}

/// Each skill's path starts with a number, and a table says which folder that stands for.
fn skill_folders(scene: &Scene) -> String {
    let row = |skill: &Item| {
        let (_, file) = skill.text["upfront"].strip_suffix(')')?.rsplit_once("(file: ")?;
        let (number, rest) = file.split_once('/')?;
        let folder = skill.path.as_ref()?.strip_suffix(rest)?.trim_end_matches('/');
        Some(format!("- `{number}` = `{}`\n", sent_path(scene.cx, folder.as_ref())))
    };
    String::from_iter(BTreeSet::from_iter(scene.sent(ItemKind::Skill).filter_map(row)))
}
