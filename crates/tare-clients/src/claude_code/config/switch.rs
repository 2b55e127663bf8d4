//! A setting or a variable that turns one feature of the client on or off.

use self::Switch::{Setting, TrustedVariable, Variable, VariableOff, VariableSet};
use super::ClaudeCode;

#[derive(Clone, Copy)]
pub enum Switch {
    /// A setting that has this value.
    Setting(&'static str, bool),
    /// A variable that is switched on.
    Variable(&'static str),
    /// The same, for one that a repository's settings can set only once it is trusted.
    TrustedVariable(&'static str),
    /// A variable that is switched off, which is not the same as unset.
    VariableOff(&'static str),
    /// A variable that has any value.
    VariableSet(&'static str),
}

impl ClaudeCode {
    /// In words, the first of these settings and variables that the user has so.
    pub fn first_of(&self, switches: &[Switch]) -> Option<String> {
        switches.iter().find_map(|switch| match *switch {
            Setting(key, value) => (self.settings.get(&format!("/{key}")) == value)
                .then(|| format!("the setting {key} is {value}")),
            Variable(name) => self.is_on(name).then(|| format!("{name} is on")),
            TrustedVariable(name) if self.is_trusted_when_running() => {
                self.first_of(&[Variable(name)])
            }
            TrustedVariable(name) => self.is_on_early(name).then(|| format!("{name} is on")),
            VariableSet(name) => self.variable(name).map(|_| format!("{name} is set")),
            VariableOff(name) => (!self.switch(name)?).then(|| format!("{name} is off")),
        })
    }
}
