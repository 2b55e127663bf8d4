//! Gets the user's consent in a browser, and trades it for tokens: the authorization code flow,
//! with PKCE.

use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use indexmap::IndexSet;
use sha2::{Digest, Sha256};
use tare_cli::Env;
use tare_cli::exit::complain;
use tare_stream::Stdin;
use url::Url;

use super::app::App;
use super::callback::{Callback, CallbackQuery};
use super::discovery::Authority;
use super::keyring::Configured;
use super::tokens::{TokenSource, Tokens};
use super::{Handled, browser, http, random_text};
use crate::challenge::Challenge;
use crate::failure::{Failure, Reason};
use crate::transport::Endpoint;

/// The scope that asks for a refresh token.
const OFFLINE: &str = "offline_access";

/// A check of the sign-in server that some providers fail.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Check {
    /// Its metadata names it as the issuer.
    Issuer,
    /// Its metadata lists PKCE with S256. We send PKCE in any case.
    Pkce,
}

/// The person who signs in.
pub struct User<'a> {
    pub env: &'a Env,
    pub stdin: Stdin,
    /// How long they have to finish.
    pub patience: Duration,
    /// The checks that they have chosen to do without.
    pub waived: &'a [Check],
}

/// One `--login`. It may ask for consent again, if the server refuses the first token.
pub struct CodeFlow<'a> {
    user: User<'a>,
    configured: Configured,
    callback: Callback,
    /// All that were asked for so far.
    scopes: IndexSet<String>,
    /// The authority that was last asked.
    issuer: String,
    pub secrets: Handled,
}

impl<'a> CodeFlow<'a> {
    pub fn new(user: User<'a>, mut configured: Configured) -> Result<Self, Failure> {
        configured.route.any_issuer |= user.waived.contains(&Check::Issuer);
        let callback = Callback::listen(configured.redirect.as_deref())?;
        Ok(Self {
            user,
            configured,
            callback,
            scopes: IndexSet::new(),
            issuer: String::new(),
            secrets: Handled::default(),
        })
    }

    /// Whether a refusal names a scope that was not asked for, so that asking again could help.
    /// Scopes that the user chose are never exceeded.
    pub fn could_meet(&self, challenge: &Challenge) -> bool {
        let mut wanted = challenge.scope.iter().flat_map(|scope| scope.split_whitespace());
        self.configured.scope.is_none()
            && challenge.wants_more_scope()
            && wanted.any(|scope| !self.scopes.contains(scope))
    }

    /// Whether the server now names another authority, with which we could register afresh. An
    /// app that the user configured belongs to the earlier one.
    pub fn has_moved(&self, server: &Endpoint, challenge: &Challenge) -> bool {
        self.configured.app.is_none()
            && matches!(self.authority(server, Some(challenge)), Ok(Some(now)) if now.issuer != self.issuer)
    }

    fn authority(
        &self,
        server: &Endpoint,
        refusal: Option<&Challenge>,
    ) -> Result<Option<Authority>, Failure> {
        let has_app = self.configured.app.is_some();
        let suits =
            |it: &Authority| self.takes_pkce(it) && (has_app || it.has("registration_endpoint"));
        Authority::find(server, refusal, &self.configured.route, &suits)
    }

    fn takes_pkce(&self, authority: &Authority) -> bool {
        authority.lists("code_challenge_methods_supported", "S256")
            || self.user.waived.contains(&Check::Pkce)
    }

    /// The app to sign in with, and the redirect address that goes with it.
    fn app(&self, server: &Endpoint, authority: &Authority) -> Result<(App, String), Failure> {
        let redirect = self.callback.address.clone();
        if let Some(app) = self.configured.app.clone() {
            return Ok((app.suited_to(authority), redirect));
        }
        let scope = self.configured.scope.clone().unwrap_or_else(|| authority.scopes.join(" "));
        let register = |at: String| Ok((App::register(server, authority, &at, &scope)?, at));
        register(redirect).or_else(|failure: Failure| {
            match failure.challenge().is_some() && self.configured.redirect.is_none() {
                true => register(self.callback.address_by_name()),
                false => Err(failure),
            }
        })
    }

