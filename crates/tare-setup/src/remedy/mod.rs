//! The changes that advice and plans can name.
//!
//! A [`Remedy`] says what should change. A client's [`Levers`] put that in its own settings, and
//! `place` picks the file in which those take effect. The result is an [`Edit`].

pub mod edit;
pub mod place;

use std::path::Path;

use serde_json::Value;
use tare_stream::{Item, Posture, Scope, Server};

pub use self::edit::{Edit, Merge, join_settings};
pub use self::place::settings_files;
use crate::Client;

/// A change that would save tokens.
#[derive(Clone, Copy, Debug)]
pub enum Remedy<'a> {
    /// Stop loading a server.
    DisableServer {
        /// Its name.
        name: &'a str,
        /// Where it is configured.
        scope: Option<Scope>,
    },
    /// Stop loading a plugin, named as in [`Item::plugin`].
    DisablePlugin(&'a str),
    /// Stop sending one item, the user's or the client's own.
    Drop(&'a Item),
    /// Switch a part of the client's own prompt off.
    SwitchOff(&'a Feature),
    /// Give the listing of skills only this many characters.
    LimitSkillListing(u64),
    /// Defer tools.
    TurnDeferralOn,
    /// Load every tool up front.
    TurnDeferralOff,
    /// Load the tools of one server up front.
    PinServer(&'a str),
    /// Let the tools of one server be deferred.
    UnpinServer(&'a str),
}

/// What a stream says of the set-up in which a change is to be made.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    /// Its `posture` record.
    pub posture: Option<&'a Posture>,
    /// The client's release.
    pub version: Option<&'a str>,
    /// All its servers, the disabled ones too.
    pub servers: &'a [Server],
}

impl Situation<'_> {
    pub fn server(&self, name: &str) -> Option<&Server> {
        self.servers.iter().find(|server| server.name == name)
    }
}

/// A part of a client's own prompt that a setting switches off.
#[derive(Debug)]
pub struct Feature {
    /// Its name in `usage` and `need` records, and for `--keep`.
    pub name: &'static str,
    /// Its name in a sentence.
    pub title: &'static str,
    /// The setting that is `false` when it is off.
    pub switch: &'static str,
    /// What the user does without, as a sentence.
    pub gives_up: &'static str,
}

/// A setting that looks like a saving, and can be a cost.
pub struct Trap {
    /// Settings that bring it about.
    pub set: fn() -> Value,
    /// Settings that undo it, however it was brought about.
    pub undo: fn() -> Value,
    /// What the user would do, or has done, as the subject of a sentence.
    pub what: &'static str,
    /// Why it is a cost.
    pub why: &'static str,
}

/// What the settings of one client can change.
pub struct Levers {
    /// What to do for a remedy. `None` if nothing would work.
    pub change: fn(Remedy<'_>, &Situation<'_>) -> Option<SettingChange>,
    /// The user's file of settings, as a place for `places::resolve` and as people write it.
    pub user_file: (&'static str, &'static str),
    /// Whether a path is, by its name, that of a file which the client reads in some project.
    pub is_own_file: fn(&Path) -> bool,
    /// JSON pointers to the settings of which the strongest file's value wins. One that ends in
    /// `/*` stands for each member of an object.
    pub overridable: &'static [&'static str],
    /// Where instructions can stand without being in every request.
    pub loaded_on_demand: &'static str,
    /// The command that runs the client with one more file of settings, whose name follows.
    pub try_command: Option<&'static str>,
    /// The parts of its prompt that can be switched off.
    pub features: &'static [Feature],
    /// The settings to warn of.
    pub traps: &'static [Trap],
    /// What these settings may add to the client's own load on a terminal, in words.
    pub side_effect: fn(&Value) -> Option<&'static str>,
    /// Whether an item of its own load is sent only because tools are deferred.
    pub is_cost_of_deferring: fn(&Item) -> bool,
}

impl Levers {
    /// Those of a client whose settings can change nothing.
    pub const NONE: Self = Self {
        change: |_, _| None,
        user_file: ("", ""),
        is_own_file: |_| false,
        overridable: &[],
        loaded_on_demand: "files that the model reads when it needs them",
        try_command: None,
        features: &[],
        traps: &[],
        side_effect: |_| None,
        is_cost_of_deferring: |_| false,
    };
}

/// A remedy in one client's terms, before its file is picked.
pub enum SettingChange {
    /// These settings, in the file of this scope unless a stronger one says otherwise.
    Settings(Value, Scope),
    ByHand(String),
}

impl Client {
    /// What its settings can change, if `--try` can prove that.
    pub fn levers(&self) -> Option<&'static Levers> {
        self.levers
    }

    /// How the user makes a change. `None` if no way is known, or none would take effect.
    pub fn edit(&self, remedy: Remedy<'_>, situation: &Situation<'_>) -> Option<Edit> {
        let Some(levers) = self.levers else { return self.how_to(remedy).map(Edit::ByHand) };
        Some(match (levers.change)(remedy, situation)? {
            SettingChange::ByHand(how) => Edit::ByHand(how),
            SettingChange::Settings(settings, scope) => {
                let file = place::file_for(levers, &settings, scope, situation)?;
                let is_toml = self.try_syntax.is_some_and(|syntax| syntax.toml);
                Edit::Merge(Merge { settings, file, is_toml })
            }
        })
    }

    /// The file of `scope`, or a stronger one if all of these settings take effect only there.
    pub fn file_for(
        &self,
        settings: &Value,
        scope: Scope,
        situation: &Situation<'_>,
    ) -> Option<String> {
        place::file_for(self.levers?, settings, scope, situation)
    }
}
