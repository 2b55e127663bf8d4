//! The `server` record.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::client::unknown_client;
use super::{Counts, Scope, Texts, is_false};

/// How the capture of a server went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// Its whole list was read.
    Measured,
    /// Its whole list was read twice, and differed.
    Dynamic,
    /// Only a part of its list was read.
    Incomplete,
    /// The client does not start it.
    Disabled,
    /// It belongs to a project, and the user has not approved it.
    Unapproved,
    /// It wants credentials that we do not have.
    AuthRequired,
    /// It did not answer in time.
    Timeout,
    /// Anything else.
    Failed,
}

impl Status {
    /// Whether all that the server costs is in the stream. If not, totals are floors.
    pub fn is_known(self) -> bool {
        matches!(self, Self::Measured | Self::Dynamic | Self::Disabled)
    }

    /// Whether something went wrong in asking, so that the reason may quote the server.
    pub fn is_failure(self) -> bool {
        !self.is_known() && self != Self::Unapproved
    }
}

/// What later filters need to know of a server. `mcp-capture` writes more.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename = "server")]
pub struct Server {
    /// The client's id.
    #[serde(default = "unknown_client")]
    pub client: String,
    /// Its name in the client's configuration.
    pub name: String,
    /// How the capture went.
    pub status: Status,
    /// Why, for any status but `measured`. It may quote the server, so anything that will be
    /// published takes [`Server::own_reason`] instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// For a server that failed in some way: `reason` without the quotations.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// Whose configuration it comes from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
    /// The plugin that brings it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plugin: Option<String>,
    /// The file that configures it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Whether its entry tells the client to load all its tools up front.
    #[serde(default, skip_serializing_if = "is_false")]
    pub pinned: bool,
    /// The file of `--stand-in` whose list was counted in place of the server's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stand_in: Option<String>,
    /// What it declares besides tools: `resources`, `prompts` or `skills`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offers: Vec<String>,
    /// The SHA-256 of `text.wire`, in hexadecimal.
    pub sha256: Option<String>,
    /// `wire`: the tools array as JavaScript writes it.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub text: Texts,
    /// From `tok-count`: `tokens.wire.UNIT`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub tokens: Counts,
}

impl Server {
    /// The reason in our own words alone. What a server writes to stderr or in an error may hold
    /// a secret that we did not recognise.
    pub fn own_reason(&self) -> Option<&str> {
        let reason = self.reason.as_deref();
        if self.summary.is_some() || !self.status.is_failure() {
            return self.summary.as_deref().or(reason);
        }
        // A stream that was saved without `summary` has quotations only after one of these.
        reason?.split([':', ';']).next()?.split(" and asks for ").next()?.split(", but ").next()
    }
}
