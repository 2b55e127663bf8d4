//! Cuts a request into items.
//!
//! A client's layout goes through the request's texts and hands each part that it recognises to
//! [`Cutter`], which gathers the items. What is [`KnownItems`] from elsewhere helps to find where a part
//! ends. Tools are cut in one way for every client.

pub mod cutter;
pub mod headings;
pub mod known;
pub mod private;
pub mod tools;

pub use cutter::{Cutter, Piece, slug};
pub use known::KnownItems;
use tare_stream::{Item, ItemKind, Load, Scope, Status};
pub use tools::ToolNames;

use tare_request::{Request, SentRequest};

use crate::{Client, Context, Setup};

/// Where the parts of a request stand among a client's texts.
pub enum Layout {
    /// A table of headings says it.
    Headings(headings::Headings),
    /// This function takes what it recognises out of the request's system prompt and messages.
    Code(fn(&mut SentRequest, &mut Cutter)),
}

/// A request, cut up.
pub struct Itemised {
    /// The request's source and settings. Its messages now hold only the conversation.
    pub rest: SentRequest,
    /// All but the conversation.
    pub pieces: Vec<Piece>,
    /// Each server that the request shows, and whether it had connected.
    pub servers: Vec<(String, Status)>,
    /// Whether the request has a system prompt.
    pub has_system: bool,
}

/// How well a request stands for its client's fixed load. Of several, the greatest is the one to
/// cut: the main conversation has the most tools, and has more once its servers have connected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Weight {
    is_main: bool,
    has_tools: bool,
    /// What each request carries, and then all that it holds, deferred or not.
    fixed_bytes: [usize; 2],
    is_billed: bool,
    has_gaps: bool,
}

impl Weight {
    /// Whether a request that weighs less than `other` may all the same have the larger load.
    pub fn may_exceed(self, other: Self) -> bool {
        self.is_main && (self.has_gaps || self.fixed_bytes[0] > other.fixed_bytes[0])
    }
}

/// Cuts a request by the rules of the set-up's client. `predicted` may be empty.
pub fn itemise(setup: &dyn Setup, recorded: SentRequest, predicted: &[Item]) -> Itemised {
    let cx = setup.context();
    let entries = setup.servers();
    let likely = predicted.iter().cloned().chain(setup.listing());
    let known = KnownItems::new(cx.client, recorded.exact.clone(), likely, &entries);
    // The files were read only to find the items' ends. Their faults do not change what was sent.
    cx.take_warnings();
    let mut itemised = cut(cx.client, Some(cx), recorded, &known);
    private::hide_echoes(&itemised.rest.request.messages, &mut itemised.pieces);
    private::hide_secrets(&entries, &mut itemised.pieces);
    itemised
}

/// See [`Weight`].
pub fn weight(client: &Client, recorded: &SentRequest) -> Weight {
    let request = &recorded.request;
    let cut = cut(client, None, recorded.clone(), &KnownItems::default());
    let items = || cut.pieces.iter().map(|piece| &piece.item);
    let key = |item: &Item| if item.load == Some(Load::Deferred) { "deferred" } else { "upfront" };
    let paid = items().filter_map(|item| item.text.get(key(item))).map(String::len).sum();
    Weight {
        is_main: !recorded.is_side && !request.is_trial,
        has_tools: !request.tools.is_empty(),
        fixed_bytes: [paid, items().flat_map(|item| item.text.values()).map(String::len).sum()],
        is_billed: recorded.billed.is_some(),
        has_gaps: request.stored_prompt.is_some() || request.uncounted_field.is_some(),
    }
}

/// Cuts a client's prompt and tools without its set-up, as for a session of another project.
pub struct OwnParts(&'static Client, KnownItems);

impl OwnParts {
    /// For one client's requests.
    pub fn of(client: &'static Client) -> Self {
        Self(client, KnownItems::new(client, Vec::new(), std::iter::empty(), &[]))
    }

    /// Whether any recorded release has a part with this `of` and name.
    pub fn has(&self, of: &str, name: &str) -> bool {
        self.1.is_own(ItemKind::Builtin, of, name)
    }

    /// The items of a request.
    pub fn cut(&self, request: Request) -> Vec<Item> {
        let pieces = cut(self.0, None, SentRequest::new(request), &self.1).pieces;
        pieces.into_iter().map(|piece| piece.item).collect()
    }
}

fn cut(
    client: &Client,
    cx: Option<&Context>,
    mut rest: SentRequest,
    known: &KnownItems,
) -> Itemised {
    let has_system = !rest.request.system.is_empty();
    let mut cutter = Cutter::new(client, cx, known);
    tools::note_servers(&rest.request.tools, &mut cutter);
    match client.requests.map(|requests| &requests.layout) {
        Some(Layout::Headings(headings)) => headings.cut(&mut rest.request, &mut cutter),
        Some(Layout::Code(cut)) => cut(&mut rest, &mut cutter),
        None => {}
    }
    if rest.lacks_notes {
        rest.exact.iter().for_each(|item| cutter.exact(item));
    }
    for text in std::mem::take(&mut rest.request.system) {
        cutter.own("prompt", "system", &text);
    }
    if let Some(schema) = &rest.request.answer_schema {
        cutter.own("prompt", "answer-schema", schema);
    }
    tools::add(&rest.request.tools, &mut cutter);
    if let Some(field) = rest.request.stored_prompt {
        let message = format!(
            "the request's `{field}` names a prompt, tools or messages that the provider keeps, \
             so their size is not known"
        );
        rest.note_gap(field, &message, "measure a request that holds them itself");
    }
    if let Some(field) = &rest.request.uncounted_field.clone() {
        let message = format!(
            "the request's `{field}` is not counted in full: how it is billed is not known"
        );
        rest.note_gap(field, &message, "measure a request without it");
    }
    let (mut pieces, servers) = cutter.finish(rest.absent_servers.take());
    for Piece { item, .. } in &mut pieces {
        if client
            .requests
            .zip(item.server.as_ref())
            .is_some_and(|(it, name)| (it.is_of_account)(name))
        {
            item.scope = Some(Scope::Account);
        }
    }
    Itemised { rest, pieces, servers, has_system }
}
