//! Writing and changing a budget, and the guard on changes made by hand.

use super::*;

const FILE: &str = "project/b.toml";

fn initialised() -> Scratch {
    let scratch = Scratch::new();
    judge_in(&scratch, &usual(), "--budget b.toml --init").exits(0);
    scratch
}

fn edit(scratch: &Scratch, from: &str, to: &str) {
    let text = scratch.read(FILE);
    assert!(text.contains(from), "no {from:?} in {text}");
    scratch.write(FILE, text.replace(from, to));
}

fn run(scratch: &Scratch, records: &[Value], flags: &str) -> Outcome {
    judge_in(scratch, records, &format!("--budget b.toml {flags}"))
}

#[test]
fn init_writes_todays_numbers_with_headroom_and_never_overwrites() {
    let scratch = initialised();
    let text = scratch.read(FILE);
    for line in [
        "format = 1",
        "unit = \"claude\"",
        "method = \"ctok-1.3.0/claude-4.7\"",
        "model = \"claude-opus-5\"",
        "max = 109",
        "max = 1050",
        "max = 945",
        "max = 2",
    ] {
        assert!(text.lines().any(|it| it == line), "no {line} in {text}");
    }
    assert_eq!(run(&scratch, &usual(), "").exits(0).stderr, "");
    run(&scratch, &usual()[..3], "--init").exits(2).complains("never overwrites");
    assert_eq!(scratch.read(FILE), text);
}

#[test]
fn no_budget_is_written_or_fitted_from_a_floor() {
    let floor = usual_and([server("dead", "failed")]);
    let scratch = Scratch::new();
    run(&scratch, &floor, "--init").exits(2).complains("--allow dead=N");
    scratch.run("verdict", &["--budget", "b.toml", "--init"], unframed(&usual())).exits(2);
    assert!(!scratch.path(FILE).exists());
    run(&scratch, &floor, "--init --allow dead=1000").exits(0);
    assert!(scratch.read(FILE).contains("max = 2100"));
    run(&scratch, &floor, "").exits(0);

    let scratch = initialised();
    let text = scratch.read(FILE);
    run(&scratch, &[tool("s/a", 5, "upfront"), server("dead", "failed")], "--tighten").exits(2);
    run(&scratch, &floor, "--raise fully_loaded --why more").exits(2);
    assert_eq!(scratch.read(FILE), text);
}

#[test]
fn a_budget_from_estimates_passes_on_them() {
    let (scratch, records) = (Scratch::new(), [estimated(item("agent", "a", 100), 80, 140)]);
    run(&scratch, &records, "--init --headroom 0").exits(0);
    assert!(scratch.read(FILE).contains("max = 140"));
}

#[test]
fn each_client_gets_limits_in_its_own_unit() {
    let other = with(tool("s/a", 1800, "upfront"), json!({"client": "unknown"}));
    let (scratch, records) = (Scratch::new(), usual_and([other]));
    let outcome = run(&scratch, &records, "--init --headroom 0").exits(0);
    assert_eq!(outcome.named("check", "unknown_fully_loaded")["limit"], 900);
    assert_eq!(outcome.named("check", "claude-code_fully_loaded")["limit"], 1000);
    run(&scratch, &usual(), "").exits(2).complains("no client unknown");
}

#[test]
fn every_weakening_by_hand_fails_until_it_is_recorded() {
    let whole = "[limit.each_tool]\nclient = \"claude-code\"\nmeasure = \"fully_loaded\"\n\
                 kind = \"tool\"\neach = \"item\"\nmax = 945\n";
    for (from, to, said) in [
        ("max = 945", "max = 946", "raised from 945 to 946"),
        ("max = 945", "max = '9%'", "raised"),
        ("= 945", "= 999", "their record"),
        ("max = 945", "max = 945\nlevel = 'warn'", "warn only"),
        ("max = 945", "max = 945\nunit = 'o200k'", "terms"),
        ("max = 945", "max = 945\nitem = 'a'", "terms"),
        ("max = 945", "max = 945\nexcept = ['s/b']", "s/b was loosened"),
        ("max = 945", "max = 945\nexcept = { 's/b' = 946 }", "s/b was loosened"),
        (whole, "", "removed"),
    ] {
        let scratch = initialised();
        edit(&scratch, from, to);
        run(&scratch, &usual(), "").exits(1).complains(said).complains("--raise each_tool");
        run(&scratch, &usual(), "--tighten").exits(2);
        run(&scratch, &usual(), "--raise each_tool --why agreed").exits(0);
        run(&scratch, &usual(), "").exits(0);
    }
}

