//! What a client's configuration says of one server's tools.

use std::collections::HashSet;

use serde_json::Value;

use super::Patterns;
use crate::files::strings;

/// Which of a server's tools are sent, and when.
#[derive(Clone, Default)]
pub struct ToolPolicy {
    /// The only tools to send, by the names that the server gives them.
    pub allowed: Option<NameList>,
    /// Tools not to send, likewise.
    pub denied: Option<NameList>,
    /// Rules about the names that the model sees, the strongest first.
    rules: Vec<NameRule>,
    patterns: Patterns<'?'>,
    /// Whether the entry asks for all its tools to be loaded up front, or for none.
    pub pinned: Option<bool>,
    /// Whether another server's tools would be sent under the same prefix.
    pub shares_namespace: bool,
}

/// The keys with which a server's entry rules on its tools.
#[derive(Clone, Copy)]
pub struct ToolKeys {
    /// The list of the only tools to send.
    pub allow: Option<&'static str>,
    /// The list of tools not to send.
    pub deny: Option<&'static str>,
    /// The key that loads them all up front, and the word for that if it takes no boolean.
    pub pin: Option<(&'static str, Option<&'static str>)>,
}

impl ToolKeys {
    /// An entry has no say.
    pub const NONE: Self = Self { allow: None, deny: None, pin: None };
}

/// Names of tools, and the reason to give for a tool that the list keeps out.
#[derive(Clone)]
pub struct NameList {
    /// The tools' names, as served.
    pub names: HashSet<String>,
    /// Why a tool is left out.
    pub reason: String,
}

/// A rule about the tools whose names fit a pattern.
#[derive(Clone)]
pub struct NameRule {
    /// For the name that the model sees.
    pub pattern: String,
    /// Whether it removes the tool, or else keeps it.
    pub denies: bool,
}

impl ToolPolicy {
    /// Takes what a server's entry says under these keys.
    pub fn read(&mut self, entry: &Value, keys: &ToolKeys) {
        if let Some(key) = keys.allow {
            self.allowed = NameList::at(entry, key, "does not list it");
            // `name(arguments)` stands for `name`.
            let calls = strings(entry.get(key)).filter_map(|call| Some(call.split_once('(')?.0));
            if let Some(allowed) = &mut self.allowed {
                allowed.names.extend(calls.map(str::to_owned));
            }
        }
        if let Some(key) = keys.deny {
            self.denied = NameList::at(entry, key, "lists it");
        }
        match keys.pin {
            Some((key, None)) => self.pinned = entry[key].as_bool(),
            Some((key, Some(word))) => self.pinned = (entry[key] == word).then_some(true),
            None => {}
        }
    }

    /// Of these rules, the last that fits a name decides.
    pub fn set_rules(&mut self, mut rules: Vec<NameRule>) {
        rules.reverse();
        self.patterns = Patterns::new(rules.iter().map(|rule| rule.pattern.as_str()));
        self.rules = rules;
    }

    /// Why the lists keep a tool out, if they do.
    pub fn list_against(&self, tool: &str) -> Option<&str> {
        let denied = self.denied.as_ref().filter(|list| list.names.contains(tool));
        let not_allowed = self.allowed.as_ref().filter(|list| !list.names.contains(tool));
        denied.or(not_allowed).map(|list| list.reason.as_str())
    }

    /// The pattern that denies a tool, if one does.
    pub fn rule_against(&self, sent_name: &str) -> Option<&str> {
        let rule = &self.rules[self.patterns.first_fit(sent_name)?];
        rule.denies.then_some(&rule.pattern)
    }
}

impl NameList {
    fn at(entry: &Value, key: &str, verb: &str) -> Option<Self> {
        let names = strings(entry.get(key)).map(str::to_owned).collect();
        entry[key].is_array().then(|| Self { names, reason: format!("`{key}` {verb}") })
    }
}
