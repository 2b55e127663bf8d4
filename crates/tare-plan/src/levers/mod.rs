//! Puts a change in one client's own terms: its settings, and the file in which they take effect.

mod claude_code;
mod others;

use serde_json::Value;
use tare_ledger::account::Account;
use tare_stream::{Item, ItemKind, Scope, Server, SettingsFile};

pub use self::claude_code::scope_of_cut;
use crate::edit::{Edit, Merge};

/// What should change.
#[derive(Clone, Copy)]
pub enum Change<'a> {
    DisableServer(&'a Server),
    /// Stop loading a plugin, named as in [`Item::plugin`].
    DisablePlugin(&'a str),
    /// Stop loading all the servers that come with the user's account.
    DisableConnectors,
    /// Stop sending one item, the user's or the client's own.
    Drop(&'a Item),
    /// Switch a part of the client's own prompt off.
    SwitchOff(&'a Feature),
    /// Give the listing of skills only this many characters.
    LimitSkillListing(u64),
    TurnDeferralOn,
    TurnDeferralOff,
    /// Load the tools of one server up front.
    PinServer(&'a str),
    /// Let the tools of one server be deferred.
    UnpinServer(&'a str),
}

/// A part of a client's own prompt that a setting switches off.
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
    /// How to turn off the server {server}, and its tool {tool}, where no settings prove it.
    turn_off: (Option<&'static str>, Option<&'static str>),
    /// The edit for any other change. `None` if nothing would work.
    change: fn(Change, &Account) -> Option<Edit>,
    /// The user's file of settings, for a stream that names none.
    user_file: Option<&'static str>,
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

/// Those of a client whose settings can change nothing.
const NONE: Levers = Levers {
    turn_off: (None, None),
    change: |_, _| None,
    user_file: None,
    loaded_on_demand: "files that the model reads when it needs them",
    try_command: None,
    features: &[],
    traps: &[],
    side_effect: |_| None,
    is_cost_of_deferring: |_| false,
};

impl Levers {
    pub fn of(account: &Account) -> &'static Self {
        match &*account.id {
            "claude-code" => &claude_code::LEVERS,
            id => others::LEVERS.iter().find(|it| it.0 == id).map_or(&NONE, |it| &it.1),
        }
    }

    pub fn edit(&self, change: Change, account: &Account) -> Option<Edit> {
        match (change, self.turn_off) {
            (Change::DisableServer(server), (Some(how), _)) => {
                by_hand(how.replace("{server}", &server.name))
            }
            (Change::Drop(tool), (_, Some(how))) if tool.kind == ItemKind::Tool => by_hand(
                how.replace("{server}", tool.server.as_ref()?).replace("{tool}", &tool.name),
            ),
            _ => (self.change)(change, account),
        }
    }
}

/// The command that runs a client with a plan's file, if it has one.
pub fn try_command(account: &Account) -> Option<&'static str> {
    Levers::of(account).try_command
}

fn by_hand(how: impl Into<String>) -> Option<Edit> {
    Some(Edit::ByHand(how.into()))
}

fn merge(settings: Value, scope: Scope, account: &Account) -> Option<Edit> {
    Some(Edit::Merge(Merge { file: file_for(&settings, scope, account)?, settings }))
}

/// The files that the client obeys, or would if they were there. The strongest is first.
pub fn settings_files(account: &Account) -> &[SettingsFile] {
    account.posture.as_ref().map_or(&[], |posture| &posture.settings_files)
}

/// The file of `scope`, or a stronger one if that is needed for the settings to win. `None` if the
/// organisation has the last word, or the user has no file that counts.
pub fn file_for(settings: &Value, scope: Scope, account: &Account) -> Option<String> {
    let files = settings_files(account);
    if files.is_empty() {
        return Levers::of(account).user_file.map(str::to_owned);
    }
    let first_of = |scope| files.iter().position(|file| file.scope == scope);
    let usual =
        [scope, Scope::Local, Scope::Project, Scope::User].into_iter().find_map(first_of)?;
    let rival = files[..usual].iter().find(|file| file.decides.iter().any(|it| has(settings, it)));
    let file = match rival {
        None => &files[usual],
        Some(rival) if rival.scope == Scope::Managed => return None,
        // The project's file is shared, and the local one beats it.
        Some(rival) if rival.scope == Scope::Project => {
            first_of(Scope::Local).map_or(rival, |local| &files[local])
        }
        Some(rival) => rival,
    };
    Some(file.path.clone())
}

/// Whether settings have a value at `/KEY/NAME`. Unlike in a JSON pointer, a name may have a slash.
pub fn has(settings: &Value, path: &str) -> bool {
    let Some(path) = path.strip_prefix('/') else { return path.is_empty() };
    let mut members = settings.as_object().into_iter().flatten();
    members.any(|(key, value)| path.strip_prefix(key).is_some_and(|rest| has(value, rest)))
}
