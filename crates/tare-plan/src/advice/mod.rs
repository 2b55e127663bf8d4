//! Cuts, each with the saving that the ledger shows.
//!
//! Nothing is measured again here, so a figure that another item could lessen is marked as an upper
//! bound; a plan measures.

pub mod deferral;
mod schemas;
mod texts;
pub mod unused;

use std::cmp::Reverse;

use tare_ledger::book::Ledger;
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
    for cut in &mut all {
        if let Some(effect) = cut.merge().and_then(|it| side_effect(&survey, &it.settings)) {
            cut.at_most = true;
            cut.message += &format!(" (a first small rule can cost more than it saves: {effect})");
        }
    }
    all.sort_by_key(|cut| Reverse((cut.saves(), cut.costs.fully_loaded.value)));
    all
}

/// What settings that take one thing out of a request may put in, in words.
fn side_effect(survey: &Survey, settings: &serde_json::Value) -> Option<&'static str> {
    let is_headless = survey.ledger.account.client.as_ref().is_some_and(|client| client.headless);
    (survey.levers.side_effect)(settings).filter(|_| survey.ledger.is_whole() && !is_headless)
}

/// Whether a file is the user's to edit. An update of a plugin would undo any edit to its files.
fn is_the_users(scope: Option<Scope>) -> bool {
    !matches!(scope, Some(Scope::Plugin | Scope::Managed))
}
