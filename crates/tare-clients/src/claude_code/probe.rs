//! Starts Claude Code so that its first request goes to our listener.

use std::path::Path;

use anyhow::bail;
use serde_json::{Map, Value, json};
use tare_setup::files::{ClientFile, ReadState, Syntax, members};
use tare_setup::request::probe::{DUMMY_KEY, Destination, PROMPT, Start, refuse, without_proxy};
use tare_setup::{Disposition, Probe, Servers};
use tare_stream::{Scope, js};

use super::config::model::is_behind_gateway;
use super::config::{ClaudeCode, startup};
use super::listing::skill_files;
use super::own::{UNRECORDED, connection};
use super::plugins::search;
use super::servers::context_usage::steering_args;
use super::servers::tool_search::BASE_URL;

/// Each of these sends requests somewhere else than to the base URL.
const ROUTES: [&str; 9] = [
    "ANTHROPIC_UNIX_SOCKET",
    "CLAUDE_CODE_USE_ANTHROPIC_AWS",
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_GATEWAY",
    "CLAUDE_CODE_USE_GATEWAY_AUTH",
    "CLAUDE_CODE_USE_MANTLE",
    "CLAUDE_CODE_USE_VERTEX",
];
const NO_PROXY: [&str; 2] = ["NO_PROXY", "no_proxy"];
/// The client takes these only from the shell and the user's own settings.
const NOT_FROM_A_REPOSITORY: [&str; 7] = [
    "CLAUDE_CODE_COORDINATOR_MODE",
    "CLAUDE_CODE_PLUGIN_CACHE_DIR",
    "CLAUDE_CODE_REMOTE",
    "CLAUDE_CONFIG_DIR",
    search::FOLDERS,
    startup::SAFE,
    startup::SIMPLE,
];

impl Probe for ClaudeCode {
    fn prepare(&self, listener: &Destination, start: &mut Start) -> anyhow::Result<()> {
        let (setup, entries, cx) = (self, self.servers(), &self.cx);
        refuse_managed_routes(setup)?;
        let is_gateway = is_behind_gateway(setup);
        let routes = ROUTES.into_iter().filter(|name| is_set(setup.variable(name).as_deref()));
        start.overridden.extend(routes.chain(is_gateway.then_some(BASE_URL)).map(str::to_owned));
        start.takes_tried = true;
        if cx.agent.is_some() {
            bail!("--probe measures the main conversation, so it cannot be used with --agent");
        }
        let is_headless = connection::has_no_terminal(setup);
        start.on_terminal = !is_headless;
        start.starts_over_with = Some("/clear");
        start.asks_with = &["Enter to confirm", "Press Enter to continue", "Choose the text style"];

        let direct =
            without_proxy(NO_PROXY.iter().find_map(|name| setup.variable(name)).as_deref());
        // On a terminal or in an app it asks before it uses a new key. A token needs no question.
        let holder = match connection::is_signed_in(setup) {
            true => "CLAUDE_CODE_OAUTH_TOKEN",
            false if cx.headless && connection::App::of(setup).is_none() => "ANTHROPIC_API_KEY",
            false => "ANTHROPIC_AUTH_TOKEN",
        };
        let dummy = |name| (name, if name == holder { DUMMY_KEY } else { "" });
        let mut env = vec![
            (BASE_URL, listener.url),
            dummy("ANTHROPIC_API_KEY"),
            dummy("ANTHROPIC_AUTH_TOKEN"),
            dummy("CLAUDE_CODE_OAUTH_TOKEN"),
            // With these the dummy token stands for the account, and the stored one is not used.
            ("CLAUDE_CODE_SUBSCRIPTION_TYPE", connection::subscription(setup).unwrap_or("max")),
            ("CLAUDE_CODE_OAUTH_SCOPES", "user:inference user:profile user:sessions:claude_code"),
            ("ANTHROPIC_CUSTOM_HEADERS", ""),
            // Behind a gateway it sends another request, so it is told when the listener is not one.
            ("_CLAUDE_CODE_ASSUME_FIRST_PARTY_BASE_URL", if is_gateway { "" } else { "1" }),
            ("CLAUDE_CODE_GZIP_REQUEST_BODIES", "0"),
            ("CLAUDE_CODE_SKIP_PROMPT_HISTORY", "1"),
            ("DISABLE_AUTOUPDATER", "1"),
            ("MCP_CONNECTION_NONBLOCKING", "0"),
            ("MCP_CONNECT_TIMEOUT_MS", "30000"),
            ("CLAUDE_CODE_MCP_STARTUP_WAIT_MS", "30000"),
        ];
        env.extend(
            ROUTES.map(|name| (name, "")).into_iter().chain(NO_PROXY.map(|name| (name, &*direct))),
        );
        env.iter().for_each(|(name, value)| start.set(name, *value));
        // In the environment alone, each would lose to the user's settings.
        let ours = env.into_iter().map(|(name, value)| (name.into(), value.into()));
        let env: Map<_, _> = repositorys_variables(setup).chain(ours).collect();
        let mut settings =
            json!({"env": env, "apiKeyHelper": "", "disableDeepLinkRegistration": "disable"});

        if is_headless {
            start.add_args(&["-p", "--no-session-persistence"]);
        } else {
            // These pass over the welcome, and the question that --trust has already answered.
            start.set("IS_DEMO", "1");
            start.set("CLAUDE_CODE_SANDBOXED", "1");
        }
        // A terminal would ask about each unapproved server, and -p would start it without asking.
        let named = |is_wanted: fn(&Disposition) -> bool| {
            let some =
                entries.iter().filter(|it| it.scope == Scope::Project && is_wanted(&it.plan));
            Value::from_iter(some.map(|entry| entry.name.as_str()))
        };
        settings["enabledMcpjsonServers"] =
            named(|plan| matches!(plan, Disposition::Start(_) | Disposition::Unusable(_)));
        settings["disabledMcpjsonServers"] =
            named(|plan| matches!(plan, Disposition::Unapproved(_)));
        if connection::is_signed_in(setup) {
            lend_accounts_skills(setup, listener, start);
        }
        start.args.extend(steering_args(setup, settings));
        start.add_args(&["--", PROMPT]);
        Ok(())
    }
}

