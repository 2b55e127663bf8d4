//! Changes a budget file, and records each change in it.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};
use tare_cli::files::{Existing, real_path, write_atomically};
use tare_ledger::Size;
use tare_stream::Unit;
use tare_stream::amount::difference;
use toml_edit::{Datetime, DocumentMut};

use super::file_edits::{
    append, one_line_each, set_keeping_comments, table, written, written_exceptions,
};
use crate::gate::{Budget, Check, Gate, Level, Limit, Measure, NeededRoom, Outcome, Today};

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
    pub fn apply(&self, path: &Path, today: Today) -> anyhow::Result<(Budget, Vec<String>)> {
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
                let steps = today.on_terms_of(&old, |gate| old.raises(names, *to, gate))?;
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
/// Windows cannot open a folder as a file, so there the edits do not wait.
fn lock(path: &Path) -> anyhow::Result<Option<File>> {
    let real = real_path(path);
    let folder = (!cfg!(windows)).then(|| File::open(real.parent().unwrap_or(Path::new("."))));
    let locked = folder.map(|folder| folder.and_then(|it| it.lock().map(|()| it))).transpose();
    locked.with_context(|| format!("cannot lock {} against other edits", path.display()))
}

impl Budget {
    fn need(&self, name: &str, gate: &Gate) -> anyhow::Result<Option<NeededRoom>> {
        let misfit = self.misfits(gate).pop().map(|check| check.message);
        let need = misfit.map_or_else(|| gate.need(name, &self.limit[name]), Err);
        need.map_err(|why| anyhow!("cannot set {name} from today's figures: {why}"))
    }

    /// The steps of `--raise`, for which `all` stands for every limit that is exceeded.
    fn raises(&self, names: &[String], to: Option<Size>, gate: &Gate) -> anyhow::Result<Vec<Step>> {
        let is_over = |check: &Check| check.result == Outcome::Fail || check.may_be_over();
        let exceeded = self.limit.iter().filter(|it| gate.judge(it.0, it.1).iter().any(is_over));
        let exceeded = Vec::from_iter(exceeded.map(|(name, _)| name.clone()));
        if names.iter().any(|it| it == "all") && !self.limit.contains_key("all") {
            ensure!(to.is_none(), "--to sets one limit; give --raise its name");
            ensure!(!exceeded.is_empty(), "no limit of the budget is exceeded, so none was raised");
            return exceeded.iter().map(|name| self.raise(name, None, gate)).collect();
        }
        // A limit on `automatic` takes in all that one on `per_request` does, so it follows that up.
        let client_of = |name: &String, measure| {
            let limit =
                self.limit.get(name).filter(|it| it.measure == measure && it.is_on_a_total());
            limit.map(|it| &it.client)
        };
        let raised =
            Vec::from_iter(names.iter().filter_map(|it| client_of(it, Measure::PerRequest)));
        let follows =
            |name| client_of(name, Measure::Automatic).is_some_and(|it| raised.contains(&it));
        let along = exceeded.iter().filter(|name| !names.contains(name) && follows(name));
        let along = along.map(|name| self.raise(name, None, gate));
        names.iter().map(|name| self.raise(name, to, gate)).chain(along).collect()
    }

    /// The budget with one line for each name in its history. With several clients each limit has
    /// one line too, so that the file stays short enough to review.
    fn compacted(&self) -> anyhow::Result<Self> {
        let mut document: DocumentMut = self.text.parse()?;
        let others = ["counted", "limit"].into_iter().filter(|_| self.counted.len() > 1);
        others.chain(["history"]).for_each(|name| one_line_each(table(&mut document, name)));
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
            (Some(limit @ &Limit { max: Size::Fixed(max), .. }), None) => {
                let need = self.need(&name, gate)?.unwrap_or_default();
                let fitting = self.fitting(limit, need);
                // A ceiling that was set by hand stands, if it is high enough.
                (need.size > max || (fitting > max && !is_pending)).then_some(Size::Fixed(fitting))
            }
            (_, to) => to,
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
            let was_over = gate.judge(name, limit).iter().any(|it| it.over_by.is_some());
            (limit.needed_room(&gate.readings(limit)), was_over)
        });
        // A size that is given for something unmeasured is no growth.
        if is_given && !was_over && now.size > max {
            return Ok(Some(self.fitting(limit, now)));
        }
        let with_old_load = today.on_terms_of(self, |gate| {
            let ledgers = gate.readings(limit).into_iter().map(|reading| reading.ledger);
            limit.needed_room(&Vec::from_iter(
                ledgers.map(|it| limit.read(it, old.outdated_own_load(it))),
            ))
        });
        let shift =
            difference(now.size, with_old_load.size) + difference(now.for_hooks, before.for_hooks);
        Ok((shift != 0).then(|| max.saturating_add_signed(shift)))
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

            let except = Some(&terms.except).filter(|it| !it.0.is_empty());
            let fields = [
                ("from", from.map(written)),
                ("to", terms.max.map(written)),
                ("removed", terms.shape.is_null().then(|| true.into())),
                ("level", (terms.level == Level::Warn).then(|| "warn".into())),
                ("except", except.map(written_exceptions)),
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
