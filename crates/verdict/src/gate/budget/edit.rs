//! Changes a budget file, and records each change in it.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};
use tare_cli::files::{Existing, real_path, write_atomically};
use tare_stream::Unit;
use tare_stream::amount::{Amount, difference};
use toml_edit::{Datetime, DocumentMut};

use super::Budget;
use super::extend::Today;
use super::file_edits::{
    append, one_line_each, set_keeping_comments, table, written, written_exceptions,
};
use crate::gate::check::{Check, Level, Outcome};
use crate::gate::judge::{Accept, Gate, NeededRoom};
use crate::gate::limit::{Limit, Measure};
use crate::ledger::allowance::Allowance;
use crate::ledger::book::Ledger;
use crate::ledger::size::Size;
use crate::ledger::stream::Stream;

/// What the command line asks to have done to the budget.
#[derive(Clone, Debug)]
pub enum BudgetEdit {
    Init { unit: Option<Unit>, headroom: Option<Size>, why: Option<String> },
    Raise { names: Vec<String>, to: Option<Size>, why: String },
    Tighten { why: Option<String> },
    Update { why: Option<String> },
}

/// One thing to record: a name, and its new ceiling if that moves.
pub(super) type Step = (String, Option<Size>);

impl BudgetEdit {
    /// Whether the allowances that flags give are written into the budget.
    pub fn keeps_allowances(&self) -> bool {
        matches!(self, Self::Init { .. } | Self::Update { .. })
    }

    /// Writes the file, or leaves it as it was. Gives the new budget, and a line on each change.
    /// `given` are the allowances of the command line.
    pub fn apply(
        &self,
        path: &Path,
        stream: &Stream,
        given: &[Allowance],
        accept: Accept,
    ) -> anyhow::Result<(Budget, Vec<String>)> {
        let today = Today { stream, given, accept };
        if let Self::Init { unit, headroom, why } = self {
            let budget = today.first_budget(path, *unit, *headroom)?;
            let steps: Vec<Step> = budget.guarded().into_keys().map(|name| (name, None)).collect();
            let (budget, _) = budget.after(&steps, why.as_deref().unwrap_or("first budget"))?;
            let budget = budget.compacted()?;
            write_atomically(path, budget.text.as_bytes(), Existing::Keep)?;
            return Ok((budget, vec![format!("wrote {}", path.display())]));
        }
        // Read again under the lock, so that an edit made since we started is not lost.
        let _lock = lock(path)?;
        let old = Budget::load(path)?;
        let (new, steps, why) = match self {
            Self::Raise { names, to, why } => {
                let raise = |gate: &Gate| {
                    let is_all =
                        names.iter().any(|it| it == "all") && !old.limit.contains_key("all");
                    let names = if is_all { old.exceeded(gate, *to)? } else { names.clone() };
                    let along = old
                        .raised_along(&names, gate)
                        .into_iter()
                        .map(|it| old.raise(it, None, gate));
                    names.iter().map(|it| old.raise(it, *to, gate)).chain(along).collect()
                };
                let steps: anyhow::Result<_> = today.on_terms_of(&old, raise);
                let steps: Vec<Step> = steps?;
                (today.with_own_load(&old, &steps)?, steps, why.as_str())
            }
            Self::Update { why } => {
                old.refuse_tampering("update")?;
                let new = today.extended(&old)?;
                let steps = new.steps_from(&old, &today)?;
                (new, steps, why.as_deref().unwrap_or("brought up to date"))
            }
            Self::Tighten { why } => {
                let steps = today.on_terms_of(&old, |gate| old.tighten(gate))?;
                if steps.is_empty() {
                    return Ok((old, vec!["no limit can be lowered".to_owned()]));
                }
                (today.with_own_load(&old, &steps)?, steps, why.as_deref().unwrap_or("tightened"))
            }
            Self::Init { .. } => unreachable!("it has no old budget, and has returned"),
        };
        let (new, mut said) = new.after(&steps, why)?;
        if new.text == old.text {
            return Ok((old, vec!["the budget is up to date".to_owned()]));
        }
        write_atomically(path, new.text.as_bytes(), Existing::Replace)?;
        said.extend(steps.is_empty().then(|| format!("brought {} up to date", path.display())));
        Ok((new, said))
    }
}

/// Keeps other edits of the budget waiting. The lock is on its folder, since the file is replaced.
fn lock(path: &Path) -> anyhow::Result<File> {
    let real = real_path(path);
    let folder = File::open(real.parent().unwrap_or(Path::new(".")));
    let locked = folder.and_then(|folder| folder.lock().map(|()| folder));
    locked.with_context(|| format!("cannot lock {} against other edits", path.display()))
}

