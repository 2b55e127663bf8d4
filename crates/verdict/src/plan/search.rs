//! Finds the cuts that save, alone and together.

use std::cmp::Reverse;

use serde_json::Value;
use tare_cli::wording::{grouped, some_of};
use tare_setup::{Merge, Trap, join_settings};

use super::listing;
use super::proposal::{CutPart, Proposal};
use super::record::Cut;
use super::trial::{Trial, Trials};
use crate::advice::uses::Uses;

/// The cuts that were taken so far.
pub struct Search<'a> {
    trials: &'a Trials<'a>,
    pub cuts: Vec<Cut>,
    /// The run with all of `cuts`, if there are any.
    pub result: Option<Trial>,
    pub warnings: Vec<String>,
}

impl<'a> Search<'a> {
    pub fn new(trials: &'a Trials<'a>) -> Self {
        Self { trials, cuts: Vec::new(), result: None, warnings: Vec::new() }
    }

    /// Takes each proposal that saves alone, or that adds to the saving of the others.
    pub fn take(&mut self, proposals: Vec<Proposal>) -> anyhow::Result<()> {
        let mut measured = Vec::new();
        for proposal in proposals {
            measured.extend(self.alone(proposal)?);
        }
        measured.sort_by_key(|(_, trial)| Reverse(trial.saves));
        let saving = measured.partition_point(|(_, trial)| trial.saves > 0);
        if saving > 1 {
            let cut = |(proposal, trial): &(Proposal, Trial)| {
                self.cut(proposal.clone(), trial.saves, false)
            };
            let cuts = Vec::from_iter(measured[..saving].iter().map(cut));
            let together = self.trials.run(&joined(cuts.iter().map(|cut| &cut.merge)))?;
            // Cuts can undo each other, as when together they end deferral. Then they go one by one.
            if together.saves >= measured[0].1.saves && !together.loses_wanted {
                (self.cuts, self.result) = (cuts, Some(together));
                measured.drain(..saving);
            }
        }
        for (proposal, alone) in measured {
            let cost = alone.saves.min(0).unsigned_abs();
            let left_out = self.cut(proposal.clone(), 0, false).what;
            if !self.add(proposal, Some(alone), |_| true)? && cost > 0 {
                self.warnings.push(format!(
                    "cutting {left_out} looks like a saving, but it would add {}, so it is left out",
                    grouped(cost)
                ));
            }
        }
        Ok(())
    }

    /// Measures a proposal alone, less any part that would take something wanted with it.
    pub fn alone(&self, mut proposal: Proposal) -> anyhow::Result<Option<(Proposal, Trial)>> {
        let mut trial = self.trials.run(&proposal.merge())?;
        if trial.loses_wanted {
            proposal.parts = self.harmless_among(&proposal.parts)?;
            if proposal.parts.is_empty() {
                return Ok(None);
            }
            trial = self.trials.run(&proposal.merge())?;
        }
        Ok((!trial.loses_wanted).then_some((proposal, trial)))
    }

    /// `parts` are known to do harm together.
    fn harmless_among(&self, parts: &[CutPart]) -> anyhow::Result<Vec<CutPart>> {
        let mut harmless = Vec::new();
        for half in parts.chunks(parts.len().div_ceil(2)).filter(|_| parts.len() > 1) {
            match self.trials.run(&joined(half.iter().map(|part| &part.merge)))?.loses_wanted {
                true => harmless.extend(self.harmless_among(half)?),
                false => harmless.extend_from_slice(half),
            }
        }
        Ok(harmless)
    }

    /// Takes one more proposal if it adds to the saving, and says whether it did.
    fn add(
        &mut self,
        proposal: Proposal,
        alone: Option<Trial>,
        is_fine: impl Fn(&Trial) -> bool,
    ) -> anyhow::Result<bool> {
        let saves_alone = alone.as_ref().map(|trial| trial.saves).filter(|saves| *saves > 0);
        let trial = match alone {
            Some(alone) if self.cuts.is_empty() => alone,
            _ => {
                let taken = self.cuts.iter().map(|cut| &cut.merge);
                self.trials.run(&joined(taken.chain([&proposal.merge()])))?
            }
        };
        let gain = trial.saves - self.result.as_ref().map_or(0, |result| result.saves);
        let is_taken = gain > 0 && !trial.loses_wanted && is_fine(&trial);
        if is_taken {
            let with_others = saves_alone.is_none() && !self.cuts.is_empty();
            self.cuts.push(self.cut(proposal, saves_alone.unwrap_or(gain), with_others));
            self.result = Some(trial);
        }
        Ok(is_taken)
    }

    pub fn cut(&self, proposal: Proposal, saves: i64, with_others: bool) -> Cut {
        proposal.into_cut(self.trials.ledger, saves.unsigned_abs(), with_others)
    }

    /// Takes the smallest listing in which the wanted skills keep their descriptions.
    pub fn shrink_listing(&mut self, uses: &Uses) -> anyhow::Result<()> {
        let budgets = self.trials.read(self.result.as_ref(), |it| listing::budgets(it, uses))?;
        let gives_up = "Unused skills of plugins are listed by name only.";
        for budget in budgets {
            let Some(proposal) = listing::proposal(self.trials.ledger, budget, gives_up) else {
                break;
            };
            if self.add(proposal, None, |trial| trial.undescribed.is_empty())? {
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
            let merge = Merge { settings: settings(), file: String::new(), is_toml: false };
            self.trials.run(&merge).map(|trial| trial.saves)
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
}

/// Several edits of one client as one.
pub fn joined<'m>(merges: impl Iterator<Item = &'m Merge> + Clone) -> Merge {
    let is_toml = merges.clone().any(|merge| merge.is_toml);
    Merge {
        settings: join_settings(merges.map(|merge| &merge.settings)),
        file: String::new(),
        is_toml,
    }
}
