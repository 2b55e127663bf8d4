//! Counts whole files: several at once, and each in parts, so that memory does not grow with it.

use std::fs::File;
use std::io::Read;

use anyhow::{Result, ensure};
use encoding_rs::UTF_8;
use tare_cli::files::MAX_FILE_BYTES;
use tare_cli::parallel;
use tare_stream::Input;
use tare_tokens::models::Scale;
use tare_tokens::{Counter, Tally};

/// Small enough to stay in the processor's cache from reading to counting.
const BLOCK: usize = 64 << 10;
/// The estimate's range is narrower for one long text than for its parts, but it takes memory for
/// each different word.
const ESTIMATED_PART: usize = 1 << 20;

/// The counts of one file.
pub struct FileCounts {
    pub tally: Tally,
    /// Whether it had bytes that are not UTF-8.
    pub is_damaged: bool,
}

/// Counts each input, and hands the results to `take` in the order of the inputs.
pub fn count_each(
    inputs: &[Input],
    counter: &Counter,
    scale: Scale,
    mut take: impl FnMut(&Input, Result<FileCounts>) -> Result<()>,
) -> Result<()> {
    let new_worker = || {
        let mut worker = Worker { counter: counter.twin(), scale, bytes: vec![], text: "".into() };
        move |input: &Input| worker.count(input)
    };
    // Standard input may be named twice, and then the first has to get all of it.
    let at_once = if inputs.iter().all(|it| matches!(it, Input::File(_))) { usize::MAX } else { 1 };
    inputs.chunks(at_once).try_for_each(|some| parallel::in_order(some, new_worker, &mut take))
}

/// One thread's counter, and the buffers that it uses again for each file.
struct Worker {
    counter: Counter,
    scale: Scale,
    bytes: Vec<u8>,
    text: String,
}

impl Worker {
    fn count(&mut self, input: &Input) -> Result<FileCounts> {
        match input {
            Input::Stdin(stdin) => self.read(stdin.clone()),
            Input::File(path) => self.read(File::open(path)?),
        }
    }

    fn read(&mut self, mut input: impl Read) -> Result<FileCounts> {
        let Self { counter, scale, bytes, text } = self;
        let shortest = if counter.estimates_claude() { ESTIMATED_PART } else { 0 };
        let (mut decoder, mut tally, mut before, mut is_damaged) =
            (UTF_8.new_decoder(), <_>::default(), None, false);
        text.clear();
        bytes.reserve(BLOCK);
        loop {
            bytes.clear();
            let is_last = input.by_ref().take(BLOCK as u64).read_to_end(bytes)? < BLOCK;
            let searched = text.len();
            text.reserve(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
            is_damaged |= decoder.decode_to_string(bytes, text, is_last).2;
            if is_last {
                counter.add_next(&mut tally, before, text, *scale);
                return Ok(FileCounts { tally, is_damaged });
            }
            if let Some(cut) = counter.last_cut(&text[searched..]).filter(|_| searched >= shortest)
            {
                let part = &text[..searched + cut];
                counter.add_next(&mut tally, before, part, *scale);
                before = part.chars().next_back();
                text.drain(..searched + cut);
            }
            ensure!(
                text.len() as u64 <= MAX_FILE_BYTES,
                "it has a stretch with no end of a word that is larger than the limit of {} MiB",
                MAX_FILE_BYTES >> 20
            );
        }
    }
}
