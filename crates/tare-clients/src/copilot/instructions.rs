//! Copilot CLI's instruction files and rules.

use std::collections::HashSet;

use tare_setup::files::client_file::ClientFile;
use tare_setup::files::front_matter::Parsed;
use tare_setup::files::places::{file_name, way_down};
use tare_setup::files::settings::Settings;
use tare_setup::files::values::string_or_strings;
use tare_setup::listing::Listing;
use tare_setup::listing::imports::{self, ImportOutcome};
use tare_setup::listing::page::Page;
use tare_stream::Scope;

use super::{RELEASES, in_project};

/// The variable that names further folders with a `.github/instructions`.
pub const MORE_FOLDERS: &str = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS";
/// The reason on the item of a rule that is only a row in a table.
pub const ONLY_A_ROW: &str = "only its row in the table of rules is in every request";

const FILES: [&str; 4] = [".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"];
const RULES: &str = ".github/instructions";

pub fn list(listing: &mut Listing, settings: &Settings) {
    let cx = listing.cx;
    add_files(listing, settings);
    let mut folders = listing.of_user(&["$COPILOT_HOME/instructions"]);
    let mut nested = in_project(cx, settings, RULES).into_iter();
    folders.extend(nested.next());
    folders.iter().for_each(|folder| add_rules(listing, folder, ".instructions.md", "applyTo"));
    let more = cx.client_variable(MORE_FOLDERS).into_iter().flat_map(|list| list.split(','));
    let more = more.map(|at| ClientFile::own(cx, Scope::User, cx.project.join(at).join(RULES)));
    for folder in nested.chain(more) {
        add_rules(listing, &folder, ".instructions.md", "applyTo");
    }
    for folder in in_project(cx, settings, ".claude/rules") {
        add_rules(listing, &folder, ".md", "paths");
    }
}

fn add_files(listing: &mut Listing, settings: &Settings) {
    let cx = listing.cx;
    let mut files = listing.of_user(&["$COPILOT_HOME/copilot-instructions.md"]);
    files.extend(FILES.iter().flat_map(|name| in_project(cx, settings, name)));
    let (depth, refuses) = (RELEASES.here(cx).import_depth, imports::Refuses::Any);
    let style = imports::ImportStyle { depth, refuses, write: import };
    let mut texts = HashSet::new();
    for file in files {
        let Some(text) = listing.read(&file).map(|read| read.text) else { continue };
        let item = match file_name(&file.path) {
            "GEMINI.md" => listing.add_memory(&file, &text),
            _ => listing.add_memory(&file, &imports::expand(cx, &style, &file, &text)),
        };
        if !texts.insert(text) {
            item.exclude("another file has the same text");
        }
    }
    for file in in_project(cx, settings, ".claude/CLAUDE.md") {
        listing.skip(&file, "Copilot CLI reads a CLAUDE.md only outside the .claude folder");
    }
}

fn import(target: &str, path: &str, outcome: ImportOutcome) -> String {
    let start = format!("@{target}\n\n<imported_custom_instruction source=\"{path}\"");
    match outcome {
        ImportOutcome::Text(text) => {
            format!("{start}>\n{}\n</imported_custom_instruction>", text.trim_end())
        }
        ImportOutcome::Repeated => format!("{start} skipped=\"already-loaded\" />"),
        ImportOutcome::Outside | ImportOutcome::Missing | ImportOutcome::Folder => {
            format!("@{target}")
        }
    }
}

/// A rule for every file is sent whole, front matter and all. Any other is a row in a table.
fn add_rules(listing: &mut Listing, folder: &ClientFile, ending: &str, key: &str) {
    for file in listing.below(folder, ending) {
        let Some(read) = listing.read(&file) else { continue };
        let rule = listing.parse(file, &read);
        let globs = Vec::from_iter(string_or_strings(&rule.fields[key]).flat_map(globs));
        let item = match globs[..] {
            _ if read.text.trim().is_empty() => listing.add_memory(&rule.file, ""),
            [] | ["*" | "**" | "**/*"] => listing.add_memory(&rule.file, &read.text),
            _ => {
                let item = listing.add_memory(&rule.file, &row(listing, &rule, &globs));
                item.reason = Some(ONLY_A_ROW.to_owned());
                item
            }
        };
        let mut barred = string_or_strings(&rule.fields["excludeAgent"]);
        if barred.any(|agent| matches!(agent, "coding-agent" | "cloud-agent")) {
            item.exclude("its `excludeAgent` keeps it from Copilot CLI");
        }
    }
}

/// The patterns of a list, in which a comma inside braces parts nothing.
fn globs(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let parts = list.split(move |c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth <= 0
    });
    parts.map(str::trim).filter(|glob| !glob.is_empty())
}

fn row(listing: &Listing, rule: &Page, globs: &[&str]) -> String {
    let description = rule.field("description").filter(|_| rule.parsed == Parsed::Strict);
    let description = description.unwrap_or_default().trim().replace('|', "\\|");
    let path = way_down(listing.cx.root(), &rule.file.path);
    format!("| {} | '{path}' | {description} |", globs.join(", "))
}
