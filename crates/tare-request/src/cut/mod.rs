//! Cuts a request into items.
//!
//! A [`Sender`] goes through the request's texts and hands each part that it recognises to the
//! [`Cutter`], which gathers the items. For most clients that is just a [`Layout`], a table of
//! headings. [`KnownItems`] help to find where a part ends. Tools are cut in one way for every
//! client. Whatever is not recognised stays behind in the messages: that is the conversation.

mod cutter;
mod known;
mod layout;
mod private;
mod tools;

pub use cutter::{Cutter, Piece};
pub use known::KnownItems;
pub use layout::{Layout, List};
use tare_stream::{Item, Load, Scope, Status};
pub use tools::filled;

use crate::SentRequest;

/// How one client writes its requests.
pub trait Sender: Sync {
    /// What a table can say of them.
    fn layout(&self) -> &Layout;

    /// Takes what it recognises out of the request's system prompt and messages.
    fn cut(&self, sent: &mut SentRequest, cutter: &mut Cutter) {
        self.layout().take_lists(&mut sent.request, cutter);
    }

    /// Fills in what a request says of its sender, such as the release.
    fn describe(&self, _sent: &mut SentRequest) {}

    /// A server's name as it stands in the names of its tools.
    fn server_part(&self, server: &str) -> String {
        self.layout().signs_in_names.map_or(server.to_owned(), |signs| filled(server, signs, '_'))
    }

    /// Whether the user's account brings the server of this name.
    fn is_of_account(&self, _server: &str) -> bool {
        false
    }
}

impl Sender for Layout {
    fn layout(&self) -> &Layout {
        self
    }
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
    /// The weight of a request.
    pub fn of(sender: &dyn Sender, sent: &SentRequest) -> Self {
        let (request, known) = (&sent.request, KnownItems::default());
        let cut = cut(Cutter::new(sender, &known, &str::to_owned), sent.clone());
        let items = || cut.pieces.iter().map(|piece| &piece.item);
        let key = |it: &Item| if it.load == Some(Load::Deferred) { "deferred" } else { "upfront" };
        let paid = items().filter_map(|item| item.text.get(key(item))).map(String::len).sum();
        Self {
            is_main: !sent.is_side && !request.is_trial,
            has_tools: !request.tools.is_empty(),
            fixed_bytes: [paid, items().flat_map(|item| item.text.values()).map(String::len).sum()],
            is_billed: sent.billed.is_some(),
            has_gaps: request.stored_prompt.is_some() || request.uncounted_field.is_some(),
        }
    }

    /// Whether a request that weighs less than `other` may all the same have the larger load.
    pub fn may_exceed(self, other: Self) -> bool {
        self.is_main && (self.has_gaps || self.fixed_bytes[0] > other.fixed_bytes[0])
    }
}

/// Cuts a request with a new cutter.
pub fn cut(mut cutter: Cutter, mut rest: SentRequest) -> Itemised {
    let (has_system, sender) = (!rest.request.system.is_empty(), cutter.sender);
    rest.request.tools.iter().for_each(|tool| cutter.note_tool(&tool.name));
    if sender.layout().is_known() {
        sender.cut(&mut rest, &mut cutter);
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
    rest.request.tools.iter().for_each(|tool| cutter.add_tool(tool));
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
        if item.server.as_ref().is_some_and(|name| sender.is_of_account(name)) {
            item.scope = Some(Scope::Account);
        }
    }
    Itemised { rest, pieces, servers, has_system }
}
