//! The filters' flag tables, merged into one.

use std::sync::LazyLock;

use anyhow::bail;
use tare_cli::Filter;
use tare_cli::exit::complain;
use tare_cli::flags::{Args, Command, Flag};
use tare_cli::wording::shell_word;
use verdict::Stream;

use crate::MODES;

/// The flags of `context-tare`.
pub static COMMAND: LazyLock<Command> = LazyLock::new(|| Command {
    name: "context-tare",
    summary: "See, cut and limit what your coding client sends with every request.",
    usage: &["[OPTIONS] [-- COMMAND [ARG...]]"],
    flags: &*GROUPS,
});

static GROUPS: LazyLock<[&[Flag]; 1]> = LazyLock::new(|| [&**MERGED]);
static MERGED: LazyLock<Vec<Flag>> = LazyLock::new(merged);

/// Takes the place of `request-split`'s operand.
const REQUEST: Flag = Flag::value(
    "request",
    "FILE",
    "Measure the request in this saved body, HAR file or transcript.",
);

/// Each filter, and the heading of its flags in the help.
pub static FILTERS: [(&Filter, &str); 7] = [
    (&mcp_capture::FILTER, "Clients and their servers (mcp-capture)"),
    (&agent_listing::FILTER, "Agents, skills and instruction files (agent-listing)"),
    (&request_split::FILTER, "A request that was really sent (request-split)"),
    (&tok_count::FILTER, "Counting (tok-count)"),
    (&deferral_resolve::FILTER, "What is loaded and what is deferred (deferral-resolve)"),
    (&verdict::FILTER, "The report and the limits (verdict)"),
    (&session_split::FILTER, "Past sessions (session-split)"),
];

/// The main flags of each job, with what `-h` says of them. `--help` lists these first.
const JOBS: [(&str, &[(&str, &str)]); 5] = [
    (
        "See what is sent",
        &[
            ("trust", "Start the servers that this project names"),
            ("client", "Measure this client, or all"),
            ("agent", "Measure what this subagent is sent"),
            ("last", "Measure your newest real request"),
            ("verbose", "Show the full report"),
            ("inspect", "Explain one item"),
            ("format", "table, html, markdown, csv, ndjson or badge"),
        ],
    ),
    (
        "See what it has cost",
        &[
            ("spent", "Show where your tokens and dollars went"),
            ("changes", "Show what changed from session to session"),
            ("days", "Read only the last N days"),
        ],
    ),
    (
        "Cut it",
        &[
            ("usage", "Read past sessions, to find what you never use"),
            ("plan", "Write the cuts to FILE, and measure the saving"),
            ("apply", "Merge a plan into the client's settings"),
            ("undo", "Take an applied plan out again"),
        ],
    ),
    (
        "Keep it down on pull requests",
        &[
            ("against", "Compare with a git revision, such as main..."),
            ("max-increase", "Fail if it has grown by more than N tokens"),
            ("budget", "Check the limits in FILE; --init writes one"),
        ],
    ),
    (
        "Measure your own server (its command goes after --) or plugin",
        &[
            ("url", "Measure the server at this address"),
            ("plugin-dir", "Count the plugin in this folder"),
            ("max", "Fail above N tokens, with every tool loaded"),
        ],
    ),
];

/// These turn a filter to other input than the stream, so they make no sense here.
const FOR_ONE_FILTER: [&str; 5] = ["raw", "select", "total", "no-input", "release-flags"];

/// These change the figures. So do `--trust` and `--agent`, which `verdict` knows from the stream.
/// `--run-hooks` is left out because `--plan` refuses it.
const SHAPING: &str = "client client-version model headless project project-only home managed-dir \
                       set plugin-dir server skip scope stand-in keep unit vocab";

