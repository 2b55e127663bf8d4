//! `--spent` and `--changes`: reports on past sessions. They start no server and store nothing.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use anyhow::bail;
use session_split::Found;
use tare_cli::exit::complain;
use tare_cli::flags::{Args, Flag};
use tare_cli::{Env, Exit};
use tare_clients::{CLIENTS, ClientFlags, Options};
use tare_setup::{Day, Period, transcript};
use tare_stream::Stdin;
use tare_tokens::{CountFlags, Counter};
use verdict::{Changes, Spending, SpentReport, Stream};

use crate::Measurement;

pub const SPENT: &[Flag] = &[
    Flag::switch(
        "spent",
        "Put the bill of your past sessions, in all projects, down to its causes. See man \
         context-tare-spend.",
    ),
    // These take the place of `agent-listing`'s, which go only with `--usage`.
    Flag::value("days", "N", "Count only the N days up to the newest request.")
        .needs_one_of(READERS)
        .excludes(&["since"]),
    Flag::value("since", "DATE", "Count only from this day on, written as 2026-11-30.")
        .needs_one_of(READERS),
];
const READERS: &[&str] = &["usage", "spent", "changes"];
pub const CHANGES: &[Flag] = &[Flag::switch(
    "changes",
    "List each change in the fixed load from one session to the next, with its cause. With \
     --format hook, print one line for a SessionStart hook if this project's load has just grown.",
)];

/// How many of the project's newest sessions the hook looks through for two that are alike.
const MOST_FOR_HOOK: usize = 20;

pub fn spent(args: &Args, env: &Env, _: Stdin, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let flags = flags_for("spent", args)?;
    let mut report = SpentReport::new(&args.for_command(&verdict::COMMAND), env, out)?;
    report.check_flags()?;
    read(&flags, &ClientFlags::read(args)?, env, &mut |found| match found {
        Found::Turn(turn) => report.turn(&turn),
        Found::Spend(spend) => report.spend(&spend),
        Found::Warning(warning) => report.warn(&warning),
        Found::Progress { .. } => {}
    })?;
    report.finish()
}

/// What the fixed load came to in the period whose use is measured, if any is.
pub fn on_record(now: &Measurement, stream: &Stream, args: &Args) -> anyhow::Result<Spending> {
    let (mut spending, mut client) = (Spending::default(), now.client.clone());
    let used = stream.accounts.values().filter(|account| account.requests().is_some());
    client.clients = used.filter_map(|account| tare_clients::by_id(&account.id)).collect();
    client.clients.retain(|it| it.transcripts.is_some());
    if let Some(period) = now.listing.usage.period.filter(|_| !client.clients.is_empty()) {
        let flags = session_split::Flags { period, vocab: args.path("vocab"), paths: Vec::new() };
        read(&flags, &client, &now.env, &mut |found| match found {
            Found::Turn(turn) => spending.turn(&turn),
            Found::Spend(spend) => spending.spend(&spend),
            // `agent-listing` says the same of a transcript that cannot be read.
            Found::Warning(_) | Found::Progress { .. } => {}
        })?;
    }
    Ok(spending)
}

pub fn changes(args: &Args, env: &Env, _: Stdin, out: &mut dyn Write) -> anyhow::Result<Exit> {
    if args.text("format")?.as_deref() == Some("hook") {
        // Whatever goes wrong, the client is to start as if there were no hook.
        hook(args, env, out).unwrap_or_else(|error| complain(&format!("{error:#}")));
        return Ok(Exit::Fine);
    }
    let period = flags_for("changes", args)?.period;
    let changes = starts(args, env, false)?;
    let day = |date: Option<&str>| date.and_then(Day::of_time);
    let first = period.start(day(changes.newest_date()).unwrap_or(Day(1)));
    let is_wanted = |date: Option<&str>| matches!(period, Period::All) || day(date) >= first;
    changes.write(&args.for_command(&verdict::COMMAND), env, &is_wanted, out)?;
    Ok(Exit::Fine)
}

fn hook(args: &Args, env: &Env, out: &mut dyn Write) -> anyhow::Result<()> {
    if let Some(line) = starts(args, env, true)?.alarm(args)? {
        writeln!(out, "{}", serde_json::json!({"systemMessage": line}))?;
    }
    Ok(out.flush()?)
}

/// How sessions started. For the hook those are only the newest of one client, in this project.
fn starts(args: &Args, env: &Env, is_hook: bool) -> anyhow::Result<Changes> {
    let options = Options::new(&ClientFlags::read(args)?, env)?;
    let counting = CountFlags { vocab: args.path("vocab"), ..CountFlags::default() };
    let (mut counter, mut changes) = (Counter::from_flags(&counting, env)?, Changes::default());
    let named = ClientFlags::read(args)?.clients;
    let all = if named.is_empty() { CLIENTS } else { &named };
    let clients = Vec::from_iter(all.iter().filter(|it| it.transcripts.is_some()));
    if clients.is_empty() {
        bail!("the transcripts of {} cannot be read", all[0].title);
    }
    for &client in clients.into_iter().take(if is_hook { 1 } else { usize::MAX }) {
        let setup = options.open(client)?;
        let paths: Box<dyn Iterator<Item = _>> = match is_hook || args.has("project") {
            true => Box::new(transcript::of_project(setup.context())),
            false => Box::new(transcript::of_all_projects(setup.context()).into_iter()),
        };
        for path in paths.take(if is_hook { MOST_FOR_HOOK } else { usize::MAX }) {
            if let Some((turn, things)) = session_split::start(client, &path, &mut counter) {
                changes.add(turn, &things);
            }
            if is_hook && changes.can_compare_newest() {
                break;
            }
        }
    }
    Ok(changes)
}

/// Refuses a flag that is about today's set-up, which would have no effect.
fn flags_for(mode: &str, args: &Args) -> anyhow::Result<session_split::Flags> {
    let own = [mode, "client", "days", "since", "vocab", "home", "managed-dir", "project"];
    let is_ours = |name: &str| {
        own.contains(&name) || verdict::COMMAND.own_flags().any(|it| it.name() == name)
    };
    let mut names = crate::COMMAND.own_flags().map(|flag| flag.name());
    match names.find(|name| args.has(name) && !is_ours(name)) {
        Some(other) => {
            bail!(
                "--{mode} and --{other} cannot go together: leave --{other} out, since it has \
                 no bearing on past sessions"
            )
        }
        None if args.trailing.is_some() => {
            bail!("--{mode} starts no server, so it takes no command after --")
        }
        None => session_split::Flags::read(&args.for_command(&session_split::COMMAND)),
    }
}

/// Splits the sessions, and shows on a terminal how far a long run has got.
fn read(
    flags: &session_split::Flags,
    client: &ClientFlags,
    env: &Env,
    take: &mut dyn FnMut(Found),
) -> anyhow::Result<()> {
    let is_watched =
        io::stderr().is_terminal() && env.get("TERM").is_none_or(|term| term != "dumb");
    let (mut due, mut is_shown) = (Instant::now() + Duration::from_millis(500), false);
    let result = session_split::split(flags, client, env, &mut |found| {
        if let Found::Progress { done, all } = found
            && is_watched
            && Instant::now() >= due
        {
            (due, is_shown) = (Instant::now() + Duration::from_millis(100), true);
            _ = write!(io::stderr(), "Reading transcripts: {} of {} MB\r", done >> 20, all >> 20);
        }
        take(found);
        Ok(())
    });
    if is_shown {
        _ = write!(io::stderr(), "\x1b[K");
    }
    result
}
