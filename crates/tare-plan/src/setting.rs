//! The single settings of a plan, as `--apply` takes them.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tare_stream::{Scope, SettingsFile};

use crate::levers::claude_code::scope_of_cut;

/// The key that marks a file of settings as a plan. `--try` counts such a file as it will be once
/// it is applied.
pub const MARK: &str = "contextTarePlan";

/// One value, or one entry to add to a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    /// The keys that lead to it.
    pub key: Vec<String>,
    /// For an entry, a list of that entry alone.
    pub value: Value,
}

impl Setting {
    /// All that some settings hold, in their order.
    pub fn all(settings: &Value) -> Vec<Self> {
        let here = |value| Self { key: Vec::new(), value };
        let below = |(name, value): (&String, &Value)| {
            let mut all = Self::all(value);
            all.iter_mut().for_each(|setting| setting.key.insert(0, name.clone()));
            all
        };
        match settings {
            Value::Object(members) => members.iter().flat_map(below).collect(),
            Value::Array(list) => list.iter().map(|it| here(vec![it.clone()].into())).collect(),
            _ => vec![here(settings.clone())],
        }
    }

    /// Whether a file has a value of its own for it, or for an object that it is in.
    pub(crate) fn is_decided_in(&self, file: &SettingsFile) -> bool {
        (1..=self.key.len())
            .any(|end| file.decides.contains(&format!("/{}", self.key[..end].join("/"))))
    }

    /// The entry, if it is one.
    pub fn entry(&self) -> Option<&Value> {
        self.value.as_array()?.first()
    }

    /// Whether a plan could have made it. Nothing else is ever applied or undone, since a plan may
    /// come with a cloned repository.
    pub fn is_cut(&self) -> bool {
        scope_of_cut(self).is_some()
    }

    /// Whose file it goes into: the user's or the project's local one. `None` if it is no cut, or
    /// if the organisation has the last word.
    pub fn scope_among(&self, files: &[SettingsFile]) -> Option<Scope> {
        match files.iter().find(|file| self.is_decided_in(file)).map(|strongest| strongest.scope) {
            Some(Scope::Managed) => None,
            Some(Scope::Local | Scope::Project) => scope_of_cut(self).and(Some(Scope::Local)),
            _ => scope_of_cut(self),
        }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.key.join("."), self.entry().unwrap_or(&self.value))
    }
}
