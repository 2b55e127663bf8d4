//! Saved workflows: scripts whose `meta` joins the listing of skills.

use serde_json::Value;
use tare_setup::files::js_literal::Script;
use tare_setup::files::{ClientFile, stem};
use tare_stream::ItemKind;

use super::page::ContentFolder;
use super::skill_files::Skill;
use crate::claude_code::config::ClaudeCode;
use crate::claude_code::config::switch::Switch::{Setting, Variable};
use crate::claude_code::own::connection::subscription;

pub const SWITCH: &str = "CLAUDE_CODE_DISABLE_WORKFLOWS";
const FOLDER: &str = "workflows";

/// The setting or variable that turns workflows off, if one does.
pub fn why_off(setup: &ClaudeCode) -> Option<String> {
    let off =
        [Variable(SWITCH), Setting("enableWorkflows", false), Setting("disableWorkflows", true)];
    let on = [Variable("CLAUDE_CODE_WORKFLOWS"), Setting("enableWorkflows", true)];
    let by_plan = subscription(setup) == Some("pro") && setup.first_of(&on).is_none();
    let why = "the Pro plan has no workflows unless enableWorkflows is true";
    setup.first_of(&off).or(by_plan.then(|| why.to_owned()))
}

/// In the order of the listing: the plugins', then the others by name.
pub fn find(setup: &ClaudeCode) -> Vec<Skill> {
    let places = ContentFolder::of_working_tree(setup)
        .into_iter()
        .chain(ContentFolder::user(setup, FOLDER))
        .chain(setup.plugins().iter().map(ContentFolder::of_plugin));
    let mut found = Vec::new();
    for place in places {
        for script in place.paths_of(FOLDER).into_iter().map(|path| place.folder.at(path)) {
            let files =
                if script.path.is_file() { vec![script] } else { script.children(&setup.cx) };
            let files = files.iter().filter(|it| it.path.extension().is_some_and(|it| it == "js"));
            found.extend(files.filter_map(|file| read(setup, &place, file)));
        }
    }
    found.sort_by_cached_key(|it| it.item.plugin.is_none().then(|| it.item.name.to_lowercase()));
    found
}

fn read(setup: &ClaudeCode, place: &ContentFolder, file: &ClientFile) -> Option<Skill> {
    let script = file.reach.text(&file.path).ok(&setup.cx)?;
    let meta = meta(&script.text).unwrap_or_default();
    let text = |key| meta[key].as_str().filter(|text: &&str| !text.is_empty()).map(str::to_owned);
    let name = place.prefix() + &text("name").unwrap_or_else(|| stem(&file.path).to_owned());
    let mut item = file.item(&setup.cx, ItemKind::Skill, &name);
    if text("name").and(text("description")).is_none() {
        item.exclude(
            "a workflow must begin with `export const meta = {…}`, in which `name` and \
             `description` are plain strings",
        );
    } else if why_off(setup).is_some() {
        item.exclude("workflows are turned off");
    }
    let (description, when_to_use) = (text("description").unwrap_or_default(), text("whenToUse"));
    Some(Skill { item, alias: None, description, when_to_use, is_verbatim: place.plugin.is_none() })
}

fn meta(text: &str) -> Option<Value> {
    let mut script = Script(text);
    ["export", "const", "meta", "="].into_iter().try_for_each(|token| script.take(token))?;
    script.literal()
}
