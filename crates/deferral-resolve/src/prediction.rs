//! What a client's files say that it loads.

use tare_setup::{Context, Placement, Setup};
use tare_stream::{Item, ItemKind, Load, Posture};

/// One client's way of loading: predicted, or corrected by the client's own answer.
pub(crate) trait Loading {
    fn context(&self) -> &Context;

    /// The `posture` record.
    fn posture(&self) -> &Posture;

    /// Places an item that is not yet excluded.
    fn place(&mut self, item: &Item) -> Placement;

    /// Takes note of an item that an earlier filter excluded.
    fn note_excluded(&mut self, _item: &Item) {}

    /// Warns of what can be said only once every item is placed, such as that a cap is exceeded.
    fn close(&mut self);
}

pub(crate) struct Prediction {
    pub setup: Box<dyn Setup>,
    posture: Posture,
    /// The tools that count towards a cap, which those that are deferred do not.
    tools: usize,
}

impl Prediction {
    pub fn new(setup: Box<dyn Setup>, strict: bool) -> Self {
        let settings_files = tare_setup::settings_files(&*setup);
        Self { posture: Posture { settings_files, ..setup.posture(strict) }, setup, tools: 0 }
    }
}

impl Loading for Prediction {
    fn context(&self) -> &Context {
        self.setup.context()
    }

    fn posture(&self) -> &Posture {
        &self.posture
    }

    fn place(&mut self, item: &Item) -> Placement {
        let placement = self.setup.place(&self.posture, item);
        self.tools += usize::from(item.kind == ItemKind::Tool && placement.load != Load::Deferred);
        placement
    }

    fn close(&mut self) {
        self.context().warn_all(self.context().over_cap(self.tools));
    }
}
