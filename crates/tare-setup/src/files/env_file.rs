//! `.env` files. Their values are taken as written: no variable in them is expanded, which the
//! crates for this format cannot be told to leave alone.

use super::ClientFile;
use crate::Context;

/// The assignments, in order. Any other line is skipped.
pub fn parse(text: &str) -> Vec<(String, String)> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut pairs = Vec::new();
    let mut rest = text.as_str();
    while !rest.is_empty() {
        let (line, mut after) = rest.split_once('\n').unwrap_or((rest, ""));
        if let Some((name, value)) = line.split_once('=') {
            let name = name.trim();
            let name = name.strip_prefix("export ").unwrap_or(name).trim_start();
            let in_name = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
            if !name.is_empty() && name.chars().all(in_name) {
                let value = value.trim_start();
                let value = match quoted(&rest[line.len() - value.len()..]) {
                    Some((inside, beyond)) => {
                        after = beyond.split_once('\n').unwrap_or_default().1;
                        inside
                    }
                    None => value.split('#').next().unwrap_or_default().trim_end().to_owned(),
                };
                pairs.push((name.to_owned(), value));
            }
        }
        rest = after;
    }
    pairs
}

/// The quoted value that `text` starts with, which may span lines, and what follows it.
fn quoted(text: &str) -> Option<(String, &str)> {
    let quote = text.chars().next().filter(|c| "\"'`".contains(*c))?;
    let (inside, beyond) = text[1..].split_once(quote)?;
    Some((if quote == '"' { inside.replace("\\n", "\n") } else { inside.to_owned() }, beyond))
}

/// The one `.env` file from which Gemini CLI or Qwen Code takes variables. It lies in the client's
/// `folder` or beside it: from the project upward if that `is_trusted`, and else in the place `home`.
pub fn nearest(cx: &Context, folder: &str, is_trusted: bool, home: &str) -> Option<ClientFile> {
    let both = |top: ClientFile| [top.join(folder).join(".env"), top.join(".env")];
    let tops = cx.folders_upward().filter(|_| is_trusted);
    let projects = tops.flat_map(|top| both(ClientFile::project(cx, top, "", false)));
    let users = cx.of_user(home).into_iter().flat_map(both);
    projects.filter_map(|file| file.personal(cx)).chain(users).find(|file| file.path.is_file())
}

/// The assignments in such a file. They may be secrets.
pub fn read(cx: &Context, file: &ClientFile) -> Vec<(String, String)> {
    cx.own_files().config_text(&file.path).ok(cx).map_or_else(Vec::new, |file| parse(&file.text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_read_alike_in_any_order() {
        let lines = [
            ("A=1", Some(("A", "1"))),
            ("export B = two words # note", Some(("B", "two words"))),
            ("C=\"x # y\\n$A\" # note", Some(("C", "x # y\n$A"))),
            ("D='é\nE=not a name'", Some(("D", "é\nE=not a name"))),
            ("F=", Some(("F", ""))),
            ("G=a=b\r", Some(("G", "a=b"))),
            ("# H=1", None),
            ("", None),
            ("no assignment", None),
        ];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..2000 {
            let chosen: Vec<_> = (0..6).map(|_| lines[random.usize(..lines.len())]).collect();
            let text: String = chosen.iter().map(|line| format!("{}\n", line.0)).collect();
            let parsed = parse(&text);
            let parsed: Vec<_> = parsed.iter().map(|(name, value)| (&**name, &**value)).collect();
            assert_eq!(parsed, Vec::from_iter(chosen.iter().filter_map(|line| line.1)), "{text}");
        }
    }

    #[test]
    fn random_text_gives_only_plain_names() {
        let alphabet: Vec<_> = "Aé= \n\r\"'#\\n\u{a0}".chars().collect();
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..20_000 {
            let text: String = (0..16).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            for (name, _) in parse(&text) {
                assert!(name.chars().all(|c| "An".contains(c)), "{text:?}");
            }
        }
    }
}
