//! Which entries Claude Desktop skips.

use tare_setup::Servers;
use tare_setup::servers::Draft;

use super::ClaudeDesktop;

impl Servers for ClaudeDesktop {
    fn adapt(&self, draft: &mut Draft) {
        let why = "Claude Desktop skips an entry that has no `command`; add a remote server as a \
                   connector in the app, or start it through a bridge such as mcp-remote";
        let is_skipped = draft.settings.is_object() && !draft.has("command");
        draft.disable_if(is_skipped, why);
        self.cx.warn_all(
            is_skipped.then(|| self.cx.entry_warning(&draft.file.path, &draft.name, why)),
        );
    }
}
