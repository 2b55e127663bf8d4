//! Cuts a request by a table of a client's headings, each a regular expression.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use regex::Regex;
use serde_json::Value;
use tare_stream::ItemKind;

use super::cutter::{Cutter, slug};
use crate::{Block, Request, Role, ToolForm};

/// How a client's requests are recognised, and where it puts the user's items.
pub struct Layout {
    /// Texts of which any, at the start of a line of the system prompt, shows that it sent it.
    pub marks: &'static [&'static str],
    /// What stands before and after a server's name in the name of one of its tools.
    pub around_server: (&'static str, &'static str),
    /// The signs that stay there besides letters and digits, if it puts `_` for all others.
    pub signs_in_names: Option<&'static str>,
    /// The prompt is parted at the first line that starts with each of these. A tag names its part.
    pub sections: &'static [&'static str],
    /// How each further text of the client's starts, and the name of what its lists leave over.
    /// Among the messages, only texts before the user's first words are taken for the client's.
    pub own_texts: &'static [(&'static str, &'static str)],
    /// They are looked for in those texts, the system prompt and the client's own tools.
    pub lists: &'static [List],
}

/// A list of the user's items of one kind, among which the client's own may stand.
pub struct List {
    /// The kind of its entries.
    pub kind: ItemKind,
    /// The name of the client's words in `whole` that are in no entry.
    pub frame: &'static str,
    /// Matches the list. Its group `entries` holds the entries, and may have more after it.
    pub whole: &'static str,
    /// Matches an entry. The group `name` is its name, or for a file its path. The group `text`
    /// is what it costs; without one, that is the whole match. Files that have no `name` are told
    /// apart by the text of the user's files.
    pub entry: &'static str,
    /// Whether `entry` matches only the start, and the text runs on to the next entry's line.
    pub runs_on: bool,
    /// Whether an entry is what is left of a deferred item.
    pub deferred: bool,
    /// The client's own entries, where its recorded load does not have them as items.
    pub own: &'static [&'static str],
}

impl List {
    /// Instruction files.
    pub const FILES: Self = Self {
        kind: ItemKind::Memory,
        frame: "instruction-files",
        whole: "",
        entry: "(?s).+",
        runs_on: false,
        deferred: false,
        own: &[],
    };
    /// Agents.
    pub const AGENTS: Self = Self { kind: ItemKind::Agent, frame: "agents", ..Self::FILES };
    /// The instructions of servers.
    pub const SERVERS: Self =
        Self { kind: ItemKind::Instructions, frame: "server-instructions", ..Self::FILES };
    /// Skills, which many clients write as `<skill>` elements in `<available_skills>`.
    pub const SKILLS: Self = Self {
        kind: ItemKind::Skill,
        frame: "skills",
        whole: r"(?ms)^<available_skills>\n(?<entries>.*?)\n</available_skills>",
        entry: r"(?ms)^ *<skill>\s*<name>(?<name>.*?)</name>.*?</skill>",
        ..Self::FILES
    };
}

/// A HAR file may hold thousands of requests, so each pattern is compiled only once.
fn compiled(pattern: &'static str) -> Rc<Regex> {
    thread_local!(static COMPILED: RefCell<HashMap<&'static str, Rc<Regex>>> = RefCell::default());
    let new = || Rc::new(Regex::new(pattern).expect("a test compiles every table"));
    COMPILED.with_borrow_mut(|all| all.entry(pattern).or_insert_with(new).clone())
}

impl Layout {
    /// That of a client that is not known. Its tools' names are read in the most common way.
    pub const UNKNOWN: Self = Self {
        marks: &[],
        around_server: ("mcp__", "__"),
        signs_in_names: None,
        sections: &[],
        own_texts: &[],
        lists: &[],
    };

    /// Whether it is a known client's.
    pub fn is_known(&self) -> bool {
        !self.marks.is_empty()
    }

    /// Whether the request's system prompt has words that only this client writes.
    pub fn has_marked(&self, request: &Request) -> bool {
        let mut lines = request.system.iter().flat_map(|text| text.lines());
        lines.any(|line| self.marks.iter().any(|mark| line.starts_with(mark)))
    }

    /// Takes the prompt, and the items that its headings mark, out of a request.
    pub fn take_lists(&self, request: &mut Request, cutter: &mut Cutter) {
        for start in self.sections.iter().map(|start| format!("\n{start}")) {
            let mut texts = request.system.iter().enumerate();
            if let Some((index, at)) = texts.find_map(|(index, it)| Some((index, it.find(&start)?)))
            {
                let rest = request.system[index].split_off(at + 1);
                request.system.insert(index + 1, rest);
            }
        }
        let own_name = |text: &str| self.own_texts.iter().find(|it| text.starts_with(it.0));
        let mut texts = std::mem::take(&mut request.system);
        let mut opening = request.opening_texts();
        // The last is the user's, whatever it looks like.
        opening.pop();
        texts.extend(
            opening.into_iter().flatten().filter(|it| own_name(it).is_some()).map(std::mem::take),
        );
        for text in texts {
            let tag = text.strip_prefix('<').and_then(|rest| rest.split_once('>'));
            let name = own_name(&text).map(|it| it.1.to_owned()).or(tag.map(|(tag, _)| slug(tag)));
            for stretch in self.take_from(&text, cutter) {
                add_prompt(stretch, name.as_deref(), cutter);
            }
        }
        for tool in &mut request.tools {
            if cutter.is_own_tool(&tool.name)
                && tool.namespace.as_ref().is_none_or(|it| cutter.server_of_namespace(it).is_none())
            {
                tool.description = self.take_from(&tool.description, cutter).concat();
                if let ToolForm::Function(schema) = &mut tool.form {
                    self.take_from_schema(schema, cutter);
                }
            }
        }
    }

    fn take_from_schema(&self, schema: &mut Value, cutter: &mut Cutter) {
        match schema {
            Value::String(text) => *text = self.take_from(text, cutter).concat(),
            Value::Object(all) => all.values_mut().for_each(|it| self.take_from_schema(it, cutter)),
            _ => {}
        }
    }

    /// Adds the entries of every list in `text`, and gives the stretches outside the lists.
    fn take_from<'t>(&self, text: &'t str, cutter: &mut Cutter) -> Vec<&'t str> {
        self.lists.iter().fold(vec![text], |stretches, list| {
            stretches.into_iter().flat_map(|stretch| list.take(stretch, cutter)).collect()
        })
    }
}

