//! `verdict` on streams that are written by hand, so that every figure can be checked by eye.

mod advice;
mod baselines;
mod bill;
mod budget_edits;
mod budgets;
mod comments;
mod first_screen;
mod formats;
mod gate;
mod properties;
mod removals;
mod revisions;
mod rules;
mod saved_files;
mod spent;
mod thresholds;
mod unmeasured;
mod views;
mod whole;

use serde_json::{Value, json};
use tare_tests::{Outcome, Scratch};

const CLIENT: &str = "claude-code";

/// `base`, with the fields of `more` put in.
fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

fn counts(size: u64) -> Value {
    json!({"claude": size, "o200k": size / 2, "utf16": size * 3})
}

/// An agent, a skill or the like that is always loaded.
fn item(kind: &str, name: &str, size: u64) -> Value {
    json!({
        "kind": kind, "client": CLIENT, "name": name, "load": "upfront",
        "tokens": {"upfront": counts(size)}, "methods": {"claude": "ctok-1.3.0/claude-4.7"},
    })
}

/// A tool called `SERVER/NAME`, whose name alone costs 4.
fn tool(label: &str, size: u64, load: &str) -> Value {
    let (server, name) = label.split_once('/').unwrap();
    let tokens = json!({"upfront": counts(size), "deferred": counts(4)});
    let sent_name = format!("mcp__{server}__{name}");
    let more = json!({"server": server, "sent_name": sent_name, "load": load, "tokens": tokens});
    with(item("tool", name, size), more)
}

/// The same item with its count as an estimate.
fn estimated(item: Value, low: u64, high: u64) -> Value {
    let ranges = json!({"upfront": {"claude": {"low": low, "high": high}}});
    with(item, json!({"ranges": ranges, "methods": {"claude": "estimate-1/claude-4.7"}}))
}

/// The same item with a text of which only the length is known: 1.5 tokens a character at most.
fn with_unseen(item: Value, chars: u64) -> Value {
    let seen = item["tokens"]["upfront"]["claude"].as_u64().unwrap();
    let range = json!({"low": seen, "high": seen + (3 * chars).div_ceil(2)});
    with(item, json!({"unseen_chars": chars, "ranges": {"upfront": {"claude": range}}}))
}

/// A hook that was not run, which may add 15,000 tokens.
fn hook(name: &str, fingerprint: &str) -> Value {
    let more = json!({"of": "hook", "fingerprint": fingerprint});
    with_unseen(with(item("injected", name, 0), more), 10_000)
}

fn remote_plugin(name: &str, fingerprint: &str) -> Value {
    json!({
        "kind": "warning", "client": CLIENT, "message": format!("plugin {name} is not installed"),
        "floor": true, "subject": format!("plugin:{name}@m"), "fingerprint": fingerprint,
        "settle": "give --plugin-dir",
    })
}

/// A part of the client's own load.
fn own(of: &str, name: &str, size: u64) -> Value {
    with(item("builtin", name, size), json!({"of": of}))
}

fn server(name: &str, status: &str) -> Value {
    json!({"kind": "server", "client": CLIENT, "name": name, "status": status})
}

fn posture(mode: &str) -> Value {
    json!({
        "kind": "posture", "client": CLIENT, "mode": mode, "model": "claude-opus-5",
        "context_window": 200_000,
    })
}

fn broken_file() -> Value {
    json!({"kind": "warning", "client": CLIENT, "message": "a.json is broken", "floor": true})
}

/// 54 a request and 950 fully loaded in tools, and an agent of 50.
fn usual() -> Vec<Value> {
    vec![
        posture("defers-all"),
        server("s", "measured"),
        tool("s/a", 50, "upfront"),
        tool("s/b", 900, "deferred"),
        item("agent", "helper", 50),
    ]
}

fn usual_and(more: impl IntoIterator<Item = Value>) -> Vec<Value> {
    usual().into_iter().chain(more).collect()
}

/// The usual records, with 2,604 a request of the client's own.
fn whole_and(more: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let tokens = json!({"upfront": counts(900), "deferred": counts(4)});
    let deferred = with(own("tool", "WebFetch", 0), json!({"load": "deferred", "tokens": tokens}));
    let all = [own("prompt", "main", 2000), own("tool", "Bash", 600), deferred];
    usual_and(all.into_iter().chain(more))
}

fn unframed(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn framed(records: &[Value]) -> String {
    let begin = json!({"kind": "begin", "by": "test", "format": 1});
    format!("{begin}\n{}{}\n", unframed(records), json!({"kind": "end", "by": "test"}))
}

/// Runs `verdict` in a scratch folder that is kept. `flags` are split at spaces.
fn judge_in(scratch: &Scratch, records: &[Value], flags: &str) -> Outcome {
    scratch.run("verdict", &flags.split_whitespace().collect::<Vec<_>>(), framed(records))
}

fn judge(records: &[Value], flags: &str) -> Outcome {
    judge_in(&Scratch::new(), records, flags)
}

fn under_budget(records: &[Value], budget: &str) -> Outcome {
    judge_in(Scratch::new().write("project/b.toml", budget), records, "--budget b.toml")
}

fn totals(outcome: &Outcome) -> [u64; 2] {
    let total = outcome.one("total");
    ["per_request", "fully_loaded"].map(|field| total[field].as_u64().unwrap())
}
