//! What the HTML page is given. It has names and counts, and an item's text only if that was kept.

use indexmap::IndexMap;
use serde::Serialize;

use crate::output::page::PagePart;

/// What the page shows at one time: one client's load, or what past sessions have cost.
#[derive(Default, Serialize)]
pub struct Sheet {
    pub title: String,
    /// What stands above the maps.
    pub lead: Vec<PagePart>,
    /// What stands below them.
    pub rest: Vec<PagePart>,
    pub maps: Vec<Map>,
    pub columns: Vec<Column>,
    /// The keys of [`Entry::groups`] that the reader may choose from, the default first.
    pub groupings: Vec<String>,
    pub entries: Vec<Entry>,
    /// In the measure of the first map.
    pub days: Vec<Day>,
}

/// A treemap.
#[derive(Serialize)]
pub struct Map {
    pub title: &'static str,
    pub form: Form,
}

/// A column of the list of entries. It is not shown if no entry has a figure in it.
#[derive(Serialize)]
pub struct Column {
    pub head: &'static str,
    pub form: Form,
    /// Whether its figures are inexact where an entry is.
    pub is_size: bool,
}

/// How a figure is written.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    Count,
    Change,
    Dollars,
}

/// Whose an entry is, which gives it its colour.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Whose {
    Client,
    Yours,
    Account,
    Conversation,
    #[default]
    Other,
}

/// An item, or anything else that has a size.
#[derive(Default, Serialize)]
pub struct Entry {
    pub name: String,
    pub whose: Whose,
    /// The name of its group for each way of grouping, of which `owner` is the key above each map.
    pub groups: IndexMap<&'static str, String>,
    /// One for each map.
    pub sizes: Vec<f64>,
    /// One for each column.
    pub figures: Vec<Option<f64>>,
    pub is_exact: bool,
    pub is_unused: bool,
    /// A few words on it.
    pub about: Option<String>,
    /// How it has changed since the baseline.
    pub change: Option<String>,
    pub text: Option<String>,
}

#[derive(Serialize)]
pub struct Day {
    pub date: String,
    pub size: f64,
}
