//! What a budget can hold.

use super::*;

fn two_servers() -> Vec<Value> {
    let served = with(server("t", "measured"), json!({"tokens": {"wire": {"o200k": 777}}}));
    let instructions = with(item("instructions", "t", 30), json!({"server": "t"}));
    usual_and([served, tool("t/c", 300, "deferred"), instructions])
}

#[test]
fn each_kind_of_ceiling_passes_at_its_figure_and_fails_one_below() {
    for (terms, figure) in [
        ("", 1330),
        ("measure = 'per_request'", 138),
        ("measure = 'tools'", 3),
        ("measure = 'tools'\neach = 'server'", 2),
        ("kind = 'agent'", 50),
        ("kind = 'agent'\nunit = 'chars4'", 38),
        ("server = 't'", 330),
        ("server = 't'\nmeasure = 'served'", 777),
        ("server = '[st]'\nkind = 'tool'\nunit = 'utf16'", 3750),
        ("item = 's/*'", 950),
        ("each = 'server'", 950),
        ("each = 'item'", 900),
        ("each = 'item'\nexcept = ['s/b']", 300),
        ("each = 'item'\nexcept = { 's/b' = 900, 't/c' = 300 }", 50),
    ] {
        let budget = |max| format!("[limit.x]\n{terms}\nmax = {max}");
        under_budget(&two_servers(), &budget(figure)).exits(0);
        let outcome = under_budget(&two_servers(), &budget(figure - 1)).exits(1);
        assert_eq!(outcome.named("check", "x")["over_by"], 1, "{terms}");
    }
}

#[test]
fn an_exception_is_held_to_its_own_ceiling() {
    let budget = "[limit.x]\neach = 'item'\nmax = 5000\nexcept = { 's/b' = 899 }";
    under_budget(&usual(), budget).exits(1).complains("s/b");
}

#[test]
fn a_share_needs_a_window_and_a_unit_of_tokens() {
    under_budget(&usual(), "[limit.x]\nmax = '0.5%'").exits(0);
    under_budget(&usual(), "[limit.x]\nmax = '0.49%'").exits(1).complains("980");
    under_budget(&usual()[1..], "[limit.x]\nmax = '50%'").exits(2).complains("window");
    under_budget(&usual(), "[limit.x]\nmax = '50%'\nunit = 'utf16'").exits(2);
}

#[test]
fn a_warning_limit_never_fails() {
    let budget = "[limit.x]\nmax = 5\nlevel = 'warn'";
    assert_eq!(under_budget(&usual(), budget).exits(0).one("check")["result"], "warn");
}

#[test]
fn the_unit_flag_does_not_change_what_a_budget_means() {
    let scratch = Scratch::new();
    for budget in ["[limit.x]\nmax = 999", "[rule.x]\nassert = '.fully_loaded < 999'"] {
        judge_in(scratch.write("project/b", budget), &usual(), "--budget b --unit o200k").exits(1);
    }
}

#[test]
fn a_mistake_in_the_file_is_named_and_never_passes() {
    for (budget, said) in [
        ("[limit.x]\nmax = 5000\nlevle = 'warn'", "b.toml:3:1: unknown field `levle`"),
        ("[limits.x]\nmax = 5000", "unknown field `limits`"),
        ("[limit.x]\nkind = 'tool'", "missing field `max`"),
        ("[limit.x]\nmax = -1", "b.toml:2:7"),
        ("[limit.x]\nmax = nan", "b.toml:2:7"),
        ("[limit.x]\nmax = 5000\n[limit.x]\nmax = 6000", "b.toml:3"),
        ("[limit.x]\nmax = 5000\nexcept = ['s/b']", "needs `each`"),
        ("format = 2\nnovelty = 1", "upgrade"),
        ("[allowance.s]\nfully_loaded = 5000", "no limit or rule"),
        ("# nothing\n", "holds nothing"),
        ("[limit.x]\nmax = 5000\nserver = 'githib'", "matches nothing"),
        ("[limit.x]\nmax = 5000\nclient = 'cursr'", "no client cursr"),
        ("[limit.x]\nmax = 5000\neach = 'item'\nexcept = ['s/bb']", "did you mean s/b?"),
        ("[allowance.gone]\nfully_loaded = 5", "matches no server"),
    ] {
        under_budget(&usual(), budget).exits(2).complains(said);
    }
}

