//! Judges limits over a whole stream.

use tare_ledger::{Account, Ledger, Ledgers, Stream, UnitChoice};
use tare_stream::{Status, Unit};

use super::absence;
use super::limit::reading::Reading;
use crate::gate::{Baseline, Budget, Check, Limit, NeededRoom, Outcome};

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
    pub budget: Option<&'a Budget>,
    /// Whether the terms are the budget's. Only then do its allowances with a fingerprint count.
    is_budgets: bool,
    /// Shows that a name which matches nothing today is not misspelt.
    pub baseline: Option<&'a Baseline>,
}

impl<'a> Gate<'a> {
    /// The gate of the command line's own limits.
    pub fn new(ledgers: &'a Ledgers<'a>, units: &'a UnitChoice, accept: Accept) -> Self {
        let stream = ledgers.stream;
        Self { stream, ledgers, accept, units, budget: None, is_budgets: false, baseline: None }
    }

    /// The same stream, with a baseline and a budget beside the flags.
    pub fn with(self, baseline: Option<&'a Baseline>, budget: Option<&'a Budget>) -> Self {
        Self { baseline, budget, ..self }
    }

    /// The same stream, in the units and with the allowances of a budget.
    pub fn on_terms_of(self, budget: &'a Budget) -> Self {
        Self { units: &budget.units, budget: Some(budget), is_budgets: true, ..self }
    }

    /// A client's ledger, in `unit` or else in the one that these terms give it.
    pub fn ledger(&self, account: &'a Account, unit: Option<Unit>) -> &'a Ledger<'a> {
        self.ledgers.counted(account, unit.unwrap_or(self.units.of(account)), self.is_budgets)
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
        const PARTIAL: &str = "the input lacks its `begin` and `end` records, so parts may be \
                               missing; give --partial to accept it as it is";
        const EMPTY: &str = "no items of yours were found; measure in the project's folder, or \
                             name it with --project";
        let is_empty = !self.stream.has_items() && !self.stream.accounts.values().any(explains_it);
        (self.stream.partial && !self.accept.partial)
            .then_some(PARTIAL)
            .or(is_empty.then_some(EMPTY))
    }

    /// What a limit finds in each client that it is about.
    pub fn readings(&self, limit: &Limit) -> Vec<Reading<'a>> {
        let read = |account: &'a Account| {
            let ledger = self.ledger(account, Some(limit.unit_or(self.units.of(account))));
            let holder = self.budget.filter(|_| self.is_budgets);
            match holder.map_or(Ok(None), |budget| budget.own_load_for(limit, ledger)) {
                Ok(recorded) => limit.read(ledger, recorded),
                Err(why) => Reading { unusable: Some(why), ..limit.read(ledger, None) },
            }
        };
        let accounts = self.stream.accounts.values().filter(|it| it.is_meant(&limit.client));
        accounts.map(read).filter(|found| found.matched || !found.gaps.is_empty()).collect()
    }

    /// What the limit's ceiling has to make room for, or why that is not known. It is `None` if
    /// what the limit was about has been taken away.
    pub fn need(&self, name: &str, limit: &Limit) -> Result<Option<NeededRoom>, String> {
        if let Some(why) = self.refusal(limit.is_about_own_load()) {
            return Err(why.to_owned());
        }
        let readings = self.readings(limit);
        let doubt = |found: &Reading| found.unusable.clone().or(found.gaps.first().cloned());
        if let Some(why) = readings.iter().find_map(doubt) {
            return Err(why);
        }
        if readings.is_empty() {
            return match self.absence(name, limit) {
                (Outcome::Unknown, why) => Err(why),
                _ => Ok(None),
            };
        }
        Ok(Some(limit.needed_room(&readings)))
    }

    fn absence(&self, name: &str, limit: &Limit) -> (Outcome, String) {
        let mut earlier = self.baseline.into_iter().flat_map(Baseline::keys);
        let did_match = self.has_history(name)
            || earlier.any(|it| limit.fits(it.server.as_deref(), &it.name, || it.label()));
        absence::of_limit(self.stream, limit, did_match)
    }

    pub fn has_history(&self, name: &str) -> bool {
        self.budget.is_some_and(|budget| budget.has_history(name))
    }

    /// Whether the baseline has a server or an item of this name.
    pub fn had(&self, wanted: &str) -> bool {
        let mut earlier = self.baseline.into_iter().flat_map(Baseline::keys);
        earlier.any(|it| it.server.as_deref() == Some(wanted) || it.label() == wanted)
    }

    /// One check for each client that the limit is about.
    pub fn judge(&self, name: &str, limit: &Limit) -> Vec<Check> {
        if let Some(why) = self.refusal(limit.is_about_own_load()) {
            return vec![Check::new(name, None, Outcome::Unknown, why.to_owned())];
        }
        let readings = self.readings(limit);
        let mut checks: Vec<Check> = readings.iter().map(|it| limit.judge(name, it)).collect();
        if checks.is_empty() {
            let (result, message) = self.absence(name, limit);
            checks.push(Check::new(name, None, result, message));
        } else if readings.iter().all(|reading| reading.gaps.is_empty()) {
            let figures = || readings.iter().flat_map(|reading| &reading.figures);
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
