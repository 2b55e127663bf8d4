//! Lenient ways to take apart the JSON values that people write.

use serde_json::Value;
pub use tare_request::one_or_many;

/// Objects merge key by key; anything else is replaced.
pub fn merge(under: &mut Value, over: &Value) {
    match (under, over) {
        (Value::Object(under), Value::Object(over)) => {
            for (key, value) in over {
                merge(under.entry(key).or_insert(Value::Null), value);
            }
        }
        (under, over) => *under = over.clone(),
    }
}

/// The members of an object, or none if it is not one.
pub fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// The strings in a list, or none if it is not a list.
pub fn strings(list: Option<&Value>) -> impl Iterator<Item = &str> {
    list.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

/// A string, or the strings in a list.
pub fn string_or_strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_str().into_iter().chain(strings(Some(value)))
}

/// Whether it is a list whose members all pass `check`.
pub fn is_list_of(value: &Value, check: fn(&Value) -> bool) -> bool {
    value.as_array().is_some_and(|all| all.iter().all(check))
}

/// Whether it is an object whose members all pass `check`.
pub fn is_table_of(value: &Value, check: fn(&Value) -> bool) -> bool {
    value.as_object().is_some_and(|all| all.values().all(check))
}

/// Calls `change` on a value, and then on each value within it.
pub fn change_all(value: &mut Value, change: &impl Fn(&mut Value)) {
    change(value);
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| change_all(item, change)),
        Value::Object(members) => members.values_mut().for_each(|it| change_all(it, change)),
        _ => {}
    }
}

/// JavaScript has one type of number, so `40.0` is as good a count as `40`.
pub(super) fn drop_zero_fraction(value: &mut Value) {
    let is_whole = |number: &f64| value.is_f64() && number.fract() == 0.0 && number.abs() < 1e15;
    if let Some(number) = value.as_f64().filter(is_whole) {
        *value = (number as i64).into();
    }
}
