//! The five filters together: framing, flags, closed pipes, and the command that runs them all.

use serde_json::{Value, json};
use tare_tests::{Scratch, utf16};

const FILTERS: [&str; 5] =
    ["mcp-capture", "agent-listing", "tok-count", "deferral-resolve", "verdict"];
const STAGES: [&str; 4] =
    ["mcp-capture --trust", "agent-listing -", "tok-count", "deferral-resolve"];

fn total(scratch: &Scratch, pipeline: &str) -> Value {
    scratch.shell(&format!("{pipeline} | verdict --unit utf16")).exits(0).one("total")
}

#[test]
fn the_samples_listing_adds_up_to_what_its_files_say() {
    let scratch = Scratch::with_sample();
    let reviewer = "- reviewer: Reviews a change for bugs, missing tests and unclear names. Use it before every \
                    pull request. (Tools: Read, Grep, Glob)";
    let migrator = "- migrator: Writes database migrations and checks that each can be rolled back. Use it when a \
                    table, a column or an index has to change. (Tools: All tools)";
    let release = "- release: Cuts a release, from the version bump to the tag. - When asked to release, ship or tag.";
    let files = ["project/CLAUDE.md", "project/docs/conventions.md"]
        .map(|name| scratch.read(name).trim().len());
    let expected = reviewer.len() + migrator.len() + release.len() + files[0] + files[1];
    let total = total(&scratch, "agent-listing | tok-count | deferral-resolve");
    assert_eq!([&total["per_request"], &total["fully_loaded"]], [expected; 2]);
}

#[test]
fn killing_any_stage_makes_verdict_exit_2() {
    let scratch = Scratch::with_sample();
    for victim in 0..STAGES.len() {
        // Before it writes anything, after its first records, and in the middle of one.
        for cut in ["true", "head -n 6", "head -c 900"] {
            let mut stages = STAGES.map(str::to_owned);
            stages[victim] += &format!(" | {cut}");
            scratch.shell(&format!("set +o pipefail; {} | verdict", stages.join(" | "))).exits(2);
        }
    }
}

