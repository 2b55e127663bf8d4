//! What Claude Code sends of a hook's output.

use serde_json::Value;
use tare_setup::{HookLaunch, HookOutput};
use tare_stream::text::{utf16_len, utf16_prefix};
use tare_stream::{Item, Shortening, js};

use super::SESSION_START;
use super::launch::SOME_ID;
use crate::claude_code::config::ClaudeCode;
use crate::claude_code::listing::auto_memory::kilobytes;
use crate::claude_code::transcript::folder_name;

/// A longer text is saved to a file, and only its start is sent.
const MOST_CHARS: usize = 10_000;
const PREVIEW_CHARS: usize = 2000;

/// The most that one hook can add, with the words before it.
pub fn most_chars(event: &str) -> u64 {
    (context_heading(event).len() + MOST_CHARS) as u64
}

fn context_heading(event: &str) -> String {
    format!("{event} hook additional context: ")
}

/// Gives a hook's item its text, or says why the output shows nothing about it.
pub fn take(
    setup: &ClaudeCode,
    item: &mut Item,
    (launch, output): (&HookLaunch, &HookOutput),
    earlier: &[Item],
) -> Result<(), &'static str> {
    let event = item.name.split(' ').next().unwrap_or_default().to_owned();
    let printed = js::trim(&output.stdout);
    let is_json = printed.starts_with('{') && printed.ends_with('}');
    let json = js::parse(printed).ok().filter(|_| is_json).unwrap_or_default();
    let reply = Some(&json["hookSpecificOutput"]).filter(|it| it["hookEventName"] == event);
    let field =
        |key| reply.map_or(&Value::Null, |it| &it[key]).as_str().filter(|it| !it.is_empty());
    let (heading, text) = match field("additionalContext") {
        Some(context) => {
            // The contexts of one event share a heading.
            let heading = context_heading(&event);
            let has_it =
                |it: &Item| it.text.get("upfront").is_some_and(|it| it.starts_with(&heading));
            (if earlier.iter().any(has_it) { String::new() } else { heading }, context)
        }
        // It may have failed only here, for want of a program or the network.
        None if !output.succeeded => return Err("it failed"),
        None if is_json || launch.in_background || event == super::SUBAGENT_START => {
            (String::new(), "")
        }
        None if event == SESSION_START => (format!("{event}:startup hook success: "), printed),
        None => (format!("{event} hook success: "), printed),
    };
    let (text, cut) = capped(setup, text);
    let text = text
        .replace("<system-reminder>", "&lt;system-reminder>")
        .replace("</system-reminder>", "&lt;/system-reminder>");
    let first_message = field("initialUserMessage").filter(|_| setup.cx.headless);
    let parts = (!text.is_empty()).then(|| heading + &text).into_iter();
    let sent = Vec::from_iter(parts.chain(first_message.map(str::to_owned))).join("\n");
    item.exclude_if(sent.is_empty(), "it was run, and printed nothing that is sent");
    (item.cut, item.unseen_chars) = (cut, None);
    item.set_upfront(sent);
    Ok(())
}

fn capped(setup: &ClaudeCode, text: &str) -> (String, Option<Shortening>) {
    let from = utf16_len(text);
    if from <= MOST_CHARS {
        return (text.to_owned(), None);
    }
    let start = utf16_prefix(text, PREVIEW_CHARS);
    let whole_lines = start.rsplit_once('\n').map(|(lines, _)| lines);
    let preview = whole_lines.filter(|lines| utf16_len(lines) > PREVIEW_CHARS / 2).unwrap_or(start);
    let note = format!(
        "<persisted-output>\nOutput too large ({}). Full output saved to: {}\n\n\
         Preview (first 2KB):\n{preview}\n...\n</persisted-output>",
        kilobytes(from),
        saved_file(setup)
    );
    (note, Some(Shortening { from, to: utf16_len(preview) }))
}

/// A path of the form that the client uses. Under `--project-only` it is the same on any machine.
fn saved_file(setup: &ClaudeCode) -> String {
    let project = match &setup.config_dir {
        Some(own) => own.join("projects").join(folder_name(&setup.cx.project)),
        None => "/home/name/.claude/projects/-home-name-project".into(),
    };
    let (project, id) = (project.display(), SOME_ID.replace('-', ""));
    format!("{project}/{SOME_ID}/tool-results/hook-{SOME_ID}-{id}-stdout.txt")
}