/// Under the dummy token the client does not list the account's skills. It lists them in the same
/// words when they are those of a plugin that has their prefix for its name.
fn lend_accounts_skills(setup: &ClaudeCode, listener: &Destination, start: &mut Start) {
    let (skills, _) = setup.cx.catching_warnings(|| skill_files::find(setup));
    let synced = skills.iter().map(|skill| &skill.item);
    let mut plugin = None;
    for skill in synced.filter(|it| it.scope == Some(Scope::Account) && !it.is_excluded()) {
        let folder = skill.path.as_deref().and_then(|file| Path::new(file).parent());
        let Some(((prefix, name), folder)) = skill.name.split_once(':').zip(folder) else {
            continue;
        };
        let root = plugin.insert(listener.folder.join(prefix));
        start.links.push((root.join("skills").join(name), folder.to_owned()));
    }
    start.args.extend(plugin.map(|root| format!("--plugin-dir={}", root.display())));
}

/// Passing over the welcome on a terminal also passes over the `env` of a repository's settings.
/// These are its variables that shape the request, each with the value that it would have had.
fn repositorys_variables(setup: &ClaudeCode) -> impl Iterator<Item = (String, Value)> {
    let layers = setup
        .env_layers()
        .filter(|it| it.is_in_repository() && !connection::has_no_terminal(setup));
    let names = layers.flat_map(|layer| members(&layer.value["env"])).map(|(name, _)| name);
    let shapes =
        |name: &&String| setup.cx.client.obeys(name) || UNRECORDED.contains(&name.as_str());
    let applying =
        names.filter(shapes).filter(|name| !NOT_FROM_A_REPOSITORY.contains(&name.as_str()));
    applying.map(|name| (name.clone(), setup.variable(name).unwrap_or_default().into()))
}

fn is_set(value: Option<&str>) -> bool {
    value.is_some_and(|value| !["", "0", "false"].contains(&value))
}

/// An organisation's settings win over any flag. The client keeps a copy of those that it fetches.
fn refuse_managed_routes(setup: &ClaudeCode) -> anyhow::Result<()> {
    let cx = &setup.cx;
    let fetched = setup.config_dir.as_ref().map(|folder| folder.join("remote-settings.json"));
    let fetched =
        fetched.and_then(|it| ClientFile::own(cx, Scope::Managed, it).load(cx, Syntax::JSON));
    let has_proxy = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];
    let has_proxy = has_proxy.iter().any(|name| setup.variable(name).is_some());
    for layer in setup.env_layers().chain(&fetched).filter(|it| it.file.scope == Scope::Managed) {
        if matches!(layer.state, ReadState::Closed(_)) {
            bail!(
                "{} cannot be read, and may send the request to a real model; nothing was started",
                layer.file.path.display()
            );
        }
        let value = |name: &str| layer.value["env"].get(name).map(js::to_string);
        let is_proxied =
            |name: &&str| has_proxy && value(name).is_some_and(|it| !it.contains("127.0.0.1"));
        let route = ROUTES.into_iter().find(|name| is_set(value(name).as_deref()));
        let found =
            route.or(value(BASE_URL).map(|_| BASE_URL)).or(NO_PROXY.into_iter().find(is_proxied));
        found.map_or(Ok(()), |name| refuse(layer, name))?;
    }
    Ok(())
}
