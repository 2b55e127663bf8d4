//! What a user might expect of a plan, and will not get.

use serde_json::Value;
use tare_setup::{Evidence, Remedy};
use tare_stream::{Mode, Needed, Status};

use crate::advice;
use crate::ledger::book::Ledger;

fn writes_a_file(ledger: &Ledger) -> bool {
    ledger.account.knowledge().levers().is_some_and(|levers| levers.try_command.is_some())
}

/// A misspelt name would let the thing that was meant be cut, and no plan brings back what the
/// user's settings have cut already.
pub fn of_names_to_keep(ledger: &Ledger) -> Vec<String> {
    let account = ledger.account;
    let features = account.knowledge().levers().into_iter().flat_map(|levers| levers.features);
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
    let kept = account.needs.iter().filter(|need| need.of == Needed::Any && writes_a_file(ledger));
    kept.filter_map(|need| Some(format!("--keep {} {}", need.name, warning(&need.name)?))).collect()
}

/// What the plan's `settings` cannot do, or do less well once they are merged.
pub fn of_settings(ledger: &Ledger, settings: &Value) -> Vec<String> {
    let account = ledger.account;
    let loads_all = account.posture.as_ref().filter(|it| it.mode == Mode::LoadsUpfront);
    let is_stuck = writes_a_file(ledger) && account.edit(Remedy::TurnDeferralOn).is_none();
    let stuck = loads_all.filter(|_| is_stuck).map(|posture| {
        format!("tool search is off, and no settings of yours can turn it on: {}", posture.reason)
    });
    let merged = advice::side_effect(ledger, settings)
        .map(|effect| format!("once merged, the plan may save a little less: {effect}"));
    stuck.into_iter().chain(merged).collect()
}
