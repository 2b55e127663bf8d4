//! How a client decides when each item is paid for.

use tare_stream::{Basis, Item, ItemKind, Load, Mode, Posture, Warning};

use crate::Context;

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

    /// What the mode alone implies.
    pub fn by_mode(mode: Mode, item: &Item) -> Self {
        let load = match mode {
            _ if item.kind != ItemKind::Tool => Load::Upfront,
            Mode::LoadsUpfront | Mode::NoDeferralOnRecord | Mode::ClientUnknown => Load::Upfront,
            _ if item.pinned => return Self::because(Load::Upfront, "it is pinned to load always"),
            Mode::DefersAll => Load::Deferred,
            Mode::Threshold => Load::Threshold,
            Mode::SettingUnrecognized | Mode::SettingUnresolved => Load::Unknown,
        };
        Self { load, reason: None }
    }
}

/// One client's way of loading, resolved for this machine.
pub trait Deferral {
    /// The `posture` record.
    fn posture(&self) -> &Posture;

    /// Places an item that is not yet excluded. Its `text` may have been dropped.
    fn place(&mut self, item: &Item) -> Placement {
        Placement::by_mode(self.posture().mode, item)
    }

    /// Takes note of an item that an earlier filter excluded.
    fn note_excluded(&mut self, _item: &Item) {}

    /// What can be said only once every item has been placed, such as that a cap is exceeded.
    fn closing_warnings(&mut self) -> Vec<Warning> {
        Vec::new()
    }
}

/// A posture alone serves a client that has no rules for single items.
impl Deferral for Posture {
    fn posture(&self) -> &Posture {
        self
    }
}

/// A posture with what the context already knows filled in.
pub(crate) fn posture(
    cx: &Context,
    mode: Mode,
    basis: Basis,
    reason: impl Into<String>,
) -> Posture {
    Posture {
        client: cx.client.id().to_owned(),
        mode,
        reason: reason.into(),
        basis,
        model: cx.model.clone(),
        context_window: cx.context_window,
        ..Posture::default()
    }
}

pub(crate) fn none_on_record(cx: &Context) -> Box<dyn Deferral> {
    let title = cx.client.title();
    let reason = format!("no deferral on record for {title}, so its tools are counted as loaded");
    Box::new(posture(cx, Mode::NoDeferralOnRecord, Basis::NoRecord, reason))
}
