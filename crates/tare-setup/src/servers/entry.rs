//! A server as a client configures it.
//!
//! These types hold secrets, so none of them implements `Debug` or `Serialize`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;
use tare_stream::Scope;

use crate::{Client, ToolPolicy};

/// One configured server.
#[derive(Clone)]
pub struct ServerEntry {
    /// Its name, unique within its client.
    pub name: String,
    /// Whose configuration it comes from.
    pub scope: Scope,
    /// The file that configures it.
    pub path: Option<PathBuf>,
    /// The plugin that brings it.
    pub plugin: Option<String>,
    /// Whether and how to reach it.
    pub plan: Disposition,
    /// The values that variables put into the plan. Each is a secret in its own right, besides
    /// the whole argument, header or URL that holds it.
    pub secrets: Vec<String>,
    /// Which of its tools are sent, and when.
    pub policy: ToolPolicy,
    /// The entry as it is written, for the keys that only one client has.
    pub settings: Value,
    /// Why the client skips an entry that the user meant it to use. The server is still asked, to
    /// show what mending the entry would cost, and its items are excluded.
    pub skipped: Option<String>,
}

impl ServerEntry {
    /// Takes the keys of an entry as `client` reads them.
    pub fn with_settings(mut self, client: &Client, settings: Value) -> Self {
        self.policy.read(&settings, &client.tool_keys);
        Self { settings, ..self }
    }

    /// The values from its variables, headers and address. Any of them may be a secret.
    pub(crate) fn private_values(&self) -> Vec<&str> {
        let mut values = Vec::from_iter(self.secrets.iter().map(String::as_str));
        match &self.plan {
            Disposition::Start(Launch::Stdio(it)) => {
                values.extend(it.env.values().map(String::as_str))
            }
            Disposition::Start(Launch::Remote(it)) => {
                values.extend(it.headers.iter().flat_map(|it| it.1.split(' ')).chain([&*it.url]));
            }
            _ => {}
        }
        values
    }

    /// A server that was named on the command line, in a `launch` record or by a saved list.
    pub fn given(name: &str, plan: Disposition) -> Self {
        Self {
            name: name.to_owned(),
            scope: Scope::Given,
            path: None,
            plugin: None,
            plan,
            secrets: Vec::new(),
            policy: ToolPolicy::default(),
            settings: Value::Null,
            skipped: None,
        }
    }
}

/// What to do about a server. Each reason is free of secrets and says what the user can do.
#[derive(Clone)]
pub enum Disposition {
    /// Ask it.
    Start(Launch),
    /// The client does not use it, so it costs nothing.
    Disabled(String),
    /// It is a project's, and the user has not approved it.
    Unapproved(String),
    /// The client may use it, and we cannot: its cost is unknown.
    Unusable(String),
}

/// How to reach a server. Equal launches give equal lists.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Launch {
    /// A child process.
    Stdio(Program),
    /// An HTTP address.
    Remote(Remote),
}

impl Launch {
    /// The same with one folder in the place of another, wherever it is named.
    pub fn moved(&self, from: &str, to: &str) -> Self {
        let mut launch = self.clone();
        let (texts, cwd): (Vec<&mut String>, _) = match &mut launch {
            Self::Stdio(Program { command, args, env, cwd, .. }) => {
                (args.iter_mut().chain(env.values_mut()).chain([command]).collect(), cwd)
            }
            Self::Remote(Remote {
                headers_helper: Some(HeadersHelper { script, env, cwd }),
                ..
            }) => (env.values_mut().chain([script]).collect(), cwd),
            Self::Remote(_) => return launch,
        };
        texts.into_iter().for_each(|text| *text = text.replace(from, to));
        *cwd = cwd.to_string_lossy().replace(from, to).into();
        launch
    }
}

/// A process to start, without a shell.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Program {
    /// A name to look for in PATH, or a path from `cwd`.
    pub command: String,
    /// Its arguments.
    pub args: Vec<String>,
    /// Variables to add to our own environment.
    pub env: BTreeMap<String, String>,
    /// The only variables of our own that it gets, if its client withholds the rest.
    pub inherits: Option<&'static [&'static str]>,
    /// Its working directory.
    pub cwd: PathBuf,
}

/// An HTTP server.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Remote {
    /// Its address.
    pub url: String,
    /// Headers for every request.
    pub headers: Vec<(String, String)>,
    /// The transport that the configuration names.
    pub transport: Transport,
    /// A command that prints more headers. It is set only where it is approved.
    pub headers_helper: Option<HeadersHelper>,
    /// What the entry says about signing in.
    pub oauth: Box<OauthApp>,
}

impl Remote {
    /// Whether the entry itself says who is asking, by a header or by a user in its address.
    pub fn has_authorization(&self) -> bool {
        self.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("authorization"))
            || url::Url::parse(&self.url).is_ok_and(|url| url.authority().contains('@'))
    }
}

/// An OAuth client that the user registered by hand, and what it is to ask for.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct OauthApp {
    /// Its client id.
    pub id: Option<String>,
    /// Its client secret.
    pub secret: Option<String>,
    /// Scopes, with spaces between them.
    pub scope: Option<String>,
    /// The address on this machine that is registered for it.
    pub redirect: Option<String>,
    /// The address of the sign-in server's metadata, for a server that does not lead to it.
    pub metadata_url: Option<String>,
}

/// A shell command that prints a JSON object of headers, which beat the fixed ones.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct HeadersHelper {
    /// The command line.
    pub script: String,
    /// Variables to add to our own environment.
    pub env: BTreeMap<String, String>,
    /// Its working directory.
    pub cwd: PathBuf,
}

/// Which HTTP transport to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transport {
    /// Streamable HTTP, and HTTP+SSE if that is refused.
    Either,
    /// Streamable HTTP.
    Http,
    /// HTTP+SSE.
    Sse,
}
