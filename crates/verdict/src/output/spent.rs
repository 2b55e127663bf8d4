//! The report on past sessions, in each format.

use std::io::Write;

use anyhow::Context;
use tare_cli::wording::{counted, grouped, signed};
use tare_stream::{Cause, Writer, known_client, word};

use super::money::{dollars, percent};
use super::page::{Note, PagePart, Table, TableLine, Tone, without_empty};
use super::sections::check_note;
use super::{Format, Output, csv, html, markdown};
use crate::gate::{Check, check};
use crate::spend::summary::{By, Group, Summary};
use crate::spend::{Sum, remedies};

/// How many lines each short list has, unless `--top` says otherwise.
const FEW: usize = 3;
/// Below this share of the bill, the report says that the fixed load matters little.
const SMALL_SHARE: f64 = 0.1;

pub fn records(
    summary: &Summary,
    checks: &[Check],
    mut out: Writer<impl Write>,
) -> anyhow::Result<()> {
    summary.groups().iter().flatten().try_for_each(|group| out.write(group))?;
    out.write(&summary.total)?;
    checks.iter().try_for_each(|check| out.write(check))?;
    out.flush()
}

pub fn write(
    output: &Output,
    top: Option<usize>,
    summary: &Summary,
    checks: &[Check],
    out: &mut dyn Write,
) -> anyhow::Result<()> {
    let page = || {
        let mut page = page(summary, top);
        let checks = check::lines(checks, false).into_iter().map(check_note);
        page.push(PagePart::Notes("Checks", checks.collect()));
        without_empty(page)
    };
    let text = match output.format {
        Format::Csv => sheet(summary)?,
        Format::Html => html::spent(summary, &page()),
        Format::Markdown => markdown::text(&page()),
        _ => output.screen.draw(&page()),
    };
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).context("cannot write the output")
}

/// A row for each group, or else for each thing. A column's sum is the bill.
fn sheet(summary: &Summary) -> anyhow::Result<String> {
    let mut sheet = ::csv::Writer::from_writer(Vec::new());
    let groups = summary.groups();
    let heads = if groups.is_some() { "by name" } else { "cause name server plugin agent" };
    sheet.write_record(heads.split(' ').chain(["carried", "dollars", "share"]))?;
    let mut row = |sort: String, names: &[&Option<String>], sum: Sum| {
        let names = names.iter().map(|name| csv::cell(name.as_deref().unwrap_or_default()));
        let dollars = sum.dollars.map(|it| format!("{it:.6}")).unwrap_or_default();
        let figures = [sum.carried.to_string(), dollars, format!("{:.6}", summary.share(sum))];
        sheet.write_record([sort].into_iter().chain(names).chain(figures))
    };
    for (it, sum) in summary.things.iter().filter(|_| groups.is_none()) {
        row(word(&it.cause), &[&it.name, &it.server, &it.plugin, &it.agent], *sum)?;
    }
    for group in groups.into_iter().flatten() {
        row(word(&group.by), &[&Some(group.name)], group.sum)?;
    }
    Ok(String::from_utf8(sheet.into_inner()?)?)
}

fn page(summary: &Summary, top: Option<usize>) -> Vec<PagePart> {
    let total = &summary.total;
    if total.requests == 0 {
        let none = PagePart::Text(Tone::Plain, "There is no bill to show.".to_owned());
        return vec![none, small_print(summary)];
    }
    let title = |id: &String| known_client(id).map_or(id.clone(), |it| it.title.to_owned());
    let mut title = vec![Vec::from_iter(total.clients.iter().map(title)).join(" and ")];
    title.extend(total.first.as_ref().zip(total.last.as_ref()).map(|(first, last)| {
        if first == last { first.clone() } else { format!("{first} to {last}") }
    }));
    title.extend([counted(total.sessions, "session"), counted(total.requests, "request")]);
    let mut page = vec![
        PagePart::Text(Tone::Faint, title.join(" · ")),
        PagePart::Text(Tone::Strong, headline(summary)),
        PagePart::Text(Tone::Plain, String::new()),
    ];
    match summary.groups() {
        Some(all) => page.push(groups(summary, &all, top)),
        None => page.extend(lists(summary, top.unwrap_or(FEW))),
    }
    page.push(small_print(summary));
    page
}

fn headline(summary: &Summary) -> String {
    let total = &summary.total;
    let tokens =
        format!("{} tokens in and {} out", short(total.all.carried), short(total.output as i64));
    let bill = match total.all.dollars {
        Some(all) if total.all.floor || total.gaps > 0 => {
            format!("At least {} at list prices, for {tokens}.", dollars(all))
        }
        Some(all) => format!("{} at list prices, for {tokens}.", dollars(all)),
        None => format!("{tokens}."),
    };
    let share = summary.share(total.fixed_load);
    let of = if summary.is_priced() { "of the dollars" } else { "of the input" };
    let verdict =
        if share < SMALL_SHARE { ": a small part, so cutting it saves little" } else { "" };
    format!("{bill} The fixed load was {} {of}{verdict}.", percent(share))
}

