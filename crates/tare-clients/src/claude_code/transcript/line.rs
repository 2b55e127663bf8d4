//! What a line says of its conversation and of its bill.

use tare_setup::transcript::{Answer, Bill, Damaged, Json, name};
use tare_stream::{InputTokens, Rate};

/// Whether it is of the main conversation, and not of a subagent's.
pub fn is_main(entry: Json) -> bool {
    entry.text_of("agentId").is_none() && !entry.get("isSidechain").is_true()
}

/// For a request, whether it is a conversation's, and not a side question or a title.
pub fn is_in_conversation(entry: Json) -> bool {
    let starts = ["repl_main_thread", "agent:"];
    let is_one = |it: &str| it == "sdk" || starts.iter().any(|start| it.starts_with(start));
    entry.text_of("querySource").is_some_and(is_one)
}

/// `None` for the client's own notices and errors, which it writes as answers too.
pub fn answer(entry: Json<'_>) -> Result<Option<Answer<'_>>, Damaged> {
    let message = entry.get("message").object().ok_or(Damaged)?;
    let (model, usage) = (message.text_of("model"), message.get("usage"));
    // When the model asks the advisor, `usage` has the sum of its own passes.
    let mut passes = Vec::from_iter(iterations(usage, "message"));
    if passes.len() < 2 {
        passes = Vec::from_iter(usage.all());
    }
    let answer = Answer {
        id: message.text_of("id"),
        rate: rate(usage, model),
        passes: passes.into_iter().map(bill).collect::<Option<_>>().ok_or(Damaged)?,
        is_final: message.text_of("stop_reason").is_some(),
        is_copy: false,
    };
    Ok((model != Some("<synthetic>")).then_some(answer))
}

/// The passes of this type that went into an answer.
pub fn iterations<'a>(usage: Json<'a>, kind: &str) -> impl Iterator<Item = Json<'a>> {
    usage.get("iterations").all().filter(move |it| it.text_of("type") == Some(kind))
}

pub fn bill(usage: Json) -> Option<Bill> {
    let (usage, split) = (usage.object()?, usage.get("cache_creation"));
    let hour = split.get("ephemeral_1h_input_tokens").tokens()?;
    let written = match usage.get("cache_creation_input_tokens") {
        all if all.exists() => all.tokens()?,
        _ => split.get("ephemeral_5m_input_tokens").tokens()? + hour,
    };
    let input = InputTokens {
        uncached: usage.get("input_tokens").tokens()?,
        cache_read: usage.get("cache_read_input_tokens").tokens()?,
        cache_write: written,
        cache_write_1h: hour.min(written),
    };
    Some(Bill { input, output: usage.get("output_tokens").tokens()?, thinking: 0 })
}

pub fn rate(usage: Json, model: Option<&str>) -> Rate {
    Rate {
        model: name(usage.text_of("model").or(model)),
        fast: usage.text_of("speed") == Some("fast"),
        us_only: usage.text_of("inference_geo") == Some("us"),
    }
}
