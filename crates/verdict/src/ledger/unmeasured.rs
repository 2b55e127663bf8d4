//! Puts an allowance, or else a gap, in the place of each thing that could not be measured.

use tare_stream::{Load, Mode, Unit};

use super::account::Account;
use super::allowance::Allowance;
use super::amount::Amount;
use super::gap::Gap;
use super::row_index::RowIndex;
use super::rows::{Costs, Extent, Row, RowSource, StandsFor};
use super::subjects::is_unrun_hook;

/// Deals with what one ledger could not measure.
pub struct Unmeasured<'a> {
    account: &'a Account,
    unit: Unit,
    allowances: Vec<&'a Allowance>,
    /// How the client loads the tools of a server that is not pinned.
    load: Load,
    pub index: RowIndex,
}

impl<'a> Unmeasured<'a> {
    pub fn new(
        account: &'a Account,
        unit: Unit,
        crosses: Option<bool>,
        allowances: impl Iterator<Item = &'a Allowance>,
    ) -> Self {
        let load = match (account.posture.as_ref().map(|posture| posture.mode), crosses) {
            (None | Some(Mode::DefersAll), _) | (_, Some(true)) => Load::Deferred,
            (Some(Mode::LoadsUpfront | Mode::NoDeferralOnRecord | Mode::ClientUnknown), _)
            | (_, Some(false)) => Load::Upfront,
            _ => Load::Unknown,
        };
        let allowances = allowances.filter(|it| it.applies_to(account)).collect();
        Self { account, unit, allowances, load, index: RowIndex::default() }
    }

    /// Adds a row for each server that was not measured and has an allowance. Gives the others.
    pub fn for_servers(&self, rows: &mut Vec<Row<'a>>) -> Vec<Gap> {
        let silent = self.account.servers.iter().filter(|server| !server.status.is_known());
        let gaps = silent.filter_map(|server| {
            let load = if server.pinned { Load::Upfront } else { self.load };
            let allowance = self.allowances.iter().copied().find(|it| it.name == server.name);
            self.settle(Gap::of_server(server), allowance, StandsFor::Server, load, rows)
        });
        gaps.collect()
    }

    /// The same for each warning that says that something is missing.
    pub fn for_warnings(&self, rows: &mut Vec<Row<'a>>) -> Vec<Gap> {
        let gaps =
            self.account.warnings.iter().filter(|warning| warning.floor).filter_map(|warning| {
                // A size that somebody gave is better than the allowance that `--init` wrote.
                let fitting = self.allowances.iter().copied().filter(|it| it.settles(warning));
                let allowance = fitting.min_by_key(|it| it.fingerprint.is_some());
                self.settle(
                    Gap::of_warning(warning),
                    allowance,
                    StandsFor::Anything,
                    self.load,
                    rows,
                )
            });
        gaps.collect()
    }

    /// Gives each hook with an allowance that size in place of its range.
    ///
    /// An allowance with a fingerprint counts in full even if its hook is smaller, or is gone.
    /// The ceilings were raised to make room for it, and nothing else may use that room.
    pub fn for_hooks(&self, rows: &mut Vec<Row<'a>>) {
        for allowance in self.allowances.iter().filter(|it| self.is_in_unit(it)) {
            let mut counts = allowance.is_tied_to_hook();
            for &at in self.index.find(rows, allowance) {
                let row = &mut rows[at];
                if row.item().is_some_and(|it| is_unrun_hook(it) && allowance.is_for_hook(it)) {
                    let seen = Amount::exact(row.costs.fully_loaded.low);
                    row.costs = Costs { per_request: seen, fully_loaded: seen };
                    counts = true;
                }
            }
            if counts {
                self.add(allowance, StandsFor::Hook, Load::Upfront, rows);
            }
        }
    }

    /// Gives the gap back unless the allowance closes it.
    fn settle(
        &self,
        gap: Gap,
        allowance: Option<&'a Allowance>,
        stands_for: StandsFor,
        load: Load,
        rows: &mut Vec<Row<'a>>,
    ) -> Option<Gap> {
        let Some(allowance) = allowance else { return Some(gap) };
        if !self.is_in_unit(allowance) {
            let (theirs, ours) = (allowance.unit_for(self.account), self.unit);
            let settle = format!("its allowance is in {theirs}, so use that unit and not {ours}");
            return Some(Gap { settle: Some(settle), ..gap });
        }
        self.add(allowance, stands_for, load, rows);
        None
    }

    /// No unit converts into another, so an allowance says nothing in any but its own.
    fn is_in_unit(&self, allowance: &Allowance) -> bool {
        allowance.unit_for(self.account) == self.unit
    }

    /// An allowance is for the whole of a thing, of which a part may have been measured.
    fn add(&self, allowance: &'a Allowance, of: StandsFor, load: Load, rows: &mut Vec<Row<'a>>) {
        if rows.iter().rev().map_while(Row::allowance).any(|it| std::ptr::eq(it, allowance)) {
            return;
        }
        let seen: Costs = self.index.find(rows, allowance).iter().map(|&at| rows[at].costs).sum();
        let rest = |whole: u64, seen: Amount| {
            let whole = whole * if self.unit == Unit::Chars4 { 4 } else { 1 };
            Amount::exact(whole.saturating_sub(seen.value))
        };
        let in_full = allowance.fully_loaded;
        let [loaded, deferred] = [in_full, allowance.per_request.unwrap_or(in_full)]
            .map(|size| rest(size.0, seen.per_request));
        let per_request = match load {
            Load::Upfront => loaded,
            Load::Deferred => deferred,
            _ => loaded.or(deferred),
        };
        rows.push(Row {
            source: RowSource::Allowance(allowance, of),
            load: if per_request.range().is_some() { Load::Unknown } else { Load::Upfront },
            costs: Costs { per_request, fully_loaded: rest(in_full.0, seen.fully_loaded) },
            extent: Extent::All,
        });
    }
}
