//! How a client reaches remote servers from inside a company's network.

use crate::Context;

/// A variable's name, for messages, and its value.
pub type Variable = (&'static str, String);

/// In the order in which Claude Code looks, and then the one that other programs add.
const PROXY_VARIABLES: [&str; 6] =
    ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"];

/// The proxy and the certificates. A proxy's address may hold a password.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Network {
    /// The address of the proxy.
    pub proxy: Option<Variable>,
    /// The hosts that are reached without it.
    pub no_proxy: String,
    /// A file of authorities, in place of the system's.
    pub authorities_file: Option<Variable>,
    /// Folders of authorities, likewise.
    pub authorities_folders: Option<Variable>,
    /// A file of further authorities.
    pub extra_authorities: Option<Variable>,
    /// The file of a certificate to show to servers that ask for one.
    pub client_certificate: Option<Variable>,
    /// The file of its key.
    pub client_key: Option<Variable>,
}

impl Network {
    /// What `--set` and the shell say.
    pub fn of_shell(cx: &Context) -> Self {
        Self::read(|name| cx.variable(name).map(str::to_owned))
    }

    /// From the usual variables for proxies and certificates.
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Self {
        let get = |name: &'static str| {
            Some((name, variable(name)?.trim().to_owned())).filter(|(_, value)| !value.is_empty())
        };
        Self {
            proxy: PROXY_VARIABLES.into_iter().find_map(get),
            no_proxy: get("no_proxy").or(get("NO_PROXY")).map(|it| it.1).unwrap_or_default(),
            authorities_file: get("SSL_CERT_FILE"),
            authorities_folders: get("SSL_CERT_DIR"),
            extra_authorities: get("NODE_EXTRA_CA_CERTS"),
            client_certificate: get("CLAUDE_CODE_CLIENT_CERT"),
            client_key: get("CLAUDE_CODE_CLIENT_KEY"),
        }
    }
}

/// The host name of a URL, which is all of it that may be shown.
pub fn host_of(url: &str) -> Option<String> {
    Some(url::Url::parse(url.trim()).ok()?.host_str()?.to_owned())
}
