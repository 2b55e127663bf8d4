//! What adds to the request and cannot be counted from files. Each makes the total a lower bound.

use std::path::Path;

use tare_setup::Context;
use tare_stream::js;

use crate::claude_code::config::ClaudeCode;

pub const EXTRA_BODY: &str = "CLAUDE_CODE_EXTRA_BODY";
const INSTRUCTION_FILES: [&str; 2] = ["CLAUDE.md", "AGENTS.md"];
/// What the client reads in a `.claude` folder, besides skills and instruction files.
const IN_OWN_FOLDER: [&str; 6] =
    ["settings.json", "agents", "commands", "output-styles", "rules", "workflows"];

pub fn warn(setup: &ClaudeCode) {
    of_extra_body(setup);
    let cx = &setup.cx;
    if cx.has_submodules() {
        let folders = cx.folders_upward().filter(|folder| folder.starts_with(cx.root()));
        folders.for_each(|folder| of_submodules(cx, folder));
    }
}

/// The client lays this variable's JSON over each request, so it can replace any part of one.
fn of_extra_body(setup: &ClaudeCode) {
    let Some(text) = setup.variable(EXTRA_BODY) else { return };
    let body = js::parse(&text).unwrap_or_default();
    if let Some(key) = ["system", "tools", "messages"].iter().find(|key| body.get(key).is_some()) {
        let message =
            format!("{EXTRA_BODY} replaces `{key}` in each request, and that is not counted");
        setup.warn_uncounted(format!("env:{EXTRA_BODY}"), message, &[text]);
    }
}

/// The client's files and folders may be submodules, or links into one.
fn of_submodules(cx: &Context, folder: &Path) {
    for name in INSTRUCTION_FILES.into_iter().chain([".mcp.json"]) {
        is_unfetched(cx, &folder.join(name));
    }
    let own = folder.join(".claude");
    if is_unfetched(cx, &own) {
        return;
    }
    INSTRUCTION_FILES.iter().chain(&IN_OWN_FOLDER).for_each(|name| search(cx, &own.join(name)));
    let skills = own.join("skills");
    if !is_unfetched(cx, &skills) {
        for skill in cx.own_files().children_quietly(&skills) {
            _ = is_unfetched(cx, &skill) || is_unfetched(cx, &skill.join("SKILL.md"));
        }
    }
}

fn search(cx: &Context, path: &Path) {
    if !is_unfetched(cx, path) && !path.is_symlink() {
        cx.own_files().children_quietly(path).iter().for_each(|child| search(cx, child));
    }
}

fn is_unfetched(cx: &Context, path: &Path) -> bool {
    !path.is_file() && cx.warn_if_unfetched(path)
}
