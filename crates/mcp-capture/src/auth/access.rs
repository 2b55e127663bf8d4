//! Gets an ordinary run past a server's sign-in, without asking the user anything.

use std::time::{Duration, Instant};

use tare_cli::os::ending;

use super::Handled;
use super::app::App;
use super::discovery::{Authority, Route};
use super::keyring::{Configured, Keyring};
use super::store::{Login, Slot};
use super::tokens::TokenSource;
use crate::failure::{Cause, Failure, Reason};
use crate::transport::Endpoint;

/// How many stored tokens are tried, when other runs keep replacing them.
const MAX_TOKENS: usize = 5;
/// How long a refresh may take, whatever is left of the server's own time.
const REFRESH_PATIENCE: Duration = Duration::from_secs(30);
const NOT_SIGNED_IN: &str = "it was asked without a sign-in, and may list more with one, but ";

pub struct Access<'a> {
    server: &'a Endpoint,
    keyring: &'a Keyring,
    pub secrets: Handled,
    has_refreshed: bool,
}

/// Holds the conversation with the server, through an endpoint that may carry a token.
type Ask<'a> = &'a mut dyn FnMut(&Endpoint) -> Result<(), Failure>;

impl<'a> Access<'a> {
    pub fn new(server: &'a Endpoint, keyring: &'a Keyring) -> Self {
        Self { server, keyring, secrets: Handled::default(), has_refreshed: false }
    }

    /// Asks with the entry's own header, a stored sign-in or client credentials, in that order.
    pub fn attempt(&mut self, ask: Ask) -> Result<(), Failure> {
        if self.server.has_authorization() {
            let advice = "; check the token or password that its entry gives it";
            return ask(self.server).map_err(|it| if_refused(it, None, advice));
        }
        let store = self.keyring.store.as_ref().filter(|_| self.keyring.uses_store);
        let stored = store.map(|store| store.slot(&self.server.url)).and_then(|slot| {
            let login = slot.read().transpose()?;
            Some(login.and_then(|login| self.as_user(&slot, login, ask)))
        });
        let Configured { app, scope, .. } = self.keyring.for_server(&self.server.url, false);
        let has_app = app.is_some();
        match (stored, app.filter(|app| app.secret.is_some() || app.key.is_some())) {
            (None | Some(Err(Failure { cause: Cause::LoginNeeded, .. })), Some(app)) => {
                self.as_app(app, scope, ask)
            }
            (Some(outcome), _) => outcome,
            (None, None) => match ask(self.server) {
                // In a fork's pull request the secret is empty, and the gate must not pass on less.
                Ok(()) if has_app => Err(Failure::new(
                    Cause::LoginNeeded,
                    format!("{NOT_SIGNED_IN}the client credentials for it have no secret or key"),
                )),
                outcome => outcome.map_err(|it| {
                    if_refused(it, Some(Cause::LoginNeeded), &self.what_is_missing())
                }),
            },
        }
    }

    fn what_is_missing(&self) -> String {
        let mut advice = "; it needs a sign-in, or a key in a header".to_owned();
        if self.keyring.has_apps() {
            advice += "; the client credentials in the environment need a secret or a key, and \
                       this server's address in TARE_OAUTH_URL";
        }
        if !self.keyring.uses_store {
            advice += "; with --project-only or --against, a sign-in counts only if you add \
                       --use-logins";
        }
        advice
    }

    fn as_user(&mut self, slot: &Slot, mut login: Login, ask: Ask) -> Result<(), Failure> {
        if login.tokens.have_expired() {
            login = self.renewed(slot, &login)?;
        }
        for _ in 0..MAX_TOKENS {
            self.secrets.add(login.tokens.secrets().chain(&login.source.app.secret));
            let Err(failure) = ask(&login.source.authorise(self.server, &login.tokens)?) else {
                return Ok(());
            };
            if failure.challenge().is_none_or(|challenge| challenge.wants_more_scope()) {
                let advice = "; its sign-in does not allow listing its tools";
                return Err(if_refused(failure, Some(Cause::LoginNeeded), advice));
            }
            login = self.renewed(slot, &login)?;
        }
        Err(Failure::new(Cause::LoginNeeded, "it refuses every token of its sign-in"))
    }

