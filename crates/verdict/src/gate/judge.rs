//! Judges limits over a whole stream.

use indexmap::IndexMap;
use tare_stream::amount::Amount;
use tare_stream::{Status, Unit};

use super::absence;
use super::baseline::Baseline;
use super::check::{Check, Outcome};
use super::counted_as::CountedAs;
use super::limit::reading::Reading;
use super::limit::{Limit, Measure};
use crate::ledger::account::Account;
use crate::ledger::book::{Ledger, Ledgers};
use crate::ledger::stream::Stream;
use crate::ledger::units::UnitChoice;

/// Which doubtful streams are taken at their word.
#[derive(Clone, Copy)]
pub struct Accept {
    /// One that has lost its frames.
    pub partial: bool,
    /// One without any of the user's items, which may also come from the wrong folder.
    pub empty: bool,
}

/// A stream, and the terms on which it is judged: those of the flags, or those of a budget.
#[derive(Clone, Copy)]
pub struct Gate<'a> {
    pub stream: &'a Stream,
    pub ledgers: &'a Ledgers<'a>,
    pub accept: Accept,
    pub units: &'a UnitChoice,
    /// Whether the allowances that are tied to a fingerprint count, as they do in a budget.
    pub with_tied: bool,
    /// What a budget records of each client, if that is in today's counting.
    pub counted_as: Option<&'a IndexMap<String, CountedAs>>,
    /// Shows that a name which matches nothing today is not misspelt.
    pub baseline: Option<&'a Baseline>,
}

/// What a ceiling has to make room for.
#[derive(Clone, Copy, Default)]
pub struct NeededRoom {
    /// The least ceiling that would certainly pass.
    pub size: u64,
    /// The part of that which is allowances for hooks.
    pub for_hooks: u64,
}

impl<'a> Gate<'a> {
    /// The gate of the command line's own limits.
    pub fn new(ledgers: &'a Ledgers<'a>, units: &'a UnitChoice, accept: Accept) -> Self {
        let stream = ledgers.stream;
        Self { stream, ledgers, accept, units, with_tied: false, counted_as: None, baseline: None }
    }

    /// A client's ledger, in `unit` or else in the one that these terms give it.
    pub fn ledger(&self, account: &'a Account, unit: Option<Unit>) -> &'a Ledger<'a> {
        self.ledgers.counted(account, unit.unwrap_or(self.units.of(account)), self.with_tied)
    }

