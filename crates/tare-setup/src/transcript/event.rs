//! What a transcript records, in the same terms for every client.

use std::borrow::Cow;

use tare_stream::{Cause, InputTokens, Item, ItemKind, Owner, Rate, Scope, Used};

use super::Json;

/// Turns the lines of one file into events. It is given them in order, and may remember them.
pub trait Reader {
    /// Gives the events of one line to `take`.
    fn read(&mut self, line: Json, take: &mut Take) -> Result<(), Damaged>;
}

/// What is given each event, with its line's stamp.
pub type Take<'t> = dyn FnMut(&Stamp, Event) + 't;

/// A line that lacks what the client always writes.
pub struct Damaged;

/// Which events a reader must give. It may skip the work that only others need.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// [`Event::Answer`] and [`Event::Used`].
    Uses,
    /// Everything.
    All,
}

/// What a line says of itself.
#[derive(Clone, Copy, Default)]
pub struct Stamp<'a> {
    /// The line's own id.
    pub id: Option<&'a str>,
    /// The line that it follows on from.
    pub parent: Option<&'a str>,
    /// The id of its session.
    pub session: Option<&'a str>,
    /// For a subagent's line, the subagent's id and its type.
    pub agent: Option<(&'a str, &'a str)>,
    /// When it was written.
    pub date: Option<&'a str>,
    /// The client's release.
    pub version: Option<&'a str>,
    /// The folder in which the client ran.
    pub folder: Option<&'a str>,
    /// Whether it ran without a terminal.
    pub headless: Option<bool>,
}

