//! What a user might expect of a plan, and will not get.

use tare_cli::wording::grouped;
use tare_stream::{Evidence, Mode, Needed, Status};

use super::search::Search;
use crate::levers::claude_code::{FEATURES, hide_and_show_skills};
use crate::levers::{Change, takes_plans};
use crate::survey::Survey;

/// Only Claude Code has the settings that these are about.
pub fn all(search: &Search) -> anyhow::Result<Vec<String>> {
    let (survey, account) = (search.survey, search.survey.ledger.account);
    if !takes_plans(account) {
        return Ok(Vec::new());
    }
    let kept = account.needs.iter().filter(|need| need.of == Needed::Any);
    let kept =
        kept.filter_map(|it| Some(format!("--keep {} {}", it.name, of_kept(survey, &it.name)?)));
    let undescribed = search.undescribed().join(", ");
    let undescribed = (!undescribed.is_empty() && survey.uses.history.is_some()).then(|| {
        format!("other skills take the room of {undescribed}, which is then listed by name only")
    });
    let loads_all = account.posture.as_ref().filter(|it| it.mode == Mode::LoadsUpfront);
    let stuck = loads_all.filter(|_| survey.edit(Change::TurnDeferralOn).is_none()).map(|it| {
        format!("tool search is off, and no settings of yours can turn it on: {}", it.reason)
    });
    Ok(kept.chain(undescribed).chain(of_hidden_skills(search)?).chain(stuck).collect())
}

/// A misspelt name would let the thing that was meant be cut, and no plan brings back what the
/// user's settings have cut already.
fn of_kept(survey: &Survey, name: &str) -> Option<String> {
    let (account, only) = (survey.ledger.account, Evidence::keeping(name));
    let items = account.items.iter().chain(&account.builtin).filter(|item| only.wants(item));
    let servers = account.servers.iter().filter(|server| only.wants_server(server));
    let mut found = Vec::from_iter(items.map(|item| (item.is_excluded(), item.reason.as_deref())));
    found.extend(servers.map(|it| (it.status == Status::Disabled, it.reason.as_deref())));
    match found.first() {
        None if FEATURES.iter().any(|feature| only.wants_feature(feature.name)) => None,
        None => Some("names nothing in this set-up; check its spelling".to_owned()),
        Some((_, why)) => found.iter().all(|(is_cut, _)| *is_cut).then(|| {
            let why = why.unwrap_or("it is turned off");
            format!("is not sent now ({why}); undo that in your settings to have it back")
        }),
    }
}

/// Hiding the client's own skills is a cost, which the user may have now, or could even with the plan.
fn of_hidden_skills(search: &Search) -> anyhow::Result<Option<String>> {
    let [hide, show] = hide_and_show_skills();
    let saves = |more| search.run_with(None, &[], more).map(|it| it.saves_on(&search.result));
    let (verb, cost) = match saves(hide)? {
        added @ ..0 => ("would add", added.unsigned_abs()),
        _ => ("is set, and adds", saves(show)?.max(0).unsigned_abs()),
    };
    Ok((cost > 0).then(|| format!(
        "disableBundledSkills (or hiding the skill workflow-authoring) looks like a saving, but \
         it {verb} {}: the Workflow tool then carries that skill's whole text",
        grouped(cost)
    )))
}
