//! Markdown, as a comment on a pull request.

use super::*;

fn comment(before: &[Value], now: &[Value], flags: &str) -> String {
    let scratch = Scratch::new();
    judge_in(&scratch, before, "--save base --builtin").exits(0);
    judge_in(&scratch, now, &format!("--baseline base --format markdown {flags}")).stdout
}

#[test]
fn one_line_comes_first_then_the_changes_and_the_rest_is_folded() {
    let (before, now) = (whole_and([]), whole_and([item("skill", "deploy", 120)]));
    let text = comment(&before, &now, "--max-increase 100");
    let first = text.lines().next().unwrap();
    assert!(first.contains("failed") && first.contains("+120"), "{first}");
    let (open, folded) = text.split_once("<details>").unwrap();
    assert!(
        open.contains("| deploy | added | +120 | +120 |") && !open.contains("helper"),
        "{open}"
    );
    assert!(folded.contains("helper") && folded.ends_with("</details>\n"));

    let text = comment(&before, &before, "--max-increase 0");
    let open = text.split_once("<details>").unwrap().0.trim();
    assert!(
        open.contains("passed") && open.contains("no change") && !open.contains('\n'),
        "{open}"
    );
}

#[test]
fn a_comment_fits_whatever_is_in_it() {
    let name = |number| format!("{number}{}", "<@é".repeat(300));
    let many = (0..2000).map(|number| item("skill", &name(number), 9));
    let dead = (0..500).map(|number| server(&name(number), "failed"));
    let text = comment(&usual(), &usual_and(many.chain(dead)), "--max-increase 0 --top 5000");
    assert!(text.len() <= 65_536, "{}", text.len());
    assert!(text.starts_with("### Checks: ") && text.ends_with("</details>\n"));
    assert!(text.contains("left out to fit"));
}

#[test]
fn an_allowance_can_be_copied_from_a_comment() {
    let records = usual_and([remote_plugin("far", "aa")]);
    let text = judge(&records, "--max 2000 --format markdown").exits(2).stdout;
    let shown = text.replace("&#8288;", "\u{2060}");
    let name = shown.split_once("--allow ").unwrap().1.split_once("=N").unwrap().0;
    judge(&records, &format!("--max 2000 --allow {name}=1000")).exits(0);
}

#[test]
fn what_a_server_said_stays_out_of_a_comment() {
    let reason = json!({"reason": "it exited with status 1; stderr: swordfish"});
    let summary = json!({"summary": "it exited with status 1"});
    let dead = with(server("dead", "failed"), reason);
    for dead in [with(dead.clone(), summary), dead] {
        let now = usual_and([dead]);
        let text = comment(&usual(), &now, "--max-increase 0 --max 5000 --assert=.tools<9");
        assert!(text.contains("it exited with status 1") && !text.contains("swordfish"), "{text}");
        assert!(judge(&now, "--format table --verbose").stdout.contains("swordfish"));
    }
}
