//! What each of a client's items costs, in one unit.

use std::cell::OnceCell;

use indexmap::IndexMap;
use tare_cli::wording::counted;
use tare_stream::amount::Amount;
use tare_stream::{Item, Unit, known_client};

use crate::gap::is_estimate;
use crate::rows::unplaced;
use crate::units::{other_tokenizer, staleness};
use crate::whole::{Conversation, as_billed, unexplained_bill};
use crate::{
    Account, Allowance, Costs, Extent, Gap, Identity, Row, Stream, Threshold, Uncertainty, Which,
    api_overhead, converted, methods, uncounted,
};

/// One client's costs in one unit.
pub struct Ledger<'a> {
    pub account: &'a Account,
    pub unit: Unit,
    pub threshold: Option<Threshold>,
    /// What the user added. Excluded items have no row.
    pub rows: Vec<Row<'a>>,
    /// What the user's items load later, whether or not they have a row above.
    pub on_use: Vec<Row<'a>>,
    /// What is missing from `on_use`.
    on_use_gaps: Vec<Gap>,
    /// What is missing from `rows`, and so from every total.
    pub gaps: Vec<Gap>,
    /// What a real request does not show of its deferred tools. Only `fully_loaded` lacks it.
    pub deferred_gaps: Vec<Gap>,
    /// Why the rows cannot be judged at all, even as a floor.
    pub unusable: Option<String>,
    /// The client's own load.
    pub builtin: Vec<Row<'a>>,
    /// What is missing from `builtin`. Only the whole request lacks it.
    pub builtin_gaps: Vec<Gap>,
    /// What the API adds, in the ledger's unit; `None` if the whole request is not known.
    pub overhead: Option<Amount>,
    pub conversation: Option<Conversation>,
}

impl<'a> Ledger<'a> {
    fn new(account: &'a Account, unit: Unit, allowances: &[&'a Allowance]) -> Self {
        let is_real = account.request.is_some();
        let threshold = Threshold::of(account);
        let crosses = threshold.as_ref().and_then(|threshold| threshold.crosses);
        let row = |item: &'a Item| Row::of_item(item, unit, crosses, is_real);

        let rows: Vec<Row> = account.sent().map(row).collect();
        // Counts that cannot be used are left out, so that the rest is still a lower bound.
        let flaw =
            unplaced(&account.builtin).or_else(|| other_tokenizer(account, &account.builtin, unit));
        let own = account.builtin.iter().filter(|item| flaw.is_none() && !item.is_excluded());
        let builtin: Vec<Row> = own.map(row).collect();
        let flaw = flaw.map(Gap::said);
        let is_whole = is_real || !account.builtin.is_empty();
        let builtin_gaps = match is_whole {
            true => flaw.into_iter().chain(uncounted(&builtin, unit)).collect(),
            false => vec![no_own_load(account)],
        };
        let on_use = Vec::from_iter(account.items.iter().filter_map(|it| Row::on_use(it, unit)));
        let mut ledger = Self {
            on_use_gaps: Vec::from_iter(uncounted(&on_use, unit)),
            on_use,
            account,
            unit,
            threshold,
            gaps: Vec::from_iter(uncounted(&rows, unit)),
            deferred_gaps: if is_real { names_only(&rows) } else { connectors(&rows) },
            unusable: unplaced(&account.items).or_else(|| staleness(account, unit)),
            builtin_gaps,
            overhead: is_whole.then(|| api_overhead(account, unit, rows.iter().chain(&builtin))),
            conversation: Conversation::of(account, unit),
            rows,
            builtin,
        };
        ledger.fill_in(allowances);
        let said = ledger.conversation.as_ref().filter(|it| it.gap.is_none());
        if let Some(said) = said.filter(|_| !ledger.is_floor(Which::WholeRequest)) {
            let ours = ledger.total(Which::WholeRequest) + said.size;
            ledger.builtin_gaps.extend(unexplained_bill(account, unit, ours.high));
        }
        ledger
    }

    /// The sum of some rows, in the ledger's unit.
    pub fn sum<'r>(&self, rows: impl IntoIterator<Item = &'r Row<'r>>, which: Which) -> Amount {
        let sum: Amount = rows.into_iter().map(|row| row.costs.get(which)).sum();
        sum.map(|sum| converted(sum, self.unit))
    }

    /// What some rows cost in both of the user's totals, in the ledger's unit.
    pub fn costs<'r>(&self, rows: impl IntoIterator<Item = &'r Row<'r>>) -> Costs {
        let sum: Costs = rows.into_iter().map(|row| row.costs).sum();
        let in_unit = |amount: Amount| amount.map(|sum| converted(sum, self.unit));
        Costs { per_request: in_unit(sum.per_request), fully_loaded: in_unit(sum.fully_loaded) }
    }

    pub fn total(&self, which: Which) -> Amount {
        match which {
            Which::WholeRequest => self.whole_with(self.sum(&self.builtin, which)),
            _ => self.sum(self.rows_in(which), which),
        }
    }

    /// The whole request, if the client's own load were `builtin`.
    pub fn whole_with(&self, builtin: Amount) -> Amount {
        let sum = self.total(Which::PerRequest) + builtin + self.overhead.unwrap_or_default();
        as_billed(self.account, self.unit, sum)
    }

    /// Whether the stream has the client's own load, and so the whole request.
    pub fn is_whole(&self) -> bool {
        self.overhead.is_some()
    }

    /// The total that comes nearest to a whole request.
    pub fn headline(&self) -> Which {
        if self.is_whole() { Which::WholeRequest } else { Which::PerRequest }
    }

    /// The rows that go into one total.
    pub fn rows_in(&self, which: Which) -> impl Iterator<Item = &Row<'a>> + Clone {
        let fixed = if which == Which::OnUse { &[][..] } else { &self.rows };
        let own = if which == Which::WholeRequest { &self.builtin } else { &[][..] };
        let is_in = move |row: &&Row| row.trigger.is_some_and(|it| which.takes_in(it));
        fixed.iter().chain(own).chain(self.on_use.iter().filter(is_in))
    }

    /// What one total lacks.
    pub fn gaps_in(&self, which: Which) -> impl Iterator<Item = &Gap> {
        // A server has nothing that loads on use.
        let reaches = move |gap: &&Gap| which != Which::OnUse || gap.server.is_none();
        self.gaps.iter().filter(reaches).chain(match which {
            Which::OnUse | Which::Automatic => &self.on_use_gaps,
            Which::PerRequest => &[][..],
            Which::FullyLoaded => &self.deferred_gaps,
            Which::WholeRequest => &self.builtin_gaps,
        })
    }

    /// Whether one total is only a lower bound.
    pub fn is_floor(&self, which: Which) -> bool {
        self.gaps_in(which).next().is_some()
    }

    /// Why one total is not the whole truth, if it is not, and what to do about it.
    pub fn shortfall(&self, which: Which) -> Option<String> {
        self.unusable.clone().or_else(|| Some(self.gaps_in(which).next()?.sentence()))
    }

    pub fn crosses(&self) -> Option<bool> {
        self.threshold.as_ref()?.crosses
    }

    /// How the counts were made, for a unit that has more than one way.
    pub fn method(&self) -> Option<String> {
        let methods = Vec::from_iter(methods(self.account.sent(), self.unit));
        (!methods.is_empty()).then(|| methods.join("+"))
    }

    /// Whether any count was made without the vocabulary.
    pub fn is_estimated(&self) -> bool {
        let mut items = self.rows_in(Which::WholeRequest).filter_map(Row::item);
        items.any(|item| is_estimate(item, self.unit))
    }

    /// The largest reason why the sum of some rows is a range.
    pub fn uncertainty<'r>(
        &self,
        rows: impl Iterator<Item = &'r Row<'r>>,
        which: Which,
    ) -> Uncertainty<'r> {
        let width = |row: &&Row| row.costs.get(which).high - row.costs.get(which).low;
        let widest = rows.filter(|row| width(row) > 0).max_by_key(width);
        widest.and_then(|row| Uncertainty::of(row, self.unit)).unwrap_or(match which {
            Which::WholeRequest => Uncertainty::Billing,
            _ => Uncertainty::Deferral,
        })
    }
}

