//! One thing that could go, the edit that takes it out, and what that saves.

use std::cmp::Reverse;

use serde::Serialize;
use serde_json::{Map, Value, json};
use tare_cli::wording::counted;
use tare_ledger::{Costs, Ledger};

use crate::edit::{Edit, Merge};

/// Which kind of cut something is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "man/context-tare-plan.7 describes each")]
pub enum Topic {
    UnusedPlugin,
    UnusedServer,
    /// Tools that are loaded up front.
    UnusedTool,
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
    UnusedDefinitions,
    RepeatedSchema,
    CutDescription,
    LongDescription,
    LargeInstructions,
    AgentTools,
}

impl Topic {
    /// If a plan cuts such things together: the noun for one, and what the user gives up.
    fn as_group(self) -> Option<(&'static str, &'static str)> {
        const NOT_CALLABLE: &str = "Once cut, such a tool cannot be called.";
        Some(match self {
            Self::UnusedPlugin => ("plugin", "Nothing of such a plugin is loaded."),
            Self::UnusedServer => ("server", "Such a server is not started."),
            Self::UnusedAgent => ("agent", "Such an agent gets no tasks."),
            Self::UnusedSkill => ("skill", "Such a skill runs only if you type /NAME."),
            Self::UnusedTool => ("server tool", NOT_CALLABLE),
            Self::BuiltinTool => ("built-in tool", NOT_CALLABLE),
            _ => return None,
        })
    }
}

/// Something that one edit takes out of the request. Two cuts may save the same tokens.
#[derive(Clone, Debug)]
pub struct Cut {
    /// Its kind.
    pub topic: Topic,
    /// The name of what it concerns, such as a server.
    pub name: String,
    /// The name of each thing that goes, such as that server's unused tools.
    pub names: Vec<String>,
    /// What else a plan loses by it, as measured: a plugin's skills, or a skill's description.
    pub takes: Vec<String>,
    /// What it concerns: a sentence in advice, and a few words in a plan.
    pub message: String,
    /// What the user then does without, as a sentence.
    pub gives_up: &'static str,
    /// The change to make.
    pub edit: Edit,
    /// When not to make it.
    pub(crate) unless: Option<&'static str>,
    /// What it takes off the user's two totals, in the ledger's unit.
    pub costs: Costs,
    /// What it saves in all, where that was measured or takes in the client's own load.
    pub in_all: Option<u64>,
    /// Further fields of its record, which only its topic has.
    pub(crate) details: Map<String, Value>,
    /// Whether the figures are estimates.
    pub estimated: bool,
    /// Whether they are only upper bounds.
    pub at_most: bool,
    /// Whether they are only lower bounds, until the cut is measured.
    pub at_least: bool,
    /// Whether the saving was measured on top of a plan's other cuts, and not alone.
    pub with_others: bool,
}

impl Cut {
    pub(crate) fn new(topic: Topic, name: &str, costs: Costs, edit: Edit) -> Self {
        Self {
            topic,
            name: name.to_owned(),
            names: vec![name.to_owned()],
            takes: Vec::new(),
            message: String::new(),
            gives_up: "",
            edit,
            unless: None,
            costs,
            in_all: None,
            details: Map::new(),
            estimated: costs.per_request.range().or(costs.fully_loaded.range()).is_some(),
            at_most: false,
            at_least: false,
            with_others: false,
        }
    }

    /// Rewriting something, which saves no more than it `costs`.
    pub(crate) fn rewrite(topic: Topic, name: &str, costs: Costs, how: String) -> Self {
        Self { at_most: true, ..Self::new(topic, name, costs, Edit::ByHand(how)) }
    }

    pub(crate) fn saying(self, message: impl Into<String>) -> Self {
        Self { message: message.into(), ..self }
    }

    pub(crate) fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.details.insert(field.to_owned(), value.into());
        self
    }

    /// Cuts that settings make, as one cut of the first one's topic.
    pub(crate) fn join(parts: &[Self]) -> Self {
        let edit = Edit::Merge(Merge::join(parts.iter().flat_map(Self::merge)));
        let names = Vec::from_iter(parts.iter().flat_map(|part| part.names.clone()));
        let mut cut = Self { edit, names, ..parts[0].clone() };
        if let Some((noun, gives_up)) = cut.topic.as_group() {
            (cut.message, cut.gives_up) = (counted(cut.names.len() as u64, noun), gives_up);
        }
        if let (Topic::BuiltinTool, [name]) = (cut.topic, &cut.names[..]) {
            cut.message = format!("the {name} tool");
        }
        cut
    }

    /// What a plan's cut is, with the name of each thing that goes.
    pub fn by_name(&self) -> String {
        let is_named = self.topic == Topic::BuiltinTool && self.names.len() == 1;
        match self.topic.as_group().filter(|_| !is_named) {
            Some(_) => format!("{}: {}", self.message, self.names.join(", ")),
            None => self.message.clone(),
        }
    }

    /// The figure by which it is ranked.
    pub fn saves(&self) -> u64 {
        self.in_all.unwrap_or(self.costs.per_request.value)
    }

    /// Its settings and their file, unless it is made by hand.
    pub fn merge(&self) -> Option<&Merge> {
        match &self.edit {
            Edit::Merge(merge) => Some(merge),
            Edit::ByHand(_) => None,
        }
    }

    /// The change to make, as an instruction.
    pub fn how(&self) -> String {
        match self.unless {
            Some(condition) => format!("unless {condition}, {}", self.edit),
            None => self.edit.to_string(),
        }
    }

    /// As an `advice` record.
    pub fn record(&self, ledger: &Ledger) -> Value {
        let mut record = json!({
            "kind": "advice",
            "client": ledger.account.id,
            "topic": self.topic,
            "name": self.name,
            "unit": ledger.unit,
            "per_request": self.costs.per_request.value,
            "fully_loaded": self.costs.fully_loaded.value,
            "whole_request": self.in_all,
            "estimated": self.estimated,
            "at_most": self.at_most,
            "message": self.message,
            "how": self.how(),
            "settings": self.merge().map(|merge| &merge.settings),
            "file": self.merge().map(|merge| &merge.file),
        });
        self.details.iter().for_each(|(field, value)| record[field] = value.clone());
        record
    }

    /// As a `plan` record lists it.
    pub(crate) fn in_plan(&self) -> Value {
        json!({
            "topic": self.topic,
            "what": self.message,
            "names": self.names,
            "takes": self.takes,
            "saves": self.saves(),
            "with_others": self.with_others,
            "gives_up": self.gives_up,
            "settings": self.merge().map(|merge| &merge.settings),
            "file": self.merge().map(|merge| &merge.file),
        })
    }
}

/// The cuts, with what saves most first.
pub fn ranked(cuts: impl IntoIterator<Item = Cut>) -> Vec<Cut> {
    let mut cuts = Vec::from_iter(cuts);
    cuts.sort_by_key(|cut| Reverse(cut.saves()));
    cuts
}
