//! Streamable HTTP: each message is a POST, and a request is answered by a body or by events.
//!
//! Each response is read by a thread, because a server may hold back its answer until we have
//! replied to a request of its own, which can come by another response.

use std::sync::mpsc::{SyncSender, channel};
use std::thread;
use std::time::{Duration, Instant};

use ureq::http::Method;

use super::endpoint::{EVENT_STREAM, Endpoint, JSON, SESSION_ID};
use super::inbox::Inbox;
use super::reply::Reply;
use super::{Link, Outgoing};
use crate::failure::{Cause, Failure};
use crate::revision::MODERN;

/// Some servers of the revisions before this one stop working once a session is deleted.
const DELETES_FROM: &str = "2025-06-18";
const DELETE_PATIENCE: Duration = Duration::from_secs(2);
/// How long the stream for unasked messages may take to open, before we go on without waiting.
const LISTEN_PATIENCE: Duration = Duration::from_secs(1);
/// The wait before a stream is resumed, when the server names none, and the least that it is.
const USUAL_RETRY: Duration = Duration::from_millis(500);
const LEAST_RETRY: Duration = Duration::from_millis(20);

pub struct StreamableLink {
    caller: Caller,
    inbox: Inbox<Incoming>,
    /// How many requests were sent. Only the last is awaited.
    requests: u64,
}

/// What every HTTP request of one conversation needs.
#[derive(Clone)]
struct Caller {
    endpoint: Endpoint,
    version: Option<&'static str>,
    session_id: Option<String>,
}

enum Incoming {
    SessionId(Option<String>),
    Message(Vec<u8>),
    /// The response to the request of this number is over.
    End(u64, Failure, Bookmark),
}

/// Where and when a stream can be resumed.
#[derive(Default)]
struct Bookmark {
    last_id: Option<String>,
    retry: Option<Duration>,
}

