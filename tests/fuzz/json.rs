//! The reader of streams must agree with serde_json on any object, and yield only valid JSON.
#![no_main]

use std::io::Cursor;

use serde_json::Value;
use serde_json::value::RawValue;
use tare_stream::{Values, js};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut values = Values::new("input", Cursor::new(bytes.to_vec()));
    let found: Vec<_> = std::iter::from_fn(|| Some(values.next_value().ok()??.0)).collect();
    for json in &found {
        serde_json::from_str::<&RawValue>(json).unwrap();
        if let Ok(once) = js::restringify(json) {
            assert_eq!(js::restringify(&once).unwrap(), once);
        }
    }
    if let Ok(expected @ Value::Object(_)) = serde_json::from_slice(bytes) {
        assert_eq!(found.len(), 1);
        assert_eq!(serde_json::from_str::<Value>(&found[0]).unwrap(), expected);
    }
});
