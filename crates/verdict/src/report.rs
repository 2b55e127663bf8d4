//! Everything that is said of a stream, ready for any format.

use crate::check::Check;
use crate::ledger::Ledger;
use crate::stream::Stream;
use crate::totals::{Cost, Total};

pub struct Report<'a> {
    pub stream: &'a Stream,
    pub clients: Vec<ClientReport<'a>>,
    pub checks: Vec<Check>,
}

pub struct ClientReport<'a> {
    pub ledger: Ledger<'a>,
    pub total: Total,
    pub costs: Vec<Cost>,
}

impl<'a> ClientReport<'a> {
    pub fn new(ledger: Ledger<'a>, partial: bool) -> Self {
        Self { total: Total::of(&ledger, partial), costs: Cost::all(&ledger), ledger }
    }
}
