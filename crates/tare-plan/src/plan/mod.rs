//! Chooses the cuts for `context-tare --plan`, and proves them.
//!
//! `candidates` lists what could go. `search` has each measured, which is a whole run of the
//! measuring filters that the caller makes, and keeps those that save. No figure is a sum of items,
//! since one cut changes what another saves.

mod agents;
mod candidates;
mod search;
mod warnings;

use std::collections::HashSet;

use serde_json::{Value, json};
use tare_ledger::{Allowance, Ledger, Stream};
use tare_stream::{History, Item, Scope, Usage};

use self::candidates::{Group, callable, smaller_listings};
use self::search::Search;
use crate::advice::advice;
use crate::cut::{Cut, ranked};
use crate::edit::Merge;
use crate::levers::{file_for, takes_plans};
use crate::survey::Survey;
use crate::uses::history;

/// Runs the measuring filters for the client with this id, and for this subagent if one is named,
/// with these settings as `--try`.
pub type MeasureWith<'a> = dyn Fn(&str, Option<&str>, &Merge) -> anyhow::Result<Stream> + 'a;

/// What a plan would cut, and what it would only offer, each with the largest first. Nothing is
/// measured again, so each figure is a sum of items.
pub fn largest_cuts(ledger: &Ledger) -> [Vec<Cut>; 2] {
    let mut survey = Survey::of(ledger);
    let [mut cuts, offers] = candidates::find(&mut survey);
    if survey.uses.history.is_some() {
        let gone = HashSet::<&String>::from_iter(cuts.iter().flatten().flat_map(|cut| &cut.names));
        let stays = |it: &&Item| !it.plugin.iter().chain([&it.name]).any(|it| gone.contains(it));
        let listings = smaller_listings(&survey, callable(ledger).filter(stays));
        // The last of three leaves room to spare, and the first seldom leaves enough.
        cuts.extend(listings.into_iter().take(2).next_back().map(|cut| vec![cut]));
    }
    let summed = |group: Group| {
        let saves = Some(group.iter().map(Cut::saves).sum()).filter(|sum| *sum > 0)?;
        Some(Cut { in_all: Some(saves), ..Cut::join(&group) })
    };
    [cuts, offers].map(|groups| ranked(groups.into_iter().filter_map(summed)))
}

/// Advice on the tools of the user's agents, for a report that has no plan.
pub fn agent_tools<'a>(
    ledger: &'a Ledger<'a>,
    allowances: &[Allowance],
    measure: &MeasureWith,
) -> Vec<Cut> {
    agents::lists(&Search::new(&Survey::of(ledger), allowances, measure))
}

/// What a smaller fixed load would have saved in the sessions on record.
#[derive(Clone, Copy, Debug)]
pub struct Saving {
    /// As a share of all input that was billed.
    pub share_of_input: f64,
    /// What the fixed load of the main conversations cost, at the pace on record.
    pub dollars_per_30_days: Option<f64>,
    /// The part of that which would have been saved.
    pub saves_dollars_per_30_days: Option<f64>,
    /// A model whose price stands in for that of one on record.
    pub price_assumed_from: Option<&'static str>,
}

/// The cuts that are proposed for one client, and what they were measured to save.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// The ledger's headline total now.
    pub before: u64,
    /// That total with the cuts.
    pub after: u64,
    /// Whether the difference is an estimate.
    pub estimated: bool,
    /// What the cuts would have saved in past sessions.
    pub worth: Option<Saving>,
    /// All the cuts together.
    pub settings: Value,
    /// Whether the client takes its settings as a file.
    pub is_for_a_file: bool,
    /// The file that the settings were written to.
    pub file: Option<String>,
    /// The client's file in which they take effect for good.
    pub merge_into: Option<String>,
    /// What saves most is first.
    pub cuts: Vec<Cut>,
    /// Cuts that were not made, since only the user can say whether they are wanted.
    pub choices: Vec<Cut>,
    /// What would still help once the cuts are made, and no setting can do.
    pub by_hand: Vec<Cut>,
    /// What a user might expect of the plan, and will not get.
    pub warnings: Vec<String>,
}

