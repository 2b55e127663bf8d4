//! HTTP+SSE: one stream carries all that the server says, and names the address for our POSTs.

use std::time::Instant;

use ureq::http::Method;
use url::Url;

use super::endpoint::{EVENT_STREAM, Endpoint, JSON};
use super::inbox::Inbox;
use super::{Link, Outgoing};
use crate::failure::Failure;

pub struct EventLink {
    endpoint: Endpoint,
    inbox: Inbox<Result<Vec<u8>, Failure>>,
    post_to: Url,
}

impl EventLink {
    pub fn open(endpoint: Endpoint) -> Result<Self, Failure> {
        let reply =
            endpoint.request(&Method::GET, &endpoint.url, &[("accept", EVENT_STREAM)], None)?;
        if !reply.is(EVENT_STREAM) {
            return Err(Failure::other("its response is not an event stream"));
        }
        let base = reply.url.clone();
        let mut events = reply.events();
        let given = events.next("endpoint")?;
        let post_to = endpoint.resolve(&base, &String::from_utf8_lossy(&given), "sends us to")?;
        let inbox = Inbox::new();
        inbox.fill(move |slot| {
            let end = events.each_message(|data| slot.send(Ok(data)).is_ok());
            // Every later wait hears of the end too.
            while slot.send(Err(end.clone())).is_ok() {}
        })?;
        Ok(Self { endpoint, inbox, post_to })
    }
}

impl Link for EventLink {
    fn transport(&self) -> &'static str {
        "sse"
    }

    fn send(&mut self, message: &Outgoing) -> Result<(), Failure> {
        let headers = [("content-type", JSON)];
        self.endpoint.request(&Method::POST, &self.post_to, &headers, Some(&message.json)).map(drop)
    }

    fn receive(&mut self, until: Instant) -> Result<Vec<u8>, Failure> {
        self.inbox.next(until)?
    }
}
