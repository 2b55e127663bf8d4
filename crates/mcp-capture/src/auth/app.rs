//! The OAuth client that we appear as. It is called an app here, since "client" is taken.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::{Url, form_urlencoded};

use super::discovery::Authority;
use super::{Handled, assertion, http};
use crate::failure::Failure;
use crate::transport::{Endpoint, JSON};

const METHODS: &str = "token_endpoint_auth_methods_supported";
const IN_HEADER: &str = "client_secret_basic";
const IN_BODY: &str = "client_secret_post";
const NO_SECRET: &str = "none";
const SIGNED: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
const REGISTER_BY_HAND: &str = "; register an OAuth app with the server's provider, and give its \
                                id in TARE_OAUTH_CLIENT_ID (see mcp-capture-remote(7))";
const NOT_APPROVED: &str = "; its provider may take only clients that it has approved. Count a \
                            saved list of its tools with --stand-in SERVER=FILE or, if the \
                            provider lets you register an app, give its id in TARE_OAUTH_CLIENT_ID";

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct App {
    pub id: String,
    pub secret: Option<String>,
    /// Whether the secret is sent in a request's body, and not in its `Authorization` header.
    pub secret_in_body: bool,
    /// A private key in PEM, which is used in place of a secret and is never stored.
    #[serde(skip)]
    pub key: Option<String>,
}

impl App {
    /// The same app, proving itself in the way that `authority` takes.
    pub fn suited_to(self, authority: &Authority) -> Self {
        let secret_in_body =
            authority.lists(METHODS, IN_BODY) && !authority.lists(METHODS, IN_HEADER);
        Self { secret_in_body, ..self }
    }

    /// Registers a new app (RFC 7591).
    pub fn register(
        server: &Endpoint,
        authority: &Authority,
        redirect: &str,
        scope: &str,
    ) -> Result<Self, Failure> {
        let by_hand = |failure: Failure| failure.map(|reason| reason.then(REGISTER_BY_HAND));
        if !authority.has("registration_endpoint") {
            return Err(by_hand(Failure::other("its sign-in server does not register new apps")));
        }
        let mut methods = [NO_SECRET, IN_HEADER, IN_BODY].into_iter();
        let method = methods.find(|it| authority.lists(METHODS, it)).unwrap_or(NO_SECRET);
        let mut grants = vec!["authorization_code"];
        let listed = "grant_types_supported";
        if !authority.has(listed) || authority.lists(listed, "refresh_token") {
            grants.push("refresh_token");
        }
        let mut request = json!({
            "client_name": "context-tare",
            "application_type": "native",
            "redirect_uris": [redirect],
            "grant_types": grants,
            "response_types": ["code"],
            "token_endpoint_auth_method": method,
        });
        if !scope.is_empty() {
            request["scope"] = scope.into();
        }
        let url = authority.endpoint("registration_endpoint", server)?;
        let answer = http::post(server, &url, &[("content-type", JSON)], &request.to_string())
            .map_err(|failure| {
                let failure = failure.after("we could not register for a sign-in: ");
                match failure.challenge() {
                    Some(_) => failure.map(|reason| reason.then(NOT_APPROVED)),
                    None => by_hand(failure),
                }
            })?;
        let text = |key: &str| answer[key].as_str().filter(|it| !it.is_empty()).map(str::to_owned);
        let id = text("client_id");
        let id =
            id.ok_or_else(|| by_hand(Failure::other("its sign-in server gave no client id")))?;
        let app = Self { id, secret: text("client_secret"), ..Self::default() };
        Ok(match text("token_endpoint_auth_method").as_deref() {
            Some(IN_HEADER) => app,
            // Some servers give a secret to an app that needs none, and then expect it there.
            Some(IN_BODY | NO_SECRET) => Self { secret_in_body: true, ..app },
            _ if method == NO_SECRET && authority.has(METHODS) => {
                Self { secret_in_body: true, ..app }
            }
            _ => app.suited_to(authority),
        })
    }

    /// Posts a form in this app's name.
    pub fn post(
        &self,
        server: &Endpoint,
        url: &Url,
        issuer: &str,
        fields: &[(&str, &str)],
        handled: &mut Handled,
    ) -> Result<Value, Failure> {
        handled.add(&self.secret);
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.extend_pairs(fields);
        let mut basic = None;
        match (&self.key, &self.secret) {
            (Some(key), _) => {
                let signed = assertion::sign(key, &self.id, issuer)?;
                form.extend_pairs([
                    ("client_assertion_type", SIGNED),
                    ("client_assertion", &signed),
                ]);
                handled.add([&signed]);
            }
            (None, Some(secret)) if self.secret_in_body => {
                form.append_pair("client_secret", secret);
            }
            (None, Some(secret)) => {
                let encoded = |text: &str| {
                    String::from_iter(form_urlencoded::byte_serialize(text.as_bytes()))
                };
                let pair = format!("{}:{}", encoded(&self.id), encoded(secret));
                basic = Some(format!("Basic {}", BASE64_STANDARD.encode(pair)));
            }
            (None, None) => {}
        }
        if basic.is_none() {
            form.append_pair("client_id", &self.id);
        }
        let mut headers = vec![("content-type", "application/x-www-form-urlencoded")];
        headers.extend(basic.as_deref().map(|value| ("authorization", value)));
        http::post(server, url, &headers, &form.finish())
    }
}
