//! The flag table.

use tare_cli::flags::{Command, Flag};

use crate::output::Format;
use crate::spend::summary::By;

/// The flags of `verdict`.
pub static COMMAND: Command = Command {
    name: "verdict",
    summary: "Totals what each client sends with every request, and checks it against limits. Exits 1 \
              when a limit is exceeded, and 2 when one cannot be judged.",
    usage: &["[OPTIONS] [FILE...]"],
    flags: &[REPORT, LIMITS, BUDGET, BASELINE, BILL],
};

const REPORT: &[Flag] = &[
    Flag::value(
        "format",
        "FORMAT",
        "How to write the report. Default: a table on a terminal, NDJSON in a pipe.",
    ).briefly("table, html, markdown, csv, ndjson or badge")
    .one_of(Format::NAMES),
    Flag::value(
        "unit",
        "UNIT",
        "The unit of the report and of limits given as flags. Default: the budget's or the \
         baseline's, or else the one that the client's model is billed in.",
    ).briefly("Count in claude, openai, o200k or another unit")
    .one_of(&["claude", "openai", "o200k", "cl100k", "chars4", "utf16", "bytes"]),
    Flag::value("by", "WHAT", "Add the costs up by this, to see what one plugin or server costs. From cause on, they are for past sessions.").briefly("Add the costs up, as by plugin or server")
        .one_of(By::NAMES),
    Flag::value(
        "inspect",
        "NAME",
        "Show one item instead of the report: its text, what each part costs, and why it is loaded.",
    ).briefly("Explain one item")
    .excludes(&["by"]),
    Flag::switch("with-text", "Put each item's text in the page of --format html.")
        .needs(&["format"]),
    Flag::switch("verbose", "Show the full report as the table, in place of one screen.").briefly("Show the full report"),
    Flag::value("top", "N", "Show the full report, with N entries in each list (default 10)."),
    Flag::switch(
        "builtin",
        "List the client's own items too: in records, in CSV, for rules and in a saved baseline.",
    ),
];

const LIMITS: &[Flag] = &[
    Flag::value(
        "max",
        "N",
        "Fail if what you added, with every tool counted in full, is above N. N may be a \
         percentage of the model's window.",
    )
    .briefly("Limit what you added, with every tool loaded"),
    Flag::value("max-per-request", "N", "Fail if what you added to each request is above N.")
        .briefly("Limit what you added to each request"),
    Flag::value(
        "max-whole",
        "N",
        "Fail if the whole request, with the client's own prompt and tools, is above N.",
    )
    .briefly("Limit the whole request"),
    Flag::value(
        "assert",
        "JQ",
        "Fail unless this jq expression is true of each client's totals and its .items.",
    )
    .briefly("Fail unless this jq expression is true")
    .repeats(),
    Flag::value(
        "allow",
        "NAME=N",
        "Count N for a server, a plugin:NAME or a hook:NAME if it cannot be measured. \
         NAME=N:TOOLS gives the number of its tools too.",
    )
    .repeats(),
    Flag::switch(
        "partial",
        "Accept input that has lost its begin and end records, as after grep or jq.",
    ),
];

const BUDGET: &[Flag] = &[
    Flag::value(
        "budget",
        "FILE",
        "Check the limits in this TOML file; see man context-tare-budget.",
    )
    .briefly("Check the limits in FILE; --init writes one"),
    Flag::switch("init", "Write a new budget from today's figures. The file must not exist yet.")
        .needs(&["budget"])
        .excludes(&["raise", "tighten", "update"]),
    Flag::value("headroom", "N", "What --init adds to each figure, as N or N% (default 5%).")
        .needs(&["init"]),
    Flag::value(
        "raise",
        "NAME",
        "Raise this limit of the budget to today's figure plus headroom, or record an edit that \
         was made by hand. The name all stands for every limit that is exceeded.",
    )
    .needs(&["budget", "why"])
    .excludes(&["tighten", "update"])
    .repeats(),
    Flag::value("to", "N", "Where --raise puts the limit, as N or N% of the window.")
        .needs(&["raise"]),
    Flag::value("why", "TEXT", "The reason to record for --init, --raise, --tighten or --update.")
        .needs_one_of(&["init", "raise", "tighten", "update"]),
    Flag::switch("tighten", "Lower the budget's limits to today's figures plus headroom.")
        .needs(&["budget"])
        .excludes(&["update"]),
    Flag::switch(
        "update",
        "Bring the budget up to date: move its limits by the change in the client's own load, \
         and accept new clients, hooks and plugins.",
    )
    .needs(&["budget"]),
    Flag::switch(
        "release-flags",
        "Read no input. Print the --client-version flags with which the first filter of a pipe \
         measures each client at the budget's release.",
    )
    .needs(&["budget"])
    .excludes(&["init", "raise", "tighten", "update"]),
];

const BASELINE: &[Flag] = &[
    Flag::value(
        "save",
        "FILE",
        "Save today's costs in this file, as a baseline to compare with later.",
    )
    .briefly("Save today's costs as a baseline"),
    Flag::value("baseline", "FILE", "Show what has changed since this baseline.")
        .briefly("Show what has changed since then"),
    Flag::value(
        "max-increase",
        "N",
        "Fail if a total has grown by more than N or N% since the baseline.",
    )
    .briefly("Limit the growth since the baseline"),
    Flag::value(
        "default-increase",
        "N",
        "As --max-increase, but only for the totals on which the budget has no limit.",
    ),
];

const BILL: &[Flag] = &[
    Flag::value("turns", "N", "Give the tokens and dollars of N requests.")
        .briefly("Price N requests"),
    Flag::value("price", "USD", "The price of a million input tokens, in place of the model's."),
    Flag::value(
        "cache-hit-rate",
        "H",
        "The share of input that is read from the cache; by default the one on record, or 0.75.",
    ),
    Flag::value(
        "cache-read",
        "X",
        "A read from the cache costs X times the price; by default the model's, or 0.1.",
    ),
    Flag::value(
        "cache-write",
        "X",
        "A write to the cache costs X times the price; by default 1.25, or 2 for the share that \
         the transcripts show to be kept for an hour.",
    ),
    Flag::switch("no-cache", "Bill every token at the full price.").excludes(&[
        "cache-hit-rate",
        "cache-read",
        "cache-write",
    ]),
    Flag::switch("fast", "Price every request as in fast mode, which costs twice as much."),
    Flag::switch("us-only", "Price every request as kept within the US, which costs a tenth more."),
    Flag::value(
        "saved",
        "N",
        "If what you added saves N tokens of work, show the net saving after its own cost.",
    ),
    Flag::value(
        "replaces",
        "N",
        "For --saved: tokens of built-in tools that your server replaces.",
    )
    .needs(&["saved"]),
    Flag::value("injected", "N", "For --saved: tokens added at run time, over all turns.")
        .needs(&["saved"]),
];
