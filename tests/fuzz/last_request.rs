//! Any bytes are read as a transcript, and what they give is cut, without a panic.
#![no_main]

use std::io::Write;

use tare_setup::request::weight;
use tare_setup::transcript;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes).unwrap();
    for client in tare_clients::CLIENTS {
        if let Ok(recorded) = transcript::request(client, &file, "fuzz") {
            weight(client, &recorded);
        }
    }
});