impl Caller {
    fn call(
        &self,
        method: &Method,
        headers: &[(&'static str, &str)],
        body: Option<&str>,
    ) -> Result<Reply, Failure> {
        let mut headers = headers.to_vec();
        headers.extend(self.version.map(|version| ("mcp-protocol-version", version)));
        headers.extend(self.session_id.as_deref().map(|id| (SESSION_ID, id)));
        self.endpoint.request(method, &self.endpoint.url, &headers, body)
    }

    fn post(&self, method: Option<&str>, json: &str) -> Result<Reply, Failure> {
        let accepted = format!("{JSON}, {EVENT_STREAM}");
        let mut headers = vec![("content-type", JSON), ("accept", &accepted)];
        headers.extend(method.map(|method| ("mcp-method", method)));
        self.call(&Method::POST, &headers, Some(json))
    }

    fn get(&self, last_id: Option<&str>) -> Result<Reply, Failure> {
        let mut headers = vec![("accept", EVENT_STREAM)];
        headers.extend(last_id.map(|id| ("last-event-id", id)));
        self.call(&Method::GET, &headers, None)
    }
}

impl StreamableLink {
    pub fn new(endpoint: Endpoint) -> Self {
        let caller = Caller { endpoint, version: None, session_id: None };
        Self { caller, inbox: Inbox::new(), requests: 0 }
    }

    /// The modern era has no sessions, and resumes no stream.
    fn is_modern(&self) -> bool {
        self.caller.version.is_some_and(|version| MODERN.contains(&version))
    }

    /// Takes up a stream that the server closed before it had the answer.
    fn resume(&self, from: Bookmark, until: Instant) -> Result<(), Failure> {
        let wait = from.retry.unwrap_or(USUAL_RETRY).max(LEAST_RETRY);
        if wait >= until.saturating_duration_since(Instant::now()) {
            return Err(Failure::timeout());
        }
        thread::sleep(wait);
        let (caller, number) = (self.caller.clone(), self.requests);
        self.inbox.fill(move |slot| relay(caller.get(from.last_id.as_deref()), number, from, slot))
    }
}

/// Passes on the messages of a response, and then its end.
fn relay(
    reply: Result<Reply, Failure>,
    number: u64,
    mut at: Bookmark,
    slot: &SyncSender<Incoming>,
) {
    let pass_on = |data| slot.send(Incoming::Message(data)).is_ok();
    let end = match reply {
        Err(failure) => {
            at = Bookmark::default();
            failure
        }
        Ok(reply) if reply.is("text/html") => Failure::new(
            Cause::Refused,
            "it answered with a web page; check the path of its address",
        ),
        Ok(reply) if reply.is(EVENT_STREAM) => {
            let mut events = reply.events();
            (events.0.last_id, events.0.retry) = (at.last_id, at.retry);
            let end = events.each_message(pass_on);
            at = Bookmark { last_id: events.0.last_id, retry: events.0.retry };
            end
        }
        Ok(reply) => match reply.bytes().map(pass_on) {
            Ok(_) => Failure::new(Cause::Refused, "its response holds no MCP answer"),
            Err(failure) => failure,
        },
    };
    let _ = slot.send(Incoming::End(number, end, at));
}

impl Link for StreamableLink {
    fn transport(&self) -> &'static str {
        "http"
    }

    fn send(&mut self, message: &Outgoing) -> Result<(), Failure> {
        if !message.awaits_answer {
            return self.caller.post(message.method, &message.json).map(drop);
        }
        self.requests += 1;
        let (caller, number) = (self.caller.clone(), self.requests);
        let (method, json) = (message.method.map(str::to_owned), message.json.clone());
        self.inbox.fill(move |slot| {
            let reply = caller.post(method.as_deref(), &json);
            if let (Ok(reply), Some("initialize")) = (&reply, method.as_deref()) {
                let _ = slot.send(Incoming::SessionId(reply.header(SESSION_ID)));
            }
            relay(reply, number, Bookmark::default(), slot);
        })
    }

    fn receive(&mut self, until: Instant) -> Result<Vec<u8>, Failure> {
        loop {
            match self.inbox.next(until)? {
                Incoming::SessionId(id) => self.caller.session_id = id,
                Incoming::Message(data) => return Ok(data),
                Incoming::End(number, ..) if number != self.requests => {}
                Incoming::End(_, failure, at) => {
                    if failure.cause != Cause::Gone || at.last_id.is_none() || self.is_modern() {
                        return Err(failure);
                    }
                    self.resume(at, until)?;
                }
            }
        }
    }

    fn overhear(&mut self, until: Instant) -> Option<Vec<u8>> {
        loop {
            if let Incoming::Message(data) = self.inbox.next(until).ok()? {
                return Some(data);
            }
        }
    }

    fn listen(&mut self) {
        let caller = self.caller.clone();
        let (opening, opened) = channel::<()>();
        // A server need not offer this stream, so no failure of it matters.
        let _ = self.inbox.fill(move |slot| {
            let reply = caller.get(None);
            drop(opening);
            if let Some(reply) = reply.ok().filter(|reply| reply.is(EVENT_STREAM)) {
                reply.events().each_message(|data| slot.send(Incoming::Message(data)).is_ok());
            }
        });
        let left = self.caller.endpoint.deadline.saturating_duration_since(Instant::now());
        let _ = opened.recv_timeout(LISTEN_PATIENCE.min(left / 4));
    }

    fn speak(&mut self, version: Option<&'static str>) {
        self.caller.version = version;
        if self.is_modern() {
            self.caller.session_id = None;
        }
    }

    fn may_resend(&self, failure: &Failure) -> bool {
        failure.cause == Cause::Gone
    }
}

impl Drop for StreamableLink {
    fn drop(&mut self) {
        let caller = &mut self.caller;
        if caller.session_id.is_some() && caller.version >= Some(DELETES_FROM) {
            caller.endpoint.make_brief(DELETE_PATIENCE);
            // A courtesy, whose outcome changes nothing.
            let _ = caller.call(&Method::DELETE, &[], None);
        }
    }
}
