//! Turns a command line into plain values. Nothing is ignored: a flag that was meant as a limit
//! and silently dropped would pass a gate.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{anyhow, bail};
use lexopt::Arg;

use super::{Command, Flag, complete, help};
use crate::wording::nearest;

/// What a command line asks for.
#[derive(Debug)]
pub enum Invocation {
    /// Do the filter's work.
    Run(Args),
    /// Print this (help, the version, completions) and stop.
    Print(String),
}

/// The flags and operands that were given.
#[derive(Clone, Debug)]
pub struct Args {
    command: &'static Command,
    given: Vec<(&'static str, OsString)>,
    /// The operands before any `--`.
    pub operands: Vec<OsString>,
    /// All that followed `--`, if it was given.
    pub trailing: Option<Vec<OsString>>,
}

impl Command {
    /// Parses the words after the program's name.
    pub fn parse(
        &'static self,
        words: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> anyhow::Result<Invocation> {
        let mut words: Vec<OsString> = words.into_iter().map(Into::into).collect();
        let trailing = words.iter().position(|word| word == "--").map(|at| {
            let after = words.split_off(at + 1);
            words.pop();
            after
        });
        let mut args = Args { command: self, given: Vec::new(), operands: Vec::new(), trailing };
        let mut parser = lexopt::Parser::from_args(words);
        let mut is_brief = false;
        // The parser's own message would quote the value.
        while let Some(arg) = parser.next().map_err(|_| args.needless_value())? {
            let flag = match arg {
                Arg::Value(operand) => {
                    args.operands.push(operand);
                    continue;
                }
                Arg::Long(name) => self.find(&format!("--{name}"), |flag| flag.name == name)?,
                Arg::Short(letter) => {
                    is_brief |= letter == 'h';
                    self.find(&format!("-{letter}"), |flag| flag.short == Some(letter))?
                }
            };
            let value = take_value(flag, &mut parser)?;
            if !flag.repeats && args.values(flag.name).any(|earlier| earlier != value) {
                bail!("--{} is given twice with different values; keep one", flag.name);
            }
            args.given.push((flag.name, value));
        }
        Ok(match args.text("generate")?.as_deref() {
            _ if args.has("help") => Invocation::Print(help::for_terminal(self, is_brief)),
            _ if args.has("version") => {
                Invocation::Print(format!("{} {}\n", self.name, env!("CARGO_PKG_VERSION")))
            }
            Some("bash") => Invocation::Print(complete::bash(self)),
            Some("zsh") => Invocation::Print(complete::zsh(self)),
            Some("fish") => Invocation::Print(complete::fish(self)),
            Some(_) => Invocation::Print(help::for_manual(self)),
            None => {
                args.check_companions()?;
                Invocation::Run(args)
            }
        })
    }

    fn find(&self, spelt: &str, is_it: impl Fn(&Flag) -> bool) -> anyhow::Result<&'static Flag> {
        self.all_flags().find(|flag| is_it(flag)).ok_or_else(|| {
            // What follows may be a secret.
            if let Some((flag, _)) = spelt.split_once(char::is_whitespace) {
                return anyhow!("{flag} and what follows it came as one word; quote them apart");
            }
            let names = self.all_flags().map(|flag| flag.name);
            match nearest(spelt.trim_start_matches('-'), names) {
                Some(name) => anyhow!("unknown flag {spelt}; did you mean --{name}?"),
                None => anyhow!("unknown flag {spelt}; see {} --help", self.name),
            }
        })
    }
}

fn take_value(flag: &Flag, parser: &mut lexopt::Parser) -> anyhow::Result<OsString> {
    let Some(placeholder) = flag.value else { return Ok(OsString::new()) };
    // In `--save --max=5` the value was forgotten; taking the next flag for it would drop a limit.
    let is_flag = |word: &OsString| word.as_encoded_bytes().starts_with(b"--");
    let value =
        parser.optional_value().or_else(|| parser.value().ok().filter(|word| !is_flag(word)));
    let Some(value) = value.filter(|value| !value.is_empty()) else {
        bail!("--{0} needs a value: --{0} {placeholder}", flag.name);
    };
    // An error about a file names it, and an address or inline JSON may hold a secret.
    let is_no_path =
        |text: &str| text.contains("://") || text.starts_with("{\"") || text.starts_with("[{");
    if placeholder == "FILE" && value.to_str().is_some_and(is_no_path) {
        bail!("--{} takes the name of a file, not an address or JSON", flag.name);
    }
    if !flag.choices.is_empty() && !flag.choices.iter().any(|choice| value == *choice) {
        bail!("--{} takes one of: {}", flag.name, flag.choices.join(", "));
    }
    Ok(value)
}

impl Args {
    fn values(&self, name: &str) -> impl Iterator<Item = &OsStr> {
        debug_assert!(self.command.all_flags().any(|flag| flag.name == name), "no flag --{name}");
        self.given.iter().filter(move |(flag, _)| *flag == name).map(|(_, value)| &**value)
    }

    fn needless_value(&self) -> anyhow::Error {
        anyhow!("--{} takes no value", self.given.last().map_or("", |(name, _)| name))
    }

    fn check_companions(&self) -> anyhow::Result<()> {
        let given = || self.command.all_flags().filter(|flag| self.has(flag.name));
        for Flag { name, needs, needs_one_of, .. } in given() {
            if !needs_one_of.is_empty() && !needs_one_of.iter().any(|other| self.has(other)) {
                bail!("--{name} needs --{}", needs_one_of.join(" or --"));
            }
            if let Some(other) = needs.iter().find(|other| !self.has(other)) {
                bail!("--{name} needs --{other}");
            }
        }
        for Flag { name, excludes, .. } in given() {
            if let Some(other) = excludes.iter().find(|other| self.has(other)) {
                bail!("--{name} and --{other} cannot go together; give one");
            }
        }
        Ok(())
    }

