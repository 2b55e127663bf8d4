//! How a client's real requests are obtained and cut into items.
//!
//! A saved file, a client's [`Transcripts`] and a [`probe`] each give a [`SentRequest`], which
//! [`itemise`] cuts into items by the rules of the client that sent it.
//! Whatever no rule recognises stays behind in the request's messages: that is the conversation.

pub mod cut;
pub mod probe;

pub use cut::{Itemised, OwnParts, Piece, Weight, itemise, weight};
use tare_request::{Request, SentRequest};

use crate::Client;
use crate::transcript::Transcripts;

/// How one client's requests are recognised, cut and obtained. It is a field of the client's table.
pub struct RequestRules {
    /// Texts of which any, at the start of a line of the system prompt, shows that it sent it.
    pub marks: &'static [&'static str],
    /// Fills in what a request says of its sender, such as the release.
    pub describe: fn(&mut SentRequest),
    /// How it names a server's tools.
    pub tool_names: cut::ToolNames,
    /// Whether the user's account brings the server of this name.
    pub is_of_account: fn(&str) -> bool,
    /// How its prompt is cut into items.
    pub layout: cut::Layout,
    /// How to make it send a request to us.
    pub probe: Option<probe::Probe>,
    /// How its past sessions are read.
    pub transcripts: Option<Transcripts>,
}

impl RequestRules {
    /// What a client has unless it states otherwise.
    pub const USUAL: Self = Self {
        marks: &[],
        describe: |_| {},
        tool_names: cut::ToolNames::USUAL,
        is_of_account: |_| false,
        layout: cut::Layout::Code(|_, _| {}),
        probe: None,
        transcripts: None,
    };
}

impl Client {
    /// Whether the request's system prompt has words that only this client writes.
    pub fn has_marked(&self, request: &Request) -> bool {
        let lines = || request.system.iter().flat_map(|text| text.lines());
        let is_marked = |mark: &&str| lines().any(|line| line.starts_with(mark));
        self.requests.is_some_and(|it| it.marks.iter().any(is_marked))
    }

    /// Fills in what a request of this client says of its sender, such as the release.
    pub fn describe(&self, recorded: &mut SentRequest) {
        self.requests.into_iter().for_each(|requests| (requests.describe)(recorded));
    }
}