fn lists(summary: &Summary, top: usize) -> [PagePart; 4] {
    let mut causes = Vec::from_iter(summary.causes());
    // What cannot be explained comes last, whatever its size.
    let rank = |(cause, sum): &(Cause, Sum)| {
        if *cause == Cause::Unexplained { f64::MIN } else { summary.share(*sum) }
    };
    causes.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
    let causes = causes.into_iter().map(|(cause, sum)| {
        let size = if cause == Cause::Output { summary.total.output as i64 } else { sum.carried };
        line(summary, cause_in_words(cause).to_owned(), short(size), sum)
    });

    let singles = summary.singles.iter().take(top).map(|it| {
        let name = [
            it.name.as_deref().unwrap_or(cause_in_words(it.cause)),
            it.detail.as_deref().unwrap_or_default(),
        ];
        let size = format!("{} × {}", signed(it.tokens), grouped(it.requests));
        TableLine {
            bar: None,
            ..line(summary, name.join(" ").trim_end().to_owned(), size, Sum::of(it))
        }
    });

    let mut subagents = Vec::from_iter(summary.subagents.iter().filter(|it| it.1.count > 0));
    subagents.sort_by(|a, b| summary.share(b.1.sum).total_cmp(&summary.share(a.1.sum)));
    let subagents = subagents.into_iter().take(top).map(|(agent, starts)| {
        let size =
            format!("{} × {}", signed(starts.tokens / starts.count as i64), grouped(starts.count));
        TableLine { bar: None, ..line(summary, agent.clone(), size, starts.sum) }
    });

    let remedies = remedies::all(summary).into_iter().take(top).map(|(sum, words)| {
        let stake = sum.dollars.filter(|_| summary.is_priced());
        Note::new(stake.map_or_else(|| percent(summary.share(sum)), dollars), Tone::Good, words)
    });
    [
        table(["Cause", "Tokens"], causes),
        table(["Costliest single things", "Size × requests"], singles),
        table(["Subagents' fixed load", "Size × starts"], subagents),
        PagePart::Notes("What to do, and the most that it could have saved", remedies.collect()),
    ]
}

fn groups(summary: &Summary, groups: &[Group], top: Option<usize>) -> PagePart {
    let is_by_day = groups.first().is_some_and(|group| group.by == By::Day);
    let shown = top.unwrap_or(if is_by_day { 31 } else { 15 }).min(groups.len());
    let (shown, others) = match is_by_day {
        true => (&groups[groups.len() - shown..], &groups[..groups.len() - shown]),
        false => groups.split_at(shown),
    };
    let row = |name: String, sum: Sum| line(summary, name, short(sum.carried), sum);
    let mut lines = Vec::from_iter(shown.iter().map(|group| row(group.name.clone(), group.sum)));
    if !others.is_empty() {
        let mut sum = Sum::default();
        others.iter().for_each(|group| sum += group.sum);
        let rest = TableLine {
            tone: Tone::Faint,
            bar: None,
            ..row(format!("{} more", grouped(others.len() as u64)), sum)
        };
        lines.insert(if is_by_day { 0 } else { lines.len() }, rest);
    }
    table(["Name", "Tokens in"], lines.into_iter())
}

fn table([name, size]: [&'static str; 2], lines: impl Iterator<Item = TableLine>) -> PagePart {
    PagePart::Table(Table { heads: [name, size, "Share", "Dollars"], lines: lines.collect() })
}

fn line(summary: &Summary, name: String, size: String, sum: Sum) -> TableLine {
    let share = summary.share(sum);
    let money = match sum.dollars {
        Some(amount) => format!("{}{}", if sum.floor { "≥ " } else { "" }, dollars(amount)),
        None => "no price".to_owned(),
    };
    let length = (share * 1e6) as u64;
    TableLine { bar: Some((length, length)), ..TableLine::new(name, size, [percent(share), money]) }
}

/// What was said of all transcripts, such as of prices, and the first few things said of single files.
fn small_print(summary: &Summary) -> PagePart {
    let (mut of_files, general): (Vec<_>, Vec<_>) =
        summary.warnings.iter().partition(|it| it.path.is_some());
    of_files.sort_by_key(|warning| !warning.floor);
    let shown = general.into_iter().take(FEW + 1).chain(of_files.into_iter().take(2));
    let mut notes = Vec::from_iter(shown.map(|it| match it.floor {
        true => Note::new("Gap", Tone::Caution, &it.message),
        false => Note::new("Note", Tone::Faint, &it.message),
    }));
    if let more @ 1.. = summary.warnings.len() - notes.len() {
        notes.push(Note::new(
            "",
            Tone::Faint,
            format!("and {more} more, which --format ndjson lists"),
        ));
    }
    PagePart::Notes("", notes)
}

pub fn cause_in_words(cause: Cause) -> &'static str {
    match cause {
        Cause::Client => "The client's own load",
        Cause::Added => "Your fixed items",
        Cause::Fixed => "Fixed load, not split",
        Cause::Loaded => "Loaded on use",
        Cause::Result => "Tool results",
        Cause::Typed => "What you typed",
        Cause::Model => "Earlier answers, resent",
        Cause::Summary => "Compaction summaries",
        Cause::Output => "The model's output",
        Cause::Side => "Side requests",
        Cause::Unexplained => "Not explained",
    }
}

/// Writes 12,345,678 as `12.3M`.
fn short(tokens: i64) -> String {
    match tokens.unsigned_abs() {
        1_000_000_000.. => format!("{:.2}B", tokens as f64 / 1e9),
        1_000_000.. => format!("{:.1}M", tokens as f64 / 1e6),
        _ => signed(tokens),
    }
}
