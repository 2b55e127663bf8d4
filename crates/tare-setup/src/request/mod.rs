//! Gives [`tare_request::cut`] what a set-up knows of the items that a request may hold.

pub mod probe;

use tare_request::cut::{self, Cutter, KnownItems};
pub use tare_request::cut::{Itemised, Piece, Weight};
use tare_request::{Request, SentRequest};
use tare_stream::{Item, ItemKind};

use crate::{Client, Disposition, ServerEntry, Setup};

/// Cuts a request by the rules of the set-up's client. `predicted` may be empty.
pub fn itemise(setup: &dyn Setup, sent: SentRequest, predicted: &[Item]) -> Itemised {
    let (cx, entries) = (setup.context(), setup.servers());
    let OwnParts(_, mut known) = OwnParts::of(cx.client);
    for entry in &entries {
        known.add_server(&entry.name, matches!(entry.plan, Disposition::Start(_)));
    }
    predicted.iter().cloned().chain(setup.listing()).for_each(|item| known.add(item, false));
    sent.exact.iter().for_each(|item| known.add(item.clone(), true));
    // The files were read only to find the items' ends. Their faults do not change what was sent.
    cx.take_warnings();
    let name_file = |path: &str| cx.portable_name(path.as_ref());
    let mut itemised = cut::cut(Cutter::new(cx.client.sender, &known, &name_file), sent);
    itemised.hide_private(entries.iter().flat_map(ServerEntry::private_values));
    itemised
}

/// See [`Weight`].
pub fn weight(client: &Client, sent: &SentRequest) -> Weight {
    Weight::of(client.sender, sent)
}

/// Cuts a client's prompt and tools without its set-up, as for a session of another project.
pub struct OwnParts(&'static Client, KnownItems);

impl OwnParts {
    /// For one client's requests.
    pub fn of(client: &'static Client) -> Self {
        let on_record = client.own_load.map(|table| table.names()).unwrap_or_default();
        Self(client, KnownItems::new(client.id, on_record))
    }

    /// Whether any recorded release has a part with this `of` and name.
    pub fn has(&self, of: &str, name: &str) -> bool {
        self.1.is_own(ItemKind::Builtin, of, name)
    }

    /// The items of a request.
    pub fn cut(&self, request: Request) -> Vec<Item> {
        let cutter = Cutter::new(self.0.sender, &self.1, &str::to_owned);
        cut::cut(cutter, SentRequest::new(request)).pieces.into_iter().map(|it| it.item).collect()
    }
}
