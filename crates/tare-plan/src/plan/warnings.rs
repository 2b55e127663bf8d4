//! What a user might expect of a plan, and will not get.

use tare_stream::{Evidence, Mode, Needed, Status};

use crate::levers::Change;
use crate::survey::Survey;

/// A misspelt name would let the thing that was meant be cut, and no plan brings back what the
/// user's settings have cut already.
pub fn of_names_to_keep(survey: &Survey) -> Vec<String> {
    let account = survey.ledger.account;
    let features = survey.levers.features.iter();
    let warning = |name: &str| {
        let only = Evidence::keeping(name);
        let items = account.items.iter().chain(&account.builtin).filter(|item| only.wants(item));
        let servers = account.servers.iter().filter(|server| only.wants_server(server));
        let found = Vec::from_iter(
            (items.map(|item| (item.is_excluded(), item.reason.as_deref())))
                .chain(servers.map(|it| (it.status == Status::Disabled, it.reason.as_deref()))),
        );
        match found.first() {
            None if features.clone().any(|feature| only.wants_feature(feature.name)) => None,
            None => Some("names nothing in this set-up; check its spelling".to_owned()),
            Some((_, why)) => found.iter().all(|(is_cut, _)| *is_cut).then(|| {
                let why = why.unwrap_or("it is turned off");
                format!("is not sent now ({why}); undo that in your settings to have it back")
            }),
        }
    };
    let kept = account
        .needs
        .iter()
        .filter(|need| need.of == Needed::Any && survey.levers.try_command.is_some());
    kept.filter_map(|need| Some(format!("--keep {} {}", need.name, warning(&need.name)?))).collect()
}

/// Says so if no plan can turn tool search on.
pub fn of_tool_search(survey: &Survey) -> Vec<String> {
    let account = survey.ledger.account;
    let loads_all = account.posture.as_ref().filter(|it| it.mode == Mode::LoadsUpfront);
    let is_stuck =
        survey.levers.try_command.is_some() && survey.edit(Change::TurnDeferralOn).is_none();
    let stuck = loads_all.filter(|_| is_stuck).map(|posture| {
        format!("tool search is off, and no settings of yours can turn it on: {}", posture.reason)
    });
    Vec::from_iter(stuck)
}