#[test]
fn a_source_that_is_killed_while_it_waits_fails_the_gate() {
    let script = "mkfifo ../pipe; mcp-capture -- sh -c 'cat >/dev/null' >../pipe & source=$!
        { read -r begin; echo \"$begin\"; kill -KILL $source; cat; } <../pipe |
        tok-count | deferral-resolve | verdict --max 1000000";
    let scratch = Scratch::new();
    scratch.shell(script).exits(2).complains("mcp-capture did not finish");
}

#[test]
fn a_stream_cut_down_by_jq_passes_no_gate_even_through_later_filters() {
    let scratch = Scratch::with_sample();
    let cut =
        "mcp-capture --trust | grep '\"kind\":\"tool\"' | tok-count | deferral-resolve | verdict";
    scratch.shell(cut).exits(0);
    scratch.shell(&format!("{cut} --max 1000000")).exits(2).complains("--partial");
    scratch.shell(&format!("{cut} --max 1000000 --partial")).exits(0);
}

#[test]
fn a_skipped_server_is_no_saving_for_growth_to_hide_behind() {
    let scratch = Scratch::with_sample();
    scratch.shell("context-tare --trust --unit utf16 --save base").exits(0);
    let gate =
        "context-tare --trust --unit utf16 --baseline base --max-increase 0 --skip warehouse";
    scratch.shell(gate).exits(0);
    scratch.shell(&format!("echo Mind. >>CLAUDE.md; {gate}")).exits(1);
    let narrowed = scratch.shell(&format!("{gate} --scope user")).exits(0);
    let changes = narrowed.all("change");
    assert!(!changes.is_empty() && changes.iter().all(|change| change["change"] == "unmeasured"));
}

#[test]
fn counting_and_resolving_work_in_either_order() {
    let scratch = Scratch::with_sample();
    let usual = total(&scratch, &STAGES.join(" | "));
    assert!(usual["per_request"].as_u64() < usual["fully_loaded"].as_u64());
    for rest in ["deferral-resolve | tok-count", "tok-count --drop-text | deferral-resolve"] {
        assert_eq!(
            total(&scratch, &format!("mcp-capture --trust | agent-listing - | {rest}")),
            usual
        );
    }
}

#[test]
fn unknown_records_and_fields_pass_through_every_filter() {
    let scratch = Scratch::new();
    let stream = [
        r#"{"kind":"begin","by":"other","format":1}"#,
        r#"{"kind":"novel","n":1.50}"#,
        r#"{"kind":"agent","client":"unknown","name":"a","text":{"upfront":"x"},"novel":[1e2]}"#,
        r#"{"kind":"end","by":"other"}"#,
    ];
    scratch.write("in", stream.join("\n"));
    let out = scratch
        .shell("mcp-capture - <../in | agent-listing - | tok-count | deferral-resolve")
        .exits(0)
        .stdout;
    assert!(out.contains(stream[1]) && out.contains(r#""novel":[1e2]"#), "{out}");
}

#[test]
fn a_stream_reads_the_same_however_it_was_saved() {
    let scratch = Scratch::with_sample();
    let stream = scratch.shell(&STAGES.join(" | ")).exits(0);
    let report = |bytes: &[u8]| scratch.run("verdict", &[], bytes).exits(0).stdout;
    let pretty: String =
        stream.records().iter().map(|record| format!("// a record\n{record:#},\n\n")).collect();
    let windows = stream.stdout.replace('\n', "\r\n");
    for saved in [pretty.into_bytes(), utf16(&windows), format!("\u{feff}{windows}").into_bytes()] {
        assert_eq!(report(&saved), report(stream.stdout.as_bytes()));
    }
}

#[test]
fn a_bad_line_is_named_by_every_reader() {
    let scratch = Scratch::new();
    scratch.write("project/saved", "{\"kind\":\"other\"}\n{\"kind\": hush}\n");
    for (command, place) in [
        ("mcp-capture - <saved", "<stdin>:2"),
        ("agent-listing - <saved", "<stdin>:2"),
        ("tok-count saved", "saved:2"),
        ("deferral-resolve saved", "saved:2"),
        ("verdict saved", "saved:2"),
    ] {
        assert!(!scratch.shell(command).exits(2).complains(place).stderr.contains("hush"));
    }
}

#[test]
fn no_filter_passes_on_a_launch_record() {
    let launch = json!({"kind": "launch", "name": "x", "command": "sh", "args": ["hush"]});
    for (filter, args) in FILTERS[1..].iter().zip([&["-"][..], &[], &[], &[]]) {
        let outcome = Scratch::new().run(filter, args, launch.to_string()).exits(2);
        assert!(!outcome.complains("mcp-capture -").stdout.contains("hush"), "{filter}");
    }
}

#[test]
fn every_filter_has_help_a_version_and_suggestions() {
    let scratch = Scratch::new();
    for filter in FILTERS {
        assert!(scratch.run(filter, &["-h"], "").exits(0).stdout.contains("Usage:"));
        assert!(scratch.run(filter, &["--version"], "").exits(0).stdout.starts_with(filter));
        scratch.run(filter, &["--versoin"], "").exits(2).complains("did you mean --version?");
    }
}

#[test]
fn a_closed_pipe_is_a_quiet_end() {
    let scratch = Scratch::with_sample();
    scratch.shell("mcp-capture --trust | tok-count | deferral-resolve >../saved").exits(0);
    for (filter, args) in FILTERS.into_iter().zip([
        &["--trust"][..],
        &[],
        &["../saved"],
        &["../saved"],
        &["../saved"],
    ]) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = scratch.command(filter).args(args).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]), "{filter}");
    }
}

#[test]
fn context_tare_gives_each_flag_to_its_filter() {
    let scratch = Scratch::with_sample();
    let by_hand = "mcp-capture --trust --skip warehouse --model haiku | agent-listing - --scope user | \
                   tok-count --unit bytes --unit claude | deferral-resolve --strict | verdict --unit bytes";
    let flags = [
        "--trust",
        "--skip",
        "warehouse",
        "--model=haiku",
        "--scope=user",
        "--strict",
        "--unit",
        "bytes",
    ];
    assert_eq!(
        scratch.run("context-tare", &flags, "").exits(0).one("total"),
        scratch.shell(by_hand).exits(0).one("total")
    );
}

#[test]
fn context_tare_fails_if_any_stage_does() {
    let scratch = Scratch::with_sample();
    scratch.run("context-tare", &["--trust", "--max", "1"], "").exits(1);
    scratch.run("context-tare", &["--clinet"], "").exits(2).complains("did you mean --client?");
    for flags in [
        &["--client", "nope"][..],
        &["--scope", "nope"],
        &["--vocab", "nope"],
        &["--answer", "nope"],
        &["--maxx=1"],
        &["--max"],
    ] {
        let outcome = scratch.run("context-tare", flags, "").exits(2);
        assert_eq!(outcome.stdout, "", "{flags:?}");
    }
    scratch.write("project/.mcp.json", json!({"mcpServers": {"dead": {"command": "false"}}}));
    scratch.run("context-tare", &["--trust", "--max", "1000000"], "").exits(2);
}
