//! Reads `tools/list`, page by page as far as the client would, and again if it changes.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::value::RawValue;
use sha2::{Digest, Sha256};
use tare_setup::Paging;
use tare_stream::json::compact;

use super::greeting::complete;
use super::session::{Params, Session};
use crate::capture::{Capture, Stop, Terms, Tools};
use crate::failure::{Cause, Failure};
use crate::limits;
use crate::rpc::{INVALID_PARAMS, METHOD_NOT_FOUND};

/// How often a list is read again because it changed while it was being read.
const MAX_REREADS: usize = 2;
/// How long we wait for word of a change when one is likely: the list is empty, or the server
/// has only just learnt where the project is.
const LONG_WAIT: Duration = Duration::from_millis(500);
/// The same when it is only possible. This is enough for word that directly follows the list.
const SHORT_WAIT: Duration = Duration::from_millis(10);

/// Puts the tools in `capture`. After a failure it holds the most that any reading gave.
pub fn read(session: &mut Session, capture: &mut Capture) -> Result<(), Failure> {
    let (mut rereads, mut restarted) = (0, false);
    loop {
        session.list_changed = false;
        let roots_before = session.roots_given;
        let mut tools = Tools::default();
        if let Err(failure) = read_pages(session, &mut tools, &mut capture.terms) {
            capture.keep_larger(tools);
            if has_no_list(session, &failure, capture) {
                return Ok(());
            }
            // Pages are no snapshot, so a cursor may have gone stale.
            if failure.is_rpc(INVALID_PARAMS) && !std::mem::replace(&mut restarted, true) {
                continue;
            }
            let lead = "it announced a change to its list, which could not be read again: ";
            return Err(if rereads > 0 { failure.after(lead) } else { failure });
        }
        let is_empty = tools.is_empty();
        let before = capture.tools.replace(tools);
        if session.may_change {
            session.linger(SHORT_WAIT);
        }
        if is_empty || session.roots_given > roots_before {
            session.linger(LONG_WAIT);
        }
        if is_empty && (session.list_changed || session.may_change) {
            session.note(if session.list_changed {
                "it listed no tools and at once announced a change, so its list was read again; \
                 it may add more tools later"
            } else {
                "it listed no tools but says that its list can change, so it may add tools later"
            });
        }
        if session.list_changed && rereads < MAX_REREADS {
            rereads += 1;
            continue;
        }
        if session.list_changed && before != capture.tools {
            capture.mark_dynamic("its list kept changing; the last is counted");
        }
        return Ok(());
    }
}

/// Whether an error only means that a server which declares no tools has none.
fn has_no_list(session: &Session, failure: &Failure, capture: &Capture) -> bool {
    let would_not_ask = !session.inquiry.handshake.lists_undeclared;
    capture.terms.tools_undeclared
        && capture.tools.as_ref().is_none_or(Tools::is_empty)
        && (failure.is_rpc(METHOD_NOT_FOUND)
            || (would_not_ask && matches!(failure.cause, Cause::Rpc { .. })))
}

fn read_pages(session: &mut Session, tools: &mut Tools, terms: &mut Terms) -> Result<(), Failure> {
    let paging = session.inquiry.handshake.paging;
    let mut cursor: Option<Box<RawValue>> = None;
    // Digests, since a cursor may be as large as a message.
    let mut cursors_seen = HashSet::new();
    (terms.first_page_tools, terms.stopped_at) = (None, None);
    for _ in 0..limits::PAGES {
        let params = Params { cursor: cursor.as_deref(), ..Params::default() };
        let result = session.request("tools/list", params)?;
        let page = complete(&result, "its list")?;
        let mut definitions = page
            .list("tools")
            .ok_or_else(|| Failure::other("its answer to tools/list has no `tools` array"))?;
        terms.ttl_ms = page.number("ttlMs").map(|ttl| ttl.max(0).unsigned_abs());
        terms.cache_scope =
            page.text("cacheScope").filter(|scope| matches!(&**scope, "public" | "private"));
        cursor = page.raw("nextCursor").map(RawValue::to_owned);
        terms.stopped_at = cursor.as_ref().and_then(|next| {
            terms.first_page_tools.get_or_insert(definitions.len());
            match paging {
                Paging::FirstPage => Some(Stop::FirstPage),
                Paging::UntilInDoubt if next.get() == r#""""# => Some(Stop::EmptyCursor),
                _ if cursors_seen.insert(Sha256::digest(next.get())) => None,
                _ => Some(Stop::RepeatedCursor),
            }
        });
        let repeats = terms.stopped_at == Some(Stop::RepeatedCursor);
        if repeats {
            let known: HashSet<_> = tools.definitions().iter().collect();
            definitions.retain(|definition| !known.contains(&compact(definition.get())));
        }
        definitions.into_iter().try_for_each(|definition| tools.push(definition))?;
        if repeats {
            return Err(Failure::other("it gave the same cursor twice, so its list has no end"));
        }
        if cursor.is_none() || terms.stopped_at.is_some() {
            return Ok(());
        }
    }
    Err(Failure::over_limit("its list has", &format!("{} pages", limits::PAGES)))
}
