//! Finds the cuts that save, alone and together, by measuring the set-up again with them.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use anyhow::{Context, bail};
use serde_json::Value;
use tare_cli::wording::{grouped, some_of};
use tare_ledger::account::describe;
use tare_ledger::allowance::Allowance;
use tare_ledger::book::Ledger;
use tare_ledger::book::Ledgers;
use tare_ledger::stream::Stream;
use tare_stream::amount::{Amount, difference};
use tare_stream::{Item, Scope};

use super::MeasureWith;
use super::candidates::{Group, callable, smaller_listings};
use crate::cut::Cut;
use crate::edit::{Edit, Merge};
use crate::levers::{Trap, file_for};
use crate::survey::{Survey, has_only_its_name};

/// One client as it is now, the means to measure it otherwise, and the cuts taken so far.
pub struct Search<'a> {
    survey: &'a Survey<'a>,
    allowances: &'a [Allowance],
    measure: &'a MeasureWith<'a>,
    /// What is sent now and must still be, and whether it has its description now.
    wanted: HashMap<String, bool>,
    pub cuts: Vec<Cut>,
    /// The run with all of `cuts`, if there are any.
    pub result: Option<Trial>,
    pub warnings: Vec<String>,
}

/// What came of one run.
pub struct Trial {
    pub size: Amount,
    /// Tokens less than now. It is negative for a cost.
    pub saves: i64,
    /// Whether something that must stay is gone.
    loses_wanted: bool,
    /// The skills that must stay, and have lost their description.
    undescribed: Vec<String>,
    stream: Stream,
}

impl<'a> Search<'a> {
    pub fn new(
        survey: &'a Survey<'a>,
        allowances: &'a [Allowance],
        measure: &'a MeasureWith<'a>,
    ) -> Self {
        let wanted = callable(survey.ledger).filter(|item| survey.uses.wants(item));
        let wanted = wanted.map(|item| (describe(item), !has_only_its_name(item))).collect();
        Self { survey, allowances, measure, wanted, cuts: vec![], result: None, warnings: vec![] }
    }

    /// Takes each group that saves alone, or that adds to the saving of the others.
    pub fn take(&mut self, groups: Vec<Group>) -> anyhow::Result<()> {
        let mut measured = Vec::new();
        for group in groups {
            measured.extend(self.alone(group)?);
        }
        measured.sort_by_key(|(_, trial)| Reverse(trial.saves));
        let saving = measured.partition_point(|(_, trial)| trial.saves > 0);
        if saving > 1 {
            let cuts = Vec::from_iter(measured[..saving].iter().map(|(cut, _)| cut.clone()));
            let together = self.run(&cuts)?;
            // Cuts can undo each other, as when together they end deferral. Then they go one by one.
            if together.saves >= measured[0].1.saves && !together.loses_wanted {
                (self.cuts, self.result) = (cuts, Some(together));
                measured.drain(..saving);
            }
        }
        for (cut, alone) in measured {
            let (left_out, cost) = (cut.message.clone(), alone.saves.min(0).unsigned_abs());
            if !self.add(cut, Some(alone), |_| true)? && cost > 0 {
                self.warnings.push(format!(
                    "cutting {left_out} looks like a saving, but it would add {}, so it is left out",
                    grouped(cost)
                ));
            }
        }
        Ok(())
    }

    /// Measures a group alone, less any part that would take something wanted with it.
    pub fn alone(&self, mut group: Group) -> anyhow::Result<Option<(Cut, Trial)>> {
        let mut trial = self.run(&group)?;
        if trial.loses_wanted {
            group = self.harmless_among(&group)?;
            if group.is_empty() {
                return Ok(None);
            }
            trial = self.run(&group)?;
        }
        let mut cut = Cut { in_all: Some(trial.saves.unsigned_abs()), ..Cut::join(&group) };
        if let Edit::Merge(merge) = &mut cut.edit
            && group.iter().flat_map(Cut::merge).any(|part| part.file != merge.file)
            && let Some(file) = file_for(&merge.settings, Scope::Local, self.survey.ledger.account)
        {
            merge.file = file;
        }
        Ok((!trial.loses_wanted).then_some((cut, trial)))
    }

    /// `parts` are known to do harm together.
    fn harmless_among(&self, parts: &[Cut]) -> anyhow::Result<Group> {
        let mut harmless = Vec::new();
        for half in parts.chunks(parts.len().div_ceil(2)).filter(|_| parts.len() > 1) {
            match self.run(half)?.loses_wanted {
                true => harmless.extend(self.harmless_among(half)?),
                false => harmless.extend_from_slice(half),
            }
        }
        Ok(harmless)
    }

