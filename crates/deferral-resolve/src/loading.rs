//! One client's way of loading: predicted from its files, and corrected by its answer if it gave one.

use tare_setup::{Answer, Placement, Setup};
use tare_stream::{Item, ItemKind, Load, Posture, Warning};

use crate::answered::Answered;

pub(crate) struct Loading {
    pub setup: Box<dyn Setup>,
    predicted: Posture,
    answered: Option<Answered>,
    /// The tools that count towards a cap, which those that are deferred do not.
    tools: usize,
}

impl Loading {
    pub fn new(setup: Box<dyn Setup>, strict: bool) -> Self {
        let settings_files = tare_setup::settings_files(&*setup);
        let predicted = Posture { settings_files, ..setup.posture(strict) };
        Self { setup, predicted, answered: None, tools: 0 }
    }

    pub fn take_answer(&mut self, answer: Answer) {
        self.answered = Some(Answered::new(&*self.setup, &self.predicted, answer));
    }

    pub fn posture(&self) -> &Posture {
        self.answered.as_ref().map_or(&self.predicted, |answered| &answered.posture)
    }

    /// Places an item that is not yet excluded.
    pub fn place(&mut self, item: &Item) -> Placement {
        // An answer does not list the client's own items, but its mode holds for them too.
        if item.kind == ItemKind::Builtin {
            return self.setup.place(self.posture(), item);
        }
        let predicted = self.setup.place(&self.predicted, item);
        self.tools += usize::from(item.kind == ItemKind::Tool && predicted.load != Load::Deferred);
        match &mut self.answered {
            Some(answered) if predicted.load != Load::Excluded => answered.place(item, predicted),
            _ => {
                self.note_excluded(item);
                predicted
            }
        }
    }

    /// The answer may list what a setting keeps out of the request. Anything else that we leave out
    /// and the client lists is missing from the total.
    pub fn note_excluded(&mut self, item: &Item) {
        if let Some(answered) = &mut self.answered
            && self.setup.place(&self.predicted, item).load == Load::Excluded
        {
            answered.note(item);
        }
    }

    /// Its remaining warnings, once every item is placed.
    pub fn close(&self) -> Vec<Warning> {
        let cx = self.setup.context();
        cx.warn_all(cx.over_cap(self.tools));
        cx.warn_all(self.answered.iter().flat_map(|answered| answered.warnings(cx)));
        cx.take_warnings()
    }
}