    /// Why nothing may be judged or saved from this stream, if that is so. `is_about_own_load`
    /// says that the client's own items are enough to go on.
    pub fn refusal(&self, is_about_own_load: bool) -> Option<&'static str> {
        // A gap is the better explanation, and a disabled server shows that the folder is right.
        let explains_it = |account: &Account| {
            let mut servers = account.servers.iter().map(|server| server.status);
            servers.any(|status| !status.is_known() || status == Status::Disabled)
                || account.warnings.iter().any(|warning| warning.floor)
                || (is_about_own_load && !account.builtin.is_empty())
                || self.accept.empty
        };
        if self.stream.partial && !self.accept.partial {
            Some(
                "the input lacks its `begin` and `end` records, so parts may be missing; \
                 give --partial to accept it as it is",
            )
        } else if !self.stream.has_items() && !self.stream.accounts.values().any(explains_it) {
            Some(
                "no items of yours were found; measure in the project's folder, or name it with \
                 --project",
            )
        } else {
            None
        }
    }

    /// What a limit finds in each client that it is about.
    pub fn readings(&self, limit: &Limit) -> Vec<(&'a Ledger<'a>, Reading<'a>)> {
        let accounts = self.stream.accounts.values().filter(|account| limit.applies_to(account));
        let read = |account: &'a Account| {
            let ledger = self.ledger(account, Some(limit.unit_or(self.units.of(account))));
            let reading = match self.recorded_own_load(limit, ledger) {
                Ok(recorded) => limit.read(ledger, recorded),
                Err(why) => Reading { unusable: Some(why), ..limit.read(ledger, None) },
            };
            (ledger, reading)
        };
        accounts.map(read).filter(|(_, found)| found.matched || !found.gaps.is_empty()).collect()
    }

    /// A limit on the whole request is for one release of the client. If the stream is of another,
    /// the own load that the budget records takes the place of the stream's.
    fn recorded_own_load(&self, limit: &Limit, ledger: &Ledger) -> Result<Option<Amount>, String> {
        let counted = self.counted_as.and_then(|all| all.get(&ledger.account.id));
        let counted =
            counted.filter(|_| limit.measure == Measure::WholeRequest && ledger.is_whole());
        let Some((counted, (was, now))) =
            counted.and_then(|it| Some((it, it.other_release(ledger.account)?)))
        else {
            return Ok(None);
        };
        match counted.builtin.filter(|_| counted.unit == Some(ledger.unit)) {
            Some(builtin) => Ok(Some(Amount::exact(builtin.0))),
            None => Err(format!(
                "it is for release {was} of the client, and {now} was measured; measure with \
                 --client-version {}={was}, or move the budget to {now} with --update",
                ledger.account.id
            )),
        }
    }

    /// What the limit's ceiling has to make room for, or why that is not known. It is `None` if
    /// what the limit was about has been taken away.
    pub fn need(&self, limit: &Limit, has_history: bool) -> Result<Option<NeededRoom>, String> {
        if let Some(why) = self.refusal(limit.is_about_own_load()) {
            return Err(why.to_owned());
        }
        let readings = self.readings(limit);
        let doubt = |found: &Reading| found.unusable.clone().or(found.gaps.first().cloned());
        if let Some(why) = readings.iter().find_map(|(_, found)| doubt(found)) {
            return Err(why);
        }
        if readings.is_empty() {
            return match self.absence(limit, has_history) {
                (Outcome::Unknown, why) => Err(why),
                _ => Ok(None),
            };
        }
        Ok(Some(Self::largest(limit, &readings)))
    }

    fn absence(&self, limit: &Limit, has_history: bool) -> (Outcome, String) {
        let did_match = has_history
            || self.earlier_names().any(|(server, name, label)| limit.fits(server, name, || label));
        absence::of_limit(self.stream, limit, did_match)
    }

    /// Whether the baseline has a server or an item of this name.
    pub fn had(&self, wanted: &str) -> bool {
        self.earlier_names().any(|(server, _, label)| server == Some(wanted) || label == wanted)
    }

    fn earlier_names(&self) -> impl Iterator<Item = (Option<&str>, &str, String)> {
        self.baseline.into_iter().flat_map(Baseline::names)
    }

    /// The need of the largest figure that the limit's own ceiling holds, whatever is missing.
    pub fn largest(limit: &Limit, readings: &[(&Ledger, Reading)]) -> NeededRoom {
        let figures = readings.iter().flat_map(|(_, reading)| &reading.figures);
        let held = figures.filter(|figure| !limit.is_excepted(figure));
        let needs = held.map(|it| NeededRoom { size: it.amount.high, for_hooks: it.for_hooks });
        needs.max_by_key(|need| need.size).unwrap_or_default()
    }

    /// One check for each client that the limit is about.
    pub fn judge(&self, name: &str, limit: &Limit, has_history: bool) -> Vec<Check> {
        if let Some(why) = self.refusal(limit.is_about_own_load()) {
            return vec![Check::new(name, None, Outcome::Unknown, why.to_owned())];
        }
        let readings = self.readings(limit);
        let judge = |(ledger, reading): &(&Ledger, Reading)| {
            let check = limit.judge(name, ledger, reading);
            Check { result: limit.level.cap(check.result), ..check }
        };
        let mut checks: Vec<Check> = readings.iter().map(judge).collect();
        if checks.is_empty() {
            let (result, message) = self.absence(limit, has_history);
            checks.push(Check::new(name, None, result, message));
        } else if readings.iter().all(|(_, reading)| reading.gaps.is_empty()) {
            let figures = || readings.iter().flat_map(|(_, reading)| &reading.figures);
            let names = || figures().filter_map(|figure| figure.name.as_deref());
            let except = &limit.except.0;
            for stray in except.keys().filter(|except| names().all(|name| name != *except)) {
                let others = names().filter(|name| !except.contains_key(*name));
                let (result, hint) = absence::of_name(stray, others, self.had(stray));
                let message = format!("its exception {stray} matches nothing; {hint}");
                checks.push(Check::new(name, None, result, message));
            }
        }
        checks
    }
}
