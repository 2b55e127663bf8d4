//! An event stream must give the same events however its bytes arrive, and keep to its limit.
#![no_main]

#[path = "../../crates/mcp-capture/src/transport/events.rs"]
mod events;

use std::io::{BufRead, BufReader};

use events::{Event, Events};

const MAX_BYTES: usize = 64;

fn read(input: impl BufRead) -> (Vec<Event>, Option<String>) {
    let mut events = Events::new(input, MAX_BYTES);
    (std::iter::from_fn(|| events.next_event().ok()?).collect(), events.last_id)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let whole = read(bytes);
    assert_eq!(whole, read(BufReader::with_capacity(1, bytes)));
    assert!(whole.0.iter().all(|event| event.data.len() <= MAX_BYTES));
});
