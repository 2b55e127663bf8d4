//! Earlier costs, against which today's are compared.
//!
//! A baseline is a [`snapshot`] of each client. It comes from a [`file`], or from the stream of
//! an earlier revision of the repository. [`compare`] lists the changes, and adds up their growth.

pub mod change;
pub mod compare;
mod file;
mod increase;
mod snapshot;

use std::collections::BTreeMap;

use tare_ledger::{Ledger, Stream};
use tare_stream::Unit;

use self::snapshot::{BaselineKey, Snapshot};
use crate::gate::REVISION;

/// A snapshot of each client, by its id.
pub struct Baseline {
    /// The revision of our counting that made it.
    pub revision: u32,
    /// Whether it holds the own load of each client whose own load was known.
    builtin: bool,
    clients: BTreeMap<String, Snapshot>,
}

impl Baseline {
    /// With `builtin` it holds each client's whole request.
    pub fn of<'a>(ledgers: impl Iterator<Item = &'a Ledger<'a>>, builtin: bool) -> Self {
        let snapshot = |ledger: &Ledger| (ledger.account.id.clone(), Snapshot::of(ledger, builtin));
        let clients = ledgers.map(snapshot).collect();
        Self { revision: REVISION, builtin, clients }
    }

    /// Each client, and the unit that it was counted in.
    pub fn units(&self) -> impl Iterator<Item = (&String, Unit)> {
        self.clients.iter().map(|(id, snapshot)| (id, snapshot.counted.unit))
    }

    /// What names each item that it holds.
    pub fn keys(&self) -> impl Iterator<Item = &BaselineKey> {
        self.clients.values().flat_map(|snapshot| snapshot.items.keys())
    }

    /// A source that the baseline has items from, and that was left out of this stream's pipe.
    /// All of those items would pass for savings.
    pub fn missing_source(&self, stream: &Stream) -> Option<&'static str> {
        self.clients.iter().find_map(|(id, snapshot)| {
            if snapshot.counted.request {
                let is_real = stream.accounts.get(id).is_some_and(|it| it.request.is_some());
                return (!is_real).then_some("request-split");
            }
            snapshot.items.keys().find_map(|key| stream.lacks_source(key.server.is_some()))
        })
    }
}
