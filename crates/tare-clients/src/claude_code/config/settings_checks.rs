//! Finds a value for which Claude Code ignores a whole settings file.
//!
//! Each line of the table has a place, a check and its argument, with tabs between them. A place
//! is keys with `/` between them. In it `*` is any member of an object or a list, and `key=word`
//! stays at an object that has that word. A place that a file lacks passes.

use serde_json::Value;
use tare_setup::files::values::members;

/// Written by `scripts/record-claude VERSION --own-load`, which tries each check on the client.
const TABLE: &str = include_str!("settings_checks.tsv");

/// A value that fails a check.
pub struct Fault {
    /// Its place, and what it must be.
    pub words: String,
    /// Whether it is of the right type, and only not among the choices.
    pub is_unknown_word: bool,
}

pub fn first_fault(settings: &Value) -> Option<Fault> {
    TABLE.lines().find_map(|line| {
        let (place, rule) = line.split_once('\t')?;
        let (check, argument) = rule.split_once('\t')?;
        let place = failing(settings, place, &|value| passes(value, check, argument))?;
        let words = format!("`{}` must {}", place.trim_start_matches('.'), demand(check, argument));
        Some(Fault { words, is_unknown_word: check == "one-of" })
    })
}

/// The way from `value` to one at `place` that does not pass, with a dot before each step.
fn failing(value: &Value, place: &str, passes: &dyn Fn(&Value) -> bool) -> Option<String> {
    if place.is_empty() {
        return (!passes(value)).then(String::new);
    }
    let (step, rest) = place.split_once('/').unwrap_or((place, ""));
    let below = |key: &dyn std::fmt::Display, inner| {
        failing(inner, rest, passes).map(|way| format!(".{key}{way}"))
    };
    match (step.split_once('='), value) {
        (Some((key, word)), _) => failing(Some(value).filter(|it| it[key] == word)?, rest, passes),
        (None, Value::Array(list)) if step == "*" => {
            list.iter().enumerate().find_map(|(at, inner)| below(&at, inner))
        }
        _ if step == "*" => members(value).find_map(|(key, inner)| below(key, inner)),
        _ => below(&step, value.get(step)?),
    }
}

/// Each check but `type` is about one type of value, and passes the others.
fn passes(value: &Value, check: &str, argument: &str) -> bool {
    let lists = |word: &str| argument.split(',').any(|listed| listed == word);
    let numbers = || value.as_f64().zip(argument.parse::<f64>().ok());
    match check {
        "type" => lists(type_of(value)),
        "one-of" => value.as_str().is_none_or(lists),
        "has" => value.as_object().is_none_or(|object| object.contains_key(argument)),
        "above" => numbers().is_none_or(|(number, bound)| number > bound),
        "at-least" => numbers().is_none_or(|(number, bound)| number >= bound),
        _ => numbers().is_none_or(|(number, bound)| number <= bound),
    }
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.as_f64().is_some_and(|it| it.fract() == 0.0) => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// A check in words, to follow "must".
fn demand(check: &str, argument: &str) -> String {
    let in_words = |name| match name {
        "boolean" => Some("true or false"),
        "integer" if !argument.contains("number") => Some("a whole number"),
        "number" => Some("a number"),
        "string" => Some("text in quotes"),
        "array" => Some("a list"),
        "object" => Some("an object"),
        _ => None,
    };
    match check {
        "type" => {
            format!("be {}", Vec::from_iter(argument.split(',').filter_map(in_words)).join(", or "))
        }
        "one-of" => format!("be {}", argument.replace(',', " or ")),
        "has" => format!("have the key `{argument}`"),
        _ => format!("be {} {argument}", check.replace('-', " ")),
    }
}