    /// Takes one more cut if it adds to the saving, and says whether it did.
    fn add(
        &mut self,
        cut: Cut,
        alone: Option<Trial>,
        is_fine: impl Fn(&Trial) -> bool,
    ) -> anyhow::Result<bool> {
        let saves_alone = alone.as_ref().map(|trial| trial.saves).filter(|saves| *saves > 0);
        let trial = match alone {
            Some(alone) if self.cuts.is_empty() => alone,
            _ => self.run(self.cuts.iter().chain([&cut]))?,
        };
        let gain = trial.saves - self.result.as_ref().map_or(0, |result| result.saves);
        let is_taken = gain > 0 && !trial.loses_wanted && is_fine(&trial);
        if is_taken {
            let with_others = saves_alone.is_none() && !self.cuts.is_empty();
            let in_all = Some(saves_alone.unwrap_or(gain).unsigned_abs());
            self.cuts.push(Cut { in_all, with_others, ..cut });
            self.result = Some(trial);
        }
        Ok(is_taken)
    }

    /// Takes the smallest listing in which the wanted skills keep their descriptions.
    pub fn shrink_listing(&mut self) -> anyhow::Result<()> {
        let gives_up = "Unused skills of plugins are listed by name only.";
        for group in self.read_result(|it| smaller_listings(self.survey, it, gives_up))? {
            if self.add(Cut::join(&group), None, |trial| trial.undescribed.is_empty())? {
                break;
            }
        }
        let undescribed = self.result.as_ref().map_or(&[][..], |result| &result.undescribed);
        if !undescribed.is_empty() {
            self.warnings.push(format!(
                "other skills take the room of {}, which is then listed by name only",
                some_of(undescribed)
            ));
        }
        Ok(())
    }

    /// Warns of a trap that the user has fallen into, or could.
    pub fn warn_of(&mut self, trap: &Trap) -> anyhow::Result<()> {
        let saves = |settings: fn() -> Value| {
            self.run_with(&Merge { settings: settings(), file: String::new() }).map(|it| it.saves)
        };
        let Trap { what, why, .. } = trap;
        let (verb, cost) = match saves(trap.set)? {
            added @ ..0 => ("would add", added.unsigned_abs()),
            _ => ("is set, and adds", saves(trap.undo)?.max(0).unsigned_abs()),
        };
        if cost > 0 {
            let cost = grouped(cost);
            self.warnings.push(format!("{what} looks like a saving, but it {verb} {cost}: {why}"));
        }
        Ok(())
    }

    fn run<'c>(&self, cuts: impl IntoIterator<Item = &'c Cut>) -> anyhow::Result<Trial> {
        self.run_with(&Merge::join(cuts.into_iter().flat_map(Cut::merge)))
    }

    fn run_with(&self, merge: &Merge) -> anyhow::Result<Trial> {
        let (before, which) = (self.survey.ledger, self.survey.ledger.headline());
        let stream = (self.measure)(&before.account.id, merge)?;
        let ledgers = Ledgers::new(&stream, self.allowances);
        let after = self.ledger_in(&ledgers)?;
        // What was not measured would pass for a saving.
        let known: HashSet<&str> = before.gaps_in(which).map(|gap| &*gap.why).collect();
        let new_gap = after.gaps_in(which).find(|gap| !known.contains(&*gap.why));
        if let Some(why) = &after.unusable {
            bail!("a cut cannot be measured: {why}");
        }
        let sent: HashMap<String, &Item> = callable(after).map(|it| (describe(it), it)).collect();
        let loses_wanted = self.wanted.keys().any(|name| !sent.contains_key(name));
        let had_description = |item: &&Item| self.wanted.get(&describe(item)) == Some(&true);
        let undescribed =
            callable(after).filter(|it| has_only_its_name(it)).filter(had_description);
        let undescribed = undescribed.map(|item| item.name.clone()).collect();
        let size = after.total(which);
        let saves = match new_gap {
            Some(_) => 0,
            None => difference(before.total(which).value, size.value),
        };
        Ok(Trial { size, saves, loses_wanted, undescribed, stream })
    }

    /// Reads the ledger of the set-up with the cuts that were taken.
    pub fn read_result<T>(&self, read: impl FnOnce(&Ledger) -> T) -> anyhow::Result<T> {
        let Some(result) = &self.result else { return Ok(read(self.survey.ledger)) };
        let ledgers = Ledgers::new(&result.stream, self.allowances);
        Ok(read(self.ledger_in(&ledgers)?))
    }

    fn ledger_in<'l, 's>(&self, ledgers: &'l Ledgers<'s>) -> anyhow::Result<&'l Ledger<'s>> {
        let Ledger { account, unit, .. } = self.survey.ledger;
        let again = ledgers.stream.accounts.get(&account.id);
        let again = again.with_context(|| format!("{} was not measured again", account.id))?;
        Ok(ledgers.get(again, *unit))
    }
}
