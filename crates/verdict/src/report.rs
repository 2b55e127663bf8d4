//! Everything that is said of a stream, ready for any format.

use tare_cli::Exit;
use tare_ledger::{By, Cost, Group, Ledger, Ledgers, Row, Stream, Total, is_unrun_hook};
use tare_plan::{Cut, Plan};
use tare_stream::Item;

use crate::bill::Bill;
use crate::gate::{Change, Check, Comparison, Outcome, check};

pub struct Report<'a> {
    pub stream: &'a Stream,
    pub clients: Vec<ClientReport<'a>>,
    /// The clients of the baseline that are not in the stream, and the changes in other folders.
    pub other_changes: Vec<Change>,
    pub checks: Vec<Check>,
    pub hooks: Hooks,
    /// The budget's file.
    pub budget: Option<&'a std::path::Path>,
    /// Whether records and CSV list the client's own items.
    pub lists_builtin: bool,
    /// What costs are added up by, if that was asked for.
    pub by: Option<By>,
    /// The flags that a suggested command must repeat to get the same figures.
    pub measured_with: Vec<String>,
}

/// What became of the hooks that add text, in the project and in its sub-projects.
#[derive(Default)]
pub struct Hooks {
    pub some_ran: bool,
    pub some_did_not: bool,
}

impl Hooks {
    pub fn note(&mut self, stream: &Stream) {
        for account in stream.accounts.values() {
            self.some_ran |= account.items.iter().any(|it| it.is_hook() && !is_unrun_hook(it));
            self.some_did_not |= account.sent().any(is_unrun_hook);
        }
    }
}

impl Report<'_> {
    pub fn exit(&self) -> Exit {
        check::worst(&self.checks).map_or(Exit::Fine, Outcome::exit)
    }

    /// The costs that records and CSV list for one of the clients.
    pub fn listed<'c>(&self, client: &'c ClientReport) -> impl Iterator<Item = &'c Cost> + use<'c> {
        client.costs.iter().chain(if self.lists_builtin { &client.builtin[..] } else { &[] })
    }

    /// The same costs, added up as `--by` asks.
    pub fn groups(&self, client: &ClientReport) -> Vec<Group> {
        self.by.map(|by| Group::all(by, client.ledger, self.listed(client))).unwrap_or_default()
    }

    /// Adds a check that could not be judged.
    pub fn unknown(&mut self, name: &str, client: Option<&str>, why: impl Into<String>) {
        self.checks.push(Check::new(name, client, Outcome::Unknown, why.into()));
    }
}

pub struct ClientReport<'a> {
    pub ledger: &'a Ledger<'a>,
    pub total: Total,
    /// One for each of the ledger's rows, in their order, then the excluded items.
    pub costs: Vec<Cost>,
    /// The same for the client's own load.
    pub builtin: Vec<Cost>,
    pub comparison: Option<Comparison>,
    pub bill: Option<Bill>,
    /// Where no bill was asked for, that of a round number of requests.
    pub sample_bill: Option<Bill>,
    pub advice: Vec<Cut>,
    pub plan: Option<Plan>,
}

impl<'a> ClientReport<'a> {
    pub fn new(ledger: &'a Ledger<'a>, ledgers: &Ledgers<'a>) -> Self {
        let (total, costs) = (Total::of(ledger, ledgers), Cost::all(ledger));
        let builtin = Cost::builtin(ledger);
        Self {
            ledger,
            total,
            costs,
            builtin,
            comparison: None,
            bill: None,
            sample_bill: None,
            advice: Vec::new(),
            plan: None,
        }
    }

    /// Every cost, the client's own and the excluded ones too. Only an allowance has no item.
    pub fn all_costs(&self) -> impl Iterator<Item = (Option<&Item>, &Cost)> {
        let (ledger, account) = (self.ledger, self.ledger.account);
        let items = |rows: &'a [Row<'a>], all: &'a [Item]| {
            rows.iter().map(Row::item).chain(all.iter().filter(|it| it.is_excluded()).map(Some))
        };
        let users = items(&ledger.rows, &account.items).zip(&self.costs);
        users.chain(items(&ledger.builtin, &account.builtin).zip(&self.builtin))
    }

    /// Every item with its cost.
    pub fn priced(&self) -> impl Iterator<Item = (&Item, &Cost)> {
        self.all_costs().filter_map(|(item, cost)| Some((item?, cost)))
    }
}
