//! How a client asks a server for its tools. Servers vary their lists by all of this.

use serde_json::Value;

/// What a client says of itself, and how it reads a list. Clients with equal handshakes are
/// served alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Handshake {
    /// Its `clientInfo.name`, in which `{server}` stands for the server's name.
    pub name: &'static str,
    /// Its `clientInfo.title`.
    pub title: Option<&'static str>,
    /// Its `clientInfo.version`.
    pub version: StatedVersion,
    /// Whether it tries `server/discover` before `initialize`.
    pub discovers_first: bool,
    /// The revision that it offers in `initialize`.
    pub revision: &'static str,
    /// What it declares, as JSON.
    pub capabilities: &'static str,
    /// How it reads a list of several pages.
    pub paging: Paging,
    /// Whether it asks for tools even if the server declares none.
    pub lists_undeclared: bool,
}

/// The version that a client gives to servers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum StatedVersion {
    /// That of its release. This one is the release on record, for when none is found.
    OfRelease(&'static str),
    /// The same in every release.
    Fixed(&'static str),
}

/// What a client does with a `nextCursor`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Paging {
    /// It reads only the first page.
    FirstPage,
    /// It stops at an empty cursor or at one that it has seen, and keeps what it has.
    UntilInDoubt,
    /// It follows every cursor, an empty one too, and gives up the server if one repeats.
    AllOrNothing,
    /// It follows every cursor. What it does if one repeats is not on record.
    All,
}

impl Handshake {
    /// Our own, which declares nothing.
    pub const NO_RECORD: Self = Self {
        name: "mcp-capture",
        title: None,
        version: StatedVersion::Fixed(env!("CARGO_PKG_VERSION")),
        discovers_first: false,
        revision: "2025-11-25",
        capabilities: "{}",
        paging: Paging::All,
        lists_undeclared: true,
    };

    /// What it declares.
    pub fn capabilities(&self) -> Value {
        serde_json::from_str(self.capabilities).expect("a client's table holds valid JSON")
    }
}
