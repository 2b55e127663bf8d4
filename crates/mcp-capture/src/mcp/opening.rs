//! Finds the transport and the era that a server speaks, trying them in the client's order.

use std::time::{Duration, Instant};

use tare_cli::Env;
use tare_setup::{Program, Transport};

use super::greeting;
use super::session::Session;
use crate::capture::Capture;
use crate::failure::{Cause, Failure};
use crate::inquiry::Inquiry;
use crate::revision::Era;
use crate::rpc::MODERN_ERRORS;
use crate::transport::{Endpoint, EventLink, Link, StdioLink, StreamableLink};

/// How long `server/discover` is given before `initialize` is sent as well. Some older servers
/// fall silent at it. A slow one loses nothing, since its late answer is still heard.
const STDIO_PATIENCE: Duration = Duration::from_secs(3);
const HTTP_PATIENCE: Duration = Duration::from_secs(15);

/// The terms on which conversations with one server are opened.
#[derive(Clone, Copy)]
pub struct Opening<'a> {
    pub inquiry: &'a Inquiry,
    /// The only era to try.
    pub era: Option<Era>,
    pub deadline: Instant,
}

type Connect<'a> = &'a dyn Fn() -> Result<Box<dyn Link>, Failure>;
type Opened<'a> = Result<Session<'a>, Failure>;

impl<'a> Opening<'a> {
    pub fn stdio(self, program: &Program, env: &Env, capture: &mut Capture) -> Opened<'a> {
        self.open(&|| Ok(Box::new(StdioLink::start(program, env)?)), STDIO_PATIENCE, capture)
    }

    pub fn remote(self, endpoint: &Endpoint, by: Transport, capture: &mut Capture) -> Opened<'a> {
        let by_events = |capture: &mut Capture| {
            let connect: Connect = &|| Ok(Box::new(EventLink::open(endpoint.clone())?));
            self.in_era(self.era.unwrap_or(Era::Legacy), connect, capture)
        };
        if by == Transport::Sse {
            return by_events(capture);
        }
        let connect: Connect = &|| Ok(Box::new(StreamableLink::new(endpoint.clone())));
        match self.open(connect, HTTP_PATIENCE, capture) {
            Err(first) if by == Transport::Either && may_want_events(&first) => {
                by_events(capture).map_err(|second| both(first, "as HTTP+SSE", second))
            }
            opened => opened,
        }
    }

    fn open(self, connect: Connect, patience: Duration, capture: &mut Capture) -> Opened<'a> {
        match self.era {
            Some(era) => self.in_era(era, connect, capture),
            None if self.inquiry.handshake.discovers_first => {
                self.modern_first(connect, patience, capture)
            }
            None => self.legacy_first(connect, capture),
        }
    }

    fn session(self, connect: Connect) -> Opened<'a> {
        Ok(Session::new(connect()?, self.inquiry, self.deadline))
    }

    fn in_era(self, era: Era, connect: Connect, capture: &mut Capture) -> Opened<'a> {
        let mut session = self.session(connect)?;
        greeting::greet(&mut session, era, capture).map(|()| session)
    }

    fn legacy_first(self, connect: Connect, capture: &mut Capture) -> Opened<'a> {
        let mut session = self.session(connect)?;
        match greeting::greet(&mut session, Era::Legacy, capture) {
            Ok(()) => Ok(session),
            Err(first) if first.cause == Cause::Gone => {
                drop(session);
                self.in_era(Era::Modern, connect, capture).map_err(|second| match second.cause {
                    // It dies whatever it is asked, and its last words are not worth having twice.
                    Cause::Gone => first,
                    _ => both(first, AS_MODERN, second),
                })
            }
            Err(first) => after_refusal(session, first, capture),
        }
    }

    fn modern_first(
        self,
        connect: Connect,
        patience: Duration,
        capture: &mut Capture,
    ) -> Opened<'a> {
        let mut session = self.session(connect)?;
        let greeted = match greeting::probe(&mut session, patience, capture) {
            Ok(()) => return Ok(session),
            Err(failure) if failure.cause == Cause::Unreachable => return Err(failure),
            Err(failure) if failure.cause == Cause::Gone => Err(failure),
            Err(_) => greeting::greet(&mut session, Era::Legacy, capture),
        };
        // A server keeps to the era in which it was last greeted, so a change needs a new start.
        let was_slow = session.late_result.as_deref().is_some_and(greeting::is_modern);
        match greeted {
            Ok(()) if !was_slow => Ok(session),
            Err(first) if first.cause != Cause::Gone => after_refusal(session, first, capture),
            _ => {
                drop(session);
                self.in_era(if was_slow { Era::Modern } else { Era::Legacy }, connect, capture)
            }
        }
    }
}

const AS_MODERN: &str = "as revision 2026-07-28";

/// Tries the modern era on a server that is still there after `initialize` failed.
fn after_refusal<'a>(
    mut session: Session<'a>,
    first: Failure,
    capture: &mut Capture,
) -> Opened<'a> {
    if !matches!(first.cause, Cause::Rpc { .. } | Cause::Refused) {
        return Err(first);
    }
    match greeting::greet(&mut session, Era::Modern, capture) {
        Ok(()) => Ok(session),
        Err(second) => Err(both(first, AS_MODERN, second)),
    }
}

fn may_want_events(failure: &Failure) -> bool {
    match failure.cause {
        Cause::Rpc { code, .. } => !MODERN_ERRORS.contains(&code),
        _ => failure.cause == Cause::Refused,
    }
}

/// Tells of two attempts, unless they went the same way.
fn both(first: Failure, how: &str, second: Failure) -> Failure {
    if first == second {
        return first;
    }
    second.map(|second| first.reason.then(format!("; {how}: ")).then(second))
}