#[test]
fn a_stricter_edit_by_hand_needs_no_record() {
    let scratch = initialised();
    edit(&scratch, "max = 945", "max = 900\nexcept = { 's/a' = 60 }");
    run(&scratch, &usual(), "").exits(0);
}

#[test]
fn a_raise_records_from_to_date_and_reason_and_keeps_comments() {
    let scratch = initialised();
    edit(&scratch, "max = 1050", "# Agreed in May.\nmax = 1050 # tokens");
    let heavier = usual_and([item("skill", "new", 200)]);
    run(&scratch, &heavier, "").exits(1);
    run(&scratch, &heavier, "--raise fully_loaded --why new-skill")
        .exits(1)
        .complains("per_request");
    run(&scratch, &heavier, "--raise per_request --to 304 --why new-skill").exits(0);
    let text = scratch.read(FILE);
    assert!(text.contains("# Agreed in May.\nmax = 1260 # tokens"), "{text}");
    let record = text.lines().find(|line| line.contains("{ from = 1050, to = 1260, date = 2"));
    assert!(record.is_some_and(|it| it.contains("why = \"new-skill\"")), "{text}");
    run(&scratch, &heavier, "--raise tools --why x").exits(2).complains("needs no raise");
    run(&scratch, &heavier, "--raise tols --why x")
        .exits(2)
        .complains("one of: per_request, fully_loaded, each_tool, tools");
}

#[test]
fn tighten_only_lowers_and_what_it_took_in_stays_taken() {
    let scratch = initialised();
    let trimmed = [posture("defers-all"), tool("s/a", 200, "upfront")];
    run(&scratch, &trimmed, "--tighten").exits(1).complains("moved fully_loaded from 1,050 to 210");
    assert!(scratch.read(FILE).contains("max = 109"));
    edit(&scratch, "max = 210", "max = 945");
    run(&scratch, &usual()[..3], "").exits(1).complains("raised from 210");
}

#[test]
fn a_recorded_rule_or_allowance_is_guarded_too() {
    let budget = "[rule.few]\nassert = '.tools < 5'\n[allowance.s]\nfully_loaded = 2000\n";
    for (from, to) in [("< 5", "< 50"), ("2000", "1999")] {
        let scratch = Scratch::new();
        run(scratch.write(FILE, budget), &usual(), "--raise few --raise s --why first").exits(0);
        edit(&scratch, from, to);
        run(&scratch, &usual(), "").exits(1).complains("by hand");
    }
}

#[test]
fn a_budget_for_one_tokenizer_is_not_held_against_the_other() {
    let older =
        with(tool("s/a", 50, "upfront"), json!({"methods": {"claude": "ctok-1.3.0/claude-3"}}));
    run(&initialised(), &[older], "").exits(2).complains("[counted.claude-code]");
}

#[test]
fn any_layout_of_a_budget_can_be_edited_and_keeps_its_line_ends() {
    for budget in [
        "limit.x.max = 5000\r\n# end\r\n",
        "limit = { x = { max = 5000 } }\r\nhistory = {}\r\n",
        "history.x = []\r\n[limit]\r\nx = { max = '5k' }",
    ] {
        let scratch = Scratch::new();
        run(scratch.write(FILE, budget), &usual(), "--tighten").exits(0);
        run(&scratch, &usual(), "--raise x --to 1100 --why x").exits(0).complains("1,050 to 1,100");
        let text = scratch.read(FILE);
        assert_eq!(text.matches('\n').count(), text.matches("\r\n").count(), "{text}");
    }
}

#[test]
fn edits_that_are_made_at_once_are_all_kept() {
    let scratch = initialised();
    scratch.write("project/s", framed(&usual()));
    let limits = ["per_request", "fully_loaded", "each_tool", "tools"];
    // Each has read the budget before any gets its input.
    let raise = |name| {
        format!("(sleep 0.3; cat s) | verdict --budget b.toml --raise {name} --to 7777 --why x &\n")
    };
    scratch.shell(&(limits.map(raise).concat() + "wait")).exits(0);
    assert_eq!(scratch.read(FILE).matches("max = 7777").count(), limits.len());
    run(&scratch, &usual(), "").exits(0);
}
