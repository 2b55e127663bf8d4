//! When Copilot CLI defers tools: with a model that can search for them, once there are enough.

use tare_setup::deferral::posture;
use tare_setup::files::settings::Settings;
use tare_setup::release::numbers;
use tare_setup::{Context, own_load};
use tare_stream::{Mode, Posture, Range, Setting};
use tare_tokens::models::{Claude, Family};

use super::RELEASES;

pub fn is_gpt_with_tool_search(model: &str) -> bool {
    let model = model.to_lowercase();
    let mut version = numbers(model.split_once("gpt-").unwrap_or_default().1);
    // A date may follow the version, and Azure writes 3.5 as 35.
    version.truncate(version.iter().take_while(|number| **number < 35).count());
    version >= vec![5, 4]
}

fn has_tool_search(model: &str) -> bool {
    match Claude::named(model) {
        Some(it) => it.version >= if it.family == Family::Haiku { (4, 5) } else { (4, 0) },
        None => model == "auto" || is_gpt_with_tool_search(model),
    }
}

/// How many of the servers' tools make it defer, if any number does. Its own tools count too, and
/// they vary with the model and the mode.
pub fn threshold(cx: &Context, settings: &Settings) -> Option<u64> {
    if *settings.get("/toolSearch") == false || !cx.model.as_deref().is_none_or(has_tool_search) {
        return None;
    }
    let own = own_load::recording(cx)?.recorded_items(cx.client.id, |_| false);
    let tools = own.iter().filter(|item| item.of.as_deref() == Some("tool")).count();
    Some(RELEASES.here(cx).tools_to_defer.saturating_sub(tools as u64))
}

pub fn by_count(cx: &Context, settings: &Settings) -> Posture {
    let basis = RELEASES.basis_here(cx);
    if let Some(tools) = threshold(cx, settings) {
        let reason = format!("Copilot CLI defers the servers' tools once there are {tools}");
        Posture {
            threshold_tools: Some(Range { low: tools, high: tools }),
            pays_in_full_if: vec![
                "the model is not Claude 4, GPT-5.4 or later".to_owned(),
                "a custom agent names its tools".to_owned(),
            ],
            ..posture(cx, Mode::Threshold, basis, reason)
        }
    } else if let Some((_, layer)) = settings.find("/toolSearch").filter(|it| *it.0 == false) {
        let setting = Setting {
            variable: Some("toolSearch".to_owned()),
            value: Some("false".to_owned()),
            source: Some(layer.label.to_owned()),
            ..Setting::default()
        };
        let reason = "tool search is turned off";
        Posture { setting: Some(setting), ..posture(cx, Mode::LoadsUpfront, basis, reason) }
    } else {
        posture(cx, Mode::LoadsUpfront, basis, "this model has no tool search")
    }
}
