//! Gives the `builtin` items of a client whose own load is a table and a few [`OwnRules`].

use serde_json::Value;
use tare_stream::{Item, ItemKind, Part};
use tare_tokens::models::tokenizer;

use super::{Facts, Learning, OfferedServer, Recording};
use crate::files::Settings;
use crate::listing::sent_path;
use crate::{Context, Opened};

/// What a client's table of counts leaves to be worked out on each machine.
pub trait OwnRules: Opened {
    /// The recorded model that is sent the same prompt and tools as this one.
    fn recorded_as<'m>(&self, model: &'m str) -> &'m str {
        model
    }

    /// Whether a fact of the table holds.
    fn holds(&self, scene: &Scene, fact: &str) -> bool {
        scene.holds(fact)
    }

    /// The reason to show for what a fact takes away, if the user has brought that about.
    fn why_removed(&self, scene: &Scene, fact: &str) -> Option<String> {
        scene.why_removed(fact)
    }

    /// The words and line breaks that come with one of the user's files, skills or agents.
    fn around_item(&self, _scene: &Scene, _item: &Item) -> String {
        "\n".to_owned()
    }

    /// Those that come with a server.
    fn around_server(&self, _name: &str, _server: &OfferedServer) -> String {
        String::new()
    }

    /// Excludes the items that settings remove, adds those that depend on the project, and notes
    /// what else is not on record.
    fn complete(&self, _scene: &mut Scene, _items: &mut Vec<Item>) {}

    /// What lets its transcripts correct [`Self::own_items`], if they can.
    fn learning(&self) -> Option<&dyn Learning> {
        None
    }

    /// The recording that is nearest to a model, and to the context's release and mode.
    fn recording_for(&self, model: Option<&str>) -> Option<Recording> {
        let (cx, recorded_as) = (self.context(), model.map(|model| self.recorded_as(model)));
        let table = cx.client.own_load?;
        let recording = table.nearest(cx.version.as_deref(), recorded_as, cx.headless);
        Some(Recording { columns: table.columns(tokenizer(model)), ..recording })
    }

    /// There is none for a client without a table.
    fn scene<'a>(&'a self, listed: &'a [Item]) -> Option<Scene<'a>> {
        let (cx, settings) = (self.context(), self.settings());
        let recording = self.recording_for(cx.model.as_deref())?;
        Some(Scene { cx, settings, recording, listed })
    }

    /// The client's own load, as `builtin` items, given the user's. Without a table there are no
    /// items, and the report says that the load is not known.
    fn own_items(&self, listed: &[Item]) -> Vec<Item> {
        let cx = self.context();
        let Some((scene, table)) = self.scene(listed).zip(cx.client.own_load) else {
            return Vec::new();
        };
        let facts = ClientFacts(self, scene);
        let mut items = facts.1.recording.items(cx.client.id, &facts);
        let ClientFacts(_, mut scene) = facts;
        if let Some(what) = scene.own_prompt() {
            let why = format!("{what} takes its place");
            remove(&mut items, "prompt", &why, |name| !table.beside_the_prompt.contains(&name));
        }
        self.complete(&mut scene, &mut items);

        let is_set = |name: &&&str| match name.starts_with('/') {
            true => !scene.settings.get(name).is_null(),
            false => cx.client_variable(name).is_some(),
        };
        let setting = table.unrecorded.iter().find(is_set);
        let setting =
            setting.map(|it| format!("`{}`", it.trim_start_matches('/').replace('/', ".")));
        if let Some(what) = setting {
            scene.note_unrecorded(&what);
        }
        scene.recording.finish(cx, &mut items);

        let servers = cx.offered.servers.iter().map(|(name, it)| self.around_server(name, it));
        let sent = listed.iter().filter(|item| !item.is_excluded());
        let headings = sent.map(|item| self.around_item(&scene, item)).chain(servers).collect();
        items.extend(scene.text_item("frame", "item-headings", headings));
        items
    }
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

impl Scene<'_> {
    /// The user's items of one kind that are sent.
    pub fn sent(&self, kind: ItemKind) -> impl Iterator<Item = &Item> {
        self.listed.iter().filter(move |item| item.kind == kind && !item.is_excluded())
    }

    /// Words for the user's text that takes the place of the client's prompt, if there is one.
    pub fn own_prompt(&self) -> Option<&'static str> {
        let mut parts = self.sent(ItemKind::Injected).map(|item| &item.of);
        parts.any(|of| *of == Some(Part::SystemPrompt)).then_some("a prompt of your own")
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

    /// Makes the counts a range, since `what` changes the load in ways that were not recorded.
    pub fn note_unrecorded(&mut self, what: &str) {
        self.recording.stands_in_for(format!("a run with {what}"), "a run without it".to_owned());
    }

    /// The items that would be sent if only this fact held.
    pub fn recorded_with(&self, fact: &str) -> Vec<Item> {
        self.recording.recorded_items(self.cx.client.id, |it| it == fact)
    }

    /// For a fact of the form `dotted.key=JSON`, whether the settings have that value.
    fn has_setting(&self, fact: &str) -> bool {
        fact.split_once('=').is_some_and(|(key, written)| {
            let value = self.settings.get(&format!("/{}", key.replace('.', "/")));
            serde_json::from_str::<Value>(written).is_ok_and(|wanted| wanted == *value)
        })
    }

    /// Whether a fact holds that means the same for every client.
    pub fn holds(&self, fact: &str) -> bool {
        let (offered, has) = (&self.cx.offered, |kind| self.sent(kind).next().is_some());
        match fact {
            "no repository" => self.cx.repository().is_none(),
            "servers" => !offered.servers.is_empty(),
            "resources" => offered.resources,
            "server instructions" => offered.instructions > 0,
            "deferred tools" => offered.deferrable_tools > 0,
            "skills" => has(ItemKind::Skill),
            "agents" => has(ItemKind::Agent),
            "instruction files" => has(ItemKind::Memory),
            _ => self.has_setting(fact),
        }
    }

    /// The reason to show for what a fact takes away, if it is a setting that holds.
    pub fn why_removed(&self, fact: &str) -> Option<String> {
        self.has_setting(fact).then(|| format!("the settings have `{fact}`"))
    }
}

/// The facts of a scene, as one client judges them.
pub struct ClientFacts<'a, R: ?Sized>(pub &'a R, pub Scene<'a>);

impl<R: OwnRules + ?Sized> Facts for ClientFacts<'_, R> {
    fn holds(&self, fact: &str) -> bool {
        self.0.holds(&self.1, fact)
    }

    fn why_removed(&self, fact: &str) -> Option<String> {
        self.0.why_removed(&self.1, fact)
    }
}

/// Excludes the client's own tools, agents or skills whose names pass `is_removed`.
pub fn remove(items: &mut [Item], of: &str, why: &str, is_removed: impl Fn(&str) -> bool) {
    let removed = |item: &&mut Item| item.of.as_deref() == Some(of) && is_removed(&item.name);
    items.iter_mut().filter(removed).for_each(|item| item.exclude(why));
}
