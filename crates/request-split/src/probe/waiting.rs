//! Waits for the request that shows a client's whole fixed load.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use anyhow::Context as _;
use tare_request::SentRequest;
use tare_setup::request::probe::PROMPT;
use tare_setup::{Setup, request};
use tare_stream::Status;

use super::Asked;
use super::listener::Listener;
use super::run::Run;

/// How long to wait for a request before looking at the process again.
const GLANCE: Duration = Duration::from_millis(20);
/// How long servers are given to connect before the client is prompted again.
const PAUSE: Duration = Duration::from_secs(2);
/// A client gives up on a server after 30 seconds.
const MOST_PROMPTS: usize = 16;

/// The first request that offers tools. If none does, the weightiest one before the end.
///
/// On a terminal a client does not wait for its servers, so it is prompted until it has them.
/// It then defers even the tools that a person's first prompt would have had in full, so the
/// tools are taken from a new conversation. The rest is not, since other hooks run for that.
pub fn main_request(
    asked: &Asked,
    listener: &Listener,
    run: &mut Run,
    setup: &dyn Setup,
) -> anyhow::Result<SentRequest> {
    // The user's own program may have no tools at all.
    let is_command = !asked.command.is_empty();
    let (client, deadline) = (setup.context().client, Instant::now() + asked.timeout);
    let (mut early, mut connected) = (None, None::<SentRequest>);
    let (mut prompts, mut to_type, mut type_at) = (1, VecDeque::new(), Instant::now());
    let (mut without_tools, mut fault): (Option<SentRequest>, _) = (None, None);
    let why = loop {
        // Looked at first, so that a request that it sent just before its end is still taken.
        let ending = run.ending();
        if Instant::now() > deadline {
            break format!("it sent none in {} s; raise --timeout", asked.timeout.as_secs_f64());
        }
        if let Some(line) = (type_at < Instant::now()).then(|| to_type.pop_front()).flatten() {
            run.type_line(line).context("cannot write to the client's terminal")?;
            (prompts, type_at) = (prompts + 1, Instant::now() + PAUSE);
        }
        let Some(arrival) = listener.next(GLANCE) else {
            match ending {
                Some(why) => break why,
                None => continue,
            }
        };
        fault = arrival.request.as_ref().err().copied().or(fault);
        let Ok(mut recorded) = arrival.request.clone().map(SentRequest::new) else { continue };
        client.sender.describe(&mut recorded);
        if recorded.request.tools.is_empty() || recorded.is_side {
            let both = [recorded].into_iter().chain(without_tools);
            let real = both.filter(|it| !it.request.is_trial && !it.is_side);
            without_tools = real.max_by_key(|it| request::weight(client, it));
            // A client goes on when its request for a title fails. Another program may not.
            if is_command {
                arrival.answer();
            }
        } else if connected.is_some() && !to_type.is_empty() {
            // A hook has kept the old conversation going.
            arrival.answer();
        } else if let Some(mut connected) = connected.take() {
            connected.request.tools = recorded.request.tools;
            return Ok(connected);
        } else if !run.has_terminal() || prompts >= MOST_PROMPTS {
            return Ok(recorded);
        } else if lacks_servers(setup, &recorded) {
            arrival.answer();
            (early, type_at) = (Some(recorded), Instant::now() + PAUSE);
            to_type.push_back(PROMPT);
        } else if let Some(start_over) = run.starts_over_with.filter(|_| prompts > 1) {
            arrival.answer();
            (connected, type_at) = (Some(recorded), Instant::now() + PAUSE);
            to_type = [start_over, PROMPT].into();
        } else {
            return Ok(recorded);
        }
    };
    if let Some(mut recorded) = connected {
        let message = format!("tools that load up front may be shown as deferred: {why}");
        recorded.note_gap("servers", &message, "raise --timeout, or give --headless");
        return Ok(recorded);
    }
    // A client whose tools are all turned off is known by its prompt.
    let is_of_client = |it: &SentRequest| tare_clients::sender_of(&it.request).id == client.id;
    let mut without_tools =
        without_tools.filter(|it| is_command || is_of_client(it) && run.success.is_some());
    let stopped = match run.success {
        Some(true) => None,
        Some(false) => Some("it then failed"),
        None => Some("it had not ended in time"),
    };
    let doubt = fault.or(stopped.filter(|_| is_command));
    if let Some((recorded, doubt)) = without_tools.as_mut().zip(doubt) {
        let message = format!("a larger request of {} may have been missed: {doubt}", run.name);
        let settle = "raise --timeout, or save the request and name its file";
        recorded.note_gap("other", &message, settle);
    }
    early.or(without_tools).with_context(|| {
        format!("no request came from {}: {}", run.name, fault.map_or(why, str::to_owned))
    })
}

fn lacks_servers(setup: &dyn Setup, recorded: &SentRequest) -> bool {
    let cut = request::itemise(setup, recorded.clone(), &[]);
    !cut.rest.gaps.is_empty() || cut.servers.iter().any(|(_, status)| *status == Status::Incomplete)
}
