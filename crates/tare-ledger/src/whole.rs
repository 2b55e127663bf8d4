//! What a request holds beyond the user's items: the API's overhead, and the conversation.

use tare_cli::wording::{counted, grouped};
use tare_stream::amount::Amount;
use tare_stream::{Item, Load, Range, Unit};
use tare_tokens::models::{self, Shape, ToolChoice};

use crate::{Account, Gap, Row, converted, count};

/// What the API adds once to a request that has these rows, in `unit`.
pub fn api_overhead<'a>(
    account: &Account,
    unit: Unit,
    rows: impl Iterator<Item = &'a Row<'a>> + Clone,
) -> Amount {
    if !is_billed_in(account, unit) {
        return Amount::default();
    }
    let is_tool = |row: &&Row| row.item().is_some_and(Item::is_any_tool);
    let has = |load| rows.clone().filter(is_tool).any(|row| row.load == load);
    let request = account.request.as_ref();
    let shape = Shape {
        model: account.model(),
        api: request.map(|it| it.api),
        system: request.is_none_or(|it| it.system),
        choice: match request.and_then(|it| it.tool_choice.as_deref()) {
            Some("any") => ToolChoice::Any,
            Some("tool") => ToolChoice::Named,
            _ => ToolChoice::Auto,
        },
        thinking: request.is_some_and(|it| it.thinking.as_deref() == Some("enabled")),
        ..Shape::default()
    };
    let (tools, deferred) = (has(Load::Upfront) || has(Load::Unknown), has(Load::Deferred));
    let [likely, possible] = [deferred, deferred || has(Load::Unknown)].map(|deferred_tools| {
        let overhead = models::overhead(&Shape { tools, deferred_tools, ..shape });
        Amount::within(overhead.tokens, overhead.range)
    });
    likely.or(possible)
}

/// Whether `unit` counts the tokens that the model is billed in, or is our nearest to them.
pub fn is_billed_in(account: &Account, unit: Unit) -> bool {
    match models::unit(account.model(), account.own_unit()) {
        Unit::Openai => matches!(unit, Unit::Openai | Unit::O200k),
        theirs => theirs == unit,
    }
}

/// Widens a count where its unit only stands in for the model's own tokenizer.
pub fn as_billed(account: &Account, unit: Unit, amount: Amount) -> Amount {
    let ends = Range { low: amount.low, high: amount.high };
    // A real request went to some model, even if it does not say which.
    let model = account.model().or(account.request.as_ref().map(|_| ""));
    let widened = models::bill_spread(model, unit).map(|spread| spread.widen(ends));
    amount.or(Amount::within(amount.value, widened))
}

/// A gap if the API billed far more than `ours`, the most that the request's parts add up to.
pub fn unexplained_bill(account: &Account, unit: Unit, ours: u64) -> Option<Gap> {
    // No recorded request was billed more than a quarter and 500 tokens above its range.
    let billed = account.request.as_ref()?.billed.filter(|_| is_billed_in(account, unit))?;
    let why =
        format!("the API billed {}, far more than the request's parts come to", grouped(billed));
    let settle = "a part is missing from where it was saved, so save it again, or use --probe";
    (billed > ours.saturating_add(ours / 4 + 500)).then(|| Gap::new(why, settle))
}

/// The size of a real request's messages.
pub struct Conversation {
    pub size: Amount,
    pub gap: Option<Gap>,
}

impl Conversation {
    /// `None` for a prediction.
    pub fn of(account: &Account, unit: Unit) -> Option<Self> {
        if account.request.is_none() && account.messages.is_empty() {
            return None;
        }
        let counts = || account.messages.iter().map(|message| count(message, "upfront", unit));
        let size = counts().flatten().sum::<Amount>().map(|sum| converted(sum, unit));
        let lacking = counts().filter(Option::is_none).count() as u64;
        let parts = counted(lacking, "part");
        let why = format!("{parts} of the conversation, such as an image, had no {unit} count");
        let gap = (lacking > 0).then(|| Gap::new(why, "measure a request that has only text"));
        Some(Self { size: as_billed(account, unit, size), gap })
    }
}
