//! How much the totals have grown, and whether that is too much.

use indexmap::IndexMap;
use tare_cli::wording::grouped;
use tare_stream::amount::{Amount, difference};

use super::change::Change;
use super::compare::Comparison;
use super::growth::Growth;
use crate::gate::check::{Check, Outcome, Summand, heaviest};
use crate::ledger::book::Ledger;
use crate::ledger::rows::Which;
use crate::ledger::size::Size;
use crate::ledger::totals::Increase;
use crate::ledger::units::{converted, noun};

impl Comparison {
    /// The totals that are compared.
    pub fn totals(&self) -> impl Iterator<Item = Which> {
        self.growth.iter().map(|(which, _)| *which)
    }

    /// The increase of one total in the report's unit, if that total is compared.
    pub fn growth(&self, which: Which) -> Option<Amount<i64>> {
        let (_, growth) = self.growth.iter().find(|(of, _)| *of == which)?;
        Some(self.in_unit(growth))
    }

    fn in_unit(&self, Growth { before, by, .. }: &Growth) -> Amount<i64> {
        by.map(|by| {
            let after = before.value.saturating_add_signed(by);
            difference(converted(after, self.unit), converted(before.value, self.unit))
        })
    }

    pub fn increase(&self) -> Increase {
        let value = |which| self.growth(which).map(|growth| growth.value);
        let [per_request, fully_loaded] = Which::BOTH.map(|which| value(which).unwrap_or_default());
        let on_use = value(Which::OnUse).unwrap_or_default();
        Increase { per_request, fully_loaded, on_use, whole_request: value(Which::WholeRequest) }
    }

    /// Why a total may have grown by more than was measured, if that is so.
    pub fn shortfall(&self, ledger: &Ledger, which: Which) -> Option<String> {
        Some(ledger.gaps_in(which).find(|gap| self.gaps.may_have_grown(gap))?.sentence())
    }

    /// Whether it is certain that nothing has grown, but for what loads only when it is asked for.
    pub fn has_not_grown(&self, ledger: &Ledger) -> bool {
        self.held()
            .all(|(which, growth)| growth.by.high <= 0 && self.shortfall(ledger, *which).is_none())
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

    /// The file or server that has grown most.
    pub fn main_cause(&self) -> Option<String> {
        let mut sources: IndexMap<String, i64> = IndexMap::new();
        for change in self.changes.iter().filter(|change| !change.is_framing()) {
            let sizes = [Which::WholeRequest, Which::FullyLoaded, Which::Automatic];
            let size = sizes.into_iter().filter_map(|which| change.get(which)).max();
            *sources.entry(change.source()).or_default() += size.unwrap_or(0);
        }
        sources.into_iter().filter(|(_, size)| *size > 0).max_by_key(|it| it.1).map(|it| it.0)
    }

    /// The totals whose increase is limited. The body of a skill or an agent is in none of them.
    fn held(&self) -> impl Iterator<Item = &(Which, Growth)> {
        self.growth.iter().filter(|(which, _)| match which {
            Which::OnUse => false,
            Which::Automatic => self.has_automatic,
            _ => true,
        })
    }

    /// Holds each total's increase to `max`, of which a percentage is of the baseline's total.
    /// `accepted` gives the growth that is judged elsewhere, and is allowed on top.
    pub fn judge(
        &self,
        name: &str,
        ledger: &Ledger,
        max: Size,
        accepted: impl Fn(Which) -> u64,
    ) -> Vec<Check> {
        let judge = |(which, growth): &(Which, Growth)| Check {
            name: name.to_owned(),
            ..self.judge_one(ledger, *which, growth, max, accepted(*which))
        };
        self.held().map(judge).collect()
    }

    fn judge_one(
        &self,
        ledger: &Ledger,
        which: Which,
        growth: &Growth,
        max: Size,
        accepted: u64,
    ) -> Check {
        let span @ Amount { value, low, high } = self.in_unit(growth);
        let before = growth.before.map(|sum| converted(sum, self.unit));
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
        let said = format!("{}: {} {}", which.words(), span.with_signs(), noun(self.unit));
        let mut check = Check {
            client: Some(self.client.clone()),
            unit: Some(self.unit.name()),
            value: Some(value),
            limit: Some(allowed.value),
            ..Check::default()
        };
        let over = low.saturating_sub_unsigned(allowed.high);
        let doubt = (high > difference(allowed.low, 0)).then(|| {
            let of_share = "the baseline's total is a range; give the increase as a number";
            growth.why_a_range().unwrap_or(of_share).to_owned()
        });
        // What was not measured before may have been larger than all that has come since.
        let lost = self.gaps.closed().filter(|_| over > 0);
        check.message = if over > 0 && lost.is_none() {
            let changes = self.changes.iter();
            let part = |it: &Change| Some(Summand { name: it.label(), value: it.get(which)? });
            let (parts, words) = heaviest(changes.filter_map(part).collect(), "grown most");
            (check.result, check.over_by, check.heaviest) =
                (Outcome::Fail, Some(over as u64), parts);
            check.cause = self.main_cause();
            format!("{said}, {} over the allowed increase of {limit}{words}", grouped(over as u64))
        } else if let Some(why) = self.shortfall(ledger, which).or(lost).or(doubt) {
            let message = format!("{said}, against an allowed increase of {limit}, but {why}");
            check.cause = Some(why);
            message
        } else {
            check.result = Outcome::Pass;
            format!("{said}, within the allowed increase of {limit}")
        };
        check
    }
}
