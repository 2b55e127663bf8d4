//! Puts a change in one client's own terms: its settings, and the file in which they take effect.

pub mod claude_code;
mod others;

use serde_json::Value;
use tare_ledger::Account;
use tare_stream::{Item, Scope, Server, SettingsFile};

use self::claude_code::Feature;
use crate::edit::{Edit, Merge};
use crate::setting::Setting;

/// Each client's usual file of settings, for a stream that names none.
const USER_FILES: [(&str, &str); 4] = [
    ("claude-code", "~/.claude/settings.json"),
    ("codex", "~/.codex/config.toml"),
    ("gemini", "~/.gemini/settings.json"),
    ("opencode", "~/.config/opencode/opencode.json"),
];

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

/// How the user makes a change. `None` if no way is known, or none would take effect.
pub fn edit(change: Change, account: &Account) -> Option<Edit> {
    if takes_plans(account) {
        claude_code::edit(change, account)
    } else {
        others::edit(change, account)
    }
}

/// Whether the client is Claude Code, the only one for which a plan is written to a file.
pub fn takes_plans(account: &Account) -> bool {
    account.id == "claude-code"
}

fn merge(settings: Value, scope: Scope, account: &Account) -> Option<Edit> {
    Some(Edit::Merge(Merge { file: file_for(&settings, scope, account)?, settings }))
}

/// The files that the client obeys, or would if they were there. The strongest is first.
fn settings_files(account: &Account) -> &[SettingsFile] {
    account.posture.as_ref().map_or(&[], |posture| &posture.settings_files)
}

/// The file of `scope`, or a stronger one if that is needed for the settings to win. `None` if the
/// organisation has the last word, or the user has no file that counts.
pub fn file_for(settings: &Value, scope: Scope, account: &Account) -> Option<String> {
    let files = settings_files(account);
    if files.is_empty() {
        let usual = USER_FILES.iter().find(|(id, _)| *id == account.id);
        return usual.map(|(_, file)| (*file).to_owned());
    }
    let first_of = |scope| files.iter().position(|file| file.scope == scope);
    let usual =
        [scope, Scope::Local, Scope::Project, Scope::User].into_iter().find_map(first_of)?;
    let all = Setting::all(settings);
    let rival = files[..usual].iter().find(|file| all.iter().any(|it| it.is_decided_in(file)));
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
