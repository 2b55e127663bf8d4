//! A setting or a variable that turns one feature of the client on or off.

use self::Switch::{Setting, UsersVariable, Variable, VariableOff, VariableSet};
use super::{ClaudeCode, is_truthy};

pub enum Switch {
    /// A setting that has this value.
    Setting(&'static str, bool),
    /// A variable that is switched on.
    Variable(&'static str),
    /// The same, for one that a repository's settings cannot set.
    UsersVariable(&'static str),
    /// A variable that is switched off, which is not the same as unset.
    VariableOff(&'static str),
    /// A variable that has any value.
    VariableSet(&'static str),
}

impl Switch {
    /// The setting or variable in words, if the user has it so.
    pub fn reason(&self, setup: &ClaudeCode) -> Option<String> {
        match *self {
            Setting(key, value) => (*setup.setting(&format!("/{key}"))? == value)
                .then(|| format!("the setting {key} is {value}")),
            Variable(name) => setup.is_on(name).then(|| format!("{name} is on")),
            UsersVariable(name) => setup
                .early_variable(name)
                .is_some_and(|value| is_truthy(&value))
                .then(|| format!("{name} is on")),
            VariableSet(name) => setup.variable(name).map(|_| format!("{name} is set")),
            VariableOff(name) => (!setup.switch(name)?).then(|| format!("{name} is off")),
        }
    }
}
