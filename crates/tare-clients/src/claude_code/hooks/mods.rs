//! Mods: plugins whose code runs inside the client, and may rewrite any part of the request.

use indexmap::IndexMap;
use tare_setup::files::fingerprint::fingerprint;
use tare_setup::files::places::folder_of;
use tare_setup::files::values::string_or_strings;
use tare_stream::Warning;

use super::named_files::NamedFiles;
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

/// Makes the total a lower bound for each mod that can add text.
pub fn warn(setup: &ClaudeCode) {
    let cx = &setup.cx;
    // Listing the hooks warns of the files that cannot be read.
    let (all, _) = cx.catching_warnings(|| sources::all(setup));
    // A plugin has one allowance, so one fingerprint has to cover all of its modules.
    let mut mods: IndexMap<&str, Vec<NamedFiles>> = IndexMap::new();
    for source in all.iter().filter(|source| sources::why_off(setup, source).is_none()) {
        for module in string_or_strings(&source.modules) {
            let Some(plugin) = source.plugin else { continue };
            let code =
                NamedFiles::of_script(setup, source, folder_of(&source.file.path).join(module));
            if code.texts().any(|text| SIGNS.iter().any(|sign| text.contains(sign))) {
                mods.entry(&plugin.id).or_default().push(code);
            }
        }
    }
    for (id, modules) in mods {
        let warning = cx.not_measured(
            format!("mod:{id}"),
            format!(
                "the plugin {id} has code that runs inside Claude Code and can add to the \
                 request; what it adds is not counted"
            ),
            "measure a real request with --probe",
        );
        let texts = modules.iter().flat_map(|code| code.texts());
        cx.warn(Warning { fingerprint: Some(fingerprint(texts)), ..warning });
    }
}
