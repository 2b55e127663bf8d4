//! Measures each cut on top of those before it, so that the figures add up to the plan's saving.

use std::collections::HashSet;

use anyhow::{bail, ensure};
use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};
use tare_ledger::{Allowance, Ledger, Ledgers, Stream, describe};
use tare_stream::amount::{Amount, difference};
use tare_stream::json::add_up;
use tare_stream::{Item, ItemKind, Scope};

use super::MeasureWith;
use super::candidates::{Group, callable, least_saving, smaller_listings};
use crate::cut::{Cut, Topic};
use crate::edit::{Edit, Merge};
use crate::levers::claude_code::scope_of_cut;
use crate::levers::{file_for, takes_plans};
use crate::setting::{MARK, Setting};
use crate::survey::{Survey, has_only_its_name};
use crate::uses::owners;

/// One client as it is now, the means to measure it otherwise, and the cuts taken so far.
pub struct Search<'s, 'a> {
    pub survey: &'s Survey<'a>,
    allowances: &'s [Allowance],
    measure: &'s MeasureWith<'s>,
    /// What is sent now and must still be, and whether it has its description now.
    wanted: IndexMap<String, bool>,
    pub cuts: Vec<Cut>,
    /// The set-up with all of `cuts`.
    pub result: Trial,
}

/// What one run found.
pub struct Trial {
    pub size: Amount,
    /// What was not measured.
    gaps: HashSet<String>,
    /// The tools, agents and skills that are sent, and whether each has its description. A
    /// server's tools are there as that server too.
    sent: IndexMap<String, bool>,
    /// The plugins and agents that are there, as a need's `by` names them.
    pub owners: HashSet<String>,
    /// `None` for today's set-up.
    stream: Option<Stream>,
}

/// Each item's kind and name, and whether it has its description.
fn described<'a>(items: impl Iterator<Item = &'a Item>) -> impl Iterator<Item = (String, bool)> {
    items.map(|item| (describe(item), !has_only_its_name(item)))
}

impl Trial {
    fn of(ledger: &Ledger) -> Self {
        let servers = ledger.rows.iter().flat_map(|row| row.server());
        let servers = servers.map(|name| (format!("server {name}"), true));
        Self {
            size: ledger.total(ledger.headline()),
            gaps: ledger.gaps_in(ledger.headline()).map(|gap| gap.why.clone()).collect(),
            sent: servers.chain(described(callable(ledger))).collect(),
            owners: ledger.account.sent().flat_map(owners).collect(),
            stream: None,
        }
    }

    /// How many tokens less it has than `other`. That is negative for a cost. What could be
    /// measured only in `other` would pass for a saving, so then there is none.
    pub fn saves_on(&self, other: &Self) -> i64 {
        let is_comparable = self.gaps.is_subset(&other.gaps);
        if is_comparable { difference(other.size.value, self.size.value) } else { 0 }
    }

    /// What `other` sends and this does not, apart from what `cut` names itself.
    fn lacks_of(&self, other: &Self, cut: &Cut) -> Vec<String> {
        let is_gone = |server: &str| !self.sent.contains_key(&format!("server {server}"));
        let (mut lost, mut undescribed) = (Vec::new(), Vec::new());
        for (what, was_described) in &other.sent {
            let Some((kind, name)) = what.trim_start_matches("built-in ").split_once(' ') else {
                continue;
            };
            let goes_with_server = name.split_once('/').is_some_and(|it| is_gone(it.0));
            match self.sent.get(what) {
                Some(false) if *was_described => undescribed.push(name),
                None if !goes_with_server && !cut.names.iter().any(|it| it == name) => {
                    lost.push(format!("{kind} {name}"));
                }
                _ => {}
            }
        }
        if !undescribed.is_empty() {
            lost.push(format!("the description of {}", undescribed.join(", ")));
        }
        lost
    }
}

impl<'s, 'a> Search<'s, 'a> {
    pub fn new(
        survey: &'s Survey<'a>,
        allowances: &'s [Allowance],
        measure: &'s MeasureWith<'s>,
    ) -> Self {
        let wanted = described(callable(survey.ledger).filter(|item| survey.uses.wants(item)));
        let result = Trial::of(survey.ledger);
        Self { survey, allowances, measure, wanted: wanted.collect(), cuts: vec![], result }
    }

