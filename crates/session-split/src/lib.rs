//! Puts every billed token of past sessions down to its cause.
//!
//! `sources` finds the files of each session. On any core, `session` reads them, and `sizing`
//! follows each conversation and gives a size to each thing in it, so that the things in a request
//! add up to its bill. Then, one session after another, `books` leaves out the requests that an
//! earlier session has had, and `charging` works out what each thing came to.

mod books;
mod charging;
mod flags;
mod session;
mod sizing;
mod sources;

use std::io::Write;
use std::path::Path;

pub use flags::{COMMAND, Flags};
use tare_cli::flags::Args;
use tare_cli::{Env, Exit, Filter, parallel};
use tare_clients::{ClientFlags, Options};
use tare_setup::Client;
use tare_stream::{Spend, Stdin, Turn, Warning, Writer};
use tare_tokens::{CountFlags, Counter};

use crate::books::Books;
use crate::session::Session;
use crate::sources::Source;

/// The filter, for its own `main`.
pub static FILTER: Filter = Filter { command: &COMMAND, run };

/// What [`split`] gives. A conversation's turns come before its spends.
pub enum Found {
    /// A billed request.
    Turn(Turn),
    /// A thing that requests carried.
    Spend(Spend),
    /// With `floor`, a gap in the bill.
    Warning(Warning),
    /// How far the reading is.
    Progress {
        /// The bytes that have been read.
        done: u64,
        /// The bytes of all transcripts.
        all: u64,
    },
}

type Sink<'s> = dyn FnMut(Found) -> anyhow::Result<()> + 's;

fn run(args: &Args, env: &Env, _: Stdin, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let (flags, client) = (Flags::read(args)?, ClientFlags::read(args)?);
    let mut out = Writer::begin(COMMAND.name, out)?;
    split(&flags, &client, env, &mut |found| match found {
        Found::Turn(turn) => out.write(&turn),
        Found::Spend(spend) => out.write(&spend),
        Found::Warning(warning) => out.warn(warning),
        Found::Progress { .. } => Ok(()),
    })?;
    out.end()?;
    Ok(Exit::Fine)
}

/// Reads the transcripts on all cores, and hands what it finds to `sink`, always in the same order.
pub fn split(
    flags: &Flags,
    client: &ClientFlags,
    env: &Env,
    sink: &mut Sink,
) -> anyhow::Result<()> {
    let counting = CountFlags { vocab: flags.vocab.clone(), ..CountFlags::default() };
    let counter = Counter::from_flags(&counting, env)?;
    let mut sources = sources::find(&flags.paths, &Options::new(client, env)?, sink)?;
    let first_day = sources::keep_period(&mut sources, flags.period)?;
    let (mut done, all) = (0, sources.iter().map(|source| source.bytes).sum());
    let mut books = Books::new(first_day);
    let new_worker = || {
        let mut counter = counter.twin();
        move |source: &Source| Session::read(source, usize::MAX, &mut counter)
    };
    parallel::in_order(&sources, new_worker, |source, session| {
        books.add(session, sink)?;
        done += source.bytes;
        sink(Found::Progress { done, all })
    })?;
    books.close(sink)
}

/// The first request of the session in one transcript, and what it carried. No more of the file is
/// read than that takes. `None` if the start of the file is damaged or has no billed request, or if
/// the file begins in mid-conversation, where the bill does not show the fixed load.
pub fn start(
    client: &'static Client,
    path: &Path,
    counter: &mut Counter,
) -> Option<(Turn, Vec<Spend>)> {
    let source = Source::new(client, vec![path.to_owned()]);
    let session = Session::read(&source, 1, counter);
    let (mut first, mut spends, mut books) = (None, Vec::new(), Books::new(None));
    let has_start = session.conversations.first().is_some_and(|main| !main.lacks_start);
    let is_sound = has_start && session.warnings.iter().all(|it| !it.floor) && !session.is_fork();
    let mut sink = |found| {
        match found {
            Found::Turn(turn) if turn.conversation.agent.is_none() => _ = first.get_or_insert(turn),
            Found::Spend(spend) if spend.conversation.agent.is_none() => spends.push(spend),
            _ => {}
        }
        Ok(())
    };
    books.add(session, &mut sink).ok()?;
    Some((first.filter(|_| is_sound)?, spends))
}
