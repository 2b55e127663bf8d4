//! A short hash that shows whether something that could not be measured has changed.

use sha2::{Digest, Sha256};

/// Sixteen hexadecimal digits for these parts in this order.
pub fn fingerprint<T: AsRef<str>>(parts: impl IntoIterator<Item = T>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        // Git may check one file out with either line ending.
        let text = part.as_ref().replace("\r\n", "\n");
        hash.update((text.len() as u64).to_le_bytes());
        hash.update(text);
    }
    format!("{:x}", hash.finalize())[..16].to_owned()
}