impl Request {
    /// The text of each block before the model's first answer, if it is text.
    fn opening_texts(&mut self) -> Vec<Option<&mut String>> {
        let opening = self.messages.iter_mut().take_while(|one| one.role != Role::Assistant);
        let blocks = opening.flat_map(|message| &mut message.blocks);
        blocks.map(|block| if let Block::Text(text) = block { Some(text) } else { None }).collect()
    }

    /// Takes out the texts with this start that a client puts after the user's first words.
    pub fn take_after_first(&mut self, start: &str) -> Vec<String> {
        let later = self.opening_texts().into_iter().skip(1).flatten();
        later.filter(|text| text.starts_with(start)).map(std::mem::take).collect()
    }
}

fn add_prompt(text: &str, name: Option<&str>, cutter: &mut Cutter) {
    for stretch in cutter.take_unmarked(ItemKind::Injected, text) {
        for stretch in cutter.take_unmarked(ItemKind::Memory, stretch) {
            match name {
                Some(name) => cutter.own("prompt", name, stretch),
                None => cutter.prompt(stretch),
            }
        }
    }
}

impl List {
    fn take<'t>(&self, text: &'t str, cutter: &mut Cutter) -> Vec<&'t str> {
        let (mut outside, mut done) = (Vec::new(), 0);
        for found in compiled(self.whole).captures_iter(text) {
            let whole = found.get_match();
            let entries = found.name("entries").unwrap_or(whole);
            outside.push(&text[done..whole.start()]);
            cutter.frame(self.frame, &text[whole.start()..entries.start()]);
            self.add_entries(entries.as_str(), cutter);
            // The group `after` is matched only to find the end, and is no part of the list.
            done = found.name("after").map_or(whole.end(), |after| after.start());
            cutter.frame(self.frame, &text[entries.end()..done]);
        }
        outside.push(&text[done..]);
        outside
    }

    fn add_entries(&self, entries: &str, cutter: &mut Cutter) {
        let entry = compiled(self.entry);
        let (mut all, mut done) = (entry.captures_iter(entries).peekable(), 0);
        while let Some(found) = all.next() {
            let mut text = found.name("text").unwrap_or(found.get_match()).range();
            if self.runs_on {
                let next = all.peek().map(|next| &entries[..next.get_match().start()]);
                let end =
                    next.map_or(entries, |before| before.strip_suffix('\n').unwrap_or(before));
                text.end = end.len().max(text.start);
            }
            cutter.frame(self.frame, &entries[done..text.start]);
            done = text.end;
            self.add(found.name("name").map(|name| name.as_str()), &entries[text], cutter);
        }
        cutter.frame(self.frame, &entries[done..]);
    }

    fn add(&self, name: Option<&str>, text: &str, cutter: &mut Cutter) {
        match (self.kind, name) {
            (ItemKind::Memory, Some(path)) if self.own.iter().any(|it| path.ends_with(it)) => {
                cutter.prompt(text)
            }
            (ItemKind::Memory, Some(path)) => _ = cutter.file(&cutter.file_name(path), path, text),
            (kind, None) => {
                let stretches = cutter.take_unmarked(kind, text);
                // Between files that were found, one line is the client's heading for the next.
                let heading_lines = usize::from(stretches.len() > 1);
                for stretch in stretches {
                    if stretch.trim().lines().count() <= heading_lines {
                        cutter.frame(self.frame, stretch);
                    } else {
                        cutter.listed(kind, self.frame, stretch);
                    }
                }
            }
            (_, Some(name)) if self.own.contains(&name) => cutter.frame(self.frame, text),
            (ItemKind::Tool, Some(name)) if self.deferred => cutter.tool(name).defer_as(text),
            (kind, Some(name)) if self.deferred => {
                let name = cutter.server_of_namespace(name).unwrap_or_else(|| name.to_owned());
                cutter.piece(kind, "", &name).defer_as(text);
            }
            (kind, Some(name)) => _ = cutter.listed(kind, name, text),
        }
    }
}
