//! The changes in the fixed load between sessions, in each format.

use std::io::Write;

use anyhow::{Context, bail};
use tare_cli::wording::{counted, signed, with_sign};
use tare_stream::text::printable;
use tare_stream::{Move, Mover, Writer, word};

use super::money::percent;
use super::page::{Note, PagePart, Tone, clipped};
use super::{Format, Output, csv, markdown};
use crate::spend::{LUMP, Step};

/// How many moves of one step are listed for people.
const MOST_MOVES: usize = 6;

/// `compared` is the number of sessions that had an earlier one like them.
pub fn write(
    output: &Output,
    steps: &[Step],
    compared: usize,
    out: &mut dyn Write,
) -> anyhow::Result<()> {
    let mut moves = steps.iter().flat_map(|step| &step.moves);
    let text = match output.format {
        Format::Ndjson => {
            let mut out = Writer::unframed(crate::COMMAND.name, out);
            moves.try_for_each(|moved| out.write(moved))?;
            return out.flush();
        }
        Format::Csv => {
            let mut sheet = ::csv::Writer::from_writer(Vec::new());
            sheet.write_record(["client", "project", "session", "date", "by", "name", "tokens"])?;
            for it in moves {
                let [project, date] =
                    [&it.project, &it.date].map(|it| it.as_deref().unwrap_or_default());
                let words = [&it.client, project, &it.session, date, &word(&it.by), &it.name]
                    .map(csv::cell);
                sheet.write_record(words.into_iter().chain([it.tokens.to_string()]))?;
            }
            String::from_utf8(sheet.into_inner()?)?
        }
        Format::Table => output.screen.draw(&page(steps, compared, output.top)),
        Format::Markdown => markdown::text(&page(steps, compared, output.top)),
        _ => bail!("--changes needs --format table, markdown, csv, ndjson or hook"),
    };
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).context("cannot write the output")
}

/// The newest steps, with the newest of all last, where the eye falls on a terminal.
fn page(steps: &[Step], compared: usize, top: usize) -> Vec<PagePart> {
    let mut page = Vec::new();
    for step in &steps[steps.len().saturating_sub(top)..] {
        let turn = step.turns[1];
        let time =
            turn.date.as_ref().and_then(|date| Some(date.get(..16)?.replace('T', " ") + " UTC"));
        let mode = turn.headless.then(|| "headless".to_owned());
        let words = [time, turn.conversation.project.clone(), turn.rate.model.clone(), mode];
        page.push(PagePart::Text(
            Tone::Strong,
            Vec::from_iter(words.into_iter().flatten()).join(" · "),
        ));
        let sizes =
            format!("{} to {} tokens", signed(step.before), signed(step.before + step.growth()));
        page.push(PagePart::Text(
            Tone::Faint,
            [Some(sizes), upgrade(step)].into_iter().flatten().collect::<Vec<_>>().join(", with "),
        ));
        let (shown, others) = step.moves.split_at(MOST_MOVES.min(step.moves.len()));
        let note = |tokens: i64, text| {
            Note::new(
                format!("{:>8}", with_sign(tokens)),
                if tokens > 0 { Tone::Caution } else { Tone::Good },
                text,
            )
        };
        let mut notes = Vec::from_iter(shown.iter().map(|it| note(it.tokens, cause(it))));
        if !others.is_empty() {
            notes.push(note(
                others.iter().map(|it| it.tokens).sum(),
                format!("{} more", others.len()),
            ));
        }
        page.push(PagePart::Notes("", notes));
    }
    let sessions = counted(compared as u64, "session");
    let closing = match steps.len() {
        _ if compared == 0 => "No two sessions have the same project, model and mode, so there is nothing to compare yet.".to_owned(),
        0 => format!("The fixed load did not move in {sessions}."),
        all if all > top => format!("The fixed load moved in {all} of {sessions}; --top {all} shows every one."),
        all => format!("The fixed load moved in {all} of {sessions}."),
    };
    page.push(PagePart::Text(Tone::Plain, closing));
    page
}

fn upgrade(step: &Step) -> Option<String> {
    let [before, after] = step.turns.map(|turn| turn.version.as_ref());
    let (before, after) = before.zip(after).filter(|(before, after)| before != after)?;
    Some(format!("release {after} in place of {before}"))
}

fn cause(moved: &Move) -> String {
    let by = match moved.by {
        Mover::Client => "the client",
        Mover::Account => "your account",
        Mover::Plugin => "a plugin",
        Mover::Server => "a server",
        Mover::You => "your files or settings",
        Mover::Provider => "the provider",
    };
    let guess = if moved.name == LUMP { "perhaps " } else { "" };
    format!("{} ({guess}{by})", clipped(moved.name.clone(), 80))
}

/// One line on a step that grew.
pub fn alarm(step: &Step) -> String {
    let share = percent(step.growth() as f64 / step.before.max(1) as f64);
    let most = step.moves.iter().max_by_key(|moved| moved.tokens);
    let most = most.map(|it| format!("; most of all {} {}", with_sign(it.tokens), cause(it)));
    let upgrade = upgrade(step).map(|words| format!(", with {words}"));
    let [most, upgrade] = [most, upgrade].map(Option::unwrap_or_default);
    let growth = signed(step.growth());
    let line = format!(
        "In your last session, every request grew by {growth} tokens ({share}){upgrade}{most}. See context-tare --changes"
    );
    printable(&line).to_string()
}
