//! Changes to a budget's TOML that keep its comments and its layout.

use tare_ledger::Size;
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value, value};

use crate::gate::Exceptions;

pub fn number(count: u64) -> Value {
    (count as i64).into()
}

/// A size as the file spells it.
pub fn written(size: Size) -> Value {
    match size {
        Size::Fixed(count) => number(count),
        Size::Percent(_) => size.to_string().into(),
    }
}

/// A budget gives all of a limit's exceptions a ceiling, or none of them.
pub fn written_exceptions(Exceptions(all): &Exceptions) -> Value {
    let held = all.iter().map(|(name, max)| Some((name, number((*max)?))));
    match held.collect::<Option<InlineTable>>() {
        Some(held) => held.into(),
        None => all.keys().collect(),
    }
}

pub fn set_keeping_comments(item: &mut Item, mut new: Value) {
    if let Some(old) = item.as_value() {
        *new.decor_mut() = old.decor().clone();
    }
    *item = value(new);
}

/// Sets some keys of a table, and takes out those that have no value.
pub fn set_fields<'a>(
    table: &mut Table,
    fields: impl IntoIterator<Item = (&'a str, Option<Value>)>,
) {
    for (key, field) in fields {
        match field {
            Some(field) => set_keeping_comments(&mut table[key], field),
            None => drop(table.remove(key)),
        }
    }
}

/// The table `key` of `parent`, however it was spelt; a new one if there was none.
pub fn table<'a>(parent: &'a mut Table, key: &str) -> &'a mut Table {
    let found = std::mem::take(&mut parent[key]).into_table();
    let mut table = found.unwrap_or_default();
    table.set_implicit(true);
    parent[key] = Item::Table(table);
    parent[key].as_table_mut().expect("it was just set")
}

/// Writes each table in `parent` on one line.
pub fn one_line_each(parent: &mut Table) {
    parent.set_implicit(false);
    for (mut key, item) in parent.iter_mut() {
        item.make_value();
        key.fmt();
    }
}

/// `wanted`, with a number after it if the table has that key already.
pub fn free_name(table: &Table, wanted: &str) -> String {
    let numbered = (2..).map(|number| format!("{wanted}_{number}"));
    let mut names = std::iter::once(wanted.to_owned()).chain(numbered);
    names.find(|name| !table.contains_key(name)).unwrap_or_default()
}

/// Adds an entry to the history of `name`.
pub fn append(document: &mut DocumentMut, name: &str, entry: Table) {
    let last = |_| {
        let mut table = Table::new();
        table.set_position(Some(isize::MAX));
        table
    };
    let mut history = std::mem::take(&mut document["history"]).into_table().unwrap_or_else(last);
    history.set_implicit(true);
    // The new entry is spelt as the earlier ones are, which keeps the comments around them.
    match &mut history[name] {
        Item::Value(Value::Array(entries)) => {
            let entry = Value::from(entry.into_inline_table());
            entries.push_formatted(entry.decorated("\n    ", ""));
        }
        Item::ArrayOfTables(entries) => entries.push(entry),
        none => *none = Item::ArrayOfTables(ArrayOfTables::from_iter([entry])),
    }
    document["history"] = Item::Table(history);
}
