//! Replaces `${…}` in a configuration's strings.

/// Calls `replace` with the inside of each `OPEN…}`, and keeps the text where it gives `None`.
/// What is put in is not searched again.
pub fn substitute<E>(
    text: &str,
    open: &str,
    mut replace: impl FnMut(&str) -> Result<Option<String>, E>,
) -> Result<String, E> {
    let mut done = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(open) {
        let Some((inside, after)) = after.split_once('}') else { break };
        done.push_str(before);
        match replace(inside)? {
            Some(value) => done.push_str(&value),
            None => done.extend([open, inside, "}"]),
        }
        rest = after;
    }
    Ok(done + rest)
}

/// [`substitute`] with a replacement that cannot fail.
pub fn replace_each(text: &str, open: &str, replace: impl Fn(&str) -> Option<String>) -> String {
    let Ok(text) =
        substitute(text, open, |inside| Ok::<_, std::convert::Infallible>(replace(inside)));
    text
}

/// What was put into the strings of one entry, and what was missing.
#[derive(Default)]
pub struct Expansion {
    /// The values that were put in.
    pub secrets: Vec<String>,
    /// The names that had no value and no default. Their text was kept.
    pub missing: Vec<String>,
}

impl Expansion {
    /// The value of the inside of `${NAME}` or `${NAME:-default}`. With `empty_is_unset`, the
    /// default also stands in for an empty value.
    pub fn braced(
        &mut self,
        inside: &str,
        empty_is_unset: bool,
        lookup: impl Fn(&str) -> Option<String>,
    ) -> Option<String> {
        let Some((name, default)) = inside.split_once(":-") else {
            return self.put(inside, lookup(inside));
        };
        let value = lookup(name).filter(|value| !(empty_is_unset && value.is_empty()));
        self.put(name, value.or(Some(default.to_owned())))
    }

    /// Remembers the value that is put in for `name`, or that there is none.
    pub fn put(&mut self, name: &str, value: Option<String>) -> Option<String> {
        match &value {
            Some(value) => self.secrets.push(value.clone()),
            // Anything but a name may be part of a secret, and is never shown.
            None if is_name(name) => self.missing.push(name.to_owned()),
            None => {}
        }
        value
    }
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lookup(name: &str) -> Option<String> {
        [("A", "one"), ("EMPTY", ""), ("LOOP", "${LOOP}")]
            .into_iter()
            .find(|(known, _)| *known == name)
            .map(|(_, value)| value.to_owned())
    }

    fn expand(expansion: &mut Expansion, text: &str) -> String {
        substitute::<()>(text, "${", |inside| Ok(expansion.braced(inside, false, lookup))).unwrap()
    }

    #[test]
    fn values_and_defaults_are_put_in_once() {
        let mut expansion = Expansion::default();
        let text = "${A}/${B:-two}/${EMPTY:-x}/${LOOP}/${GONE}/$A/${";
        assert_eq!(expand(&mut expansion, text), "one/two//${LOOP}/${GONE}/$A/${");
        assert_eq!(expansion.missing, ["GONE"]);
    }

    #[test]
    fn random_text_expands_piece_by_piece() {
        let pieces = [
            ("${A}", "one"),
            ("${B:-é}", "é"),
            ("${B}", "${B}"),
            ("$ ", "$ "),
            ("}", "}"),
            ("😀", "😀"),
        ];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let (given, wanted): (String, String) =
                (0..random.usize(..10)).map(|_| pieces[random.usize(..pieces.len())]).unzip();
            assert_eq!(expand(&mut Expansion::default(), &given), wanted);
        }
    }

    #[test]
    fn text_is_unchanged_when_nothing_is_replaced() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..2000 {
            let text: String = (0..random.usize(..12))
                .filter_map(|_| random.choice("${}:-é".chars().collect::<Vec<_>>()))
                .collect();
            assert_eq!(substitute::<()>(&text, "${", |_| Ok(None)), Ok(text));
        }
    }
}