    /// A sign-in that is newer than `stale`: one that another run has stored, or a refreshed one.
    /// A refresh token may work only once, so the lock is held until its successor is stored, and
    /// neither a signal nor `--timeout` comes between the two.
    fn renewed(&mut self, slot: &Slot, stale: &Login) -> Result<Login, Failure> {
        let over = |why: &str| Failure::new(Cause::LoginNeeded, why);
        let locked = slot.lock(self.server.deadline)?;
        let mut login =
            slot.read()?.ok_or_else(|| over("another run has just signed out of it"))?;
        if login.tokens != stale.tokens {
            return Ok(login);
        }
        if std::mem::replace(&mut self.has_refreshed, true) {
            return Err(over("it refuses its token, even one that was just renewed"));
        }
        self.secrets.add(login.tokens.secrets());
        let refresh = login.tokens.refresh.clone();
        let refresh = refresh.ok_or_else(|| over("its sign-in has expired or was revoked"))?;
        let configured = self.keyring.for_server(&self.server.url, false).app;
        login.source.app.key =
            configured.filter(|it| it.id == login.source.app.id).and_then(|it| it.key);
        let grant = [("grant_type", "refresh_token"), ("refresh_token", &refresh)];
        let _whole = ending::put_off();
        // Only writing shows that a file can be written.
        locked.write(&login)?;
        let mut patient = self.server.clone();
        patient.deadline = Instant::now() + REFRESH_PATIENCE;
        login.tokens = login.source.redeem(&grant, &patient, &mut self.secrets).map_err(|it| {
            if_refused(it, Some(Cause::LoginNeeded), "")
                .after("its sign-in has expired, and its sign-in server did not renew it: ")
        })?;
        login.tokens.refresh.get_or_insert(refresh);
        locked.write(&login)?;
        Ok(login)
    }

    /// The client credentials grant. Its token is kept only in memory.
    fn as_app(&mut self, app: App, scope: Option<String>, ask: Ask) -> Result<(), Failure> {
        let refusal = match ask(self.server) {
            Err(failure) => Some(failure.challenge().cloned().ok_or(failure)?),
            // It may list more to those who sign in.
            Ok(()) => None,
        };
        let found = Authority::find(self.server, refusal.as_ref(), &Route::default(), &|_| true)?;
        let authority = found.ok_or_else(|| {
            Failure::other(format!(
                "{NOT_SIGNED_IN}it publishes no OAuth metadata with which to use the client \
                 credentials; if it needs none, keep the TARE_OAUTH variables from naming it"
            ))
        })?;
        let source = TokenSource::new(&authority, app.suited_to(&authority), self.server)?;
        let scope = scope.unwrap_or(authority.scopes.join(" "));
        let mut grant = vec![("grant_type", "client_credentials")];
        grant.extend(Some(("scope", &*scope)).filter(|_| !scope.is_empty()));
        let advice = "; check the TARE_OAUTH variables";
        let tokens = source.redeem(&grant, self.server, &mut self.secrets).map_err(|failure| {
            if_refused(failure, None, advice)
                .after("its sign-in server gave no token for the client credentials: ")
        })?;
        let advice = "; it refuses the token of the client credentials, so check TARE_OAUTH_SCOPE";
        ask(&source.authorise(self.server, &tokens)?).map_err(|it| if_refused(it, None, advice))
    }
}

/// Adds advice to a refusal, and may give it another cause. Any other failure stays as it is.
fn if_refused(failure: Failure, cause: Option<Cause>, advice: &str) -> Failure {
    if failure.challenge().is_none() {
        return failure;
    }
    Failure::new(cause.unwrap_or(failure.cause), failure.reason.then(Reason::from(advice)))
}
