//! The small parts that messages are made of: numbers, lists and suggestions.

pub use tare_stream::text::{grouped, signed, with_sign};

/// Writes `1,200`, or `1,200 to 1,300`.
pub fn from_to(low: i64, high: i64) -> String {
    if low == high { signed(low) } else { format!("{} to {}", signed(low), signed(high)) }
}

/// Writes the two ends of a range as [`from_to`] does.
pub fn ends(low: u64, high: u64) -> String {
    if low == high { grouped(low) } else { format!("{} to {}", grouped(low), grouped(high)) }
}

/// Writes `1 tool` or `2 tools`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// Writes `a, b, c and 9 more`.
pub fn some_of(names: &[String]) -> String {
    match names.split_at_checked(3) {
        Some((first, rest)) if rest.len() > 1 => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}

/// The known word that `given` was most likely meant to be.
pub fn nearest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    known
        .into_iter()
        .map(|word| (strsim::jaro_winkler(given, word), word))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, word)| word)
}

/// A name that is safe to paste into a shell, whoever chose it.
pub fn shell_word(name: &str) -> String {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "_-./:@".contains(it);
    if name.chars().all(is_plain) {
        name.to_owned()
    } else {
        format!("'{}'", name.replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_are_grouped_in_threes() {
        assert_eq!([0, 999, 1000, 1234567].map(grouped), ["0", "999", "1,000", "1,234,567"]);
    }
}
