//! The sheet of what past sessions have cost.

use tare_stream::Cause;

use super::data::{Column, Day, Entry, Form, Map, Sheet, Whose};
use crate::output::page::PagePart;
use crate::output::spent::cause_in_words;
use crate::spend::Sum;
use crate::spend::summary::{Summary, Thing};

const GROUPINGS: [&str; 5] = ["cause", "owner", "agent", "server", "plugin"];

/// `page` is what the terminal shows. Its opening sentences stand above the map.
pub fn text(summary: &Summary, page: &[PagePart]) -> String {
    let opening = page.iter().take_while(|part| matches!(part, PagePart::Text(..))).count();
    let (lead, rest) = page.split_at(opening);
    // Dollars would leave out of the map whatever has no price.
    let size = |sum: &Sum| match summary.is_priced() {
        true => sum.dollars.unwrap_or_default(),
        false => sum.carried as f64,
    };
    let map = match summary.is_priced() {
        true => Map { title: "The bill", form: Form::Dollars },
        false => Map { title: "Tokens sent", form: Form::Count },
    };
    let column = |head, form| Column { head, form, is_size: true };
    let entry = |(thing, sum): (&Thing, &Sum)| Entry {
        sizes: vec![size(sum)],
        figures: vec![sum.dollars, Some(sum.carried as f64)],
        ..entry_of(thing)
    };
    let day = |(date, sum): (&String, &Sum)| Day { date: date.clone(), size: size(sum) };
    super::page(&[Sheet {
        title: "Where the tokens went".to_owned(),
        lead: lead.to_vec(),
        rest: rest.to_vec(),
        maps: vec![map],
        columns: vec![column("Dollars", Form::Dollars), column("Tokens sent", Form::Count)],
        groupings: GROUPINGS.map(str::to_owned).into(),
        entries: summary.things.iter().map(entry).collect(),
        days: summary.days.iter().map(day).collect(),
    }])
}

fn entry_of(Thing { cause, name, server, plugin, agent }: &Thing) -> Entry {
    let (whose, owner) = match cause {
        Cause::Client | Cause::Side => (Whose::Client, "The client's"),
        Cause::Added | Cause::Loaded => (Whose::Yours, "Yours"),
        Cause::Fixed | Cause::Unexplained => (Whose::Other, "Not known"),
        Cause::Result | Cause::Typed | Cause::Model | Cause::Summary | Cause::Output => {
            (Whose::Conversation, "The conversation")
        }
    };
    let cause = cause_in_words(*cause);
    let groups = [
        cause,
        owner,
        agent.as_deref().unwrap_or("(main)"),
        server.as_deref().unwrap_or("(no server)"),
        plugin.as_deref().unwrap_or("(no plugin)"),
    ];
    let mut name = name.as_deref().unwrap_or(cause).to_owned();
    name.extend(agent.iter().map(|agent| format!(" (in {agent})")));
    Entry {
        name,
        whose,
        groups: GROUPINGS.into_iter().zip(groups.map(str::to_owned)).collect(),
        is_exact: true,
        about: Some(cause.to_owned()),
        ..Entry::default()
    }
}
