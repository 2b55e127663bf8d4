//! How a client decides when each item is paid for.

use tare_stream::{Basis, Item, ItemKind, Load, Mode, Posture, Setting, Warning};

use crate::Context;
use crate::files::Settings;

const UNKNOWN_OWN_LOAD: &str = "the client's own prompt and tools, whose size is not known";

/// When one item is paid for, and why if the mode alone does not say.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    /// When.
    pub load: Load,
    /// Why.
    pub reason: Option<String>,
}

impl Placement {
    /// A placement with a cause of its own.
    pub fn because(load: Load, reason: impl Into<String>) -> Self {
        Self { load, reason: Some(reason.into()) }
    }

    /// What the mode alone implies. A server's instructions and the client's own items are
    /// deferred with the tools if they have a deferred form.
    pub fn by_mode(mode: Mode, item: &Item) -> Self {
        let has_short_form =
            item.text.contains_key("deferred") || item.tokens.contains_key("deferred");
        let follows_tools = match item.kind {
            ItemKind::Instructions | ItemKind::Builtin => has_short_form,
            kind => kind == ItemKind::Tool,
        };
        let load = match mode {
            _ if !follows_tools => Load::Upfront,
            Mode::LoadsUpfront | Mode::NoDeferralOnRecord | Mode::ClientUnknown => Load::Upfront,
            _ if item.pinned => return Self::because(Load::Upfront, "it is pinned to load always"),
            Mode::DefersAll => Load::Deferred,
            Mode::Threshold => Load::Threshold,
            Mode::SettingUnrecognized | Mode::SettingUnresolved => Load::Unknown,
        };
        Self { load, reason: None }
    }
}

/// The most tools that a client sends.
#[derive(Clone, Copy)]
pub struct Cap {
    /// How many.
    pub tools: usize,
    /// How that is known.
    pub basis: Basis,
    /// What happens beyond it, as the end of a sentence.
    pub beyond: &'static str,
}

impl Context {
    /// A warning if the client is given more tools than it takes.
    pub fn over_cap(&self, tools: usize) -> Option<Warning> {
        let cap = self.client.cap.filter(|cap| tools > cap.tools)?;
        let takes = if cap.basis == Basis::Inferred { "is said to take" } else { "takes" };
        Some(self.warning(format!(
            "{} {takes} at most {} tools and is given {tools}, so {}; all are counted",
            self.client.title, cap.tools, cap.beyond
        )))
    }
}

/// A posture with what the context already knows filled in.
pub fn posture(cx: &Context, mode: Mode, basis: Basis, reason: impl Into<String>) -> Posture {
    let own_load = cx.client.own_load.is_none().then_some(UNKNOWN_OWN_LOAD);
    Posture {
        client: cx.client.id.to_owned(),
        mode,
        reason: reason.into(),
        basis,
        model: cx.model.clone(),
        context_window: cx.context_window,
        unseen: cx.client.unseen.iter().copied().chain(own_load).map(str::to_owned).collect(),
        ..Posture::default()
    }
}

impl Settings {
    /// The setting at a JSON pointer, as a posture names the one that decided it.
    pub fn deciding(&self, pointer: &str) -> Option<Setting> {
        self.find(pointer).map(|(value, layer)| Setting {
            variable: Some(pointer[1..].replace('/', ".")),
            value: Some(value.to_string()),
            source: Some(layer.label.to_owned()),
            ..Setting::default()
        })
    }
}
