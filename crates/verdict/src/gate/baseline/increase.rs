//! How much the totals have grown, and whether that is too much.

use tare_cli::wording::grouped;
use tare_ledger::{Size, Which, noun};
use tare_stream::amount::{Amount, difference};

use super::compare::Growth;
use crate::gate::check::heaviest;
use crate::gate::{Change, Check, Comparison, Outcome, Summand};

impl Comparison {
    /// The increase of one total in the report's unit, if that total is compared.
    pub fn growth(&self, which: Which) -> Option<Amount<i64>> {
        Some(self.growth.get(&which)?.by)
    }

    /// The increase of each total that records and rules are told of.
    pub fn increase(&self) -> impl Iterator<Item = (Which, Amount<i64>)> {
        let told = [Which::PerRequest, Which::FullyLoaded, Which::OnUse, Which::WholeRequest];
        told.into_iter().filter_map(|which| Some((which, self.growth(which)?)))
    }

    /// Whether it is certain that nothing has grown, but for what loads only when it is asked for.
    pub fn has_not_grown(&self) -> bool {
        self.growth.values().all(|it| !it.is_held || (it.by.high <= 0 && it.shortfall.is_none()))
    }

    /// Whether it has a change of the same size in the same item, whatever folder names that.
    pub fn has_like(&self, change: &Change) -> bool {
        let about = |it: &Change| {
            let name = it.name.rsplit('/').next().map(str::to_owned);
            (it.server.clone(), name, it.per_request, it.fully_loaded, it.on_use)
        };
        let wanted = about(change);
        self.changes.iter().any(|it| it.of == change.of && about(it) == wanted)
    }

    /// Holds each total's increase to `max`, of which a percentage is of the baseline's total.
    /// `accepted` gives the growth that is judged elsewhere, and is allowed on top.
    pub fn judge(&self, name: &str, max: Size, accepted: impl Fn(Which) -> u64) -> Vec<Check> {
        let held = self.growth.iter().filter(|(_, growth)| growth.is_held);
        held.map(|(which, _)| self.judge_one(name, *which, max, accepted(*which))).collect()
    }

    fn judge_one(&self, name: &str, which: Which, max: Size, accepted: u64) -> Check {
        let Growth { before, by, why_a_range, shortfall, .. } = &self.growth[&which];
        let allowed = before.map(|before| max.of(before).saturating_add(accepted));
        let limit = match max {
            _ if accepted > 0 => {
                format!("{max} beyond the {} that the budget holds", grouped(accepted))
            }
            Size::Fixed(_) => max.to_string(),
            Size::Percent(_) => {
                format!("{} ({max} of {})", grouped(allowed.value), grouped(before.value))
            }
        };
        let said = format!("{}: {} {}", which.words(), by.with_signs(), noun(self.unit));
        let check = |result, message| Check {
            unit: Some(self.unit.name()),
            value: Some(by.value),
            limit: Some(allowed.value),
            ..Check::new(name, Some(&self.client), result, format!("{said}, {message}"))
        };
        let over = by.low.saturating_sub_unsigned(allowed.high).max(0).unsigned_abs();
        // What was not measured before may have been larger than all that has come since.
        let lost = self.closed_gap.as_deref().filter(|_| over > 0);
        if over > 0 && lost.is_none() {
            let part = |it: &Change| Some(Summand { name: it.label(), value: it.get(which)? });
            let (heaviest, words) =
                heaviest(self.changes.iter().filter_map(part).collect(), "grown most");
            let message = format!("{} over the allowed increase of {limit}{words}", grouped(over));
            let cause = Change::main_cause(&self.changes);
            return Check { over_by: Some(over), heaviest, cause, ..check(Outcome::Fail, message) };
        }
        let of_share = "the baseline's total is a range; give the increase as a number";
        let may_be_over = by.high > difference(allowed.low, 0);
        let doubt = may_be_over.then(|| why_a_range.as_deref().unwrap_or(of_share));
        let Some(why) = shortfall.as_deref().or(lost).or(doubt) else {
            return check(Outcome::Pass, format!("within the allowed increase of {limit}"));
        };
        let message = format!("against an allowed increase of {limit}, but {why}");
        Check { cause: Some(why.to_owned()), ..check(Outcome::Unknown, message) }
    }
}
