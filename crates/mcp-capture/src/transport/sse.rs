//! HTTP+SSE: one stream carries all that the server says, and names the address for our POSTs.

use ureq::http::Method;
use url::Url;

use super::http::{Client, EVENT_STREAM, JSON};
use super::reply::EventStream;
use super::{Link, Outgoing};
use crate::failure::Failure;

pub struct EventLink {
    client: Client,
    events: EventStream,
    endpoint: Url,
}

impl EventLink {
    pub fn open(client: Client) -> Result<Self, Failure> {
        let reply = client.request(&Method::GET, &client.url, &[("accept", EVENT_STREAM)], None)?;
        if !reply.is(EVENT_STREAM) {
            return Err(Failure::other("its response is not an event stream"));
        }
        let base = reply.url.clone();
        let mut events = reply.events();
        let given = events.next("endpoint")?;
        let endpoint = client.resolve(&base, &String::from_utf8_lossy(&given), "sends us to")?;
        Ok(Self { client, events, endpoint })
    }
}

impl Link for EventLink {
    fn transport(&self) -> &'static str {
        "sse"
    }

    fn send(&mut self, message: &Outgoing) -> Result<(), Failure> {
        let headers = [("content-type", JSON)];
        self.client.request(&Method::POST, &self.endpoint, &headers, Some(&message.json)).map(drop)
    }

    fn receive(&mut self) -> Result<Vec<u8>, Failure> {
        self.events.next("message")
    }
}
