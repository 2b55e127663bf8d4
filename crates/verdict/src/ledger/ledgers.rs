//! Builds each ledger when it is first asked for, and only once.

use std::cell::OnceCell;

use tare_stream::Unit;

use super::account::Account;
use super::allowance::Allowance;
use super::book::Ledger;
use super::stream::Stream;

/// Every client's ledger, in every unit.
pub struct Ledgers<'a> {
    pub stream: &'a Stream,
    pub allowances: &'a [Allowance],
    /// By account, unit and whether tied allowances count.
    built: Vec<[[OnceCell<Ledger<'a>>; 2]; Unit::ALL.len()]>,
}

impl<'a> Ledgers<'a> {
    pub fn new(stream: &'a Stream, allowances: &'a [Allowance]) -> Self {
        let built = stream.accounts.values().map(|_| Default::default()).collect();
        Self { stream, allowances, built }
    }

    /// The ledger of one of the stream's accounts.
    pub fn get(&self, account: &'a Account, unit: Unit) -> &Ledger<'a> {
        self.counted(account, unit, false)
    }

    /// The same, `with_tied` allowances: those that have a fingerprint. Only a budget's own limits
    /// and rules use them; everywhere else such a hook stays a range, and such a plugin a gap.
    pub fn counted(&self, account: &'a Account, unit: Unit, with_tied: bool) -> &Ledger<'a> {
        let is_tied = |allowance: &Allowance| allowance.fingerprint.is_some();
        let with_tied = with_tied && self.allowances.iter().any(is_tied);
        let at = self.stream.accounts.get_index_of(&account.id).expect("it is of this stream");
        self.built[at][unit as usize][usize::from(with_tied)].get_or_init(|| {
            let allowances = self.allowances.iter().filter(|it| with_tied || !is_tied(it));
            Ledger::new(account, unit, allowances)
        })
    }
}
