//! An authorization server, and the check of a token. Each refresh token works once.

use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use crate::http::{Request, fields};

/// How to sign users in. The server at `/mcp` is the only resource.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Fields to set in the authority's metadata.
    pub metadata: Value,
    /// The paths of the authorities that the server names. Only "" works, which is the default.
    pub authorities: Option<Vec<String>>,
    /// A registration is refused if its redirect address has this text.
    pub barred_redirect: Option<String>,
    /// Fields to set in the redirect back from the consent page.
    pub consent: Value,
    /// Fields to set in the answer that holds the first token.
    pub first_token: Value,
    /// How many requests the first token is good for. By default, all.
    pub first_token_uses: Option<usize>,
    /// An error with which every refresh is answered.
    pub refresh_error: Option<String>,
    /// Milliseconds that a refresh takes.
    pub refresh_ms: u64,
    /// A scope that is needed, but is named only to a token that lacks it.
    pub hidden_scope: Option<String>,
    /// Where a request with a good token is redirected.
    pub moved_to: Option<String>,
}

pub struct Authority<'a> {
    options: &'a Options,
    origin: String,
    issued: Mutex<Issued>,
}

#[derive(Default)]
struct Issued {
    /// The number of the newest token, which is the only good one.
    count: usize,
    uses: usize,
    scope: String,
}

/// A status, a header and a body.
type Response = (u16, String, Value);

fn token(kind: &str, number: usize) -> String {
    format!("zq7Mk{kind}{number}vx9Rk")
}

impl<'a> Authority<'a> {
    pub fn new(options: &'a Options, origin: String) -> Self {
        Self { options, origin, issued: Mutex::default() }
    }

    /// Answers a request, unless it is for the MCP server and may pass.
    pub fn take(&self, request: &Request) -> Option<Response> {
        let mut issued = self.issued.lock().expect("no thread has panicked");
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        let at = |path: &str| format!("{}{path}", self.origin);
        let body = match path {
            "/about" => {
                let paths = self.options.authorities.clone().unwrap_or(vec![String::new()]);
                let named = Vec::from_iter(paths.iter().map(|path| at(path)));
                json!({"resource": at("/mcp"), "authorization_servers": named})
            }
            "/.well-known/oauth-authorization-server" => merged(
                json!({
                    "issuer": at(""), "authorization_endpoint": at("/consent"),
                    "token_endpoint": at("/token"), "registration_endpoint": at("/register"),
                    "revocation_endpoint": at("/revoke"), "code_challenge_methods_supported": ["S256"],
                }),
                &self.options.metadata,
            ),
            "/register" if self.bars(request) => return Some((403, String::new(), Value::Null)),
            "/register" => json!({"client_id": "registered"}),
            "/revoke" => json!({}),
            "/consent" => return Some(self.consent(&fields(query.as_bytes()), &mut issued)),
            "/token" => return Some(self.issue(request, &mut issued)),
            _ => return self.check(request, &mut issued),
        };
        Some((200, String::new(), body))
    }

    fn bars(&self, registration: &Request) -> bool {
        let redirects = registration.body["redirect_uris"].to_string();
        self.options.barred_redirect.as_ref().is_some_and(|text| redirects.contains(text))
    }

    fn consent(&self, asked: &Value, issued: &mut Issued) -> Response {
        issued.scope = asked["scope"].as_str().unwrap_or_default().to_owned();
        let answer = json!({"code": token("code", 0), "state": asked["state"], "iss": self.origin});
        let answer = merged(answer, &self.options.consent);
        let pairs = answer.as_object().into_iter().flatten();
        let pairs = pairs.filter_map(|(key, value)| Some((key, value.as_str()?)));
        let back =
            Url::parse_with_params(asked["redirect_uri"].as_str().unwrap_or_default(), pairs);
        (302, format!("Location: {}", back.expect("a redirect_uri")), Value::Null)
    }

    fn issue(&self, request: &Request, issued: &mut Issued) -> Response {
        let form = &request.body;
        let error = match form["grant_type"].as_str() {
            Some("refresh_token") => {
                thread::sleep(Duration::from_millis(self.options.refresh_ms));
                let is_spent = form["refresh_token"] != token("refresh", issued.count);
                self.options.refresh_error.as_deref().or(is_spent.then_some("invalid_grant"))
            }
            // What `printf ci:zq7Mksecretvx9Rk | base64` gives.
            Some("client_credentials") => (request.headers["authorization"]
                != "Basic Y2k6enE3TWtzZWNyZXR2eDlSaw==")
                .then_some("invalid_client"),
            _ => (form["code"] != token("code", 0)).then_some("invalid_grant"),
        };
        if let Some(error) = error {
            let echo = format!("{} {form}", request.head);
            return (400, String::new(), json!({"error": error, "error_description": echo}));
        }
        issued.count += 1;
        let answer = json!({
            "access_token": token("access", issued.count), "token_type": "Bearer",
            "refresh_token": token("refresh", issued.count), "expires_in": 3600,
        });
        let changes = if issued.count == 1 { &self.options.first_token } else { &Value::Null };
        (200, String::new(), merged(answer, changes))
    }

    fn check(&self, request: &Request, issued: &mut Issued) -> Option<Response> {
        let refuse = |status, details: &str| {
            let about = format!("resource_metadata=\"{}/about\"", self.origin);
            Some((status, format!("WWW-Authenticate: Bearer {about}, {details}"), Value::Null))
        };
        let good = format!("Bearer {}", token("access", issued.count));
        let is_good = request.headers["authorization"] == good;
        issued.uses += usize::from(is_good);
        let is_worn =
            issued.count == 1 && self.options.first_token_uses.is_some_and(|it| issued.uses > it);
        match (&self.options.hidden_scope, &self.options.moved_to) {
            _ if !is_good || is_worn => refuse(401, "scope=\"read\""),
            (Some(scope), _) if !issued.scope.contains(scope) => {
                refuse(403, &format!("error=\"insufficient_scope\", scope=\"{scope}\""))
            }
            (_, Some(path)) if request.path == "/mcp" => {
                Some((307, format!("Location: {path}"), Value::Null))
            }
            _ => None,
        }
    }
}

fn merged(mut object: Value, changes: &Value) -> Value {
    for (key, value) in changes.as_object().into_iter().flatten() {
        object[key] = value.clone();
    }
    object
}
