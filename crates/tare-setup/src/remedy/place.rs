//! Picks the file in which a setting takes effect.

use std::collections::BTreeSet;

use serde_json::Value;
use tare_stream::{Scope, SettingsFile};

use super::{Levers, Situation};
use crate::Setup;
use crate::files::places;
use crate::files::settings::ReadState;
use crate::files::values::members;

/// The files that the client obeys, or would if they were there. The strongest is first.
pub fn settings_files(setup: &dyn Setup) -> Vec<SettingsFile> {
    let cx = setup.context();
    let Some(levers) = cx.client.levers else { return Vec::new() };
    let obeyed = setup.settings().strongest_first().filter(|layer| {
        matches!(layer.state, ReadState::Read | ReadState::Absent) && layer.file.path.is_absolute()
    });
    let mut files = Vec::from_iter(obeyed.map(|layer| SettingsFile {
        scope: layer.file.scope,
        path: layer.file.path.display().to_string(),
        decides: decided(levers, &layer.value),
    }));
    if setup.settings().strongest_first().all(|layer| layer.file.scope != Scope::User) {
        files.extend(places::resolve(cx, levers.user_file.0).map(|path| SettingsFile {
            scope: Scope::User,
            path: path.display().to_string(),
            decides: BTreeSet::new(),
        }));
    }
    files
}

/// The overridable settings that have a value here.
fn decided(levers: &Levers, settings: &Value) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for pointer in levers.overridable {
        match pointer.strip_suffix("/*") {
            Some(object) => {
                let names = settings.pointer(object).into_iter().flat_map(members);
                found.extend(names.map(|(name, _)| format!("{object}/{name}")));
            }
            None => found.extend(settings.pointer(pointer).map(|_| (*pointer).to_owned())),
        }
    }
    found
}

/// The file of `scope`, or a stronger one if that is needed to win. `None` if the organisation has
/// the last word, or the user has no file that counts.
pub(super) fn file_for(
    levers: &Levers,
    settings: &Value,
    scope: Scope,
    situation: &Situation,
) -> Option<String> {
    let files = situation.posture.map_or(&[][..], |posture| &posture.settings_files);
    if files.is_empty() {
        return Some(levers.user_file.1.to_owned());
    }
    let first_of = |scope| files.iter().position(|file| file.scope == scope);
    let usual =
        [scope, Scope::Local, Scope::Project, Scope::User].into_iter().find_map(first_of)?;
    let ours = decided(levers, settings);
    let rival = files[..usual].iter().find(|file| !file.decides.is_disjoint(&ours));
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
