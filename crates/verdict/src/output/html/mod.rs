//! A report as one HTML file with a treemap, which needs no network.
//!
//! `load` and `spent` each make the sheets of `data`. Those go into the page as JSON, and
//! `report.js` draws them. Nothing that the stream holds is ever written as markup.

mod data;
mod load;
mod spent;

use serde_json::{Value, json};
use tare_stream::text::printable;

pub use self::load::text;
pub use self::spent::text as spent;

fn page(sheets: &[data::Sheet]) -> String {
    let mut sheets = json!({"sheets": sheets});
    make_harmless(&mut sheets);
    format!(
        include_str!("report.html"),
        style = include_str!("report.css"),
        // Inside a script element, only `<` could end the JSON early.
        json = sheets.to_string().replace('<', "\\u003c"),
        script = concat!(
            include_str!("treemap.js"),
            include_str!("parts.js"),
            include_str!("report.js")
        ),
    )
}

/// A browser, too, obeys the characters that reorder text.
fn make_harmless(value: &mut Value) {
    match value {
        Value::String(text) => *text = Vec::from_iter(text.lines().map(printable)).join("\n"),
        Value::Array(all) => all.iter_mut().for_each(make_harmless),
        Value::Object(all) => all.values_mut().for_each(make_harmless),
        _ => {}
    }
}
