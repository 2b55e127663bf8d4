//! Stands in for a model's API on loopback. It keeps no header, so no key reaches us further.

use std::io::Read;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;
use std::time::Duration;

use anyhow::{Context, anyhow};
use tare_request::{LARGEST_BODY, Request, parse};
use tiny_http::{Header, Method, Response, Server};

use super::answer;

pub struct Listener {
    pub url: String,
    server: Arc<Server>,
    arrivals: Receiver<Arrival>,
}

/// A request to a model, or why its body cannot be read. It is refused when this is dropped.
pub struct Arrival {
    pub request: Result<Request, &'static str>,
    reply: SyncSender<()>,
}

impl Arrival {
    /// Answers with "ok", so that the sender goes on to its next request.
    pub fn answer(self) {
        // The listener only goes away when nobody waits any more.
        let _ = self.reply.send(());
    }
}

impl Listener {
    pub fn open() -> anyhow::Result<Self> {
        let server = Server::http("127.0.0.1:0").map_err(|error| anyhow!(error));
        let server = Arc::new(server.context("cannot listen on 127.0.0.1")?);
        let (url, serving) = (format!("http://{}", server.server_addr()), Arc::clone(&server));
        let (arrived, arrivals) = sync_channel(1);
        // On a thread, so that a sender that stalls cannot hold us past the deadline.
        thread::Builder::new().spawn(move || {
            for mut incoming in serving.incoming_requests() {
                let (status, kind, body) = reply_to(&mut incoming, &arrived);
                let mut response = Response::from_data(body).with_status_code(status);
                Header::from_bytes("content-type", kind)
                    .into_iter()
                    .for_each(|it| response.add_header(it));
                // The sender may have gone, which its process shows.
                let _ = incoming.respond(response);
            }
        })?;
        Ok(Self { url, server, arrivals })
    }

    pub fn next(&self, patience: Duration) -> Option<Arrival> {
        self.arrivals.recv_timeout(patience).ok()
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

/// The status, the content type and the body of the reply.
fn reply_to(
    incoming: &mut tiny_http::Request,
    arrived: &SyncSender<Arrival>,
) -> (u16, &'static str, String) {
    let Some(read) = read(incoming).transpose() else {
        // The first status makes a client give up WebSockets at once.
        let status = if header(incoming, "upgrade").is_some() { 426 } else { 404 };
        return (status, answer::JSON, "{}".to_owned());
    };
    let ok = read.as_ref().ok().map(|(request, streams)| answer::ok(request, *streams));
    let (reply, replied) = sync_channel(1);
    let is_taken =
        arrived.send(Arrival { request: read.map(|(request, _)| request), reply }).is_ok();
    match ok.filter(|_| is_taken && replied.recv().is_ok()) {
        Some((kind, body)) => (200, kind, body),
        None => (400, answer::JSON, answer::REFUSAL.to_owned()),
    }
}

fn header<'r>(incoming: &'r tiny_http::Request, name: &'static str) -> Option<&'r str> {
    incoming.headers().iter().find(|it| it.field.equiv(name)).map(|it| it.value.as_str())
}

/// The request to a model, if it is one, and whether it asks for its answer as a stream of events.
fn read(incoming: &mut tiny_http::Request) -> Result<Option<(Request, bool)>, &'static str> {
    if *incoming.method() != Method::Post {
        return Ok(None);
    }
    if header(incoming, "content-encoding").is_some_and(|encoding| encoding != "identity") {
        return Err("it sent a compressed body; turn its compression of requests off");
    }
    let mut body = Vec::new();
    let limit = LARGEST_BODY as u64 + 1;
    incoming
        .as_reader()
        .take(limit)
        .read_to_end(&mut body)
        .map_err(|_| "its body was cut short")?;
    let body = parse(&String::from_utf8_lossy(&body))
        .map_err(|_| "its body is not JSON, or is over a limit")?;
    let streams = body["stream"] == true || incoming.url().contains(":streamGenerateContent");
    Ok(Request::read_wrapped(&body, incoming.url()).map(|request| (request, streams)))
}
