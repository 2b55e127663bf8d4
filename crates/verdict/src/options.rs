//! What the command line asks for.

use std::path::PathBuf;

use anyhow::bail;
use tare_cli::Env;
use tare_cli::files::real_path;
use tare_cli::flags::Args;
use tare_ledger::{Allowance, Decimal, WholeNumber};
use tare_stream::Unit;

use crate::bill::Tariff;
use crate::comparing::IncreaseLimit;
use crate::gate::{BudgetEdit, Limit, Measure, Rule};
use crate::output::Output;

pub struct ReportOptions {
    pub output: Output,
    /// Whether `--by` names something that only past sessions have.
    pub is_by_sessions: bool,
    /// From `--unit`.
    pub unit: Option<Unit>,
    /// Whether the client's own items are listed with the user's.
    pub builtin: bool,
    pub limits: Vec<(String, Limit)>,
    pub rules: Vec<Rule>,
    /// Those of `--allow`.
    pub allowances: Vec<Allowance>,
    pub partial: bool,
    pub budget: Option<PathBuf>,
    pub edit: Option<BudgetEdit>,
    pub baseline: Option<PathBuf>,
    pub save: Option<PathBuf>,
    pub max_increase: Option<IncreaseLimit>,
    pub tariff: Tariff,
}

impl ReportOptions {
    pub fn new(args: &Args, env: &Env) -> anyhow::Result<Self> {
        refuse_saving_over_input(args)?;
        let unit = args.parsed("unit")?;
        let mut limits = Vec::new();
        for (flag, measure) in [
            ("max", Measure::FullyLoaded),
            ("max-per-request", Measure::PerRequest),
            ("max-whole", Measure::WholeRequest),
        ] {
            let limit = args.parsed(flag)?.map(|max| Limit::on(measure, max, None));
            limits.extend(limit.map(|limit| (format!("--{flag}"), limit)));
        }
        let rule = |assert| Rule { assert, ..Rule::default() };
        let allowances = args.all_parsed("allow")?;
        let output = Output::new(args, env)?;
        Ok(Self {
            is_by_sessions: args.has("by") && output.by.is_none(),
            output,
            unit,
            limits,
            rules: args.texts("assert")?.into_iter().map(rule).collect(),
            allowances,
            builtin: args.has("builtin"),
            partial: args.has("partial"),
            budget: args.path("budget"),
            edit: edit(args, unit)?,
            baseline: args.path("baseline"),
            save: args.path("save"),
            max_increase: match args.parsed("max-increase")? {
                Some(max) => Some(IncreaseLimit { max, yields_to_budget: false }),
                None => args
                    .parsed("default-increase")?
                    .map(|max| IncreaseLimit { max, yields_to_budget: true }),
            },
            tariff: tariff(args)?,
        })
    }
}

fn refuse_saving_over_input(args: &Args) -> anyhow::Result<()> {
    let saved = args.path("save").as_deref().map(real_path);
    let mut others = args.files().into_iter().chain(args.path("budget"));
    if saved.is_some_and(|saved| others.any(|other| real_path(&other) == saved)) {
        bail!("--save would overwrite the input or the budget; name another file");
    }
    Ok(())
}

fn edit(args: &Args, unit: Option<Unit>) -> anyhow::Result<Option<BudgetEdit>> {
    let (mut names, why) = (args.texts("raise")?, args.text("why")?);
    names.sort();
    names.dedup();
    let to = args.parsed("to")?;
    Ok(match why {
        Some(why) if why.trim().is_empty() => bail!("--why needs a reason, not a blank"),
        _ if to.is_some() && names.len() > 1 => bail!("--to sets one limit; give one --raise"),
        Some(why) if !names.is_empty() => Some(BudgetEdit::Raise { names, to, why }),
        _ if args.has("tighten") => Some(BudgetEdit::Tighten { why }),
        _ if args.has("update") => Some(BudgetEdit::Update { why }),
        _ if args.has("init") => {
            Some(BudgetEdit::Init { unit, headroom: args.parsed("headroom")?, why })
        }
        _ => None,
    })
}

fn tariff(args: &Args) -> anyhow::Result<Tariff> {
    let count = |flag| anyhow::Ok(args.parsed(flag)?.map(|WholeNumber(count)| count));
    let decimal = |flag| anyhow::Ok(args.parsed(flag)?.map(|Decimal(number)| number));
    let hit_rate = decimal("cache-hit-rate")?;
    if hit_rate.is_some_and(|rate| rate > 1.0) {
        bail!("--cache-hit-rate is a share from 0 to 1, such as 0.75");
    }
    Ok(Tariff {
        turns: count("turns")?,
        no_cache: args.has("no-cache"),
        hit_rate,
        read: decimal("cache-read")?,
        write: decimal("cache-write")?,
        price: decimal("price")?,
        fast: args.has("fast"),
        us_only: args.has("us-only"),
        saved: count("saved")?,
        replaced: count("replaces")?.unwrap_or(0),
        injected: count("injected")?.unwrap_or(0),
    })
}
