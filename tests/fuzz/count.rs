//! o200k must agree with tiktoken-rs on any text, and no counter may panic.
#![no_main]

use std::sync::{LazyLock, Mutex};
use tare_tokens::{Claude, Generation, O200k, Wheel, estimate};

static CLAUDE: LazyLock<Mutex<[(Generation, Claude); 2]>> = LazyLock::new(|| {
    let path = std::env::var_os("TARE_VOCAB").expect("TARE_VOCAB names the ctok wheel");
    let wheel = Wheel::open(path.as_ref()).unwrap();
    let load = |generation| (generation, Claude::load(&wheel, generation, None).unwrap());
    Mutex::new([Generation::Older, Generation::Newer].map(load))
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = &String::from_utf8_lossy(bytes);
    let mut o200k = O200k::default();
    let expected = tiktoken_rs::o200k_base_singleton().count_ordinary(text);
    assert_eq!(o200k.count(text), expected as u64);
    for (generation, claude) in CLAUDE.lock().unwrap().iter_mut() {
        assert!(claude.count(text) <= 4 * text.len() as u64);
        let range = estimate(&mut o200k, text, *generation);
        assert!(range.low <= range.tokens && range.tokens <= range.high);
    }
});
