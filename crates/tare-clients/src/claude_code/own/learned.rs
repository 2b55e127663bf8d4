//! What Claude Code's settings do to the items that only a transcript shows.

use std::path::PathBuf;

use tare_setup::files::values::strings;
use tare_setup::own_load::{self, Learning, Recording};
use tare_stream::{Item, ItemKind};

use super::facts::Facts;
use super::{connection, is_of};
use crate::claude_code::config::ClaudeCode;
use crate::claude_code::listing::skill_listing::{override_of, why_hidden};
use crate::claude_code::servers::tools::server_part;

/// How the name of each connector of a claude.ai account starts, as it stands in a tool's name.
const CONNECTOR: &str = "claude_ai_";

impl Learning for ClaudeCode {
    fn recording(&self) -> Recording {
        super::recording(self)
    }

    fn facts<'a>(&'a self, listed: &'a [Item]) -> Box<dyn own_load::Facts + 'a> {
        Box::new(Facts::of(self).with_users_items(self, listed))
    }

    fn settings_files(&self) -> Vec<PathBuf> {
        let project = self.cx.project.join(".claude");
        let users = self.config_dir.iter().map(|folder| folder.join("settings.json"));
        users.chain(["settings.json", "settings.local.json"].map(|it| project.join(it))).collect()
    }

    fn has_deny_rules(&self) -> bool {
        true
    }

    fn why_left_out(&self, item: &Item) -> Option<String> {
        let fact = |name| Facts::of(self).why_removed(name);
        self.mode.reason().or_else(|| match item.server.as_deref() {
            Some("claude-artifacts") if fact("no-artifact").is_some() => fact("no-artifact"),
            Some(server) => self.why_server_is_off(server).map(str::to_owned).or_else(|| {
                self.why_removed(item.sent_name.as_ref().filter(|_| item.kind == ItemKind::Tool)?)
            }),
            None if is_of(item, "tool") => self.why_removed(&item.name),
            None if is_of(item, "agent") => {
                self.why_unlisted(&item.name).or_else(|| fact("no-built-in-agents"))
            }
            None if is_of(item, "skill") => why_hidden(self, override_of(self, &item.name))
                .or_else(|| fact("no-bundled-skills")),
            None => None,
        })
    }
}

impl ClaudeCode {
    /// A session shows a connector's own name only if it has instructions, so names are compared
    /// as they stand in its tools' names.
    fn why_server_is_off(&self, server: &str) -> Option<&'static str> {
        let part = server_part(server);
        let is_connector = part.starts_with(CONNECTOR);
        let is_it = |name: &str| server_part(name) == part && !name.starts_with(CONNECTOR);
        let layers = || self.settings.strongest_first().map(|layer| &layer.value);
        let rules = |key| layers().filter_map(move |layer| layer[key].as_array());
        let names_it = |key: &'static str| {
            rules(key).flatten().any(|rule| rule["serverName"].as_str().is_some_and(is_it))
        };
        let by_address = rules("allowedMcpServers").flatten().any(|it| it["serverUrl"].is_string());
        let has_allow_list = rules("allowedMcpServers").next().is_some() && !by_address;
        // The client reads this variable before a project's settings.
        let variable = self.early_variable("ENABLE_CLAUDEAI_MCP_SERVERS");
        let is_switched_off =
            variable.is_some_and(|it| matches!(&*it.to_lowercase(), "0" | "false" | "no" | "off"));
        let disabled = strings(self.project_state().get("disabledMcpServers")).any(is_it);
        [
            (!connection::is_signed_in(self), "it comes with a claude.ai account"),
            (
                is_connector && layers().any(|it| it["disableClaudeAiConnectors"] == true),
                "the setting disableClaudeAiConnectors is true",
            ),
            (is_connector && is_switched_off, "ENABLE_CLAUDEAI_MCP_SERVERS is off"),
            (disabled, "it is in this project's disabledMcpServers"),
            (names_it("deniedMcpServers"), "it is in deniedMcpServers"),
            (
                is_connector && has_allow_list && !names_it("allowedMcpServers"),
                "it is not in allowedMcpServers",
            ),
        ]
        .into_iter()
        .find_map(|(holds, why)| holds.then_some(why))
    }
}
