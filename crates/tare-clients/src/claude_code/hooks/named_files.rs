//! The files that a hook's command names. What those read in turn is not guessed: only running the
//! hook shows that.

use std::path::PathBuf;

use indexmap::IndexMap;
use tare_setup::files::git_index::checked_in_id;
use tare_setup::files::{Reach, file_name, folder_of, without_dots};
use tare_setup::servers::fits;
use tare_stream::Scope;

use super::sources::HookTable;
use crate::claude_code::config::ClaudeCode;

/// The search stops at this many words.
const MOST_WORDS: usize = 2000;

/// Each file that a word of the command leads to, with its text. No shell is run.
pub fn of_command(
    setup: &ClaudeCode,
    source: &HookTable,
    command: &str,
) -> IndexMap<PathBuf, String> {
    let cx = &setup.cx;
    let (reach, tops) = match (source.plugin, source.file.scope) {
        (Some(plugin), _) => (plugin.root.reach.clone(), vec![plugin.root.path.clone()]),
        // Trust plays no part, or the fingerprint would differ from one machine to the next.
        (None, Scope::Project | Scope::Local) => {
            (Reach::within(cx, cx.root(), false), vec![cx.project.clone(), cx.root().into()])
        }
        (None, _) => {
            (cx.own_files(), [cx.project.clone()].into_iter().chain(cx.home.clone()).collect())
        }
    };
    let is_gap = |c: char| c.is_whitespace() || "\"'`;|&<>(),=[]".contains(c);
    // A quoted path may have spaces in it.
    let quoted = command.split(['"', '\'']).filter(|part| part.contains(' '));
    let words = command.split(is_gap).filter(|word| !word.is_empty()).chain(quoted);

    let (mut found, mut folders) = (IndexMap::new(), tops.clone());
    for word in words.take(MOST_WORDS) {
        // What a variable holds is not known, so the rest is tried from each folder.
        let rest =
            word.rsplit_once(['$', '~']).map_or(Some(word), |(_, it)| Some(it.split_once('/')?.1));
        let spellings = rest.into_iter().flat_map(|path| [path, path.trim_start_matches('/')]);
        let places =
            spellings.flat_map(|path| folders.iter().map(move |it| without_dots(&it.join(path))));
        for place in Vec::from_iter(places.filter(|it| tops.iter().any(|top| it.starts_with(top))))
        {
            // The command may go on with `cd` there.
            if place.is_dir() && !folders.contains(&place) {
                folders.push(place.clone());
            }
            let files = match file_name(&place) {
                name if name.contains('*') => {
                    let all = reach.children_quietly(folder_of(&place)).into_iter();
                    all.filter(|child| fits(name, file_name(child))).collect()
                }
                _ => vec![place],
            };
            for file in files.into_iter().filter(|file| !file_name(file).starts_with(".env")) {
                let text = match file.is_file() {
                    true => reach.text(&file).quietly().map(|it| it.text),
                    false => cx.unfetched_submodule(&file).and_then(|it| checked_in_id(cx, &it)),
                };
                found.extend(text.map(|text| (file, text)));
            }
        }
    }
    found
}
