//! The notes that Claude Code puts among the messages, each known by its opening words.
//!
//! Newer models get them in a `system` message, with only a blank line between one and the next.
//! Sonnet 5 gets each in a `<system-reminder>` there, and older models get those in the user's
//! message. A note is part of the fixed load the first time that it is sent. A repeat is conversation.
//! So is a note that we do not know, unless it comes before the model's first answer.

use std::collections::{HashMap, HashSet};

use tare_request::Block;
use tare_request::cut::{Cutter, Piece};
use tare_stream::{ItemKind, Status};

use self::ClientNote::*;
use super::{files, lists};
use crate::claude_code::listing::styles;

const REMINDER: &str = "<system-reminder>";
const OPEN: &str = "<system-reminder>\n";
const CLOSE: &str = "\n</system-reminder>";
pub const STYLE: &str = "# Output Style: ";

/// Whether the model has answered yet.
#[derive(Clone, Copy, PartialEq)]
pub enum Turn {
    First,
    Later,
}

/// The `of` and `name` of one of the client's own items.
pub type OwnItem = (&'static str, &'static str);

#[derive(Clone, Copy, PartialEq)]
enum ClientNote {
    /// One paragraph of the client's own, with the `of` and `name` of its item.
    Paragraph(&'static str, &'static str),
    /// Any number of such paragraphs.
    Passage(&'static str),
    /// The names of servers that have not connected, and why.
    Servers(Status),
    /// A list, with the name of its frame.
    List(ItemKind, &'static str),
    /// Instruction files, and facts about the session.
    Context,
    Style,
    StyleReminder,
    Hook,
    /// It quotes the user or a file, and so ends whatever came before it.
    Quotation,
}

const OPENINGS: &[(&str, ClientNote)] = &[
    ("# Environment\nYou have been invoked", Paragraph("prompt", "environment")),
    ("You are powered by the model", Paragraph("prompt", "environment")),
    ("Today's date is", Paragraph("prompt", "environment")),
    ("# Language\nAlways respond", Paragraph("prompt", "language")),
    ("<total_tokens>", Paragraph("prompt", "reminders")),
    ("Attribution for git commits", Passage("attribution")),
    ("## Auto mode rules", Passage("auto-mode-rules")),
    ("## Bash command sandbox", Passage("sandbox")),
    ("While auto mode is active", Passage("reminders")),
    ("While bypass permissions mode is active", Passage("reminders")),
    ("## Auto Mode Active", Passage("reminders")),
    ("# Advisor Tool\n", Passage("advisor")),
    ("Your final report is delivered through", Passage("reminders")),
    ("Ultracode is on", Passage("reminders")),
    ("Plan mode is active", Passage("reminders")),
    ("The following deferred tools are now", List(ItemKind::Tool, "deferred-tools")),
    ("Available agent types for the", List(ItemKind::Agent, "agents")),
    ("New agent types are now available", List(ItemKind::Agent, "agents")),
    ("When you launch multiple agents", Paragraph("frame", "agents")),
    ("The following skills are available", List(ItemKind::Skill, "skills")),
    ("# MCP Server Instructions\n\nThe", List(ItemKind::Instructions, "server-instructions")),
    ("The following MCP servers are still connecting", Servers(Status::Incomplete)),
    ("The following MCP servers are configured but failed", Servers(Status::Failed)),
    ("The following MCP servers require authentication", Servers(Status::AuthRequired)),
    ("Treat this as a connection failure", Paragraph("frame", "server-notices")),
    ("# Unavailable MCP", Passage("reminders")),
    ("Codebase and user instructions are shown", Context),
    ("Auto-memory is shown below", Context),
    ("As you answer the user's questions", Context),
    (STYLE, Style),
    ("The user sent a new message", Quotation),
    ("The user sent the following message", Quotation),
    ("The user selected", Quotation),
    ("The user opened the file", Quotation),
    ("Called the Read tool with", Quotation),
    ("Result of calling the", Quotation),
    ("The following tools just became", Quotation),
    ("The following skills were invoked", Quotation),
    ("Contents of ", Quotation),
    ("Note: ", Quotation),
    ("A plan file exists", Quotation),
    (REMINDER, Quotation),
];

/// The headings that can follow an output style or servers' instructions in the system prompt.
const PROMPT_GOES_ON: [&str; 4] =
    ["# Context management\n", "# Scratchpad", "# Session-specific guidance\n", "gitStatus: This"];

fn opening(text: &str) -> Option<(&'static str, ClientNote)> {
    let known = OPENINGS.iter().copied().find(|(words, _)| text.starts_with(words));
    let line = &text[..text.floor_char_boundary(200)];
    let is_reminder = line.lines().next()?.contains(" output style is active. ");
    let hook = || hook_opening(text).map(|_| ("hook", Hook));
    known.or_else(hook).or(is_reminder.then_some(("style reminder", StyleReminder)))
}

/// What stands inside a text that is one whole reminder.
pub fn unwrapped(text: &str) -> Option<&str> {
    text.strip_prefix(OPEN)?.trim_end().strip_suffix(CLOSE)
}

/// The same, if that starts with a note that we know.
pub fn known_reminder(text: &str) -> Option<&str> {
    let inner = unwrapped(text)?;
    opening(inner).filter(|(_, note)| *note != Quotation).map(|_| inner)
}

/// Whether one of the client's lists stands anywhere in a text.
pub fn holds_a_list(text: &str) -> bool {
    OPENINGS.iter().any(|(words, note)| matches!(note, List(..)) && text.contains(words))
}

/// The event of the hook whose output starts here, and the length of the words before it.
fn hook_opening(text: &str) -> Option<(&str, usize)> {
    let name = &text[..text[..text.floor_char_boundary(200)].find([' ', '\n'])?];
    let words = [" hook success: ", " hook additional context: "];
    let words = words.into_iter().find(|words| text[name.len()..].starts_with(words))?;
    let event = name.split(':').next().filter(|event| event.starts_with(char::is_uppercase))?;
    Some((event, name.len() + words.len()))
}

/// A request does not say which hook printed a text, so hooks are numbered within their event.
pub fn hook_name(event: &str, number: usize) -> String {
    if number == 1 { event.to_owned() } else { format!("{event} {number}") }
}

/// Whether this text, which follows a note, is the gap before another.
pub fn starts_another(after: &str) -> bool {
    let next = after.trim_start_matches('\n');
    let goes_on = PROMPT_GOES_ON.iter().any(|heading| next.starts_with(heading));
    after.starts_with("\n\n") && (goes_on || opening(next).is_some()) || next.is_empty()
}

/// Where a note ends that may have any number of paragraphs.
pub fn open_end(text: &str) -> usize {
    gaps(text).find(|at| starts_another(&text[*at..])).unwrap_or(text.len())
}

/// The start of each run of blank lines.
pub fn gaps(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices("\n\n").map(|(at, _)| at).filter(|at| !text[..*at].ends_with('\n'))
}

pub fn paragraph_end(text: &str) -> usize {
    text.find("\n\n").unwrap_or(text.len())
}

/// Takes the notes out of one request's texts.
pub struct Notes<'c, 'a> {
    pub cutter: &'c mut Cutter<'a>,
    /// The openings of the notes that have been taken.
    taken: HashSet<&'static str>,
    /// How many hooks of each event have been taken.
    hooks: HashMap<String, usize>,
    /// The item that got the first note of the current text, and so gets its wrapper.
    first: Option<OwnItem>,
    /// The `of` of the words around the output style.
    style_of: &'static str,
    /// Whether the last hook's output had no known end.
    hook_is_open: bool,
    /// Whether text was left to the conversation that may be the rest of a hook's output.
    pub may_have_cut_hook: bool,
}

impl<'c, 'a> Notes<'c, 'a> {
    pub fn new(cutter: &'c mut Cutter<'a>) -> Self {
        let (taken, hooks, first, hook_is_open, may_have_cut_hook) = Default::default();
        Self { cutter, taken, hooks, first, style_of: "frame", hook_is_open, may_have_cut_hook }
    }

    /// Takes the notes out of a text that holds nothing else, and gives those that are conversation.
    pub fn take(&mut self, text: &str, turn: Turn) -> String {
        let (mut said, mut rest) = (String::new(), text);
        (self.first, self.hook_is_open) = (None, false);
        while !rest.is_empty() {
            let note = opening(rest);
            let taken = match note {
                Some(note) => self.take_note(note, rest, turn),
                None => self.take_unknown(rest, turn),
            };
            // Nothing shows where a quotation ends, so what looks like a note may be a part of it.
            self.cutter.hides |= matches!(note, Some((_, Quotation)));
            let is_unknown = matches!(note, None | Some((REMINDER, _)));
            self.may_have_cut_hook |= self.hook_is_open && is_unknown && turn == Turn::First;
            let end = taken.map_or_else(|| open_end(rest), |(end, _)| end);
            let next = rest.len() - rest[end..].trim_start_matches('\n').len();
            match taken {
                Some((_, (of, name))) => {
                    self.first.get_or_insert((of, name));
                    self.cutter.own(of, name, &rest[end..next]);
                }
                None => said.push_str(&rest[..next]),
            }
            rest = &rest[next..];
        }
        self.cutter.hides = false;
        said
    }

    /// [`Self::take`] for a `system` message, in which each note may be in a reminder of its own.
    pub fn take_message(&mut self, text: &str, turn: Turn) -> String {
        if !text.starts_with(OPEN) {
            return self.take(text, turn);
        }
        let (mut said, mut follows_quotation) = (String::new(), false);
        for part in text.split_inclusive(&format!("{CLOSE}\n\n")) {
            // A part with no opening tag goes on from a text that had the closing one in it.
            let inner = part.strip_prefix(OPEN);
            self.may_have_cut_hook |= self.hook_is_open && inner.is_none() && turn == Turn::First;
            follows_quotation |= inner.is_none_or(|it| matches!(opening(it), Some((_, Quotation))));
            let mut part = part.to_owned();
            self.cutter.hides = follows_quotation;
            self.take_reminder(&mut part, turn);
            said += &part;
        }
        self.cutter.hides = false;
        said
    }

    /// Takes the notes out of a text, if it is one whole reminder.
    pub fn take_reminder(&mut self, text: &mut String, turn: Turn) {
        let unknown = || unwrapped(text).filter(|it| turn == Turn::First && opening(it).is_none());
        let Some(inner) = known_reminder(text).or_else(unknown) else { return };
        let said = self.take(inner, turn);
        if let Some((of, name)) = self.first {
            self.cutter.own(of, name, OPEN);
            self.cutter.own(of, name, &text[OPEN.len() + inner.len()..]);
            *text = said;
        }
    }

    /// When servers connect during a tool call, their lists are added to the call's result.
    pub fn take_after_result(&mut self, result: &mut [Block]) {
        let Some(Block::Text(text)) = result.last_mut() else { return };
        let mut kept = Vec::new();
        while let Some(at) = text.trim_end().ends_with(CLOSE).then(|| text.rfind(OPEN)).flatten() {
            let mut reminder = text.split_off(at);
            if let Some((_, List(..))) = opening(&reminder[OPEN.len()..]) {
                self.take_reminder(&mut reminder, Turn::Later);
            }
            kept.push(reminder);
        }
        text.extend(kept.into_iter().rev());
    }

    /// Older releases have the output style, servers' instructions and git's status in here.
    pub fn take_system_prompt(&mut self, text: &str) {
        let (mut start, mut rest) = (0, 0);
        for at in gaps(text).map(|gap| text.len() - text[gap..].trim_start_matches('\n').len()) {
            let note = opening(&text[at..]).filter(|(_, note)| matches!(note, Style | List(..)));
            let is_status = text[at..].starts_with("gitStatus: This");
            if at < rest || note.is_none() && !is_status {
                continue;
            }
            self.add_prompt(&text[start..at]);
            let taken = note.and_then(|note| self.take_note(note, &text[at..], Turn::First));
            start = taken.map_or(at, |(end, _)| at + end);
            if is_status {
                self.cutter.own("prompt", "git-status", &text[at..]);
                start = text.len();
            }
            rest = start;
        }
        self.add_prompt(&text[start..]);
    }

    /// The body of an agent that runs as the main one stands here with no heading.
    fn add_prompt(&mut self, text: &str) {
        for stretch in self.cutter.take_unmarked(ItemKind::Injected, text) {
            self.cutter.prompt(stretch);
        }
    }

    /// Before the first answer, a note that we do not know is one that a new release has added.
    /// Nothing shows what it may quote, so its text is private.
    fn take_unknown(&mut self, text: &str, turn: Turn) -> Option<(usize, OwnItem)> {
        let (end, item) = (open_end(text), ("prompt", "other-notes"));
        let may_be_users = self.hook_is_open || self.cutter.hides || holds_a_list(&text[..end]);
        if turn == Turn::Later || may_be_users {
            return None;
        }
        self.add_own(item, &text[..end]).hide_if(true);
        Some((end, item))
    }

    fn add_own(&mut self, (of, name): OwnItem, text: &str) -> &mut Piece {
        self.cutter.piece(ItemKind::Builtin, of, name).append("upfront", text)
    }

    /// Adds the note that `text` starts with, unless it is conversation. Gives its length, and the
    /// item of the client's words in it.
    fn take_note(
        &mut self,
        (words, note): (&'static str, ClientNote),
        text: &str,
        turn: Turn,
    ) -> Option<(usize, OwnItem)> {
        let is_repeat = !self.taken.insert(words) && turn == Turn::Later;
        let style = (self.style_of, "output-style");
        let end = if matches!(note, Passage(_)) { open_end(text) } else { paragraph_end(text) };
        let mut own = |item: OwnItem| {
            // The reason why a server failed may quote an address or the server's words.
            let piece = self.add_own(item, &text[..end]).hide_if(matches!(note, Servers(_)));
            piece.open_ended_if(matches!(note, Passage(_)));
            Some((end, item))
        };
        match note {
            List(kind, frame) => {
                if kind == ItemKind::Tool {
                    // Any that are still connecting are named again after this list.
                    self.cutter.forget_connecting_servers();
                }
                Some((lists::take(kind, frame, text, turn, self.cutter)?, ("frame", frame)))
            }
            Hook => Some((self.take_hook(text, turn)?, ("frame", "hooks"))),
            Servers(status) => {
                // That servers are connecting holds for a moment only, so it is conversation.
                let is_fixed = !is_repeat && status != Status::Incomplete;
                let taken = if is_fixed { own(("frame", "server-notices")) } else { None };
                if status == Status::Incomplete {
                    self.cutter.forget_connecting_servers();
                }
                for line in text[..end].lines().skip(1) {
                    let name = line.split(" (").next().unwrap_or(line);
                    self.cutter.absent_server(name.split(": ").next().unwrap_or(name), status);
                }
                taken
            }
            Quotation => None,
            _ if is_repeat => None,
            Passage(_) if turn == Turn::Later => None,
            Passage(name) => own(("prompt", name)),
            Paragraph(of, name) => own((of, name)),
            StyleReminder => own(style),
            Context => Some((text.len(), files::take(text, self.cutter))),
            Style => Some((self.take_style(text, turn), (self.style_of, "output-style"))),
        }
    }

    fn take_style(&mut self, text: &str, turn: Turn) -> usize {
        let name = text[STYLE.len()..].lines().next().unwrap_or_default();
        let known = self.cutter.known.length(ItemKind::Injected, "style", text, starts_another);
        let style = &text[..known.unwrap_or_else(|| open_end(text))];
        let is_users = self.cutter.known.unmarked(ItemKind::Injected).any(|item| item.name == name);
        if styles::BUILT_IN.contains(&name) && !is_users {
            self.style_of = "prompt";
            let piece = self.add_own(("prompt", "output-style"), style);
            piece.open_ended_if(true).hide_if(turn == Turn::Later);
        } else {
            let piece = self.cutter.injected("style", name, style).open_ended_if(known.is_none());
            piece.hide_if(known.is_none() && turn == Turn::Later);
        }
        style.len()
    }

    /// A hook adds to the fixed load at the start of a session and at the first prompt.
    fn take_hook(&mut self, text: &str, turn: Turn) -> Option<usize> {
        let (event, start) = hook_opening(text)?;
        let is_first_start = event == "SessionStart" && !self.hooks.contains_key(event);
        if turn == Turn::Later && !is_first_start {
            return None;
        }
        let (mut at, is_shared) = (0, text[..start].ends_with("context: "));
        loop {
            let rest = &text[at..];
            let known = self.cutter.known.length(ItemKind::Injected, "hook", rest, starts_another);
            let output = &rest[..known.unwrap_or_else(|| open_end(rest))];
            let number = self.hooks.entry(event.to_owned()).or_default();
            *number += 1;
            let name = hook_name(event, *number);
            let hook = self.cutter.injected("hook", &name, output).hide_if(turn == Turn::Later);
            // Any other hook is given the prompt, and may print it.
            hook.open_ended_if(known.is_none()).may_quote |= event != "SessionStart";
            self.hook_is_open = known.is_none();
            at += output.len();
            // The additional contexts of several hooks share one note, each on a line of its own.
            let after = &text[at..];
            if !is_shared || !after.starts_with('\n') || after.starts_with("\n\n") {
                return Some(at);
            }
            self.cutter.frame("hooks", "\n");
            at += 1;
        }
    }
}
