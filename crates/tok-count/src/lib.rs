//! Turns text into counts: of a stream's records, of plain files, or of what jq picks.
//!
//! The counting itself is [`tare_tokens::Counter`]'s. This filter finds the texts and writes the
//! results. `Stream` hands it the texts of each record, and `Models` tells from the `client`
//! records which model they are for. `Plain` hands it the results of a jq expression, or
//! whole files by way of `files`, and writes records or, on a terminal, `columns`.

mod columns;
mod files;
mod flags;
mod models;
mod plain;
mod stream;

use std::io::Write;

use anyhow::bail;
use tare_cli::{Env, Exit, Filter};
use tare_stream::{Input, Reader, Stdin};
use tare_tokens::Counter;

pub use flags::{COMMAND, Flags};
use models::Models;
use plain::Plain;
use stream::StreamCounter;

/// The filter, for its own `main`.
pub static FILTER: Filter = Filter {
    command: &COMMAND,
    run: |args, env, stdin, out| run(&Flags::read(args)?, env, stdin, out),
};

/// Does what the flags ask, and writes the records to `out`.
pub fn run(flags: &Flags, env: &Env, stdin: Stdin, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let &Flags { raw, total, explain, keep_text, .. } = flags;
    let inputs = Input::all(&flags.files, &stdin);
    // Only a person gets this guess: in a pipe, a damaged stream must not pass for plain text.
    let is_like_wc =
        || env.writes_to_terminal && !explain && keep_text && inputs.iter().all(is_no_stream);
    let is_plain = raw || flags.select.is_some() || is_like_wc();
    if raw && flags.select.is_some() {
        bail!("--raw reads plain text and --select reads JSON; give one of them");
    }
    if total && !is_plain {
        bail!("--total needs --raw or --select; to add up a stream, pipe it into verdict");
    }
    if explain && (is_plain || !keep_text) {
        bail!("--explain works on a stream's tools, and not with --raw, --select or --drop-text");
    }

    let mut counter = Counter::from_flags(&flags.counting, env)?;
    let models = Models::new(flags.model.clone().filter(|_| counter.counts_claude()));
    if !is_plain {
        return StreamCounter { counter, models, keep_text, explain }.run(Reader::new(inputs), out);
    }
    let scale = models.asked()?;
    match &flags.select {
        Some(code) => {
            Plain::records(scale, total, out).selections(&mut counter, &inputs, code, keep_text)
        }
        None if env.writes_to_terminal => {
            Plain::columns(scale, total, out).files(&counter, &inputs)
        }
        None => Plain::records(scale, total, out).files(&counter, &inputs),
    }
}

/// Whether `input` is known not to open with a record. A pipe cannot be read twice to find out.
fn is_no_stream(input: &Input) -> bool {
    let Input::File(path) = input else { return false };
    let is_pipe = path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
    !is_pipe && Reader::new(vec![input.clone()]).next_record().is_err()
}