fn no_own_load(account: &Account) -> Gap {
    let title = account.title();
    if known_client(&account.id).is_some_and(|client| client.has_own_load) {
        let why = format!("the stream lacks what {title} itself sends");
        return Gap::new(why, "measure again, with agent-listing in the pipe");
    }
    let why = format!("what {title} itself sends is not on record");
    Gap::new(why, "measure a saved request with context-tare --request FILE")
}

/// A gap for each server whose deferred tools a real request shows only by name.
fn names_only(rows: &[Row]) -> Vec<Gap> {
    let mut servers: IndexMap<Option<&str>, u64> = IndexMap::new();
    for row in rows.iter().filter(|row| row.extent == Extent::NameOnly) {
        *servers.entry(row.server()).or_default() += 1;
    }
    let gap = |(server, tools): (Option<&str>, u64)| {
        let whose = server.map(|name| format!(" of server {name}")).unwrap_or_default();
        let why =
            format!("the request has only the name of {}{whose}", counted(tools, "deferred tool"));
        let settle = "for their full size, put mcp-capture before request-split - in the pipe";
        Gap { server: server.map(str::to_owned), ..Gap::new(why, settle) }
    };
    servers.into_iter().map(gap).collect()
}

/// One gap for the servers of the user's account whose tools a past session shows only by name.
fn connectors(rows: &[Row]) -> Vec<Gap> {
    let tools = rows.iter().filter(|row| row.extent == Extent::NameOnly).count() as u64;
    let why = format!("your sessions lack the full size of {}", counted(tools, "connector tool"));
    let settle = "start one with ENABLE_TOOL_SEARCH=false";
    // No change to a repository can alter them, so they stop no comparison.
    let unchanging =
        Some(Identity { subject: "connectors".into(), fingerprint: tools.to_string() });
    Vec::from_iter((tools > 0).then(|| Gap { unchanging, ..Gap::new(why, settle) }))
}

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
            let allowances = allowances.filter(|it| account.is_meant(&it.client));
            Ledger::new(account, unit, &Vec::from_iter(allowances))
        })
    }
}
