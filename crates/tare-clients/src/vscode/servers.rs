//! A server's tools as VS Code sends them, and when it defers them.

use tare_setup::servers::underscored;
use tare_setup::{Served, ServerEntry, Servers, posture};
use tare_stream::{Basis, Item, Mode, Posture};
use tare_tokens::models::{Claude, Family};

use super::{NAMED_PROFILES, VsCode};
use crate::copilot::is_gpt_with_tool_search;

const TOOL_SEARCH: &str = "/github.copilot.chat.anthropic.toolSearchTool.enabled";

impl Servers for VsCode {
    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        let mut items = served.as_served(&self.cx, entry, |tool| sent_name(&entry.name, tool));
        served.exclude_app_tools(&mut items);
        if self.cx.model.as_deref().is_some_and(is_gpt_with_tool_search) {
            for (tool, item) in served.tools.iter().zip(&mut items) {
                item.set_deferred(format!("{}: {}", item.text["deferred"], tool.description()));
            }
        }
        items
    }

    fn deferral(&self) -> Posture {
        let cx = &self.cx;
        let message =
            "only the default profile is counted; measure this one with --client vscode --config";
        cx.warn_all(cx.files(NAMED_PROFILES).iter().map(|it| cx.file_warning(&it.path, message)));
        let documented = |mode, reason| posture(cx, mode, Basis::Documented, reason);
        let Some(model) = cx.model.as_deref() else {
            let reason = "VS Code defers tools only for some models, and no file says which model \
                          is picked; give --model";
            return documented(Mode::SettingUnresolved, reason);
        };
        let is_claude_with_tool_search = Claude::named(model)
            .is_some_and(|it| it.family != Family::Haiku && it.version >= (4, 5));
        if is_claude_with_tool_search && self.settings.is_off(TOOL_SEARCH) {
            let off = posture(cx, Mode::LoadsUpfront, Basis::Inferred, "tool search is turned off");
            Posture { setting: self.settings.deciding(TOOL_SEARCH), ..off }
        } else if is_claude_with_tool_search || is_gpt_with_tool_search(model) {
            documented(Mode::DefersAll, "VS Code defers tools for this model")
        } else {
            documented(Mode::LoadsUpfront, "VS Code has no tool search for this model")
        }
    }
}

/// Inferred from users' reports. The client prefers the title that a server announces.
fn sent_name(server: &str, tool: &str) -> String {
    let server = underscored(&server.to_lowercase(), "-");
    format!("{:.64}", format!("mcp_{server:.13}_{}", underscored(tool, "-")))
}
