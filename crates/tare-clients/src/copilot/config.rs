//! A repository's settings for Copilot CLI, from its documentation.
//!
//! They may hold only a few keys, so they stay apart from the user's. Laid over those, they could
//! make their own folder trusted.

use tare_setup::Context;
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::settings::Settings;
use tare_setup::files::values::members;

use super::{SYNTAX, trusts};

fn read(cx: &Context, users: &Settings) -> Settings {
    let folder = ClientFile::project(cx, cx.root(), ".github/copilot", trusts(cx, users));
    let local = folder.join("settings.local.json").personal(cx);
    let files = [folder.join("settings.json")].into_iter().chain(local);
    files.filter_map(|file| file.load(cx, SYNTAX)).collect()
}

/// The model that they choose, which applies only in a trusted folder.
pub fn model(cx: &Context, users: &Settings) -> Option<String> {
    // The listing warns of what is wrong with the files.
    let (settings, _) = cx.catching_warnings(|| read(cx, users));
    let applies = cx.trust || cx.project_only || trusts(cx, users);
    settings.get("/model").as_str().filter(|_| applies).map(str::to_owned)
}

pub fn warn_of_plugins(cx: &Context, users: &Settings) {
    let plugins = read(cx, users).merged("/enabledPlugins");
    for (name, _) in members(&plugins).filter(|(_, is_on)| **is_on == true) {
        cx.warn(cx.not_measured(
            format!("plugin:{name}"),
            format!("the repository enables the plugin {name}, and what it adds is not counted"),
            "measure a real request with: context-tare --client copilot --probe",
        ));
    }
}
