//! Finds the secrets in a command line, where a flag says what the value after it is.

use std::path::{Path, is_separator};

use super::given::Given;
use super::standing::{Standing, is_among};

/// Programs whose first operand, apart from these verbs, is a package.
const LAUNCHERS: &str = "bunx deno npx pipx pnpm pnpx uv uvx yarn";
const LAUNCHER_VERBS: &str = "dlx exec run tool";
const SCRIPT_ENDINGS: &str = "cjs js mjs php py rb sh ts";
/// Flags that some programs write with one dash, and that are not `-p` with a password.
const P_FLAGS: &str = "package parallel params password passwd passphrase path pattern permissions persist persistent platform \
     plugin plugins policy port postgres prefix preload preset pretty preview private process production profile \
     profiles progress project projects prompts protocol provider public publish python";

impl Given {
    pub fn add_command(&mut self, command: &str, args: &[String]) {
        if is_among(LAUNCHERS, program_name(command)) {
            let is_operand =
                |arg: &&String| !arg.starts_with('-') && !is_among(LAUNCHER_VERBS, arg);
            self.names.extend(args.iter().find(is_operand).cloned());
        }
        // People put arguments in the command by mistake.
        self.add_shell_line(command);
        let script = flagged(args).find(|(flag, arg)| flag.is_empty() && is_script(arg));
        for (flag, arg) in flagged(args) {
            if script == Some((flag, arg)) {
                // Its name is all that tells the user which server an error is about.
                arg.split(['/', '\\']).for_each(|part| self.add_plain(Standing::Part, part));
            } else {
                self.add_argument(flag, arg);
            }
        }
    }

    /// Takes the flags' values from a text that a shell would read.
    pub(super) fn add_shell_line(&mut self, line: &str) {
        let words = line.contains(" -").then(|| shlex::split(line)).flatten().unwrap_or_default();
        for (flag, word) in flagged(&words) {
            if !flag.is_empty() || word.starts_with('-') {
                self.nested(|given| given.add_argument(flag, word));
            }
        }
    }

    fn add_argument(&mut self, flag: &str, arg: &str) {
        // `-p` also names ports, paths and packages.
        let is_other = arg.contains(['/', ':', '@']) || self.names.contains(arg);
        self.add(
            if flag == "-p" && !is_other && !arg.starts_with('-') { "password" } else { flag },
            arg,
        );

        let joined = arg.strip_prefix('-').and_then(|rest| Some((rest, rest.split_at_checked(1)?)));
        let Some((whole, (letter, value))) = joined else { return };
        let first_word = whole.split(['-', '_', '=', '.']).next().unwrap_or_default();
        match letter {
            "-" => {}
            "p" if is_among(P_FLAGS, first_word) => {}
            "p" => self.add_plain(Standing::Credential, value),
            "u" => self.add_pair(value),
            _ => self.add_plain(Standing::Part, value),
        }
    }
}

/// The part of a command that may be shown. People put arguments in it by mistake.
pub fn program_name(command: &str) -> &str {
    let is_file = Path::new(command).is_file();
    let program = if is_file { command } else { command.split_whitespace().next().unwrap_or("") };
    let program = program.split("://").next().unwrap_or(program);
    let program = program.split('=').next().unwrap_or(program);
    program.rsplit(is_separator).next().unwrap_or(program)
}

fn is_script(arg: &str) -> bool {
    let is_path =
        !arg.starts_with('-') && !arg.contains("://") && !arg.contains(['=', '@', '?', ' ']);
    is_path && arg.rsplit_once('.').is_some_and(|(_, ending)| is_among(SCRIPT_ENDINGS, ending))
}

/// Each word, after the flag whose value it may be.
fn flagged(words: &[String]) -> impl Iterator<Item = (&str, &str)> {
    let before = [""].into_iter().chain(words.iter().map(String::as_str));
    before.zip(words).map(|(before, word)| {
        let is_flag = before.starts_with('-') && !before.contains('=') && !word.starts_with("--");
        (if is_flag { before } else { "" }, word.as_str())
    })
}
