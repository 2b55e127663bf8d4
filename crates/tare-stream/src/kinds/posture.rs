//! The `posture` record: whether a client defers tools, why, and how much room it has.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Scope, is_false};
use crate::Range;

/// How a client treats tool definitions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// It defers every tool that is not pinned.
    DefersAll,
    /// It defers once the pool of tools is large enough.
    Threshold,
    /// It sends every tool in full.
    LoadsUpfront,
    /// The deciding setting has a value that is not plainly stated to mean anything.
    SettingUnrecognized,
    /// The deciding setting could not be found out.
    SettingUnresolved,
    /// Nothing on record says that this client defers, so tools are counted as loaded.
    NoDeferralOnRecord,
    /// There is no known client, so tools are assumed to be loaded.
    #[default]
    ClientUnknown,
}

/// How a claim about a client is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// Seen in the requests of the real client.
    Observed,
    /// Stated by its makers.
    Documented,
    /// Reasoned from something near it.
    Inferred,
    /// Nothing was found.
    #[default]
    NoRecord,
}

/// Why a setting is unresolved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Doubt {
    /// The shell and a settings file give different values.
    SourcesDisagree,
    /// A file that could set it cannot be read.
    SourceUnreadable,
    /// Its value is not a string.
    ValueUnreadable,
}

/// What decided the mode.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setting {
    /// The variable or key; null when the default stands.
    pub variable: Option<String>,
    /// Its value. For a URL, the host name alone.
    pub value: Option<String>,
    /// The [`Source::scope`] in which it was read, or `default`.
    pub source: Option<String>,
    /// The file in which it was read.
    pub path: Option<String>,
    /// Why it is unresolved, if it is.
    pub unresolved: Option<Doubt>,
}

/// Whether a source of settings could be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SourceState {
    /// It was read.
    Read,
    /// It is not there.
    Absent,
    /// It is there, and cannot be opened or parsed.
    Unreadable,
}

/// A place that was consulted for settings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// `set`, `managed`, `local`, `project`, `user`, `state` or `shell`.
    pub scope: String,
    /// Its file.
    pub path: Option<String>,
    /// Whether it could be read.
    pub state: SourceState,
    /// The names of the relevant variables that it sets, never their values.
    #[serde(default)]
    pub sets: Vec<String>,
}

/// A file of settings that the client obeys, or would if it were there.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SettingsFile {
    /// Whose it is.
    pub scope: Scope,
    /// Where it is.
    pub path: String,
    /// Which of the settings that advice may change have a value in it, as `/KEY/NAME`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub decides: BTreeSet<String>,
}

/// What the client itself adds to every request, by its own estimate, in its tokens.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct OwnCost {
    /// Its system prompt.
    pub system_prompt: Option<u64>,
    /// Its built-in tools that are loaded up front.
    pub tools: Option<u64>,
    /// Its built-in skills.
    pub skills: Option<u64>,
    /// Where the figures come from, in words.
    pub source: String,
}

/// One client's posture. A value that is not known is null.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename = "posture")]
pub struct Posture {
    /// The client's id.
    pub client: String,
    /// How it treats tool definitions.
    pub mode: Mode,
    /// Why, in a sentence.
    #[serde(default)]
    pub reason: String,
    /// How the mode is known.
    #[serde(default)]
    pub basis: Basis,
    /// What decided the mode.
    pub setting: Option<Setting>,
    /// The model.
    pub model: Option<String>,
    /// The model's window, in tokens.
    pub context_window: Option<u64>,
    /// The window that automatic compaction works within.
    pub auto_compact_window: Option<u64>,
    /// The size at which the conversation is compacted; null while compaction is off.
    pub auto_compact_threshold: Option<u64>,
    /// In `threshold` mode, the share of `context_window` (0.1 is 10%) at which it defers.
    pub threshold_share: Option<f64>,
    /// The client's own tools that it can defer, in its tokens. They are part of a threshold's pool.
    pub own_deferrable: Option<Range>,
    /// In `threshold` mode, what the client takes off the API's count of the pool. That count
    /// includes the model's tool-use overhead.
    pub pool_discount: Option<u64>,
    /// In `threshold` mode, for a client that counts tools instead: how many make it defer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threshold_tools: Option<Range>,
    /// In `threshold` mode, whether the client itself said that the pool crosses it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub crosses: Option<bool>,
    /// What having deferral on adds to every request (the search tool), in the client's tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deferral_cost: Option<u64>,
    /// What the client itself adds. It is shown apart and is in no total.
    pub own_cost: Option<OwnCost>,
    /// Every place consulted, the strongest first.
    #[serde(default)]
    pub sources: Vec<Source>,
    /// The files in which advice can have a setting made, the strongest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub settings_files: Vec<SettingsFile>,
    /// What keeps deferral off, other than the setting that is meant for that.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blockers: Vec<Setting>,
    /// Conditions that files cannot show, under which every tool is paid in full.
    #[serde(default)]
    pub pays_in_full_if: Vec<String>,
    /// Costs that files cannot show, and that are therefore in no total.
    #[serde(default)]
    pub unseen: Vec<String>,
    /// Whether the client itself was asked, and answered.
    #[serde(default)]
    pub asked: bool,
    /// Whether the client named a model with another tokenizer than the stream was counted for.
    #[serde(default, skip_serializing_if = "is_false")]
    pub stale_counts: bool,
}
