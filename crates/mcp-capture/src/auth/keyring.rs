//! What this run has to sign in with: the store, and the apps that the environment describes.

use std::collections::BTreeMap;

use tare_cli::Env;
use tare_clients::ClientFlags;
use tare_setup::OauthApp;
use tare_stream::Scope;
use url::Url;

use super::app::App;
use super::discovery::Route;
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
    pub route: Route,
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

    /// What the environment has for this server. A project chooses its servers, so a set of
    /// variables that names no address is only for a server that the user `named`.
    pub fn for_server(&self, server: &Url, named: bool) -> Configured {
        let named = named || self.typed.as_ref().is_some_and(|typed| is_within(server, typed));
        let closeness = |stem: &str| match self.variable(stem, "URL") {
            Some(url) => {
                Url::parse(&url).ok().filter(|it| is_within(server, it)).map(|_| url.len())
            }
            None => (named && stem == PREFIX).then_some(0),
        };
        // Of the sets that have this variable, the one whose address fits best.
        let set_with = |name: &str| {
            let stems = self.variables.keys().filter_map(|it| it.strip_suffix(name));
            stems.filter_map(|stem| Some((closeness(stem)?, stem))).max().map(|(_, stem)| stem)
        };
        let get = |name| self.variable(set_with(name)?, name);
        let app = set_with(ID).zip(get(ID)).map(|(stem, id)| App {
            id,
            secret: self.variable(stem, "CLIENT_SECRET"),
            key: self.variable(stem, "PRIVATE_KEY"),
            ..App::default()
        });
        Configured { app, scope: get("SCOPE"), redirect: get("REDIRECT"), route: Route::default() }
    }

    /// Whether the environment describes any app.
    pub fn has_apps(&self) -> bool {
        self.variables.keys().any(|name| name.ends_with(ID))
    }

    /// For `--login`: what the environment says, and else what the server's entry says.
    pub fn for_login(&self, server: &Url, entry: &OauthApp, from: Scope) -> Configured {
        let OauthApp { id, secret, scope, redirect, metadata_url } = entry.clone();
        let ours = self.for_server(server, true);
        let secret =
            secret.or_else(|| self.variable(PREFIX, "CLIENT_SECRET").filter(|_| !self.has_apps()));
        // Someone else's entry may not vouch for an issuer, nor draw the user's app to one.
        let is_users = matches!(from, Scope::User | Scope::Local | Scope::Managed);
        let metadata_url = metadata_url.filter(|_| is_users || ours.app.is_none());
        Configured {
            app: ours.app.or(id.map(|id| App { id, secret, ..App::default() })),
            scope: ours.scope.or(scope),
            redirect: ours.redirect.or(redirect),
            route: Route { any_issuer: is_users && metadata_url.is_some(), metadata_url },
        }
    }

    fn variable(&self, stem: &str, name: &str) -> Option<String> {
        self.variables.get(&format!("{stem}{name}")).cloned()
    }
}
