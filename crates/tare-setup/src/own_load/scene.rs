//! Gives the `builtin` items of a client whose own load is a table and a few [`OwnRules`].

use serde_json::Value;
use tare_stream::{Item, ItemKind};
use tare_tokens::models::tokenizer;

use super::offered::OfferedServer;
use super::{Facts, Recording};
use crate::Context;
use crate::files::settings::Settings;
use crate::listing::own_prompt::is_own_prompt;
use crate::listing::sent_path;

/// What a client's table of counts leaves to be worked out on each machine.
pub struct OwnRules {
    /// The recorded model that is sent the same prompt and tools as this one.
    pub recorded_as: fn(&str) -> &str,
    /// Whether a fact of the table holds. `None` leaves it to the facts that clients share.
    pub holds: fn(&Scene, &str) -> Option<bool>,
    /// The words and line breaks that come with one of the user's files, skills or agents.
    pub around_item: fn(&Scene, &Item) -> String,
    /// Those that come with a server.
    pub around_server: fn(&str, &OfferedServer) -> String,
    /// Excludes the items that settings remove, and adds those that depend on the project.
    pub complete: fn(&Scene, &mut Vec<Item>),
    /// The sections that stay when a prompt of the user's takes the place of the client's.
    pub beside_the_prompt: &'static [&'static str],
    /// Settings, as JSON pointers, and variables that change the load in ways not on record.
    pub unrecorded: &'static [&'static str],
    /// Anything else that does so, given the items, as words to follow "a run with".
    pub also_unrecorded: fn(&Scene, &[Item]) -> Option<&'static str>,
}

impl OwnRules {
    /// The table alone decides.
    pub const NONE: Self = Self {
        recorded_as: |model| model,
        holds: |_, _| None,
        around_item: |_, _| "\n".to_owned(),
        around_server: |_, _| String::new(),
        complete: |_, _| {},
        beside_the_prompt: &[],
        unrecorded: &[],
        also_unrecorded: |_, _| None,
    };
}

/// All that decides a client's own load on one machine.
pub struct Scene<'a> {
    /// The client and its folders.
    pub cx: &'a Context,
    /// Its settings.
    pub settings: &'a Settings,
    /// The rows for its release, model and mode.
    pub recording: Recording,
    listed: &'a [Item],
}

/// The recording that is nearest to the context's release, model and mode.
pub fn recording(cx: &Context) -> Option<Recording> {
    let (table, model) = (cx.client.own_load?, cx.model.as_deref());
    let recorded_as = model.map(cx.client.own_rules.recorded_as);
    let recording = table.nearest(cx.version.as_deref(), recorded_as, cx.headless);
    Some(Recording { columns: table.columns(tokenizer(model)), ..recording })
}

/// The client's own load, given the user's items. Without a table there are no items, and the
/// report says that the load is not known.
pub fn items(cx: &Context, settings: &Settings, listed: &[Item]) -> Vec<Item> {
    let Some(mut scene) = Scene::new(cx, settings, listed) else { return Vec::new() };
    let rules = &cx.client.own_rules;
    let mut items = scene.recording.items(cx.client.id, &scene);
    if let Some(what) = scene.own_prompt() {
        let why = format!("{what} takes its place");
        remove(&mut items, "prompt", &why, |name| !rules.beside_the_prompt.contains(&name));
    }
    (rules.complete)(&scene, &mut items);

    let is_set = |name: &&&str| match name.starts_with('/') {
        true => !settings.get(name).is_null(),
        false => cx.client_variable(name).is_some(),
    };
    let setting = rules.unrecorded.iter().find(is_set);
    let setting =
        setting.map(|name| format!("`{}`", name.trim_start_matches('/').replace('/', ".")));
    if let Some(what) = setting.or((rules.also_unrecorded)(&scene, &items).map(str::to_owned)) {
        scene.recording.stands_in_for(format!("a run with {what}"), "a run without it".to_owned());
    }
    scene.recording.finish(cx, &mut items);

    let servers = cx.offered.servers.iter().map(|(name, it)| (rules.around_server)(name, it));
    let sent = listed.iter().filter(|item| !item.is_excluded());
    let headings: String = sent.map(|it| (rules.around_item)(&scene, it)).chain(servers).collect();
    items.extend(scene.text_item("frame", "item-headings", headings));
    items
}

impl<'a> Scene<'a> {
    /// There is none for a client without a table.
    pub fn new(cx: &'a Context, settings: &'a Settings, listed: &'a [Item]) -> Option<Self> {
        Some(Self { cx, settings, recording: recording(cx)?, listed })
    }

    /// The user's items of one kind that are sent.
    pub fn sent(&self, kind: ItemKind) -> impl Iterator<Item = &Item> {
        self.listed.iter().filter(move |item| item.kind == kind && !item.is_excluded())
    }

    /// Words for the user's text that takes the place of the client's prompt, if there is one.
    pub fn own_prompt(&self) -> Option<&'static str> {
        self.sent(ItemKind::Injected).any(is_own_prompt).then_some("a prompt of your own")
    }

    /// The path of one of the user's files, as the client sends it.
    pub fn path_of(&self, item: &Item) -> String {
        sent_path(self.cx, item.path.as_deref().unwrap_or_default().as_ref())
    }

    /// An item whose text we build ourselves, unless that is empty.
    pub fn text_item(&self, of: &str, name: &str, text: String) -> Option<Item> {
        let mut item = Item { of: Some(of.into()), ..self.cx.item(ItemKind::Builtin, name) };
        item.set_upfront(Some(text).filter(|text| !text.is_empty())?);
        Some(item)
    }

    /// For a fact of the form `dotted.key=JSON`, whether the settings have that value.
    fn has_setting(&self, fact: &str) -> bool {
        fact.split_once('=').is_some_and(|(key, written)| {
            let value = self.settings.get(&format!("/{}", key.replace('.', "/")));
            serde_json::from_str::<Value>(written).is_ok_and(|wanted| wanted == *value)
        })
    }
}

impl Facts for Scene<'_> {
    fn holds(&self, fact: &str) -> bool {
        let (offered, has) = (&self.cx.offered, |kind| self.sent(kind).next().is_some());
        (self.cx.client.own_rules.holds)(self, fact).unwrap_or_else(|| match fact {
            "no repository" => self.cx.repository().is_none(),
            "servers" => !offered.servers.is_empty(),
            "resources" => offered.resources,
            "server instructions" => offered.instructions > 0,
            "deferred tools" => offered.deferrable_tools > 0,
            "skills" => has(ItemKind::Skill),
            "agents" => has(ItemKind::Agent),
            "instruction files" => has(ItemKind::Memory),
            _ => self.has_setting(fact),
        })
    }

    fn why_removed(&self, fact: &str) -> Option<String> {
        self.has_setting(fact).then(|| format!("the settings have `{fact}`"))
    }
}

/// Excludes the client's own tools, agents or skills whose names pass `is_removed`.
pub fn remove(items: &mut [Item], of: &str, why: &str, is_removed: impl Fn(&str) -> bool) {
    let removed = |item: &&mut Item| item.of.as_deref() == Some(of) && is_removed(&item.name);
    items.iter_mut().filter(removed).for_each(|item| item.exclude(why));
}
