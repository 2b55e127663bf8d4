//! What items are called: in reports, in sentences and by the user.

use tare_stream::{Item, ItemKind, word};

/// The `of` of a cost that is an allowance.
pub const ALLOWANCE: &str = "allowance";

/// What reports and a budget's exceptions call a cost. `part` is the item's own `of`.
pub fn label(of: &str, part: Option<&str>, server: Option<&str>, name: &str) -> String {
    match (of, part, server) {
        ("tool", _, Some(server)) => format!("{server}/{name}"),
        ("instructions" | ALLOWANCE, ..) => format!("{name} ({of})"),
        ("builtin", Some("frame"), _) => format!("{name} (headings)"),
        ("builtin", Some(part), _) => format!("{name} (built-in {part})"),
        ("injected", Some(part), _) => format!("{name} ({part})"),
        _ => name.to_owned(),
    }
}

/// What reports call an item.
pub fn label_of(item: &Item) -> String {
    label(&word(&item.kind), item.of.as_deref(), item.server.as_deref(), &item.name)
}

/// Every name that a user may have seen for an item.
pub fn names_of(item: &Item) -> impl Iterator<Item = String> {
    let sort = item.of.clone().map_or_else(|| word(&item.kind), String::from);
    let ours = [label_of(item), item.name.clone(), format!("{} ({sort})", item.name)];
    ours.into_iter().chain(item.sent_name.clone()).chain(item.path.clone())
}

/// An item's kind and name, for a sentence.
pub fn describe(item: &Item) -> String {
    let server = item.server.as_ref().filter(|_| item.kind == ItemKind::Tool);
    let server = server.map(|server| format!("{server}/")).unwrap_or_default();
    let kind = match (item.kind, item.of.as_deref()) {
        (ItemKind::Injected, Some(of)) => of.to_owned(),
        (ItemKind::Builtin, Some(of)) => format!("built-in {of}"),
        (kind, _) => word(&kind),
    };
    format!("{kind} {server}{}", item.name)
}
