//! Where a client takes less of a list than its server offers.
//!
//! This works from a capture's terms, so it also holds for a list that was saved for another
//! client.

use tare_setup::{Client, Paging};
use tare_stream::{Item, ItemKind, UNKNOWN_CLIENT};

use super::header_marks;
use crate::capture::{Capture, Stop};
use crate::failure::Failure;
use crate::revision::MODERN;

/// Cuts the list to the pages that the client reads, and notes what that leaves out.
pub fn keep_to_pages(capture: &mut Capture, client: &Client) {
    let (paging, title) = (client.handshake.paging, client.title);
    let (Some(first_page), Some(tools)) = (capture.terms.first_page_tools, &mut capture.tools)
    else {
        return;
    };
    match (paging, capture.terms.stopped_at) {
        (Paging::FirstPage, _) => {
            tools.truncate(first_page);
            capture.terms.stopped_at = Some(Stop::FirstPage);
            capture.note(format!(
                "its list has more pages, but {title} reads only the first, so the model never \
                 sees the other tools"
            ));
        }
        (Paging::UntilInDoubt, Some(Stop::EmptyCursor)) => capture.note(format!(
            "its `nextCursor` is an empty string, which {title} takes as the end of the list"
        )),
        (_, Some(Stop::FirstPage | Stop::EmptyCursor)) => capture.fail(Failure::other(
            "it was saved for a client that did not read all its pages; save it with this --client",
        )),
        (_, Some(Stop::RepeatedCursor) | None) => {}
    }
}

/// Excludes the items that the client would never get.
pub fn exclude_unread(items: &mut [Item], capture: &mut Capture, client: &Client) {
    let (handshake, title) = (&client.handshake, client.title);
    let is_endless = capture.terms.stopped_at == Some(Stop::RepeatedCursor);
    let is_undeclared = capture.terms.tools_undeclared;
    let is_given_up = is_endless && handshake.paging == Paging::AllOrNothing;
    let why = if is_given_up {
        format!("its list has no end, so {title} drops all its tools")
    } else if is_undeclared && !handshake.lists_undeclared {
        format!("it does not declare its tools, so {title} never asks for them")
    } else {
        if is_undeclared && items.iter().any(|item| item.kind == ItemKind::Tool) {
            capture.note("it does not declare its tools, so a client may never ask for them");
        }
        return;
    };
    // A client that gives up a server drops its instructions too.
    for item in items.iter_mut().filter(|item| is_given_up || item.kind == ItemKind::Tool) {
        item.exclude(&why);
        capture.note(&why);
    }
}

/// Excludes the tools that the protocol tells the client to drop.
pub fn exclude_refused(items: &mut [Item], capture: &mut Capture, client: &Client) {
    let is_http = capture.terms.transport.as_deref() == Some("http");
    if !(is_http && capture.terms.is_modern() && client.handshake.discovers_first) {
        return;
    }
    for item in items {
        if item.definition.as_ref().is_some_and(|it| header_marks::is_misused(it.get())) {
            let why = format!("has an invalid `x-mcp-header`, so {} drops it", client.title);
            capture.note(format!("its tool {} {why}", item.name));
            item.exclude(format!("its schema {why}"));
        }
    }
}

/// Notes a list that the client itself might not have been given.
pub fn note_other_terms(capture: &mut Capture, client: &Client) {
    if client.id == UNKNOWN_CLIENT {
        return;
    }
    let (handshake, title) = (&client.handshake, client.title);
    if capture.terms.capabilities.as_ref().is_some_and(|it| *it != handshake.capabilities()) {
        capture.note(format!(
            "its list was saved for a client with other capabilities, so {title} may be given \
             other tools"
        ));
    } else if capture.terms.is_modern() && !handshake.discovers_first {
        capture.note(format!(
            "it was asked in revision {}, which {title} is not known to speak",
            MODERN[0]
        ));
    }
}
