//! How a client was counted when a budget was written.

use serde::Deserialize;
use tare_setup::release_numbers;
use tare_stream::Unit;

use crate::ledger::account::Account;
use crate::ledger::size::WholeNumber;

/// A `[counted.CLIENT]` of a budget.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CountedAs {
    pub unit: Option<Unit>,
    pub method: Option<String>,
    pub model: Option<String>,
    pub client_version: Option<String>,
    /// The client's own load at that release, in `unit`.
    pub builtin: Option<WholeNumber>,
}

impl CountedAs {
    /// The release that the budget is for and the one that was measured, if they differ.
    pub fn other_release<'a>(&'a self, account: &'a Account) -> Option<(&'a str, &'a str)> {
        self.client_version.as_deref().zip(account.release()).filter(|(was, now)| was != now)
    }

    /// The release that the budget is for and the newest on record, if that is newer.
    pub fn newer_release(&self, account: &Account) -> Option<(&str, &'static str)> {
        let both = self.client_version.as_deref().zip(account.knowledge().newest_recording());
        both.filter(|(was, newest)| release_numbers(was) < release_numbers(newest))
    }
}
