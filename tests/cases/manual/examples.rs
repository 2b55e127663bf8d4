//! Every example runs in the sample project, on a terminal, and prints what the page shows.
//!
//! A line that starts with `$ ` is a command. The lines below it, if any, are what it prints, and
//! `...` stands for lines that are left out. It must succeed, unless `echo $?` comes next.

use std::fs;

use tare_tests::{Scratch, checkout, needed};

use super::pages;

/// Printed after each command, with its exit status.
const MARK: char = '\u{1e}';

struct Example {
    command: String,
    shown: Vec<String>,
}

/// The examples between each line `open` and the next line `close`.
fn examples(text: &str, open: &str, close: &str) -> Vec<Example> {
    let mut found = Vec::new();
    for block in text.split(&format!("\n{open}\n")).skip(1) {
        let mut in_block: Vec<Example> = Vec::new();
        for line in block.lines().take_while(|line| *line != close) {
            match (line.strip_prefix("$ "), in_block.last_mut()) {
                (_, Some(last)) if last.command.ends_with('\\') => {
                    last.command += &format!("\n{line}");
                }
                (Some(command), _) => {
                    in_block.push(Example { command: command.to_owned(), shown: Vec::new() });
                }
                (None, Some(last)) => last.shown.push(line.to_owned()),
                (None, None) => {}
            }
        }
        found.extend(in_block);
    }
    found
}

fn without_roff(page: &str) -> String {
    let escapes =
        [("\\-", "-"), ("\\(aq", "'"), ("\\(dq", "\""), ("\\(ti", "~"), ("\\&", ""), ("\\e", "\\")];
    escapes.iter().fold(page.to_owned(), |text, (roff, plain)| text.replace(roff, plain))
}

fn fits(shown: &[&str], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((&"...", rest)) => (0..=printed.len()).any(|skipped| fits(rest, &printed[skipped..])),
        Some((line, rest)) => printed.first() == Some(line) && fits(rest, &printed[1..]),
    }
}

/// Takes the `--managed-dir` of the tests' wrappers out of a suggested command, and unwraps it.
fn as_a_user_sees(printed: &str) -> String {
    let Some((head, rest)) = printed.split_once("  Run     ") else { return printed.to_owned() };
    let (command, tail) = rest.split_once("plan.json").unwrap();
    let mut words = Vec::from_iter(command.split_whitespace());
    if let Some(at) = words.iter().position(|word| *word == "--managed-dir") {
        words.drain(at..at + 2);
    }
    format!("{head}  Run     {} plan.json{tail}", words.join(" "))
}

/// What is wrong with one page's examples, which run in turn in one shell.
fn faults(page: &str, examples: &[Example]) -> Vec<String> {
    let mut scratch = Scratch::with_sample();
    scratch.link("bin/duckdb", &needed("TARE_DUCKDB")).commit();
    scratch.env("TARE_VOCAB", &needed("TARE_VOCAB")).env("COLUMNS", "80").env("TERM", "dumb");
    // Some releases of jq ignore NO_COLOR.
    let jq = "jq() { command jq --monochrome-output \"$@\"; }\n".to_owned();
    let noted = |example: &Example| {
        format!("{}\nended=$?; printf '{MARK}%s{MARK}' $ended; (exit $ended)\n", example.command)
    };
    scratch.write("examples.sh", jq + &String::from_iter(examples.iter().map(noted)));
    // A client sends the names of its folders, so they must be the same on every run.
    let run = scratch.shell(
        "unshare --map-root-user --mount --net bash -c \"mount --bind .. /mnt && cd /mnt/project &&
         HOME=/mnt/home NO_COLOR=1 script -qc 'bash -o pipefail ../examples.sh' /dev/null\"",
    );
    let screen = run.stdout.replace('\r', "").replace("/mnt/", "/");
    let parts: Vec<&str> = screen.split(MARK).collect();
    assert_eq!(parts.len(), 2 * examples.len() + 1, "{page}: {screen}{}", run.stderr);

    let mut faults = Vec::new();
    for (at, Example { command, shown }) in examples.iter().enumerate() {
        let (printed, status) = (as_a_user_sees(parts[2 * at]), parts[2 * at + 1]);
        let may_fail = examples.get(at + 1).is_some_and(|next| next.command == "echo $?");
        let lines: Vec<&str> = printed.lines().map(str::trim_end).collect();
        let shown: Vec<&str> = shown.iter().map(|line| line.trim_end()).collect();
        if (status != "0" && !may_fail) || !(shown.is_empty() || fits(&shown, &lines)) {
            faults.push(format!("{page}: $ {command}\nexits {status} and prints:\n{printed}"));
        }
    }
    faults
}

#[test]
fn shown_output_must_be_whole_but_for_its_dots() {
    let printed = ["a", "b", "c"];
    assert!(fits(&["a", "b", "c"], &printed) && fits(&["...", "b", "..."], &printed));
    assert!(!fits(&["a", "b"], &printed) && !fits(&["...", "b"], &printed));
    assert!(!fits(&["c", "...", "a"], &printed));
}

#[test]
#[ignore = "needs jq, make, script, namespaces, TARE_VOCAB, and duckdb in TARE_DUCKDB"]
fn every_example_prints_what_is_shown() {
    let readme = fs::read_to_string(checkout().join("README.md")).unwrap();
    let mut all = faults("README.md", &examples(&readme, "```console", "```"));
    for (name, page) in pages() {
        let examples = examples(&without_roff(&page), ".EX", ".EE");
        assert!(!examples.is_empty() || !name.ends_with(".1"), "man/{name} has no example");
        all.extend(faults(&format!("man/{name}"), &examples));
    }
    assert!(all.is_empty(), "{}", all.join("\n"));
}
