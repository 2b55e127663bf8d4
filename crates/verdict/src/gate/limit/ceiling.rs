//! Holds a reading to its ceiling.

use tare_cli::wording::{counted, ends, grouped};
use tare_ledger::{Ledger, Size, Uncertainty, is_tokens, noun};
use tare_stream::amount::{Amount, difference};
use tare_stream::{ItemKind, word};

use super::reading::{Figure, Reading};
use crate::gate::check::{TOTALS, heaviest};
use crate::gate::{Check, Each, Limit, Measure, Outcome, Summand};

impl Limit {
    /// The result for one client.
    pub fn judge(&self, name: &str, reading: &Reading) -> Check {
        let ledger = reading.ledger;
        let is_count = self.measure == Measure::Tools;
        let unit = Some(if is_count { "tools" } else { ledger.unit.name() });
        let check = |result, message: &str| Check {
            unit,
            ..Check::new(name, Some(&ledger.account.id), self.level.cap(result), message)
        };
        let max = match (&reading.unusable, self.ceiling(ledger)) {
            (Some(why), _) => return check(Outcome::Unknown, why),
            (None, Err(why)) => return check(Outcome::Unknown, why),
            (None, Ok(max)) => max,
        };
        let held = |figure| Some((figure, self.ceiling_of(figure, max)?));
        let held: Vec<(&Figure, u64)> = reading.figures.iter().filter_map(held).collect();
        let result_of = |&(figure, max): &(&Figure, u64)| match figure.amount {
            Amount { low, .. } if low > max => Outcome::Fail,
            Amount { high, .. } if high > max || !reading.gaps.is_empty() => Outcome::Unknown,
            _ => Outcome::Pass,
        };
        let worst =
            held.iter().rev().max_by_key(|it| (result_of(it), difference(it.0.amount.high, it.1)));
        let Some(worst @ &(figure, max)) = worst else {
            return match reading.gaps.first() {
                Some(why) => check(Outcome::Unknown, why),
                None => check(Outcome::Pass, "there is nothing for it to check"),
            };
        };

        let Amount { value, low, high } = figure.amount;
        let result = result_of(worst);
        let is_floor = !reading.gaps.is_empty() && self.each != Some(Each::Item);
        let size = if is_floor { format!("at least {}", grouped(low)) } else { ends(low, high) };
        let size = if is_count { size } else { format!("{size} {}", noun(ledger.unit)) };
        let said = format!("{}: {size}", self.subject(figure));
        let limit = match self.max {
            _ if self.is_excepted(figure) => format!("{} (its own)", grouped(max)),
            Size::Percent(_) => format!("{} ({} of the window)", grouped(max), self.max),
            Size::Fixed(_) => grouped(max),
        };
        let (mut parts, mut cause) = (Vec::new(), reading.gaps.first().cloned());
        let message = match (result, reading.gaps.first()) {
            (Outcome::Fail, _) => {
                let others = held.iter().filter(|pair| result_of(pair) == Outcome::Fail);
                let part =
                    |it: &Figure| Summand::new(it.name.as_deref().unwrap_or(""), it.amount.value);
                let others: Vec<_> = others.map(|(figure, _)| part(figure)).collect();
                // Totals are over for one reason, unless a comparison shows otherwise.
                cause =
                    figure.name.clone().or(self.holds_every_request().then(|| TOTALS.to_owned()));
                let words;
                (parts, words) = match others.len() as u64 {
                    1 if figure.parts.len() < 2 => (figure.parts.clone(), String::new()),
                    1 => heaviest(figure.parts.clone(), "heaviest"),
                    over => heaviest(others, &format!("{over} are over, the heaviest")),
                };
                format!("{said}, {} over the limit of {limit}{words}", grouped(low - max))
            }
            (Outcome::Unknown, Some(why)) => {
                let more = match reading.gaps.len() as u64 - 1 {
                    0 => String::new(),
                    more => format!(" ({} not measured)", counted(more, "more thing")),
                };
                format!("{said}, against a limit of {limit}, but {why}{more}")
            }
            (Outcome::Unknown, None) => {
                let why = cause.insert(self.uncertainty(ledger, figure).sentence());
                format!("{said}, which may be over or under the limit of {limit}, because {why}")
            }
            _ => format!("{said}, {} under the limit of {limit}", grouped(max - high)),
        };
        Check {
            value: Some(difference(value, 0)),
            range: figure.amount.range(),
            limit: Some(max),
            over_by: (low > max).then(|| low - max),
            heaviest: parts,
            cause,
            ..check(result, &message)
        }
    }

    fn uncertainty<'a>(&self, ledger: &'a Ledger, figure: &Figure<'a>) -> Uncertainty<'a> {
        // A list as served has no rows, and only a secret makes it a range.
        let mut tools = ledger.account.items.iter().filter(|it| it.kind == ItemKind::Tool);
        match tools.find(|it| self.measure == Measure::Served && it.unseen_chars.is_some()) {
            Some(tool) => Uncertainty::TextUnseen(tool),
            None => ledger.uncertainty(figure.rows.iter().copied(), self.which()),
        }
    }

    fn ceiling(&self, ledger: &Ledger) -> Result<u64, &'static str> {
        match (self.max, ledger.account.context_window()) {
            (Size::Fixed(max), _) => Ok(max),
            _ if !is_tokens(ledger.unit) => {
                Err("a share of the window needs a unit of tokens; give the limit as a number")
            }
            (share, Some(window)) => Ok(share.of(window)),
            (_, None) => Err("the window is not known; give the limit as a number"),
        }
    }

    /// `None` for a figure that is exempt.
    fn ceiling_of(&self, figure: &Figure, max: u64) -> Option<u64> {
        let own = figure.name.as_ref().and_then(|name| self.except.0.get(name));
        own.copied().unwrap_or(Some(max))
    }

    /// Whether a figure is held by something other than `max`, or by nothing.
    pub fn is_excepted(&self, figure: &Figure) -> bool {
        figure.name.as_ref().is_some_and(|name| self.except.0.contains_key(name))
    }

    fn subject(&self, figure: &Figure) -> String {
        let measure = match self.measure {
            Measure::Served => "as served",
            Measure::Tools => "number of tools",
            _ => self.which().words(),
        };
        let selectors = [
            self.server.as_ref().map(|server| format!("server {}", server.text())),
            self.kind.map(|kind| format!("kind {}", word(&kind))),
            self.item.as_ref().map(|item| item.text().to_owned()),
        ];
        let mut words: Vec<String> = match &figure.name {
            Some(name) => vec![name.clone()],
            None => selectors.into_iter().flatten().collect(),
        };
        words.push(measure.to_owned());
        words.join(", ")
    }
}
