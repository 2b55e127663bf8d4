//! The `advice` record.

use serde::Serialize;
use serde_json::Value;
use tare_setup::Edit;
use tare_stream::Unit;

use crate::ledger::book::Ledger;
use crate::ledger::rows::Costs;

/// Which kind of advice, or of cut, something is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topic {
    UnusedPlugin,
    UnusedServer,
    /// Tools that are loaded up front.
    UnusedTool,
    UnusedDeferredTool,
    UnusedAgent,
    UnusedSkill,
    BuiltinTool,
    BuiltinPrompt,
    SkillListing,
    Heavy,
    DeferralOff,
    DeferralCosts,
    PinnedTools,
    DuplicateServer,
    RepeatedSchema,
    CutDescription,
    LongDescription,
    LargeInstructions,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename = "advice")]
pub struct Advice {
    pub client: String,
    pub topic: Topic,
    pub name: String,
    pub unit: Unit,
    /// What it would save. Two pieces of advice may save the same tokens.
    pub per_request: u64,
    pub fully_loaded: u64,
    /// Where it saves of the client's own load too, the most that it saves in all.
    pub whole_request: Option<u64>,
    pub estimated: bool,
    /// Whether the figures are only upper bounds.
    pub at_most: bool,
    pub message: String,
    /// The change to make.
    pub how: String,
    /// That change as settings for `--try`, if settings can make it, and the file that they go in.
    pub settings: Option<Value>,
    pub file: Option<String>,
}

impl Advice {
    /// `saves` is in the ledger's unit.
    pub(super) fn new(ledger: &Ledger, topic: Topic, name: &str, saves: Costs) -> Self {
        Self {
            client: ledger.account.id.clone(),
            topic,
            name: name.to_owned(),
            unit: ledger.unit,
            per_request: saves.per_request.value,
            fully_loaded: saves.fully_loaded.value,
            whole_request: None,
            estimated: saves.per_request.range().or(saves.fully_loaded.range()).is_some(),
            at_most: false,
            message: String::new(),
            how: String::new(),
            settings: None,
            file: None,
        }
    }

    pub(super) fn saying(self, message: String, edit: &Edit) -> Self {
        let merge = edit.merge().cloned();
        let (settings, file) = merge.map(|merge| (merge.settings, merge.file)).unzip();
        Self { message, how: edit.to_string(), settings, file, ..self }
    }

    /// Advice to rewrite something, which saves no more than `saves`.
    pub(super) fn by_hand(self, message: String, how: String) -> Self {
        Self { at_most: true, ..self.saying(message, &Edit::ByHand(how)) }
    }

    /// Puts a condition before the change.
    pub(super) fn unless(self, condition: &str) -> Self {
        Self { how: format!("unless {condition}, {}", self.how), ..self }
    }

    /// The figure by which it is ranked.
    pub fn saves(&self) -> u64 {
        self.whole_request.unwrap_or(self.per_request)
    }
}
