//! Qwen Code's instruction files and rules.

use tare_setup::files::client_file::ClientFile;
use tare_setup::files::nearest_env;
use tare_setup::files::places::{self, folder_of};
use tare_setup::files::settings::Settings;
use tare_setup::files::trust::Trust;
use tare_setup::files::values::{string_or_strings, strings};
use tare_setup::listing::imports::{self, ImportOutcome};
use tare_setup::listing::{Listing, own_prompt};
use tare_stream::{Scope, js};

use super::{RELEASES, trust};

const NAMES: [&str; 2] = ["QWEN.md", "AGENTS.md"];
/// It says in which language to answer.
pub const LANGUAGE_FILE: &str = "output-language.md";

pub fn list(listing: &mut Listing, settings: &Settings) {
    let cx = listing.cx;
    let named = Vec::from_iter(string_or_strings(settings.get("/context/fileName")));
    let names = if named.is_empty() { &NAMES[..] } else { &named[..] };
    // It looks one folder further up than the top of the repository, or else of the home folder.
    let top = cx.repository().or(cx.home.as_deref()).map_or(cx.root(), folder_of);
    let project = places::folders_down(cx, top).into_iter();
    let mut folders = listing.of_user(&["$QWEN_HOME"]);
    // A name that an untrusted project chooses must not reach the user's other files.
    if let Some((_, layer)) = settings.find("/context/fileName") {
        folders.iter_mut().for_each(|folder| folder.reach = layer.file.reach.clone());
    }
    folders.extend(project.map(|folder| ClientFile::project(cx, folder, "", false)));
    if *settings.get("/context/loadFromIncludeDirectories") == true {
        folders.extend(included_folders(listing, settings));
    }
    let mut files = Vec::new();
    for name in names {
        files.extend(folders.iter().map(|folder| folder.join(name)));
    }
    let own = ClientFile::project(cx, cx.root(), ".qwen", false);
    files.extend(cx.repository().and_then(|_| own.join("QWEN.local.md").personal(cx)));
    // The one in the home folder is the client's own, and counts among its own load.
    if cx.home.as_ref() != Some(&cx.project) {
        files.push(listing.in_project(".qwen").join(LANGUAGE_FILE));
    }

    let style = imports::ImportStyle {
        depth: RELEASES.here(cx).import_depth,
        refuses: imports::Refuses::OnTheWay,
        write: |target, path, outcome| match outcome {
            ImportOutcome::Missing => format!("@{target}"),
            outcome => imports::as_comments(target, path, outcome),
        },
    };
    for file in files {
        if let Some(read) = listing.read(&file) {
            listing.add_memory(&file, js::trim(&imports::expand(cx, &style, &file, &read.text)));
        }
    }
    for folder in listing.of_user(&["$QWEN_HOME/rules"]).into_iter().chain([own.join("rules")]) {
        add_rules(listing, &folder);
    }
    let is_refused = trust(cx, settings) == Trust::Refused;
    let env_file = nearest_env::find(cx, ".qwen", !is_refused, cx.home.clone());
    own_prompt::add_named_by(listing, "QWEN_SYSTEM_MD", ".qwen", env_file);
    if is_refused {
        let projects = listing.items.iter_mut().filter(|item| item.scope != Some(Scope::User));
        projects.for_each(|item| item.exclude("the folder is marked as untrusted"));
    }
}

fn included_folders(listing: &Listing, settings: &Settings) -> Vec<ClientFile> {
    let cx = listing.cx;
    let mut folders = Vec::new();
    for layer in settings.weakest_first() {
        let named = strings(layer.value.pointer("/context/includeDirectories"));
        let paths = named.filter_map(|path| places::from_setting(cx, &cx.project, path));
        folders.extend(paths.map(|path| layer.file.at(places::without_dots(&path))));
    }
    folders
}

fn add_rules(listing: &mut Listing, folder: &ClientFile) {
    for file in listing.below(folder, ".md") {
        let Some(rule) = listing.page(file) else { continue };
        if string_or_strings(&rule.fields["paths"]).any(|glob| !glob.is_empty()) {
            listing.skip(&rule.file, "it loads only for the files that its `paths` name");
        } else {
            let text = without_comments(&rule.body.replace("\r\n", "\n"));
            listing.add_memory(&rule.file, js::trim(&text));
        }
    }
}

fn without_comments(text: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some((before, comment)) = rest.split_once("<!--") {
        let Some((_, after)) = comment.split_once("-->") else { break };
        kept += before;
        rest = after;
    }
    kept + &rest.replace("<!--", "")
}
