//! How a client was counted when a budget was written.

use serde::Deserialize;
use tare_stream::Unit;

use crate::ledger::account::Account;
use crate::ledger::size::WholeNumber;

/// A `[counted.CLIENT]` of a budget.
#[derive(Clone, Debug, PartialEq, Deserialize)]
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
    pub fn newer_release<'a>(&'a self, account: &'a Account) -> Option<(&'a str, &'a str)> {
        let both = self.client_version.as_deref().zip(account.newest_on_record());
        let numbers =
            |it: &str| Vec::from_iter(it.split('.').map_while(|it| it.parse::<u32>().ok()));
        both.filter(|(was, newest)| numbers(was) < numbers(newest))
    }
}
