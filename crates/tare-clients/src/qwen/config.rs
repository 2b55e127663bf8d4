//! Qwen Code's trust in the project, and its model.

use tare_setup::Config;
use tare_setup::files::{Settings, Trust};

use super::Qwen;
use crate::gemini::trust_by_rules;

impl Config for Qwen {
    /// It reads every project's files unless the user has turned on its record of trust, and said
    /// no. It asks about each of a project's servers apart from that, so those always need `--trust`.
    fn trust_on_record(&self, own: &Settings) -> Trust {
        let asks = *own.get("/security/folderTrust/enabled") == true;
        let file = self.cx.of_user("$QWEN_HOME/trustedFolders.json").filter(|_| asks);
        let rules = file.and_then(|file| file.reach.json(&file.path).quietly());
        let answer = rules.and_then(|rules| trust_by_rules(&self.cx, &rules.object.into()));
        if answer == Some(false) { Trust::Refused } else { Trust::NotAsked }
    }

    fn configured_model(&self) -> Option<String> {
        self.settings.get("/model/name").as_str().map(str::to_owned)
    }
}
