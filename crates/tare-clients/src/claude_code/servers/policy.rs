//! Which servers the user or the organisation has approved, turned off or forbidden.

use serde_json::Value;
use tare_setup::files::values::strings;
use tare_setup::{Disposition, Launch, ServerEntry};
use tare_stream::Scope;
use wildmatch::WildMatchPattern;

use crate::claude_code::config::ClaudeCode;
use crate::claude_code::texts::identifier;

/// Why the client does not start a server, if it does not.
pub fn turned_off(setup: &ClaudeCode, entry: &ServerEntry) -> Option<&'static str> {
    let rules = |key: &'static str| {
        setup.settings.strongest_first().filter_map(move |layer| layer.value[key].as_array())
    };
    if strings(setup.project_state().get("disabledMcpServers")).any(|name| name == entry.name) {
        Some("it is in this project's disabledMcpServers")
    } else if rules("deniedMcpServers")
        .flatten()
        .any(|rule| rule["serverName"] == entry.name || matches_launch(rule, entry))
    {
        Some("it is in deniedMcpServers")
    } else if rules("allowedMcpServers").next().is_some()
        && !is_allowed(rules("allowedMcpServers").flatten().collect(), entry)
    {
        Some("it is not in allowedMcpServers")
    } else {
        None
    }
}

/// Once any rule names a command, a name alone no longer admits a command; likewise for URLs.
fn is_allowed(rules: Vec<&Value>, entry: &ServerEntry) -> bool {
    let key = if matches!(entry.plan, Disposition::Start(Launch::Remote(_))) {
        "serverUrl"
    } else {
        "serverCommand"
    };
    if rules.iter().any(|rule| rule.get(key).is_some()) {
        rules.iter().any(|rule| matches_launch(rule, entry))
    } else {
        rules.iter().any(|rule| rule["serverName"] == entry.name)
    }
}

fn matches_launch(rule: &Value, entry: &ServerEntry) -> bool {
    match &entry.plan {
        Disposition::Start(Launch::Stdio(program)) => {
            strings(rule.get("serverCommand"))
                .eq([&program.command].into_iter().chain(&program.args))
        }
        Disposition::Start(Launch::Remote(remote)) => rule["serverUrl"]
            .as_str()
            .is_some_and(|glob| WildMatchPattern::<'*', '\0'>::new(glob).matches(&remote.url)),
        _ => false,
    }
}

/// Whether a server is from a `.mcp.json`, whose servers the user approves one by one.
pub fn is_in_project_file(entry: &ServerEntry) -> bool {
    entry.scope == Scope::Project && entry.path.as_ref().is_some_and(|it| it.ends_with(".mcp.json"))
}

/// Whether the user said no to a server of a `.mcp.json`.
pub fn is_rejected(setup: &ClaudeCode, entry: &ServerEntry) -> bool {
    let mut rejected = setup
        .settings
        .strings("/disabledMcpjsonServers")
        .chain(strings(setup.project_state().get("disabledMcpjsonServers")));
    is_in_project_file(entry)
        && rejected.any(|name| identifier(name, '_') == identifier(&entry.name, '_'))
}

/// Whether the user said yes to one. A repository cannot say so itself until it is trusted,
/// and a file of `--try` never can.
pub fn is_approved(setup: &ClaudeCode, name: &str) -> bool {
    let layers = setup
        .settings
        .strongest_first()
        .filter(|layer| !layer.is_tried())
        .filter(|layer| setup.recorded_trust || !layer.is_in_repository());
    let places: Vec<&Value> =
        layers.map(|layer| &layer.value).chain([setup.project_state()]).collect();
    setup.cx.trust
        || places.iter().find_map(|place| place["enableAllProjectMcpServers"].as_bool())
            == Some(true)
        || places.iter().any(|place| {
            strings(place.get("enabledMcpjsonServers")).any(|approved| approved == name)
        })
}