    /// Takes each group that adds enough to the saving.
    pub fn take(&mut self, groups: Vec<Group>) -> anyhow::Result<()> {
        let mut left_out = Vec::new();
        for group in groups {
            if !self.add(group.clone())? {
                left_out.push((group, self.cuts.len()));
            }
        }
        // A later cut may have paid for what they share, such as the note that lists deny rules.
        for (group, cuts_then) in left_out {
            if self.cuts.len() > cuts_then {
                self.add(group)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, group: Group) -> anyhow::Result<bool> {
        let Some((cut, trial)) = self.on_top(group)? else { return Ok(false) };
        let is_bared = |(name, had): (&String, &bool)| *had && trial.sent.get(name) == Some(&false);
        if cut.topic == Topic::SkillListing && self.wanted.iter().any(is_bared) {
            return Ok(false);
        }
        self.cuts.push(cut);
        self.result = trial;
        Ok(true)
    }

    /// Measures a group on top of the cuts so far, less any part that would take something wanted
    /// with it. `None` if it saves too little for what it gives up.
    pub fn on_top(&self, mut group: Group) -> anyhow::Result<Option<(Cut, Trial)>> {
        // An earlier cut may have taken a skill already.
        group.retain(|it| {
            it.topic != Topic::UnusedSkill || self.result.sent.contains_key(&it.message)
        });
        if group.is_empty() {
            return Ok(None);
        }
        // With history, a heavy thing is offered just because it would otherwise have to stay.
        let may_lose = group[0].topic == Topic::Heavy && self.survey.uses.history.is_some();
        let does_harm = |trial: &Trial| !may_lose && self.loses_wanted(trial);
        let mut trial = self.run(&group)?;
        if does_harm(&trial) {
            group = self.harmless_among(&group)?;
            if group.iter().all(|part| part.names.is_empty()) {
                return Ok(None);
            }
            trial = self.run(&group)?;
        }
        let mut cut = Cut::join(&group);
        let saves = u64::try_from(trial.saves_on(&self.result)).unwrap_or_default();
        if does_harm(&trial) || saves < least_saving(self.survey, &cut) {
            return Ok(None);
        }
        if let Edit::Merge(merge) = &mut cut.edit {
            merge.file = self.file_of(merge, &group);
        }
        let mut takes = IndexSet::<String>::from_iter(trial.lacks_of(&self.result, &cut));
        // A skill that was hidden is in neither run, yet could be typed until now.
        let skills = cut.merge().and_then(|it| it.settings["skillOverrides"].as_object());
        let off = skills.into_iter().flatten().filter(|(_, state)| *state == "off");
        takes.extend(off.map(|(name, _)| format!("skill {name}")));
        let skills =
            self.survey.ledger.account.items.iter().filter(|it| it.kind == ItemKind::Skill);
        let is_taken = |it: &&Item| it.plugin.as_ref().is_some_and(|id| cut.names.contains(id));
        takes.extend(skills.filter(is_taken).map(describe));
        let (takes, with_others) = (Vec::from_iter(takes), !self.cuts.is_empty());
        Ok(Some((Cut { in_all: Some(saves), takes, with_others, ..cut }, trial)))
    }

    /// The file that `--apply` puts a cut in. For another client it is that of the cut's parts.
    fn file_of(&self, merge: &Merge, parts: &[Cut]) -> String {
        let account = self.survey.ledger.account;
        let mut files = parts.iter().flat_map(Cut::merge).map(|part| &part.file);
        let is_users = |it: &Setting| scope_of_cut(it) == Some(Scope::User);
        let settings = Setting::all(&merge.settings);
        let scope = if settings.iter().all(is_users) { Scope::User } else { Scope::Local };
        let is_moved = takes_plans(account) || files.any(|file| *file != merge.file);
        file_for(&merge.settings, scope, account).filter(|_| is_moved).unwrap_or(merge.file.clone())
    }

    fn loses_wanted(&self, trial: &Trial) -> bool {
        self.wanted.keys().any(|name| !trial.sent.contains_key(name))
    }

    /// The wanted skills that have no description with the cuts, even if they had none before.
    pub fn undescribed(&self) -> Vec<&str> {
        let bare = self.wanted.keys().filter(|name| self.result.sent.get(*name) == Some(&false));
        bare.map(String::as_str).collect()
    }

    /// `parts` are known to do harm together.
    fn harmless_among(&self, parts: &[Cut]) -> anyhow::Result<Group> {
        let mut harmless = Vec::new();
        for half in parts.chunks(parts.len().div_ceil(2)).filter(|_| parts.len() > 1) {
            match self.loses_wanted(&self.run(half)?) {
                true => harmless.extend(self.harmless_among(half)?),
                false => harmless.extend_from_slice(half),
            }
        }
        Ok(harmless)
    }

    /// Takes the smallest listing in which the wanted skills keep their descriptions.
    pub fn shrink_listing(&mut self) -> anyhow::Result<()> {
        for cut in self.read(&self.result, |its| smaller_listings(self.survey, callable(its))) {
            if self.add(vec![cut])? {
                break;
            }
        }
        Ok(())
    }

    /// Measures the cuts so far, and these too.
    fn run(&self, more: &[Cut]) -> anyhow::Result<Trial> {
        self.run_with(None, more, json!({}))
    }

    /// The same with further `settings`, and for a subagent if one is named.
    pub fn run_with(
        &self,
        agent: Option<&str>,
        more: &[Cut],
        settings: Value,
    ) -> anyhow::Result<Trial> {
        let account = self.survey.ledger.account;
        let mut merge = Merge::join(self.cuts.iter().chain(more).flat_map(Cut::merge));
        if takes_plans(account) {
            merge.settings[MARK] = json!({});
        }
        add_up(&mut merge.settings, &settings);
        let stream = (self.measure)(&account.id, agent, &merge)?;
        ensure!(stream.accounts.contains_key(&account.id), "{} was not measured again", account.id);
        let trial = self.read_stream(&stream, |after| match &after.unusable {
            Some(why) => bail!("a cut cannot be measured: {why}"),
            None => Ok(Trial::of(after)),
        })?;
        Ok(Trial { stream: Some(stream), ..trial })
    }

    /// Reads the ledger of one run.
    pub fn read<T>(&self, trial: &Trial, read: impl FnOnce(&Ledger) -> T) -> T {
        match &trial.stream {
            Some(stream) => self.read_stream(stream, read),
            None => read(self.survey.ledger),
        }
    }

    fn read_stream<T>(&self, stream: &Stream, read: impl FnOnce(&Ledger) -> T) -> T {
        let Ledger { account, unit, .. } = self.survey.ledger;
        read(Ledgers::new(stream, self.allowances).get(&stream.accounts[&account.id], *unit))
    }
}
