//! Mods: plugins whose code runs inside the client, and may rewrite any part of the request.

use std::path::PathBuf;

use indexmap::IndexMap;
use tare_setup::files::values::string_or_strings;

use super::sources;
use crate::claude_code::config::ClaudeCode;

/// A mod has to spell out the events and calls that it uses. These can change the request; a mod
/// without them only draws, or acts on tool calls.
const SIGNS: [&str; 10] = [
    "prompt.",
    "tool.describe",
    "tool.register",
    "agent.register",
    "agent.offer",
    "classic.SessionStart",
    "classic.UserPromptSubmit",
    "classic.*",
    "on('*'",
    "on(\"*\"",
];

const SCRIPT_ENDINGS: [&str; 7] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "tsx"];

/// Makes the total a lower bound for each mod that can add text.
pub fn warn(setup: &ClaudeCode) {
    let cx = &setup.cx;
    // Listing the hooks warns of the files that cannot be read.
    let (all, _) = cx.catching_warnings(|| sources::all(setup));
    // A plugin has one allowance, so one fingerprint has to cover all of its modules.
    let mut mods: IndexMap<&str, Vec<String>> = IndexMap::new();
    for source in all.iter().filter(|source| sources::why_off(setup, source).is_none()) {
        let has_modules = string_or_strings(&source.modules).next().is_some();
        let Some(plugin) = source.plugin.filter(|_| has_modules) else { continue };
        // A module may import any of the plugin's scripts.
        let root = &plugin.root;
        let (files, _) = cx.catching_warnings(|| root.reach.files_below(cx, &root.path, ""));
        let is_code = |file: &&PathBuf| {
            let below = file.strip_prefix(&root.path).unwrap_or(file);
            file.extension().is_some_and(|ending| SCRIPT_ENDINGS.iter().any(|it| ending == *it))
                && below.iter().all(|folder| folder != "node_modules")
        };
        let code = files.iter().filter(is_code).filter_map(|file| root.reach.text(file).quietly());
        let code = Vec::from_iter(code.map(|file| file.text));
        if code.iter().any(|text| SIGNS.iter().any(|sign| text.contains(sign))) {
            mods.insert(&plugin.id, code);
        }
    }
    for (id, modules) in mods {
        let message = format!(
            "the plugin {id} has code that runs inside Claude Code and can add to the request; \
             what it adds is not counted"
        );
        setup.warn_uncounted(format!("mod:{id}"), message, &modules);
    }
}
