//! Finds out who issues a server's tokens (RFC 9728), and how to ask for one (RFC 8414).

use serde_json::{Value, json};
use url::Url;

use super::http::{document, secure};
use crate::address::is_within;
use crate::challenge::Challenge;
use crate::failure::{Failure, Reason};
use crate::transport::Endpoint;

const NO_METADATA: &str = "its sign-in server publishes no OAuth metadata; if you know where that \
                           is, give the address as oauth.authServerMetadataUrl in its entry";

/// The authorization server of one MCP server.
pub struct Authority {
    /// The MCP server's name for itself, to be sent back exactly as it is spelt.
    pub resource: String,
    /// The scopes that the MCP server asks for.
    pub scopes: Vec<String>,
    pub issuer: String,
    metadata: Value,
}

/// What the user or the server's entry says about finding the authority.
#[derive(Default)]
pub struct Route {
    /// Where its metadata is, in place of what the server names.
    pub metadata_url: Option<String>,
    /// Whether metadata may name another issuer than the one that publishes it.
    pub any_issuer: bool,
}

/// Whether an authority offers what the caller needs.
type Suits<'a> = &'a dyn Fn(&Authority) -> bool;

impl Authority {
    /// `None` if the server has neither refused us nor published any sign of OAuth. Of several, it
    /// is the first that `suits`, or else the first that could be read.
    pub fn find(
        server: &Endpoint,
        refusal: Option<&Challenge>,
        route: &Route,
        suits: Suits,
    ) -> Result<Option<Self>, Failure> {
        secure(server.url.as_str(), server, "its `url`")?;
        let described = resource_metadata(server, refusal);
        let described = match &route.metadata_url {
            Some(_) => described.unwrap_or_default(),
            None => described?,
        };
        let resource = resource_name(described.as_ref(), server)?;
        let mut authority = match (&route.metadata_url, &described, refusal) {
            (Some(address), ..) => Self::new(&resource, metadata_at(address, server, route)?),
            (None, Some(described), _) => {
                Self::named_in(described, &resource, server, route, suits)?
            }
            (None, None, Some(_)) => Self::at_origin(&resource, server, route)?,
            (None, None, None) => return Ok(None),
        };
        authority.scopes = match refusal.and_then(|challenge| challenge.scope.as_ref()) {
            Some(scope) => scope.split_whitespace().map(str::to_owned).collect(),
            None => {
                let listed = described.iter().flat_map(|it| strings(&it["scopes_supported"]));
                listed.map(str::to_owned).collect()
            }
        };
        Ok(Some(authority))
    }

    fn named_in(
        described: &Value,
        resource: &str,
        server: &Endpoint,
        route: &Route,
        suits: Suits,
    ) -> Result<Self, Failure> {
        let mut tried = Vec::new();
        for issuer in strings(&described["authorization_servers"]) {
            let found = issuer_metadata(server, issuer, route)
                .and_then(|metadata| metadata.ok_or_else(|| Failure::other(NO_METADATA)));
            match found.map(|metadata| Self::new(resource, metadata)) {
                Ok(authority) if suits(&authority) => return Ok(authority),
                other => tried.push(other),
            }
        }
        let best = tried.into_iter().min_by_key(Result::is_err);
        best.unwrap_or_else(|| Err(Failure::other("its OAuth metadata names no sign-in server")))
    }

    /// Under revision 2025-03-26 a server is its own authority, and need publish nothing.
    fn at_origin(resource: &str, server: &Endpoint, route: &Route) -> Result<Self, Failure> {
        let origin = server.url.origin().ascii_serialization();
        let metadata = issuer_metadata(server, &origin, route)?.unwrap_or_else(|| {
            json!({
                "issuer": origin,
                "authorization_endpoint": format!("{origin}/authorize"),
                "token_endpoint": format!("{origin}/token"),
                "registration_endpoint": format!("{origin}/register"),
                "code_challenge_methods_supported": ["S256"],
            })
        });
        Ok(Self::new(resource, metadata))
    }

    fn new(resource: &str, metadata: Value) -> Self {
        let issuer = metadata["issuer"].as_str().unwrap_or_default().to_owned();
        Self { resource: resource.to_owned(), scopes: Vec::new(), issuer, metadata }
    }

    /// One of its addresses, such as `token_endpoint`.
    pub fn endpoint(&self, key: &str, server: &Endpoint) -> Result<Url, Failure> {
        let address = self.metadata[key].as_str();
        let address =
            address.ok_or_else(|| Failure::other(format!("its sign-in server has no {key}")))?;
        secure(address, server, &format!("the {key} of its sign-in server"))
    }