#[test]
fn a_dead_server_spoils_only_the_limits_that_it_could_touch() {
    let records = usual_and([server("dead", "failed")]);
    for (terms, code) in [
        ("kind = 'agent'", 0),
        ("server = 's'", 0),
        ("server = 'dead'", 2),
        ("kind = 'tool'", 2),
        ("each = 'item'", 2),
        ("each = 'server'", 2),
        ("measure = 'tools'", 2),
    ] {
        under_budget(&records, &format!("[limit.x]\nmax = 1000\n{terms}")).exits(code);
    }
    under_budget(&usual_and([broken_file()]), "[limit.x]\nmax = 1000\nkind = 'agent'").exits(2);
}

#[test]
fn an_allowance_stands_in_for_its_server_in_its_own_unit() {
    let records = usual_and([server("oauth", "auth-required")]);
    let budget = |terms| {
        format!("[allowance.oauth]\nfully_loaded = 500\nper_request = 20\n[limit.x]\n{terms}")
    };
    let outcome = under_budget(&records, &budget("max = 1500")).exits(0);
    assert_eq!(totals(&outcome), [124, 1500]);
    assert_eq!(outcome.one("total")["allowed"], json!(["oauth"]));
    under_budget(&records, &budget("max = 1499")).exits(1);
    under_budget(&records, &budget("max = 9999\nunit = 'o200k'")).exits(2);
    under_budget(&records, &budget("max = 9999\nmeasure = 'tools'")).exits(2).complains("`tools`");
}

#[test]
fn the_allowance_of_a_server_that_always_loads_is_paid_in_full() {
    let budget = "[allowance.oauth]\nfully_loaded = 500\nper_request = 20\n[limit.x]\nmax = 1500";
    let pinned = with(server("oauth", "auth-required"), json!({"pinned": true}));
    assert_eq!(totals(&under_budget(&usual_and([pinned]), budget).exits(0)), [604, 1500]);
}

#[test]
fn an_allowance_flag_can_give_the_number_of_tools() {
    let scratch = Scratch::new();
    scratch.write("project/b", "[limit.x]\nmeasure = 'tools'\nmax = 5");
    for (allowed, code) in [("500", 2), ("500:3", 0), ("500:4", 1)] {
        let flags = format!("--budget b --allow dead={allowed}");
        judge_in(&scratch, &usual_and([server("dead", "failed")]), &flags).exits(code);
    }
}

#[test]
fn what_was_measured_counts_in_place_of_an_allowance() {
    let outcome =
        judge(&usual(), "--allow s=10 --max 999").exits(1).complains("above the allowance");
    assert_eq!(totals(&outcome), [104, 1000]);
    let half_read = [server("s", "incomplete"), tool("s/a", 300, "upfront")];
    assert_eq!(totals(&judge(&half_read, "--allow s=500")), [500, 500]);
}

#[test]
fn too_much_slack_warns_and_a_client_without_a_limit_cannot_be_judged() {
    assert_eq!(under_budget(&usual(), "[limit.x]\nmax = 1250").exits(0).stderr, "");
    under_budget(&usual(), "[limit.x]\nmax = 1251").exits(0).complains("lowers it to 1,050");
    let other = with(item("memory", "AGENTS.md", 10), json!({"client": "unknown"}));
    let budget = "[limit.x]\nmax = 1000\nclient = 'claude-code'";
    under_budget(&usual_and([other]), budget).exits(2).complains("no limit");
}

#[test]
fn an_allowance_does_not_make_a_misspelt_item_match() {
    let budget =
        "[allowance.dead]\nfully_loaded = 5\n[limit.one]\nmax = 10\neach = 'item'\nitem = 'tpyo'\n";
    under_budget(&usual_and([server("dead", "failed")]), budget)
        .exits(2)
        .complains("matches nothing");
}
