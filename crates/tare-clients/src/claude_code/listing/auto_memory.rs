//! The start of the notes that Claude Code keeps for itself about a project.

use std::path::PathBuf;

use tare_setup::files::{ClientFile, Layer, markdown};
use tare_stream::text::{utf16_len, utf16_prefix};
use tare_stream::{Item, ItemKind, Scope, Shortening, js};

use super::page::read_page;
use crate::claude_code::config::ClaudeCode;
use crate::claude_code::config::startup::Startup;
use crate::claude_code::releases::{LOCATES_MEMORY_CUT, QUOTES_AUTO_MEMORY};
use crate::claude_code::texts::cut;
use crate::claude_code::transcript::folder_name;

const MOST_LINES: usize = 200;
const MOST_CHARS: usize = 25_000;
/// The client's own words, which are part of what the file costs.
const QUOTING_NOTE: &str =
    "Each line's leading \"> \" was added here: leave it out of edits to the file.";
const ADVICE: &str =
    "Keep index entries to one line under ~200 chars; move detail into topic files.";

pub fn is_on(setup: &ClaudeCode) -> bool {
    // The variable beats the setting, even when it is switched off.
    let is_off = setup
        .switch("CLAUDE_CODE_DISABLE_AUTO_MEMORY")
        .unwrap_or_else(|| setup.settings.get("/autoMemoryEnabled") == false);
    setup.mode == Startup::Usual && !is_off
}

/// The folder that the settings name, and the file that names it.
fn chosen(setup: &ClaudeCode) -> Option<(&str, &Layer)> {
    let mut layers = setup.settings.strongest_first();
    layers.find_map(|layer| Some((layer.value["autoMemoryDirectory"].as_str()?, layer)))
}

/// Where the client keeps its notes on this project.
pub fn folder(setup: &ClaudeCode) -> Option<PathBuf> {
    let home = setup.cx.home.as_ref()?;
    let moved = chosen(setup)
        .map(|(folder, _)| folder.strip_prefix("~/").map_or(folder.into(), |rest| home.join(rest)));
    let projects = setup.config_dir.as_ref()?.join("projects");
    let usual = projects.join(folder_name(&setup.project_key)).join("memory");
    Some(moved.filter(|folder| folder.is_absolute()).unwrap_or(usual))
}

pub fn item(setup: &ClaudeCode) -> Option<Item> {
    let cx = &setup.cx;
    let path = folder(setup)?.join("MEMORY.md");
    let by_repository = chosen(setup)
        .is_some_and(|(folder, layer)| layer.is_in_repository() && !folder.starts_with('.'));
    let file = match by_repository {
        true => setup.in_project(&cx.project, "").at(path),
        false => ClientFile::own(cx, Scope::User, path),
    };
    let page = read_page(setup, ClientFile { scope: Scope::Local, ..file })?;

    let (mut text, cut) = shortened(setup, js::trim(&markdown::without_comments(&page.body)));
    let mut item = Item { cut, ..page.file.item(cx, ItemKind::Memory, "auto memory") };
    if text.is_empty() {
        item.exclude("it is empty");
    } else if !is_on(setup) || setup.is_on("CLAUDE_CODE_DISABLE_CLAUDE_MDS") {
        item.exclude("auto memory is turned off");
    } else if setup.rule(&QUOTES_AUTO_MEMORY) {
        let quote = |line: &str| match line.starts_with("> WARNING:") {
            true => format!("\n{line}"),
            false => format!("\n> {line}"),
        };
        text = format!("{QUOTING_NOTE}\n{}", text.split('\n').map(quote).collect::<String>());
    }
    item.set_upfront(text);
    Some(item)
}

/// A length as the client writes it in its notes.
pub fn kilobytes(chars: usize) -> String {
    format!("{:.1}KB", chars as f64 / 1024.0).replace(".0KB", "KB")
}

/// The text within both limits, with the client's note if anything was cut.
pub fn shortened(setup: &ClaudeCode, text: &str) -> (String, Option<Shortening>) {
    let lines: Vec<&str> = text.split('\n').collect();
    let chars = utf16_len(text);
    let (size, limit) = (kilobytes(chars), kilobytes(MOST_CHARS));
    let excess = match (lines.len() > MOST_LINES, chars > MOST_CHARS) {
        (false, false) => return (text.to_owned(), None),
        (true, false) => format!("{} lines (limit: {MOST_LINES})", lines.len()),
        (false, true) => format!("{size} (limit: {limit}) — index entries are too long"),
        (true, true) => format!("{} lines and {size}", lines.len()),
    };
    let first_lines = lines[..lines.len().min(MOST_LINES)].join("\n");
    let mut kept = &*first_lines;
    if utf16_len(kept) > MOST_CHARS {
        let whole_lines = utf16_prefix(kept, MOST_CHARS + 1).rsplit_once('\n');
        kept = whole_lines.map_or(utf16_prefix(kept, MOST_CHARS), |(lines, _)| lines);
    }
    let lines_kept = kept.split('\n').count();
    let place = match lines.get(lines_kept) {
        _ if !setup.rule(&LOCATES_MEMORY_CUT) => String::new(),
        Some(next) if kept.len() >= lines[0].len() => {
            let (all, next) = (lines.len(), cut(js::trim(next), 80, 79, "…").0);
            let (lost, first) = (all - lines_kept, lines_kept + 1);
            format!(": {lost} of {all} lines were cut off, starting at line {first} (\"{next}\")")
        }
        _ => format!(": everything after the first {MOST_CHARS} characters of line 1 was cut off"),
    };
    let text = format!(
        "{kept}\n\n> WARNING: MEMORY.md is {excess}. Only part of it was loaded{place}. {ADVICE}"
    );
    (text, Some(Shortening { from: chars, to: utf16_len(kept) }))
}