    /// Whether its metadata has this value in the list at `key`.
    pub fn lists(&self, key: &str, value: &str) -> bool {
        strings(&self.metadata[key]).any(|listed| listed == value)
    }

    /// Whether its metadata has `key`, with any value but false.
    pub fn has(&self, key: &str) -> bool {
        !matches!(self.metadata[key], Value::Null | Value::Bool(false))
    }
}

fn resource_metadata(
    server: &Endpoint,
    refusal: Option<&Challenge>,
) -> Result<Option<Value>, Failure> {
    let named = refusal.and_then(|challenge| challenge.resource_metadata.as_deref());
    let named = named.map(|it| secure(it, server, "the address of its OAuth metadata"));
    let path = server.url.path().trim_end_matches('/');
    let usual = [path, ""].map(|path| {
        with_path(&server.url, &format!("/.well-known/oauth-protected-resource{path}"))
    });
    first_document(server, named.transpose()?.into_iter().chain(usual).collect(), "resource")
}

/// The name under which tokens for the server are asked for.
fn resource_name(described: Option<&Value>, server: &Endpoint) -> Result<String, Failure> {
    match described.and_then(|it| it["resource"].as_str()) {
        None => Ok(server.url.origin().ascii_serialization() + server.url.path()),
        Some(name) if Url::parse(name).is_ok_and(|it| is_within(&server.url, &it)) => {
            Ok(name.into())
        }
        Some(_) => Err(Failure::other(
            "its OAuth metadata describes a server at another address, so a token would not be \
             for this one; check its `url`",
        )),
    }
}

fn metadata_at(address: &str, server: &Endpoint, route: &Route) -> Result<Value, Failure> {
    let url = secure(address, server, "its authServerMetadataUrl")?;
    let metadata = first_document(server, vec![url.clone()], "issuer")?;
    let metadata = metadata
        .ok_or_else(|| Failure::other("its authServerMetadataUrl has no OAuth metadata"))?;
    let is_there = |claimed: &str| Url::parse(claimed).is_ok_and(|it| it.origin() == url.origin());
    with_issuer_checked(metadata, route, is_there)
}

fn issuer_metadata(
    server: &Endpoint,
    issuer: &str,
    route: &Route,
) -> Result<Option<Value>, Failure> {
    let url = secure(issuer, server, "its sign-in server")?;
    let path = url.path().trim_end_matches('/');
    let places = [
        format!("/.well-known/oauth-authorization-server{path}"),
        format!("/.well-known/openid-configuration{path}"),
        format!("{path}/.well-known/openid-configuration"),
    ];
    let places = places.iter().map(|path| with_path(&url, path)).collect();
    let Some(metadata) = first_document(server, places, "issuer")? else { return Ok(None) };
    // Libraries add a slash to an address that has no path.
    let is_same = |claimed: &str| claimed.trim_end_matches('/') == issuer.trim_end_matches('/');
    with_issuer_checked(metadata, route, is_same).map(Some)
}

fn with_issuer_checked(
    metadata: Value,
    route: &Route,
    is_expected: impl Fn(&str) -> bool,
) -> Result<Value, Failure> {
    let claimed = metadata["issuer"].as_str().unwrap_or_default();
    if route.any_issuer || is_expected(claimed) {
        return Ok(metadata);
    }
    let reason = Reason::from("the metadata of its sign-in server names another issuer")
        .quoting(": ", claimed)
        .then(
            "; one sign-in server may be posing as another. If you know that this issuer belongs \
             to the server's provider, sign in with --login and --waive issuer",
        );
    Err(Failure::other(reason))
}

/// The first of these documents that has `key`. A place that fails matters only if none has it.
fn first_document(
    server: &Endpoint,
    mut places: Vec<Url>,
    key: &str,
) -> Result<Option<Value>, Failure> {
    places.dedup();
    let mut outcome = Ok(None);
    for url in places {
        match document(server, &url) {
            Ok(Some(found)) if found[key].is_string() => return Ok(Some(found)),
            Ok(_) => {}
            Err(failure) => {
                outcome = outcome.and(Err(failure.after("its OAuth metadata cannot be read: ")));
            }
        }
    }
    outcome
}

fn with_path(url: &Url, path: &str) -> Url {
    let mut url = url.clone();
    url.set_path(path);
    url.set_query(None);
    url
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}
