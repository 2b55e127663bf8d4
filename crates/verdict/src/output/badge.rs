//! The totals as the JSON of a shields.io endpoint badge.

use serde_json::json;
use tare_ledger::{Which, noun};
use tare_stream::text::printable_json;

use super::overview::figure;
use crate::gate::check::{Outcome, worst};
use crate::report::{ClientReport, Report};

pub fn text(report: &Report) -> String {
    let named = |client: &ClientReport| match report.clients.len() {
        1 => totals(client),
        _ => format!("{}: {}", client.total.client, totals(client)),
    };
    let is_blank = !report.stream.has_items();
    let message = match is_blank {
        true => "unknown".to_owned(),
        false => report.clients.iter().map(named).collect::<Vec<_>>().join(" | "),
    };
    let in_doubt = |client: &ClientReport| {
        client.ledger.shortfall(Which::PerRequest).is_some() || client.total.partial
    };
    let colour = match worst(&report.checks) {
        Some(Outcome::Fail) => "red",
        Some(Outcome::Unknown) => "lightgrey",
        _ if is_blank || report.clients.iter().any(in_doubt) => "lightgrey",
        Some(Outcome::Warn) => "yellow",
        Some(Outcome::Pass) => "brightgreen",
        None => "blue",
    };
    let badge =
        json!({"schemaVersion": 1, "label": "context tare", "message": message, "color": colour});
    format!("{}\n", printable_json(&badge.to_string()))
}

fn totals(client: &ClientReport) -> String {
    if client.ledger.unusable.is_some() {
        return "unknown".to_owned();
    }
    let [paid, whole] = Which::BOTH.map(|which| figure(client.ledger, which));
    let unit = noun(client.ledger.unit);
    if paid == whole { format!("{paid} {unit}") } else { format!("{paid} {unit}, {whole} loaded") }
}
