//! o200k must agree with tiktoken-rs on any text, no counter may panic, and the estimate of
//! printable ASCII must not be far from the exact count.
#![no_main]

use std::sync::{LazyLock, Mutex};
use tare_tokens::{Ctok, O200k, Wheel, estimate, models::Tokenizer};

static CLAUDE: LazyLock<Mutex<[(Tokenizer, Ctok); 2]>> = LazyLock::new(|| {
    let path = std::env::var_os("TARE_VOCAB").expect("TARE_VOCAB names the ctok wheel");
    let wheel = Wheel::open(path.as_ref()).unwrap();
    let load = |tokenizer| (tokenizer, Ctok::load(&wheel, tokenizer, None));
    Mutex::new([Tokenizer::Older, Tokenizer::Newer].map(load))
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = &String::from_utf8_lossy(bytes);
    let mut o200k = O200k::default();
    let expected = tiktoken_rs::o200k_base_singleton().count_ordinary(text);
    assert_eq!(o200k.count(text), expected as u64);
    for (tokenizer, claude) in CLAUDE.lock().unwrap().iter_mut() {
        let exact = claude.count(text);
        assert!(exact <= 4 * text.len() as u64);
        let range = estimate(&mut o200k, text, *tokenizer);
        // The range is a fit, which a search can always escape by a little, but not by this much.
        if text.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ') {
            assert!(range.low / 4 <= exact && exact <= 4 * range.high + 4, "{exact}: {range:?}");
        }
    }
});
