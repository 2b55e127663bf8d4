//! The OAuth client that a server's entry names.

use serde_json::Value;

use crate::files::values::string_or_strings;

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

impl OauthApp {
    /// Reads an entry's `oauth` object, in any client's spelling. A value that `expand` cannot
    /// fill in is left out, since only a sign-in needs it.
    pub fn read(oauth: &Value, mut expand: impl FnMut(&str) -> Option<String>) -> Self {
        let mut first = |keys: &[&str]| {
            let value = keys.iter().find_map(|key| oauth.get(key))?;
            expand(&string_or_strings(value).collect::<Vec<_>>().join(" "))
                .filter(|text| !text.is_empty())
        };
        let port = oauth["callbackPort"].as_u64();
        Self {
            id: first(&["clientId", "client_id", "CLIENT_ID"]),
            secret: first(&["clientSecret", "client_secret", "CLIENT_SECRET"]),
            scope: first(&["scopes", "scope"]),
            redirect: first(&["redirectUri"])
                .or(port.map(|port| format!("http://localhost:{port}/callback"))),
            metadata_url: first(&["authServerMetadataUrl"]),
        }
    }
}
