//! Cuts Claude Code's lists of deferred tools, agents, skills and servers' instructions.

use tare_request::cut::Cutter;
use tare_stream::{ItemKind, Load};

use super::notes::{Turn, gaps, open_end, starts_another};

/// Anything longer is a sentence that happens to start a line.
const LONGEST_NAME: usize = 200;

/// One entry at the start of a text.
struct ListEntry<'t> {
    name: &'t str,
    text: &'t str,
    /// Whether its end is certain, so that it cannot have taken in text that follows the list.
    is_bounded: bool,
}

/// Adds the list that `text` starts with, and gives its length. A list that only repeats what an
/// earlier one has is left for the conversation.
pub fn take(
    kind: ItemKind,
    frame: &str,
    text: &str,
    turn: Turn,
    cutter: &mut Cutter,
) -> Option<usize> {
    let marker = match kind {
        ItemKind::Tool => "",
        ItemKind::Instructions => "## ",
        _ => "- ",
    };
    let heading = text[..text.floor_char_boundary(1000)].find(&format!("\n{marker}"))? + 1;
    let (mut entries, mut at) = (Vec::new(), heading);
    let own_skills_end = if kind == ItemKind::Skill { own_skills_end(text, cutter) } else { 0 };
    while let Some(rest) = text.get(at..).filter(|rest| rest.starts_with(marker)) {
        let entry = match kind {
            ItemKind::Tool => deferred_tool(rest),
            ItemKind::Agent => agent(rest, cutter),
            ItemKind::Skill => skill(rest, at < own_skills_end, cutter),
            _ => instructions(rest, cutter),
        };
        let Some(entry) = entry else { break };
        let after = &rest[entry.text.len()..];
        let gap = after.len() - after.trim_start_matches('\n').len();
        entries.push((at, entry));
        if gap == 0 || gap > 1 && kind != ItemKind::Instructions {
            break;
        }
        at = text.len() - after.len() + gap;
    }
    if entries.iter().all(|(_, entry)| is_listed(kind, entry.name, cutter)) {
        return None;
    }
    let mut done = 0;
    for (start, entry) in entries {
        cutter.frame(frame, &text[done..start]);
        done = start + entry.text.len();
        if turn == Turn::Later && is_listed(kind, entry.name, cutter) {
            cutter.frame(frame, entry.text);
            cutter.piece(ItemKind::Builtin, "frame", frame).hide_if(!entry.is_bounded);
        } else if kind == ItemKind::Tool {
            cutter.tool(entry.name).append("deferred", entry.text).item.load = Some(Load::Deferred);
        } else {
            let piece =
                cutter.listed(kind, entry.name, entry.text).open_ended_if(!entry.is_bounded);
            piece.hide_if(!entry.is_bounded && turn == Turn::Later);
        }
    }
    Some(done)
}

fn is_listed(kind: ItemKind, name: &str, cutter: &Cutter) -> bool {
    cutter.is_listed(kind, name)
        || kind == ItemKind::Tool && cutter.has(ItemKind::Builtin, "tool", name)
}

fn first_line(text: &str) -> &str {
    text.split('\n').next().unwrap_or_default()
}

/// The name on a line such as `- NAME: …`, `- NAME (OTHER NAME): …` or `- NAME`.
pub fn entry_name(text: &str) -> Option<&str> {
    let line = first_line(&text[..text.floor_char_boundary(LONGEST_NAME)]).strip_prefix("- ")?;
    let before_colon = line.split_once(": ").map(|(name, _)| name).or(line.strip_suffix(':'));
    let name = before_colon.unwrap_or(line);
    let name = name.split_once(" (").filter(|_| name.ends_with(')')).map_or(name, |(name, _)| name);
    (!name.is_empty() && (before_colon.is_some() || name.split(' ').count() <= 3)).then_some(name)
}

/// A name, perhaps with a hint after a colon.
fn deferred_tool(rest: &str) -> Option<ListEntry<'_>> {
    let text = Some(first_line(rest)).filter(|line| !line.is_empty())?;
    Some(ListEntry { name: text.split(": ").next()?, text, is_bounded: true })
}

/// A description may have any lines, but the entry always ends with the agent's tools.
fn agent<'t>(rest: &'t str, cutter: &Cutter) -> Option<ListEntry<'t>> {
    let name = entry_name(rest)?;
    let can_follow = |after: &str| after.starts_with("\n- ") || after.starts_with("\n\n");
    let by_tools = || {
        let mut end = 0;
        let closes = rest.split('\n').any(|line| {
            end += line.len() + 1;
            let closes = line.ends_with(')') && line.contains(" (Tools: ");
            closes && rest.get(end - 1..).is_some_and(|after| after.is_empty() || can_follow(after))
        });
        closes.then_some(end - 1)
    };
    let end = cutter.known.length(ItemKind::Agent, name, rest, can_follow).or_else(by_tools)?;
    Some(ListEntry { name, text: &rest[..end], is_bounded: true })
}

/// Where the last of the client's own skills starts. They end the list, so a blank line before
/// that is inside a description.
fn own_skills_end(text: &str, cutter: &Cutter) -> usize {
    let list = &text[..open_end(text)];
    let mut starts = list.rmatch_indices("\n- ").map(|(at, _)| at + 1);
    let is_own = |name| cutter.is_own(ItemKind::Skill, name);
    starts.find(|at| entry_name(&list[*at..]).is_some_and(is_own)).unwrap_or(0)
}

fn skill<'t>(rest: &'t str, list_goes_on: bool, cutter: &Cutter) -> Option<ListEntry<'t>> {
    let name = entry_name(rest)?;
    let starts_entry = |after: &str| entry_name(&after[1..]).is_some();
    let ends_list = |after: &str| !list_goes_on && after.starts_with("\n\n");
    let can_follow = |after: &str| starts_entry(after) || ends_list(after) || after == "\n";
    let by_lines =
        || rest.match_indices('\n').map(|(at, _)| at).find(|at| can_follow(&rest[*at..]));
    let end = cutter.known.length(ItemKind::Skill, name, rest, can_follow).or_else(by_lines);
    Some(ListEntry { name, text: &rest[..end.unwrap_or(rest.len())], is_bounded: true })
}

/// Instructions have headings of their own, so only one that names a server starts the next entry.
fn instructions<'t>(rest: &'t str, cutter: &Cutter) -> Option<ListEntry<'t>> {
    let name = first_line(rest).strip_prefix("## ").filter(|name| name.len() <= LONGEST_NAME)?;
    let can_follow = |after: &str| {
        let next = first_line(after.trim_start_matches('\n')).strip_prefix("## ");
        next.is_some_and(|next| next != name && cutter.is_server(next)) || starts_another(after)
    };
    let known = cutter.known.length(ItemKind::Instructions, name, rest, can_follow);
    let end = known.or_else(|| gaps(rest).find(|at| can_follow(&rest[*at..])));
    // Line feeds that end the instructions belong with the gap.
    let text = rest[..end.unwrap_or(rest.len())].trim_end_matches('\n');
    Some(ListEntry { name, text, is_bounded: known.is_some() })
}