/// One thing that a transcript tells.
#[expect(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Event<'a> {
    /// A line of a conversation starts. Its other events follow.
    Line,
    /// The model answered. An answer of several lines has this event for each.
    Answer(Answer<'a>),
    /// Something that the model wrote in that answer. With `is_call`, the API frames it as a call.
    Wrote { text: Cow<'a, str>, is_call: bool },
    /// The model thought in that answer, for at most this many tokens. `summary` may be empty.
    Thought { most: u64, summary: &'a str },
    /// A tool, an agent, a skill or a server was called on. `id` tells one use from another.
    Used { id: Option<&'a str>, of: Used, name: &'a str },
    /// Something that the next request has in its messages, and so all that follow.
    Sent(Part),
    /// The tools and the system prompt from here on, in place of any earlier ones.
    /// With `is_late`, they are those that the requests so far have had too.
    Head { parts: Vec<Part>, is_late: bool },
    /// The definition of a tool that is sent only once a [`Size::Loads`] names it.
    Defined { name: &'a str, json: &'a str },
    /// The conversation was emptied, but for the lines with these ids.
    Compacted { kept: Vec<&'a str> },
    /// The results of these calls were taken out of the conversation.
    Cleared { calls: Vec<&'a str> },
    /// A request that is no part of the conversation.
    Side { id: Option<&'a str>, name: &'a str, rate: Rate, bill: Bill },
    /// The client's own sum of all requests so far, by model. `since` names the count's start.
    Totals { since: u64, by_model: Vec<(String, Bill)> },
}

/// The model's answer to one request.
pub struct Answer<'a> {
    /// The provider's id for it.
    pub id: Option<&'a str>,
    /// What changes its price.
    pub rate: Rate,
    /// One for each time that the model read the conversation, which a tool that the provider runs
    /// makes it do again. Empty if the bill is on a later line.
    pub passes: Vec<Bill>,
    /// Whether the output is the whole answer's. Older releases record the stream's first figure.
    pub is_final: bool,
    /// Whether the file shows that it was copied from another session, as by a fork.
    pub is_copy: bool,
}

/// What the API reported for a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bill {
    /// The tokens that were read.
    pub input: InputTokens,
    /// The tokens that were written.
    pub output: u64,
    /// The part of the output that was thinking, where that is reported.
    pub thinking: u64,
}

impl Bill {
    /// All of its input.
    pub fn billed(&self) -> u64 {
        self.input.uncached + self.input.cache_read + self.input.cache_write
    }
}

/// A stretch of a request, and why it is there.
#[derive(Clone, Debug)]
pub struct Part {
    /// What it is.
    pub label: Label,
    /// How large it is.
    pub size: Size,
}

/// The fields of a `spend` record that say what a thing is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    /// Why it is in the request.
    pub cause: Cause,
    /// What sort of thing it is.
    pub of: Option<String>,
    /// Its name.
    pub name: Option<String>,
    /// What tells it from others of that name.
    pub detail: Option<String>,
    /// The server that it comes from.
    pub server: Option<String>,
    /// The plugin that it comes from.
    pub plugin: Option<String>,
    /// Whose configuration it comes from.
    pub scope: Option<Scope>,
    /// For a result, the id of its call.
    pub call: Option<String>,
}

/// What is known of a part's size.
#[derive(Clone, Debug)]
pub enum Size {
    /// That of this text.
    Text(String),
    /// A tool's definition, as JSON.
    Tool(String),
    /// The definition of the tool with this name.
    Loads(String),
    /// The transcript lacks its text, so only the bill can show its size.
    Unknown {
        /// Our estimate.
        likely: u64,
        /// The most that it can be.
        most: u64,
    },
}

impl Size {
    /// The APIs scale an image down until it has a few thousand tokens at most.
    pub const IMAGE: Self = Self::Unknown { likely: 1_500, most: 6_000 };

    /// A size that is only known not to pass `most`.
    pub const fn at_most(most: u64) -> Self {
        Self::Unknown { likely: 0, most }
    }
}

impl Label {
    /// `of` and `name` may be empty.
    pub fn new(cause: Cause, of: &str, name: &str) -> Self {
        let [of, name] = [of, name].map(|it| self::name(Some(it)));
        Self { cause, of, name, detail: None, server: None, plugin: None, scope: None, call: None }
    }

    /// One that has only a cause.
    pub fn of(cause: Cause) -> Self {
        Self::new(cause, "", "")
    }

    /// A part of this size.
    pub fn sized(self, size: Size) -> Part {
        Part { label: self, size }
    }

    /// A part that is sent as this text.
    pub fn text(self, text: impl Into<String>) -> Part {
        self.sized(Size::Text(text.into()))
    }
}

impl Part {
    /// An item of the fixed load, with the text that each request has of it.
    pub fn of_item(mut item: Item) -> Self {
        let cause = if item.kind.owner() == Owner::Client { Cause::Client } else { Cause::Added };
        let of =
            item.of.as_ref().map_or_else(|| tare_stream::word(&item.kind), |of| of.to_string());
        let is_tool = item.is_any_tool();
        let size = match item.text.swap_remove("deferred") {
            Some(line) => Size::Text(line),
            None if item.uncounted => Size::at_most(5_000),
            None if is_tool => Size::Tool(item.text.swap_remove("upfront").unwrap_or_default()),
            None => Size::Text(item.text.swap_remove("upfront").unwrap_or_default()),
        };
        let name = item.sent_name.as_ref().filter(|_| item.kind == ItemKind::Tool);
        let label = Label::new(cause, &of, name.unwrap_or(&item.name));
        Label { server: item.server, plugin: item.plugin, scope: item.scope, ..label }.sized(size)
    }
}

/// Anything longer, or of several lines, is not a name and may be somebody's words.
pub fn is_name(text: &str) -> bool {
    (1..=256).contains(&text.len()) && !text.contains('\n')
}

/// A copy of the text, if it [`is_name`].
pub fn name(text: Option<&str>) -> Option<String> {
    text.filter(|it| is_name(it)).map(str::to_owned)
}

/// The program that a shell command starts with, after any `cd` and variables. All else in a
/// command may be a secret, so there is none unless the words before it are plain.
pub fn program(command: &str) -> Option<String> {
    let command =
        match command.trim_start().strip_prefix("cd ").and_then(|it| it.split_once(" && ")) {
            Some((folder, rest)) if folder.matches(['"', '\'']).count() % 2 == 0 => rest,
            _ => command,
        };
    let is_plain_variable =
        |word: &&str| word.contains('=') && !word.contains(['"', '\'', '`', '\\', '(', '{']);
    let word = command.split_whitespace().find(|word| !is_plain_variable(word))?;
    tare_request::label(word.rsplit('/').next().filter(|_| !word.contains(['=', ':']))?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_program_is_taken_from_a_command() {
        let commands =
            ["git log", "cd 'a b' && KEY=x ./bin/make -j", "KEY='a b c' make", "KEY=\"a/b c\" d"];
        let programs = commands.map(|it| super::program(it).unwrap_or_default());
        assert_eq!(programs, ["git", "make", "", ""]);
    }
}