/// Whether a figure is over a limit that can fail, or may be.
fn is_exceeded(name: &str, limit: &Limit, gate: &Gate) -> bool {
    let is_over = |check: &Check| check.result == Outcome::Fail || check.may_be_over();
    gate.judge(name, limit, true).iter().any(is_over)
}

impl Budget {
    fn need(&self, name: &str, gate: &Gate) -> anyhow::Result<Option<NeededRoom>> {
        let misfit = self.misfits(gate).pop().map(|check| check.message);
        let need = misfit.map_or_else(|| gate.need(&self.limit[name], self.has_history(name)), Err);
        need.map_err(|why| anyhow!("cannot set {name} from today's figures: {why}"))
    }

    /// A limit on `automatic` takes in all that one on `per_request` does, so it follows that up.
    fn raised_along(&self, names: &[String], gate: &Gate) -> Vec<&String> {
        let is_on = |limit: &Limit, measure| limit.measure == measure && limit.is_on_a_total();
        let raised = || names.iter().filter_map(|name| self.limit.get(name));
        let follows = |(name, limit): &(&String, &Limit)| {
            is_on(limit, Measure::Automatic)
                && !names.contains(name)
                && raised().any(|it| is_on(it, Measure::PerRequest) && it.client == limit.client)
                && is_exceeded(name, limit, gate)
        };
        self.limit.iter().filter(follows).map(|(name, _)| name).collect()
    }

    /// The names that `--raise all` stands for.
    fn exceeded(&self, gate: &Gate, to: Option<Size>) -> anyhow::Result<Vec<String>> {
        ensure!(to.is_none(), "--to sets one limit; give --raise its name");
        let is_over = |(name, limit): &(&String, &Limit)| is_exceeded(name, limit, gate);
        let names = Vec::from_iter(self.limit.iter().filter(is_over).map(|it| it.0.clone()));
        ensure!(!names.is_empty(), "no limit of the budget is exceeded, so none was raised");
        Ok(names)
    }

    /// The budget with one line for each name in its history. With several clients each limit has
    /// one line too, so that the file stays short enough to review.
    fn compacted(&self) -> anyhow::Result<Self> {
        let mut document: DocumentMut = self.text.parse()?;
        let tables = if self.counted.len() > 1 {
            &["counted", "limit", "history"][..]
        } else {
            &["history"]
        };
        tables.iter().for_each(|name| one_line_each(table(&mut document, name)));
        self.rewritten(&document)
    }

    fn raise(&self, given: &str, to: Option<Size>, gate: &Gate) -> anyhow::Result<Step> {
        let guarded = self.guarded();
        let known = || guarded.keys().chain(self.history.keys()).map(String::as_str);
        let spellings = ["", "rule.", "allowance."].map(|table| format!("{table}{given}"));
        let Some(name) = spellings.into_iter().find(|name| known().any(|it| it == name)) else {
            let names = Vec::from_iter(guarded.keys().map(String::as_str)).join(", ");
            bail!("the budget has no {given}; give --raise one of: {names}");
        };
        let is_pending =
            !self.has_history(&name) || self.tampering().iter().any(|check| check.name == name);
        let to = match (self.limit.get(&name), to) {
            (None, Some(_)) => bail!("{name} is not a limit, so --to does not apply; leave it out"),
            (None, None) => None,
            (Some(_), Some(to)) => Some(to),
            (Some(limit), None) => match limit.max {
                Size::Percent(_) => None,
                Size::Fixed(max) => {
                    let need = self.need(&name, gate)?.unwrap_or_default();
                    let fitting = self.fitting(limit, need);
                    // A ceiling that was set by hand stands, if it is high enough.
                    (need.size > max || (fitting > max && !is_pending))
                        .then_some(Size::Fixed(fitting))
                }
            },
        };
        if to.is_none() && !is_pending {
            bail!("{name} needs no raise, or is a percentage; to move it anyway, give --to N");
        }
        Ok((name, to))
    }

    /// A new record would vouch for an edit that was made by hand.
    fn refuse_tampering(&self, verb: &str) -> anyhow::Result<()> {
        match self.tampering().first() {
            Some(check) => bail!("cannot {verb}: [{}] {}", check.name, check.message),
            None => Ok(()),
        }
    }

    fn tighten(&self, gate: &Gate) -> anyhow::Result<Vec<Step>> {
        self.refuse_tampering("tighten")?;
        let mut steps = Vec::new();
        for (name, limit) in &self.limit {
            if let Size::Fixed(max) = limit.max
                && let Some(need) = self.need(name, gate)?
            {
                let fitting = self.fitting(limit, need);
                steps.extend((fitting < max).then(|| (name.clone(), Some(Size::Fixed(fitting)))));
            }
        }
        Ok(steps)
    }

