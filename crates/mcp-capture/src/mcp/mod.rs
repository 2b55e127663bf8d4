//! A list-only MCP client, for every revision from 2024-11-05 to 2026-07-28.
//!
//! `opening` connects and sends the `greeting`, which gives a `session`; `list` then reads the
//! tools. All of it is done in the name of the client that is being measured.

mod greeting;
mod list;
mod opening;
mod session;

use std::time::{Duration, Instant};

use tare_cli::Env;
use tare_setup::{Launch, Remote};
use tare_stream::Status;

use crate::address::parse_address;
use crate::auth::{Access, Keyring};
use crate::capture::Capture;
use crate::failure::{Cause, Failure};
use crate::inquiry::Inquiry;
use crate::revision::Era;
use crate::transport::{Endpoint, headers};
use opening::Opening;
use session::Session;

/// How servers are to be asked.
#[derive(Clone)]
pub struct Asking {
    /// The variables that servers inherit.
    pub env: Env,
    pub timeout: Duration,
    /// The only era to try.
    pub era: Option<Era>,
    pub twice: bool,
    pub keyring: Keyring,
}

/// Asks one server. Any process that it took has ended by the time this returns.
pub fn capture(inquiry: &Inquiry, asking: &Asking) -> Capture {
    let mut first = capture_once(inquiry, asking);
    if !asking.twice || first.status != Status::Measured {
        return first;
    }
    let mut second = capture_once(inquiry, asking);
    first.made_secrets.append(&mut second.made_secrets);
    first.knows_root |= second.knows_root;
    if !second.status.is_known() {
        first.note("it failed when asked again, so its list may yet vary");
    } else if (&first.tools, &first.instructions) != (&second.tools, &second.instructions) {
        if second.size() > first.size() {
            (first.tools, first.instructions) = (second.tools, second.instructions);
            first.terms = second.terms;
        }
        first.mark_dynamic("two captures differed; the larger is counted");
    }
    first
}

fn capture_once(inquiry: &Inquiry, asking: &Asking) -> Capture {
    let mut capture = Capture::default();
    let outcome = match &inquiry.launch {
        Launch::Stdio(program) => {
            let deadline = Instant::now() + asking.timeout;
            let opened = Opening { inquiry, era: asking.era, deadline };
            read_list(opened.stdio(program, &asking.env, &mut capture), &mut capture)
        }
        Launch::Remote(remote) => RemoteServer::new(remote, inquiry, asking, &mut capture)
            .and_then(|server| server.ask_with_access(&mut capture)),
    };
    if let Err(failure) = outcome {
        capture.fail(failure);
    }
    capture
}

fn read_list(opened: Result<Session, Failure>, capture: &mut Capture) -> Result<(), Failure> {
    let mut session = opened?;
    let listed = list::read(&mut session, capture);
    capture.notes.append(&mut session.notes);
    capture.knows_root |= session.roots_given > 0;
    listed
}

/// A remote server that is ready to be asked.
pub struct RemoteServer<'a> {
    pub endpoint: Endpoint,
    pub remote: &'a Remote,
    inquiry: &'a Inquiry,
    asking: &'a Asking,
}

impl<'a> RemoteServer<'a> {
    /// Runs the entry's helper for headers, if it has one.
    pub fn new(
        remote: &'a Remote,
        inquiry: &'a Inquiry,
        asking: &'a Asking,
        capture: &mut Capture,
    ) -> Result<Self, Failure> {
        let (deadline, made) = (Instant::now() + asking.timeout, &mut capture.made_secrets);
        made.extend(inquiry.network.proxy.clone().map(|(name, value)| (name.to_owned(), value)));
        let url = parse_address(&remote.url)?;
        let headers = headers::gather(remote, &asking.env, &url, deadline, made)?;
        let endpoint = Endpoint::new(&url, headers, &inquiry.network, deadline)?;
        Ok(Self { endpoint, remote, inquiry, asking })
    }

    /// Reads its list through `endpoint`, which is its own with or without a token.
    pub fn ask(&self, endpoint: &Endpoint, capture: &mut Capture) -> Result<(), Failure> {
        let Self { inquiry, asking, remote, .. } = self;
        let opening = Opening { inquiry, era: asking.era, deadline: endpoint.deadline };
        let mut ask = || read_list(opening.remote(endpoint, remote.transport, capture), capture);
        match ask() {
            Err(failure) if failure.cause == Cause::SessionLost => ask(),
            outcome => outcome,
        }
    }

    /// Reads its list with whatever token we can get without asking the user.
    fn ask_with_access(&self, capture: &mut Capture) -> Result<(), Failure> {
        let mut access = Access::new(&self.endpoint, &self.asking.keyring);
        let outcome = access.attempt(&mut |endpoint| self.ask(endpoint, capture));
        capture.made_secrets.append(&mut access.secrets.0);
        outcome
    }
}
