//! The three ways to carry messages: stdio, Streamable HTTP and HTTP+SSE.
//!
//! Each is a `Link`. The two over HTTP make their requests through an `Endpoint`, which takes its
//! route from `proxy` and its certificates from `tls`.

mod endpoint;
mod events;
pub mod headers;
mod inbox;
mod proxy;
mod reply;
mod sse;
mod stdio;
mod streamable;
mod tls;

use std::time::Instant;

use crate::failure::Failure;

pub use endpoint::{Bearer, Endpoint, JSON};
pub use reply::Reply;
pub use sse::EventLink;
pub use stdio::StdioLink;
pub use streamable::StreamableLink;

/// A message to a server.
pub struct Outgoing<'a> {
    pub json: String,
    /// Absent from an answer.
    pub method: Option<&'a str>,
    pub awaits_answer: bool,
}

/// A connection to one server. Dropping it ends the conversation.
pub trait Link {
    /// Its name in the `server` record.
    fn transport(&self) -> &'static str;

    fn send(&mut self, message: &Outgoing) -> Result<(), Failure>;

    /// The next line, body or event. It need not be JSON, or even UTF-8.
    fn receive(&mut self, until: Instant) -> Result<Vec<u8>, Failure>;

    /// The same while no answer is awaited, so that silence or an end is no failure.
    fn overhear(&mut self, until: Instant) -> Option<Vec<u8>> {
        self.receive(until).ok()
    }

    /// Opens the way for messages that the server sends unasked, if they need one of their own.
    fn listen(&mut self) {}

    /// Says which protocol revision the messages from now on are in, if one is agreed.
    fn speak(&mut self, _version: Option<&'static str>) {}

    /// Whether a request that failed in this way could succeed if it were sent again.
    fn may_resend(&self, _failure: &Failure) -> bool {
        false
    }
}