    /// Signs in. The time that the user takes is added to the deadline of `server`.
    pub fn run(
        &mut self,
        server: &mut Endpoint,
        refusal: Option<&Challenge>,
    ) -> Result<(TokenSource, Tokens), Failure> {
        let authority = self.authority(server, refusal)?.ok_or_else(|| {
            Failure::other("it answers without a sign-in and offers none, so there is no need")
        })?;
        if !self.takes_pkce(&authority) {
            return Err(Failure::other(
                "its sign-in server does not offer PKCE with S256, which MCP requires for a safe \
                 sign-in; if it takes PKCE without saying so, as Entra ID does, add --waive pkce",
            ));
        }
        if self.configured.app.is_some()
            && ![authority.issuer.as_str(), ""].contains(&&*self.issuer)
        {
            return Err(Failure::other("its sign-in server changed during the sign-in; try again"));
        }
        self.issuer.clone_from(&authority.issuer);
        let mut page = authority.endpoint("authorization_endpoint", server)?;
        let (app, redirect) = self.app(server, &authority)?;
        let source = TokenSource::new(&authority, app, server)?;

        let (state, verifier) = (random_text()?, random_text()?);
        page.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", &source.app.id),
            ("redirect_uri", &redirect),
            ("resource", &authority.resource),
            ("state", &state),
            ("code_challenge", &BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier))),
            ("code_challenge_method", "S256"),
        ]);
        self.add_scopes(&mut page, &authority);
        let asked_at = Instant::now();
        let code = checked_code(self.ask_user(&page)?, &state, &authority)?;
        server.deadline += asked_at.elapsed();

        self.secrets.add([&code, &verifier]);
        let grant = [
            ("grant_type", "authorization_code"),
            ("code", &code),
            ("code_verifier", &verifier),
            ("redirect_uri", &redirect),
        ];
        let tokens = source.redeem(&grant, server, &mut self.secrets);
        Ok((source, tokens.map_err(|it| it.after("its sign-in server gave no token: "))?))
    }

    fn add_scopes(&mut self, page: &mut Url, authority: &Authority) {
        match &self.configured.scope {
            Some(chosen) => self.scopes.extend(chosen.split_whitespace().map(str::to_owned)),
            None => self.scopes.extend(authority.scopes.iter().cloned()),
        }
        // With no scope the authority gives its usual ones, and a lone extra one would end that.
        if self.scopes.is_empty() {
            return;
        }
        if authority.lists("scopes_supported", OFFLINE) {
            self.scopes.insert(OFFLINE.to_owned());
            // OpenID Connect ignores the scope without this.
            page.query_pairs_mut().append_pair("prompt", "consent");
        }
        let scopes: Vec<_> = self.scopes.iter().map(String::as_str).collect();
        page.query_pairs_mut().append_pair("scope", &scopes.join(" "));
    }

    fn ask_user(&self, page: &Url) -> Result<CallbackQuery, Failure> {
        let User { env, stdin, patience, .. } = &self.user;
        if browser::open(page, env) {
            complain(&format!("finish the sign-in in your browser; if none opens, go to {page}"));
        } else {
            complain(&format!("to sign in, open this address in a browser: {page}"));
            complain(
                "if that browser is on another machine, it will end on a page that does not load; \
                 paste that page's address here",
            );
            self.callback.take_pasted(stdin.clone());
        }
        self.callback.wait(*patience).ok_or_else(|| {
            Failure::other(format!(
                "the sign-in was not finished within {} seconds; try again, with a larger \
                 --timeout if you need more time",
                patience.as_secs_f64()
            ))
        })
    }
}

/// The code in the browser's answer, if that answers our request and comes from our authority.
fn checked_code(
    mut fields: CallbackQuery,
    state: &str,
    authority: &Authority,
) -> Result<String, Failure> {
    if fields.get("state").is_none_or(|given| given != state) {
        return Err(Failure::other(
            "the browser came back with the wrong `state`, so it answers some other sign-in; \
             close any older sign-in page and try again",
        ));
    }
    let is_from_authority = match fields.get("iss") {
        Some(issuer) => *issuer == authority.issuer,
        None => !authority.has("authorization_response_iss_parameter_supported"),
    };
    if !is_from_authority {
        return Err(Failure::other(
            "the browser came back with a wrong or missing issuer (`iss`), so the answer may be \
             from another sign-in server and is not used; tell whoever runs the server",
        ));
    }
    if let Some(code) = fields.get("error") {
        let said = http::oauth_error(code, fields.get("error_description").map(String::as_str));
        return Err(Failure::other(Reason::from("the sign-in was refused: ").then(said)));
    }
    Ok(fields.remove("code").unwrap_or_default())
}
