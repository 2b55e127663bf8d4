//! How large a request may be. Parsed JSON takes many times the memory of its text.

use serde_json::Value;
use tare_stream::{js, json};

/// The largest body of a request, in bytes. No API takes one that is over 50 MB.
pub const LARGEST_BODY: usize = 64 << 20;
/// A request that fills a window of a million tokens has under a tenth of this.
const MOST_VALUES: usize = 2_000_000;

/// Parses the JSON of one request, or says why not without quoting it.
pub fn parse(text: &str) -> Result<Value, String> {
    if text.len() > LARGEST_BODY {
        return Err(format!("a request may have at most {} MiB", LARGEST_BODY >> 20));
    }
    if has_more_values(text, MOST_VALUES) {
        return Err(format!(
            "a request may have at most {} million values",
            MOST_VALUES / 1_000_000
        ));
    }
    js::parse(text).map_err(|error| json::describe(&error))
}

pub(super) fn is_over_limit(text: &str) -> bool {
    text.len() > LARGEST_BODY || has_more_values(text, MOST_VALUES)
}

/// Whether JSON has more than `most` values, by the commas and brackets outside its strings.
pub(super) fn has_more_values(text: &str, most: usize) -> bool {
    let (mut in_string, mut is_escaped) = (false, false);
    let mut starts = text.bytes().filter(|byte| {
        in_string ^= *byte == b'"' && !is_escaped;
        is_escaped = *byte == b'\\' && !is_escaped;
        !in_string && b",[{".contains(byte)
    });
    text.len() > most && starts.nth(most).is_some()
}

#[cfg(test)]
mod tests {
    #[test]
    fn commas_in_strings_start_no_value() {
        let text = r#"["a,\",\\",{"b":1},2]"#;
        assert!(super::has_more_values(text, 3) && !super::has_more_values(text, 4));
    }
}
