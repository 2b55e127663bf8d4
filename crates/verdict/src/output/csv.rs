//! The costs as a spreadsheet. It has no row of totals, so that a column's sum is right.

use tare_ledger::{By, Which};
use tare_stream::amount::Amount;
use tare_stream::text::printable;
use tare_stream::word;

use crate::report::Report;

const HEADS: &str = "client,kind,server,name,load,unit,per_request,fully_loaded,per_request_low,\
                     per_request_high,fully_loaded_low,fully_loaded_high,plugin,reason";

pub fn text(report: &Report) -> anyhow::Result<String> {
    let mut sheet = csv::Writer::from_writer(Vec::new());
    sheet.write_record(HEADS.split(','))?;
    for client in &report.clients {
        let (id, unit) = (client.total.client.as_str(), client.total.unit.name());
        // A group has the columns of an item, so that one spreadsheet reads both.
        for group in report.groups(client) {
            let named = |by| if group.by == by { group.name.as_str() } else { "" };
            let words = [id, &word(&group.by), named(By::Server), &group.name, "", unit].map(cell);
            let reason = if group.floor { "at least: a server was not measured" } else { "" };
            let cells = words.into_iter().chain(figures(group.amounts()));
            sheet.write_record(cells.chain([named(By::Plugin), reason].map(cell)))?;
        }
        for cost in report.listed(client).filter(|_| report.by.is_none()) {
            let [server, plugin, reason] = [&cost.server, &cost.plugin, &cost.reason]
                .map(|it| it.as_deref().unwrap_or_default());
            // Two of the client's own parts may share a name.
            let name = if cost.of == "builtin" { cost.label() } else { cost.name.clone() };
            let words = [id, &cost.of, server, &name, &word(&cost.load), unit].map(cell);
            let cells = words.into_iter().chain(figures(Which::BOTH.map(|which| cost.get(which))));
            sheet.write_record(cells.chain([plugin, reason].map(cell)))?;
        }
        // What is unknown gets a row with no figures, where a zero would be a claim.
        let gaps =
            client.ledger.gaps_in(Which::FullyLoaded).map(|gap| (gap.server.as_deref(), &gap.why));
        for (server, why) in client.ledger.unusable.iter().map(|why| (None, why)).chain(gaps) {
            let server = server.unwrap_or_default();
            let words = [id, "unmeasured", server, server, "unknown", unit];
            sheet.write_record(words.into_iter().chain([""; 7]).chain([&**why]).map(cell))?;
        }
    }
    Ok(String::from_utf8(sheet.into_inner()?)?)
}

fn figures([paid, whole]: [Amount; 2]) -> [String; 6] {
    [paid.value, whole.value, paid.low, paid.high, whole.low, whole.high].map(|it| it.to_string())
}

/// A cell that a spreadsheet will not run as a formula.
pub fn cell(text: &str) -> String {
    let cell = printable(text);
    let guard = if cell.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("{guard}{cell}")
}
