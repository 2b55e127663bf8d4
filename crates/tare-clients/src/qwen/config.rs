//! Qwen Code's trust in the project, its model, and the tools that its settings remove.

use tare_setup::Config;
use tare_setup::files::{Settings, Trust};

use super::Qwen;
use crate::gemini::trust_by_rules;

/// Other names that a rule may give a tool, in lower case and without `_` or a final `Tool`.
const ALIASES: [(&str, &[&str]); 6] = [
    ("run_shell_command", &["bash", "shell"]),
    ("read_file", &["read"]),
    ("write_file", &["write"]),
    ("grep_search", &["grep", "searchfiles", "searchfilecontent"]),
    ("glob", &["findfiles"]),
    ("agent", &["task"]),
];
/// A rule against the first tool also removes the others.
const FAMILIES: [(&str, &[&str]); 3] = [
    ("run_shell_command", &["monitor"]),
    ("read_file", &["glob", "grep_search", "zoom_image"]),
    ("edit", &["write_file", "notebook_edit"]),
];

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

impl Qwen {
    /// Whether the settings remove one of its own tools.
    pub fn lacks_tool(&self, tool: &str) -> bool {
        let heads = FAMILIES.iter().filter(|it| it.1.contains(&tool)).map(|it| it.0);
        let mut rules = self
            .settings
            .strings("/permissions/deny")
            .chain(self.settings.strings("/tools/exclude"));
        self.settings.strings("/tools/disabled").any(|name| name == tool)
            || rules.any(|rule| names(rule, tool) || heads.clone().any(|head| names(rule, head)))
    }
}

fn names(rule: &str, tool: &str) -> bool {
    let plain = |name: &str| name.trim().trim_end_matches("Tool").replace('_', "").to_lowercase();
    let is_alias =
        |(of, aliases): &(&str, &[&str])| *of == tool && aliases.contains(&&*plain(rule));
    plain(rule) == plain(tool) || ALIASES.iter().any(is_alias)
}
