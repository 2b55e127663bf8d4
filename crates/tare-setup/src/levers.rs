//! Tells the stream in which files a client's settings can be changed, for `tare-plan`.

use std::collections::BTreeSet;

use serde_json::Value;
use tare_stream::{Scope, SettingsFile};

use crate::Setup;
use crate::files::places;
use crate::files::settings::ReadState;
use crate::files::values::members;

/// Where the settings of a client are, if `--try` can prove a change to them.
#[derive(Clone, Copy)]
pub struct Levers {
    /// The user's file of settings, as a place for `places::resolve`.
    pub user_file: &'static str,
    /// JSON pointers to the settings of which the strongest file's value wins. One that ends in
    /// `/*` stands for each member of an object.
    pub overridable: &'static [&'static str],
    /// How the paths end that it reads in any project. A plan is never written to one.
    pub own_files: &'static [&'static str],
}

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
        files.extend(places::resolve(cx, levers.user_file).map(|path| SettingsFile {
            scope: Scope::User,
            path: path.display().to_string(),
            decides: BTreeSet::new(),
        }));
    }
    files
}

/// The overridable settings that have a value here.
fn decided(levers: Levers, settings: &Value) -> BTreeSet<String> {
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
