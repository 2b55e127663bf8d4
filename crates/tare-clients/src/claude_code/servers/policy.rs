//! Which servers the user or the organisation has approved, turned off or forbidden.

use serde_json::Value;
use tare_setup::files::{Layer, strings};
use tare_setup::{Disposition, Launch, ServerEntry};
use tare_stream::Scope;
use wildmatch::WildMatchPattern;

use super::tools::server_part;
use crate::claude_code::config::{ClaudeCode, is_falsy};
use crate::claude_code::own::connection::is_signed_in;
use crate::claude_code::texts::identifier;

/// How the name of each connector of a claude.ai account starts, as it stands in a tool's name.
const CONNECTOR: &str = "claude_ai_";
const NOT_ALLOWED: &str = "it is not in allowedMcpServers";

/// Why the client does not start a server, if it does not.
pub fn turned_off(setup: &ClaudeCode, entry: &ServerEntry) -> Option<&'static str> {
    let is_named = |name: &str| name == entry.name;
    let is_allowed = rules(setup, "allowedMcpServers").is_none_or(|all| is_allowed(all, entry));
    why_barred(setup, is_named, |rule| matches_launch(rule, entry))
        .or((!is_allowed).then_some(NOT_ALLOWED))
}

/// The same for a server of the account, which has only a name. A session shows that name only if
/// the server has instructions, so names are compared as they stand in its tools' names.
pub fn account_server_off(setup: &ClaudeCode, server: &str) -> Option<&'static str> {
    let part = server_part(server);
    let is_named = |name: &str| server_part(name) == part && !name.starts_with(CONNECTOR);
    if !is_signed_in(setup) {
        return Some("it comes with a claude.ai account");
    } else if !part.starts_with(CONNECTOR) {
        return why_barred(setup, is_named, |_| false);
    } else if setup
        .settings
        .strongest_first()
        .any(|it| it.value["disableClaudeAiConnectors"] == true)
    {
        return Some("the setting disableClaudeAiConnectors is true");
    } else if setup.early_variable("ENABLE_CLAUDEAI_MCP_SERVERS").is_some_and(|it| is_falsy(&it)) {
        return Some("ENABLE_CLAUDEAI_MCP_SERVERS is off");
    }
    // Its address is not known, so a rule by address may admit it.
    let admits = |it: &&Value| {
        it["serverUrl"].is_string() || it["serverName"].as_str().is_some_and(is_named)
    };
    let is_allowed = rules(setup, "allowedMcpServers").is_none_or(|all| all.iter().any(admits));
    why_barred(setup, is_named, |_| false).or((!is_allowed).then_some(NOT_ALLOWED))
}

fn why_barred(
    setup: &ClaudeCode,
    is_named: impl Fn(&str) -> bool,
    fits: impl Fn(&Value) -> bool,
) -> Option<&'static str> {
    if strings(setup.project_state().get("disabledMcpServers")).any(&is_named) {
        return Some("it is in this project's disabledMcpServers");
    }
    let denies = |rule: &Value| rule["serverName"].as_str().is_some_and(&is_named) || fits(rule);
    rules(setup, "deniedMcpServers")?.into_iter().any(denies).then_some("it is in deniedMcpServers")
}

/// The rules of a list that adds up over all files, unless no file has the list.
fn rules<'a>(setup: &'a ClaudeCode, key: &str) -> Option<Vec<&'a Value>> {
    let lists = setup.settings.strongest_first().filter_map(|layer| layer.value[key].as_array());
    let mut lists = lists.peekable();
    lists.peek().is_some().then(|| lists.flatten().collect())
}

/// Once any rule names a command, a name alone no longer admits a command; likewise for URLs.
fn is_allowed(rules: Vec<&Value>, entry: &ServerEntry) -> bool {
    let is_remote = matches!(entry.plan, Disposition::Start(Launch::Remote(_)));
    let key = if is_remote { "serverUrl" } else { "serverCommand" };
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
    let in_state = strings(setup.project_state().get("disabledMcpjsonServers"));
    let mut rejected = setup.settings.strings("/disabledMcpjsonServers").chain(in_state);
    is_in_project_file(entry)
        && rejected.any(|name| identifier(name, '_') == identifier(&entry.name, '_'))
}

/// Whether the user said yes to one. A repository cannot say so itself until it is trusted,
/// and a file of `--try` never can.
pub fn is_approved(setup: &ClaudeCode, name: &str) -> bool {
    let counts = |it: &&Layer| !it.is_tried() && (setup.recorded_trust || !it.is_in_repository());
    let layers = setup.settings.strongest_first().filter(counts).map(|layer| &layer.value);
    let places = Vec::from_iter(layers.chain([setup.project_state()]));
    let for_all = places.iter().find_map(|place| place["enableAllProjectMcpServers"].as_bool());
    let mut named = places.iter().flat_map(|place| strings(place.get("enabledMcpjsonServers")));
    setup.cx.trust || for_all == Some(true) || named.any(|approved| approved == name)
}
