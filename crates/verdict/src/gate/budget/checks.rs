//! Holds a stream to a budget.

use tare_cli::wording::{grouped, shell_word};
use tare_ledger::{Account, Allowance, Size, Which, describe, is_unrun_hook, methods};
use tare_stream::Unit;
use tare_tokens::models::Tokenizer;

use super::{CountedAs, HEADROOM, SLACK};
use crate::gate::{Budget, Check, Gate, Level, Limit, Measure, NeededRoom, Outcome, Shown};

impl Budget {
    pub fn judge<'a>(&'a self, of_flags: Gate<'a>, shown: &Shown) -> Vec<Check> {
        let gate = &of_flags.on_terms_of(self);
        let misfits = self.misfits(gate);
        let mut checks = [self.tampering(), misfits.clone()].concat();
        let update = self.update_flags();
        let is_stale = |it: Allowance| it.is_tied_to_hook() && !it.matches_in(gate.stream);
        let counts_old_hook = self.allowances().any(is_stale);
        for (name, limit) in &self.limit {
            for mut check in gate.judge(name, limit) {
                let misfit = misfits.iter().find(|it| it.client == check.client);
                if let Some(misfit) = misfit.filter(|_| check.unit == Some(Unit::Claude.name())) {
                    check.result = check.result.min(Outcome::Unknown);
                    check.cause = Some(misfit.message.clone());
                } else if counts_old_hook
                    && check.result >= Outcome::Unknown
                    && limit.is_on_a_total()
                {
                    let why = "since this still counts a hook as it was before";
                    check.message += &format!("; but first run {update}, {why}");
                } else if check.result == Outcome::Fail {
                    check.accept = Some(format!("--raise {} --why TEXT", shell_word(name)));
                }
                checks.push(check);
            }
            checks.extend(self.too_much_slack(name, limit, gate));
        }
        for (name, rule) in &self.rule {
            checks.extend(rule.judge(name, gate, shown));
        }
        for account in gate.stream.accounts.values() {
            let found = match self.has_limit_on(account) {
                true => self.new_hooks(account, gate),
                false => Vec::from_iter(self.without_limit(account, gate)),
            };
            let all = found.into_iter().chain(self.release(account));
            checks.extend(
                all.map(|(result, why)| Check::new("--budget", Some(&account.id), result, why)),
            );
        }
        if self.is_outdated() && checks.iter().any(|check| check.result >= Outcome::Unknown) {
            let message = format!(
                "our counting has changed since this budget was written; run {update} first, which \
                 moves a limit on the whole request by the change in the client's own load"
            );
            checks.push(Check::new("--budget", None, Outcome::Warn, message));
        }
        checks
    }

    pub(super) fn has_limit_on(&self, account: &Account) -> bool {
        self.limit.values().any(|limit| account.is_meant(&limit.client))
    }

    /// The flags that bring this budget up to date.
    fn update_flags(&self) -> String {
        format!("--budget {} --update", shell_word(&self.path.to_string_lossy()))
    }

    /// A client that no limit names could grow without end.
    fn without_limit<'a>(
        &self,
        account: &'a Account,
        gate: &Gate<'a>,
    ) -> Option<(Outcome, String)> {
        let has_rule = |it: &Account| self.rule.values().any(|rule| it.is_meant(&rule.client));
        if self.limit.is_empty()
            && (self.rule.is_empty() || gate.stream.accounts.values().any(has_rule))
        {
            return None;
        }
        let ledger = gate.ledger(account, None);
        // The repository's own settings can swell a client that has no item of the user's.
        let is_shared = account.client.as_ref().is_some_and(|client| client.project_only);
        let has_load = ledger.total(Which::FullyLoaded).high > 0
            || !ledger.gaps.is_empty()
            || (is_shared && ledger.is_whole() && !gate.stream.may_be_assumed(account));
        let (title, update) = (account.title(), self.update_flags());
        let why =
            format!("no limit in the budget applies to {title}; add limits for it with {update}");
        Some((if has_load { Outcome::Unknown } else { Outcome::Warn }, why))
    }

    /// A hook that was not run may add text of any size up to the client's cap, so somebody has to
    /// have agreed to it.
    fn new_hooks<'a>(&self, account: &'a Account, gate: &Gate<'a>) -> Vec<(Outcome, String)> {
        let allowances =
            || gate.ledgers.allowances.iter().filter(|it| account.is_meant(&it.client));
        let hooks = account.sent().filter(|item| is_unrun_hook(item));
        let new = hooks.filter(|hook| !allowances().any(|it| it.is_for_hook(hook)));
        let level =
            self.limit.values().filter(|it| account.is_meant(&it.client)).map(|it| it.level).max();
        let check = |hook| {
            let why = format!(
                "the {} is new or has changed, and was not run; measure it with --run-hooks, or \
                 make room for it with {}",
                describe(hook),
                self.update_flags()
            );
            (level.unwrap_or_default().cap(Outcome::Unknown), why)
        };
        new.map(check).collect()
    }

    /// Says so if the limit on the whole request is not for the release in use, or the newest.
    fn release(&self, account: &Account) -> Option<(Outcome, String)> {
        let (id, was) = self.client_versions().find(|(id, _)| **id == account.id)?;
        let (now, update) = (account.release()?, self.update_flags());
        if now != was {
            let why = format!(
                "the limit on the whole request is for release {was} of the client and {now} was \
                 measured, so a change in the client's own load cannot be seen; measure with \
                 --client-version {id}={was}, or move to {now} with {update}"
            );
            return (!self.is_outdated()).then_some((Outcome::Warn, why));
        }
        let numbers =
            |it: &str| Vec::from_iter(it.split('.').map_while(|it| it.parse::<u32>().ok()));
        let newest = account.newest_on_record().filter(|it| numbers(was) < numbers(it))?;
        let why = format!(
            "the whole request is judged at release {was} of the client, and the newer {newest} is \
             on record; move to it with {update}"
        );
        Some((Outcome::Warn, why))
    }

    /// Claude's two tokenizers are a third apart, so a ceiling for one says nothing of the other.
    pub(super) fn misfits(&self, gate: &Gate) -> Vec<Check> {
        let misfit = |(id, counted): (&String, &CountedAs)| {
            let account = gate.stream.accounts.get(id)?;
            let was = counted.method.as_deref()?;
            let now = *methods(account.sent().chain(&account.builtin), counted.unit?).first()?;
            let same = Tokenizer::of_method(was) == Tokenizer::of_method(now);
            (counted.unit == Some(Unit::Claude) && !same).then(|| {
                let model = counted.model.as_deref().unwrap_or("MODEL");
                let message = format!(
                    "the budget is for counts by {was}, and these are by {now}; measure with \
                     --model {model}, or put the new method in [counted.{id}]"
                );
                Check::new("--budget", Some(id), Outcome::Unknown, message)
            })
        };
        self.counted.iter().filter_map(misfit).collect()
    }

    /// The ceiling that `need` calls for. An allowance for a hook is a ceiling already, and so
    /// gets no headroom.
    pub(super) fn fitting(&self, limit: &Limit, NeededRoom { size, for_hooks }: NeededRoom) -> u64 {
        let headroom = self.headroom.unwrap_or(HEADROOM).of(size.saturating_sub(for_hooks));
        if limit.measure == Measure::Tools { size } else { size.saturating_add(headroom) }
    }

    /// A ceiling that is not lowered after a trim fills up again.
    fn too_much_slack(&self, name: &str, limit: &Limit, gate: &Gate) -> Option<Check> {
        let Size::Fixed(max) = limit.max else { return None };
        let need = gate.need(name, limit).ok()??;
        let (slack, fitting) = (max.checked_sub(need.size)?, self.fitting(limit, need));
        (slack > self.slack.unwrap_or(SLACK).of(max) && fitting < max).then(|| {
            let [slack, max, fitting] = [slack, max, fitting].map(grouped);
            let message = format!("{slack} of {max} is unused; --tighten lowers it to {fitting}");
            let (name, client) = (format!("slack of {name}"), limit.client.as_deref());
            let check = Check::new(&name, client, Outcome::Warn, message);
            Check { cause: Some("slack".to_owned()), ..check }
        })
    }
}

impl Gate<'_> {
    /// Whether a limit of the budget that can fail, and can be judged, holds what a client sends
    /// with every request. With a `measure`, it has to be a limit on that.
    pub fn holds_total(self, id: &str, measure: Option<Measure>) -> bool {
        let Some(budget) = self.budget else { return false };
        let (gate, account) = (self.on_terms_of(budget), &self.stream.accounts[id]);
        let holds = |limit: &Limit| {
            limit.level == Level::Fail
                && limit.holds_every_request()
                && account.is_meant(&limit.client)
                && measure.is_none_or(|it| it == limit.measure)
                && gate.ledger(account, limit.unit).gaps.is_empty()
        };
        budget.limit.values().any(holds)
            && budget.misfits(&gate).iter().all(|it| it.client.as_ref() != Some(&account.id))
    }
}
