//! Which unit a client is counted in, how sums are worked out in it, and whether the items' counts
//! fit it.

use std::collections::{BTreeMap, BTreeSet};

use tare_stream::amount::Amount;
use tare_stream::{Item, Unit};
use tare_tokens::models;

use crate::Account;

/// The unit of the stream from which `unit` is worked out.
pub fn counted_in(unit: Unit) -> Unit {
    if unit == Unit::Chars4 { Unit::Utf16 } else { unit }
}

/// Turns a sum in [`counted_in`] into `unit`. It rounds, so it is done once, after adding.
pub fn converted(sum: u64, unit: Unit) -> u64 {
    if unit == Unit::Chars4 { sum.div_ceil(4) } else { sum }
}

/// Whether a unit counts tokens, or stands in for them, and so compares with a window or a price.
pub fn is_tokens(unit: Unit) -> bool {
    !matches!(unit, Unit::Utf16 | Unit::Bytes)
}

/// What follows a number in a sentence.
pub fn noun(unit: Unit) -> &'static str {
    match unit {
        Unit::O200k => "o200k tokens",
        Unit::Claude => "Claude tokens",
        Unit::Openai => "OpenAI tokens",
        Unit::Cl100k => "cl100k tokens",
        Unit::Chars4 => "chars4 tokens",
        Unit::Utf16 => "UTF-16 units",
        Unit::Bytes => "bytes",
    }
}

/// The units that a command line or a saved file has chosen, the strongest first.
#[derive(Clone, Debug, Default)]
pub struct UnitChoice {
    pub for_all: Option<Unit>,
    pub by_client: BTreeMap<String, Unit>,
    /// In revision 1 the client picked the unit, whatever its model.
    pub ignores_model: bool,
}

impl UnitChoice {
    pub fn of(&self, account: &Account) -> Unit {
        let chosen = self.for_all.or_else(|| self.by_client.get(&account.id).copied());
        chosen.unwrap_or_else(|| match self.ignores_model {
            true => account.unit_without_model(),
            false => account.own_unit(),
        })
    }
}

/// The count of one of an item's texts, in [`counted_in`].
pub fn count(item: &Item, key: &str, unit: Unit) -> Option<Amount> {
    let name = counted_in(unit).name();
    let range = item.ranges.get(key).and_then(|ranges| ranges.get(name));
    Some(Amount::within(*item.tokens.get(key)?.get(name)?, range.copied()))
}

/// How the counts were made; more than one way if they are mixed.
pub fn methods<'a>(items: impl Iterator<Item = &'a Item>, unit: Unit) -> BTreeSet<&'a str> {
    items.filter_map(|item| Some(item.methods.get(unit.name())?.as_str())).collect()
}

/// Why the counts say nothing of what this client's model is sent, if that is so.
pub fn staleness(account: &Account, unit: Unit) -> Option<String> {
    let methods = methods(account.sent(), unit);
    if methods.len() > 1 {
        let methods = Vec::from_iter(methods).join(" and ");
        return Some(format!("the counts are a mix of {methods}; run tok-count on them again"));
    }
    other_tokenizer(account, &account.items, unit)
}

/// Says so if any of these items was counted for another tokenizer than the model's.
pub fn other_tokenizer(account: &Account, items: &[Item], unit: Unit) -> Option<String> {
    let told = account.posture.as_ref().is_some_and(|posture| posture.stale_counts);
    let wanted = account.model().map(|model| models::tokenizer(Some(model)));
    let misfits = |item: &Item| {
        let theirs = item.methods.get(unit.name()).and_then(|it| models::Tokenizer::of_method(it));
        !item.is_excluded() && theirs.zip(wanted).is_some_and(|(theirs, wanted)| theirs != wanted)
    };
    (unit == Unit::Claude && (told || items.iter().any(misfits))).then(|| {
        let model = account.model().unwrap_or("MODEL");
        format!("the counts are for another tokenizer; measure again with --model {model}")
    })
}
