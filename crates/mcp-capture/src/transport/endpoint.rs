//! HTTP requests to one origin, under one deadline.

use std::io::ErrorKind;
use std::thread;
use std::time::{Duration, Instant};

use tare_setup::Network;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Response, header};
use ureq::{Agent, Body, ProxyProtocol, Timeout};
use url::Url;

use super::reply::Reply;
use super::{proxy, tls};
use crate::address::{destination, is_within};
use crate::failure::{Cause, Failure, Reason};
use crate::limits;

pub const SESSION_ID: &str = "mcp-session-id";
pub const JSON: &str = "application/json";
pub const EVENT_STREAM: &str = "text/event-stream";

/// The wait before the first retry. Each later one is twice as long.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// The least and the most time that one attempt to connect is given.
const CONNECT_PATIENCE: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(10));

/// An OAuth access token, and the address that it was issued for.
#[derive(Clone, PartialEq, Eq)]
pub struct Bearer {
    pub token: String,
    pub resource: Url,
}

#[derive(Clone)]
pub struct Endpoint {
    agent: Agent,
    network: Network,
    /// The server's address, without credentials.
    pub url: Url,
    headers: HeaderMap,
    bearer: Option<Bearer>,
    pub deadline: Instant,
    retries: u32,
}

impl Endpoint {
    pub fn new(
        url: &Url,
        headers: HeaderMap,
        network: &Network,
        deadline: Instant,
    ) -> Result<Self, Failure> {
        let proxy = proxy::for_address(url, network)?;
        let needs_tls = url.scheme() == "https"
            || proxy.as_ref().is_some_and(|proxy| proxy.protocol() == ProxyProtocol::Https);
        let share = deadline.saturating_duration_since(Instant::now()) / (limits::RETRIES + 1);
        let mut config = Agent::config_builder()
            .proxy(proxy)
            .http_status_as_error(false)
            .max_redirects(0)
            // A connection that the server has closed meanwhile would look like a failure.
            .max_idle_connections(0)
            .timeout_connect(Some(share.clamp(CONNECT_PATIENCE.0, CONNECT_PATIENCE.1)))
            .user_agent(concat!("mcp-capture/", env!("CARGO_PKG_VERSION")));
        if needs_tls {
            config = config.tls_config(tls::config(network)?);
        }
        Ok(Self {
            agent: config.build().into(),
            network: network.clone(),
            url: destination(url),
            headers,
            bearer: None,
            deadline,
            retries: limits::RETRIES,
        })
    }

    /// An endpoint for another address. It gets no token, and our headers only at the same origin.
    pub fn beside(&self, url: &Url) -> Result<Self, Failure> {
        let is_same = url.origin() == self.url.origin();
        let headers = if is_same { self.headers.clone() } else { HeaderMap::new() };
        Self::new(url, headers, &self.network, self.deadline)
    }

    /// The same endpoint, sending this token.
    pub fn with(&self, bearer: Bearer) -> Self {
        Self { bearer: Some(bearer), ..self.clone() }
    }

    /// Whether the server's entry, or its helper, gives an `Authorization` header.
    pub fn has_authorization(&self) -> bool {
        self.headers.contains_key(header::AUTHORIZATION)
    }

    /// From now on a request is tried once, and may take this long.
    pub fn make_brief(&mut self, patience: Duration) {
        self.deadline = self.deadline.min(Instant::now() + patience);
        self.retries = 0;
    }