    /// What to record now that `old` has been extended to this budget.
    fn steps_from(&self, old: &Self, today: &Today) -> anyhow::Result<Vec<Step>> {
        let was = old.guarded();
        let mut steps = Vec::new();
        for (name, terms) in self.guarded() {
            let to = self.moved_ceiling(&name, old, today)?.map(Size::Fixed);
            let is_new = was.get(&name).is_none_or(|was| was.seal(&name) != terms.seal(&name));
            steps.extend((to.is_some() || is_new).then_some((name, to)));
        }
        Ok(steps)
    }

    /// A ceiling moves by the change in the client's own load, and in the room that is kept for
    /// hooks that were not run. So one that real growth has exceeded stays exceeded by as much.
    fn moved_ceiling(&self, name: &str, old: &Self, today: &Today) -> anyhow::Result<Option<u64>> {
        let Some(limit @ &Limit { max: Size::Fixed(max), .. }) = old.limit.get(name) else {
            return Ok(None);
        };
        let (is_given, today) = (!today.given.is_empty(), Today { given: &[], ..*today });
        let Some(now) = today.on_terms_of(self, |gate| self.need(name, gate))? else {
            return Ok(None);
        };
        let (before, was_over) = today.on_terms_of(old, |gate| {
            let was_over = gate.judge(name, limit, true).iter().any(|it| it.over_by.is_some());
            (Gate::largest(limit, &gate.readings(limit)), was_over)
        });
        // A size that is given for something unmeasured is no growth.
        if is_given && !was_over && now.size > max {
            return Ok(Some(self.fitting(limit, now)));
        }
        let with_old_load = today.on_terms_of(self, |gate| {
            let readings = gate.readings(limit).into_iter().map(|(ledger, _)| {
                let recorded = old.outdated_own_load(ledger);
                (
                    ledger,
                    limit.read(ledger, recorded.filter(|_| limit.measure == Measure::WholeRequest)),
                )
            });
            Gate::largest(limit, &Vec::from_iter(readings))
        });
        let shift =
            difference(now.size, with_old_load.size) + difference(now.for_hooks, before.for_hooks);
        Ok((shift != 0).then(|| max.saturating_add_signed(shift)))
    }

    /// The client's own load as this budget records it, if our counting or the client's release has
    /// changed since. Otherwise a change in that load comes from the repository's settings.
    fn outdated_own_load(&self, ledger: &Ledger) -> Option<Amount> {
        let counted = self.counted.get(&ledger.account.id)?;
        let has_changed = self.is_outdated() || counted.other_release(ledger.account).is_some();
        let recorded = counted.builtin.filter(|_| has_changed && counted.unit == Some(ledger.unit));
        recorded.map(|size| Amount::exact(size.0))
    }

    /// The budget with the steps taken and recorded, and everything else in its text as it was.
    fn after(&self, steps: &[Step], why: &str) -> anyhow::Result<(Self, Vec<String>)> {
        let mut document: DocumentMut = self.text.parse()?;
        let today = jiff::Timestamp::now().strftime("%F").to_string().parse::<Datetime>()?;
        let guarded = self.guarded();
        let mut said = Vec::new();
        for (name, to) in steps {
            let mut terms = guarded.get(name).cloned().unwrap_or_default();
            let recorded = self.last_entry(name).and_then(|entry| entry.to);
            let from = recorded.or(terms.max.filter(|_| to.is_some()));
            if let Some(to) = to {
                set_keeping_comments(&mut document["limit"][name]["max"], written(*to));
                terms.max = Some(*to);
            }
            said.push(match from.zip(terms.max).filter(|(from, to)| from != to) {
                Some((from, to)) => format!("moved {name} from {from} to {to}"),
                None => format!("recorded {name} as it now stands"),
            });

            let except = &terms.except.0;
            let fields = [
                ("from", from.map(written)),
                ("to", terms.max.map(written)),
                ("removed", terms.shape.is_null().then(|| true.into())),
                ("level", (terms.level == Level::Warn).then(|| "warn".into())),
                ("except", (!except.is_empty()).then(|| written_exceptions(except.iter()))),
                ("date", Some(today.into())),
                ("why", Some(why.into())),
                ("revision", self.revision.filter(|it| *it > 1).map(|it| i64::from(it).into())),
                ("seal", Some(terms.seal(name).into())),
            ];
            let entry = fields.into_iter().filter_map(|(key, field)| Some((key, field?)));
            append(&mut document, name, entry.collect());
        }
        Ok((self.rewritten(&document)?, said))
    }
}