/// The given flags that another command needs to measure the same, as they are typed in a shell.
pub fn to_repeat(args: &Args, stream: &Stream) -> Vec<String> {
    let clients = || stream.accounts.values().filter_map(|account| account.client.as_ref());
    let mut all = Vec::new();
    for name in SHAPING.split(' ').filter(|name| args.has(name)) {
        if COMMAND.own_flags().any(|flag| flag.name() == name && !flag.takes_value()) {
            all.push(format!("--{name}"));
            continue;
        }
        for value in args.paths(name) {
            let mut value = value.to_string_lossy().into_owned();
            // A variable may hold a secret, so its value is shown only if the stream has it too.
            if let Some((key, text)) = value.split_once('=').filter(|_| name == "set")
                && !clients().any(|it| it.set.get(key).is_some_and(|shown| shown == text))
            {
                value = format!("{key}=VALUE");
            }
            all.push(format!("--{name} {}", shell_word(&value)));
        }
    }
    all
}

/// The flag that asks for a request that was really sent, if one is given.
pub fn real_request(args: &Args) -> Option<&'static str> {
    ["request", "last", "probe"].into_iter().find(|flag| args.has(flag))
}

/// Refuses the flags of one filter that another's would cause to be ignored.
pub fn check(args: &Args) -> anyhow::Result<()> {
    // These compare predictions or leave parts of one out, and a real request is what it is.
    let for_predictions = ["plan", "against", "server", "scope", "ask", "answer"];
    match (real_request(args), for_predictions.into_iter().find(|flag| args.has(flag))) {
        (Some(one), Some(other)) => bail!("--{one} and --{other} cannot go together; give one"),
        (None, _) if args.has("nth") => bail!("--nth needs --request"),
        _ => warn_of_misplaced_limit(args),
    }
    Ok(())
}

/// A limit after `--` goes to the server, and the run would pass without it.
fn warn_of_misplaced_limit(args: &Args) {
    const LIMITS: [&str; 5] = ["--max", "--max-per-request", "--max-whole", "--assert", "--budget"];
    let words = args.trailing.iter().flatten().filter_map(|word| word.to_str());
    let mut names = words.filter_map(|word| word.split('=').next());
    if let Some(flag) = names.find(|name| LIMITS.contains(name)) {
        let message = format!("{flag} goes to the command after --; if it is for us, put it first");
        complain(&message);
    }
}

fn merged() -> Vec<Flag> {
    let own = MODES.iter().flat_map(|mode| mode.flags).chain([&REQUEST]);
    let mut merged: Vec<Flag> = own.map(|flag| flag.under("Only in context-tare")).collect();
    for (Filter { command, .. }, heading) in FILTERS {
        for flag in command.own_flags() {
            // The user names the report's unit, and `Measurement` works out what to count.
            let is_derived = command.name != verdict::COMMAND.name && flag.name() == "unit";
            let is_new = merged.iter().all(|earlier| earlier.name() != flag.name());
            if is_new && !is_derived && !FOR_ONE_FILTER.contains(&flag.name()) {
                merged.push(flag.under(heading).for_the_front());
            }
        }
    }
    let mut main = Vec::new();
    for (job, flags) in JOBS {
        for (name, words) in flags {
            let found = merged.extract_if(.., |flag| flag.name() == *name);
            main.extend(found.map(|flag| flag.under(job).briefly(words)));
        }
    }
    [main, merged].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_table_has_a_fault() {
        for command in FILTERS.iter().map(|(filter, _)| filter.command).chain([&*COMMAND]) {
            assert_eq!(command.faults(), [""; 0], "{}", command.name);
        }
    }

    #[test]
    fn a_flag_that_several_filters_have_takes_a_value_in_all_or_in_none() {
        for flag in FILTERS.iter().flat_map(|(filter, _)| filter.command.own_flags()) {
            match COMMAND.own_flags().find(|merged| merged.name() == flag.name()) {
                Some(merged) => assert_eq!(merged.takes_value(), flag.takes_value(), "{flag:?}"),
                None => assert!(FOR_ONE_FILTER.contains(&flag.name()), "{flag:?}"),
            }
        }
    }
}
