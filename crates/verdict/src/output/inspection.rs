//! Lays out what `--inspect` found as a page for people.

use tare_cli::wording::grouped;
use tare_ledger::{Which, noun};
use tare_stream::Load;

use super::page::{Note, PagePart, Tone, without_empty};
use crate::inspect::Inspection;

pub fn page(inspection: &Inspection) -> Vec<PagePart> {
    let Inspection { client, cost, why, text, .. } = inspection;
    let size = |label, which| {
        Note::new(label, Tone::Strong, format!("{} {}", cost.get(which), noun(cost.unit)))
    };
    let mut sizes =
        vec![size("Per request", Which::PerRequest), size("Fully loaded", Which::FullyLoaded)];
    if cost.on_use > 0 {
        let text = format!("{} {} more", grouped(cost.on_use), noun(cost.unit));
        sizes.push(Note::new("On use", Tone::Strong, text));
    }
    let mut page = vec![
        PagePart::Title(format!("{} · {client}", cost.label())),
        PagePart::Notes("", sizes),
        PagePart::Notes("Why", why.iter().map(|step| Note::new("-", Tone::Faint, step)).collect()),
        PagePart::Notes("Parts, each counted alone", parts(inspection)),
    ];
    page = without_empty(page);
    for (key, heading) in [
        ("upfront", "Its text"),
        ("deferred", "What is sent while it is deferred"),
        ("on_use", "What is sent on use"),
    ] {
        let is_sent = key != "deferred" || cost.load != Load::Upfront;
        if let Some(text) = text.get(key).filter(|text| is_sent && !text.is_empty()) {
            page.extend([PagePart::Notes(heading, Vec::new()), PagePart::Verbatim(text.clone())]);
        }
    }
    if text.values().all(String::is_empty) {
        let why = match cost.of.as_str() {
            "builtin" => "we keep only its size; --last or --probe shows the client's own words",
            _ => "the stream does not hold it",
        };
        page.push(PagePart::Notes("Its text", vec![Note::new("-", Tone::Faint, why)]));
    }
    page
}

fn parts(inspection: &Inspection) -> Vec<Note> {
    let split = inspection.split.iter().map(|(part, count)| (part.clone(), count, Tone::Plain));
    let properties = inspection.properties.iter();
    let properties =
        properties.map(|(name, count)| (format!("property {name}"), count, Tone::Faint));
    let width = inspection.split.values().map(|count| grouped(*count).len()).max().unwrap_or(0);
    let note = |(name, count, tone): (String, &u64, Tone)| {
        Note::new(format!("{:>width$}", grouped(*count)), tone, name)
    };
    split.chain(properties).map(note).collect()
}
