//! Replays what each recorded client was seen to send through the filters.

use std::process::Command;

use tare_tests::{cases, needed};

use super::*;

/// Each kind of item, and the key under which a recording holds its texts.
const KINDS: [(&str, &str); 5] = [
    ("tool", "tools"),
    ("instructions", "instructions"),
    ("agent", "agents"),
    ("skill", "skills"),
    ("memory", "memory"),
];

/// The key of the text that each request has of an item, if it has any.
fn part(item: &Value, is_deferring: bool) -> Option<&str> {
    match item["load"].as_str()? {
        "threshold" if is_deferring => Some("deferred"),
        "threshold" => Some("upfront"),
        load => Some(load).filter(|load| *load != "excluded"),
    }
}

/// All that the model is shown, the client's own load too, in UTF-16 units.
fn whole_size(stream: &Outcome, is_deferring: bool) -> u64 {
    let size = |item: &Value| {
        let part = part(item, is_deferring)?;
        // A text has had the scratch folder's path taken out since it was counted.
        let of_text = item["text"][part].as_str().map(|text| text.encode_utf16().count() as u64);
        of_text.or(item["tokens"][part]["utf16"].as_u64())
    };
    stream.records().iter().filter_map(size).sum()
}

/// How a case differs from its recording, if it does.
fn difference(client: &str, case: &Value, version: &str, observed: &Value) -> Option<String> {
    let scratch = Scratch::for_case(case);
    let model = case["model"].as_str().map_or(String::new(), |model| format!("--model {model}"));
    // OpenCode trusts every folder, and Qwen Code was told to start every server. The others have
    // a record of their own, which we must find.
    let is_trusting = client == "opencode" || client == "qwen" && case["name"] != "trust/refused";
    let trust = if is_trusting { "--trust" } else { "" };
    let mode = if case["interactive"] == true { "" } else { "--headless" };
    let folder = case["cwd"].as_str().unwrap_or("project");
    let flags = format!(
        "--client {client} --client-version {version} --project {{ROOT}}/{folder} {model} {trust} \
         {mode}"
    );
    let mut stream = resolved(&scratch, &flags);
    stream.stdout = scratch.as_recorded(&stream.stdout);

    // These cases hold a rewriting that is not modelled, and must be owned up to.
    if let Some(words) = case["warned"].as_str() {
        let owned_up = column(&stream, "warning", "message").iter().any(|it| it.contains(words));
        return (!owned_up).then(|| format!("no warning of {words:?}"));
    }
    if observed["refused"] == true {
        let statuses = column(&stream, "server", "status");
        let is_floor = has_floor_warning(&stream) || statuses.iter().any(|it| it == "failed");
        let is_idle = !statuses.is_empty() && statuses.iter().all(|it| it == "disabled");
        return (!is_floor && !is_idle).then(|| "the client refuses to start".to_owned());
    }
    let is_deferring = stream.one("posture")["mode"] == "threshold" && {
        let report = scratch.run("verdict", &["--unit", "utf16"], &stream.stdout);
        report.one("total")["crosses"] == true
    };
    assert_eq!(observed.as_object().unwrap().len(), KINDS.len(), "{}", case["name"]);
    let in_items = KINDS.iter().find_map(|(kind, key)| {
        let wanted = observed[key].as_array().unwrap_or_else(|| panic!("`{key}` is not recorded"));
        let text =
            |item: &Value| Some(item["text"][part(item, is_deferring)?].as_str()?.to_owned());
        let mut ours =
            Vec::from_iter(stream.all(kind).iter().filter_map(text).filter(|it| !it.is_empty()));
        if (client, *kind) == ("codex", "memory") && !ours.is_empty() {
            ours = vec![ours.join("\n\n")];
        }
        // The recordings lack the description that Gemini CLI adds, for which ours stands in.
        for text in &mut ours {
            if let Some((from, to)) = text.find("(These words stand in").zip(text.find("correct.)"))
            {
                text.replace_range(from..to + "correct.)".len(), "");
            }
        }
        let as_text =
            |entry: &Value| entry.as_str().map_or_else(|| entry.to_string(), str::to_owned);
        let mut theirs = Vec::from_iter(wanted.iter().map(as_text));
        ours.sort();
        theirs.sort();
        let only = |some: &[String], other: &[String]| {
            Vec::from_iter(some.iter().filter(|it| !other.contains(it)).cloned())
        };
        (ours != theirs).then(|| {
            format!("{kind}: missing {:?}, extra {:?}", only(&theirs, &ours), only(&ours, &theirs))
        })
    });
    in_items.or_else(|| {
        let (real, ours) = (case["size"][version].as_u64()?, whole_size(&stream, is_deferring));
        (ours.abs_diff(real) * 100 > ours.max(real))
            .then(|| format!("the whole is {ours}, and not {real}"))
    })
}

fn replay(client: &str) {
    let all = cases(&checkout().join(format!("tests/observed/{client}.ndjson")));
    assert!(all.len() >= 15 && all.iter().any(|case| case["size"].is_object()));
    let mut found = Vec::new();
    for case in &all {
        for (version, observed) in case["observed"].as_object().expect("the case is recorded") {
            let difference = difference(client, case, version, observed);
            found.extend(difference.map(|it| format!("{} on {version}: {it:.1500}", case["name"])));
        }
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn codex_cli_is_predicted_in_every_recorded_case() {
    replay("codex");
}

#[test]
fn gemini_cli_is_predicted_in_every_recorded_case() {
    replay("gemini");
}

#[test]
fn opencode_is_predicted_in_every_recorded_case() {
    replay("opencode");
}

#[test]
fn copilot_cli_is_predicted_in_every_recorded_case() {
    replay("copilot");
}

#[test]
fn cline_is_predicted_in_every_recorded_case() {
    replay("cline");
}

#[test]
fn pi_is_predicted_in_every_recorded_case() {
    replay("pi");
}

#[test]
fn qwen_code_is_predicted_in_every_recorded_case() {
    replay("qwen");
}

/// Runs the real client on the cases with these names, and compares with what was recorded.
fn record_again(client: &str, modules: &str, names: &[&str]) {
    let mut recorder = Command::new(checkout().join("scripts/record-clients"));
    let sample = format!("^({})$", names.join("|"));
    recorder.args([client, &needed(modules), "--check", "--only", &sample]);
    let outcome = Outcome::from(recorder.output().unwrap()).exits(0);
    let unchanged = format!("{0} of {0} cases are unchanged", names.len());
    assert!(outcome.stdout.contains(&unchanged), "{client}: {}", outcome.stdout);
}

#[test]
#[ignore = "needs the pinned clients in TARE_CLIENT_MODULES and TARE_MORE_CLIENT_MODULES"]
fn the_pinned_clients_still_send_what_was_recorded() {
    for client in ["codex", "gemini", "opencode"] {
        let sample = ["whole/mixed", "tools/schemas", "memory/chain", "files/utf-16"];
        record_again(client, "TARE_CLIENT_MODULES", &sample);
    }
    for (client, sample) in [
        ("copilot", &["deferral/below", "deferral/at", "tools/keywords", "memory/rules"][..]),
        ("cline", &["tools/names", "memory/places", "skills/places"]),
        ("pi", &["deferral/mixed", "memory/chain"]),
        ("qwen", &["deferral/default", "skills/places"]),
    ] {
        record_again(client, "TARE_MORE_CLIENT_MODULES", sample);
    }
}
