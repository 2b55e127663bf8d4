//! An organisation's settings. Of its sources the client takes only the first that has a policy:
//! what its server sent, a macOS profile, and then files.

use std::path::{Path, PathBuf};

use tare_setup::Context;
use tare_setup::files::{ClientFile, Layer, file_name, members};
use tare_stream::Scope;

use super::settings::{self, FileRole};
use super::{ClaudeCode, model};
use crate::claude_code::own::connection::{cloud, subscription};

const PROFILE: &str = "com.anthropic.claudecode.plist";

pub fn lay_on_top(setup: &mut ClaudeCode) {
    let cx = &setup.cx;
    let read =
        |path| settings::read(cx, FileRole::Settings, ClientFile::own(cx, Scope::Managed, path));
    let own = Vec::from_iter(setup.settings.weakest_first().cloned());
    // The files may name a provider or a gateway, and the client then asks for no served settings.
    setup.settings.extend(cx.managed_dir.iter().flat_map(|at| files(cx, at)).map(read));
    let is_personal = matches!(subscription(setup), Some("pro" | "max"));
    let asks = cloud(setup).is_none() && !model::is_behind_gateway(setup) && !is_personal;
    let copy = setup.config_dir.as_ref().map(|folder| folder.join("remote-settings.json"));
    let says_something =
        |layer: &Layer| members(&layer.value).next().is_some() || layer.fault().is_some();
    let served = copy.filter(|_| asks).map(read).filter(says_something);
    let merges =
        |layer: &Layer| layer.value["managedSourcesBehavior"] == "merge" || layer.fault().is_some();
    if served.as_ref().is_none_or(merges) {
        warn_of_profile(cx);
    } else {
        setup.settings = own.into_iter().collect();
    }
    setup.settings.extend(served);
}

/// The weakest first.
fn files(cx: &Context, folder: &Path) -> Vec<PathBuf> {
    let mut files = cx.own_files().children_quietly(&folder.join("managed-settings.d"));
    files.retain(|path| file_name(path).ends_with(".json") && !file_name(path).starts_with('.'));
    files.insert(0, folder.join("managed-settings.json"));
    files
}

/// The profile is for the machine, or for one user, in the `Library` that holds the managed folder.
fn warn_of_profile(cx: &Context) {
    let folder =
        cx.managed_dir.as_ref().filter(|it| it.ends_with("Application Support/ClaudeCode"));
    let Some(library) = folder.and_then(|folder| folder.ancestors().nth(2)) else { return };
    let profiles = ["", cx.variable("USER").unwrap_or_default()]
        .map(|user| library.join("Managed Preferences").join(user).join(PROFILE));
    if let Some(profile) = profiles.iter().find(|path| path.is_file()) {
        cx.warn(cx.not_measured(
            "profile".to_owned(),
            format!("your organisation's settings in {} are not read", profile.display()),
            "save them in a folder with `plutil -convert json -o DIR/managed-settings.json PROFILE`, and give --managed-dir DIR",
        ));
    }
}
