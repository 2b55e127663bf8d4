//! Schemas, and large parts of them, that a server repeats from tool to tool.

use tare_cli::wording::counted;
use tare_stream::Load;
use tare_stream::amount::{Amount, scaled};

use super::may_maintain;
use super::record::{Advice, Topic};
use super::removal::Remover;
use crate::ledger::book::Ledger;
use crate::ledger::rows::{Costs, Which};
use crate::ledger::units::converted;

/// Anything less, in the report's unit, is not worth a line.
const LEAST_SAVING: u64 = 100;

pub fn find(ledger: &Ledger, remover: &Remover) -> Vec<Advice> {
    let shares = &ledger.account.repeats.shares;
    let mut all = Vec::new();
    for (server, rows) in &remover.servers {
        let item = rows.iter().find_map(|row| row.item());
        if !item.is_some_and(|item| may_maintain(item.scope)) {
            continue;
        }
        let repeating = rows.iter().filter(|row| row.is_tool()).filter_map(|row| {
            Some((row, *shares.get(&((*server).to_owned(), row.item()?.name.clone()))?))
        });
        let repeating: Vec<_> = repeating.collect();
        let [per_request, fully_loaded] = Which::BOTH.map(|which| {
            let paid = repeating
                .iter()
                .filter(|(row, _)| which == Which::FullyLoaded || row.load != Load::Deferred);
            let sum = paid.map(|(row, share)| scaled(row.costs.fully_loaded.value, *share)).sum();
            Amount::exact(converted(sum, ledger.unit))
        });
        if fully_loaded.value >= LEAST_SAVING {
            let tools = counted(repeating.len() as u64, "tool");
            let message =
                format!("server {server} repeats parts of other tools' schemas in {tools}");
            let how =
                "if you maintain it, merge those tools or drop the definitions they do not use";
            let advice = Advice::new(
                ledger,
                Topic::RepeatedSchema,
                server,
                Costs { per_request, fully_loaded },
            );
            all.push(Advice { estimated: true, ..advice.by_hand(message, how.to_owned()) });
        }
    }
    all
}
