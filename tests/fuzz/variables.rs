//! Expansion must change nothing but references, and know every value that it puts in.
#![no_main]

#[path = "../../crates/tare-setup/src/servers/variables.rs"]
mod variables;

use tare_setup::files::env_file;
use variables::{Expansion, substitute};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for open in ["${", "{env:", "{file:"] {
        assert_eq!(substitute::<()>(text, open, |_| Ok(None)).as_deref(), Ok(text));
    }
    let pairs = env_file::parse(text);
    let lookup = |name: &str| pairs.iter().find(|pair| pair.0 == name).map(|pair| pair.1.clone());
    let mut expansion = Expansion::default();
    let expanded =
        substitute::<()>(text, "${", |inside| Ok(expansion.braced(inside, false, lookup))).unwrap();
    assert!(expansion.secrets.iter().all(|secret| expanded.contains(secret)));
    assert!(!expansion.secrets.is_empty() || expanded == text);
});
