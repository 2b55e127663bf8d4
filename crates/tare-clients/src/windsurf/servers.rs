//! Windsurf's servers, and those that it takes up from other clients.

use tare_setup::Servers;
use tare_setup::servers::Draft;

use super::Windsurf;

/// Each client's name under `read_config_from`, and how the paths of its files of servers end.
const IMPORTED_SERVERS: [(&str, &str); 7] = [
    ("claude", ".claude.json"),
    ("claude", ".mcp.json"),
    ("cursor", ".cursor/mcp.json"),
    ("opencode", "opencode.json"),
    ("vscode", ".vscode/mcp.json"),
    ("zed", ".zed/settings.json"),
    ("zed", "zed/settings.json"),
];

impl Servers for Windsurf {
    fn adapt(&self, draft: &mut Draft) {
        draft.disable_by("disabled", true);
        draft.disable_by("enabled", false);
        if let Some((client, _)) =
            IMPORTED_SERVERS.iter().find(|it| draft.file.path.ends_with(it.1))
        {
            draft
                .disable_if(!self.imports(client), format!("`read_config_from.{client}` is false"));
        }
        draft.rename("environment", "env");
        draft.rename("serverUrl", "url");
        draft.rename("transport", "type");
    }
}