    /// Those of the flags that another command has too, as its arguments. Operands are left out.
    pub fn for_command(&self, command: &'static Command) -> Self {
        let given = self.given.iter().filter(|(name, _)| command.flag(name).is_some());
        Self { command, given: given.cloned().collect(), operands: Vec::new(), trailing: None }
    }

    /// Whether the flag was given.
    pub fn has(&self, name: &str) -> bool {
        self.values(name).next().is_some()
    }

    /// Every value of the flag, as paths.
    pub fn paths(&self, name: &str) -> Vec<PathBuf> {
        self.values(name).map(PathBuf::from).collect()
    }

    /// The flag's value, as a path.
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.paths(name).pop()
    }

    /// Every value of the flag, parsed. An error names the flag and not the value.
    pub fn all_parsed<T: FromStr<Err: Display>>(&self, name: &str) -> anyhow::Result<Vec<T>> {
        let parse = |value: &OsStr| {
            let text =
                value.to_str().ok_or_else(|| anyhow!("the value of --{name} is not UTF-8"))?;
            text.parse().map_err(|error| anyhow!("bad value for --{name}: {error}"))
        };
        self.values(name).map(parse).collect()
    }

    /// The flag's value, parsed.
    pub fn parsed<T: FromStr<Err: Display>>(&self, name: &str) -> anyhow::Result<Option<T>> {
        Ok(self.all_parsed(name)?.pop())
    }

    /// Every value of the flag, as text.
    pub fn texts(&self, name: &str) -> anyhow::Result<Vec<String>> {
        self.all_parsed(name)
    }

    /// The flag's value, as text.
    pub fn text(&self, name: &str) -> anyhow::Result<Option<String>> {
        self.parsed(name)
    }

    /// The value of `--timeout`, which is in seconds. The default is a minute.
    pub fn timeout(&self) -> anyhow::Result<Duration> {
        let seconds = self.parsed("timeout")?.unwrap_or(60.0);
        if !(seconds > 0.0 && seconds <= 86_400.0) {
            bail!("--timeout takes seconds, above 0 and up to a day");
        }
        Ok(Duration::from_secs_f64(seconds))
    }

    /// The operands on both sides of `--`, for a filter whose operands are files.
    pub fn files(&self) -> Vec<PathBuf> {
        self.operands.iter().chain(self.trailing.iter().flatten()).map(PathBuf::from).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    static COMMAND: Command = Command {
        name: "test",
        summary: "Tests.",
        usage: &["[OPTIONS]"],
        flags: &[&[
            Flag::value("max", "N", "A limit."),
            Flag::value("save", "FILE", "A file."),
            Flag::value("unit", "U", "A unit.").one_of(&["a", "b"]).repeats(),
            Flag::switch("no-input", "Nothing.").short('n').excludes(&["save"]),
            Flag::switch("raise", "Up.").needs(&["max", "unit"]),
            Flag::switch("why", "A reason.").needs_one_of(&["raise", "save"]),
        ]],
    };

    fn parse(line: &str) -> anyhow::Result<Args> {
        match COMMAND.parse(line.split(' '))? {
            Invocation::Run(args) => Ok(args),
            Invocation::Print(text) => bail!("{text}"),
        }
    }

    #[test]
    fn both_spellings_give_the_value() {
        for line in ["--max=5", "--max 5", "--max 5 --max=5"] {
            assert_eq!(parse(line).unwrap().parsed::<u64>("max").unwrap(), Some(5));
        }
    }

    #[test]
    fn operands_and_the_command_are_kept_apart() {
        let args = parse("- -n --unit a --unit b -- server --max x").unwrap();
        assert!(args.has("no-input") && !args.has("max"));
        assert_eq!(args.texts("unit").unwrap(), ["a", "b"]);
        assert_eq!(args.operands, ["-"]);
        assert_eq!(args.trailing.unwrap(), ["server", "--max", "x"]);
    }

    #[test]
    fn nothing_is_silently_dropped() {
        for (line, said) in [
            ("--max", "--max needs a value: --max N"),
            ("--max=", "--max needs a value: --max N"),
            ("--save --max=5", "--save needs a value: --save FILE"),
            ("--max 5 --max 6", "--max is given twice with different values; keep one"),
            ("--maxx=secret", "unknown flag --maxx; did you mean --max?"),
            ("-z", "unknown flag -z; see test --help"),
            (
                "--save http://host/secret",
                "--save takes the name of a file, not an address or JSON",
            ),
            ("--unit c", "--unit takes one of: a, b"),
            ("--no-input=secret", "--no-input takes no value"),
            ("--raise --max 5", "--raise needs --unit"),
            ("--why", "--why needs --raise or --save"),
            ("--save x --why -n", "--no-input and --save cannot go together; give one"),
        ] {
            assert_eq!(parse(line).unwrap_err().to_string(), said);
        }
    }

    #[test]
    fn a_value_in_one_word_with_its_flag_is_not_shown() {
        let said = COMMAND.parse(["--save secret"]).unwrap_err().to_string();
        assert_eq!(said, "--save and what follows it came as one word; quote them apart");
    }

    #[test]
    fn help_and_every_generated_text_name_each_flag() {
        assert_eq!(COMMAND.faults(), [""; 0]);
        for line in ["-h", "--generate man", "--generate bash", "--generate zsh", "--generate fish"]
        {
            let text = parse(line).unwrap_err().to_string().replace("\\-", "-");
            assert!(COMMAND.all_flags().all(|flag| text.contains(flag.name)), "{line}");
        }
    }
}
