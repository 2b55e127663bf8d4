//! What this run has to sign in with: the store, and the apps that the environment describes.

use std::collections::BTreeMap;

use tare_cli::Env;
use tare_clients::ClientFlags;
use tare_setup::OauthApp;
use url::Url;

use super::app::App;
use super::store::Store;
use crate::address::is_within;

/// How our variables start. A label may follow, so that each server can have a set of its own.
const PREFIX: &str = "TARE_OAUTH_";
const ID: &str = "CLIENT_ID";

#[derive(Clone)]
pub struct Keyring {
    /// Absent when there is no home folder.
    pub store: Option<Store>,
    /// Whether an ordinary run may use what the store holds.
    pub uses_store: bool,
    variables: BTreeMap<String, String>,
    /// The address on the command line, if there is one.
    typed: Option<Url>,
}

/// An app that the user has registered, and what it is to ask for.
#[derive(Default)]
pub struct Configured {
    pub app: Option<App>,
    pub scope: Option<String>,
    pub redirect: Option<String>,
}

impl Keyring {
    pub fn new(client: &ClientFlags, use_logins: bool, env: &Env, typed: Option<Url>) -> Self {
        // Another home has its own sign-ins.
        let other_home = client.home.as_ref().map(|home| Env {
            variables: [("HOME".into(), env.folder.clone().unwrap_or_default().join(home).into())]
                .into(),
            ..Env::default()
        });
        let state =
            other_home.as_ref().unwrap_or(env).user_folder("XDG_STATE_HOME", ".local/state");
        let ours = env.variables.iter().filter_map(|(name, value)| {
            let (name, value) = (name.to_str()?, value.to_str()?.trim());
            (name.starts_with(PREFIX) && !value.is_empty()).then(|| (name.into(), value.into()))
        });
        Self {
            store: state.map(|folder| Store { folder: folder.join("logins") }),
            uses_store: !client.project_only || use_logins,
            variables: ours.collect(),
            typed,
        }
    }

    /// The environment without our variables, which no server or helper is to inherit.
    pub fn withheld_from(env: &Env) -> Env {
        let mut env = env.clone();
        env.variables.retain(|name, _| !name.to_string_lossy().starts_with(PREFIX));
        env
    }

    /// The app that the environment has for this server. A project chooses its servers, so a set
    /// of variables that names no address is only for a server that the user `named`.
    pub fn for_server(&self, server: &Url, named: bool) -> Option<Configured> {
        let named = named || self.typed.as_ref().is_some_and(|typed| is_within(server, typed));
        let stems = self.variables.keys().filter_map(|name| name.strip_suffix(ID));
        let fitting = stems.filter_map(|stem| match self.variable(stem, "URL") {
            Some(url) => Url::parse(&url)
                .ok()
                .filter(|url| is_within(server, url))
                .map(|_| (url.len(), stem)),
            None => (named && stem == PREFIX).then_some((0, stem)),
        });
        let (_, stem) = fitting.max()?;
        let get = |name: &str| self.variable(stem, name);
        let app = App {
            id: get(ID)?,
            secret: get("CLIENT_SECRET"),
            key: get("PRIVATE_KEY"),
            ..App::default()
        };
        Some(Configured { app: Some(app), scope: get("SCOPE"), redirect: get("REDIRECT") })
    }

    /// Whether the environment describes any app.
    pub fn has_apps(&self) -> bool {
        self.variables.keys().any(|name| name.ends_with(ID))
    }

    /// For `--login`: what the environment says, and else what the server's entry says.
    pub fn for_login(&self, server: &Url, entry: &OauthApp) -> Configured {
        let OauthApp { id, secret, scope, redirect } = entry.clone();
        let ours = self.for_server(server, true).unwrap_or_default();
        let secret =
            secret.or_else(|| self.variable(PREFIX, "CLIENT_SECRET").filter(|_| !self.has_apps()));
        Configured {
            app: ours.app.or(id.map(|id| App { id, secret, ..App::default() })),
            scope: ours.scope.or(scope),
            redirect: ours.redirect.or(redirect),
        }
    }

    fn variable(&self, stem: &str, name: &str) -> Option<String> {
        self.variables.get(&format!("{stem}{name}")).cloned()
    }
}
