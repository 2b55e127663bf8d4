//! Measures the set-up again with some settings laid over it.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, bail};
use tare_setup::{Evidence, Merge};
use tare_stream::amount::{Amount, difference};
use tare_stream::{Item, Needed};

use crate::advice::removal::has_only_its_name;
use crate::advice::uses::Uses;
use crate::ledger::account::describe;
use crate::ledger::allowance::Allowance;
use crate::ledger::book::{Ledger, Ledgers};
use crate::ledger::rows::{Row, Which};
use crate::ledger::stream::Stream;

/// Runs the measuring filters for the client with this id, with these settings as `--try`.
pub type MeasureWith<'a> = dyn Fn(&str, &Merge) -> anyhow::Result<Stream> + 'a;

/// One client as it is now, and the means to measure it otherwise.
pub struct Trials<'a> {
    pub ledger: &'a Ledger<'a>,
    pub which: Which,
    allowances: &'a [Allowance],
    measure: &'a MeasureWith<'a>,
    /// What is sent now and must still be, and whether it has its description now.
    wanted: HashMap<String, bool>,
}

/// What came of one run.
pub struct Trial {
    pub size: Amount,
    /// Tokens less than now. It is negative for a cost.
    pub saves: i64,
    /// Whether something that must stay is gone.
    pub loses_wanted: bool,
    /// The skills that must stay, and have lost their description.
    pub undescribed: Vec<String>,
    stream: Stream,
}

impl<'a> Trials<'a> {
    pub fn new(
        ledger: &'a Ledger<'a>,
        uses: &Uses,
        allowances: &'a [Allowance],
        measure: &'a MeasureWith<'a>,
    ) -> Self {
        let which = ledger.headline();
        let wanted = callable(ledger).filter(|item| uses.wants(item));
        let wanted = wanted.map(|item| (describe(item), !has_only_its_name(item))).collect();
        Self { ledger, which, allowances, measure, wanted }
    }

    pub fn run(&self, merge: &Merge) -> anyhow::Result<Trial> {
        let stream = (self.measure)(&self.ledger.account.id, merge)?;
        let ledgers = Ledgers::new(&stream, self.allowances);
        let after = self.ledger_in(&ledgers)?;
        // What was not measured would pass for a saving.
        let known: HashSet<&str> = self.ledger.gaps_in(self.which).map(|gap| &*gap.why).collect();
        let new_gap = after.gaps_in(self.which).find(|gap| !known.contains(&*gap.why));
        if let Some(why) = &after.unusable {
            bail!("a cut cannot be measured: {why}");
        }
        let sent: HashMap<String, &Item> = callable(after).map(|it| (describe(it), it)).collect();
        let loses_wanted = self.wanted.keys().any(|name| !sent.contains_key(name));
        let had_description = |item: &&Item| self.wanted.get(&describe(item)) == Some(&true);
        let undescribed =
            callable(after).filter(|it| has_only_its_name(it)).filter(had_description);
        let undescribed = undescribed.map(|item| item.name.clone()).collect();
        let size = after.total(self.which);
        let saves = match new_gap {
            Some(_) => 0,
            None => difference(self.ledger.total(self.which).value, size.value),
        };
        Ok(Trial { size, saves, loses_wanted, undescribed, stream })
    }

    /// Reads the ledger of a trial, or without one today's.
    pub fn read<T>(
        &self,
        trial: Option<&Trial>,
        read: impl FnOnce(&Ledger) -> T,
    ) -> anyhow::Result<T> {
        let Some(trial) = trial else { return Ok(read(self.ledger)) };
        let ledgers = Ledgers::new(&trial.stream, self.allowances);
        Ok(read(self.ledger_in(&ledgers)?))
    }

    fn ledger_in<'l, 's>(&self, ledgers: &'l Ledgers<'s>) -> anyhow::Result<&'l Ledger<'s>> {
        let id = &self.ledger.account.id;
        let account = ledgers.stream.accounts.get(id);
        Ok(ledgers.get(
            account.with_context(|| format!("{id} was not measured again"))?,
            self.ledger.unit,
        ))
    }
}

/// The tools, agents and skills that are sent, the client's own too.
pub fn callable<'l, 'a>(ledger: &'l Ledger<'a>) -> impl Iterator<Item = &'a Item> + use<'l, 'a> {
    let items = ledger.rows_in(Which::WholeRequest).filter_map(Row::item);
    items.filter(|item| Evidence::sort_of(item).is_some_and(|of| of != Needed::Prompt))
}
