//! One table per filter defines its flags. Parsing, help, the manual and completions read it.

mod complete;
mod help;
mod parse;

pub use parse::{Args, Invocation};

/// One flag.
#[derive(Clone, Copy, Debug)]
pub struct Flag {
    name: &'static str,
    short: Option<char>,
    value: Option<&'static str>,
    choices: &'static [&'static str],
    repeats: bool,
    needs: &'static [&'static str],
    needs_one_of: &'static [&'static str],
    excludes: &'static [&'static str],
    heading: &'static str,
    help: &'static str,
    brief: Option<&'static str>,
    /// Whether its program's manual page only names it.
    is_shared: bool,
}

impl Flag {
    /// A flag without a value. `name` has no dashes, and `help` is one or more sentences.
    pub const fn switch(name: &'static str, help: &'static str) -> Self {
        Self {
            name,
            short: None,
            value: None,
            choices: &[],
            repeats: false,
            needs: &[],
            needs_one_of: &[],
            excludes: &[],
            heading: "Options",
            help,
            brief: None,
            is_shared: false,
        }
    }

    /// A flag with a value. Shells complete `FILE`, `PATH` and `DIR` as paths.
    pub const fn value(name: &'static str, placeholder: &'static str, help: &'static str) -> Self {
        Self { value: Some(placeholder), ..Self::switch(name, help) }
    }

    /// Gives it a one-letter form.
    pub const fn short(self, letter: char) -> Self {
        Self { short: Some(letter), ..self }
    }

    /// Allows only these values.
    pub const fn one_of(self, choices: &'static [&'static str]) -> Self {
        Self { choices, ..self }
    }

    /// Lets it be given more than once.
    pub const fn repeats(self) -> Self {
        Self { repeats: true, ..self }
    }

    /// Refuses it unless all of these flags are given too. Alone it would do nothing.
    pub const fn needs(self, flags: &'static [&'static str]) -> Self {
        Self { needs: flags, ..self }
    }

    /// Refuses it unless at least one of these flags is given too.
    pub const fn needs_one_of(self, flags: &'static [&'static str]) -> Self {
        Self { needs_one_of: flags, ..self }
    }

    /// Refuses it together with any of these flags.
    pub const fn excludes(self, flags: &'static [&'static str]) -> Self {
        Self { excludes: flags, ..self }
    }

    /// Lists it in the help under this heading. Keep the flags of one heading together.
    pub const fn under(self, heading: &'static str) -> Self {
        Self { heading, ..self }
    }

    /// Lists it in `-h`, in these few words. Where any flag is listed so, `-h` leaves out the others.
    pub const fn briefly(self, words: &'static str) -> Self {
        Self { brief: Some(words), ..self }
    }

    /// A filter's flag as `context-tare` has it: described in the manual, and not in `-h`.
    pub const fn for_the_front(self) -> Self {
        Self { brief: None, is_shared: false, ..self }
    }

    /// Its name, without dashes.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// Whether a value follows it.
    pub const fn takes_value(&self) -> bool {
        self.value.is_some()
    }
}

/// Marks flags that several filters have. Only the manual page of `context-tare` describes them.
pub const fn shared<const N: usize>(mut flags: [Flag; N]) -> [Flag; N] {
    let mut at = 0;
    while at < N {
        flags[at].is_shared = true;
        at += 1;
    }
    flags
}

/// A filter's command line.
#[derive(Debug)]
pub struct Command {
    /// The binary's name.
    pub name: &'static str,
    /// What it does, in a sentence or two.
    pub summary: &'static str,
    /// Each way to call it, without the name.
    pub usage: &'static [&'static str],
    /// Its flags, in groups so that filters can share one.
    pub flags: &'static [&'static [Flag]],
}

const EVERYWHERE: &[Flag] = &[
    Flag::value("generate", "WHAT", "Print the manual's options, or a shell's completions.")
        .one_of(&["man", "bash", "zsh", "fish"]),
    Flag::switch("help", "Print every option. -h prints the main ones.").short('h'),
    Flag::switch("version", "Print the version."),
];

impl Command {
    /// Its flags, less those that every command has, such as `--help`.
    pub fn own_flags(&self) -> impl Iterator<Item = &'static Flag> + use<> {
        self.flags.iter().copied().flatten()
    }

    fn all_flags(&self) -> impl Iterator<Item = &'static Flag> + use<> {
        self.own_flags().chain(EVERYWHERE)
    }

    fn flag(&self, name: &str) -> Option<&'static Flag> {
        self.all_flags().find(|flag| flag.name == name)
    }

    /// What is wrong with the table itself. A test asserts that nothing is.
    pub fn faults(&self) -> Vec<String> {
        let mut faults = Vec::new();
        for (index, flag) in self.all_flags().enumerate() {
            let clashes = |other: &Flag| {
                other.name == flag.name || (flag.short.is_some() && other.short == flag.short)
            };
            if self.all_flags().take(index).any(clashes) {
                faults.push(format!("--{} is defined twice", flag.name));
            }
            if !flag.help.ends_with('.') || flag.value == Some("") {
                faults.push(format!("--{} lacks its help or placeholder", flag.name));
            }
            for other in [flag.needs, flag.needs_one_of, flag.excludes].concat() {
                if self.flag(other).is_none() {
                    faults.push(format!("--{} refers to --{other}, which is no flag", flag.name));
                }
            }
        }
        faults
    }
}
