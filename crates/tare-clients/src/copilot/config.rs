//! Copilot CLI's trust in the project, its model, and a repository's settings.

use std::path::Path;

use tare_setup::Config;
use tare_setup::files::{Settings, Trust, strings};

use super::{Copilot, SYNTAX};

impl Config for Copilot {
    fn trust_on_record(&self, own: &Settings) -> Trust {
        let covers = |it: &str| Path::new(it).is_absolute() && self.cx.root().starts_with(it);
        let lists_it = |key: &&str| strings(Some(own.get(key))).any(covers);
        let is_trusted = ["/trustedFolders", "/trusted_folders"].iter().any(lists_it);
        if is_trusted { Trust::Given } else { Trust::NotAsked }
    }

    /// The repository's choice applies only in a trusted folder.
    fn configured_model(&self) -> Option<String> {
        let cx = &self.cx;
        // The listing warns of what is wrong with the files.
        let (repositorys, _) = cx.catching_warnings(|| self.repositorys_settings());
        let applies = cx.project_only || cx.project_trust() == Trust::Given;
        let chosen = repositorys.get("/model").as_str().filter(|_| applies);
        let configured = chosen.or(self.settings.get("/model").as_str());
        cx.client_variable("COPILOT_MODEL").or(configured).map(str::to_owned)
    }
}

impl Copilot {
    /// From its documentation. They may hold only a few keys, so they stay apart from the user's.
    pub fn repositorys_settings(&self) -> Settings {
        let folder = self.cx.in_folder(self.cx.root(), ".github/copilot");
        let local = folder.join("settings.local.json").personal(&self.cx);
        let files = [folder.join("settings.json")].into_iter().chain(local);
        files.filter_map(|file| file.load(&self.cx, SYNTAX)).collect()
    }
}
