//! The `inspect` record: one item's text, what its parts cost, and why it is loaded.

use anyhow::{anyhow, bail};
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use tare_cli::wording::{nearest, shell_word, some_of};
use tare_ledger::{Account, Cost, converted, counted_in, label_of, names_of};
use tare_stream::{Counts, Item, ItemKind, Load, Scope, Server, Texts, Trigger, Unit, word};

use crate::report::ClientReport;

#[derive(Serialize)]
#[serde(tag = "kind", rename = "inspect")]
pub struct Inspection {
    pub client: String,
    pub cost: Cost,
    /// Each step from the user's files to the request, in words.
    pub why: Vec<String>,
    /// For a tool, the cost of its description and of its schema.
    pub split: IndexMap<String, u64>,
    /// For a tool, the cost of each property of its schema, the heaviest first.
    pub properties: IndexMap<String, u64>,
    pub text: Texts,
}

/// The item with this name, once for each client that has it.
pub fn find(name: &str, clients: &[ClientReport]) -> anyhow::Result<Vec<Inspection>> {
    let all = || clients.iter().flat_map(|client| client.priced().map(move |it| (client, it)));
    let mut found: Vec<_> = all().filter(|(_, (item, _))| label_of(item) == name).collect();
    if found.is_empty() {
        found.extend(all().filter(|(_, (item, _))| names_of(item).any(|known| known == name)));
    }
    let labels: IndexSet<String> = found.iter().map(|(_, (item, _))| label_of(item)).collect();
    match labels.len() {
        0 => return Err(no_such_item(name, all().map(|(_, (item, _))| item).collect())),
        1 => {}
        _ => bail!("--inspect: several items are called {name}; choose from {}", quoted(labels)),
    }
    let inspect = |(client, (item, cost)): (&ClientReport, (&Item, &Cost))| {
        let mut properties = in_unit(&item.properties, cost.unit);
        properties.sort_by(|_, a, _, b| b.cmp(a));
        Inspection {
            client: cost.client.clone(),
            cost: cost.clone(),
            why: why(item, cost.load, client.ledger.account),
            split: in_unit(&item.split, cost.unit),
            properties,
            text: item.text.clone(),
        }
    };
    Ok(found.into_iter().map(inspect).collect())
}

fn no_such_item(name: &str, items: Vec<&Item>) -> anyhow::Error {
    let holds = |it: &&&Item| [&it.server, &it.plugin].iter().any(|it| it.as_deref() == Some(name));
    let members: Vec<String> = items.iter().filter(holds).map(|item| label_of(item)).collect();
    let labels: Vec<String> = items.iter().map(|item| label_of(item)).collect();
    let advice = match nearest(name, labels.iter().map(String::as_str)) {
        _ if !members.is_empty() => format!("choose one that it brings: {}", quoted(members)),
        Some(near) => format!("did you mean {}?", shell_word(near)),
        None => "--format csv --builtin lists them all".to_owned(),
    };
    anyhow!("--inspect: no item is called {name}; {advice}")
}

fn quoted(labels: impl IntoIterator<Item = String>) -> String {
    some_of(&Vec::from_iter(labels.into_iter().map(|label| shell_word(&label))))
}

fn in_unit(counts: &Counts, unit: Unit) -> IndexMap<String, u64> {
    let count = |units: &IndexMap<String, u64>| units.get(counted_in(unit).name()).copied();
    let counted = counts.iter().filter_map(|(part, units)| Some((part, count(units)?)));
    counted.map(|(part, count)| (part.clone(), converted(count, unit))).collect()
}

fn why(item: &Item, load: Load, account: &Account) -> Vec<String> {
    let server = account.servers.iter().find(|it| Some(&it.name) == item.server.as_ref());
    let mut steps = Vec::from_iter(match (server, &item.path) {
        _ if item.kind == ItemKind::Builtin => Some("it is built into the client".to_owned()),
        (Some(Server { name, path: Some(path), .. }), _) => {
            Some(format!("the server {name} offers it, and {path} names that server"))
        }
        (Some(server), _) => Some(format!("the server {} offers it", server.name)),
        (None, Some(path)) => Some(format!("it comes from {path}")),
        _ => item.unpredicted.then(|| "the request has it, and no file shows why".into()),
    });
    steps.extend(item.origin.clone());
    steps.extend(match (&item.plugin, item.scope) {
        (Some(plugin), _) => Some(format!("the plugin {plugin} brings it")),
        (None, Some(Scope::Given) | None) => None,
        (None, Some(scope)) => Some(format!("its scope is {}", word(&scope))),
    });
    let by_mode = account.posture.as_ref().map(|posture| &posture.reason);
    let cause = match &item.reason {
        Some(reason) => Some(reason.as_str()),
        None if item.pinned => Some("it is marked to be always loaded"),
        None => by_mode.filter(|_| item.text.contains_key("deferred")).map(String::as_str),
    };
    let when = match load {
        Load::Upfront => "it is sent in full with every request",
        Load::Deferred => "it is sent in full only once the model asks for it",
        Load::Excluded if item.trigger.is_some() => "it is sent only on use",
        Load::Excluded => "it is not sent",
        Load::Threshold | Load::Unknown => "it cannot be told whether it is sent in full",
    };
    let cause = cause.filter(|it| !it.is_empty()).map(|it| format!(": {it}")).unwrap_or_default();
    steps.push(format!("{when}{cause}"));
    steps.extend(item.trigger.map(|trigger| match trigger {
        Trigger::Touch => {
            "it loads by itself, when the model opens a file that it applies to".into()
        }
        Trigger::Call => "its body loads when you or the model call on it".into(),
    }));
    steps
}
