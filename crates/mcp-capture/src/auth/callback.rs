//! The address on this machine to which the browser comes back with the user's consent.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::Duration;

use tare_stream::Stdin;
use url::{Host, Url};

use crate::address::is_loopback;
use crate::failure::Failure;

/// The most that is read of one request, in bytes, and how long it may take.
const REQUEST_BYTES: u64 = 64 << 10;
const REQUEST_PATIENCE: Duration = Duration::from_secs(10);
const PAGE: &str = "You can close this page. The terminal says whether the sign-in worked.\n";

/// The query with which the browser came back.
pub type CallbackQuery = HashMap<String, String>;

pub struct Callback {
    /// The `redirect_uri`, spelt as it was configured.
    pub address: String,
    url: Url,
    arrived: Sender<CallbackQuery>,
    arrivals: Receiver<CallbackQuery>,
}

impl Callback {
    /// Listens at the address that is registered for the app, or else on any free port.
    pub fn listen(registered: Option<&str>) -> Result<Self, Failure> {
        let url = Url::parse(registered.unwrap_or("http://127.0.0.1:0/callback")).ok();
        let mut url =
            url.filter(|url| url.scheme() == "http" && is_loopback(url)).ok_or_else(|| {
                Failure::other(
                    "its app's redirect address is not on this machine; register one such as \
                 http://localhost:8976/callback, and give it in TARE_OAUTH_REDIRECT",
                )
            })?;
        let (first, second): (IpAddr, _) = match url.host() {
            Some(Host::Ipv4(address)) => (address.into(), None),
            Some(Host::Ipv6(address)) => (address.into(), None),
            // A browser may take `localhost` for either.
            _ => (Ipv4Addr::LOCALHOST.into(), Some(Ipv6Addr::LOCALHOST)),
        };
        let wanted = url.port().unwrap_or(80);
        let bound =
            TcpListener::bind((first, wanted)).and_then(|it| Ok((it.local_addr()?.port(), it)));
        let (port, listener) = bound.map_err(|error| {
            Failure::other(format!("cannot wait for the browser on port {wanted}: {error}"))
        })?;
        let _ = url.set_port(Some(port));
        let (arrived, arrivals) = channel();
        let second = second.and_then(|address| TcpListener::bind((address, port)).ok());
        for listener in [listener].into_iter().chain(second) {
            let (url, arrived) = (url.clone(), arrived.clone());
            thread::spawn(move || accept(&listener, &url, &arrived));
        }
        let address = registered.filter(|_| port == wanted).unwrap_or(url.as_str()).to_owned();
        Ok(Self { address, url, arrived, arrivals })
    }

    /// The same place under the name `localhost`. Some firewalls refuse any request that
    /// mentions 127.0.0.1.
    pub fn address_by_name(&self) -> String {
        self.address.replacen("127.0.0.1", "localhost", 1)
    }

    /// Also takes the address when it is pasted, for a browser on another machine.
    pub fn take_pasted(&self, stdin: Stdin) {
        let (url, arrived) = (self.url.clone(), self.arrived.clone());
        thread::spawn(move || {
            let lines = BufReader::new(stdin.take(REQUEST_BYTES)).lines().map_while(Result::ok);
            lines
                .filter_map(|line| fields_of(line.trim(), &url))
                .try_for_each(|it| arrived.send(it))
        });
    }

    /// `None` if the browser does not come back in time.
    pub fn wait(&self, patience: Duration) -> Option<CallbackQuery> {
        self.arrivals.recv_timeout(patience).ok()
    }
}

fn accept(listener: &TcpListener, url: &Url, arrived: &Sender<CallbackQuery>) {
    for stream in listener.incoming().flatten() {
        // Browsers open connections that they never use, so none may hold up the next.
        let (url, arrived) = (url.clone(), arrived.clone());
        let _ = thread::Builder::new().spawn(move || arrived.send(answer(&stream, &url)?).ok());
    }
}

fn answer(mut stream: &TcpStream, url: &Url) -> Option<CallbackQuery> {
    stream.set_read_timeout(Some(REQUEST_PATIENCE)).ok()?;
    let lines = BufReader::new(stream.take(REQUEST_BYTES)).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let target = head.first()?.strip_prefix("GET ").and_then(|rest| rest.split(' ').next());
    let fields = target.and_then(|target| fields_of(target, url));
    let (status, page) = if fields.is_some() { ("200 OK", PAGE) } else { ("404 Not Found", "") };
    let response = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {}\r\n\
         Cache-Control: no-store\r\nConnection: close\r\n\r\n{page}",
        page.len()
    );
    let _ = stream.write_all(response.as_bytes());
    fields
}

/// The query of an address, if it is an answer to a sign-in.
fn fields_of(target: &str, callback: &Url) -> Option<CallbackQuery> {
    let url = callback.join(target).ok().filter(|url| url.path() == callback.path())?;
    let fields: CallbackQuery = url.query_pairs().into_owned().collect();
    (fields.contains_key("code") || fields.contains_key("error")).then_some(fields)
}
