//! `--assert` on past sessions.

use serde_json::{Value, json};
use tare_stream::{Sizing, Spend, word};

use super::summary::Summary;
use super::{Sum, rounded};
use crate::gate::rule::decide;
use crate::gate::{Check, Outcome};

/// The fields that a rule may read here, besides those of a prediction.
pub const FIELDS: &str = "added agent basis carried cause causes detail dollars fixed loaded output \
    project requests result session sessions side summary tokens typed unexplained";
const CAUSES: &str = "client added fixed loaded result typed model summary output side unexplained";

/// What a size that was counted with another model's tokenizer may have to be multiplied by.
const DOUBT: [f64; 2] = [0.5, 2.0];

pub fn judge(code: &str, summary: &Summary, items: &[Spend]) -> Check {
    let unknown = |words: &str| (Outcome::Unknown, format!("`{}` {words}", code.trim()));
    let is_estimated = items.iter().any(|item| item.basis == Sizing::Estimated);
    let scales = [1.0].into_iter().chain(DOUBT.into_iter().filter(|_| is_estimated));
    let cases = scales.map(|scale| view(summary, items, scale)).collect();
    let gap = summary.warnings.iter().find(|it| it.floor).map(|it| it.message.clone());
    let (empty, doubt) =
        (view(&Summary::default(), &[], 1.0), "a model's own tokenizer is not installed");
    let (result, message) = match summary.total.requests {
        0 => unknown("cannot be judged: there is no billed request"),
        _ => decide(code, cases, empty, gap, doubt)
            .unwrap_or_else(|why| unknown(&format!("is broken: {why}"))),
    };
    Check::new("--assert", None, result, message)
}

/// What a rule is given, with every estimate multiplied by `scale`. Dollars that lack a part are
/// null, which no comparison accepts.
fn view(summary: &Summary, items: &[Spend], scale: f64) -> Value {
    let dollars = |sum: Sum| (!sum.floor).then(|| rounded(sum.dollars.unwrap_or_default()));
    let scaled = |item: &Spend| {
        let scale = if item.basis == Sizing::Estimated { scale } else { 1.0 };
        let [tokens, carried] = [item.tokens, item.carried].map(|it| (it as f64 * scale) as i64);
        (tokens, Sum::new(carried, item.dollars.map(|it| it * scale)))
    };
    let cause = |name: &str| {
        let mut sum = Sum::default();
        items.iter().filter(|it| word(&it.cause) == name).for_each(|it| sum += scaled(it).1);
        (name.to_owned(), json!({"carried": sum.carried, "dollars": dollars(sum)}))
    };
    let item = |it: &Spend| {
        let ((tokens, sum), place) = (scaled(it), &it.conversation);
        json!({
            "client": place.client, "project": place.project, "session": place.session,
            "agent": place.agent, "cause": it.cause, "of": it.of, "name": it.name, "detail": it.detail,
            "server": it.server, "plugin": it.plugin, "basis": it.basis, "tokens": tokens,
            "requests": it.requests, "carried": sum.carried, "dollars": dollars(sum),
        })
    };
    let total = &summary.total;
    json!({
        "sessions": total.sessions, "requests": total.requests, "billed": total.billed,
        "output": total.output, "dollars": dollars(total.all),
        "causes": Value::from_iter(CAUSES.split(' ').map(cause)),
        "items": Value::from_iter(items.iter().map(item)),
    })
}
