//! Pi's trust in the project, and its model.

use std::path::Path;

use tare_setup::Config;
use tare_setup::files::{Settings, Trust};

use super::{HOME, Pi};

impl Config for Pi {
    /// The decision for the nearest folder that has one, or else the user's default.
    fn trust_on_record(&self, own: &Settings) -> Trust {
        let file = self.cx.of_user(HOME).map(|home| home.join("trust.json"));
        let saved = file.and_then(|file| file.reach.json(&file.path).quietly());
        let decision = |folder: &Path| saved.as_ref()?.object.get(folder.to_str()?)?.as_bool();
        let default = match own.get("/defaultProjectTrust").as_str() {
            Some("always") => Some(true),
            Some("never") => Some(false),
            _ => None,
        };
        Trust::answered(self.cx.project.ancestors().find_map(decision).or(default))
    }

    fn configured_model(&self) -> Option<String> {
        let model = self.settings.get("/defaultModel").as_str()?;
        let provider = self.settings.get("/defaultProvider").as_str();
        Some(provider.map_or(model.to_owned(), |provider| format!("{provider}/{model}")))
    }
}
