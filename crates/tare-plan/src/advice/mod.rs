//! Cuts, each with the saving that the ledger shows.
//!
//! Nothing is measured again here, so a figure that another item could lessen is marked as an upper
//! bound; a plan measures.

pub mod deferral;
mod schemas;
mod texts;
pub mod unused;

use std::cmp::Reverse;

use tare_ledger::Ledger;
use tare_stream::Scope;

use crate::cut::Cut;
use crate::survey::Survey;

/// All the advice for one client, what saves most first.
pub fn advice(ledger: &Ledger) -> Vec<Cut> {
    if ledger.unusable.is_some() {
        return Vec::new();
    }
    let survey = Survey::of(ledger);
    let families =
        [unused::find, deferral::find, unused::duplicates, schemas::find, texts::descriptions];
    let mut all = Vec::from_iter(families.iter().flat_map(|find| find(&survey)));
    let is_headless = ledger.account.client.as_ref().is_some_and(|client| client.headless);
    for cut in all.iter_mut().filter(|_| ledger.is_whole() && !is_headless) {
        if cut.merge().is_some_and(|it| it.settings.pointer("/permissions/deny").is_some()) {
            cut.at_most = true;
            cut.message += " (a first small rule can cost more than it saves: on a terminal the \
                            client lists the deny rules of your files in a note of some 240 tokens)";
        }
    }
    all.sort_by_key(|cut| Reverse((cut.saves(), cut.costs.fully_loaded.value)));
    all
}

/// Whether a file is the user's to edit. An update of a plugin would undo any edit to its files.
fn is_the_users(scope: Option<Scope>) -> bool {
    !matches!(scope, Some(Scope::Plugin | Scope::Managed))
}
