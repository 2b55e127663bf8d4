//! Plugins, servers, tools, agents and skills that the transcripts never call on, and servers that
//! serve the very same list.

use std::collections::HashSet;

use indexmap::IndexMap;
use tare_cli::wording::counted;
use tare_ledger::Row;
use tare_stream::{ItemKind, Needed, Server, Status};

use crate::cut::{Cut, Topic};
use crate::survey::Survey;
use crate::uses::{extent, is_callable};

/// All of the user's that is not wanted and that an edit can take out. What goes with its plugin
/// or its server is not listed again.
pub fn cuts(survey: &Survey) -> Vec<Cut> {
    let is_idle = |row: &Row| row.item().is_some() && !survey.is_wanted(row);
    let plugins = survey.plugins.iter().filter(|(id, rows)| {
        // Transcripts cannot show that a plugin is idle if it works without being called.
        let can_tell = rows.iter().flat_map(|row| row.item()).any(is_callable)
            && !rows.iter().any(|row| row.is(ItemKind::Injected));
        (can_tell || survey.uses.history.is_none()) && !survey.uses.wants_plugin(id)
    });
    let mut all =
        Vec::from_iter(plugins.flat_map(|it| survey.cut_plugin(Topic::UnusedPlugin, it.0)));
    let gone: HashSet<String> = all.iter().map(|plugin| plugin.name.clone()).collect();
    let stays = |plugin: &Option<String>| plugin.as_ref().is_none_or(|id| !gone.contains(id));

    for server in survey.records.iter().filter(|it| it.status.is_known() && stays(&it.plugin)) {
        let tools = || survey.rows_of(server).iter().copied().filter(|row| row.is_tool());
        let can_tell = tools().next().is_some() || survey.uses.history.is_none();
        let is_unused = can_tell && !survey.wants_server(server);
        if let Some(cut) = survey.cut_server(Topic::UnusedServer, server).filter(|_| is_unused) {
            all.push(cut);
            continue;
        }
        // A deferred tool costs only its name, and the rule that denies it can cost as much.
        let idle = Vec::from_iter(tools().filter(|row| is_idle(row) && !survey.is_deferred(row)));
        all.extend(survey.cut_tools(Topic::UnusedTool, &server.name, &idle));
    }
    for (row, item) in survey.items().filter(|(row, item)| is_idle(row) && stays(&item.plugin)) {
        all.extend(match item.kind {
            ItemKind::Agent => survey.cut_item(Topic::UnusedAgent, row),
            ItemKind::Skill => survey.cut_item(Topic::UnusedSkill, row),
            _ => None,
        });
    }
    all
}

pub fn find(survey: &Survey) -> Vec<Cut> {
    let Some(requests) = survey.uses.history else { return Vec::new() };
    // Such a plugin can go only together with those that depend on it, as in a plan.
    let needs = survey.ledger.account.needs.iter().filter(|need| need.of == Needed::Plugin);
    let depended_on: HashSet<&str> = needs.map(|need| need.name.as_str()).collect();
    let advice = |cut: Cut| {
        let what = match cut.topic {
            Topic::UnusedPlugin if depended_on.contains(&*cut.name) => return None,
            Topic::UnusedTool => {
                let tools = cut.names.len() as u64;
                let verb = if tools == 1 { "was" } else { "were" };
                format!("{} of server {} {verb}", counted(tools, "tool"), cut.name)
            }
            _ => format!("{} was", cut.message),
        };
        Some(cut.saying(format!("{what} not used in {}", extent(requests))))
    };
    cuts(survey).into_iter().filter_map(advice).collect()
}

pub fn duplicates(survey: &Survey) -> Vec<Cut> {
    // Then a server that is not used has advice of its own, and one that is used must stay.
    if survey.uses.history.is_some() {
        return Vec::new();
    }
    let (ledger, topic) = (survey.ledger, Topic::DuplicateServer);
    let rows = |server: &Server| survey.rows_of(server).iter().copied();
    let mut by_list: IndexMap<&str, Vec<&Server>> = IndexMap::new();
    for server in ledger.account.servers.iter().filter(|it| it.status == Status::Measured) {
        if let Some(hash) = server.sha256.as_ref().filter(|_| rows(server).any(Row::is_tool)) {
            by_list.entry(hash).or_default().push(server);
        }
    }
    let mut all = Vec::new();
    for servers in by_list.values() {
        let kept = servers.iter().find(|server| survey.wants_server(server)).unwrap_or(&servers[0]);
        for server in servers.iter().filter(|it| it.name != kept.name && !survey.wants_server(it)) {
            let by_hand = || {
                let file = server.path.as_deref().unwrap_or("the client's configuration");
                let how = format!("take it out of {file}");
                let cut = Cut::rewrite(topic, &server.name, ledger.costs(rows(server)), how);
                super::is_the_users(server.scope).then_some(cut)
            };
            let Some(cut) = survey.cut_server(topic, server).or_else(by_hand) else { continue };
            let message = format!("server {} serves the same tools as {}", server.name, kept.name);
            all.push(Cut { unless: Some("both are needed"), message, ..cut });
        }
    }
    all
}
