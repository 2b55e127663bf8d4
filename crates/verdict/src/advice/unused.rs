//! Plugins, servers, tools, agents and skills that the transcripts never call on.

use std::collections::HashSet;

use tare_cli::wording::counted;
use tare_setup::Evidence;
use tare_stream::{ItemKind, Load, Needed};

use super::record::{Advice, Topic};
use super::removal::{Removal, Remover};
use super::uses::{Knowledge, Uses, extent};
use crate::ledger::book::Ledger;
use crate::ledger::rows::Row;

/// All of the user's that is not wanted and that an edit can take out. What goes with its plugin
/// or its server is not listed again.
pub fn removals<'a>(
    ledger: &'a Ledger<'a>,
    uses: &Uses,
    remover: &Remover<'a>,
) -> Vec<(Topic, Removal<'a>)> {
    let is_idle = |row: &Row| row.item().is_some_and(|item| !uses.wants(item));
    let is_callable = |row: &&Row| row.item().and_then(Evidence::sort_of).is_some();
    let plugins = remover.plugins.iter().filter(|(id, rows)| {
        let works_unasked = rows.iter().any(|row| row.is(ItemKind::Injected));
        rows.iter().any(is_callable) && !works_unasked && !uses.wants_plugin(id)
    });
    let plugins = plugins.filter_map(|(id, _)| remover.plugin(id));
    let mut all = Vec::from_iter(plugins.map(|removal| (Topic::UnusedPlugin, removal)));
    let gone: HashSet<&str> = all.iter().map(|(_, plugin)| plugin.name).collect();
    let stays = |plugin: &Option<String>| plugin.as_deref().is_none_or(|id| !gone.contains(id));

    let servers = ledger.account.servers.iter();
    for server in servers.filter(|it| it.status.is_known() && stays(&it.plugin)) {
        let Some(rows) = remover.servers.get(&*server.name) else { continue };
        let tools = || rows.iter().copied().filter(|row| row.is_tool());
        let is_unused =
            tools().next().is_some() && tools().all(is_idle) && !uses.wants_server(server);
        if let Some(removal) = is_unused.then(|| remover.server(server)).flatten() {
            all.push((Topic::UnusedServer, removal));
            continue;
        }
        for (topic, deferred) in [(Topic::UnusedTool, false), (Topic::UnusedDeferredTool, true)] {
            let idle =
                tools().filter(|row| is_idle(row) && (row.load == Load::Deferred) == deferred);
            all.extend(remover.items(&server.name, idle).map(|removal| (topic, removal)));
        }
    }
    for (row, item) in ledger.rows.iter().filter_map(|row| Some((row, row.item()?))) {
        let topic = match item.kind {
            ItemKind::Agent => Topic::UnusedAgent,
            ItemKind::Skill => Topic::UnusedSkill,
            _ => continue,
        };
        if is_idle(row) && stays(&item.plugin) {
            all.extend(remover.item(row).map(|removal| (topic, removal)));
        }
    }
    all
}

pub fn find<'a>(ledger: &'a Ledger<'a>, uses: &Uses, remover: &Remover<'a>) -> Vec<Advice> {
    let Knowledge::Enough(requests) = uses.knowledge else { return Vec::new() };
    // Such a plugin can go only together with those that depend on it, as in a plan.
    let needs = ledger.account.needs.iter().filter(|need| need.of == Needed::Plugin);
    let depended_on: HashSet<&str> = needs.map(|need| need.name.as_str()).collect();
    let advice = |(topic, removal): (Topic, Removal)| {
        let name = removal.name;
        let what = match topic {
            Topic::UnusedPlugin if depended_on.contains(name) => return None,
            Topic::UnusedPlugin => format!("plugin {name} was"),
            Topic::UnusedServer => format!("server {name} was"),
            Topic::UnusedAgent => format!("agent {name} was"),
            Topic::UnusedSkill => format!("skill {name} was"),
            Topic::UnusedTool => {
                let tools = removal.rows.len() as u64;
                let verb = if tools == 1 { "was" } else { "were" };
                format!("{} of server {name} {verb}", counted(tools, "tool"))
            }
            // A rule that denies a deferred tool can cost as much as its name. A plan measures it.
            _ => return None,
        };
        Some(removal.advice(ledger, topic, format!("{what} not used in {}", extent(requests))))
    };
    removals(ledger, uses, remover).into_iter().filter_map(advice).collect()
}