impl Plan {
    /// Makes the plan for one client. `allowances` are those that its ledger was made with.
    pub fn new<'a>(
        ledger: &'a Ledger<'a>,
        allowances: &[Allowance],
        measure: &MeasureWith,
    ) -> anyhow::Result<Self> {
        let account = ledger.account;
        if let Some(why) = &ledger.unusable {
            anyhow::bail!("no plan can be made for {}: {why}", account.title());
        }
        let mut survey = Survey::of(ledger);
        // A plugin or an agent that is not worth cutting stays, and so keeps what it needs.
        loop {
            let [cuts, offers] = candidates::find(&mut survey);
            let mut search = Search::new(&survey, allowances, measure);
            search.take(cuts)?;
            let mut uses = survey.uses.clone();
            if !uses.keep_needs_of(&search.result.owners) {
                return Self::complete(search, offers);
            }
            survey.uses = uses;
        }
    }

    fn complete(mut search: Search, offers: Vec<Group>) -> anyhow::Result<Self> {
        let (survey, ledger) = (search.survey, search.survey.ledger);
        let has_history = survey.uses.history.is_some();
        if has_history {
            search.shrink_listing()?;
        }
        let mut choices = Vec::new();
        for offer in offers {
            choices.extend(search.on_top(offer)?.map(|(cut, _)| cut));
        }
        let mut by_hand = search.read(&search.result, advice);
        by_hand.retain(|cut| cut.saves() > 0);
        for cut in candidates::heaviest(survey).filter(|_| !has_history) {
            by_hand.push(Cut { message: format!("if you can do without {}", cut.message), ..cut });
        }
        by_hand.retain(|cut| cut.merge().is_none());
        by_hand.extend(agents::lists(&search));

        let cuts = ranked(search.cuts.clone());
        let (before, after) = (ledger.total(ledger.headline()), search.result.size);
        let settings = Merge::join(cuts.iter().flat_map(Cut::merge)).settings;
        // What other projects' skills need was not read, so such cuts are for this project alone.
        let scope = if has_history { Scope::Local } else { Scope::User };
        Ok(Self {
            before: before.value,
            after: after.value,
            estimated: ledger.is_estimated() || before.high - before.low != after.high - after.low,
            merge_into: file_for(&settings, scope, ledger.account),
            settings,
            is_for_a_file: takes_plans(ledger.account),
            cuts,
            choices: ranked(choices),
            by_hand: ranked(by_hand),
            warnings: warnings::all(&search)?,
            ..Self::default()
        })
    }

    /// What the cuts save together.
    pub fn saves(&self) -> u64 {
        self.before - self.after
    }

    /// The command that runs the client with the plan's file.
    pub fn command(&self) -> Option<String> {
        Some(format!("claude --settings {}", tare_cli::wording::shell_word(self.file.as_ref()?)))
    }

    /// As a `plan` record. `ledger` is the one that it was made from.
    pub fn record(&self, ledger: &Ledger) -> Value {
        let history = history(ledger.account).map(|Usage { count, history, .. }| {
            let History { sessions, days, first, last, .. } = history;
            json!({"requests": count, "sessions": sessions, "days": days, "first": first, "last": last})
        });
        json!({
            "kind": "plan",
            "client": ledger.account.id,
            "unit": ledger.unit,
            "measure": ledger.headline(),
            "before": self.before,
            "after": self.after,
            "saves": self.saves(),
            "estimated": self.estimated,
            "dollars_per_30_days": self.worth.and_then(|it| it.dollars_per_30_days),
            "saves_dollars_per_30_days": self.worth.and_then(|it| it.saves_dollars_per_30_days),
            "saves_share_of_input": self.worth.map(|it| it.share_of_input),
            "price_assumed_from": self.worth.and_then(|it| it.price_assumed_from),
            "floor": ledger.is_floor(ledger.headline()),
            "history": history,
            "settings": self.settings,
            "file": self.file,
            "command": self.command(),
            "merge_into": self.merge_into,
            "cuts": Value::from_iter(self.cuts.iter().map(Cut::in_plan)),
            "choices": Value::from_iter(self.choices.iter().map(Cut::in_plan)),
            "by_hand": Value::from_iter(self.by_hand.iter().map(|cut| cut.record(ledger))),
            "warnings": self.warnings,
        })
    }
}