    /// Makes a request. Any status but 2xx is a failure.
    pub fn request(
        &self,
        method: &Method,
        url: &Url,
        headers: &[(&'static str, &str)],
        body: Option<&str>,
    ) -> Result<Reply, Failure> {
        let reply = self.follow(method, url, headers, body)?;
        let status = reply.response.status();
        if status.is_success() {
            Ok(reply)
        } else if status == 404 && headers.iter().any(|(name, _)| *name == SESSION_ID) {
            Err(Failure { cause: Cause::SessionLost, ..reply.refusal() })
        } else {
            Err(reply.refusal())
        }
    }

    /// Makes a request, follows redirects within the origin, and gives the reply of any status.
    pub fn follow(
        &self,
        method: &Method,
        url: &Url,
        headers: &[(&'static str, &str)],
        body: Option<&str>,
    ) -> Result<Reply, Failure> {
        let mut url = url.clone();
        for _ in 0..=limits::REDIRECTS {
            let response = self.exchange(&self.head(method, &url, headers)?, body)?;
            let reply = Reply { response, url, deadline: self.deadline };
            let is_redirect = reply.response.status().is_redirection();
            let Some(location) = reply.header("location").filter(|_| is_redirect) else {
                return Ok(reply);
            };
            url = self.resolve(&reply.url, &location, "redirects to")?;
            if self.bearer.as_ref().is_some_and(|bearer| !is_within(&url, &bearer.resource)) {
                return Err(Failure::other(
                    "it redirects to an address that its token was not issued for, which is not \
                     followed; if you trust that address, configure it and sign in to it",
                ));
            }
        }
        Err(Failure::over_limit("it redirects", &format!("{} times", limits::REDIRECTS)))
    }

    /// An address that the server gave. Our headers are for its own origin alone.
    pub fn resolve(&self, base: &Url, given: &str, verb: &str) -> Result<Url, Failure> {
        let url =
            base.join(given).map_err(|_| Failure::other(format!("it {verb} a bad address")))?;
        if url.origin() != self.url.origin() {
            let reason = Reason::from(format!("it {verb} another origin"))
                .quoting(" at ", url.host_str().unwrap_or_default())
                .then(", which is not followed; if you trust it, configure that address");
            return Err(Failure::other(reason));
        }
        Ok(url)
    }

    fn head(
        &self,
        method: &Method,
        url: &Url,
        headers: &[(&'static str, &str)],
    ) -> Result<Request<()>, Failure> {
        let mut request = Request::new(());
        *request.method_mut() = method.clone();
        *request.uri_mut() =
            url.as_str().parse().map_err(|_| Failure::other("its address is not valid in HTTP"))?;
        *request.headers_mut() = self.headers.clone();
        let bearer = self.bearer.as_ref().map(|bearer| format!("Bearer {}", bearer.token));
        if bearer.is_some() {
            // It could steer the token to another site behind the same address.
            request.headers_mut().remove(header::HOST);
        }
        let bearer = bearer.as_deref().map(|value| ("authorization", value));
        for (name, value) in headers.iter().copied().chain(bearer) {
            let value = HeaderValue::try_from(value)
                .map_err(|_| Failure::other(format!("it gave a {name} that HTTP forbids")))?;
            request.headers_mut().insert(HeaderName::from_static(name), value);
        }
        Ok(request)
    }

    /// Sends one request, again and again while it fails in a way that may pass.
    fn exchange(&self, head: &Request<()>, body: Option<&str>) -> Result<Response<Body>, Failure> {
        let mut pauses = (0..self.retries).map(|retry| FIRST_PAUSE * 2u32.pow(retry));
        loop {
            let left = self.deadline.checked_duration_since(Instant::now());
            let left = left.ok_or_else(Failure::timeout)?;
            let request = self.agent.configure_request(head.clone()).timeout_global(Some(left));
            let outcome = match body {
                Some(body) => self.agent.run(request.build().map(|()| body)),
                None => self.agent.run(request.build()),
            };
            // After a pause there must be time left for the request itself.
            let fits = |pause: &Duration| Instant::now() + *pause * 2 < self.deadline;
            match pauses.next().filter(|pause| may_pass(&outcome) && fits(pause)) {
                Some(pause) => thread::sleep(pause),
                None => return outcome.map_err(|error| self.unreachable(&error)),
            }
        }
    }

    fn unreachable(&self, error: &ureq::Error) -> Failure {
        let mut reason = format!("cannot reach {}", self.url.host_str().unwrap_or_default());
        if let (Some(_), Some((variable, _))) = (self.agent.config().proxy(), &self.network.proxy) {
            reason += &format!(" through the proxy that {variable} names");
        }
        let cause = match error {
            ureq::Error::Timeout(Timeout::Connect) => {
                return Failure::new(Cause::Timeout, reason + ": the connection timed out");
            }
            ureq::Error::Timeout(_) => return Failure::timeout(),
            // A server may hang up on a method that it does not know, and still answer another.
            ureq::Error::Io(error) if HANG_UPS.contains(&error.kind()) => Cause::Other,
            _ => Cause::Unreachable,
        };
        let said = error.to_string();
        let mut reason = Reason::from(reason).quoting(": ", said.trim_start_matches("io: "));
        if matches!(error, ureq::Error::ConnectProxyFailed(_)) && self.url.scheme() == "http" {
            reason = reason.then(
                "; many proxies open a tunnel only to https://, so use that or list the host in \
                 NO_PROXY",
            );
        }
        Failure::new(cause, reason.then(tls::advice(&said, &self.network)))
    }
}

const HANG_UPS: [ErrorKind; 3] =
    [ErrorKind::UnexpectedEof, ErrorKind::ConnectionReset, ErrorKind::BrokenPipe];

fn may_pass(outcome: &Result<Response<Body>, ureq::Error>) -> bool {
    match outcome {
        Ok(response) => response.status().is_server_error(),
        Err(ureq::Error::Io(error)) => error.kind() == ErrorKind::ConnectionRefused,
        Err(ureq::Error::ConnectProxyFailed(said)) => said.contains("responded 5"),
        Err(error) => {
            matches!(error, ureq::Error::ConnectionFailed | ureq::Error::Timeout(Timeout::Connect))
        }
    }
}
